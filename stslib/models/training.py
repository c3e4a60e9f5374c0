"""Trains a recipe's model from features and labels, and cross-validates it."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from stslib._errors import StsError
from stslib.features.families import Matrix
from stslib.lexicon.lexicon import Lexicon
from stslib.models.fitting import CENTRES_WHEN_LARGE, LARGEST_EXACT, fit_gater, fit_regressor
from stslib.models.model import Model
from stslib.models.predictor import NARROWEST, Domain, Predictor, with_scores
from stslib.models.recipe import Fitting, Recipe
from stslib.models.regressor import Regressor

log = logging.getLogger(__name__)

FOLDS = 5
FEWEST = 10  # pairs that a regressor is fitted to
COVERAGE = 0.9
_MOST_VALIDATED = 30_000
_SPREAD = Fitting(scale=True, linear=True, centres=32, gamma=0.03)


def check_learnable(labels: np.ndarray) -> None:
    if len(labels) < FEWEST:
        raise StsError(
            f"training needs at least {FEWEST} labelled pairs, and has {len(labels)}. Give more."
        )
    if not np.ptp(labels):
        raise StsError(
            f"every label is {labels[0]:g}, so there is nothing to learn. Check --label."
        )


def label_scale(labels: np.ndarray, stated: tuple[float, float] | None) -> list[float] | None:
    """The ends of the labels' scale, or None for 0 to 5."""
    check_learnable(labels[~np.isnan(labels)])
    low, high = float(np.nanmin(labels)), float(np.nanmax(labels))
    ends = stated or ((0.0, 1.0) if high <= 1 else (0.0, 5.0))
    if low < ends[0] or high > ends[1]:
        raise StsError(
            f"the labels run from {low:g} to {high:g}, "
            f"outside the scale of {ends[0]:g} to {ends[1]:g}.\n"
            f"State their scale, lowest first, for example: --label-range {low:g} {high:g}"
        )
    return None if tuple(ends) == (0, 5) else [float(end) for end in ends]


def as_scores(labels: np.ndarray, scale: list[float] | None) -> np.ndarray:
    return np.interp(labels, scale, (0, 5)) if scale else labels


def folds_of(datasets: np.ndarray) -> np.ndarray:
    """Each pair's fold, with every data set spread evenly over them."""
    order = np.random.default_rng(0).permutation(len(datasets))
    return np.argsort(order[np.argsort(datasets[order], kind="stable")]) % FOLDS


def pearson(x: np.ndarray, y: np.ndarray) -> float | None:
    """None if either is constant."""
    varies = len(x) > 1 and np.ptp(x) > 1e-9 and np.ptp(y) > 1e-9
    return float(np.corrcoef(x, y)[0, 1]) if varies else None


def fit_model(
    recipe: Recipe,
    lexicon: Lexicon,
    features: Matrix,
    labels: np.ndarray,
    datasets: np.ndarray,
    scale: list[float] | None,
) -> Model:
    targets, working = as_scores(labels, scale), recipe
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
    spread = fit_spread(features.take(some), scores, targets[some])
    predictor = replace(fit_predictor(working, features, targets, datasets), spread=spread)
    return Model(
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
    folds, names = folds_of(datasets), _own_regressors(recipe, datasets)
    unnamed = np.zeros(len(targets))
    routed = np.zeros(len(targets))
    gated = np.full(len(targets), -1)
    for fold in range(FOLDS):
        held = folds == fold
        predictor = fit_predictor(
            recipe, features.take(~held), targets[~held], datasets[~held], names
        )
        unnamed[held] = routed[held] = predictor.predict(features.take(held))
        for name in names if recipe.routing != "gate" else []:
            rows = held & (datasets == name)
            routed[rows] = predictor.predict(features.take(rows), name)
        if predictor.gater:
            gated[held] = predictor.gate(features.take(held)).argmax(axis=1)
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


def fit_spread(features: Matrix, scores: np.ndarray, targets: np.ndarray) -> Regressor:
    """Half the interval's width: the expected error, stretched until it covers 90% (conformal).

    The scores must come from a model that has not seen these pairs.
    """
    inputs, errors = with_scores(features, scores), np.abs(scores - targets)
    folds, expected = folds_of(np.zeros(len(errors))), np.zeros(len(errors))
    for fold in range(FOLDS):
        held = folds == fold
        regressor = fit_regressor(inputs.take(~held), errors[~held], _SPREAD)
        expected[held] = regressor.predict(inputs.take(held))
    return stretched(fit_regressor(inputs, errors, _SPREAD), expected, errors)


def stretched(spread: Regressor, expected: np.ndarray, errors: np.ndarray) -> Regressor:
    needed = np.where(errors <= NARROWEST, 0, errors / expected.clip(min=0.02))
    factor = np.quantile(needed, min(1, COVERAGE * (1 + 1 / len(errors))))
    return replace(
        spread,
        intercept=np.array(factor * spread.intercept),
        linear=factor * spread.linear,
        dual=factor * spread.dual,
    )


def _own_regressors(recipe: Recipe, datasets: np.ndarray) -> list[str]:
    names, counts = np.unique(datasets, return_counts=True)
    return [] if recipe.routing == "pooled" else names[counts >= FEWEST].tolist()
