"""Cross-validates the ways to adapt a model, and keeps the simplest that no other clearly beats."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from stslib.models.training.labelled import Labelled
from stslib.models.training.labels import best_cut, pearson

FOLDS = 5
CANDIDATES = ("unchanged", "recalibrated", "refitted")
_WORTHWHILE = 0.99  # a more complex candidate must cut the error by more than this
_STANDARD_ERRORS = 2  # and by this many
_TOLERATED_LOSS = 0.003  # of Pearson
_LOW, _HIGH = 1.5, 3.5  # a sample with hardly a score beyond one of these says nothing of that end
_MOST_TIED = 0.05  # of the pairs inside the scale, that a line may push to an end of it

# From a candidate's name, the rows to fit it to and those to score, to their scores.
Trial = Callable[[str, np.ndarray, np.ndarray], np.ndarray]


class Choice(NamedTuple):
    kept: str
    scores: np.ndarray  # its own, of pairs that it had not seen
    training: dict[str, Any]


def chosen(
    names: list[str], trial: Trial, pairs: Labelled, targets: np.ndarray, scale: list[float] | None
) -> Choice:
    groups = _groups(pairs)
    if _is_lopsided(folds := _folds(groups)):
        # The pairs hang together too much to be held out. Only a line cannot learn them by heart.
        names = names[:2]
        groups = np.arange(len(groups))
        folds = _folds(groups)
    predictions = {name: np.zeros(len(targets)) for name in names}
    for name, found in predictions.items():
        for held_out in (folds == fold for fold in np.unique(folds)):
            found[held_out] = trial(name, ~held_out, held_out)
    # Each fold's line differs a little, which alone would change the order. So one line stands in.
    everyone = np.ones(len(targets), bool)
    ordering = predictions | {"recalibrated": trial("recalibrated", everyone, everyone)}
    kept = _choose(predictions, ordering, targets, groups)
    candidates = {
        name: _figures(found, ordering[name], targets, pairs.labels)
        for name, found in predictions.items()
    }
    training = {"pairs": len(targets), "label_range": scale, "candidates": candidates, "kept": kept}
    return Choice(kept, predictions[kept], training)


def folds_of(pairs: Labelled) -> np.ndarray:
    """Pairs that share a sentence are in one fold, unless they hang together too much for that."""
    folds = _folds(_groups(pairs))
    return _folds(np.arange(len(folds))) if _is_lopsided(folds) else folds


def _is_lopsided(folds: np.ndarray) -> bool:
    return bool(np.bincount(folds).max() > len(folds) / 2)


def best_line(scores: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The best slope and intercept that leave alone any end of the scale which the sample lacks."""
    slope = np.cov(scores, targets, bias=True)[0, 1] / (scores.var() + 1e-9)
    intercept = targets.mean() - slope * scores.mean()
    lowest, highest = np.quantile(scores, [0.05, 0.95])
    for end, is_moved in (
        (0, lowest > _LOW and intercept > 0),
        (5, highest < _HIGH and intercept + 5 * slope < 5),
    ):
        if is_moved:
            slope = (scores - end) @ (targets - end) / ((scores - end) @ (scores - end))
            if len(inside := scores[(scores > 0) & (scores < 5)]):  # tied pairs lose their order
                slope = min(slope, 5 / np.quantile(abs(inside - end), 1 - _MOST_TIED))
            return float(slope), float(end - end * slope)
    return float(slope), float(intercept)


def _groups(pairs: Labelled) -> np.ndarray:
    """Pairs that share a sentence, directly or through others, get one number."""
    from scipy.sparse.csgraph import connected_components

    numbers: dict[str, int] = {}
    sides = [
        np.array(
            [numbers.setdefault(" ".join(text.lower().split()), len(numbers)) for text in side]
        )
        for side in (pairs.a, pairs.b)
    ]
    links = scipy.sparse.coo_matrix((np.ones(len(pairs.a)), tuple(sides)), (len(numbers),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][sides[0]])


def _folds(groups: np.ndarray) -> np.ndarray:
    """Gives each pair a fold. The folds are of about one size, and split no group."""
    sizes = np.bincount(groups)
    order = np.random.default_rng(0).permutation(len(sizes))
    middles = (np.cumsum(sizes[order]) - sizes[order] / 2)[np.argsort(order)]
    return np.asarray((FOLDS * middles / len(groups)).astype(int)[groups])


def _choose(
    predictions: dict[str, np.ndarray],
    ordering: dict[str, np.ndarray],
    targets: np.ndarray,
    groups: np.ndarray,
) -> str:
    kept, *others = predictions
    for name in others:
        before, after = ((predictions[each] - targets) ** 2 for each in (kept, name))
        gains = before - after
        noise = np.sqrt(np.sum(np.bincount(groups, gains - gains.mean()) ** 2))
        is_closer = (
            after.mean() < _WORTHWHILE**2 * before.mean() and gains.sum() > _STANDARD_ERRORS * noise
        )
        one, other = (pearson(ordering[each], targets) or 0 for each in (kept, name))
        # What can change the order must improve it by more than chance would.
        margin = (
            -_TOLERATED_LOSS if name == "recalibrated" else 0.5 / np.sqrt(len(np.unique(groups)))
        )
        kept = name if is_closer and other - one > margin else kept
    return kept


def _figures(
    found: np.ndarray, ordered: np.ndarray, targets: np.ndarray, labels: np.ndarray
) -> dict[str, float | None]:
    figures = {
        "rmse": float(np.sqrt(np.mean((found - targets) ** 2))),
        "pearson": pearson(ordered, targets),
    }
    if len(np.unique(labels)) == 2:
        best = best_cut(ordered, labels == labels.max())
        figures |= {"accuracy": best["best_accuracy"], "cut": best["best_threshold"]}
    return figures
