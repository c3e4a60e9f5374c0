"""How a worker decides whether the two rows of a candidate match."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.documents import are_documents, document_errors
from stslib.search.boilerplate import TextColumn, without_common
from stslib.search.criteria import LIKELY, Criteria, Goal


@dataclass(frozen=True)
class RowJudge:
    """A row is one text, or several that must all match."""

    criteria: Criteria
    goal: Goal

    def verdicts(self, columns: Sequence[tuple[TextColumn, TextColumn]]) -> np.ndarray:
        """Each pair's score, confidence, and 1 for a copy, at its least alike column.

        They are NaN for a pair that is not worth noting.
        """
        found = np.array([[5.0], [1], [1]]).repeat(len(columns[0][0].whole), axis=1)
        in_column = self._by_judge if self.criteria.judge else self._by_score
        for one, other in columns:
            a, b = (pc.utf8_trim_whitespace(side.whole) for side in (one, other))
            is_empty = [np.asarray(pc.equal(side, "")) for side in (a, b)]
            found[:, is_empty[0] != is_empty[1]] = np.nan  # though empty matches empty
            rows = np.flatnonzero(~np.isnan(found[0]) & np.asarray(pc.not_equal(a, b)))
            found[:, rows] = np.minimum(found[:, rows], in_column(one.take(rows), other.take(rows)))
        return found

    def _by_judge(self, a: TextColumn, b: TextColumn) -> np.ndarray:
        """If only one text has shared sentences, such as a prompt, it may match without them."""
        found = self._judged(a.whole, b.whole)
        rows = np.flatnonzero((a.has_asides != b.has_asides) & ~(found[1] >= self.criteria.cut))
        found[:, rows] = self._judged(a.own.take(rows), b.own.take(rows))
        return found

    def _judged(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        criteria = self.criteria
        assert criteria.judge
        least = 0 if self.goal.keeps_misses else min(criteria.cut, LIKELY)
        confidences, reasons, _ = criteria.judge.duplicates(a, b, least=least)
        is_noted = (confidences >= least) & (reasons != "score")
        scores = np.full(len(a), np.nan)
        scores[is_noted] = np.nan_to_num(
            criteria.scorer.scores(a.filter(is_noted), b.filter(is_noted))
        )
        is_alike = scores >= (criteria.given.min_score or 0)
        return np.where(is_alike, [scores, confidences, reasons == "copy"], np.nan)

    def _by_score(self, a: TextColumn, b: TextColumn) -> np.ndarray:
        """Rows are scored without the shared sentences that both have, or that only one has any of.

        A mined pair has its own score, so it must match as a whole too.
        """
        least = self.criteria.min_score
        scores = self._scores(a.own, b.own)
        is_slight = a.has_slight_asides & b.has_slight_asides
        rows = np.flatnonzero(np.asarray(pc.not_equal(a.asides, b.asides)) & ~is_slight)
        in_common = self._scores(*without_common(a.whole.take(rows), b.whole.take(rows), a.shared))
        have_both = (a.has_asides & b.has_asides)[rows]
        scores[rows] = np.where(have_both, in_common, np.fmax(scores[rows], in_common))
        if self.goal.end == "pairs":
            rows = np.flatnonzero((scores >= least) & (a.has_asides | b.has_asides))
            scores[rows] = self._scores(a.whole.take(rows), b.whole.take(rows))
        return np.where(scores >= least, [scores, 0 * scores, 0 * scores], np.nan)

    def _scores(self, a: pa.Array, b: pa.Array) -> np.ndarray:
        scorer, least = self.criteria.scorer, self.criteria.min_score
        if not (is_long := are_documents(a) | are_documents(b)).any():
            return scorer.scores_from(a, b, least)
        assert scorer.documents
        is_long &= np.asarray(document_errors(a, b).is_null())
        scores = np.empty(len(a))
        scores[~is_long] = scorer.scores_from(a.filter(~is_long), b.filter(~is_long), least)
        scores[is_long] = scorer.documents.scores(a.filter(is_long), b.filter(is_long), least)
        return scores
