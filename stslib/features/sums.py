"""Cosines of the weighted sums of learned word vectors."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib._kernels.lanes import aligned
from stslib.features.batch import Batch, Family
from stslib.features.embedding import LEARNED, add_to_sum, dot_of_sums, embedded_words, fetch_ahead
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
    """The cosines of the sums of all words, and of the words that only one side has."""
    offsets, forms = words
    pairs = (len(offsets) - 1) // 2
    cosines = np.empty((pairs, 2))
    sums = aligned(3 * DIMENSIONS)
    for pair in range(pairs):
        sums[:] = 0
        for place in range(offsets[pair], offsets[pair + 1]):
            fetch_ahead(vectors, forms, place + _AHEAD)
            row = _BOTH if is_shared[place] else _ONLY_A
            add_to_sum(sums, row, weights[place], vectors, forms[place])
        for place in range(offsets[pair + pairs], offsets[pair + pairs + 1]):
            fetch_ahead(vectors, forms, place + _AHEAD)
            if not is_shared[place]:
                add_to_sum(sums, _ONLY_B, weights[place], vectors, forms[place])
        aa, bb = dot_of_sums(sums, _ONLY_A, _ONLY_A), dot_of_sums(sums, _ONLY_B, _ONLY_B)
        ac, bc = dot_of_sums(sums, _ONLY_A, _BOTH), dot_of_sums(sums, _ONLY_B, _BOTH)
        ab, cc = dot_of_sums(sums, _ONLY_A, _ONLY_B), dot_of_sums(sums, _BOTH, _BOTH)
        squares = (aa + 2 * ac + cc) * (bb + 2 * bc + cc)
        cosines[pair, 0] = (ab + ac + bc + cc) / np.sqrt(squares + 1e-12)
        cosines[pair, 1] = (ab + _FLOOR) / np.sqrt((aa + _FLOOR) * (bb + _FLOOR))
    return cosines


SUMS = Family(("sum_cosine", "unmatched_cosine"), _sums, LEARNED)
