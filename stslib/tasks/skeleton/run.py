"""What a job works with, once its inputs are open and its outputs are claimed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.reader import Reader
from stslib.corpus.types import storable_schema
from stslib.pipeline.checks import warn_if_unread
from stslib.pipeline.sql import where
from stslib.pipeline.staged import ROW, Staged
from stslib.pipeline.summary import Summary
from stslib.pipeline.workspace import Checkpoints
from stslib.search.criteria import Criteria, Goal
from stslib.search.search import Search
from stslib.tables.executor import Update
from stslib.tables.input_tables import InputTable, is_followed, is_table
from stslib.tables.ordering import RowOrder
from stslib.tables.planner import Action
from stslib.tables.revision import Revision
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.shapes import Shape


class ReadRows(NamedTuple):
    """Rows that are ready for a search."""

    search: Search
    rows: Staged
    others: Staged  # the rows that they may match: those of --against, or else the same


@dataclass(frozen=True)
class Run:
    call: Call
    update: Update  # the step of the plan that this is
    corpus: Corpus
    order: RowOrder
    others: Corpus | None
    shapes: list[Shape]  # one for each output
    work: Checkpoints
    progress: Progress

    def revision(self, compared: Sequence[str]) -> Revision | None:
        """What has changed in the input tables. None for a step that only appends.

        `compared` has the columns and paths that decide what becomes of a row.
        """
        if self.update.step.action is Action.APPEND:
            return None
        self.progress.begin("finding what has changed")
        tables = list(map(self._as_table, self.corpus.readers))
        schemas = [storable_schema(shape.schema) for shape in self.shapes]
        place = "path" if self.corpus.are_documents else ROW.name  # each run numbers those anew
        return self.update.revision(self.work.database, tables, schemas, place, compared)

    def readers(self, revision: Revision | None, in_order: bool) -> list[Reader]:
        """The rows to work on: those of a revision, or else all.

        A table's may be put `in_order`.
        """
        sort = partial(self.order.written, self.work.database, self.work.prefix)
        if revision:
            if not (revision.changes.fresh or revision.orphans):
                return []
            parts = sort(revision.changes.fresh, revision.orphans)
            return self.order.readers(parts, revision.next_row_number())
        readers = []
        for number, reader in enumerate(self.corpus.readers):
            is_whole_table = is_table(reader.source) and self.corpus.limit is None
            table = self._as_table(reader)
            if is_whole_table and is_followed(reader.source):  # a stream's keys may repeat
                table.check_keys()
            if is_whole_table and in_order:
                parts = self.work.once(f"table {number}", partial(sort, table.rows()))
                readers += self.order.readers(parts)
            else:
                readers.append(reader)
        return readers

    def read(
        self, criteria: Criteria, goal: Goal, readers: Sequence[Reader] | None = None
    ) -> ReadRows:
        """Reads these rows, or all of the inputs, and any corpus of --against."""
        self.progress.begin("reading the inputs")
        readers = self.corpus.readers if readers is None else readers
        staged, rows = self.corpus.staged(self.work, "rows", criteria, readers)
        read = Summary(counts=staged.counts)
        is_first = not self.update.has_earlier_rows
        if is_first and read.rows and not (read.scored or rows.has_any(self.work.database)):
            raise StsError(f"no row can be compared ({read.listed}). Check the detected layout.")
        theirs = staged
        others = None
        if self.others:
            theirs, others = self.others.staged(self.work, "against", criteria, self.others.readers)
            warn_if_unread(theirs.counts)
            if not self.others.readers:  # it has no columns of its own
                others = rows._replace(query=where(rows.query, "false"))
        search = Search.of(self.work, criteria, goal, rows, others, self.corpus.compared.keep)
        return ReadRows(replace(search, progress=self.progress), staged, theirs)

    def _as_table(self, reader: Reader) -> InputTable:
        return InputTable(
            reader, self.corpus.common, self.work.database, self.work.folder, self.order.key
        )
