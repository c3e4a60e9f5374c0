"""One unit vector for each sentence. Two of them give the feature `sum_cosine`."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib._kernels.lanes import WIDTH, aligned, filled, load, store
from stslib.features.batch import Batch
from stslib.features.embedding import add_to_sum, dot_of_sums, fetch_ahead
from stslib.lexicon.learned import DIMENSIONS, SUM_WEIGHT, Embedded, LearnedTable
from stslib.text.arrays import Ragged

_AHEAD = 16  # words


def sentence_vectors(batch: Batch) -> np.ndarray:
    """An empty sentence has zeros."""
    table = batch.tokens.by_form(batch.lexicon.open("learned", LearnedTable).embed)
    # NumPy asks for huge pages, so a large array is filled faster if it is not a kernel's own.
    units = np.empty((batch.words.size, DIMENSIONS), np.float32)
    _unit_sums(batch.words, table, units)
    return units


@kernel
def _unit_sums(words: Ragged, table: Embedded, units: np.ndarray) -> None:
    """A repeated word counts once."""
    offsets, forms = words
    keys, _, vectors, scales, traits = table
    running, weights = np.empty(len(forms), np.uint64), np.empty(len(forms), np.float32)
    for place in range(len(forms)):
        form = np.uint32(forms[place])
        running[place] = keys[form]
        weights[place] = scales[form] * traits[form, SUM_WEIGHT]
    sums = aligned(DIMENSIONS)
    for sentence in range(len(units)):
        sums[:] = 0
        for place in range(offsets[sentence], offsets[sentence + 1]):
            fetch_ahead(vectors, forms, place + _AHEAD)
            repeats = 0
            for earlier in range(np.uint64(offsets[sentence]), np.uint64(place)):
                repeats += running[earlier] == running[place]
            add_to_sum(sums, 0, weights[place] * (repeats == 0), vectors, forms[place])
        scale = filled(1 / np.sqrt(dot_of_sums(sums, 0, 0) + 1e-20))
        for d in range(0, DIMENSIONS, WIDTH):
            store(units, sentence * DIMENSIONS + d, load(sums, d) * scale)
