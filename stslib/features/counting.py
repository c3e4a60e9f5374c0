"""Counts the items (words, n-grams, skip-bigrams) that the two sides of each pair share."""

from typing import NamedTuple

import numpy as np

from stslib._jit import kernel
from stslib.text.arrays import Ragged, mix


class Tally(NamedTuple):
    clipped: np.ndarray  # by pair: the sum over items of the lesser count
    cosine: np.ndarray  # by pair: of the two count vectors; 0 if one is empty
    is_shared: np.ndarray  # by item: the other side has it too
    is_first: np.ndarray  # by item: its first time in its sentence


def tally(items: Ragged) -> Tally:
    longest = int(items.lengths.max(initial=0))
    return Tally(*_tally(items.offsets, items.values.astype(np.uint64, copy=False), longest))


def dice(items: Ragged) -> np.ndarray:
    """The share of both sides' items that are matched; 1 if neither has any."""
    totals = items.lengths.reshape(2, -1).sum(axis=0)
    return np.where(totals > 0, 2 * tally(items).clipped / np.maximum(totals, 1), 1)


@kernel
def ngrams(sentences: Ragged, order: int) -> Ragged:
    """A key for each run of `order` neighbouring items."""
    offsets, items = sentences
    bounds, keys, count = np.zeros_like(offsets), np.empty(len(items), np.uint64), 0
    for sentence in range(len(offsets) - 1):
        for start in range(offsets[sentence], offsets[sentence + 1] - order + 1):
            key = np.uint64(items[start])
            for place in range(start + 1, start + order):
                key = mix(key, items[place])
            keys[count] = key
            count += 1
        bounds[sentence + 1] = count
    return Ragged(bounds, keys[:count])


@kernel
def _tally(offsets: np.ndarray, keys: np.ndarray, longest: int) -> tuple[np.ndarray, ...]:
    pairs = (len(offsets) - 1) // 2
    clipped, cosine = np.zeros(pairs), np.zeros(pairs)
    is_shared, is_first = np.empty(len(keys), np.bool_), np.empty(len(keys), np.bool_)
    bits = 10
    while 1 << bits < 8 * longest:
        bits += 1
    held, owner = np.empty(1 << bits, np.uint64), np.full(1 << bits, -1, np.int32)
    counts, slots = np.empty((1 << bits, 2), np.int32), np.empty((2, longest), np.int32)
    for pair in range(pairs):
        squares, dot, matched = 1.0, 0, 0
        for side in range(2):
            start, square = offsets[pair + side * pairs], 0
            for place in range(start, offsets[pair + side * pairs + 1]):
                slot = np.int64(
                    (keys[place] * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - bits)
                )
                while owner[slot] == pair and held[slot] != keys[place]:
                    slot = (slot + 1) & (len(held) - 1)
                if owner[slot] != pair:
                    owner[slot], held[slot], counts[slot, 0], counts[slot, 1] = (
                        pair,
                        keys[place],
                        0,
                        0,
                    )
                own, other = counts[slot, side], counts[slot, 1 - side]
                square, dot, matched = square + 2 * own + 1, dot + other, matched + (own < other)
                is_first[place], is_shared[place] = own == 0, other > 0
                counts[slot, side], slots[side, place - start] = own + 1, slot
            squares *= square
        for place in range(offsets[pair], offsets[pair + 1]):
            is_shared[place] = counts[slots[0, place - offsets[pair]], 1] > 0
        clipped[pair], cosine[pair] = matched, dot / np.sqrt(max(squares, 1))
    return clipped, cosine, is_shared, is_first
