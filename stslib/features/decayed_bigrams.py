"""PolyUCOMP's decayed skip-bigrams (Xu, Lu and Liu, 2012), for a range of decays."""

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.features.batch import LEMMA_PARTS, Family
from stslib.text.arrays import Ragged

DECAYS = np.array([0.25, 0.5, 0.7, 0.85, 1.0, 1.2, 1.4, 2.0])


def decayed_cosines(sentences: Ragged, decays: np.ndarray) -> np.ndarray:
    """Each pair of places i < j adds decay ** (j - i + 1) to its bigram's weight."""
    # A cosine ignores scale, so weights are taken relative to the greatest, and cannot overflow.
    powers = np.minimum(decays, 1 / decays) ** np.arange(sentences.longest)[:, None]
    return _cosines(sentences, decays > 1, powers)


@kernel
def _cosines(sentences: Ragged, grows: np.ndarray, powers: np.ndarray) -> np.ndarray:
    offsets, words = sentences
    pairs = (len(offsets) - 1) // 2
    decays = len(grows)
    sizes = offsets[1:] - offsets[:-1]
    cosines = np.zeros((pairs, decays))
    by_gap = np.empty((2, len(powers), decays))
    sums = np.empty((3, decays))
    row = np.zeros((2 * len(powers), 2, decays))
    joint, numbered = np.empty(2 * len(powers), np.int32), np.empty((2, len(powers)), np.int32)
    for pair in range(pairs):
        lengths = sizes[pair], sizes[pair + pairs]
        count = 0
        for side in range(2):
            for i in range(lengths[side]):
                joint[count] = words[offsets[pair + side * pairs] + i]
                number = 0
                while joint[number] != joint[count]:
                    number += 1
                numbered[side, i] = number
                count = max(count, number + 1)
            for gap in range(1, lengths[side]):
                for d in range(decays):
                    steps = lengths[side] - 1 - gap if grows[d] else gap - 1
                    by_gap[side, gap, d] = powers[steps, d]
        sums[:] = 0
        for first in range(count):
            _add_row(first, numbered, lengths, by_gap, row, sums)
        for d in range(decays):
            cosines[pair, d] = sums[2, d] / np.sqrt(sums[0, d] * sums[1, d]) if sums[2, d] else 0
    return cosines


@helper
def _add_row(
    first: int,
    words: np.ndarray,
    lengths: tuple[int, int],
    by_gap: np.ndarray,
    row: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Adds the bigrams that start with one word to the two squared norms and the dot product."""
    for side in range(2):
        for i in range(lengths[side]):
            if words[side, i] == first:
                for j in range(i + 1, lengths[side]):
                    for d in range(row.shape[2]):
                        weight = by_gap[side, j - i, d]
                        so_far = row[words[side, j], side, d]
                        sums[side, d] += weight * (2 * so_far + weight)
                        sums[2, d] += weight * row[words[side, j], 1 - side, d]
                        row[words[side, j], side, d] = so_far + weight
    for side in range(2):
        for i in range(lengths[side]):
            if words[side, i] == first:
                for j in range(i + 1, lengths[side]):
                    for d in range(row.shape[2]):
                        row[words[side, j], side, d] = 0
                break


DECAYED_BIGRAMS = Family(
    tuple(f"decayed_bigrams_{round(100 * decay):03}" for decay in DECAYS),
    lambda batch: decayed_cosines(batch.content, DECAYS),
    LEMMA_PARTS,
)
