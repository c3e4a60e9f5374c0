"""Measures a model against labelled pairs."""

import logging
from typing import Any

import numpy as np

from stslib._errors import StsError
from stslib.model import Model
from stslib.models.foreign import check_languages
from stslib.models.protocol import Explaining
from stslib.models.training.labelled import Labelled
from stslib.models.training.labels import best_cut, warn_if_opposed
from stslib.reports.measures import binary_measures, correlations, paired_test, totals

log = logging.getLogger(__name__)

# Where a paraphrase begins: for a model on the scale of 0 to 5, and for one trained on another.
_PARAPHRASE_SCORE, _MIDDLE_SCORE = 3.0, 2.5


def evaluate_pairs(model: Model, pairs: Labelled, other: Model | None = None) -> dict[str, Any]:
    check_languages(model._inner.traits.languages, pairs.a, pairs.b)
    scores = routed_scores(model, pairs)
    usable = pairs.usable(~np.isnan(scores))
    pairs = pairs.take(usable)
    scores = scores[usable]
    if len(scores) < 2:
        raise StsError("fewer than two pairs have a score and a label. Check --label, --a and --b.")
    others = routed_scores(other, pairs) if other else None
    datasets: dict[str, dict[str, Any]] = {}
    sets = []
    for name in pairs.names:
        rows = pairs.datasets == name
        own, gold = scores[rows], pairs.labels[rows]
        sets.append((own, gold))
        datasets[name] = {
            "n": len(gold),
            **correlations(own, gold),
            "regressor": _regressor(model, name),
        }
        if datasets[name]["pearson"] is None:
            constant = (
                f"every label is {gold[0]:g}"
                if not np.ptp(gold)
                else f"every score is {own[0]:.2f}"
            )
            log.warning(
                "%s has no correlation, because %s. Check --label and the model.", name, constant
            )
        warn_if_opposed(datasets[name]["pearson"], name)
        datasets[name] |= _if_binary(model, own, gold)
        if other and others is not None:
            test = paired_test(own, others[rows], gold)
            datasets[name]["against"] = test | _if_binary(other, others[rows], gold)
    result: dict[str, Any] = {
        "model": model.name,
        "hash": model.hash,
        "datasets": datasets,
        **totals(sets),
    }
    if other and others is not None:
        result["against"] = {
            "model": other.name,
            "hash": other.hash,
            **paired_test(scores, others, pairs.labels),
        }
    if "gater" in model._inner.traits.training:
        result["gater"] = model._inner.traits.training["gater"]
    return result


def _if_binary(model: Model, scores: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    if len(np.unique(gold)) != 2 or (len(gold) == 2 and gold.max() != 1):
        return {}
    cut = _MIDDLE_SCORE if model._inner.traits.label_range else _PARAPHRASE_SCORE
    is_good = gold == gold.max()
    return (
        binary_measures(scores >= cut, scores, is_good)
        | {"threshold": cut}
        | best_cut(scores, is_good)
    )


def routed_scores(model: Model, pairs: Labelled) -> np.ndarray:
    """Each data set goes to the regressor of its name, if the model has one."""
    scores = np.empty(len(pairs.a))
    for name in pairs.names:
        some = pairs.take(pairs.datasets == name)
        has_own = name in model._inner.traits.datasets and _regressor(model, name) == name
        scores[pairs.datasets == name] = model.score(some.a, some.b, name if has_own else None)
    return scores


def _regressor(model: Model, dataset: str) -> str:
    return model._inner.route(dataset) if isinstance(model._inner, Explaining) else "pooled"
