"""Pairs of rows that match."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

SCHEMA = pa.schema(
    [
        ("later", pa.int64()),
        ("earlier", pa.int64()),
        ("score", pa.float64()),
        ("doubt", pa.float64()),
    ]
)


class Matches(NamedTuple):
    """By rows' numbers. Between two corpora, `earlier` is the row that was searched for."""

    later: np.ndarray
    earlier: np.ndarray
    scores: np.ndarray
    doubts: np.ndarray  # from 0 up, the rows are alike but not the same

    @classmethod
    def joined(cls, parts: Iterable[Iterable[np.ndarray]]) -> "Matches":
        none = np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, places: np.ndarray) -> "Matches":
        return Matches(*(column[places] for column in self))
