"""Fits parts to a table that has partitions, or whose owner chose its columns' names and types."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import types

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column
from stslib.corpus.types import converted
from stslib.pipeline.parts import Part, regrouped, write_part

log = logging.getLogger(__name__)

_BUFFERED_BYTES = 128 << 20
_LONGEST_FOLDER = 60  # characters of a value. The log has the value itself
_PLAIN = (types.is_string, types.is_integer, types.is_date, types.is_boolean)


class Layout(NamedTuple):
    schema: pa.Schema  # the table's
    partition_by: Sequence[str]
    prefix: str

    def fitted(self, part: Part) -> list[Part]:
        """The same rows in new parts, with one partition in each."""
        buffered = regrouped(map(self._with_its_types, part.read()), _BUFFERED_BYTES)
        parts = [self._written(*both) for rows in buffered for both in self._partitions(rows)]
        _files.remove(part.location)
        return parts

    def _with_its_types(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        given = {name.lower(): rows[name] for name in rows.schema.names}
        columns = (given.get(name.lower(), pa.nulls(len(rows))) for name in self.schema.names)
        typed = [converted(c, f, "the input") for c, f in zip(columns, self.schema, strict=True)]
        return pa.record_batch(typed, self.schema.names)

    def _partitions(self, rows: pa.Table) -> Iterator[tuple[dict[str, str | None], pa.Table]]:
        keys = {f"key{n}": rows[name].cast(pa.string()) for n, name in enumerate(self.partition_by)}
        numbered = pa.table({**keys, "all": np.zeros(len(rows)), "row": np.arange(len(rows))})
        groups = numbered.group_by([*keys, "all"], use_threads=False).aggregate([("row", "list")])
        for group in range(len(groups)):
            values = (groups[key][group].as_py() or None for key in keys)  # Delta has no ""
            own = rows.drop_columns(list(self.partition_by)).take(groups["row_list"][group].values)
            yield dict(zip(self.partition_by, values, strict=True)), own

    def _written(self, partition: dict[str, str | None], rows: pa.Table) -> Part:
        table, _, start = self.prefix.rpartition("/")
        _files.make_folder(folder := f"{table}/{folder_of(partition)}")
        part = write_part(rows.to_batches(), rows.schema, f"{folder}{start}")
        part.partition = partition
        return part


def folder_of(partition: dict[str, str | None]) -> str:
    """VACUUM passes over a folder whose name begins with a dot or an underscore."""
    steps = (f"{_plain(name)}={_plain(value)}/" for name, value in partition.items())
    return "".join(step if step[0].isalnum() else f"p{step}" for step in steps)


def can_partition(kind: pa.DataType) -> bool:
    """Whether every writer spells such a value in the same way."""
    return any(test(kind) for test in _PLAIN)


def partition_columns(wanted: Sequence[str], schema: pa.Schema, table: str) -> list[str]:
    names = list(dict.fromkeys(find_column(name, schema.names, table) for name in wanted))
    for field in map(schema.field, names):
        if not can_partition(field.type):
            raise StsError(
                f"{field.name} holds {field.type}. "
                "Partition by a column of text, whole numbers, dates or booleans."
            )
    return names


def warn_of_empty_partitions(parts: Sequence[Part], partition_by: Sequence[str]) -> None:
    wanted, found = set(map(str.lower, partition_by)), set()
    for part in (part for part in parts if part.rows and wanted):
        with part.open() as file:
            groups = file.metadata.to_dict()["row_groups"]
        columns = (column for group in groups for column in group["columns"])
        found |= {c["path_in_schema"] for c in columns if (c["statistics"] or {}).get("min") == ""}
    for name in sorted(name for name in found if name.lower() in wanted):
        log.warning("%s has empty texts, which Delta stores as null in a partition.", name)


def _plain(text: str | None) -> str:
    if text is None:
        return "__HIVE_DEFAULT_PARTITION__"
    return re.sub(r"[^A-Za-z0-9_.-]", "_", text[:_LONGEST_FOLDER])
