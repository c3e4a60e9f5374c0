"""Each row as 512 bits, so that near rows differ in few of them.

Half are the signs of its vector. The others are a SimHash (Charikar, 2002) of its character
trigrams, weighted by how rare they are in this corpus. Rows of one template all mean much the
same, so it is the second half that leads each to its twin.
"""

import functools
import hashlib

import numpy as np

from stslib._kernels.jit import kernel
from stslib.text.arrays import Ragged

HALF = 256  # bits
WORDS = 2 * HALF // 64  # of 64 bits, in a code
SPELLING = np.repeat([np.uint64(0), ~np.uint64(0)], WORDS // 2)  # a mask of the second half
_DIRECTIONS = 1 << 9  # random ones of two kinds. Each trigram has its own product of two


def signs_of(vectors: np.ndarray) -> np.ndarray:
    """HALF bits for each. A pair's share of unequal bits is about its angle over pi."""
    return np.packbits(projected(vectors) > 0, axis=1, bitorder="little").view(np.uint64)


def projected(vectors: np.ndarray) -> np.ndarray:
    """Vectors of any width in HALF dimensions, by a fixed random rotation if need be."""
    if (width := vectors.shape[1]) == HALF:
        return vectors
    noise = np.random.default_rng(0).normal(size=(max(width, HALF), HALF))
    return np.asarray(vectors @ np.linalg.qr(noise)[0][:width].astype(np.float32))


def bits_apart(cosines: np.ndarray) -> np.ndarray:
    return np.asarray(HALF * np.arccos(np.clip(cosines, -1, 1)) / np.pi)


def codes_of(vectors: np.ndarray, trigrams: Ragged, rarities: np.ndarray) -> np.ndarray:
    spelt = _sums(trigrams, rarities, _directions())
    return np.hstack([signs_of(vectors), signs_of(spelt)])


@functools.cache
def _directions() -> np.ndarray:
    """Random directions, from a hash, since an index outlasts NumPy's generators."""
    bits = hashlib.shake_128(b"directions").digest(2 * _DIRECTIONS * HALF // 8)
    return (2 * np.unpackbits(np.frombuffer(bits, np.uint8)).view(np.int8) - 1).reshape(-1, HALF)


@kernel
def _sums(trigrams: Ragged, weights: np.ndarray, directions: np.ndarray) -> np.ndarray:
    offsets, buckets = trigrams
    others = directions[_DIRECTIONS:]
    sums = np.zeros((len(offsets) - 1, HALF), np.float32)
    for row in range(len(sums)):
        total = sums[row]
        for bucket in buckets[offsets[row] : offsets[row + 1]]:
            weight = weights[bucket]
            one = directions[bucket % _DIRECTIONS]
            other = others[bucket // _DIRECTIONS]
            for d in range(HALF):
                total[d] += weight * np.float32(np.int8(one[d] * other[d]))
    return sums
