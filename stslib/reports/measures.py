"""Correlations and their bootstrap intervals, SemEval's totals, and measures for binary labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from stslib.models.training.labels import pearson

_RESAMPLES = 1000
_FEWER_RESAMPLES = 200  # past _MANY pairs, where intervals are narrow anyway
_MANY = 20_000


def spearman(x: np.ndarray, y: np.ndarray) -> float | None:
    from scipy.stats import rankdata

    return pearson(rankdata(x), rankdata(y))


def correlations(scores: np.ndarray, gold: np.ndarray) -> dict[str, float | list[float] | None]:
    """Each with a 95% percentile bootstrap interval."""
    found: dict[str, float | list[float] | None] = {}
    for name, measure in (("pearson", pearson), ("spearman", spearman)):
        found[name] = measure(scores, gold)
        found[f"{name}_interval"] = _interval(
            [measure(scores[rows], gold[rows]) for rows in _resamples(len(gold))]
        )
    return found


def paired_test(
    scores: np.ndarray, others: np.ndarray, gold: np.ndarray
) -> dict[str, float | list[float] | None]:
    """The difference of two models' Pearsons on the same pairs, by the paired bootstrap."""

    def difference(rows: np.ndarray) -> float | None:
        one, other = pearson(scores[rows], gold[rows]), pearson(others[rows], gold[rows])
        return None if one is None or other is None else one - other

    differences = np.array(
        [d for rows in _resamples(len(gold)) if (d := difference(rows)) is not None]
    )
    against = min((differences <= 0).sum(), (differences >= 0).sum())
    return {
        "difference": difference(np.arange(len(gold))),
        "interval": _interval(list(differences)),
        "p_value": float(min(1, 2 * (against + 1) / (len(differences) + 1))),
    }


def binary_measures(
    predicted: np.ndarray, scores: np.ndarray, truth: np.ndarray
) -> dict[str, float]:
    from sklearn import metrics

    return {
        "accuracy": float(metrics.accuracy_score(truth, predicted)),
        "f1": float(metrics.f1_score(truth, predicted)),
        "auc": float(metrics.roc_auc_score(truth, scores)),
    }


def totals(sets: Sequence[tuple[np.ndarray, np.ndarray]]) -> dict[str, float | None]:
    """ALL, ALLnrm and Mean of SemEval-2012, from each set's scores and gold."""
    scores, gold = map(np.concatenate, zip(*sets, strict=True))
    fitted = np.concatenate(
        [np.polyval(np.polyfit(x, y, int(np.ptp(x) > 1e-9)), x) for x, y in sets]
    )
    each = [pearson(x, y) for x, y in sets]
    mean = (
        None
        if None in each
        else float(np.average(np.array(each), weights=[len(x) for x, _ in sets]))
    )
    return {"all": pearson(scores, gold), "all_norm": pearson(fitted, gold), "mean": mean}


def _resamples(count: int) -> Iterator[np.ndarray]:
    draw = np.random.default_rng(0)
    return (
        draw.integers(count, size=count)
        for _ in range(_FEWER_RESAMPLES if count > _MANY else _RESAMPLES)
    )


def _interval(values: list[float | None]) -> list[float] | None:
    defined = [value for value in values if value is not None]
    return np.quantile(defined, [0.025, 0.975]).tolist() if defined else None
