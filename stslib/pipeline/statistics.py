"""A file's bounds and nulls by column, which let a reader of the Delta table skip the file."""

from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

_FIRST_COLUMNS = 32  # as in Delta. Ours come last, and are always there
_LONGEST = 256  # characters of a bound
# A text gets no bounds, since the log would keep it long after its row was erased.
_ORDERED = (types.is_integer, types.is_float64, types.is_date32)
_OUR_TEXTS = ("sts_source", "sts_split")


class Statistics:
    def __init__(self) -> None:
        self.rows, self._nulls = 0, Counter[str]()
        self._ends: dict[str, list[Any]] = {}

    def add(self, rows: pa.Table) -> None:
        self.rows += len(rows)
        for place, (name, column) in enumerate(zip(rows.column_names, rows.columns, strict=True)):
            is_wanted = place < _FIRST_COLUMNS or name.startswith("sts_")
            if is_wanted and not types.is_nested(column.type):
                self._nulls[name] += column.null_count
            if name in _OUR_TEXTS or (is_wanted and any(test(column.type) for test in _ORDERED)):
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
    ends = pc.min_max(column).values()
    if types.is_date32(column.type):
        return [
            end if len(end) == 10 else None for end in (e.cast(pa.string()).as_py() for e in ends)
        ]
    return [end if len(str(end)) <= _LONGEST else None for end in (e.as_py() for e in ends)]
