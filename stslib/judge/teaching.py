"""Teaches the judge from a labelled review. Other labels move a model's scores, and no verdict."""

import logging
from typing import Any

import numpy as np

from stslib.judge.judge import ALIKE, Judge
from stslib.judge.odds import logit
from stslib.judge.taught import VERSION
from stslib.judge.verdict import STRICT
from stslib.judge.vetoes import VETOES
from stslib.models.scorer import Scorer
from stslib.models.training.labelled import Labelled
from stslib.models.training.validation import folds_of
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

_MOST_PAIRS = 5_000
_FEWEST = 10  # of each answer
_LOST_TO_THE_SEARCH, _LOWEST = 0.02, 3.0  # of the pairs labelled yes; and a score
_STRENGTHS = (0.1, 1.0, 10.0)  # of the fit, to choose among by cross-validation
_SCALES = 2.0, 2.0, 3.0  # the weights of the judge's odds, the score and the edits' meaning


def teaching(trained: Scorer, pairs: Labelled, held_out: np.ndarray | None) -> dict[str, Any]:
    """What `Taught.of` reads, with precision and recall before and after. Empty without a review.

    `held_out` has the trained model's score of each pair from when it had not seen that pair.
    """
    if len(np.unique(pairs.labels)) == 2 and not pairs.are_reviewed.any():
        log.info(
            "The judge of duplicates stays as it is. Only a review by dedupe or join moves it."
        )
    rows = np.random.default_rng(0).permutation(np.flatnonzero(pairs.are_reviewed))[:_MOST_PAIRS]
    pairs = pairs.take(rows)
    answers, counts = np.unique(pairs.labels, return_counts=True)
    if held_out is None or len(answers) != 2 or counts.min() < _FEWEST:
        return {}
    judge = Judge.of(trained)
    a = as_texts(pairs.a)
    b = as_texts(pairs.b)
    is_yes = pairs.labels == answers[1]
    (confidences, reasons, _) = judge.duplicates(a, b, True)
    before = confidences >= STRICT
    is_open = ~np.isin(reasons, ["copy", "code", *VETOES])
    features = Judge.of(trained, is_quick=True).taught_features(a, b)
    folds = folds_of(pairs)
    features[:, 1] = held_out[rows]

    def cross_validated(strength: float) -> np.ndarray:
        are_same = before.copy()
        for held_out in (folds == fold for fold in np.unique(folds)):
            if len(set(is_yes[seen := is_open & ~held_out])) == 2:
                odds = features @ _fitted(features[seen], is_yes[seen], strength)
                are_same[held_out & is_open] = odds[held_out & is_open] >= logit(STRICT)
        return are_same

    trials = {strength: cross_validated(strength) for strength in _STRENGTHS}
    strength = min(trials, key=lambda each: _cost(trials[each], is_yes))
    found: dict[str, Any] = {
        "version": VERSION,
        "before": _figures(before, is_yes),
        "after": _figures(trials[strength], is_yes),
        "vetoed": int((is_yes & ~is_open & ~before).sum()),
        "is_taught": bool(_cost(trials[strength], is_yes) < _cost(before, is_yes)),
    }
    if found["is_taught"]:
        lowest = np.nanquantile(judge.base.scores(a, b)[is_yes], _LOST_TO_THE_SEARCH)
        found["lowest_score"] = round(float(np.clip(lowest, _LOWEST, ALIKE)), 2)
        found["head"] = _fitted(features[is_open], is_yes[is_open], strength).round(5).tolist()
    return found


def _fitted(features: np.ndarray, is_yes: np.ndarray, strength: float) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    given = features[:, :-1]
    scales = np.full(given.shape[1], _SCALES[2])
    scales[:2] = _SCALES[:2] / (given[:, :2].std(axis=0) + 0.1)
    fit = LogisticRegression(C=strength, max_iter=1_000).fit(given * scales, is_yes)
    return np.append(fit.coef_[0] * scales, fit.intercept_)


def _cost(are_same: np.ndarray, is_yes: np.ndarray) -> float:
    """A wrong removal costs as much more than a miss as the cut implies."""
    return float(STRICT * (are_same & ~is_yes).sum() + (1 - STRICT) * (~are_same & is_yes).sum())


def _figures(are_same: np.ndarray, is_yes: np.ndarray) -> dict[str, float | None]:
    precision = float(is_yes[are_same].mean()) if are_same.any() else None
    return {"precision": precision, "recall": float(are_same[is_yes].mean())}
