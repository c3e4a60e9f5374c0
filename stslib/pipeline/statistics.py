"""A file's bounds and nulls by column, which let a reader of the Delta table skip the file.

Only our own columns get bounds. The log would keep a user's value long after its row was erased.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

BOUNDED = ("sts_score", "sts_confidence", "sts_source", "sts_position", "sts_row", "sts_split")
_FIRST_COLUMNS = 32  # as in Delta. Ours come last, and are always there
_LONGEST = 256  # characters of a bound
_NAMED, _COUNTED = "delta.dataSkippingStatsColumns", "delta.dataSkippingNumIndexedCols"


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


def settings_for(table: Any, schema: pa.Schema, partition_by: Sequence[str]) -> dict[str, str]:
    """Those that a table lacks, for other writers to do the same. Its owner's own choice stays.

    Spark wants the named columns to exist, before a commit with this schema and after it.
    """
    own = table.metadata().configuration if table else {}
    named = filter(None, own.get(_NAMED, "").split(","))
    if own.get(_COUNTED, "0") != "0" or not set(named) <= set(BOUNDED):
        return {}
    before = [field.name for field in table.schema().fields] if table else schema.names
    names = [n for n in BOUNDED if n in before and n in schema.names and n not in partition_by]
    wanted = {_COUNTED: "0", _NAMED: ",".join(names)}
    return {key: value for key, value in wanted.items() if own.get(key, "") != value}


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
