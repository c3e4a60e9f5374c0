"""A corpus as numbered rows in a job's folder.

SQL sees only the columns that it needs, and marks rows by their numbers. The rows themselves go
from these files, or from the input, to the output, so that nothing in them changes.
"""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus import errors
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import file_source
from stslib.corpus.types import converted, storable_schema
from stslib.corpus.writing.writers import Origin
from stslib.pipeline.checks import warn_of_open_quotes
from stslib.pipeline.engine import Engine, View
from stslib.pipeline.inputs import as_files
from stslib.pipeline.parts import Part, Span, read_spans, spans_of, write_part
from stslib.pipeline.pieces import Piece, needs_unpacking
from stslib.pipeline.schedule import Schedule
from stslib.pipeline.summary import KEPT_RAW
from stslib.pipeline.task import write_counted
from stslib.pipeline.workspace import Checkpoints

NUMBER, VERBATIM = pa.field("sts_number", pa.int64()), pa.field("sts_verbatim", pa.binary())
PLACE = [pa.field("sts_source", pa.string()), pa.field("sts_position", pa.int64())]
ROW = pa.field("sts_row", pa.int64())  # in its file, from 0
KNOWN_ROW = pa.field("sts_known_row", pa.int64())  # that, for a row that is not read from there
RAW = pa.field("sts_raw", pa.string())
ROWS_A_PART = 1 << 36  # a row's number is its part's times this, plus its place

Change = Callable[[pa.RecordBatch], pa.RecordBatch]


@dataclass(frozen=True)
class Staged:
    """A corpus that has been read into work files, in which each row has a number."""

    work: Checkpoints
    parts: list[Part]
    rows: "Sequence[Part | _ReadAgain]"  # for each part, where its whole rows are

    @property
    def counts(self) -> Counter[str]:
        return sum((part.errors for part in self.parts), Counter[str]())

    @property
    def has_raw_rows(self) -> bool:
        return any(self.counts[reason] for reason in (KEPT_RAW, *errors.WITH_RAW_TEXT))

    def view(self, schema: pa.Schema) -> View:
        return self.work.database.parts(self.parts, storable_schema(schema))

    @functools.cached_property
    def shifts(self) -> str:
        """A table of what turns a row's number into its place in its file, or in all of them."""
        view = self.view(pa.schema([NUMBER, *PLACE])).named
        runs = (
            f"(SELECT sts_number DIV {ROWS_A_PART} AS part, sts_source AS shifted_source, "
            f"min(sts_number) AS start, count(*) AS size, count(sts_position) AS placed "
            f"FROM {view} GROUP BY 1, 2)"
        )
        shift = "CAST(sum(size) OVER ({} ORDER BY start) - size - start AS BIGINT)"
        return self.work.database.keep(
            "shifts",
            f"SELECT part, shifted_source, {shift.format('')} AS to_all, CASE WHEN placed > 0 "
            f"THEN {shift.format('PARTITION BY shifted_source')} END AS to_row FROM {runs}",
        )

    def marked(self, query: str, added: pa.Schema, order: str = "number") -> "Marked":
        """Marks some rows. The query gives a row's `number`, and then the columns that it gains.

        A row with several marks comes once for each.
        """
        database = self.work.database
        schema = pa.schema([NUMBER, *added])
        marks = database.keep("marks", f"SELECT * FROM {query}")
        sizes = dict(
            database.rows(f"SELECT number DIV {ROWS_A_PART}, count(*) FROM {marks} GROUP BY 1")
        )
        parts = database.write(f"SELECT * FROM {marks} ORDER BY {order}", schema, self.work.prefix)
        bounds = list(accumulate((sizes.get(n, 0) for n in range(len(self.parts))), initial=0))
        return Marked(
            self, list(zip(self.rows, spans_of(parts, bounds), strict=True)), schema, bounds[-1]
        )


@dataclass(frozen=True)
class Marked:
    """Staged rows, some of which have a mark: the columns that a job adds to a row."""

    staged: Staged
    shares: "list[tuple[Part | _ReadAgain, list[Span]]]"  # each part's rows, with their marks
    schema: pa.Schema  # of the marks
    size: int

    def rows(
        self,
        has_mark: bool,
        schema: pa.Schema,
        origin: Origin | None,
        names: dict[str, str] | None = None,
    ) -> "Copied":
        """The rows that have a mark, or else those that have none.

        `names` has the new name of each staged column that is to be written under another.
        """
        size = self.size if has_mark else sum(part.rows for part in self.staged.parts) - self.size
        work = self.staged.work
        shifts = list[dict[str, int]]({} for _ in self.shares)
        if ROW.name in schema.names:
            query = f"SELECT part, shifted_source, to_row FROM {self.staged.shifts}"
            for part, source, shift in work.database.rows(query):
                shifts[part][source] = shift
        shares = [_Share(*share, own) for share, own in zip(self.shares, shifts, strict=True)]
        return Copied(
            schema, size, origin, work.engine, shares, _Copy(self.schema, has_mark, names or {})
        )


class _Share(NamedTuple):
    part: "Part | _ReadAgain"
    marks: list[Span]
    shifts: dict[str, int]  # by source, if the rows are to get sts_row

    def rows_in_files(self, rows: pa.RecordBatch) -> pa.Array:
        places = pc.index_in(rows["sts_source"], pa.array(self.shifts, pa.string()))
        shifts = pa.array(self.shifts.values(), ROW.type).take(places)
        return pc.coalesce(rows[KNOWN_ROW.name], pc.add(rows[NUMBER.name], shifts))


@dataclass(frozen=True)
class _Copy:
    marks: pa.Schema
    has_mark: bool
    names: dict[str, str]

    def batches(self, schema: pa.Schema, share: _Share) -> Iterator[pa.RecordBatch]:
        marks = read_spans(share.marks, self.marks)
        places = np.asarray(marks[NUMBER.name]) % ROWS_A_PART
        start = 0
        for batch in share.part.read() if len(marks) or not self.has_mark else ():
            first, last = np.searchsorted(places, [start, start + len(batch)])
            marked = places[first:last] - start
            is_unmarked = np.ones(len(batch), bool)
            is_unmarked[marked] = False
            start += len(batch)
            rows = batch.take(marked) if self.has_mark else batch.filter(is_unmarked)
            columns = dict(zip(rows.schema.names, rows.columns, strict=True))
            columns |= {new: rows[old] for old, new in self.names.items()}
            if share.shifts and ROW.name not in columns:
                columns[ROW.name] = share.rows_in_files(rows)
            if self.has_mark:
                columns |= {n: marks[n][first:last].combine_chunks() for n in marks.column_names}
            yield pa.record_batch(
                [converted(columns[f.name], f, "the input") for f in schema], schema=schema
            )

    def write(self, schema: pa.Schema, prefix: str, share: _Share) -> Part:
        return write_part(self.batches(schema, share), schema, prefix)


@dataclass(frozen=True)
class Copied:
    """Rows on their way from work files to an output, in their first order."""

    schema: pa.Schema
    size: int
    origin: Origin | None
    engine: Engine
    shares: list[_Share]
    copy: _Copy

    def parts(self, schema: pa.Schema, prefix: str) -> list[Part]:
        return self.engine.map(functools.partial(self.copy.write, schema, prefix), self.shares, 0)

    def batches(self, schema: pa.Schema, folder: str) -> Iterator[pa.RecordBatch]:
        schema = schema.append(VERBATIM) if self.origin else schema
        batches = (batch for share in self.shares for batch in self.copy.batches(schema, share))
        with ThreadPoolExecutor(1) as reader:  # it reads the next while this one is written
            coming = reader.submit(next, batches, None)
            while (batch := coming.result()) is not None:
                coming = reader.submit(next, batches, None)
                yield batch


class Inputs(NamedTuple):
    readers: Sequence[Reader]
    common: CommonSchema
    limit: int | None
    schema: pa.Schema  # of their rows, with the readers' notes


class _ReadAgain(NamedTuple):
    """A part's rows, from the files that they were first read from."""

    common: CommonSchema
    share: tuple[int, list[Piece]]

    def read(self) -> Iterator[pa.RecordBatch]:
        yield from _numbered(self.common, self.share)
        for source in {piece.reader.source for piece in self.share[1]}:
            now = file_source(source.location)
            if (now.size, now.modified) != (source.size, source.modified):
                raise StsError(
                    f"{source.name} changed while it was being searched.\n"
                    "Wait until nothing is writing to it, then run this again."
                )


def stage(
    work: Checkpoints,
    name: str,
    inputs: Inputs,
    change: Change,
    added: Iterable[pa.Field] = (),
    effort: float = 1,
    may_read_twice: bool = False,
) -> Staged:
    """`change` gives each batch the `added` columns, and takes `effort` times as long as scoring.

    If it `may_read_twice`, plain files are not copied. Only their rows' notes are staged.
    """
    readers, common, limit, own = inputs
    reads_twice = may_read_twice and limit is None and all(map(_can_be_read_again, readers))
    schema = pa.schema([*(PLACE if reads_twice else [*own, VERBATIM]), *added, KNOWN_ROW, NUMBER])

    @functools.cache
    def planned() -> tuple[list[Reader], list[tuple[int, list[Piece]]], float]:
        files = as_files(work.engine, readers, work.folder, limit)
        schedule = Schedule(work.engine, files, {}, work.folder, None)
        shares = schedule.tasks([piece for batch in schedule.batches() for piece in batch])
        return files, list(enumerate(shares)), schedule.progress.total

    def read() -> list[Part]:
        files, shares, weight = planned()
        task = functools.partial(_write, common, change, schema, work.prefix)
        # A catalog's rows may come in another order each time, but then so do the job's settings.
        parts = work.each(name, task, shares, effort * weight)
        warn_of_open_quotes(parts, {reader.source.name: reader for reader in files})
        return parts

    parts = work.once(name, read)
    return Staged(
        work, parts, [_ReadAgain(common, s) for s in planned()[1]] if reads_twice else parts
    )


def _can_be_read_again(reader: Reader) -> bool:
    """Documents are many files under one source, and anything packed has been staged already."""
    is_one_file = reader.source.kind == "file" and not (
        reader.source.alias or reader.source.companion
    )
    return is_one_file and not needs_unpacking(reader)


def _numbered(common: CommonSchema, share: tuple[int, list[Piece]]) -> Iterator[pa.RecordBatch]:
    number = share[0] * ROWS_A_PART
    for batch in (batch for piece in share[1] for batch in piece.read(common)):
        if KNOWN_ROW.name not in batch.schema.names:
            batch = batch.append_column(KNOWN_ROW, pa.nulls(len(batch), KNOWN_ROW.type))
        numbers = pa.array(np.arange(number, number := number + len(batch)))
        yield batch.append_column(NUMBER, numbers)


def _write(
    common: CommonSchema,
    change: Change,
    schema: pa.Schema,
    prefix: str,
    share: tuple[int, list[Piece]],
) -> Part:
    return write_counted(map(change, _numbered(common, share)), schema, prefix, is_work=True)
