"""Finds the known words that can stand in for an unknown one: by a slip, or piece by piece."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged
from stslib.text.hashing import Index, index_of, key_of, place_of

_LONGEST_PIECE = 20
_SHORTEST_TYPO = 6


class Speller(NamedTuple):
    """Symmetric-delete spelling correction. Commoner words come first."""

    known: Index
    shortened: Index  # every long word with one letter left out
    sources: np.ndarray  # the word that each of those came from


def speller_for(words: Ragged, known: Index) -> Speller:
    keys, sources = _deletions(words)
    return Speller(known, index_of(keys), sources)


@kernel
def stand_ins(words: Ragged, speller: Speller) -> tuple[Ragged, np.ndarray]:
    """The known word one slip away, or else the longest known pieces, with their weights."""
    offsets, text = words
    bounds, count, scratch = np.zeros_like(offsets), 0, np.empty(_LONGEST_PIECE, np.uint8)
    rows, weights = np.empty(len(text), np.int32), np.empty(len(text), np.float32)
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        meant = _meant(text, start, end, speller, scratch)
        if meant >= 0:
            rows[count], weights[count], count, start = meant, 1, count + 1, end
        while start < end:
            stop, row = min(end, start + _LONGEST_PIECE) + 1, -1
            while row < 0 and stop > start + 1:
                stop -= 1
                row = place_of(speller.known, key_of(text, start, stop))
            if row >= 0:
                rows[count], weights[count], count = row, (stop - start) ** 2, count + 1
            start = stop
        bounds[word + 1] = count
    return Ragged(bounds, rows[:count]), weights[:count]


@helper
def _meant(text: np.ndarray, start: int, end: int, speller: Speller, scratch: np.ndarray) -> int:
    """The commonest word one slip away, or -1."""
    if not _SHORTEST_TYPO <= end - start <= _LONGEST_PIECE:
        return -1
    meant = none = len(speller.known.keys)
    for gap in range(start + 1, end + 1):  # the last round leaves nothing out
        key = _key_without(text, start, end, gap, scratch)
        shorter, longer = place_of(speller.known, key), place_of(speller.shortened, key)
        meant = min(meant, shorter if shorter >= 0 else none)
        meant = min(meant, speller.sources[longer] if longer >= 0 else none)
    return meant if meant < none else -1


@helper
def _key_without(
    text: np.ndarray, start: int, end: int, gap: int, scratch: np.ndarray
) -> np.uint64:
    length = end - start - (gap < end)
    for n in range(length):
        scratch[n] = text[start + n + (start + n >= gap)]
    return key_of(scratch, 0, length)


@kernel
def _deletions(words: Ragged) -> tuple[np.ndarray, np.ndarray]:
    offsets, text = words
    keys, sources = np.empty(len(text), np.uint64), np.empty(len(text), np.int32)
    scratch, count = np.empty(_LONGEST_PIECE, np.uint8), 0
    for row in range(len(offsets) - 1):
        if _SHORTEST_TYPO <= offsets[row + 1] - offsets[row] <= _LONGEST_PIECE:
            for gap in range(offsets[row] + 1, offsets[row + 1]):
                keys[count] = _key_without(text, offsets[row], offsets[row + 1], gap, scratch)
                sources[count], count = row, count + 1
    return keys[:count], sources[:count]
