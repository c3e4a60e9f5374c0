"""Delta tables, without a JVM."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.parquet import (
    described,
    first_values,
    open_parquet,
    read_rows,
    row_group_of,
)
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.sources.streams import reading


class DataFile(NamedTuple):
    source: Source
    rows: int
    partition: dict[str, Any]

    def read(self, schema: pa.Schema, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        """A column that the file lacks is its partition's, or was added to the table later."""
        with reading(self.source):
            for _, batch in read_rows(open_parquet(self.source), start, stop):
                columns = [
                    batch[field.name].cast(field.type)
                    if field.name in batch.schema.names
                    else pa.repeat(
                        pa.scalar(self.partition.get(field.name), field.type), len(batch)
                    )
                    for field in schema
                ]
                yield pa.record_batch(columns, schema.names)


@dataclass
class Delta(Reader):
    files: list[DataFile] | None  # None if only a scan of the whole table gives its rows

    counts_rows = True

    @property
    def extent(self) -> int | None:
        return None if self.files is None else sum(file.rows for file in self.files)

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        is_whole = self.files is None
        for batch in scan_delta(self.source.location) if is_whole else self._range(start, stop):
            columns = map(pa.Array.cast, batch.columns, self.schema.types)
            yield self.batch(list(columns), np.arange(start, start := start + len(batch)))

    def _range(self, start: int, stop: int | None) -> Iterator[pa.RecordBatch]:
        first = 0
        for file in self.files or []:
            end = file.rows if stop is None else min(file.rows, stop - first)
            if end > max(0, start - first):
                yield from file.read(self.schema, max(0, start - first), end)
            first += file.rows


def delta_reader(source: Source, options: ReadOptions) -> Delta:
    schema, files = snapshot(source.location)
    first = first_values(next(iter(scan_delta(source.location, "limit 200")), None))
    sized = replace(source, size=sum(file.source.size for file in files or []))
    with reading(source):
        group = row_group_of(open_parquet(max(files, key=lambda f: f.rows).source)) if files else 0
    columns = described(source, schema, first, options)
    return Delta(sized, "Delta table", *columns, files, row_group=group)


def snapshot(location: str) -> tuple[pa.Schema, list[DataFile] | None]:
    """The table's columns, and its files if they hold its rows just as they are."""
    table = open_delta(location)
    schema = pa.schema(table.schema().to_arrow())
    if hides_rows(table):
        return schema, None
    files = []
    for added in pa.table(table.get_add_actions(flatten=False)).to_pylist():
        path = unquote(added["path"])
        path = _files.absolute(path) if ":/" in path else f"{location}/{path}"
        source = Source(path, size=added["size_bytes"], modified=added["modification_time"])
        rows = added["num_records"] or open_parquet(source).metadata.num_rows
        files.append(DataFile(source, rows, added.get("partition") or {}))
    return schema, sorted(files, key=lambda file: (file.source.modified, file.source.location))


def hides_rows(table: Any) -> bool:
    """Whether its files have deleted rows in them, or columns under other names."""
    mapping = table.metadata().configuration.get("delta.columnMapping.mode", "none")
    features = set(table.protocol().reader_features or ()) - {"timestampNtz", "columnMapping"}
    return mapping != "none" or bool(features)


def is_delta(location: str) -> bool:
    return any(
        child.extension in ("json", "parquet")
        for child in _files.children(f"{location}/_delta_log")
    )


def open_delta(location: str) -> Any:
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        return DeltaTable(location)
    except (DeltaError, OSError) as error:
        raise StsError(
            f"cannot open the Delta table {location}: {error}\nCheck the path and its _delta_log."
        ) from None


def scan_delta(location: str, clause: str = "") -> pa.RecordBatchReader:
    """Through deltalake's SQL engine, which honours deletion vectors, unlike its pyarrow reader."""
    from deltalake import QueryBuilder

    return pa.RecordBatchReader.from_stream(
        QueryBuilder().register("t", open_delta(location)).execute(f"select * from t {clause}")
    )
