"""What the commands on texts have in common: their inputs, their work and their outputs."""

import contextlib
import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import storable_schema
from stslib.corpus.writing.writers import check_fits
from stslib.curate.corpora import RAW, Corpus, open_corpus, warn_if_unread
from stslib.curate.export import Outputs, Rows, Writing, check_apart
from stslib.curate.growth import ROLES, Growth
from stslib.curate.held import Holding
from stslib.curate.listing import Listing
from stslib.curate.revision import Revision
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.search import Found, Search
from stslib.curate.stored_index import tidy_index
from stslib.evaluation.templates import check_page
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Engine
from stslib.pipeline.input_tables import (
    InputTable,
    check_has_table,
    column_named,
    is_followed,
    sources_of,
    states_of,
)
from stslib.pipeline.inputs import find_inputs, identity
from stslib.pipeline.record import FileState, Record
from stslib.pipeline.staged import PLACE, ROW, Marked, Staged
from stslib.pipeline.summary import QUOTING, Summary
from stslib.pipeline.table_rows import Identity, TableRows
from stslib.pipeline.workspace import Checkpoints

log = logging.getLogger(__name__)

Result = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A command, as the user gave it."""

    job: str
    scorer: Scorer
    inputs: list[str]
    options: TextOptions
    writing: Writing
    against: Sequence[str] = ()
    group: str | None = None
    report: str | None = None
    label: str | None = None
    keep: str = "first"
    review: str | None = None
    conflicts: str | None = None
    key: str | None = None
    order_by: str | None = None
    by: str | None = None
    ignore: Sequence[str] = ()
    summary: str | None = None
    batch: Source | None = None  # of a stream, in place of the inputs


class Run(NamedTuple):
    """One go at a command. What it opens is closed with its stack."""

    call: Call
    engine: Engine
    stack: contextlib.ExitStack

    def others(self) -> list[Source]:
        return find_inputs(self.stack, self.call.against, self.call.options)


class Outcome(NamedTuple):
    result: Result
    is_written: bool = True  # or else the table had all of the files already
    is_behind: bool = False  # inputs are left for another pass


@dataclass(frozen=True)
class Curating:
    """A command whose inputs and outputs are open. `opened` has refused whatever can be."""

    run: Run
    signature: dict[str, Any]  # the settings that a table must go on with
    judge: str
    corpus: Corpus
    sources: list[Source]
    others: Sequence[Source]
    outputs: Outputs
    beside: dict[str, Listing]  # for lists of pairs, by name
    growth: Growth | None
    warnings: list[str]
    progress: Progress
    holding: Holding

    @property
    def before(self) -> Record | None:
        """The record of the table that this run adds to, if there is one."""
        return self.growth.before if self.growth else None

    def nothing_new(self, **counts: Any) -> Outcome | None:
        if not (self.growth and self.before) or self.sources or self.growth.revises:
            return None
        self.outputs.claim([pa.schema([])] * 2)  # to tidy up after a killed run
        tidy_index(self.outputs.targets[0].table)
        call, summary = self.run.call, Summary("")
        if unwritten := ", ".join(filter(None, (call.review, call.conflicts, call.report))):
            summary.warnings.append(
                f"{unwritten} was not written, since it is about a run's new rows. "
                "For one about all of them, run this with another -o."
            )
            log.warning(summary.warnings[0])
        return Outcome(self.result(summary, **counts), False)

    def workspace(self, schemas: Sequence[pa.Schema]) -> Checkpoints:
        """Claims the outputs, which will have these schemas. The work is kept beside the first."""
        call, engine, stack = self.run
        folder = self.outputs.claim(schemas, is_resumable=True)
        for target, schema in zip(self.outputs.targets, schemas, strict=False):
            if target.table and self.before:
                target.table.widen(schema)
        inputs = [list(map(identity, some)) for some in (self.sources, self.others)]
        before: Any = self.before and (list(self.before.files), self.before.index)
        if self.growth and (self.growth.revises or self.growth.is_edited):
            before = uuid.uuid4()  # its work hangs on all that the tables hold
        settings = inputs, call.options, self.signature, self.judge, self.holding
        return Checkpoints(
            engine, stack.enter_context(engine.database()), folder, (settings, before)
        )

    def revision(
        self, work: Checkpoints, schemas: Sequence[pa.Schema], compared: Sequence[str]
    ) -> Revision | None:
        """If this pass is one. `compared` has the columns and paths that decide a row's fate."""
        if not (self.growth and self.growth.revises and self.before):
            return None
        self.progress.begin("finding what has changed")
        common, key = self.corpus.common, self.holding.key
        tables = [self._as_table(work, reader) for reader in self.corpus.readers]
        place = "path" if self.corpus.are_documents else ROW.name  # each run numbers those anew
        known = Identity(place, key and common.columns.field(key), [t.name for t in tables])
        outputs = [
            TableRows(target.table, work.database, storable_schema(schema), known)
            for target, schema in zip(self.outputs.targets, schemas, strict=False)
            if target.table and target.table.record.columns
        ]
        given = self.before, self.holding, sources_of(compared, common), self.growth.is_unsettled
        return Revision.of(tables, outputs, *given)

    def readers(self, work: Checkpoints, revision: Revision | None, in_order: bool) -> list[Reader]:
        """Of the rows to be worked on. If `in_order`, a table's are put in order first."""
        if revision:
            return revision.readers(work.prefix)
        readers = []
        for number, reader in enumerate(self.corpus.readers):
            is_table = reader.source.kind in ("delta", "catalog") and self.corpus.limit is None
            table = self._as_table(work, reader)
            if is_table and is_followed(reader.source):  # in a stream, a key only orders the rows
                table.check_keys()
            if is_table and in_order:
                write = partial(self.holding.written, work.database, work.prefix, table.rows())
                readers += self.holding.readers(work.once(f"table {number}", write))
            else:
                readers.append(reader)
        return readers

    def _as_table(self, work: Checkpoints, reader: Reader) -> InputTable:
        return InputTable(reader, self.corpus.common, work.database, work.folder, self.holding.key)

    def read(
        self, work: Checkpoints, criteria: Criteria, readers: Sequence[Reader]
    ) -> tuple[Search, Staged, Summary]:
        """Stages the rows, ready for a search."""
        self.progress.begin("reading")
        staged = self.corpus.staged(work, "rows", criteria, readers)
        summary, rows = Summary("", staged.counts), self.corpus.texts(staged)
        if summary.rows and not (summary.scored or self.before or rows.has_any(work.database)):
            raise StsError(f"no row can be compared ({summary.listed}). Check the detected layout.")
        rows = rows if self.corpus.comparing.keep == "first" else rows.by_rank(work.database)
        return Search(work, criteria, rows, progress=self.progress), staged, summary

    def others_opened(self, key: str | None = None) -> Corpus | None:
        call, engine, _ = self.run
        return self.corpus.others(engine, self.others, call.options, key) if call.against else None

    def result(self, summary: Summary, found: Found | None = None, **counts: Any) -> Result:
        warnings = [*self.warnings, *summary.warnings]
        if found:
            warnings += found.warnings
            counts["set_aside"] = found.shared
        summary = replace(summary, model=self.signature["model"], warnings=warnings)
        return summary.to_dict() | counts | ({"judge": self.judge} if self.judge else {})

    def record(self, result: Result) -> Record:
        """It holds no text of any row, since it must outlast an erasure."""
        call, growth = self.run.call, self.growth
        record = Record(
            self.signature,
            call.scorer.languages,
            files={source.name: FileState() for source in (*self.sources, *self.others)},
            results={call.job: {k: v for k, v in result.items() if k not in QUOTING}},
            judges=[self.judge] * bool(self.judge),
            generation=self.before.generation if self.before else uuid.uuid4().hex,
            key=self.holding.key,
            order_by=self.holding.order_by,
        )
        if growth and self.outputs.has_table:
            tables = (reader for reader in self.corpus.readers if is_followed(reader.source))
            record.followed = dict(states_of(tables, record.key))
            growth.note(record, self.sources)
            files = [target.location for target in self.outputs.targets if not target.table]
            written = filter(None, [*files, *self.beside, call.report, call.summary])
            record.quoting = list(map(_files.absolute, written))
        return record

    def report(self, page: Callable[[], str]) -> None:
        """Before the rows are written, since a table would not take them a second time."""
        if name := self.run.call.report:
            self.progress.begin("writing the report")
            _files.write_bytes(name, page().encode())
            log.info("Wrote %s", name)

    def write_beside(self, name: str, pairs: Rows) -> None:
        if self.beside[name].write_pairs(pairs, self.signature):
            log.info("Wrote %s pairs to %s.", f"{pairs.size:,}", name)

    def schemas(self, added: pa.Schema) -> list[pa.Schema]:
        """Gives those of the kept and the removed rows. A table has no order, so it has places."""
        corpus, targets = self.corpus, self.outputs.targets
        kept = pa.schema([*corpus.columns, *([*PLACE, RAW, ROW] if targets[0].table else [])])
        schemas = [kept, pa.schema([*corpus.common.columns, *PLACE, *added, RAW, ROW])]
        for target, schema, is_whole in zip(targets, schemas, (True, False), strict=False):
            check_fits(target.format, 0, schema.names, corpus.origin(is_whole))
        return schemas

    def divide(
        self, marked: Marked, added: pa.Schema, record: Record, a: str, revision: Revision | None
    ) -> Result:
        """Writes the marked rows as the removed ones. `a` is what their sts_match matched.

        Gives what is to be added to the result.
        """
        corpus, first = self.corpus, self.outputs.targets[0]
        kept, removed = self.schemas(added)
        if not (first.table or first.takes(corpus.origin(True))) and marked.staged.has_raw_rows:
            kept = kept.append(RAW)
        if corpus.readers or self.before:
            record.fix_columns(storable_schema(corpus.common.columns))
        record.texts = corpus.common.sentences.names
        record.are_documents = corpus.are_documents
        record.notes = None if (notes := corpus.common.sentences.notes) is None else list(notes)
        records = [replace(record, signature=self.signature | {"output": role}) for role in ROLES]
        records[1] = replace(records[1], a=a, b="sts_match", index={})
        self.progress.begin("writing")
        rows = (
            marked.rows(False, kept, corpus.origin(is_whole=True)),
            marked.rows(True, removed, corpus.origin(is_whole=False)),
        )
        (history,) = record.results.values()
        counts: Result = self.outputs.write(
            rows, records, history, revision.edits() if revision else ()
        )
        if revision and revision.changes.counts:
            counts["changes"] = revision.changes.counts
        return counts

    def outcome(self, result: Result) -> Outcome:
        return Outcome(result, is_behind=bool(self.growth and self.growth.is_behind))


def against(search: Search, others: Corpus, summary: Summary) -> tuple[Search, Staged]:
    """Stages the corpus that the rows are to be compared with."""
    assert isinstance(search.work, Checkpoints)
    staged = others.staged(search.work, "against", search.criteria, others.readers)
    summary.warnings += warn_if_unread(Summary("", staged.counts))
    texts = others.texts(staged) if others.readers else search.rows.emptied
    return replace(search, others=texts), staged


def opened(
    run: Run,
    settings: dict[str, Any],
    others: Sequence[Source] = (),
    judge: str = "",
    grows: bool = False,
    prepare: Callable[[Reader], Reader] = lambda reader: reader,
) -> Curating:
    """`settings` are the job's own. If it `grows`, a table that it wrote takes in new files."""
    call, engine, stack = run
    options, writing, growth = call.options, call.writing, None
    signature = {"model": call.scorer.signature["model"], **settings}
    signature |= {"group": call.group, "role": options.roles, "limit": options.limit}
    if grows and options.limit is None:  # a trial leaves files unfinished
        growth = Growth(engine, writing, call.job, signature, judge)
        found = find_inputs(stack, call.inputs, options, growth.had, growth.place)
        sources = growth.new(found := [call.batch] if call.batch else found)
        writing = growth.writing
    else:
        sources = found = find_inputs(stack, call.inputs, options)
    check_has_table(found, call.key)
    read = [*call.inputs, *call.against], [*sources, *others]
    goes_on = bool(growth and growth.goes_on)
    lists = [name for name in (call.review, call.conflicts) if name]
    if growth and growth.before and not (sources or growth.revises):
        writing, lists = writing._replace(names=writing.names[:1]), []  # the rest are finished too
    outputs = stack.enter_context(Outputs(engine, writing, *read, bool(growth), goes_on))
    check_apart([name for name in (*writing.names, *lists) if name])
    beside = {n: stack.enter_context(Listing(engine, n, call.writing, *read)) for n in lists}
    if call.report:
        check_page(call.report, [*read[0], *writing.names])
    naming = Naming.IN_TABLE if outputs.has_table else Naming.BESIDE_SCORES
    before = growth.before if growth else None
    key = call.key or (before.key if before else None)
    order_by = call.order_by or (before.order_by if before else None)
    chosen = {"group": call.group, "label": call.label, "keep": call.keep, "ignore": call.ignore}
    if (
        order_by
        and call.keep == "first"
        and any(s.kind not in ("delta", "catalog") for s in sources)
    ):
        chosen["keep"] = f"min:{order_by}"  # a file's rows are not sorted, but ranked
    noted, says_renamed = [name for name in (key, order_by) if name], call.job != "split"
    corpus = open_corpus(
        engine, sources, options, naming, before, prepare, says_renamed, chosen, noted
    )
    named = (
        column_named(key, corpus.common, "--id"),
        column_named(order_by, corpus.common, "--order-by"),
    )
    holding = Holding(corpus.common, options.roles, *named, not call.batch)
    warnings = [text for reader in corpus.readers for text in reader.warnings]
    warnings += growth.warn_if_the_judge_is_new() if growth and sources else []
    warnings += growth.warn_of_foreign_rows() if growth else []
    progress = stack.enter_context(Progress())
    opening = corpus, sources, others, outputs, beside, growth
    return Curating(run, signature, judge, *opening, warnings, progress, holding)
