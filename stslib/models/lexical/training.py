"""Trains a recipe's model from features and labels, and cross-validates it."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from stslib.features.families import Matrix
from stslib.lexicon.lexicon import Lexicon
from stslib.models.lexical.fitting import (
    CENTRES_WHEN_LARGE,
    LARGEST_EXACT,
    fit_gater,
    fit_regressor,
)
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.predictor import NARROWEST, Domain, Predictor, with_scores
from stslib.models.lexical.recipe import Fitting, Recipe
from stslib.models.lexical.regressor import Regressor
from stslib.models.training.labels import FEWEST, as_scores, pearson
from stslib.models.training.validation import FOLDS

log = logging.getLogger(__name__)

COVERAGE = 0.9
_MOST_VALIDATED = 30_000
_HALF_WIDTH = Fitting(scale=True, linear=True, centres=32, gamma=0.03)


def folds_of(datasets: np.ndarray) -> np.ndarray:
    """Each pair's fold, with every data set spread evenly over them."""
    order = np.random.default_rng(0).permutation(len(datasets))
    return np.argsort(order[np.argsort(datasets[order], kind="stable")]) % FOLDS


def fit_model(
    recipe: Recipe,
    lexicon: Lexicon,
    features: Matrix,
    labels: np.ndarray,
    datasets: np.ndarray,
    scale: list[float] | None,
) -> LexicalModel:
    targets = as_scores(labels, scale)
    working = recipe
    if (
        len(targets) > LARGEST_EXACT
        and recipe.regressor.kind == "svr"
        and not recipe.regressor.centres
    ):
        log.info(
            "%s pairs are too many for an exact SVR. "
            "Fitting a least-squares SVR on %s kernel centres instead.",
            f"{len(targets):,}",
            f"{CENTRES_WHEN_LARGE:,}",
        )
        working = replace(recipe, regressor=replace(recipe.regressor, centres=CENTRES_WHEN_LARGE))
    some = np.sort(np.random.default_rng(0).permutation(len(targets))[:_MOST_VALIDATED])
    scores, report = cross_validate(working, features.take(some), targets[some], datasets[some])
    half_width = fit_half_width(features.take(some), scores, targets[some])
    predictor = replace(fit_predictor(working, features, targets, datasets), half_width=half_width)
    return LexicalModel(
        recipe, lexicon, predictor, {"pairs": len(targets), "label_range": scale, **report}
    )


def fit_predictor(
    recipe: Recipe,
    features: Matrix,
    targets: np.ndarray,
    datasets: np.ndarray,
    names: list[str] | None = None,
) -> Predictor:
    def fit(rows: np.ndarray) -> Regressor:
        return fit_regressor(features.take(rows), targets[rows], recipe.regressor)

    names = _own_regressors(recipe, datasets) if names is None else names
    by_dataset = {name: fit(datasets == name) for name in names}
    is_single = len(names) == 1 and (datasets == names[0]).all()
    fallback = by_dataset.get(names[0] if is_single else recipe.fallback)
    general = fallback or fit(np.arange(len(targets)))
    gater = []
    if recipe.routing.endswith("gate") and len(names) > 1:
        rows = np.isin(datasets, names)
        gater = fit_gater(
            features.take(rows), np.array([names.index(name) for name in datasets[rows]])
        )
    return Predictor(recipe.routing, general, Domain.around(features), by_dataset, gater)


def cross_validate(
    recipe: Recipe, features: Matrix, targets: np.ndarray, datasets: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    """Out-of-fold scores for pairs of unknown origin, and the figures as `evaluate` would route."""
    folds = folds_of(datasets)
    names = _own_regressors(recipe, datasets)
    unnamed = np.zeros(len(targets))
    routed = np.zeros(len(targets))
    gated = np.full(len(targets), -1)
    for fold in range(FOLDS):
        held_out = folds == fold
        predictor = fit_predictor(
            recipe, features.take(~held_out), targets[~held_out], datasets[~held_out], names
        )
        unnamed[held_out] = routed[held_out] = predictor.predict(features.take(held_out))
        for name in names if recipe.routing != "gate" else []:
            rows = held_out & (datasets == name)
            routed[rows] = predictor.predict(features.take(rows), name)
        if predictor.gater:
            gated[held_out] = predictor.gate(features.take(held_out)).argmax(axis=1)
    by_name = {name: datasets == name for name in dict.fromkeys(datasets.tolist())}
    report: dict[str, Any] = {
        "cross_validated": {
            n: {"n": int(rows.sum()), "pearson": pearson(routed[rows], targets[rows])}
            for n, rows in by_name.items()
        },
        "all": pearson(routed, targets),
    }
    if (gated >= 0).all():
        confusion = np.array(
            [np.bincount(gated[by_name[name]], minlength=len(names)) for name in names]
        )
        report["gater"] = {
            "datasets": names,
            "confusion": confusion.tolist(),
            "accuracy": confusion.trace() / confusion.sum(),
        }
    return unnamed, report


def fit_half_width(features: Matrix, scores: np.ndarray, targets: np.ndarray) -> Regressor:
    """Half the interval's width: the expected error, stretched until it covers 90% (conformal).

    The scores must come from a model that has not seen these pairs.
    """
    inputs = with_scores(features, scores)
    errors = np.abs(scores - targets)
    folds = folds_of(np.zeros(len(errors)))
    expected = np.zeros(len(errors))
    for fold in range(FOLDS):
        held_out = folds == fold
        regressor = fit_regressor(inputs.take(~held_out), errors[~held_out], _HALF_WIDTH)
        expected[held_out] = regressor.predict(inputs.take(held_out))
    return stretched(fit_regressor(inputs, errors, _HALF_WIDTH), expected, errors)


def stretched(
    half_width: Regressor, expected: np.ndarray, errors: np.ndarray, coverage: float = COVERAGE
) -> Regressor:
    needed = np.where(errors <= NARROWEST, 0, errors / expected.clip(min=0.02))
    factor = np.quantile(needed, min(1, coverage * (1 + 1 / len(errors))))
    return replace(
        half_width,
        intercept=np.array(factor * half_width.intercept),
        linear=factor * half_width.linear,
        dual=factor * half_width.dual,
    )


def _own_regressors(recipe: Recipe, datasets: np.ndarray) -> list[str]:
    names, counts = np.unique(datasets, return_counts=True)
    return [] if recipe.routing == "pooled" else names[counts >= FEWEST].tolist()
