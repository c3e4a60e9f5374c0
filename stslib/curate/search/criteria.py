"""What counts as a match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.curate.search.boilerplate import own_and_shared, without_common
from stslib.models.documents import Documents, are_documents, document_errors, unit
from stslib.models.judge.judge import BY_SCORE_ALONE, COPY, Judge
from stslib.models.judge.weighing import CERTAIN
from stslib.models.scorer import Scorer
from stslib.text.courtesies import without_courtesies

MINED, SCORE_ALONE = 4.0, 4.3  # the default thresholds where there is no judge
CONFLICT = 2 * CERTAIN  # the doubt of duplicates whose labels differ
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
    judge: Judge | None = None  # without one, the score alone decides
    is_given: bool = True  # `min_score` is the user's, and not the model's own cut
    notes_misses: bool = False  # pairs that are alike but not the same are wanted too
    is_against: bool = False  # another corpus, whose texts may lack these rows' prompt
    fewest_candidates: int = 6
    joins_clusters: bool = False  # every link counts, and not only a row's match with a kept one
    searches_crowds: bool = True  # again, by their rarest words

    def __post_init__(self) -> None:
        check_search(self.scorer, self.min_score)
        if self.top_k is not None and self.top_k not in range(1, MOST_K + 1):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {MOST_K:,}.")

    @classmethod
    def of_duplicates(
        cls, scorer: Scorer, min_score: float | None, by_score_alone: bool, is_against: bool = False
    ) -> "Criteria":
        usual = SCORE_ALONE if by_score_alone else scorer.traits.cuts.duplicate
        return cls(
            scorer,
            usual if min_score is None else min_score,
            judge=None if by_score_alone else Judge.of(scorer),
            is_given=min_score is not None,
            is_against=is_against,
        )

    @classmethod
    def of_leaks(cls, scorer: Scorer, min_score: float | None, by_score_alone: bool) -> "Criteria":
        criteria = cls.of_duplicates(scorer, min_score, by_score_alone)
        is_usual = criteria.judge and min_score is None
        return replace(criteria, min_score=scorer.traits.cuts.leak) if is_usual else criteria

    @property
    def signature(self) -> dict[str, Any]:
        model = self.scorer.signature["model"]
        return vars(self) | {"model": model, "scorer": None, "judge": self.judge_name}

    @property
    def judge_name(self) -> str:
        return self.judge.name if self.judge else BY_SCORE_ALONE

    @property
    def given_score(self) -> float | None:
        """As --min-score."""
        return self.min_score if self.is_given else None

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
        texts = without_courtesies(texts) if self.judge else texts
        if not (is_long := are_documents(texts)).any():
            return self.scorer.vectors(texts)
        vectors = self.scorer.vectors(pc.if_else(is_long, pa.scalar("", texts.type), texts))
        vectors[is_long] = self._documents.vectors(texts.filter(is_long))
        return vectors

    @property
    def _documents(self) -> Documents:
        assert self.scorer.documents
        return self.scorer.documents

    def verdicts(
        self, columns: Sequence["Column"], one: np.ndarray, other: np.ndarray
    ) -> np.ndarray:
        """Of these pairs of rows: the lowest column's score and the highest doubt, or NaN."""
        scores, doubts = found = np.array([[5.0], [COPY]]).repeat(len(one), axis=1)
        for column in columns:
            rows = np.flatnonzero((doubts < 0) | (self.notes_misses & ~np.isnan(doubts)))
            a, b = (pc.utf8_trim_whitespace(column.whole.take(s[rows])) for s in (one, other))
            is_empty = [np.asarray(pc.equal(side, "")) for side in (a, b)]
            found[:, rows[is_empty[0] != is_empty[1]]] = np.nan
            rows = rows[~(is_empty[0] | is_empty[1] | np.asarray(pc.equal(a, b)))]
            score, doubt = self._verdicts_in(column, one[rows], other[rows])
            found[:, rows] = np.minimum(scores[rows], score), np.maximum(doubts[rows], doubt)
        return found

    def _verdicts_in(self, column: "Column", one: np.ndarray, other: np.ndarray) -> np.ndarray:
        if not self.judge:
            scores = self._in_column(column, one, other)
            return np.where(scores >= self.min_score, [scores, scores * 0 - CERTAIN], np.nan)
        sides = column.whole.take(one), column.whole.take(other)
        found = np.array(self.judge.duplicates(*sides, self.given_score))
        if self.is_against and column.shared:
            has_one_prompt = (column.asides[one] == 0) != (column.asides[other] == 0)
            rows = np.flatnonzero(has_one_prompt & ~(found[1] < 0))
            sides = column.own.take(one[rows]), column.own.take(other[rows])
            found[:, rows] = self.judge.duplicates(*sides, self.given_score)
        return found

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
        return self.scorer.scores_from(a, b, self.min_score)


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
