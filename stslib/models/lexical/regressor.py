"""The one stored form of every regressor, and its prediction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stslib._kernels.jit import kernel
from stslib._kernels.lanes import WIDTH, aligned, filled, larger, load, store
from stslib._store import Arrays
from stslib.features.families import Matrix
from stslib.text.arrays import Ragged, span

_BLOCK = 1 << 16  # kernel values at a time, which fit in the cache
_STRIDE = 4 * WIDTH  # centres at a time


@dataclass(frozen=True)
class Regressor:
    """f(x) = intercept + linear . z + sum of dual[k] * exp(-gamma |z - centres[:, k]|^2).

    z is x with its dense columns shifted and scaled. `centres` has a row only for `columns`:
    all the dense ones, and the sparse ones that occurred in training.
    """

    shift: np.ndarray
    scale: np.ndarray
    intercept: np.ndarray
    linear: np.ndarray
    columns: np.ndarray
    centres: np.ndarray
    dual: np.ndarray
    gamma: np.ndarray

    @classmethod
    def of_weights(cls, weights: np.ndarray, intercept: float, dense: int) -> "Regressor":
        """A linear model over all columns, the first `dense` of which are dense."""
        zeros = np.zeros(dense, np.float32)
        centres = np.zeros((dense, 0), np.float32)
        return cls(
            zeros,
            zeros + 1,
            np.array(intercept, float),
            weights.astype(float),
            np.arange(dense),
            centres,
            np.zeros(0),
            np.array(1.0),
        )

    def with_kernel(
        self, columns: np.ndarray, centres: np.ndarray, dual: np.ndarray, gamma: float
    ) -> "Regressor":
        """`centres` has a row for each centre."""
        transposed = np.ascontiguousarray(centres.T, np.float32)
        return replace(
            self,
            columns=columns,
            centres=transposed,
            dual=dual.astype(float),
            gamma=np.array(gamma, float),
        )

    @property
    def arrays(self) -> Arrays:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def scaled(self, features: Matrix) -> Matrix:
        return Matrix((features.dense - self.shift) / self.scale, features.sparse)

    def predict(self, features: Matrix) -> np.ndarray:
        dense = self.scaled(features).dense
        sparse = features.sparse
        width = dense.shape[1]
        scores = self.intercept + _weighted_sums(dense, self.linear[:width])
        if sparse is None:
            rows = Ragged(np.zeros(len(dense) + 1, np.int32), np.zeros(0, np.int32))
            values = np.zeros(0, np.float32)
        else:
            scores += sparse @ self.linear[width:]
            rows = Ragged(sparse.indptr, self._rows[width + sparse.indices])
            values = sparse.data
        return scores + self._kernel_part(dense, rows, values) if len(self.dual) else scores

    def _kernel_part(self, dense: np.ndarray, rows: Ragged, values: np.ndarray) -> np.ndarray:
        (centres, norms, dual) = self._padded
        gamma = float(self.gamma)
        sums = np.empty(len(dense))
        block = aligned(max(1, _BLOCK // len(dual)) * len(dual)).reshape(-1, len(dual))
        for start in range(0, len(dense), len(block)):
            some = slice(start, start + len(block))
            kernels = block[: len(dense) - start]
            later_rows = Ragged(rows.offsets[start:], rows.values)
            _exponents(dense[some], later_rows, values, centres, norms, gamma, kernels)
            sums[some] = _weighted_sums(np.exp(kernels, out=kernels), dual)
        return sums

    @cached_property
    def _rows(self) -> np.ndarray:
        """Each column's row of `centres`, or -1."""
        rows = np.full(len(self.linear), -1, np.int32)
        rows[self.columns] = np.arange(len(self.columns))
        return rows

    @cached_property
    def _padded(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centres, -gamma times their squared norms, and the dual weights, in whole strides."""
        more = (0, -len(self.dual) % _STRIDE)
        padded = np.pad(self.centres, ((0, 0), more))
        centres = aligned(padded.size).reshape(padded.shape)
        centres[:] = padded
        norms = -self.gamma * np.square(centres, dtype=float).sum(axis=0)
        return centres, norms.astype(np.float32), np.pad(self.dual, more)


@kernel
def _weighted_sums(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """rows @ weights. Unlike BLAS, it rounds a row the same way in any batch."""
    sums = np.empty(len(rows))
    for i in range(len(rows)):
        total = 0.0
        for j in range(len(weights)):
            total += rows[i, j] * weights[j]
        sums[i] = total
    return sums


@kernel
def _exponents(
    dense: np.ndarray,
    rows: Ragged,
    values: np.ndarray,
    centres: np.ndarray,
    norms: np.ndarray,
    gamma: float,
    out: np.ndarray,
) -> None:
    """-gamma (|z|^2 - 2 z @ centres + |centres|^2), skipping the zeros of z."""
    width, lowest = len(norms), filled(-60)  # smaller values are slow, and as good as 0
    used, factors = np.empty(len(centres) + 1, np.int64), np.empty(len(centres) + 1, np.float32)
    for i in range(len(dense)):
        count = 0
        square = 0.0
        for j in range(dense.shape[1]):
            used[count], factors[count] = j * width, 2 * gamma * dense[i, j]
            count, square = count + (dense[i, j] != 0), square + dense[i, j] ** 2
        for place in span(rows.offsets, i):
            used[count], factors[count] = rows.values[place] * width, 2 * gamma * values[place]
            count, square = count + (rows.values[place] >= 0), square + values[place] ** 2
        own = filled(-gamma * square)
        for k in range(0, width, _STRIDE):  # four sums at a time, so that none waits for itself
            p = q = r = s = filled(0)
            for j in range(count):
                factor = filled(factors[j])
                at = used[j] + k
                p += factor * load(centres, at)
                q += factor * load(centres, at + WIDTH)
                r += factor * load(centres, at + 2 * WIDTH)
                s += factor * load(centres, at + 3 * WIDTH)
            for n, products in enumerate((p, q, r, s)):
                at = k + n * WIDTH
                store(out, i * width + at, larger(products + (own + load(norms, at)), lowest))
