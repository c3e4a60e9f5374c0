"""What counts as a match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.curate.search.boilerplate import Column, without_common
from stslib.models.documents import Documents, are_documents, document_errors, unit
from stslib.models.judge.judge import BY_SCORE_ALONE, COPY, Judge
from stslib.models.judge.weighing import CERTAIN
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Sent
from stslib.pipeline.workspace import Workspace
from stslib.text.courtesies import without_courtesies

MINED, SCORE_ALONE = 4.0, 4.3  # the default thresholds where there is no judge
CONFLICT = 2 * CERTAIN  # the doubt of duplicates whose labels differ
TOP_K, MOST_K = 10, 1_000
THOROUGH = 16  # candidates, where all of a row's matches count and not just its first
_NEARER_DOCUMENTS, _NEARER_IF_SAME = 0.12, 0.04  # in cosine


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
    fewest_candidates: int = 5
    joins_clusters: bool = False  # every link counts, and not only a row's match with a kept one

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
        """Codes rank only roughly, so there are more of these than are wanted."""
        return max(2 * self.top_k, THOROUGH) if self.top_k else self.fewest_candidates

    @property
    def needs_shared_sentences(self) -> bool:
        """The judge sets aside by itself whatever both texts of a pair have."""
        return self.is_against or not self.judge

    @property
    def effort(self) -> float:
        """How much longer a verdict takes than a score by the default model."""
        return 1 if self.scorer.quick is self.scorer else 8

    def sent(self, work: Workspace) -> Sent:
        return work.send(self, self.signature)

    def least_cosines(self, columns: Sequence[Column]) -> np.ndarray:
        """By row, for a match. Long texts need more, as they are alike if only in their topic."""
        are_long = np.all([are_documents(column.own) for column in columns], axis=0)
        least = (
            self.min_score / 5
            - self.scorer.traits.cosine_slack
            + _NEARER_IF_SAME * bool(self.judge)
        )
        return np.asarray(least + _NEARER_DOCUMENTS * are_long)

    def vectors(self, columns: Sequence[Column]) -> np.ndarray:
        """Near for rows that are alike as a whole, and nearer if what is their own is alike too."""
        total, *others = map(self._in_both_views, columns)
        return unit(sum(others, total)) if others or columns[0].shared else total

    def _in_both_views(self, column: Column) -> np.ndarray:
        vectors = self._vectors_of(column.own)
        if column.shared:
            differs = column.has_asides & ~column.has_slight_asides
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

    def verdicts(self, columns: Sequence[tuple[Column, Column]]) -> np.ndarray:
        """By pair of rows: the lowest column's score and the highest doubt, or NaN."""
        scores, doubts = found = np.array([[5.0], [COPY]]).repeat(len(columns[0][0].whole), axis=1)
        for one, other in columns:
            a, b = (pc.utf8_trim_whitespace(side.whole) for side in (one, other))
            is_empty = [np.asarray(pc.equal(side, "")) for side in (a, b)]
            found[:, is_empty[0] != is_empty[1]] = np.nan  # though empty matches empty
            is_open = (doubts < 0) | (self.notes_misses & ~np.isnan(doubts))
            rows = np.flatnonzero(is_open & np.asarray(pc.not_equal(a, b)))
            score, doubt = self._verdicts_in(one.take(rows), other.take(rows))
            found[:, rows] = np.minimum(scores[rows], score), np.maximum(doubts[rows], doubt)
        return found

    def _verdicts_in(self, a: Column, b: Column) -> np.ndarray:
        if not self.judge:
            scores = self._scores_in(a, b)
            return np.where(scores >= self.min_score, [scores, scores * 0 - CERTAIN], np.nan)
        found = np.array(self.judge.duplicates(a.whole, b.whole, self.given_score))
        rows = np.flatnonzero((a.has_asides != b.has_asides) & ~(found[1] < 0))
        found[:, rows] = self.judge.duplicates(a.own.take(rows), b.own.take(rows), self.given_score)
        return found

    def _scores_in(self, a: Column, b: Column) -> np.ndarray:
        """Rows are scored without the shared sentences that both have, or that only one has any of.

        A mined pair has its own score, so it must match as a whole too.
        """
        scores = self._of_texts(a.own, b.own)
        is_slight = a.has_slight_asides & b.has_slight_asides
        rows = np.flatnonzero(np.asarray(pc.not_equal(a.asides, b.asides)) & ~is_slight)
        in_common = self._of_texts(
            *without_common(a.whole.take(rows), b.whole.take(rows), a.shared)
        )
        have_both = (a.has_asides & b.has_asides)[rows]
        scores[rows] = np.where(have_both, in_common, np.fmax(scores[rows], in_common))
        if self.top_k:
            rows = np.flatnonzero((scores >= self.min_score) & (a.has_asides | b.has_asides))
            scores[rows] = self._of_texts(a.whole.take(rows), b.whole.take(rows))
        return scores

    def _of_texts(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        if not (is_long := are_documents(a) | are_documents(b)).any():
            return self.scorer.scores_from(a, b, self.min_score)
        scores, is_long = np.empty(len(a)), is_long & np.asarray(document_errors(a, b).is_null())
        scores[~is_long] = self.scorer.scores_from(
            a.filter(~is_long), b.filter(~is_long), self.min_score
        )
        scores[is_long] = self._documents.scores(
            a.filter(is_long), b.filter(is_long), self.min_score
        )
        return scores
