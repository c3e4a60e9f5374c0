"""One unit vector for each sentence. Two of them give the feature `sum_cosine`."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib._kernels.lanes import WIDTH, filled, load, store, total
from stslib.features.batch import Batch
from stslib.features.embedding import fetch_ahead
from stslib.lexicon.learned import DIMENSIONS, SUM_WEIGHT, LearnedTable
from stslib.text.arrays import Ragged

_AHEAD = 16  # words


def sentence_vectors(batch: Batch) -> np.ndarray:
    """An empty sentence has zeros."""
    table = batch.tokens.by_form(batch.lexicon.open("learned", LearnedTable).embed)
    return _unit_sums(batch.words, table.keys, table.vectors, table.scales, table.traits)


@kernel
def _unit_sums(
    words: Ragged, keys: np.ndarray, vectors: np.ndarray, scales: np.ndarray, traits: np.ndarray
) -> np.ndarray:
    """A repeated word counts once."""
    offsets, forms = words
    sums, running = np.zeros((len(offsets) - 1, DIMENSIONS), np.float32), keys[forms]
    for sentence in range(len(sums)):
        at = sentence * DIMENSIONS
        for place in range(offsets[sentence], offsets[sentence + 1]):
            fetch_ahead(vectors, forms, place + _AHEAD)
            form, repeats = forms[place], 0
            for earlier in range(offsets[sentence], place):
                repeats += running[earlier] == running[place]
            weight = filled(scales[form] * traits[form, SUM_WEIGHT] * (repeats == 0))
            for d in range(0, DIMENSIONS, WIDTH):
                added = weight * load(vectors, form * DIMENSIONS + d)
                store(sums, at + d, load(sums, at + d) + added)
        squares = filled(0)
        for d in range(at, at + DIMENSIONS, WIDTH):
            squares += load(sums, d) * load(sums, d)
        scale = filled(1 / np.sqrt(total(squares) + 1e-20))
        for d in range(at, at + DIMENSIONS, WIDTH):
            store(sums, d, load(sums, d) * scale)
    return sums
