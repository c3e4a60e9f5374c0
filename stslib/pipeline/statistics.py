"""A file's bounds and nulls by column, which let a reader of the Delta table skip the file.

Only our own columns get bounds. The log would keep a user's value long after its row was erased.
"""

from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

BOUNDED = ("sts_score", "sts_confidence", "sts_source", "sts_position", "sts_row", "sts_split")
_FIRST_COLUMNS = 32  # as in Delta. Ours come last, and are always there
_LONGEST = 256  # characters of a bound


class Statistics:
    def __init__(self) -> None:
        self.rows = 0
        self._nulls = Counter[str]()
        self._ends: dict[str, list[Any]] = {}

    def add(self, rows: pa.Table) -> None:
        self.rows += len(rows)
        for place, (name, column) in enumerate(zip(rows.column_names, rows.columns, strict=True)):
            is_wanted = place < _FIRST_COLUMNS or name.startswith("sts_")
            if is_wanted and not types.is_nested(column.type):
                self._nulls[name] += column.null_count
            if name in BOUNDED:
                self._ends.setdefault(name, []).extend(_ends(column))

    def to_dict(self) -> dict[str, Any]:
        known = {name: ends for name, ends in self._ends.items() if ends and None not in ends}
        return {
            "numRecords": self.rows,
            "minValues": {name: min(ends) for name, ends in known.items()},
            "maxValues": {name: max(ends) for name, ends in known.items()},
            "nullCount": dict(self._nulls),
        }


def _ends(column: pa.ChunkedArray) -> list[Any]:
    """The least and the greatest, with None for one that the log cannot hold."""
    if column.null_count == len(column):
        return []
    if types.is_floating(column.type) and not pc.all(pc.is_finite(column)).as_py():
        return [None]
    ends = (end.as_py() for end in pc.min_max(column).values())
    return [
        end if isinstance(end, str | int | float) and len(str(end)) <= _LONGEST else None
        for end in ends
    ]
