"""Counts the items (words, n-grams, skip-bigrams) that the two sides of each pair share."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged, span
from stslib.text.hashing import mix


class Tally(NamedTuple):
    clipped: np.ndarray  # by pair: the sum over items of the lesser count
    cosine: np.ndarray  # by pair: of the two count vectors; 0 if one is empty
    is_shared: np.ndarray  # by item: the other side has it too
    is_first: np.ndarray  # by item: its first time in its sentence


def tally(items: Ragged) -> Tally:
    keys = items.values.astype(np.uint64, copy=False)
    return Tally(*_tally(items.offsets, keys, items.longest))


def dice(items: Ragged) -> np.ndarray:
    """The share of both sides' items that are matched; 1 if neither has any."""
    totals = items.lengths.reshape(2, -1).sum(axis=0)
    return np.where(totals > 0, 2 * tally(items).clipped / np.maximum(totals, 1), 1)


@kernel
def ngrams(sentences: Ragged, order: int) -> Ragged:
    """A key for each run of `order` neighbouring items."""
    offsets, items = sentences
    bounds = np.zeros_like(offsets)
    keys = np.empty(len(items), np.uint64)
    count = 0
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
    """Each pair's items go through a small hash table, which is then emptied again."""
    pairs = (len(offsets) - 1) // 2
    clipped, cosine = np.zeros(pairs), np.zeros(pairs)
    is_shared, is_first = np.empty(len(keys), np.bool_), np.empty(len(keys), np.bool_)
    bits = 11
    while 1 << bits < 8 * longest:
        bits += 1
    table, counts = np.zeros(1 << bits, np.uint64), np.zeros((1 << bits, 2), np.int32)
    slots = np.empty(2 * longest, np.uint32)
    for pair in range(pairs):
        squares = 1.0
        dot = 0
        matched = 0
        used = np.uint64(0)
        for side in range(2):
            square = 0
            for place in span(offsets, pair + side * pairs):
                slot = slots[used] = _claim(table, bits, keys[place])
                own, other = counts[slot, side], counts[slot, 1 - side]
                square, dot, matched = square + 2 * own + 1, dot + other, matched + (own < other)
                is_first[place], is_shared[place] = own == 0, other > 0
                counts[slot, side], used = own + 1, used + np.uint64(1)
            squares *= square
        for place in span(offsets, pair):
            is_shared[place] = counts[slots[place - np.uint64(offsets[pair])], 1] > 0
        for n in range(used):
            table[slots[n]] = counts[slots[n], 0] = counts[slots[n], 1] = 0
        clipped[pair] = matched
        cosine[pair] = dot / np.sqrt(max(squares, 1))
    return clipped, cosine, is_shared, is_first


@helper
def _claim(table: np.ndarray, bits: int, key: np.uint64) -> np.uint64:
    """The key's slot. An empty one holds 0, which only the key 2**64 - 1 scrambles to."""
    scrambled = (key + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    slot = scrambled >> np.uint64(64 - bits)
    # Neither empty nor this key's. As one test it is seldom true, and so easy to predict.
    while min(table[slot], table[slot] ^ scrambled):
        slot = (slot + np.uint64(1)) & np.uint64(len(table) - 1)
    table[slot] = scrambled
    return slot
