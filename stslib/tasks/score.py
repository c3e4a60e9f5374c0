"""`score` gives each pair its score, in a Delta table or on a stream. `features` runs it too.

A table grows by a commit for each batch of the input, so a killed run goes on where it stopped.
"""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib._progress import Progress
from stslib._warnings import collected_warnings
from stslib.corpus.detection.columns import Naming
from stslib.corpus.inputs import CommonSchema, common_schema, is_empty, open_here, read_all
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.writing.writers import Writer
from stslib.models.protocol import ColumnMaker
from stslib.models.scorer import Scorer
from stslib.pipeline.checks import refuse_if_broken, warn_if_unfamiliar, warn_of_open_quotes
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import dumped, find_inputs, open_inputs, parquet_readers
from stslib.pipeline.pieces import Piece, first_rows
from stslib.pipeline.schedule import Schedule
from stslib.pipeline.summary import MAX_ERROR_RATE, Summary, count_errors, score_total
from stslib.pipeline.task import Task, table_schema, with_added
from stslib.tables.delta.commit import Edit
from stslib.tables.executor import Update, execute, record_of
from stslib.tables.history import Followed
from stslib.tables.input_tables import (
    InputTable,
    check_has_table,
    column_named,
    is_followed,
    states_of,
)
from stslib.tables.planner import Action
from stslib.tables.record import Record
from stslib.tables.table import Table

_INPUTS_IN_HISTORY = 100
_INSPECTED_PIECES = 4  # of each batch


class _Work(NamedTuple):
    """What one step of the plan comes to."""

    readers: list[Reader]  # of the rows to score
    followed: dict[str, Followed]  # how the input tables stand, once those are committed
    edit: Edit | None = None  # of the rows that the table has already


@dataclass(frozen=True)
class CorpusJob:
    engine: Engine
    maker: ColumnMaker
    options: ReadOptions = field(default_factory=ReadOptions)
    overwrite: bool = False
    max_error_rate: float = MAX_ERROR_RATE
    batch_bytes: int | None = None
    key: str | None = None
    discards_archived: bool = False

    def run(self, inputs: Sequence[str], table: Table) -> Summary:
        """Whatever can be refused is refused before workers start or anything is written."""
        started = time.monotonic()
        details = {"table": table.name, "commits": 0}
        summary = Summary(self.maker.signature["model"], details=details, total=0)
        table.check_own(self.overwrite)
        resumed = [table] if table.is_written and not self.overwrite else []
        if resumed:
            table.record.check_resumable(self._signature, table.name)
        with contextlib.ExitStack() as stack, collected_warnings() as summary.warnings:
            sources = self._find_sources(stack, inputs, table, record_of(resumed))
            execute(resumed, sources, partial(self._apply, inputs, table, summary))
        summary.details["seconds"] = round(time.monotonic() - started, 1)
        return summary

    @property
    def _signature(self) -> dict[str, Any]:
        return self.maker.signature | asdict(self.options)

    def _find_sources(
        self, stack: contextlib.ExitStack, inputs: Sequence[str], table: Table, before: Record
    ) -> list[Source]:
        sources = find_inputs(stack, inputs, self.options, before.files.had, table.location)
        if {table.location, table.name} & {source.location for source in sources}:
            raise StsError(
                f"{table.name} is both an input and the output. Choose another place with -o."
            )
        check_has_table(sources, self.key)
        if self.overwrite and not self.discards_archived:
            table.record.files.check_not_archived(sources, table.name)
        return sources

    def _apply(self, inputs: Sequence[str], table: Table, summary: Summary, update: Update) -> None:
        before = update.before
        if not (readers := open_inputs(self.engine, update.step.inputs, self.options)):
            if not before.columns:
                raise is_empty(inputs)
            return
        common = common_schema(readers, Naming.IN_TABLE, before.common)
        record = (
            deepcopy(before) if before.columns else Record(self._signature, self.maker.languages)
        )
        record.trained = self.maker.trained
        record.key = column_named(self.key, common, "--id") or record.key
        maker = self.maker.for_references() if common.has_references else self.maker
        if update.step.action is Action.APPEND:
            refuse_if_broken(readers, common, maker, self.max_error_rate)

        schema = table_schema(common, maker)
        with table.claimed(schema):
            update.widen([schema])
            work = self._work(update, readers, common, table, schema, record.key, summary)
            replace(self, maker=maker)._score(work, common, table, record, summary)

    def _work(
        self,
        update: Update,
        readers: list[Reader],
        common: CommonSchema,
        table: Table,
        schema: pa.Schema,
        key: str | None,
        summary: Summary,
    ) -> _Work:
        """New inputs are scored whole, and a table that was scored before only where it changed."""
        followed = states_of(readers, key)
        limit = self.options.limit
        keyed = [reader for reader in readers if key and is_followed(reader.source)]
        if update.step.action is Action.APPEND:
            for reader in keyed:
                with self.engine.database() as database:
                    InputTable(reader, common, database, table.work_folder, key).check_keys()
            readers = [file for each in readers for file in self._for_workers(each, table)]
            return _Work(readers if limit is None else list(first_rows(readers, limit)), followed)
        with self.engine.database() as database:
            inputs = [
                InputTable(each, common, database, table.work_folder, key) for each in readers
            ]
            revision = update.revision(
                database, inputs, [schema], "sts_position", common.sentences.names
            )
            summary.details["changes"] = revision.changes.counts
            fresh = [reader for each in inputs for reader in each.readers(revision.changes.fresh)]
            return _Work(fresh, followed, *revision.edits())

    def _for_workers(self, reader: Reader, table: Table) -> list[Reader]:
        """An input as workers can read it. A table that only an engine can is first made files."""
        if not is_followed(reader.source):
            return [reader]
        if reader.extent is not None:
            return [replace(reader, source=replace(reader.source, kind="table"))]
        with self.engine.database() as database:
            parts = dumped(database, reader.source.location, table.work_folder, self.options.limit)
        return parquet_readers(reader, parts)

    def _score(
        self, work: _Work, common: CommonSchema, table: Table, record: Record, summary: Summary
    ) -> None:
        """An input table counts as followed only from the last commit.

        After a kill before that, the next run compares all of its rows.
        """
        readers, followed, edit = work
        erases = bool(edit and edit.changes_rows)
        batch_bytes = self.batch_bytes if self.options.limit is None else 1 << 60
        schedule = Schedule(
            self.engine, readers, dict(record.progress), table.work_folder, batch_bytes
        )
        last_of_file = {reader.source.location: reader for reader in readers}
        unwarned = {reader.source.name: reader for reader in readers}
        untouched = {name: state for name, state in record.followed.items() if name not in followed}
        schema = table_schema(common, self.maker)
        seen = Counter[str]()
        with schedule.progress as progress:
            for pieces in schedule.batches():
                is_first = not record.columns
                if not (pieces or is_first or followed or erases):
                    continue
                record.set_columns(common.columns)
                record.a, record.b, *record.more = common.sentences.names
                record.advance(pieces, last_of_file)
                record.followed = untouched | (followed if schedule.is_finished else {})
                record.add_tables(record.followed)

                seen += self._inspect(pieces, common)
                maker = self.engine.broadcast(
                    self.maker, (self.maker.signature, self.maker.schema.names)
                )
                parts = self.engine.map(
                    Task(common, schema, table.prefix, maker),
                    schedule.tasks(pieces),
                    progress.total,
                    lambda done: progress.advance(
                        sum(part.weight for part in done), sum(part.rows for part in done)
                    ),
                )
                warn_of_open_quotes(parts, unwarned)
                batch = Summary(summary.model, sum((part.errors for part in parts), Counter[str]()))
                summary.counts += batch.counts
                summary.total += sum(part.total for part in parts)
                if not erases:  # an erasure must get through
                    is_whole = schedule.is_finished and "changes" not in summary.details
                    summary.check(self.max_error_rate, "this run", is_whole)

                table.commit(
                    parts,
                    schema,
                    record,
                    _history(batch, pieces),
                    is_first and table.is_written,
                    edit,
                )
                summary.details["commits"] += 1
                edit = None
                for piece in pieces:
                    if piece.part:
                        _files.remove(piece.part.location)
        warn_if_unfamiliar(seen, summary.rows)

    def _inspect(self, pieces: list[Piece], common: CommonSchema) -> Counter[str]:
        """Looks at a sample on the driver. That also compiles the kernels, before workers would."""
        sampled = pieces[:: 1 + len(pieces) // _INSPECTED_PIECES]
        batches = filter(None, (next(piece.read(common), None) for piece in sampled))
        return sum((self.maker.inspect(*common.sides(batch)) for batch in batches), Counter[str]())


def with_verdict(scorer: Scorer, is_wanted: bool) -> ColumnMaker:
    if not is_wanted:
        return scorer
    from stslib.judge.paraphrases import WithVerdict  # plain scoring has no need of its kernels

    return WithVerdict.of(scorer)


def _history(batch: Summary, pieces: list[Piece]) -> dict[str, Any]:
    """What Delta's history is to say of a commit."""
    names = list(dict.fromkeys(piece.reader.source.name for piece in pieces))
    whole = batch.to_dict()
    counted = {key: whole[key] for key in ("model", "rows", "scored", "errors")}
    return {**counted, "inputs": names[:_INPUTS_IN_HISTORY], "input_count": len(names)}


def stream_scores(
    inputs: Sequence[str],
    options: ReadOptions,
    maker: ColumnMaker,
    open_writer: Callable[[pa.Schema], Writer],
    max_error_rate: float,
    threads: int,
    progress: Progress,
) -> Summary:
    """Scores a corpus in this process, and writes its rows in order as they are scored."""
    with collected_warnings() as warnings:
        readers = open_here(inputs, options)
    common = common_schema(readers, Naming.BESIDE_SCORES)
    maker = maker.for_references() if common.has_references else maker
    refuse_if_broken(readers, common, maker, max_error_rate)
    summary = Summary(maker.signature["model"], total=0)
    schema = pa.schema([*common.columns, *maker.schema, ("sts_raw", pa.string())])
    writer = open_writer(schema)
    seen = Counter[str]()
    with progress:
        for batch in read_all(readers, common, options.limit):
            scored = with_added(batch, common, maker, threads)
            summary.counts += count_errors(scored["sts_error"], scored["sts_raw"])
            summary.total += score_total(scored)
            summary.check(max_error_rate, "this run")
            seen += maker.inspect(*common.sides(batch))
            writer.write(pa.table(scored.select(schema.names)))
            progress.advance(0, len(batch))
    summary.details |= writer.close() or {}
    summary.check(max_error_rate, "this run", is_whole=True)
    with collected_warnings() as more:
        warn_if_unfamiliar(seen, summary.rows)
    summary.warnings = [*warnings, *more]
    return summary
