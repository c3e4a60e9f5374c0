"""Carries out the planner's steps, for every job that keeps a table up to date."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pyarrow as pa

from stslib import _files
from stslib._warnings import warn
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source
from stslib.pipeline.engine import Database
from stslib.tables.history import has_moved
from stslib.tables.index import IndexFiles
from stslib.tables.input_files import FileState, InputFiles
from stslib.tables.input_tables import InputTable, is_followed, states_of
from stslib.tables.planner import Action, OutputState, Step, plan
from stslib.tables.record import Record
from stslib.tables.revision import Revision, hide_rows_in_both
from stslib.tables.rows import Identity, TableRows
from stslib.tables.table import Table

Applied = TypeVar("Applied")
STREAM = "stream:"  # then a query's name, a colon and a batch's number, in place of a file's name


@dataclass(frozen=True)
class Update:
    """One step of a plan, with the tables that it changes."""

    step: Step
    tables: Sequence[Table]  # those that earlier runs wrote: none, one, or kept and removed rows
    before: Record  # the first one's, as far as this step can trust it

    @property
    def has_earlier_rows(self) -> bool:
        """Whether the step goes on with a table that has had an input before."""
        return bool(self.before.columns)

    @property
    def only_adds(self) -> bool:
        """Whether the step leaves the tables' rows and index as their record describes them."""
        is_edited = self.before.has_index and self.tables[0].foreign.has_any
        return self.step.action is Action.APPEND and not is_edited

    @property
    def fingerprint(self) -> Any:
        """Equal in two runs only if the later may go on with the other's unfinished work."""
        return (list(self.before.files), self.before.index) if self.only_adds else uuid.uuid4()

    def widen(self, schemas: Sequence[pa.Schema]) -> None:
        """Gives the claimed tables any wider types that the step's rows have."""
        for table, schema in zip(self.tables, schemas, strict=False):
            table.widen(schema)

    def revision(
        self,
        database: Database,
        inputs: Sequence[InputTable],
        schemas: Sequence[pa.Schema],
        place: str,
        compared: Sequence[str],
    ) -> Revision:
        """Finds the rows that a step of REVISE or REPAIR takes out, and those that it works on.

        `place` is the column that tells the rows of a file apart. `compared` has the columns and
        paths that the job's result for a row depends on.
        """
        identity = Identity(place)
        if inputs and inputs[0].key:
            key = inputs[0].columns.field(inputs[0].key)
            identity = Identity(place, key, [table.name for table in inputs])
        outputs = [
            TableRows(table, database, schema, identity)
            for table, schema in zip(self.tables, schemas, strict=False)
            if table.record.columns
        ]
        is_logged = all(self.before.since(table.name) for table in inputs)
        if self.step.action is Action.REPAIR or not is_logged:
            hide_rows_in_both(outputs)
        return Revision.of(inputs, outputs, self.before, compared)

    def add_inputs(self, record: Record, readers: Sequence[Reader]) -> None:
        """Notes in a new record that the step's inputs are done, besides the earlier ones."""
        before = self.before
        files = {s.name: FileState.of(s, True) for s in self.step.inputs if not is_followed(s)}
        # Of a stream, only the last batch can come again.
        streams = tuple(name.rpartition(":")[0] + ":" for name in files if name.startswith(STREAM))
        earlier = {n: state for n, state in before.files.items() if not n.startswith(streams)}
        record.files = InputFiles(earlier | files)
        record.add_tables([*before.tables, *(s.name for s in self.step.inputs if is_followed(s))])
        record.followed = before.followed | states_of(readers, record.key)
        record.edit_id = before.edit_id if self.only_adds else uuid.uuid4().hex


def execute(
    tables: Sequence[Table], sources: Sequence[Source], apply: Callable[[Update], Applied]
) -> list[Applied]:
    """Plans what the tables lack of these inputs, and has the job apply each step."""
    steps = _planned(tables, sources)
    if not steps:
        with tables[0].claimed(pa.schema([])):  # which tidies up after a killed run
            _files.remove(tables[0].search_folder)
            IndexFiles(tables[0]).tidy()
    results = []
    for step in steps:
        before = record_of(tables)
        if step.action is Action.REPAIR:
            before = replace(before, followed={})
        results.append(apply(Update(step, tables, before)))
    return results


def record_of(tables: Sequence[Table]) -> Record:
    """The first table's record. It is blank if there is no table, or if that has had no rows."""
    return tables[0].record if tables and tables[0].record.columns else Record()


def _planned(tables: Sequence[Table], sources: Sequence[Source]) -> list[Step]:
    """Gathers what the planner needs to know."""
    record = record_of(tables)
    if not record.columns:
        return plan([], sources, ())
    files = [source for source in sources if not is_followed(source)]
    unfinished = {source.name for source in record.files.unfinished(files, tables[0].name)}
    inputs = [source for source in sources if is_followed(source) or source.name in unfinished]
    changed = {
        source.name
        for source in filter(is_followed, sources)
        if has_moved(source.location, record.since(source.name))
    }
    for removed in tables[1:]:  # which refuses a file that has changed since a run was killed
        ahead = removed.record.files
        ahead.unfinished(
            [s for s in files if s.name in unfinished and s.name in ahead], removed.name
        )
    for table in (table for table in tables if table.foreign.adds_rows):
        warn(
            f"another writer has added rows to {table.name}, or restored it. The rows of input "
            "tables are put right. Any others stay, even if they were erased before."
        )
    return plan([OutputState(t.name, t.record, t.foreign) for t in tables], inputs, changed)
