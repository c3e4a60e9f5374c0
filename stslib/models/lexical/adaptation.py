"""Adapts a shipped model to a user's own labels, but only as far as the labels clearly support."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stslib.features.families import Matrix, stack
from stslib.models.lexical.fitting import fit_regressor
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.predictor import Domain, with_scores
from stslib.models.lexical.recipe import Fitting
from stslib.models.lexical.regressor import Regressor
from stslib.models.lexical.reweighting import reweighted
from stslib.models.lexical.training import fit_half_width
from stslib.models.training.labelled import Labelled
from stslib.models.training.labels import as_scores
from stslib.models.training.validation import CANDIDATES, best_line, chosen

_FEWEST_FOR_DOMAIN = 300
_FEWEST_FOR_WORDS = 2_000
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
) -> tuple[LexicalModel, np.ndarray]:
    """Fits a model to labelled pairs. Gives it, and its cross-validated scores."""
    targets = as_scores(pairs.labels, scale)
    sample = _Sample(replace(pairs, labels=targets), features)

    def trial(name: str, learned: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        model = _fit(name, base, sample.take(learned))
        return model.predictor.predict(sample.take(held_out).features_for(model, base))

    names = [*CANDIDATES, *["reweighted"] * (len(targets) >= _FEWEST_FOR_WORDS)]
    kept, scores, training = chosen(names, trial, pairs, targets, scale)
    model = _fit(kept, base, sample)
    features = sample.features_for(model, base)
    predictor = replace(
        model.predictor,
        half_width=fit_half_width(features, scores, targets),
        domain=Domain.around(features)
        if len(targets) >= _FEWEST_FOR_DOMAIN
        else base.predictor.domain,
    )
    recipe = replace(base.recipe, name=f"{base.traits.name}-adapted")
    return LexicalModel(recipe, model.lexicon, predictor, training), scores


def _fit(name: str, base: LexicalModel, sample: _Sample) -> LexicalModel:
    if name == "unchanged":
        return base
    model = base
    targets = sample.pairs.labels
    if name == "reweighted":
        scores = base.predictor.predict(sample.features)
        residuals = targets - np.polyval(best_line(scores, targets), scores).clip(0, 5)
        model = replace(base, lexicon=reweighted(base.lexicon, sample.pairs, residuals))
    features = sample.features_for(model, base)
    inputs = with_scores(features, scores := model.predictor.predict(features))
    slope, intercept = best_line(scores, targets)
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


def _anchors(model: LexicalModel, pairs: Labelled, below: float) -> Matrix:
    """Mismatched sentences that score lower than the sample does. A refit must leave them alone."""
    rows = np.random.default_rng(0).permutation(len(pairs.a))[:_MOST_ANCHORS]
    features, _ = model.extractor(
        [pairs.a[n] for n in rows], [pairs.b[n] for n in np.roll(rows, 1)]
    )
    scores = model.predictor.predict(features)
    return with_scores(features, scores).take(np.flatnonzero(scores < below)[: len(pairs.a) // 4])
