"""Labels: how they are spelt, their scale, and which of them count as good."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from stslib._errors import StsError
from stslib.corpus.detection.values import is_number

log = logging.getLogger(__name__)

FEWEST = 10  # pairs that a regressor is fitted to
TRUTHS = {"true": 1.0, "yes": 1.0, "y": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_UNLABELLED = {"", "na", "n/a", "nan", "null", "none", "-", "<na>"}
_GOOD_SHARE = 0.8  # of the scale: 4 of 5 is "mostly equivalent"
_OPPOSED = -0.25  # a correlation. In a review of doubtful pairs it may well be a little below 0


def parse_labels(values: Sequence[Any], where: str) -> np.ndarray:
    """Numbers, with a decimal point or comma, or yes and no. NaN where there is none."""

    def parse(value: Any) -> float:
        text = str(value).strip().lower()
        if is_number(text):
            return float(text.replace(",", "."))
        if text in TRUTHS or text in _UNLABELLED:
            return TRUTHS.get(text, np.nan)
        raise StsError(
            f"{where} has the label {value!r}, which is not a number.\n"
            "Mend it, or name another column with --label."
        )

    return np.array([parse(value) for value in values], float)


def check_learnable(labels: np.ndarray) -> None:
    if len(labels) < FEWEST:
        raise StsError(
            f"training needs at least {FEWEST} labelled pairs, and has {len(labels)}. Give more."
        )
    if not np.ptp(labels):
        raise StsError(
            f"every label is {labels[0]:g}, so there is nothing to learn. Check --label."
        )


def label_scale(labels: np.ndarray, stated: Any) -> list[float] | None:
    """The ends of the labels' scale, or None for 0 to 5. Two values are their own ends."""
    check_learnable(labels[~np.isnan(labels)])
    values = np.unique(labels[~np.isnan(labels)])
    low, high = float(values[0]), float(values[-1])
    usual = (low, high) if len(values) == 2 else (0.0, 1.0) if high <= 1 else (0.0, 5.0)
    ends = usual if stated is None else _two_numbers(stated)
    if low < ends[0] or high > ends[1]:
        raise StsError(
            f"the labels run from {low:g} to {high:g}, "
            f"outside the scale of {ends[0]:g} to {ends[1]:g}.\n"
            f"State their scale, lowest first, for example: --label-range {low:g} {high:g}"
        )
    return None if ends == (0, 5) else list(ends)


def as_scores(labels: np.ndarray, scale: list[float] | None) -> np.ndarray:
    return np.interp(labels, scale, (0, 5)) if scale else labels


def seen_scale(labels: np.ndarray) -> tuple[float, float]:
    """The scale of labels that have no stated one: 0 to 5 if it fits, else their own ends."""
    low, high = float(labels.min()), float(labels.max())
    is_usual = low >= 0 and 1 < high <= 5 and len(np.unique(labels)) != 2
    return (0, 5) if is_usual else (low, high)


def lowest_good(labels: np.ndarray) -> float:
    """The higher of two labels, or else where the top fifth of their scale begins."""
    low, high = seen_scale(labels)
    return high if len(np.unique(labels)) == 2 else low + _GOOD_SHARE * (high - low)


def pearson(x: np.ndarray, y: np.ndarray) -> float | None:
    """Pearson's correlation. None if either side is constant."""
    varies = len(x) > 1 and np.ptp(x) > 1e-9 and np.ptp(y) > 1e-9
    return float(np.corrcoef(x, y)[0, 1]) if varies else None


def warn_if_opposed(correlation: float | None, whose: str) -> None:
    if correlation is not None and correlation < _OPPOSED:
        log.warning(
            "the labels of %s run opposite to similarity (Pearson %.2f). A higher label is taken "
            "to mean more alike, so check the column, or reverse its scale.",
            whose,
            correlation,
        )


def _two_numbers(stated: Any) -> tuple[float, float]:
    if np.shape(stated) != (2,) or not all(map(is_number, stated)):
        raise StsError(
            f"label_range is {stated!r}. Give the lowest and the highest label, such as (0, 5)."
        )
    return float(stated[0]), float(stated[1])


def best_cut(scores: np.ndarray, is_good: np.ndarray) -> dict[str, float]:
    """The lowest score of a yes that gets the most pairs right, and the share that is right."""
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    right = (~is_good).sum() + np.cumsum(np.where(is_good[order], 1, -1))
    best = np.argmax(np.where(np.diff(ranked, append=-1) < 0, right, -1))
    return {
        "best_accuracy": float(right[best] / len(scores)),
        "best_threshold": float(ranked[best]),
    }
