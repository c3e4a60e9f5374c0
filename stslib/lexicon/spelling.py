"""Finds the known words that can stand in for an unknown one: by a slip, or piece by piece."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged
from stslib.text.hashing import HashIndex, index_of, key_of, place_of

_LONGEST_PIECE = 20
_SHORTEST_TYPO = 6


class Speller(NamedTuple):
    """Symmetric-delete spelling correction. Commoner words come first."""

    known: HashIndex
    shortened: HashIndex  # every long word with one letter left out
    sources: np.ndarray  # the word that each of those came from


def speller_for(words: Ragged, known: HashIndex) -> Speller:
    keys, sources = _deletions(words, False)
    return Speller(known, index_of(keys), sources)


def stand_ins(words: Ragged, speller: Speller) -> tuple[Ragged, np.ndarray]:
    """The known word one slip away, or else the longest known pieces, with their weights."""
    return _rows(words, _meant(words, speller), speller.known)


def _meant(words: Ragged, speller: Speller) -> np.ndarray:
    """The commonest word one slip away, or -1. The keys are found together, which is faster."""
    keys, owners = _deletions(words, True)
    shorter, longer = speller.known.find(keys), speller.shortened.find(keys)
    meant = np.full(words.size, none := len(speller.known.keys), np.int32)
    np.minimum.at(meant, owners[shorter >= 0], shorter[shorter >= 0])
    np.minimum.at(meant, owners[longer >= 0], speller.sources[longer[longer >= 0]])
    return np.where(meant < none, meant, -1)


@kernel
def _rows(words: Ragged, meant: np.ndarray, known: HashIndex) -> tuple[Ragged, np.ndarray]:
    offsets, text = words
    bounds = np.zeros_like(offsets)
    count = 0
    rows, weights = np.empty(len(text), np.int32), np.empty(len(text), np.float32)
    for word in range(len(offsets) - 1):
        start, end = offsets[word], offsets[word + 1]
        if meant[word] >= 0:
            rows[count] = meant[word]
            weights[count] = 1
            count = count + 1
            start = end
        while start < end:
            stop = min(end, start + _LONGEST_PIECE) + 1
            row = -1
            while row < 0 and stop > start + 1:
                stop -= 1
                row = place_of(known, key_of(text, start, stop))
            if row >= 0:
                rows[count] = row
                weights[count] = (stop - start) ** 2
                count = count + 1
            start = stop
        bounds[word + 1] = count
    return Ragged(bounds, rows[:count]), weights[:count]


@helper
def _key_without(
    text: np.ndarray, start: int, end: int, gap: int, scratch: np.ndarray
) -> np.uint64:
    length = end - start - (gap < end)
    for n in range(length):
        scratch[n] = text[start + n + (start + n >= gap)]
    return key_of(scratch, 0, length)


@kernel
def _deletions(words: Ragged, also_whole: bool) -> tuple[np.ndarray, np.ndarray]:
    """The keys of long words without one letter, other than the first; and whose each is."""
    offsets, text = words
    keys, sources = np.empty(len(text), np.uint64), np.empty(len(text), np.int32)
    scratch = np.empty(_LONGEST_PIECE, np.uint8)
    count = 0
    for row in range(len(offsets) - 1):
        if _SHORTEST_TYPO <= offsets[row + 1] - offsets[row] <= _LONGEST_PIECE:
            for gap in range(offsets[row] + 1, offsets[row + 1] + also_whole):
                keys[count] = _key_without(text, offsets[row], offsets[row + 1], gap, scratch)
                sources[count] = row
                count = count + 1
    return keys[:count], sources[:count]
