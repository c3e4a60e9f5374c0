"""What the commands on texts have in common: their inputs, their work and their outputs."""

import contextlib
import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.search import Found, Search
from stslib.evaluation.templates import check_page
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import find_inputs, identity
from stslib.pipeline.record import FileState, Record
from stslib.pipeline.staged import PLACE, ROW, Marked, Staged
from stslib.pipeline.summary import Summary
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
    is_behind: bool = False  # files are left for another go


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
    beside: dict[str, Outputs]  # for lists of pairs, by name
    growth: Growth | None
    warnings: list[str]
    progress: Progress

    @property
    def before(self) -> Record | None:
        """The record of the table that this run adds to, if there is one."""
        return self.growth.before if self.growth else None

    def nothing_new(self, **counts: Any) -> Outcome | None:
        is_done = self.before and not self.sources
        return Outcome(self.result(Summary(""), **counts), False) if is_done else None

    def workspace(self, schemas: Sequence[pa.Schema]) -> Checkpoints:
        """Claims the outputs, which will have these schemas. The work is kept beside the first."""
        call, engine, stack = self.run
        folder = self.outputs.claim(schemas, is_resumable=True)
        inputs = [list(map(identity, some)) for some in (self.sources, self.others)]
        before = self.before and (list(self.before.files), self.before.index)
        settings = inputs, call.options, self.signature, self.judge, self.corpus.common.naming
        return Checkpoints(
            engine, stack.enter_context(engine.database()), folder, (settings, before)
        )

    def read(
        self, criteria: Criteria, schemas: Sequence[pa.Schema]
    ) -> tuple[Search, Staged, Summary]:
        """Stages the rows and those that they are to be compared with, ready for a search."""
        call, engine, _ = self.run
        against = self.corpus.others(engine, self.others, call.options)
        work = self.workspace(schemas)
        self.progress.begin("reading")
        staged = self.corpus.staged(work, "rows", criteria)
        summary, rows = Summary("", staged.counts), self.corpus.texts(staged)
        if summary.rows and not (summary.scored or self.before or rows.has_any(work.database)):
            raise StsError(f"no row can be compared ({summary.listed}). Check the detected layout.")
        rows, others = rows if call.keep == "first" else rows.by_rank(work.database), None
        if call.against:
            theirs = against.staged(work, "against", criteria)
            summary.warnings = warn_if_unread(Summary("", theirs.counts))
            others = against.texts(theirs) if against.readers else rows.emptied
        return Search(work, criteria, rows, others, progress=self.progress), staged, summary

    def result(self, summary: Summary, found: Found | None = None, **counts: Any) -> Result:
        warnings = [*self.warnings, *summary.warnings]
        if found:
            warnings += found.warnings
            counts["set_aside"] = found.shared
        summary = replace(summary, model=self.signature["model"], warnings=warnings)
        return summary.to_dict() | counts | ({"judge": self.judge} if self.judge else {})

    def record(self, result: Result) -> Record:
        call, growth = self.run.call, self.growth
        files = {source.name: FileState() for source in (*self.sources, *self.others)}
        return Record(
            self.signature,
            call.scorer.languages,
            files=growth.files(self.sources) if growth and self.outputs.has_table else files,
            results={call.job: result},
            judges=growth.judges if growth else [self.judge] * bool(self.judge),
            generation=self.before.generation if self.before else uuid.uuid4().hex,
        )

    def report(self, page: Callable[[], str]) -> None:
        """Before the rows are written, since a table would not take them a second time."""
        if name := self.run.call.report:
            self.progress.begin("writing the report")
            _files.write_bytes(name, page().encode())
            log.info("Wrote %s", name)

    def write_beside(self, name: str, pairs: Rows) -> None:
        record = Record(self.signature, a="sentence1", b="sentence2", results={"mine": {}})
        self.beside[name].write([pairs], [record], {})
        log.info("Wrote %s pairs to %s.", f"{pairs.size:,}", name)

    def schemas(self, added: pa.Schema) -> list[pa.Schema]:
        """Gives those of the kept and the removed rows. A table has no order, so it has places."""
        corpus, targets = self.corpus, self.outputs.targets
        kept = pa.schema([*corpus.columns, *([*PLACE, RAW, ROW] if targets[0].table else [])])
        schemas = [kept, pa.schema([*corpus.common.columns, *PLACE, *added, RAW, ROW])]
        for target, schema, is_whole in zip(targets, schemas, (True, False), strict=False):
            check_fits(target.format, 0, schema.names, corpus.origin(is_whole))
        return schemas

    def divide(self, marked: Marked, added: pa.Schema, record: Record, a: str) -> Outcome:
        """Writes the marked rows as the removed ones. `a` is what their sts_match matched."""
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
        (result,) = record.results.values()
        result = result | self.outputs.write(rows, records, result)
        return Outcome(result, is_behind=bool(self.growth and self.growth.is_behind))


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
        sources = growth.new(find_inputs(stack, call.inputs, options, growth.had, growth.place))
        writing = growth.writing
    else:
        sources = find_inputs(stack, call.inputs, options)
    read = [*call.inputs, *call.against], [*sources, *others]
    outputs = stack.enter_context(Outputs(engine, writing, *read, bool(growth and growth.goes_on)))
    lists = [name for name in (call.review, call.conflicts) if name]
    check_apart([name for name in (*writing.names, *lists) if name])
    each = {name: call.writing._replace(names=[name], format=None) for name in lists}
    beside = {name: stack.enter_context(Outputs(engine, w, *read)) for name, w in each.items()}
    if call.report:
        check_page(call.report, [*read[0], *writing.names])
    naming = Naming.IN_TABLE if outputs.has_table else Naming.BESIDE_SCORES
    chosen = {"group": call.group, "label": call.label, "keep": call.keep}
    before = growth.before if growth else None
    corpus = open_corpus(
        engine, sources, options, naming, before, prepare, call.job != "split", chosen
    )
    warnings = [text for reader in corpus.readers for text in reader.warnings]
    warnings += growth.warn_if_the_judge_is_new() if growth and sources else []
    progress = stack.enter_context(Progress())
    return Curating(
        run, signature, judge, corpus, sources, others, outputs, beside, growth, warnings, progress
    )
