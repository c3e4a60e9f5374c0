"""Parquet files and Delta tables."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stslib._errors import StsError
from stslib.corpus.columns import distinct_names, sentence_columns
from stslib.corpus.layout import Layout, ReadOptions
from stslib.corpus.sources import Source
from stslib.corpus.streams import open_file, reading

_BATCH = 16384


@dataclass
class Parquet(Layout):
    rows: int

    @property
    def extent(self) -> int:
        return self.rows

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        with reading(self.source):
            for place, batch in read_rows(
                _open_parquet(self.source), start, self.rows if stop is None else stop
            ):
                constants = [
                    pa.repeat(value, len(batch))
                    for value in _partitions(self.source, batch.schema).values()
                ]
                yield self.batch([*batch.columns, *constants], np.arange(place, place + len(batch)))


@dataclass
class Delta(Layout):
    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        place = 0
        for batch in scan_delta(self.source.location):
            yield self.batch(batch.columns, np.arange(place, place + len(batch)))
            place += len(batch)


def read_rows(file: pq.ParquetFile, start: int, stop: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    """A range of rows, each batch with the number of its first."""
    bounds = np.cumsum(
        [0, *(file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))]
    )
    for group in np.flatnonzero((bounds[:-1] < stop) & (bounds[1:] > start)).tolist():
        place = int(bounds[group])
        for batch in file.iter_batches(_BATCH, [group], use_threads=False):
            if place >= stop:
                return
            if place + len(batch) > start:
                yield max(place, start), batch[max(0, start - place) : stop - place]
            place += len(batch)


def parquet_layout(source: Source, options: ReadOptions) -> Parquet:
    with reading(source):
        file = _open_parquet(source)
        schema, first = file.schema_arrow, next(file.iter_batches(200), None)
    partitions = [(name, pa.string()) for name in _partitions(source, schema)]
    found = described(source, schema, first, options)
    return Parquet(
        source, "Parquet", pa.schema([*found[0], *partitions]), *found[1:], file.metadata.num_rows
    )


def delta_layout(source: Source, options: ReadOptions) -> Delta:
    reader = scan_delta(source.location, "limit 200")
    return Delta(
        source, "Delta table", *described(source, reader.schema, next(iter(reader), None), options)
    )


def described(
    source: Source, schema: pa.Schema, first: pa.RecordBatch | None, options: ReadOptions
) -> tuple[pa.Schema, str, str]:
    """The schema, and the sentence columns."""
    schema = pa.schema(zip(distinct_names(schema.names), schema.types, strict=True))
    sample: dict[str, list[Any]] = {
        field.name: first.column(n).to_pylist() if first and _is_text(field.type) else []
        for n, field in enumerate(schema)
    }
    a, b = sentence_columns(sample, options.a, options.b, source.base_name)
    for name in (a, b):
        if not _is_text(kind := schema.field(name).type):
            raise StsError(
                f"the column {name} of {source.base_name} holds {kind}, not text. "
                "Name others with --a and --b."
            )
    return schema, a, b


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


def _open_parquet(source: Source) -> pq.ParquetFile:
    file = open_file(source)
    return pq.ParquetFile(
        zipfile.ZipFile(file).open(source.member) if source.member else file,
        buffer_size=1 << 20,
        pre_buffer=False,
    )


def _partitions(source: Source, schema: pa.Schema) -> dict[str, pa.Scalar]:
    values = {
        key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in source.partitions
    }
    return {
        key: pa.scalar(value, pa.string())
        for key, value in values.items()
        if key not in schema.names
    }


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null(), pa.binary())
