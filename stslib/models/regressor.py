"""The one stored form of every regressor, and its prediction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stslib._jit import kernel
from stslib._store import Arrays
from stslib.features.families import Matrix

_BLOCK = 1 << 16  # kernel values at a time, which fit in the cache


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
        scaled = self.scaled(features)
        dense, sparse = scaled.dense, scaled.sparse
        scores = self.intercept + _weighted_sums(dense, self.linear[: dense.shape[1]])
        if sparse is None:
            offsets, places, values = (
                np.zeros(len(dense) + 1, np.int32),
                np.zeros(0, np.int32),
                np.zeros(0, np.float32),
            )
        else:
            scores += sparse @ self.linear[dense.shape[1] :]
            offsets, places, values = (
                sparse.indptr,
                self._rows[dense.shape[1] + sparse.indices],
                sparse.data,
            )
        if not len(self.dual):
            return scores
        block = np.empty((max(1, _BLOCK // len(self.dual)), len(self.dual)), np.float32)
        for start in range(0, len(dense), len(block)):
            some, kernels = slice(start, start + len(block)), block[: len(dense) - start]
            _exponents(
                dense[some],
                offsets[start:],
                places,
                values,
                self.centres,
                self._norms,
                float(self.gamma),
                kernels,
            )
            scores[some] += _weighted_sums(np.exp(kernels, out=kernels), self.dual)
        return scores

    @cached_property
    def _rows(self) -> np.ndarray:
        rows = np.full(len(self.linear), -1, np.int32)
        rows[self.columns] = np.arange(len(self.columns))
        return rows

    @cached_property
    def _norms(self) -> np.ndarray:
        return np.square(self.centres, dtype=float).sum(axis=0).astype(np.float32)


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
    offsets: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    centres: np.ndarray,
    norms: np.ndarray,
    gamma: float,
    out: np.ndarray,
) -> None:
    """-gamma (|z|^2 - 2 z @ centres + |centres|^2), skipping the zeros of z."""
    width = dense.shape[1]
    used, factors = np.zeros(len(centres) + 4, np.int64), np.zeros(len(centres) + 4, np.float32)
    for i in range(len(dense)):
        count, square = 0, 0.0
        for j in range(width + offsets[i + 1] - offsets[i]):
            place = offsets[i] + j - width
            row, value = (j, dense[i, j]) if j < width else (rows[place], values[place])
            used[count], factors[count] = max(row, 0), 2 * gamma * value
            count, square = count + (row >= 0 and value != 0), square + value * value
        factors[count : count + 4] = 0
        for k in range(len(norms)):
            out[i, k] = np.float32(-gamma) * (np.float32(square) + norms[k])
        for j in range(0, count, 4):  # four rows at a time, to save stores
            p, q, r, s = (
                centres[used[j]],
                centres[used[j + 1]],
                centres[used[j + 2]],
                centres[used[j + 3]],
            )
            a, b, c, d = factors[j], factors[j + 1], factors[j + 2], factors[j + 3]
            for k in range(len(norms)):
                out[i, k] += a * p[k] + b * q[k] + c * r[k] + d * s[k]
        for k in range(len(norms)):
            out[i, k] = max(out[i, k], np.float32(-60))  # smaller values are slow, and as good as 0
