"""Adapts a shipped model to a user's own labels, but only as far as the labels clearly support."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse

from stslib.features.families import Matrix, stack
from stslib.models.labelled import Labelled
from stslib.models.labels import as_scores, best_cut, pearson
from stslib.models.lexical.fitting import fit_regressor
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.predictor import Domain, with_scores
from stslib.models.lexical.recipe import Fitting
from stslib.models.lexical.regressor import Regressor
from stslib.models.lexical.reweighting import reweighted
from stslib.models.lexical.training import FOLDS, fit_half_width

_WORTHWHILE = 0.99  # a more complex candidate must cut the error by more than this
_STANDARD_ERRORS = 2  # and by this many
_TOLERATED_LOSS = 0.003  # of Pearson
_FEWEST_FOR_DOMAIN, _FEWEST_FOR_WORDS = 300, 2_000
_LOW, _HIGH = 1.5, 3.5  # a sample with hardly a score beyond one of these says nothing of that end
_MOST_TIED = 0.05  # of the pairs inside the scale, that a line may push to an end of it
_MOST_ANCHORS = 2_000


class _Sample(NamedTuple):
    pairs: Labelled  # with labels from 0 to 5
    features: Matrix

    def take(self, rows: np.ndarray) -> "_Sample":
        return _Sample(self.pairs.take(rows), self.features.take(rows))

    def features_for(self, model: LexicalModel, base: LexicalModel) -> Matrix:
        is_same = model.lexicon is base.lexicon
        return self.features if is_same else model.extractor(self.pairs.a, self.pairs.b)[0]


def adapt(
    base: LexicalModel, pairs: Labelled, features: Matrix, scale: list[float] | None
) -> LexicalModel:
    """Cross-validates the candidates, and keeps the simplest that no other clearly beats."""
    targets, groups = as_scores(pairs.labels, scale), _groups(pairs)
    sample, folds = _Sample(replace(pairs, labels=targets), features), _folds(groups)
    names = ["unchanged", "recalibrated", "refitted"]
    if len(targets) >= _FEWEST_FOR_WORDS:
        names.append("reweighted")
    if np.bincount(folds, minlength=FOLDS).max() > len(folds) / 2:
        # The pairs hang together too much to be held out. Only a line cannot learn them by heart.
        names, groups = names[:2], np.arange(len(groups))
        folds = _folds(groups)
    predictions = {name: np.zeros(len(targets)) for name in names}
    for name, found in predictions.items():
        for held in (folds == fold for fold in np.unique(folds)):
            model = _fit(name, base, sample.take(~held))
            found[held] = model.predictor.predict(sample.take(held).features_for(model, base))
    # Each fold's line differs a little, which alone would change the order. So one line stands in.
    line = _fit("recalibrated", base, sample).predictor.predict(features)
    ordering = predictions | {"recalibrated": line}
    kept = _choose(predictions, ordering, targets, groups)
    model = _fit(kept, base, sample)
    features = sample.features_for(model, base)
    predictor = replace(
        model.predictor,
        half_width=fit_half_width(features, predictions[kept], targets),
        domain=Domain.around(features)
        if len(targets) >= _FEWEST_FOR_DOMAIN
        else base.predictor.domain,
    )
    candidates = {
        name: _figures(found, ordering[name], targets, pairs.labels)
        for name, found in predictions.items()
    }
    training = {"pairs": len(targets), "label_range": scale, "candidates": candidates, "kept": kept}
    recipe = replace(base.recipe, name=f"{base.traits.name}-adapted")
    return LexicalModel(recipe, model.lexicon, predictor, training)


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
    """Of about one size, without splitting a group."""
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


def _fit(name: str, base: LexicalModel, sample: _Sample) -> LexicalModel:
    if name == "unchanged":
        return base
    model, targets = base, sample.pairs.labels
    if name == "reweighted":
        scores = base.predictor.predict(sample.features)
        residuals = targets - np.polyval(_line(scores, targets), scores).clip(0, 5)
        model = replace(base, lexicon=reweighted(base.lexicon, sample.pairs, residuals))
    features = sample.features_for(model, base)
    inputs = with_scores(features, scores := model.predictor.predict(features))
    slope, intercept = _line(scores, targets)
    weights = np.append(np.zeros(features.dense.shape[1]), slope)
    adapter = Regressor.of_weights(weights, intercept, len(weights))
    if name != "recalibrated":
        anchors = _anchors(model, sample.pairs, np.quantile(scores, 0.05))
        residuals = np.append(targets - adapter.predict(inputs), np.zeros(len(anchors)))
        fitting = Fitting(scale=True, linear=True, centres=256, gamma=0.6 / len(weights), c=0.3)
        rest = fit_regressor(stack([inputs, anchors]), residuals, fitting)
        joined = np.array(rest.intercept + intercept + weights @ rest.shift)
        adapter = replace(rest, linear=rest.linear + weights * rest.scale, intercept=joined)
    return replace(model, predictor=replace(model.predictor, adapter=adapter))


def _line(scores: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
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


def _anchors(model: LexicalModel, pairs: Labelled, below: float) -> Matrix:
    """Mismatched sentences that score lower than the sample does. A refit must leave them alone."""
    rows = np.random.default_rng(0).permutation(len(pairs.a))[:_MOST_ANCHORS]
    features, _ = model.extractor(
        [pairs.a[n] for n in rows], [pairs.b[n] for n in np.roll(rows, 1)]
    )
    scores = model.predictor.predict(features)
    return with_scores(features, scores).take(np.flatnonzero(scores < below)[: len(pairs.a) // 4])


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
