"""What the rest of stslib asks of a model. A new kind of model implements `PairModel`."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from stslib._store import Arrays


@dataclass(frozen=True)
class Request:
    """A run's options."""

    dataset: str | None = None  # one of the model's `datasets`
    intervals: bool = False
    threshold: float | None = None  # the score that the user will cut at


class Prediction(NamedTuple):
    """By pair. The numbers are NaN where there is an error."""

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


class PairModel(Protocol):
    """Texts come as large_string arrays of at most one batch. It must be picklable."""

    @property
    def name(self) -> str: ...

    @property
    def training(self) -> dict[str, Any]:
        """What it learned from. `label_range` is the labels' scale, unless that was 0 to 5."""

    @property
    def datasets(self) -> list[str]:
        """The training sets that have a regressor of their own."""

    @property
    def languages(self) -> list[str]:
        """The codes of those that it was taught, or none if that is not known."""

    @property
    def has_intervals(self) -> bool: ...

    @property
    def escalates(self) -> bool:
        """Whether it sends some pairs on to a slower model."""

    def predict(self, a: pa.Array, b: pa.Array, request: Request) -> Prediction: ...

    def encode(self, texts: pa.Array) -> np.ndarray:
        """A unit row of float32 for each text, or zeros if it is empty. It may raise StsError."""

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        """Those that `predict` would give, at a small part of its cost."""

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        """How many pairs were `sampled`, and how many of those are `unfamiliar`."""

    def route(self, dataset: str) -> str:
        """The name of the regressor that `evaluate` should give this data set to."""

    def features(self, a: pa.Array, b: pa.Array) -> dict[str, np.ndarray]: ...

    def explain(
        self, a: pa.Array, b: pa.Array, request: Request
    ) -> tuple[AlignedWords, dict[str, float]]:
        """Of one pair: its words, and how far each group of features moved its score."""

    def stored(self) -> Stored: ...

    def identity(self) -> list[Any]:
        """The settings that, with its arrays, decide its scores."""


class ColumnMaker(Protocol):
    """Makes a job's added columns from the two sentences. The last of them is sts_error."""

    @property
    def signature(self) -> dict[str, Any]:
        """Everything that decides the columns."""

    @property
    def schema(self) -> pa.Schema: ...

    def columns(self, a: Any, b: Any, threads: int = 1) -> pa.Table: ...

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array: ...

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]: ...

    def for_references(self) -> "ColumnMaker":
        """The same, for a second column that holds lists of sentences."""
