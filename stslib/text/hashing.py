"""Strings as 64-bit keys, and hash tables of those."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged, appended, encoded


@helper
def mix(key: Any, other: Any) -> np.uint64:
    """Folds a number into a key, so that every bit of either affects the result."""
    mixed = (np.uint64(key) + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(31)) ^ np.uint64(other)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(29))


@helper
def key_of(data: np.ndarray, start: int, end: int) -> np.uint64:
    """The 64-bit hash (FNV-1a, then mixed) that stands for a string everywhere."""
    key = np.uint64(0xCBF29CE484222325)
    for place in range(start, end):
        key = (key ^ np.uint64(data[place])) * np.uint64(0x100000001B3)
    return mix(key, np.uint64(0))


@kernel
def keys_of(strings: Ragged) -> np.ndarray:
    keys = np.empty(len(strings.offsets) - 1, np.uint64)
    for row in range(len(keys)):
        keys[row] = key_of(strings.values, strings.offsets[row], strings.offsets[row + 1])
    return keys


class HashIndex(NamedTuple):
    """A hash table from keys to their places in a list."""

    keys: np.ndarray
    slots: np.ndarray

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place, or -1."""
        return _find(self.keys, self.slots, keys)


def index_of(keys: np.ndarray) -> HashIndex:
    """A repeated key is found at its first place."""
    slots = _empty_slots(len(keys))
    _insert(keys, slots, 0)
    return HashIndex(keys, slots)


@cache
def index_of_words(words: str) -> HashIndex:
    """An index of the words that a string has between spaces."""
    return index_of(keys_of(encoded(words.split())))


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers equal keys alike. Gives each key's number, and each number's first place."""
    return _insert(keys, _empty_slots(len(keys)), 0)


class Numbering:
    """Like `distinct`, but it goes on counting from one call to the next."""

    def __init__(self) -> None:
        self._keys = appended(None, np.zeros(0, np.uint64))
        self._slots = _empty_slots(0)

    def __call__(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, and each new number's first place."""
        numbers = _find(self._keys, self._slots, keys)
        known = len(self._keys)
        unknown = np.flatnonzero(numbers < 0)
        added, firsts = distinct(keys[unknown])
        numbers[unknown] = known + added
        firsts = unknown[firsts]
        self._keys = appended(self._keys, keys[firsts])
        if 2 * len(self._keys) > len(self._slots):
            self._slots = _empty_slots(2 * len(self._keys))
            _insert(self._keys, self._slots, 0)
        else:
            _insert(self._keys, self._slots, known)
        return numbers, firsts


def _empty_slots(count: int) -> np.ndarray:
    return np.full(1 << (count + count // 2 + 1).bit_length(), -1, np.int32)


@helper
def _first_slot(slots: np.ndarray, key: np.uint64) -> np.uint64:
    return key >> np.uint64(1) & np.uint64(len(slots) - 1)


@helper
def place_of(index: HashIndex, key: np.uint64) -> int:
    """`HashIndex.find`, for one key in a kernel."""
    return index.slots[_slot_of(index.keys, index.slots, key)]


@helper
def _slot_of(keys: np.ndarray, slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or the empty one where it would go."""
    slot = _first_slot(slots, key)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@kernel
def _insert(keys: np.ndarray, slots: np.ndarray, start: int) -> tuple[np.ndarray, np.ndarray]:
    numbers = np.empty(len(keys), np.int32)
    firsts = np.empty(len(keys), np.int32)
    count = 0
    for place in range(start, len(keys)):
        slot = _slot_of(keys, slots, keys[place])
        if slots[slot] < 0:
            slots[slot] = firsts[count] = place
            numbers[place] = count
            count += 1
        else:
            numbers[place] = numbers[slots[slot]]
    return numbers, firsts[:count]


@kernel
def _find(keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Most keys are in their first slot. Without branches, many such loads can overlap."""
    places = np.empty(len(wanted), np.int32)
    for number in range(len(wanted)):
        places[number] = slots[_first_slot(slots, wanted[number])]
    others = np.empty(len(wanted) + 1, np.uint32)
    count = np.uint64(0)
    for number in range(len(wanted) if len(keys) else 0):
        others[count] = number
        is_other = keys[np.uint32(max(places[number], 0))] != wanted[number]
        count += np.uint64(is_other & (places[number] >= 0))
    for number in others[:count]:
        places[number] = slots[_slot_of(keys, slots, wanted[number])]
    return places
