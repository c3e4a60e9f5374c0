"""What counts as a match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.curate.search.boilerplate import Column, without_common
from stslib.models.documents import Documents, are_documents, document_errors, unit
from stslib.models.judge.judge import Judge
from stslib.models.judge.verdict import STRICT
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Sent, literal
from stslib.pipeline.workspace import Workspace
from stslib.text.courtesies import without_courtesies

MINED, SCORE_ALONE = 4.0, 4.3  # the default thresholds where there is no judge
BY_SCORE_ALONE = "score alone"  # in place of a judge's name
LIKELY = 0.5  # the confidence from which a duplicate that stays is counted, or `split` links it
GENEROUS = 0.2  # for a leak, which is worse to miss than a row is to lose
TOP_K, MOST_K = 10, 1_000
THOROUGH = 16  # candidates, where all of a row's matches count and not just its first
_NEARER_DOCUMENTS, _NEARER_IF_SAME = 0.12, 0.04  # in cosine


def check_search(scorer: Scorer, min_score: Any) -> None:
    if not (isinstance(min_score, Real) and 0 <= float(min_score) <= 5):
        raise StsError(f"the lowest score is {min_score!r}. Give a number from 0 to 5.")
    scorer.vectors(pa.array([], pa.large_string()))  # refuses a model that has none


class Cuts(NamedTuple):
    """As the user gave them."""

    min_score: float | None = None
    min_confidence: float | None = None
    by_score_alone: bool = False

    def check(self) -> None:
        if (least := self.min_confidence) is None:
            return
        if not (isinstance(least, Real) and 0 < float(least) <= 1):
            raise StsError(
                f"the lowest confidence is {least!r}. Give a share above 0, such as 0.8."
            )
        if self.by_score_alone:
            raise StsError("--by-score-alone has no confidence. Leave it or --min-confidence out.")


@dataclass(frozen=True)
class Criteria:
    """A row is one text, or several that must all match."""

    scorer: Scorer
    min_score: float
    top_k: int | None = None  # None if only the first of the rows that match is wanted
    judge: Judge | None = None  # without one, the score alone decides
    min_confidence: float = 1
    given: Cuts = Cuts()  # unless it has `min_score`, a judge takes that only as how far to look
    notes_misses: bool = False  # pairs that are alike but not the same are wanted too
    is_against: bool = False  # another corpus, whose texts may lack these rows' prompt
    fewest_candidates: int = 5
    joins_clusters: bool = False  # every link counts, and not only a row's match with a kept one

    def __post_init__(self) -> None:
        check_search(self.scorer, self.min_score)
        if self.top_k is not None and self.top_k not in range(1, MOST_K + 1):
            raise StsError(f"top_k is {self.top_k!r}. Give a whole number from 1 to {MOST_K:,}.")

    @classmethod
    def of_duplicates(cls, scorer: Scorer, given: Cuts, is_against: bool = False) -> "Criteria":
        given.check()
        judge = None if given.by_score_alone else Judge.of(scorer)
        usual = cls(scorer, SCORE_ALONE, is_against=is_against)
        if judge:
            usual = replace(usual, min_score=judge.lowest_score, judge=judge)
        return usual._as_given(given, STRICT)

    @classmethod
    def of_links(cls, scorer: Scorer, given: Cuts) -> "Criteria":
        criteria = cls.of_duplicates(scorer, given)._as_given(given, LIKELY)
        return replace(criteria, fewest_candidates=THOROUGH, joins_clusters=True)

    @classmethod
    def of_leaks(cls, scorer: Scorer, given: Cuts) -> "Criteria":
        return cls.of_duplicates(scorer, given)._as_given(given, GENEROUS)

    def _as_given(self, given: Cuts, usual_confidence: float) -> "Criteria":
        return replace(
            self,
            min_score=self.min_score if given.min_score is None else given.min_score,
            min_confidence=given.min_confidence or usual_confidence,
            given=given,
        )

    @property
    def measure(self) -> str:
        """The column of the verdicts that decides."""
        return "confidence" if self.judge else "score"

    @property
    def cut(self) -> float:
        return self.min_confidence if self.judge else self.min_score

    def at(self, cut: float) -> "Criteria":
        return replace(self, min_confidence=cut) if self.judge else replace(self, min_score=cut)

    @property
    def are_same(self) -> str:
        """A condition on the verdicts."""
        return f"{self.measure} >= {literal(self.cut)}"

    @property
    def signature(self) -> dict[str, Any]:
        model = self.scorer.signature["model"]
        return vars(self) | {"model": model, "scorer": None, "judge": self.judge_name}

    @property
    def judge_name(self) -> str:
        return self.judge.name if self.judge else BY_SCORE_ALONE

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
        """By pair of rows: the score, the confidence, and 1 for a copy, at the least alike column.

        They are NaN for a pair that is not worth noting.
        """
        found = np.array([[5.0], [1], [1]]).repeat(len(columns[0][0].whole), axis=1)
        for one, other in columns:
            a, b = (pc.utf8_trim_whitespace(side.whole) for side in (one, other))
            is_empty = [np.asarray(pc.equal(side, "")) for side in (a, b)]
            found[:, is_empty[0] != is_empty[1]] = np.nan  # though empty matches empty
            rows = np.flatnonzero(~np.isnan(found[0]) & np.asarray(pc.not_equal(a, b)))
            own = self._verdicts_in(one.take(rows), other.take(rows))
            found[:, rows] = np.minimum(found[:, rows], own)
        return found

    def _verdicts_in(self, a: Column, b: Column) -> np.ndarray:
        if not self.judge:
            scores = self._scores_in(a, b)
            return np.where(scores >= self.min_score, [scores, 0 * scores, 0 * scores], np.nan)
        found = self._judged(self.judge, a.whole, b.whole)
        rows = np.flatnonzero((a.has_asides != b.has_asides) & ~(found[1] >= self.cut))
        found[:, rows] = self._judged(self.judge, a.own.take(rows), b.own.take(rows))
        return found

    def _judged(self, judge: Judge, a: pa.Array, b: pa.Array) -> np.ndarray:
        least = 0 if self.notes_misses else min(self.cut, LIKELY)
        confidences, reasons, _ = judge.duplicates(a, b, least=least)
        is_noted = (confidences >= least) & (reasons != "score")
        scores = np.full(len(a), np.nan)
        scores[is_noted] = np.nan_to_num(self.scorer.scores(a.filter(is_noted), b.filter(is_noted)))
        is_alike = scores >= (self.given.min_score or 0)
        return np.where(is_alike, [scores, confidences, reasons == "copy"], np.nan)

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
