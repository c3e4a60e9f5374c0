"""The resumable job that scores a corpus, or writes its features, into a Delta table."""

import contextlib
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming
from stslib.corpus.inputs import CommonSchema, common_schema, is_empty
from stslib.corpus.reader import Reader, ReadOptions
from stslib.models.protocol import ColumnMaker
from stslib.pipeline.checks import refuse_if_broken, warn_if_unfamiliar, warn_of_open_quotes
from stslib.pipeline.engine import Engine
from stslib.pipeline.following import Work, work_for
from stslib.pipeline.history import Followed, has_moved
from stslib.pipeline.input_tables import check_has_table, column_named, is_followed, states_of
from stslib.pipeline.inputs import find_inputs, open_inputs
from stslib.pipeline.pieces import Piece, first_rows
from stslib.pipeline.plan import Plan
from stslib.pipeline.record import Record
from stslib.pipeline.summary import MAX_ERROR_RATE, Summary
from stslib.pipeline.table import Table
from stslib.pipeline.task import Task, table_schema

_INPUTS_IN_HISTORY = 100
_INSPECTED_PIECES = 4  # of each step


@dataclass
class CorpusJob:
    engine: Engine
    maker: ColumnMaker
    options: ReadOptions = field(default_factory=ReadOptions)
    overwrite: bool = False
    max_error_rate: float = MAX_ERROR_RATE
    step_bytes: int | None = None
    key: str | None = None
    discards_archived: bool = False

    def run(self, inputs: Sequence[str], table: Table) -> Summary:
        """Whatever can be refused is refused before workers start or anything is written."""
        started = time.monotonic()
        summary = Summary(
            self.maker.signature["model"], details={"table": table.name, "commits": 0}, total=0
        )
        table.check_own(self.overwrite)
        signature = self.maker.signature | asdict(self.options)
        record = Record(signature, self.maker.languages)
        if table.is_written and not self.overwrite:
            (record := table.record).check_resumable(signature, table.name)
            summary.warnings += table.warn_of_foreign_rows()
            record.followed = {} if table.foreign.adds_rows else record.followed
        with contextlib.ExitStack() as stack:
            if readers := self._unfinished(inputs, table, record, stack):
                self._add(readers, table, record, summary)
            else:
                stack.enter_context(table.claimed(pa.schema([])))  # to tidy up after a killed run
        summary.details["seconds"] = round(time.monotonic() - started, 1)
        return summary

    def _unfinished(
        self, inputs: Sequence[str], table: Table, record: Record, stack: contextlib.ExitStack
    ) -> list[Reader]:
        sources = find_inputs(stack, inputs, self.options, record.had, table.location)
        if {table.location, table.name} & {source.location for source in sources}:
            raise StsError(
                f"{table.name} is both an input and the output. Choose another place with -o."
            )
        check_has_table(sources, self.key)
        if self.overwrite and not self.discards_archived:
            table.record.check_not_archived(sources, table.name)
        sources = [
            source
            for source in record.unfinished(sources, table.name)
            if not is_followed(source) or has_moved(source.location, record.since(source.name))
        ]
        if record.columns and self.options.limit is not None:
            return []  # a trial is one step, so it is finished
        readers = open_inputs(self.engine, sources, self.options)
        if not readers and not record.columns:
            raise is_empty(inputs)
        return readers

    def _add(self, readers: list[Reader], table: Table, record: Record, summary: Summary) -> None:
        summary.warnings += [text for reader in readers for text in reader.warnings]
        common, limit = common_schema(readers, Naming.IN_TABLE, record.common), self.options.limit
        record.key = column_named(self.key, common, "--id") or record.key
        if common.has_references:
            self.maker = self.maker.for_references()
        unmet = [reader for reader in readers if reader.source.name not in record.tables]
        refuse_if_broken(unmet, common, self.maker, self.max_error_rate)
        with table.claimed(schema := table_schema(common, self.maker)):
            if not self.overwrite:
                table.widen(schema)
            work = work_for(self.engine, readers, common, table, schema, record, limit)
            if work.changes:
                summary.details["changes"] = work.changes
            if limit is not None:
                work = work._replace(readers=list(first_rows(work.readers, limit)))
            self._score(work, states_of(readers, record.key), common, table, record, summary)

    def _score(
        self,
        work: Work,
        states: dict[str, Followed],
        common: CommonSchema,
        table: Table,
        record: Record,
        summary: Summary,
    ) -> None:
        """An input table counts as followed only from the last commit. A kill before that is
        mended by comparing all of its rows."""
        readers, edit = work.readers, work.edit
        step_bytes = self.step_bytes if self.options.limit is None else 1 << 60
        plan = Plan(self.engine, readers, dict(record.progress), table.work_folder, step_bytes)
        last_of_file = {reader.source.location: reader for reader in readers}
        unwarned = {reader.source.name: reader for reader in readers}
        schema, seen = table_schema(common, self.maker), Counter[str]()
        others = {name: state for name, state in record.followed.items() if name not in states}
        with plan.progress as progress:
            for pieces in plan.steps():
                is_first = not record.columns
                if not (pieces or is_first or states or (edit and edit.changes_rows)):
                    continue
                record.fix(common)
                record.advance(pieces, last_of_file)
                record.followed = others | (states if plan.is_finished else {})
                record.tables = list(dict.fromkeys([*record.tables, *record.followed]))
                seen += self._inspect(pieces, common)
                sent = self.engine.send(self.maker, (self.maker.signature, self.maker.schema.names))
                parts = self.engine.map(
                    Task(common, schema, table.prefix, sent),
                    plan.shares(pieces),
                    progress.total,
                    lambda part: progress.advance(part.weight, part.rows),
                )
                summary.warnings += warn_of_open_quotes(parts, unwarned)
                step = Summary(summary.model, sum((part.errors for part in parts), Counter[str]()))
                summary.counts += step.counts
                summary.total += sum(part.total for part in parts)
                if not (work.edit and work.edit.changes_rows):  # an erasure must get through
                    is_whole = plan.is_finished and not work.changes
                    summary.check(self.max_error_rate, "this run", is_whole)
                history = _history(step, pieces)
                table.commit(parts, schema, record, history, is_first and table.is_written, edit)
                summary.details["commits"] += 1
                edit = None
                for piece in pieces:
                    if piece.part:
                        _files.remove(piece.part.location)
        summary.warnings += warn_if_unfamiliar(seen, summary.rows)

    def _inspect(self, pieces: list[Piece], common: CommonSchema) -> Counter[str]:
        """On the driver, which also compiles the kernels once, before the workers would."""
        sampled = pieces[:: 1 + len(pieces) // _INSPECTED_PIECES]
        batches = filter(None, (next(piece.read(common), None) for piece in sampled))
        return sum((self.maker.inspect(*common.sides(batch)) for batch in batches), Counter[str]())


def _history(step: Summary, pieces: list[Piece]) -> dict[str, Any]:
    names = list(dict.fromkeys(piece.reader.source.name for piece in pieces))
    whole = step.to_dict()
    counted = {key: whole[key] for key in ("model", "rows", "scored", "errors")}
    return {**counted, "inputs": names[:_INPUTS_IN_HISTORY], "input_count": len(names)}
