"""Cosines of the weighted sums of learned word vectors."""

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib._kernels.lanes import WIDTH, aligned, filled, load, store, total
from stslib.features.batch import Batch, Family
from stslib.features.embedding import LEARNED, embedded_words, fetch_ahead
from stslib.lexicon.learned import DIMENSIONS
from stslib.text.arrays import Ragged

_ONLY_A, _ONLY_B, _BOTH = range(3)
_AHEAD = 16  # words
_FLOOR = 0.05  # so that nothing is like nothing


def _sums(batch: Batch) -> np.ndarray:
    seen = batch.view(embedded_words)
    weights = seen.scales * seen.sum_weights
    return _cosines(seen.words, seen.is_shared, seen.table.vectors, weights)


@kernel
def _cosines(
    words: Ragged, is_shared: np.ndarray, vectors: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Of the sums of all words, and of the words that only one side has."""
    offsets, forms = words
    pairs = (len(offsets) - 1) // 2
    cosines, sums = np.empty((pairs, 2)), aligned(3 * DIMENSIONS)
    for pair in range(pairs):
        sums[:] = 0
        for place in range(offsets[pair], offsets[pair + 1]):
            fetch_ahead(vectors, forms, place + _AHEAD)
            row = _BOTH if is_shared[place] else _ONLY_A
            _add(sums, row, weights[place], vectors, forms[place])
        for place in range(offsets[pair + pairs], offsets[pair + pairs + 1]):
            fetch_ahead(vectors, forms, place + _AHEAD)
            if not is_shared[place]:
                _add(sums, _ONLY_B, weights[place], vectors, forms[place])
        aa, bb = _dot(sums, _ONLY_A, _ONLY_A), _dot(sums, _ONLY_B, _ONLY_B)
        ac, bc = _dot(sums, _ONLY_A, _BOTH), _dot(sums, _ONLY_B, _BOTH)
        ab, cc = _dot(sums, _ONLY_A, _ONLY_B), _dot(sums, _BOTH, _BOTH)
        squares = (aa + 2 * ac + cc) * (bb + 2 * bc + cc)
        cosines[pair, 0] = (ab + ac + bc + cc) / np.sqrt(squares + 1e-12)
        cosines[pair, 1] = (ab + _FLOOR) / np.sqrt((aa + _FLOOR) * (bb + _FLOOR))
    return cosines


@helper
def _add(sums: np.ndarray, row: int, weight: float, vectors: np.ndarray, form: int) -> None:
    for d in range(0, DIMENSIONS, WIDTH):
        added = filled(weight) * load(vectors, form * DIMENSIONS + d)
        store(sums, row * DIMENSIONS + d, load(sums, row * DIMENSIONS + d) + added)


@helper
def _dot(sums: np.ndarray, one: int, other: int) -> float:
    products = filled(0)
    for d in range(0, DIMENSIONS, WIDTH):
        products += load(sums, one * DIMENSIONS + d) * load(sums, other * DIMENSIONS + d)
    return total(products)


SUMS = Family(("sum_cosine", "unmatched_cosine"), _sums, LEARNED)
