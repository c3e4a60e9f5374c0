"""Adapts the default model to a user's own labels, if that helps."""

from dataclasses import replace

import numpy as np

from stslib.features.families import Matrix
from stslib.models.labels import as_scores, pearson
from stslib.models.lexical.fitting import fit_regressor
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.predictor import Domain, with_scores
from stslib.models.lexical.recipe import Fitting
from stslib.models.lexical.regressor import Regressor
from stslib.models.lexical.training import FOLDS, fit_spread, folds_of

_CANDIDATES = ("unchanged", "recalibrated", "refitted")
_REFIT = Fitting(scale=True, linear=True, centres=256, gamma=0.02, c=0.3)
_WORTHWHILE = 0.99  # a more complex candidate must cut the error by more than this
_FEWEST_FOR_DOMAIN = 300


def adapt(
    base: LexicalModel, features: Matrix, labels: np.ndarray, scale: list[float] | None
) -> LexicalModel:
    """Keeps the candidate with the least cross-validated error."""
    targets, folds = as_scores(labels, scale), folds_of(labels)
    scores = base.predictor.predict(features)
    inputs = with_scores(features, scores)
    predictions = {name: scores.copy() for name in _CANDIDATES}
    for name in _CANDIDATES[1:]:
        for held in (folds == fold for fold in range(FOLDS)):
            adapter = _fit_adapter(name, inputs.take(~held), targets[~held])
            predictions[name][held] = adapter.predict(inputs.take(held)).clip(0, 5)
    errors = {
        name: float(np.sqrt(np.mean((found - targets) ** 2))) for name, found in predictions.items()
    }
    kept = _CANDIDATES[0]
    for name in _CANDIDATES[1:]:
        kept = name if errors[name] < _WORTHWHILE * errors[kept] else kept
    predictor = replace(
        base.predictor,
        adapter=None if kept == "unchanged" else _fit_adapter(kept, inputs, targets),
        spread=fit_spread(features, predictions[kept], targets),
        domain=Domain.around(features)
        if len(labels) >= _FEWEST_FOR_DOMAIN
        else base.predictor.domain,
    )
    candidates = {
        name: {"rmse": errors[name], "pearson": pearson(found, targets)}
        for name, found in predictions.items()
    }
    if len(np.unique(labels)) == 2:
        for name, found in predictions.items():
            candidates[name]["accuracy"] = float(
                np.mean((found >= 2.5) == (labels == labels.max()))
            )
    training = {
        "pairs": len(labels),
        "label_range": scale,
        "candidates": candidates,
        "kept": kept,
    }
    return LexicalModel(
        replace(base.recipe, name="default-adapted"), base.lexicon, predictor, training
    )


def _fit_adapter(name: str, inputs: Matrix, targets: np.ndarray) -> Regressor:
    """The last input is the default's score. A refit starts from its recalibration."""
    scores = inputs.dense[:, -1].astype(float)
    slope = np.cov(scores, targets, bias=True)[0, 1] / (scores.var() + 1e-9)
    weights = np.append(np.zeros(inputs.dense.shape[1] - 1), slope)
    line = Regressor.of_weights(weights, targets.mean() - slope * scores.mean(), len(weights))
    if name == "recalibrated":
        return line
    rest = fit_regressor(inputs, targets - line.predict(inputs), _REFIT)
    intercept = rest.intercept + line.intercept + weights @ rest.shift
    return replace(rest, linear=rest.linear + weights * rest.scale, intercept=np.array(intercept))
