"""Between chances and log odds. SciPy has both, but takes a tenth of a small job to import."""

from typing import Any

import numpy as np


def expit(odds: Any) -> Any:
    return np.exp(-np.logaddexp(0, -np.asarray(odds, float)))


def logit(chance: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(chance) - np.log1p(-chance)
