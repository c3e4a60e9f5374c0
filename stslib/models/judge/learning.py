"""Fits the judge to a newly trained model: its cuts, and what a user calls the same."""

from typing import Any

import numpy as np

from stslib.models.judge.judge import Judge, remainders
from stslib.models.judge.weighing import CERTAIN
from stslib.models.labelled import Labelled
from stslib.models.protocol import Cuts
from stslib.models.scorer import Scorer
from stslib.models.validation import folds_of
from stslib.text.pairs import as_texts

_MOST_PAIRS = 5_000
_FEWEST = 10  # of each answer, for the judge to learn from them
_LOST_TO_THE_CUT = 0.02  # of the pairs labelled yes
_STRENGTHS = (0.03, 0.3)  # of the fit, to choose among by cross-validation
_MEANINGS = 3.0  # the weight of the words' vectors, beside the standardised features


def judged_anew(
    base: Scorer, trained: Scorer, pairs: Labelled, held_out: np.ndarray | None
) -> dict[str, Any]:
    """The fields of `Cuts`; and for yes-or-no labels, precision and recall before and after.

    `held_out` has the trained model's score of each pair from when it had not seen that pair.
    """
    rows = np.random.default_rng(0).permutation(len(pairs.a))[:_MOST_PAIRS]
    pairs = pairs.take(rows)
    cuts, is_yes = _carried_over(base, trained, pairs), pairs.labels == pairs.labels.max()
    is_binary = len(np.unique(pairs.labels)) == 2
    if held_out is None or not is_binary or min(is_yes.sum(), (~is_yes).sum()) < _FEWEST:
        return cuts._asdict()
    judge, a, b = Judge.of(base), as_texts(pairs.a), as_texts(pairs.b)
    left = remainders(a, b)
    scores = np.where(left.share == 0, held_out[rows], trained.scores(left.a, left.b))
    scores = np.where(np.isnan(scores), 5 * left.share, scores)
    weighed = (judge.weighing(left.take(some)) for some in left.batches())
    grounds, meanings = map(np.vstack, zip(*(each.features() for each in weighed), strict=True))
    sample = _Sample(np.column_stack([scores, grounds]), meanings, is_yes, cuts)
    before, folds = judge.duplicates(a, b).are_same, folds_of(pairs)
    trials = {strength: sample.cross_validated(strength, folds) for strength in _STRENGTHS}
    strength = max(trials, key=lambda each: np.mean(trials[each] == is_yes))
    figures = {"before": _figures(before, is_yes), "after": _figures(trials[strength], is_yes)}
    return sample.fitted(strength, np.ones(len(a), bool))._asdict() | figures


def _carried_over(base: Scorer, trained: Scorer, pairs: Labelled) -> Cuts:
    """The scores on the new scale below which as many pairs lie as did on the old."""
    a, b = [*pairs.a, *pairs.a], [*pairs.b, *pairs.b[1:], pairs.b[0]]  # and mismatched ones
    some = slice(None, None, 1 + len(a) // (1_000 if base.traits.escalates else _MOST_PAIRS))
    old, new = (np.sort(np.nan_to_num(each.scores(a[some], b[some]))) for each in (base, trained))
    usual = base.traits.cuts
    moved = np.interp([usual.duplicate, usual.leak], [0, *old, 5], [0, *new, 5]).round(2)
    return usual._replace(duplicate=float(moved[0]), leak=float(moved[1]))


class _Sample:
    """Labelled pairs as `Judge.doubts` sees them. Their first column is the score."""

    def __init__(
        self, grounds: np.ndarray, meanings: np.ndarray, is_yes: np.ndarray, cuts: Cuts
    ) -> None:
        self._features = np.hstack([grounds, meanings])
        self._scales = np.append(
            1 / (grounds.std(axis=0) + 0.1), np.full(meanings.shape[1], _MEANINGS)
        )
        self._scales[0] *= _MEANINGS  # the score has earned more trust than any other one feature
        self._is_yes = is_yes
        self._cuts = cuts

    def fitted(self, strength: float, rows: np.ndarray) -> Cuts:
        from sklearn.linear_model import LogisticRegression

        features, is_yes = self._features[rows], self._is_yes[rows]
        fit = LogisticRegression(C=strength, max_iter=1_000).fit(features * self._scales, ~is_yes)
        head = np.append(fit.coef_[0] * self._scales, fit.intercept_).round(5)
        # The labels say nothing of pairs that are less alike than any of theirs.
        lowest = np.quantile(features[is_yes, 0], _LOST_TO_THE_CUT)
        duplicate = round(float(np.clip(lowest, self._cuts.leak, self._cuts.duplicate)), 2)
        return self._cuts._replace(duplicate=duplicate, head=tuple(head.tolist()))

    def cross_validated(self, strength: float, folds: np.ndarray) -> np.ndarray:
        """Whether each pair is called a duplicate by a judge that has not seen its label."""
        are_same = np.zeros(len(folds), bool)
        for held in (folds == fold for fold in np.unique(folds)):
            if np.ptp(self._is_yes[~held].astype(int)):
                duplicate, _, (*weights, bias), _ = self.fitted(strength, ~held)
                features = self._features[held]
                are_same[held] = (features[:, 0] >= duplicate) & (features @ weights + bias < 0)
        return are_same | (self._features[:, 1] == -CERTAIN)


def _figures(are_same: np.ndarray, is_yes: np.ndarray) -> dict[str, float | None]:
    precision = float(is_yes[are_same].mean()) if are_same.any() else None
    return {"precision": precision, "recall": float(are_same[is_yes].mean())}
