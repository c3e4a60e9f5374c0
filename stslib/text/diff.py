"""Lines two sequences up, as `diff` does. Pair p is the rows p and p + pairs of one Ragged."""

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged, from_arrow, span

MOST_EDITS = 2_000  # past this many, only a pair's common start and end are lined up
_COUNTED_AS = np.array(  # by byte, with 0 for spaces and marks
    [bytes([n]).lower()[0] * (n >= 0x80 or chr(n).isalnum()) for n in range(256)], np.uint8
)


def letters_apart(a: pa.Array, b: pa.Array) -> np.ndarray:
    """How many bytes of letters and digits just one text of each pair has, in any order or case."""
    return _unshared(from_arrow(a), from_arrow(b), _COUNTED_AS)


@kernel
def _unshared(a: Ragged, b: Ragged, counted_as: np.ndarray) -> np.ndarray:
    unshared, counts = np.zeros(len(a.offsets) - 1, np.int64), np.zeros(256, np.int32)
    for pair in range(len(unshared)):
        counts[:] = 0
        for place in span(a.offsets, pair):
            counts[counted_as[a.values[place]]] += 1
        for place in span(b.offsets, pair):
            counts[counted_as[b.values[place]]] -= 1
        for byte in range(1, 256):
            unshared[pair] += abs(counts[byte])
    return unshared


@kernel
def partners_of(keys: Ragged) -> np.ndarray:
    """Each key's place opposite in a longest common subsequence, or -1 (Myers, 1986)."""
    offsets, values = keys
    pairs = (len(offsets) - 1) // 2
    partners = np.full(len(values), -1, np.int64)
    furthest = np.empty((min(len(values), MOST_EDITS) + 2) ** 2 // 2 + MOST_EDITS, np.int32)
    for pair in range(pairs):
        a, a_end = offsets[pair], offsets[pair + 1]
        b, b_end = offsets[pair + pairs], offsets[pair + pairs + 1]
        while a < a_end and b < b_end and values[a] == values[b]:
            partners[a], partners[b] = b, a
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and values[a_end - 1] == values[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
            partners[a_end], partners[b_end] = b_end, a_end
        if a == a_end or b == b_end:
            continue
        edits = _fewest_edits(values, a, a_end, b, b_end, furthest)
        x, y = a_end - a, b_end - b
        for step in range(edits, 0, -1):
            removals = (step + x - y) // 2
            start, is_removal = _last_edit(furthest, step, removals)
            while x > start:
                x, y = x - 1, y - 1
                partners[a + x], partners[b + y] = b + y, a + x
            x, y = x - is_removal, y - (not is_removal)
    return partners


@helper
def _fewest_edits(
    values: np.ndarray, a: int, a_end: int, b: int, b_end: int, furthest: np.ndarray
) -> int:
    """Fills in how far each count of edits, with so many removals, gets into A. 0 if too many."""
    furthest[0] = 0
    for step in range(1, MOST_EDITS + 1):
        for removals in range(step + 1):
            x = _last_edit(furthest, step, removals)[0]
            y = x + step - 2 * removals
            while a + x < a_end and b + y < b_end and values[a + x] == values[b + y]:
                x, y = x + 1, y + 1
            furthest[step * (step + 1) // 2 + removals] = x
            if a + x == a_end and b + y == b_end:
                return step
    return 0


@helper
def _last_edit(furthest: np.ndarray, step: int, removals: int) -> tuple[int, bool]:
    """The place in A after the better edit that leads here, and whether that is a removal."""
    before = step * (step - 1) // 2 + removals
    if removals == 0 or (removals < step and furthest[before - 1] < furthest[before]):
        return np.int64(furthest[before]), False  # type: ignore[return-value]
    return np.int64(furthest[before - 1]) + 1, True  # type: ignore[return-value]
