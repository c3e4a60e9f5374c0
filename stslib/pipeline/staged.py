"""A corpus as numbered rows in a job's folder.

SQL sees only the columns that it needs, and marks rows by their numbers. The rows themselves go
from these files to the output, so that nothing in them changes.
"""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa

from stslib.corpus import errors
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.corpus.types import converted, storable_schema
from stslib.corpus.writing.writers import Origin
from stslib.pipeline.checks import warn_of_open_quotes
from stslib.pipeline.engine import Engine, View
from stslib.pipeline.inputs import as_files
from stslib.pipeline.parts import Part, Span, read_spans, spans_of, write_part
from stslib.pipeline.pieces import Piece
from stslib.pipeline.plan import Plan
from stslib.pipeline.summary import KEPT_RAW
from stslib.pipeline.task import write_counted
from stslib.pipeline.workspace import Checkpoints

NUMBER, VERBATIM = pa.field("sts_number", pa.int64()), pa.field("sts_verbatim", pa.binary())
_ROWS_A_PART = 1 << 36  # a row's number is its part's times this, plus its place

Change = Callable[[pa.RecordBatch], pa.RecordBatch]


@dataclass(frozen=True)
class Staged:
    work: Checkpoints
    parts: list[Part]
    schema: pa.Schema

    @property
    def counts(self) -> Counter[str]:
        return sum((part.errors for part in self.parts), Counter[str]())

    @property
    def has_raw_rows(self) -> bool:
        return any(self.counts[reason] for reason in (KEPT_RAW, *errors.WITH_RAW_TEXT))

    def view(self, schema: pa.Schema) -> View:
        return self.work.database.parts(self.parts, storable_schema(schema))

    def marked(self, query: str, added: pa.Schema) -> "Marked":
        """The query gives a row's `number`, and then the columns that it gains."""
        database, schema = self.work.database, pa.schema([NUMBER, *added])
        marks = database.keep(query)
        sizes = dict(
            database.rows(f"SELECT number DIV {_ROWS_A_PART}, count(*) FROM {marks} GROUP BY 1")
        )
        parts = database.write(f"SELECT * FROM {marks} ORDER BY number", schema, self.work.prefix)
        bounds = list(accumulate((sizes.get(n, 0) for n in range(len(self.parts))), initial=0))
        return Marked(
            self, list(zip(self.parts, spans_of(parts, bounds), strict=True)), schema, bounds[-1]
        )


@dataclass(frozen=True)
class Marked:
    staged: Staged
    shares: list[tuple[Part, list[Span]]]  # each part, with its marks
    schema: pa.Schema  # of the marks
    size: int

    def rows(self, has_mark: bool, schema: pa.Schema, origin: Origin | None) -> "Copied":
        size = self.size if has_mark else sum(part.rows for part in self.staged.parts) - self.size
        copy = _Copy(self.schema, has_mark)
        return Copied(schema, size, origin, self.staged.work.engine, self.shares, copy)


@dataclass(frozen=True)
class _Copy:
    marks: pa.Schema
    has_mark: bool

    def batches(
        self, schema: pa.Schema, share: tuple[Part, list[Span]]
    ) -> Iterator[pa.RecordBatch]:
        marks = read_spans(share[1], self.marks)
        places, start = np.asarray(marks[NUMBER.name]) % _ROWS_A_PART, 0
        for batch in share[0].read():
            first, last = np.searchsorted(places, [start, start + len(batch)])
            is_marked = np.zeros(len(batch), bool)
            is_marked[places[first:last] - start], start = True, start + len(batch)
            rows = batch.filter(is_marked == self.has_mark)
            columns = dict(zip(rows.schema.names, rows.columns, strict=True))
            if self.has_mark:
                columns |= {n: marks[n][first:last].combine_chunks() for n in marks.column_names}
            yield pa.record_batch(
                [converted(columns[f.name], f, "the input") for f in schema], schema=schema
            )

    def write(self, schema: pa.Schema, prefix: str, share: tuple[Part, list[Span]]) -> Part:
        return write_part(self.batches(schema, share), schema, prefix)


@dataclass(frozen=True)
class Copied:
    schema: pa.Schema
    size: int
    origin: Origin | None
    engine: Engine
    shares: list[tuple[Part, list[Span]]]
    copy: _Copy

    def parts(self, schema: pa.Schema, prefix: str) -> list[Part]:
        return self.engine.map(functools.partial(self.copy.write, schema, prefix), self.shares, 0)

    def batches(self, schema: pa.Schema, folder: str) -> Iterator[pa.RecordBatch]:
        schema = schema.append(VERBATIM) if self.origin else schema
        return (batch for share in self.shares for batch in self.copy.batches(schema, share))


def stage(
    work: Checkpoints,
    name: str,
    readers: Sequence[Reader],
    common: CommonSchema,
    limit: int | None,
    change: Change,
    schema: pa.Schema,
) -> Staged:
    """`change` gives each batch the columns of `schema` that its reader did not."""
    schema = pa.schema([*schema, VERBATIM, NUMBER])

    def read() -> list[Part]:
        files = as_files(work.engine, readers, work.folder, limit)
        plan = Plan(work.engine, files, {}, work.folder, None)
        shares = plan.shares([piece for step in plan.steps() for piece in step])
        task = functools.partial(_write, common, change, schema, work.prefix)
        parts = work.engine.map(task, list(enumerate(shares)), plan.progress.total)
        warn_of_open_quotes(parts, {reader.source.name: reader for reader in files})
        return parts

    return Staged(work, work.once(name, read), schema)


def _write(
    common: CommonSchema,
    change: Change,
    schema: pa.Schema,
    prefix: str,
    share: tuple[int, list[Piece]],
) -> Part:
    def numbered() -> Iterator[pa.RecordBatch]:
        number = share[0] * _ROWS_A_PART
        for batch in (batch for piece in share[1] for batch in piece.read(common)):
            numbers = pa.array(np.arange(number, number := number + len(batch)))
            yield change(batch).append_column(NUMBER, numbers)

    return write_counted(numbered(), schema, prefix)
