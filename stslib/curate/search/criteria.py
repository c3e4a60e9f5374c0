"""What counts as a match."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.curate.search.boilerplate import own_and_shared, without_common
from stslib.curate.search.guards import contrasts
from stslib.models.scorer import Scorer

MINED, DUPLICATE = 4.0, 4.3  # the default thresholds
TOP_K, MOST_K = 10, 1_000
_FEWEST_CANDIDATES = 6


@dataclass(frozen=True)
class Criteria:
    """A row is one text, or several that must all match."""

    scorer: Scorer
    min_score: float
    top_k: int | None = None  # None if only the first of the rows that match is wanted
    is_strict: bool = False  # the guards can rule a match out

    def __post_init__(self) -> None:
        if not (isinstance(self.min_score, Real) and 0 <= self.min_score <= 5):
            raise StsError(f"the lowest score is {self.min_score!r}. Give a number from 0 to 5.")
        if self.top_k is not None and self.top_k not in range(1, MOST_K + 1):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {MOST_K:,}.")
        self.scorer.vectors(pa.array([], pa.large_string()))  # refuses a model that has none

    @classmethod
    def of_duplicates(cls, scorer: Scorer, min_score: float | None) -> "Criteria":
        return cls(scorer, DUPLICATE if min_score is None else min_score, None, min_score is None)

    @property
    def signature(self) -> dict[str, Any]:
        settings = {"min_score": self.min_score, "top_k": self.top_k, "strict": self.is_strict}
        return {"model": self.scorer.signature["model"], **settings}

    @property
    def candidates(self) -> int:
        return max(self.top_k or 0, _FEWEST_CANDIDATES)

    @property
    def least_cosine(self) -> float:
        return self.min_score / 5 - self.scorer.traits.cosine_slack

    def vectors(self, columns: Sequence["Column"]) -> np.ndarray:
        """Near for rows that are alike as a whole, and nearer if what is their own is alike too."""
        texts = [each for column in columns for each in (column.whole, column.own)[: column.views]]
        total = self.scorer.vectors(texts[0])
        if len(texts) > 1:
            total += sum(map(self.scorer.vectors, texts[1:]))
            total /= np.linalg.norm(total, axis=1, keepdims=True) + 1e-9
        return total

    def scores(self, columns: Sequence["Column"], one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Of these pairs of rows: the lowest column's score, or NaN if that is no match."""
        scores = np.full(len(one), 5.0)
        for column in columns:
            left = np.flatnonzero(scores >= self.min_score)
            scores[left] = np.minimum(scores[left], self._in_column(column, one[left], other[left]))
        return np.where(scores >= self.min_score, scores, np.nan)

    def _in_column(self, column: "Column", one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Rows are judged without the shared sentences that both have, or that only one has any of.

        A mined pair has its own score, so it must match as a whole too.
        """
        scores = self._of_texts(column.own.take(one), column.own.take(other))
        if not column.shared:
            return scores
        a, b = column.asides[one], column.asides[other]
        rows = np.flatnonzero(a != b)
        sides = column.whole.take(one[rows]), column.whole.take(other[rows])
        in_common = self._of_texts(*without_common(*sides, column.shared))
        has_none = (a[rows] == 0) | (b[rows] == 0)
        scores[rows] = np.where(has_none, np.fmax(scores[rows], in_common), in_common)
        if self.top_k:
            rows = np.flatnonzero((scores >= self.min_score) & (a + b > 0))
            scores[rows] = self._of_texts(
                column.whole.take(one[rows]), column.whole.take(other[rows])
            )
        return scores

    def _of_texts(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        scores = self.scorer.scores(a, b).copy()
        if self.is_strict and len(close := np.flatnonzero(scores >= self.min_score)):
            scores[close[contrasts(a.take(close), b.take(close), self.scorer)]] = np.nan
        return scores


class Column(NamedTuple):
    """One text of each row."""

    whole: pa.Array
    own: pa.Array  # without the shared sentences
    asides: np.ndarray  # a number for those that were taken out, and 0 for none
    shared: list[str]

    @classmethod
    def of(cls, texts: pa.Array, shared: list[str]) -> "Column":
        if not shared:
            return cls(texts, texts, np.zeros(0), shared)
        own, asides = own_and_shared(texts, shared)
        numbered = pa.concat_arrays([pa.array([""], asides.type), asides]).dictionary_encode()
        return cls(texts, own, np.asarray(numbered.indices)[1:], shared)

    @property
    def views(self) -> int:
        return 1 + bool(self.shared)
