"""Flat containers that kernels can read: lists of lists, and lists of strings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import helper, kernel
from stslib._store import Arrays

_GROWTH = 4  # memory that is never written to costs nothing


class Ragged(NamedTuple):
    """Rows of different lengths: row i is values[offsets[i]:offsets[i + 1]]."""

    offsets: np.ndarray
    values: np.ndarray

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def longest(self) -> int:
        return int(self.lengths.max(initial=0))

    @property
    def owners(self) -> np.ndarray:
        """The row that each value is in."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    def row(self, number: int) -> np.ndarray:
        return self.values[self.offsets[number] : self.offsets[number + 1]]

    def take(self, rows: np.ndarray) -> "Ragged":
        return slices(self.values, _taken(self.offsets, rows), _taken(self.offsets[1:], rows))

    def through(self, table: np.ndarray) -> "Ragged":
        """Each value replaced by its entry in the table."""
        return Ragged(self.offsets, _taken(table, self.values))

    def keep(self, wanted: np.ndarray) -> "Ragged":
        """Keeps the values that the mask marks."""
        return Ragged(_marked_before(self.offsets, wanted), _marked(self.values, wanted))

    def count_marked(self, marked: np.ndarray) -> np.ndarray:
        """How many of each row's values the mask marks."""
        return Ragged(_marked_before(self.offsets, marked), marked).lengths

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


def appended(old: Any, new: Any) -> Any:
    """Adds to arrays, Raggeds or named tuples of them, without disturbing any earlier result.

    `old` must be this function's latest result, or None. It is a view of a larger array, its
    `base`, and so is seldom copied.
    """
    if isinstance(new, Ragged):
        offsets, values = old or (appended(None, np.zeros(1, np.int64)), None)
        ends = offsets[-1] + new.offsets[1:]
        return Ragged(appended(offsets, ends), appended(values, new.values))
    if isinstance(new, tuple):
        return type(new)(*map(appended, old or [None] * len(new), new))
    start, room = (0, None) if old is None else (len(old), old.base)
    if room is None or start + len(new) > len(room):
        room = np.empty((_GROWTH * (start + len(new)), *new.shape[1:]), new.dtype)
        room[:start] = new[:0] if old is None else old
    room[start : start + len(new)] = new
    return room[: start + len(new)]


@helper
def span(offsets: np.ndarray, row: int) -> range:
    """A row's places. They are unsigned, which spares a check for a negative index at each use."""
    return range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))


@kernel
def _taken(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """table[places]. NumPy would first widen every place to 64 bits, and check it."""
    taken = np.empty(len(places), table.dtype)
    for n in range(len(places)):
        taken[n] = table[np.uint64(places[n])]
    return taken


@kernel
def slices(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Ragged:
    offsets = np.zeros(len(starts) + 1, np.int64)
    for row in range(len(starts)):
        offsets[row + 1] = offsets[row] + ends[row] - starts[row]
    taken = np.empty(offsets[-1], values.dtype)
    for row in range(len(starts)):
        for n in range(ends[row] - starts[row]):
            taken[np.uint64(offsets[row] + n)] = values[np.uint64(starts[row] + n)]
    return Ragged(offsets, taken)


@kernel
def _marked_before(offsets: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Counts the marks before each row, in one pass, since a loop for each row is slow."""
    before = np.empty(len(marked) + 1, np.int32)
    count = 0
    for place in range(len(marked)):
        before[place] = count
        count = count + marked[place]
    before[-1] = count
    return before[offsets].astype(np.int64)


@kernel
def _marked(values: np.ndarray, marked: np.ndarray) -> np.ndarray:
    kept = np.empty(len(values) + 1, values.dtype)
    count = np.uint64(0)
    for place in range(len(values)):
        kept[count] = values[place]
        count = count + np.uint64(marked[place])
    return kept[:count]
