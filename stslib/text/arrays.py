"""Flat containers that kernels can read: lists of lists, lists of strings, and hash tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._jit import helper, kernel
from stslib._store import Arrays


class Ragged(NamedTuple):
    """Rows of different lengths: row i is values[offsets[i]:offsets[i + 1]]."""

    offsets: np.ndarray
    values: np.ndarray

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The row that each value is in."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    def row(self, number: int) -> np.ndarray:
        return self.values[self.offsets[number] : self.offsets[number + 1]]

    def take(self, rows: np.ndarray) -> "Ragged":
        return slices(self.values, self.offsets[rows], self.offsets[rows + 1])

    def keep(self, wanted: np.ndarray) -> "Ragged":
        """Keeps the values that the mask marks."""
        kept = np.flatnonzero(wanted)
        return Ragged(offsets_of(self.count_marked(wanted)), self.values[kept])

    def count_marked(self, marked: np.ndarray) -> np.ndarray:
        """How many of each row's values the mask marks."""
        return _count(self.offsets, marked)

    def marked_or_all(self, marked: np.ndarray) -> np.ndarray:
        """The mask, but with every value marked in a row that had none."""
        unmarked = self.count_marked(marked) == 0
        return marked | np.repeat(unmarked, self.lengths) if unmarked.any() else marked

    def stored(self, name: str) -> Arrays:
        """Lengths compress far better than offsets."""
        return {name: self.values, f"{name}_lengths": self.lengths.astype(np.int32)}


def offsets_of(lengths: Any) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def restored(arrays: Mapping[str, np.ndarray], name: str) -> Ragged:
    return Ragged(offsets_of(arrays[f"{name}_lengths"]), arrays[name])


def ragged(rows: Iterable[Sequence[Any]], dtype: Any = np.int32) -> Ragged:
    listed = list(rows)
    values = np.fromiter((value for row in listed for value in row), dtype)
    return Ragged(offsets_of([len(row) for row in listed]), values)


def grouped(owners: np.ndarray, values: np.ndarray, size: int) -> Ragged:
    """Puts each value in its owner's row, keeping their order."""
    order = np.argsort(owners, kind="stable")
    return Ragged(offsets_of(np.bincount(owners, minlength=size)), values[order])


def slices(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Ragged:
    offsets = offsets_of(ends - starts)
    places = np.repeat(starts - offsets[:-1], ends - starts) + np.arange(offsets[-1])
    return Ragged(offsets, values[places])


def encoded(texts: Iterable[str]) -> Ragged:
    """Strings as rows of UTF-8 bytes."""
    rows = [text.encode() for text in texts]
    return Ragged(offsets_of(list(map(len, rows))), np.frombuffer(b"".join(rows), np.uint8).copy())


def decoded(strings: Ragged) -> list[str]:
    return to_arrow(strings).to_pylist()


def to_arrow(strings: Ragged) -> pa.Array:
    buffers = pa.py_buffer(strings.offsets), pa.py_buffer(strings.values)
    return pa.LargeStringArray.from_buffers(strings.size, *buffers)


def from_arrow(texts: pa.Array) -> Ragged:
    """The bytes of a large_string array that has no nulls."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    values = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    return Ragged(bounds - bounds[0], values.copy())


@kernel
def _count(offsets: np.ndarray, marked: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(offsets) - 1, np.int64)
    for row in range(len(counts)):
        for place in range(offsets[row], offsets[row + 1]):
            counts[row] += marked[place]
    return counts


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


class Index(NamedTuple):
    """A hash table from keys to their places in a list."""

    keys: np.ndarray
    slots: np.ndarray

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place, or -1."""
        return _find(self.keys, self.slots, keys)


def index_of(keys: np.ndarray) -> Index:
    """A repeated key is found at its first place."""
    return Index(keys, _insert(keys, _empty_slots(len(keys)))[0])


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers equal keys alike. Gives each key's number, and each number's first place."""
    return _insert(keys, _empty_slots(len(keys)))[1:]


def _empty_slots(count: int) -> np.ndarray:
    return np.full(1 << (count + count // 2 + 1).bit_length(), -1, np.int32)


@helper
def slot_of(keys: np.ndarray, slots: np.ndarray, key: np.uint64) -> int:
    """The slot that holds the key, or the empty one where it would go."""
    mask = len(slots) - 1
    slot = np.int64(key >> np.uint64(1)) & mask
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & mask
    return slot  # type: ignore[return-value]


@kernel
def _insert(keys: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    numbers = np.empty(len(keys), np.int32)
    firsts = np.empty(len(keys), np.int32)
    count = 0
    for place in range(len(keys)):
        slot = slot_of(keys, slots, keys[place])
        if slots[slot] < 0:
            slots[slot] = firsts[count] = place
            numbers[place] = count
            count += 1
        else:
            numbers[place] = numbers[slots[slot]]
    return slots, numbers, firsts[:count]


@kernel
def _find(keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    places = np.empty(len(wanted), np.int32)
    for number in range(len(wanted)):
        places[number] = slots[slot_of(keys, slots, wanted[number])]
    return places
