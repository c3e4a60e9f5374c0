"""What counts as a match."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.curate.search.boilerplate import own_and_shared, without_common
from stslib.curate.search.guards import contrasts
from stslib.models.documents import Documents, are_documents, document_errors, unit
from stslib.models.scorer import Scorer

MINED, DUPLICATE = 4.0, 4.3  # the default thresholds
TOP_K, MOST_K = 10, 1_000
THOROUGH = 16  # candidates, where all of a row's matches count and not just its first
_NEARER_DOCUMENTS = 0.12
_SLIGHT = 0.1  # of a document. Shared sentences that fill less cannot decide its match


def check_search(scorer: Scorer, min_score: Any) -> None:
    if not (isinstance(min_score, Real) and 0 <= float(min_score) <= 5):
        raise StsError(f"the lowest score is {min_score!r}. Give a number from 0 to 5.")
    scorer.vectors(pa.array([], pa.large_string()))  # refuses a model that has none


@dataclass(frozen=True)
class Criteria:
    """A row is one text, or several that must all match."""

    scorer: Scorer
    min_score: float
    top_k: int | None = None  # None if only the first of the rows that match is wanted
    is_strict: bool = False  # the guards can rule a match out
    fewest_candidates: int = 6
    joins_clusters: bool = False  # every link counts, and not only a row's match with a kept one
    searches_crowds: bool = True  # again, by their rarest words

    def __post_init__(self) -> None:
        check_search(self.scorer, self.min_score)
        if self.top_k is not None and self.top_k not in range(1, MOST_K + 1):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {MOST_K:,}.")

    @classmethod
    def of_duplicates(cls, scorer: Scorer, min_score: float | None) -> "Criteria":
        return cls(scorer, DUPLICATE if min_score is None else min_score, None, min_score is None)

    @property
    def signature(self) -> dict[str, Any]:
        return vars(self) | {"model": self.scorer.signature["model"], "scorer": None}

    @property
    def given_score(self) -> float | None:
        """As --min-score."""
        return None if self.is_strict else self.min_score

    @property
    def candidates(self) -> int:
        return max(self.top_k or 0, self.fewest_candidates)

    @property
    def least_cosine(self) -> float:
        return self.min_score / 5 - self.scorer.traits.cosine_slack

    def handicaps(self, columns: Sequence["Column"]) -> np.ndarray:
        """By row: how much nearer its matches are. Long sums are alike, if only in their topic."""
        return _NEARER_DOCUMENTS * np.all([are_documents(c.own) for c in columns], axis=0)

    def vectors(self, columns: Sequence["Column"]) -> np.ndarray:
        """Near for rows that are alike as a whole, and nearer if what is their own is alike too."""
        total, *others = map(self._in_both_views, columns)
        return unit(sum(others, total)) if others or columns[0].shared else total

    def _in_both_views(self, column: "Column") -> np.ndarray:
        vectors = self._vectors_of(column.own)
        if column.shared:
            differs = (column.asides > 0) & ~column.has_slight_asides
            vectors[~differs] *= 2
            vectors[differs] += self._vectors_of(column.whole.filter(differs))
        return vectors

    def _vectors_of(self, texts: pa.Array) -> np.ndarray:
        if not (is_long := are_documents(texts)).any():
            return self.scorer.vectors(texts)
        vectors = self.scorer.vectors(pc.if_else(is_long, pa.scalar("", texts.type), texts))
        vectors[is_long] = self._documents.vectors(texts.filter(is_long))
        return vectors

    @property
    def _documents(self) -> Documents:
        assert self.scorer.documents
        return self.scorer.documents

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
        is_slight = column.has_slight_asides
        rows = np.flatnonzero((a != b) & ~(is_slight[one] & is_slight[other]))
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
        if not (is_long := are_documents(a) | are_documents(b)).any():
            return self._of_sentences(a, b)
        scores, is_long = np.empty(len(a)), is_long & np.asarray(document_errors(a, b).is_null())
        scores[~is_long] = self._of_sentences(a.filter(~is_long), b.filter(~is_long))
        scores[is_long] = self._documents.scores(
            a.filter(is_long), b.filter(is_long), self.min_score
        )
        return scores

    def _of_sentences(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        return self.scorer.scores_from(a, b, self.min_score, contrasts if self.is_strict else None)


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
    def has_slight_asides(self) -> np.ndarray:
        own, whole = (np.asarray(pc.binary_length(texts)) for texts in (self.own, self.whole))
        return np.asarray(are_documents(self.own) & (own >= (1 - _SLIGHT) * whole))
