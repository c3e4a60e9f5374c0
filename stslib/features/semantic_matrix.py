"""The Semantic Matrix (Fernando and Stevenson, 2008), once for each table."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.batch import LEMMA_PARTS, Batch, Family, sides
from stslib.features.overlap import lemma_tally
from stslib.lexicon.table import SimilarityTable
from stslib.text.arrays import Ragged

TABLES = ("lch", "lin", "wup", "ppr", "esa", "thesaurus")


def _semantic_matrices(batch: Batch) -> np.ndarray:
    """v1' W v2 / (|v1| |v2|) for binary v. W's diagonal of ones counts the shared words."""
    (sentences, keys) = batch.lemmas
    counted = batch.view(lemma_tally)
    words = sentences.keep(counted.is_first)
    shared = sentences.count_marked(counted.is_first & counted.is_shared)[: batch.size]
    norms = np.sqrt(sides(words.lengths).prod(axis=0))
    columns = []
    for name in TABLES:
        table = batch.lexicon.open(name, SimilarityTable)
        among = table.among(keys)
        columns.append((shared + off_diagonal(words, *among)) / norms)
    return np.column_stack(columns)


@kernel
def off_diagonal(words: Ragged, neighbours: Ragged, values: np.ndarray) -> np.ndarray:
    """The sum of W[i, j] over different words i of one side and j of the other."""
    offsets, numbers = words
    pairs = (len(offsets) - 1) // 2
    sums = np.zeros(pairs)
    seen_in = np.full(len(neighbours.offsets), -1, np.int32)
    for pair in range(pairs):
        for own, other in ((pair, pair + pairs), (pair + pairs, pair)):
            for place in range(offsets[other], offsets[other + 1]):
                seen_in[numbers[place]] = other
            for place in range(offsets[own], offsets[own + 1]):
                word = numbers[place]
                for entry in range(neighbours.offsets[word], neighbours.offsets[word + 1]):
                    if seen_in[neighbours.values[entry]] == other:
                        sums[pair] += values[entry]
    return sums


SEMANTIC_MATRIX = Family(
    tuple(f"matrix_{name}" for name in TABLES), _semantic_matrices, (*LEMMA_PARTS, *TABLES)
)
