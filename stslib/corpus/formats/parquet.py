"""Parquet files, and what other formats with a schema share with them."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from stslib._errors import StsError
from stslib.corpus.detection.columns import check_width, distinct_names
from stslib.corpus.detection.paths import is_chat
from stslib.corpus.detection.sentences import Sentences, find_sentences
from stslib.corpus.reader import Form, Reader, ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.sources.streams import open_file, reading
from stslib.corpus.types import JSON, has_text, is_text, parsed

_BATCH = 16384


@dataclass
class Parquet(Reader):
    rows: int

    counts_rows = True

    @property
    def extent(self) -> int:
        return self.rows

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        with reading(self.source):
            for place, batch in read_rows(
                open_parquet(self.source), start, self.rows if stop is None else stop
            ):
                constants = [
                    pa.repeat(value, len(batch))
                    for value in _partitions(self.source, batch.schema).values()
                ]
                yield self.batch([*batch.columns, *constants], np.arange(place, place + len(batch)))


def read_rows(
    file: pq.ParquetFile, start: int, stop: int, columns: list[str] | None = None
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """A range of rows, each batch with the number of its first."""
    bounds = np.cumsum(
        [0, *(file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))]
    )
    for group in np.flatnonzero((bounds[:-1] < stop) & (bounds[1:] > start)).tolist():
        place = int(bounds[group])
        for batch in file.iter_batches(_BATCH, [group], columns, use_threads=False):
            if place >= stop:
                return
            if place + len(batch) > start:
                yield max(place, start), batch[max(0, start - place) : stop - place]
            place += len(batch)


def reader(source: Source, signature: bytes, options: ReadOptions) -> Parquet | None:
    if signature != b"PAR1":
        return None
    with reading(source):
        file = open_parquet(source)
        schema = _schema_of(file)
        first = next(file.iter_batches(200), None)
    partitions = [(name, pa.string()) for name in _partitions(source, schema)]
    own, sentences = described(source, schema, first_values(first), options)
    form = None if partitions else Form(frozenset(["parquet"]), schema=schema)
    schema = pa.schema([*own, *partitions])
    rows = file.metadata.num_rows
    group = row_group_of(file)
    return Parquet(source, "Parquet", schema, sentences, rows, form=form, row_group=group)


def _schema_of(file: pq.ParquetFile) -> pa.Schema:
    """Spark's old kind of time is an instant, though Arrow gives it no zone."""
    leaves = map(file.schema.column, range(len(file.schema)))
    instants = {leaf.path for leaf in leaves if leaf.physical_type == "INT96"}
    own = file.schema_arrow
    instant = pa.timestamp("us", "UTC")
    return pa.schema((f.with_type(instant) if f.name in instants else f for f in own), own.metadata)


def row_group_of(file: pq.ParquetFile) -> int:
    return int(file.metadata.row_group(0).num_rows) if file.num_row_groups else 0


def described(
    source: Source, schema: pa.Schema, first: Sequence[Sequence[Any]], options: ReadOptions
) -> tuple[pa.Schema, Sentences]:
    """The schema and the sentence columns, from each column's first values."""
    check_width(len(schema), source.base_name)
    schema = pa.schema(zip(distinct_names(schema.names), schema.types, strict=True))
    sample = dict(zip(schema.names, first or [()] * len(schema), strict=True))
    if source.kind in ("delta", "catalog") and isinstance(options, TextOptions):
        # A table that was written from JSON has its chats as text.
        for name in [n for n in sample if schema.field(n).type == pa.string()]:
            if any(map(is_chat, cells := list(map(parsed, sample[name])))):
                field = schema.field(name).with_metadata(JSON)
                sample[name] = cells
                schema = schema.set(schema.get_field_index(name), field)
    if isinstance(options, TextOptions) and options.takes_any:  # no values may be there to tell by
        sample = {
            n: cells for n, cells in sample.items() if has_text(schema.field(n).type)
        } or sample
    sentences = find_sentences(sample, options.sentences, source.base_name)
    for name in set(sentences.names) & set(schema.names):
        kind = schema.field(name).type
        is_field = isinstance(options, TextOptions) and options.takes_fields
        if not (is_text(kind) or (is_field and not pa.types.is_nested(kind))):
            raise StsError(
                f"the column {name} of {source.base_name} holds {kind}, not text. "
                "Name a column of text."
            )
    return schema, sentences


def first_values(batch: pa.RecordBatch | pa.Table | None) -> list[list[Any]]:
    """The first values of each column that may have text in it."""
    return [
        column.to_pylist(maps_as_pydicts="lossy") if has_text(column.type) else []
        for column in (batch.columns if batch else [])
    ]


def open_parquet(source: Source) -> pq.ParquetFile:
    file = open_file(source)
    return pq.ParquetFile(
        zipfile.ZipFile(file).open(source.member) if source.member else file,
        buffer_size=1 << 20,
        pre_buffer=False,
        coerce_int96_timestamp_unit="us",  # Spark's times. As nanoseconds, 9999 would wrap to 1816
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
