"""A sparse, symmetric table of word similarities, and how its building is spread out."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stslib._kernels.jit import kernel
from stslib._store import Arrays
from stslib.text.arrays import Ragged, encoded, grouped, restored
from stslib.text.hashing import index_of, keys_of

# Calls work(start, stop) over ranges that cover range(count), and lists the results in order.
MapRanges = Callable[[Callable[[int, int], Any], int], list[Any]]


def in_process(work: Callable[[int, int], Any], count: int) -> list[Any]:
    return [work(0, count)]


class Entries(NamedTuple):
    """The non-zero entries of a matrix."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray


def joined(chunks: Sequence[Sequence[np.ndarray]]) -> Entries:
    return Entries(*map(np.concatenate, zip(*chunks, strict=True)))


def compile_table(words: Sequence[str], entries: Entries) -> Arrays:
    """Stores entries above the diagonal, and only the words that have one."""
    used, places = np.unique(np.concatenate(entries[:2]), return_inverse=True)
    rows, columns = places.astype(np.int32).reshape(2, -1)
    order = np.lexsort((columns, rows))
    return {
        **encoded(words[row] for row in used).stored("words"),
        **grouped(rows[order], columns[order], len(used)).stored("neighbours"),
        "values": entries.values[order].astype(np.float32),
    }


class SimilarityTable:
    """Each pair of words is stored once, under the word that comes first."""

    def __init__(self, arrays: Arrays) -> None:
        self.words = restored(arrays, "words")
        self.index = index_of(keys_of(self.words))
        self.neighbours = restored(arrays, "neighbours")
        self.values = arrays["values"]

    def among(self, keys: np.ndarray) -> tuple[Ragged, np.ndarray]:
        """The neighbours and values among these words alone, each numbered by its first place."""
        return _among(self.index.find(keys), self.neighbours, self.values)


@kernel
def _among(rows: np.ndarray, neighbours: Ragged, values: np.ndarray) -> tuple[Ragged, np.ndarray]:
    offsets, columns = neighbours
    places = np.full(len(offsets), -1, np.int32)
    most = 1
    for place, row in enumerate(rows):
        if row >= 0:
            places[row] = place if places[row] < 0 else places[row]
            most += offsets[row + 1] - offsets[row]
    bounds = np.zeros(len(rows) + 1, np.int64)
    count = 0
    kept, kept_values = np.empty(most, np.int32), np.empty(most, np.float32)
    for place, row in enumerate(rows):
        if row >= 0:
            for entry in range(offsets[row], offsets[row + 1]):
                kept[count] = places[columns[entry]]
                kept_values[count] = values[entry]
                count += kept[count] >= 0
        bounds[place + 1] = count
    return Ragged(bounds, kept[:count]), kept_values[:count]
