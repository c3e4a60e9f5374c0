"""The small network that says how much each leftover matters."""

from typing import Any

import numpy as np

from stslib._store import Arrays
from stslib.models.judge.evidence import Evidence


def context_of(evidence: Evidence) -> np.ndarray:
    """The forms of each leftover, of the word in its place, and of the one before it; or -1."""
    found = evidence.difference
    offsets, forms = found.sentences
    before = np.where(found.places > offsets[found.rows], found.places - 1, -1)
    places = np.column_stack([found.places, evidence.nearest, before])
    return np.where(places < 0, -1, forms[places])


def forward(weights: Any, signals: Any, meanings: Any) -> tuple[Any, Any]:
    """Each leftover's log odds, and the units behind them. It takes NumPy's arrays or PyTorch's.

    `meanings` is the three unit vectors that `context_of` lists, times the weights of "vectors".
    """
    first = signals @ weights["signals"] + meanings + weights["first_bias"]
    units = (first.clip(0) @ weights["second"] + weights["second_bias"]).clip(0)
    return units @ weights["out"] + signals @ weights["direct"] + weights["out_bias"], units


def odds_of(weights: Arrays, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    words, meanings = evidence.difference.words, 0
    for forms, own in zip(context_of(evidence).T, np.split(weights["vectors"], 3), strict=True):
        distinct, places = np.unique(forms, return_inverse=True)
        vectors = words.vectors[distinct] * (words.scales[distinct] * (distinct >= 0))[:, None]
        meanings = meanings + (vectors @ own)[places]
    return forward(weights, evidence.signals, meanings)
