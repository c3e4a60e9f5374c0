"""What the rest of stslib asks of a model. Every kind is a `PairModel`, and may do more."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa

from stslib._store import Arrays

ENTAILMENT = "entailment"  # the part of a folder that has what `Entailing` gives


@dataclass(frozen=True)
class Request:
    """A run's options."""

    dataset: str | None = None  # one of the model's `datasets`
    intervals: bool = False
    threshold: float | None = None  # the score that the user will cut at


class Prediction(NamedTuple):
    """A model's result for each pair. The numbers are NaN where there is an error."""

    errors: pa.Array
    scores: np.ndarray
    half_widths: np.ndarray  # of the 90% interval; 0 unless intervals were requested
    is_settled: np.ndarray  # a rule gave the score, so no other model need look
    is_escalated: np.ndarray


class AlignedWords(NamedTuple):
    aligned: list[tuple[str, str, float]]
    only_a: list[str]
    only_b: list[str]


class Stored(NamedTuple):
    """A model as its folder holds it."""

    about: dict[str, Any]
    parts: dict[str, Arrays]
    word_tables: dict[str, Arrays]  # parts that the shipped models share
    identity: list[Any]  # the settings that, with the arrays, decide its scores


@dataclass(frozen=True)
class Traits:
    name: str
    languages: list[str] = field(default_factory=list)  # none, if they are not known
    label_range: list[float] | None = None  # of its training labels, unless that was 0 to 5
    datasets: list[str] = field(default_factory=list)  # that have a regressor of their own
    has_intervals: bool = False
    escalates: bool = False  # it sends some pairs on to a slower model
    cosine_slack: float = 0.25  # how far a match's cosine may be below a fifth of its score
    training: dict[str, Any] = field(default_factory=dict)  # its figures, for people to read


class PairModel(Protocol):
    """Texts come as large_string arrays of at most one batch. It must be picklable."""

    @property
    def traits(self) -> Traits: ...

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction: ...

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        """The errors that `predict` would give, at a small part of its cost."""


@runtime_checkable
class Encoding(Protocol):
    def encode(self, texts: pa.Array) -> np.ndarray:
        """A unit row of float32 for each text, or zeros if it is empty. It may raise StsError."""


@runtime_checkable
class Explaining(Protocol):
    def features(self, a: pa.Array, b: pa.Array) -> dict[str, np.ndarray]: ...

    def explain(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[AlignedWords, dict[str, float]]:
        """One pair's aligned words, and how far each group of features moved its score."""

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        """How many pairs were `sampled`, and how many of those are `unfamiliar`."""

    def route(self, dataset: str) -> str:
        """The name of the regressor that `evaluate` should give this data set to."""


@runtime_checkable
class Screening(Protocol):
    @property
    def screen(self) -> tuple[PairModel, float] | None:
        """A far cheaper model, and how much lower its score may be. A search asks that first."""


@runtime_checkable
class Entailing(Protocol):
    def entailment(self) -> Any:
        """A cross-encoder that the judge may ask about doubtful pairs, or None."""


@runtime_checkable
class Storing(Protocol):
    def stored(self) -> Stored:
        """`about` has its `kind`, which names the folder of `models/` that opens it again."""


class ColumnMaker(Protocol):
    """Makes a job's added columns from the two sentences. The last of them is sts_error."""

    @property
    def signature(self) -> dict[str, Any]:
        """Everything that decides the columns."""

    @property
    def schema(self) -> pa.Schema: ...

    @property
    def languages(self) -> list[str]: ...

    @property
    def trained(self) -> dict[str, Any]:
        """What a table notes of a user's own model: its `folder`, and its presets' `cuts`."""

    def columns(self, a: Any, b: Any, threads: int = 1) -> pa.Table: ...

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array: ...

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]: ...

    def for_references(self) -> "ColumnMaker":
        """The same, for a second column that holds lists of sentences."""
