"""The numbers that one side of a pair has, and the other lacks. It needs no word table."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import helper, kernel
from stslib.features.batch import Batch
from stslib.features.numbers import quantities_in
from stslib.lexicon.lexicon import CONTEXT, Lexicon
from stslib.text.arrays import Ragged, encoded


class Unpaired(NamedTuple):
    """What is left over in each pair when equal numbers are paired off."""

    shared: np.ndarray
    only_a: np.ndarray
    only_b: np.ndarray

    @property
    def clashes(self) -> np.ndarray:
        return (self.only_a > 0) & (self.only_b > 0)


def plain_batch(a: pa.Array, b: pa.Array) -> Batch:
    """A batch from the tokeniser that reads signs and model numbers."""
    return Batch(_lexicon().tokeniser(pa.concat_arrays([a, b])), _lexicon())


def unpaired_numbers(batch: Batch) -> Unpaired:
    return Unpaired(*_paired_off(quantities_in(batch)))


@cache
def _lexicon() -> Lexicon:
    return Lexicon({CONTEXT: encoded([]).stored("phrases")})


@kernel
def _paired_off(numbers: Ragged) -> np.ndarray:
    offsets, values = numbers
    pairs = (len(offsets) - 1) // 2
    counts = np.zeros((3, pairs), np.int64)
    is_free = np.ones(len(values), np.bool_)
    for pair in range(pairs):
        other = offsets[pair + pairs], offsets[pair + pairs + 1]
        for i in range(offsets[pair], offsets[pair + 1]):
            partner = _place_of(values, i, other[0], other[1], is_free)
            counts[np.int64(partner < 0), pair] += 1
            is_free[i if partner < 0 else partner] = False
        counts[2, pair] = is_free[other[0] : other[1]].sum()
    return counts


@helper
def _place_of(values: np.ndarray, own: int, start: int, stop: int, is_free: np.ndarray) -> int:
    for place in range(start, stop):
        if is_free[place] and abs(values[own] - values[place]) <= 1e-9 * abs(values[own]):
            return place
    return -1
