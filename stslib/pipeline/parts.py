"""Parquet files that tasks write. Each attempt has its own, and only a finished one counts."""

import uuid
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from stslib import _files
from stslib.corpus.formats.parquet import read_rows
from stslib.corpus.types import conformed
from stslib.pipeline.statistics import Statistics

_ROW_GROUP_BYTES, _WORK_GROUP_BYTES = 16 << 20, 256 << 10
# Sentences seldom repeat, so a column gives up on its dictionary early.
_FOR_A_TABLE = {"dictionary_pagesize_limit": 1 << 16}
_FOR_WORK = {"use_dictionary": ["sts_source"], "write_statistics": False, "compression": "none"}
_BATCH = 16384


@dataclass
class Part:
    """One Parquet file, with what its writer counted."""

    location: str  # empty if there were no rows
    size: int = 0
    rows: int = 0
    statistics: dict[str, Any] = field(default_factory=dict)  # as Delta's log has them
    # Of a scoring task: its bytes of input, its rows by error, and `corpus.open_quotes`.
    weight: int = 0
    total: float = 0  # of its scores
    errors: Counter[str] = field(default_factory=Counter)
    open_quotes: dict[str, int] = field(default_factory=dict)
    partition: dict[str, str | None] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.location.rpartition("/")[2]

    def open(self) -> pq.ParquetFile:
        system, path = _files.filesystem(self.location)
        return pq.ParquetFile(path, filesystem=system, buffer_size=1 << 20, pre_buffer=False)

    def read(self, schema: pa.Schema | None = None) -> Iterator[pa.RecordBatch]:
        if self.rows:
            with self.open() as file:
                names = schema and schema.names
                for batch in file.iter_batches(_BATCH, columns=names, use_threads=False):
                    yield conformed(batch, schema, self.name) if schema else batch


class Readable(Protocol):
    """A part, or a table's file."""

    @property
    def rows(self) -> int: ...

    def read(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]: ...


class Span(NamedTuple):
    """Some consecutive rows of a part."""

    part: Part
    start: int
    stop: int


def spans_of(parts: Sequence[Part], bounds: Sequence[int]) -> list[list[Span]]:
    """Cuts the parts' rows, laid end to end, at these bounds."""
    starts = list(accumulate((part.rows for part in parts), initial=0))
    return [
        [
            Span(parts[n], max(0, low - starts[n]), min(parts[n].rows, high - starts[n]))
            for n in range(bisect_right(starts, low) - 1, bisect_left(starts, high))
        ]
        for low, high in pairwise(bounds)
    ]


def read_spans(spans: Sequence[Span], schema: pa.Schema) -> pa.Table:
    batches = []
    for part, start, stop in (span for span in spans if span.start < span.stop):
        with part.open() as file:
            batches += [batch for _, batch in read_rows(file, start, stop)]
    return pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table()


def write_part(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, prefix: str, is_work: bool = False
) -> Part:
    """Columns are matched to the schema's by their order, and any more are left out.

    A work file is made to be written and cut up quickly, and has no statistics.
    """
    groups = regrouped(batches, _WORK_GROUP_BYTES if is_work else _ROW_GROUP_BYTES)
    if (first := next(groups, None)) is None:
        return Part("")
    part = Part(f"{prefix}{uuid.uuid4().hex}{'' if is_work else '.snappy'}.parquet")
    system, path = _files.filesystem(part.location)
    statistics = Statistics()
    with pq.ParquetWriter(
        path, schema, system, **(_FOR_WORK if is_work else _FOR_A_TABLE)
    ) as writer:
        for group in chain([first], groups):
            rows = pa.table(group.columns[: len(schema)], schema.names).cast(schema)
            writer.write_table(rows)
            statistics.add(rows.select([]) if is_work else rows)
    part.rows = statistics.rows
    part.statistics = statistics.to_dict()
    part.size = system.get_file_info(path).size
    return part


def regrouped(batches: Iterable[pa.RecordBatch], size: int, skipped: int = 0) -> Iterator[pa.Table]:
    """Tables of about this many bytes, none of them empty, after some rows are skipped."""
    buffered = []
    filled = 0
    for batch in batches:
        if skipped < len(batch):
            buffered.append(batch[skipped:])
            filled += buffered[-1].nbytes
        skipped = max(0, skipped - len(batch))
        if filled >= size:
            yield pa.Table.from_batches(buffered)
            buffered = []
            filled = 0
    if buffered:
        yield pa.Table.from_batches(buffered)
