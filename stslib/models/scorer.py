"""A model with a run's options, as the columns that it adds. Every engine and UDF wraps this."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.types import is_list
from stslib.models.documents import MAX_BYTES, DocumentScorer, document_errors
from stslib.models.foreign import foreign_counts
from stslib.models.protocol import (
    ColumnMaker,
    Encoding,
    Explaining,
    PairModel,
    Request,
    Screening,
    Traits,
)
from stslib.models.references import BestReference
from stslib.text.pairs import MAX_WORDS, TOO_LONG, as_array, as_texts, batches, text_batches

_SAMPLED = 200  # pairs that `inspect` looks at
_LARGER = 5  # times the usual batch, since each compiles the patterns for its new words


@dataclass(frozen=True)
class Scorer:
    model: PairModel
    hash: str
    request: Request
    folder: str = ""  # that a user's model was loaded from

    def __post_init__(self) -> None:
        dataset = self.request.dataset
        known = self.traits.datasets
        if dataset is not None and dataset not in known:
            remedy = (
                f"Choose from {', '.join(known)}"
                if known
                else "It has just one, so name no dataset"
            )
            raise StsError(f"{self.traits.name} has no regressor for {dataset}. {remedy}.")
        if self.request.intervals and not self.traits.has_intervals:
            raise StsError(f"{self.traits.name} has no intervals. Leave them out, or use default.")
        if self.request.threshold is not None and not self.traits.escalates:
            raise StsError(
                "a threshold only steers the model `accurate`. Add --model accurate, "
                "or cut with `sts filter`."
            )

    @property
    def traits(self) -> Traits:
        return self.model.traits

    @property
    def signature(self) -> dict[str, Any]:
        return {"model": f"{self.traits.name} {self.hash}", **asdict(self.request)}

    @property
    def schema(self) -> pa.Schema:
        numbers = ["sts_score"]
        numbers += ["sts_label"] if self.traits.label_range else []
        numbers += ["sts_low", "sts_high"] if self.request.intervals else []
        marks = [("sts_escalated", pa.bool_())] if self.traits.escalates else []
        return pa.schema(
            [*((name, pa.float64()) for name in numbers), *marks, ("sts_error", pa.string())]
        )

    @property
    def languages(self) -> list[str]:
        return self.traits.languages

    @property
    def trained(self) -> dict[str, Any]:
        training = self.traits.training
        # Models from before they had cuts noted the score that parts their labels best.
        best = training.get("candidates", {}).get(training.get("kept"), {}).get("cut")
        cuts = training.get("cuts") or ({} if best is None else {"min_score": best})
        return {name: value for name, value in (("folder", self.folder), ("cuts", cuts)) if value}

    def columns(self, a: Any, b: Any, threads: int = 1) -> pa.Table:
        some = batches(a, b, _LARGER)
        return pa.Table.from_batches(in_threads(self._one_batch, some, threads))

    def scores(self, a: Any, b: Any, threads: int = 1) -> np.ndarray:
        """The pairs' scores, as `Model.score` gives them."""
        others = as_array(b)
        maker = self.for_references() if is_list(others.type) else self
        texts = [a] * len(others) if isinstance(a, str) else a
        added = maker.columns(texts, others, threads)
        if self.request.intervals:
            return np.array([np.array(added[f"sts_{n}"], float) for n in ("score", "low", "high")])
        return np.asarray(added["sts_score"], float).copy()  # Arrow's own memory is read-only

    def scores_from(self, a: pa.Array, b: pa.Array, least: float) -> np.ndarray:
        """NaN for a pair that scores less. The cheaper model is asked first."""
        quick, slack = self._screen
        scores = quick.scores(a, b)
        rows = np.flatnonzero(scores >= least - slack)
        found = np.full(len(a), np.nan)
        found[rows] = scores[rows] if quick is self else self.scores(a.take(rows), b.take(rows))
        return np.where(found >= least, found, np.nan)

    @property
    def quick(self) -> "Scorer":
        """A faster scorer, for where a rough score will do."""
        return self._screen[0]

    @property
    def _screen(self) -> tuple["Scorer", float]:
        screen = self.model.screen if isinstance(self.model, Screening) else None
        return (replace(self, model=screen[0]), screen[1]) if screen else (self, 0)

    def vectors(self, texts: pa.Array) -> np.ndarray:
        if not isinstance(self.model, Encoding):
            raise StsError(f"{self.traits.name} has no vectors. Use default or multi.")
        vectors = None
        for rows, some in text_batches(texts):
            found = self.model.encode(some)
            if len(found) == len(texts):  # the only batch, so it needs no copy
                return found
            if vectors is None:
                vectors = np.empty((len(texts), found.shape[1]), np.float32)
            vectors[rows] = found
        assert vectors is not None
        return vectors

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        found = (self._with_documents(*some, self.model.errors(*some))[0] for some in batches(a, b))
        return pa.concat_arrays(list(found))

    @cached_property
    def documents(self) -> DocumentScorer | None:
        """The scorer of long texts. None for a model that has no vectors."""
        try:
            self.vectors(pa.array([], pa.large_string()))
        except StsError:
            return None
        return DocumentScorer(self.vectors, self._of_passages)

    def text_errors(self, texts: pa.Array) -> pa.Array:
        """Why each text could be in no pair. A short one with a letter needs no closer look."""
        longest = MAX_BYTES if self.documents else MAX_WORDS // 4  # a symbol can be two words
        is_short = pc.less(pc.binary_length(texts), longest)
        is_plain = pc.and_(is_short, pc.match_substring_regex(texts, r"^[^<]*[A-Za-z0-9]"))
        doubtful = texts.filter(is_doubtful := pc.invert(is_plain.fill_null(False)))
        errors = self.errors(doubtful, pa.repeat(pa.scalar("a", texts.type), len(doubtful)))
        return pc.replace_with_mask(pa.nulls(len(texts), pa.string()), is_doubtful, errors)

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        rows = np.arange(0, len(a), max(1, len(a) // _SAMPLED))
        sides = as_texts(a.take(rows)), as_texts(b.take(rows))
        counts = foreign_counts(self.traits.languages, *sides)
        return counts + self.model.inspect(*sides) if isinstance(self.model, Explaining) else counts

    def for_references(self) -> ColumnMaker:
        return BestReference(self)

    def _one_batch(self, sides: tuple[pa.Array, pa.Array]) -> pa.RecordBatch:
        found = self.model.predict(*sides, self.request)
        errors, long = self._with_documents(*sides, found.errors)
        if len(long) and self.documents:
            found.scores[long] = self.documents.scores(*(side.take(long) for side in sides))
            found.half_widths[long] = np.nan
        added = {
            "sts_score": found.scores,
            "sts_low": (found.scores - found.half_widths).clip(0, 5),
            "sts_high": (found.scores + found.half_widths).clip(0, 5),
            "sts_escalated": found.is_escalated,
        }
        if self.traits.label_range:
            added["sts_label"] = np.interp(found.scores, (0, 5), self.traits.label_range)
        schema = self.schema
        failed = np.asarray(errors.is_valid())
        columns = [pa.array(added[n], mask=failed | np.isnan(added[n])) for n in schema.names[:-1]]
        return pa.record_batch([*columns, errors], schema=schema)

    def _with_documents(
        self, a: pa.Array, b: pa.Array, errors: pa.Array
    ) -> tuple[pa.Array, np.ndarray]:
        """The errors that remain, and the pairs that are too long for all but `documents`."""
        is_long = pc.is_in(errors, TOO_LONG)
        if not (is_long.true_count and self.documents):
            return errors, np.zeros(0, np.int64)
        left = document_errors(a.filter(is_long), b.filter(is_long))
        return pc.replace_with_mask(errors, is_long, left), np.flatnonzero(is_long)[left.is_null()]

    def _of_passages(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        request = Request(self.request.dataset)
        return np.concatenate([self.model.predict(*some, request).scores for some in batches(a, b)])


def in_threads(function: Callable[[Any], Any], items: Iterable[Any], threads: int) -> list[Any]:
    if threads == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))
