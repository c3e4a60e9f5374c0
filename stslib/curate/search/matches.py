"""Pairs of rows that match, and which of them are kept."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import kernel

SCHEMA = pa.schema([("later", pa.int64()), ("earlier", pa.int64()), ("score", pa.float64())])


class Matches(NamedTuple):
    """By rows' numbers. Between two corpora, `earlier` is the row that was searched for."""

    later: np.ndarray
    earlier: np.ndarray
    scores: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable[Iterable[np.ndarray]]) -> "Matches":
        none = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    @property
    def batch(self) -> pa.RecordBatch:
        return pa.record_batch(list(self), schema=SCHEMA)

    def take(self, places: np.ndarray) -> "Matches":
        return Matches(*(column[places] for column in self))

    def removals(self) -> "Matches":
        """Going through the rows in order: each that matches a kept row, with the best such."""
        ordered = self.take(np.lexsort((self.earlier, -self.scores, self.later)))
        rows, places = np.unique(np.concatenate(ordered[:2]), return_inverse=True)
        later, earlier = np.split(places, 2)
        return ordered.take(_first_with_a_kept_row(later, earlier, len(rows)))

    def best(self, count: int, is_between: bool) -> "Matches":
        """Each pair once, if it is among the best of its later row or, within a corpus, either."""
        once = self.take(np.unique(np.column_stack(self[:2]), axis=0, return_index=True)[1])
        sides = 1 if is_between else 2
        rows, others = np.concatenate(once[:sides]), np.concatenate(once[1::-1][:sides])
        order = np.lexsort((others, -np.tile(once.scores, sides), rows))
        ranks = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
        return once.take(np.unique(order[ranks < count] % max(1, len(once.scores))))


@kernel
def _first_with_a_kept_row(later: np.ndarray, earlier: np.ndarray, rows: int) -> np.ndarray:
    is_removed, is_chosen = np.zeros(rows, np.bool_), np.zeros(len(later), np.bool_)
    for place in range(len(later)):
        if not (is_removed[later[place]] or is_removed[earlier[place]]):
            is_removed[later[place]] = is_chosen[place] = True
    return is_chosen
