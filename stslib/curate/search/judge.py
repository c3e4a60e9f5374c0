"""What counts as a match."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.lexicon.lexicon import CONTEXT, Lexicon
from stslib.models.lexical.extractor import Extractor, scattered
from stslib.models.scorer import Scorer
from stslib.text.arrays import encoded

MINED, DUPLICATE = 4.0, 4.3  # the default thresholds
TOP_K, MOST_K = 10, 1_000
_FEWEST_CANDIDATES = 6


@dataclass(frozen=True)
class Judge:
    """A row is one text, or several that must all match."""

    scorer: Scorer
    min_score: float
    top_k: int | None = None  # None if only the first of the rows that match is wanted
    is_strict: bool = False  # a different number or a negation rules a match out

    def __post_init__(self) -> None:
        if not (isinstance(self.min_score, Real) and 0 <= self.min_score <= 5):
            raise StsError(f"the lowest score is {self.min_score!r}. Give a number from 0 to 5.")
        if self.top_k is not None and self.top_k not in range(1, MOST_K + 1):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {MOST_K:,}.")
        self.scorer.vectors(pa.array([], pa.large_string()))  # refuses a model that has none

    @classmethod
    def of_duplicates(cls, scorer: Scorer, min_score: float | None) -> "Judge":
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

    def vectors(self, columns: Sequence[pa.Array]) -> np.ndarray:
        total = self.scorer.vectors(columns[0])
        if len(columns) > 1:
            total += sum(map(self.scorer.vectors, columns[1:]))
            total /= np.linalg.norm(total, axis=1, keepdims=True) + 1e-9
        return total

    def scores(self, columns: Sequence[pa.Array], one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Of these pairs of rows: the lowest column's score, or NaN if that is no match."""
        scores = np.full(len(one), 5.0)
        for texts in columns:
            left = np.flatnonzero(scores >= self.min_score)
            a, b = texts.take(one[left]), texts.take(other[left])
            scores[left] = np.minimum(scores[left], self.scorer.scores(a, b))
            if self.is_strict:
                close = scores[left] >= self.min_score
                scores[left[close][self._contrasts(a.filter(close), b.filter(close))]] = np.nan
        return np.where(scores >= self.min_score, scores, np.nan)

    def _contrasts(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        features, errors = self._extractor(a, b)
        found = dict(zip(self._extractor.names, scattered(features.dense, errors).T, strict=True))
        return np.asarray(found["quantities_clashing"] + found["negation"] > 0)

    @cached_property
    def _extractor(self) -> Extractor:
        """With the tokeniser that reads signs and model numbers, and no table."""
        lexicon = Lexicon({CONTEXT: encoded([]).stored("phrases")})
        return Extractor(["quantities", "negation"], lexicon)
