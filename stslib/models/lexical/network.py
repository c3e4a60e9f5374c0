"""A regressor with one hidden layer, which was trained together with its word table."""

from dataclasses import dataclass

import numpy as np

from stslib._kernels.jit import kernel
from stslib._kernels.lanes import WIDTH, filled, larger, load, total
from stslib._store import Arrays
from stslib.features.families import Matrix

HIDDEN = 4 * WIDTH


@dataclass(frozen=True)
class Network:
    """f(x) = intercept + linear . x + out . relu(bias + x @ hidden), all in float32."""

    intercept: np.ndarray
    linear: np.ndarray
    hidden: np.ndarray
    bias: np.ndarray
    out: np.ndarray

    @property
    def arrays(self) -> Arrays:
        return vars(self)

    def predict(self, features: Matrix) -> np.ndarray:
        rows = np.ascontiguousarray(features.dense, np.float32)
        return self.intercept + _forward(rows, self.linear, self.hidden, self.bias, self.out)


@kernel
def _forward(
    rows: np.ndarray, linear: np.ndarray, hidden: np.ndarray, bias: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Unlike BLAS, it rounds a row the same way in any batch, and starts no threads."""
    scores = np.empty(len(rows))
    for i in range(len(rows)):
        p, q = load(bias, 0), load(bias, WIDTH)
        r, s = load(bias, 2 * WIDTH), load(bias, 3 * WIDTH)
        score = np.float32(0)
        for j in range(rows.shape[1]):
            value = filled(rows[i, j])
            score = score + rows[i, j] * linear[j]
            p += value * load(hidden, j * HIDDEN)
            q += value * load(hidden, j * HIDDEN + WIDTH)
            r += value * load(hidden, j * HIDDEN + 2 * WIDTH)
            s += value * load(hidden, j * HIDDEN + 3 * WIDTH)
        for n, units in enumerate((p, q, r, s)):
            score += total(larger(units, filled(0)) * load(out, n * WIDTH))
        scores[i] = score
    return scores
