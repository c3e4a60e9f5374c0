"""Each row as 512 bits, so that near rows differ in few of them.

Half are the signs of its vector. The others are a SimHash (Charikar, 2002) of its character
trigrams, weighted by how rare they are in this corpus. Rows of one template all mean much the
same, so it is the second half that leads each to its twin.
"""

import functools
import hashlib

import numpy as np

from stslib._kernels.jit import kernel
from stslib._kernels.lanes import WIDTH, by_bits, filled, store
from stslib.text.arrays import Ragged, span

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
    """Random directions, a bit for each sign. From a hash, as an index outlasts NumPy's draws."""
    bits = hashlib.shake_128(b"directions").digest(2 * _DIRECTIONS * HALF // 8)
    signs = np.unpackbits(np.frombuffer(bits, np.uint8)).reshape(-1, HALF)
    return np.packbits(signs, axis=1, bitorder="little").view(np.uint64)


@kernel
def _sums(trigrams: Ragged, weights: np.ndarray, directions: np.ndarray) -> np.ndarray:
    offsets, buckets = trigrams
    others = directions[_DIRECTIONS:]
    sums = np.empty((len(offsets) - 1, HALF), np.float32)
    for row in range(len(sums)):
        for word in range(np.uint64(HALF // 64)):
            p = q = r = s = filled(0)
            for place in span(offsets, row):
                bucket = np.uint32(buckets[place])
                one, other = bucket % np.uint32(_DIRECTIONS), bucket // np.uint32(_DIRECTIONS)
                unlike = directions[one, word] ^ others[other, word]
                minus, plus = filled(-weights[bucket]), filled(weights[bucket])
                p += by_bits(unlike, minus, plus)
                q += by_bits(unlike >> WIDTH, minus, plus)
                r += by_bits(unlike >> 2 * WIDTH, minus, plus)
                s += by_bits(unlike >> 3 * WIDTH, minus, plus)
            for n, lanes in enumerate((p, q, r, s)):
                store(sums, row * HALF + np.int64(word) * 64 + n * WIDTH, lanes)
    return sums
