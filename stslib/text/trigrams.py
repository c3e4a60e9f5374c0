"""A text's spelling as a set of numbers: one for each run of three bytes, and for each numeral."""

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import kernel
from stslib.text.arrays import Ragged, from_arrow
from stslib.text.wording import spaced_spelling

_BITS = 16
TRIGRAMS = 1 << _BITS  # buckets. As many again follow, for whole words that have digits
_SPREAD = np.uint32(0x9E3779B1)
_NUMERAL = 3  # trigrams weigh as much as one numeral
_SPACE, _ZERO, _NINE = b" 09"


def trigrams_of(texts: pa.Array) -> Ragged:
    """Each text's distinct buckets. Case and plain punctuation are ignored."""
    return _buckets(from_arrow(spaced_spelling(texts)))


def rarities_in(texts: pa.Array) -> np.ndarray:
    """Each bucket's inverse document frequency in these texts."""
    counts = np.bincount(trigrams_of(texts).values, minlength=2 * TRIGRAMS)
    rarities = np.log((len(texts) + 2) / (counts + 1)).astype(np.float32)
    rarities[TRIGRAMS:] *= _NUMERAL
    return rarities


@kernel
def _buckets(texts: Ragged) -> Ragged:
    offsets, data = texts
    bounds = np.zeros_like(offsets)
    found = np.empty(2 * len(data) + len(offsets), np.int32)
    seen_in = np.full(2 * TRIGRAMS, -1, np.int32)
    count = 0
    for text in range(len(offsets) - 1):
        run = np.uint32(_SPACE)
        word = np.uint32(0)
        has_digit = False
        for at in range(offsets[text], offsets[text + 1] + 1):
            byte = np.uint32(data[at] if at < offsets[text + 1] else _SPACE)
            run = np.uint32((run << 8 | byte) & 0xFFFFFF)
            bucket = np.uint32(run * _SPREAD) >> (32 - _BITS)
            if at > offsets[text] and seen_in[bucket] != text:
                seen_in[bucket] = text
                found[count] = bucket
                count = count + 1
            if byte != _SPACE:
                word = np.uint32((word + byte) * _SPREAD)
                has_digit = has_digit or bool(_ZERO <= byte <= _NINE)
                continue
            bucket = TRIGRAMS + (word >> (32 - _BITS))
            if has_digit and seen_in[bucket] != text:
                seen_in[bucket] = text
                found[count] = bucket
                count = count + 1
            word = np.uint32(0)
            has_digit = False
        bounds[text + 1] = count
    return Ragged(bounds, found[:count])
