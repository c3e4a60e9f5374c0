"""Runs a job: opens its inputs and outputs, plans the steps, and has each worked and written."""

import contextlib
import logging
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

from stslib import _files
from stslib._progress import Progress
from stslib._warnings import collected_warnings, warn
from stslib.corpus.detection.columns import Naming
from stslib.corpus.sources.locations import Source
from stslib.corpus.writing.writers import check_fits
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import find_inputs
from stslib.pipeline.summary import QUOTING, Summary
from stslib.pipeline.workspace import Checkpoints
from stslib.reports.page import check_page
from stslib.tables.executor import Update, execute, record_of
from stslib.tables.index import IndexFiles
from stslib.tables.input_files import FileState, InputFiles
from stslib.tables.input_tables import check_has_table
from stslib.tables.listing import Listing
from stslib.tables.outputs import Outputs, Reads, check_apart
from stslib.tables.receipt import identity
from stslib.tables.record import Record
from stslib.tables.resuming import Destination, judges_after, resumed, warn_if_the_judge_is_new
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import open_corpus
from stslib.tasks.skeleton.job import Job, Product, Result
from stslib.tasks.skeleton.run import Run

log = logging.getLogger(__name__)

_ADDED_UP = ("rows", "scored", "kept", "removed", "copies", "verbatim", "likely")  # over the steps


class Outcome(NamedTuple):
    result: Result
    is_written: bool  # or else the tables were up to date


def run_job(engine: Engine, job: Job, call: Call) -> Outcome:
    with contextlib.ExitStack() as stack, collected_warnings() as warnings:
        others = find_inputs(stack, call.against, call.reading)
        job = job.ready(engine, call, others)
        signature = _signature(job, call, others)
        follows_changes = job.follows_changes and call.reading.limit is None  # a trial does not
        if follows_changes:
            destination = resumed(engine, call.writing, job.name, signature, job.judge_name)
        else:
            destination = Destination(call.writing, call.writing.targets(engine))
        sources = _find_sources(stack, call, destination)
        job, call = job.with_columns(engine, call, sources, others)
        steps = _Steps(engine, job, call, others, signature, destination, follows_changes)
        results = execute(destination.tables, sources, steps.apply)
        result = reduce(_added_up, results) if results else steps.nothing_done()
        return Outcome(result | {"warnings": warnings}, bool(results))


def _signature(job: Job, call: Call, others: Sequence[Source]) -> dict[str, Any]:
    """The settings that a later run must have too, if it is to go on with the outputs."""
    return {
        "model": job.scorer.signature["model"],
        **job.settings(call, others),
        "group": ", ".join(call.columns.groups) or None,
        "role": call.reading.roles,
        "limit": call.reading.limit,
        **{
            f"against_{name}": v
            for name, v in asdict(call.reading.against).items()
            if v is not None
        },
    }


def _find_sources(
    stack: contextlib.ExitStack, call: Call, destination: Destination
) -> list[Source]:
    """A file that a table has rows of may be gone. The table itself is never among the inputs."""
    before = record_of(destination.tables)
    own_place = destination.tables[0].location if before.columns else ""
    found = find_inputs(stack, call.inputs, call.reading, before.files.had, own_place)
    sources = [call.batch] if call.batch else found
    destination.check_has_inputs(sources)
    check_has_table(sources, call.key)
    return sources


def _added_up(earlier: Result, later: Result) -> Result:
    return (
        earlier
        | later
        | {name: earlier[name] + later[name] for name in _ADDED_UP if name in earlier}
    )


@dataclass(frozen=True)
class _Steps:
    """What all the steps of one call have in common."""

    engine: Engine
    job: Job
    call: Call
    others: Sequence[Source]
    signature: dict[str, Any]
    destination: Destination
    follows_changes: bool

    def apply(self, update: Update) -> Result:
        with contextlib.ExitStack() as stack:
            outputs, lists = self._open_outputs(stack, update)
            run = self._open(stack, update, outputs)
            product = self.job.work(run)
            result = self._result(product.read.counts, product.counts)
            return result | self._write(run, product, result, outputs, lists)

    def nothing_done(self) -> Result:
        if unwritten := ", ".join(filter(None, (*self.call.lists, self.call.report))):
            warn(
                f"{unwritten} was not written, since it is about a run's new rows. "
                "For one about all of them, run this with another -o."
            )
        return self._result(Counter(), self.job.counts_of_nothing)

    def _open_outputs(
        self, stack: contextlib.ExitStack, update: Update
    ) -> tuple[Outputs, dict[str, Listing]]:
        """Refuses, before any work, an output that could not be written."""
        call, (options, targets, *_) = self.call, self.destination
        reads = Reads([*call.inputs, *call.against], [*update.step.inputs, *self.others])
        outputs = Outputs(self.engine, options, targets, reads, appends=bool(update.tables))
        stack.enter_context(outputs)
        check_apart([name for name in (*options.names, *call.lists) if name])
        lists = {
            name: stack.enter_context(Listing(self.engine, name, call.writing, reads))
            for name in call.lists
        }
        if call.report:
            check_page(call.report, [*reads.names, *options.names])
        return outputs, lists

    def _open(self, stack: contextlib.ExitStack, update: Update, outputs: Outputs) -> Run:
        """Opens the inputs, claims the outputs, and makes a workspace beside the first of those."""
        engine, job, call = self.engine, self.job, self.call
        naming = Naming.IN_TABLE if outputs.has_table else Naming.BESIDE_SCORES
        corpus, order = open_corpus(
            engine, call, update, naming, partial(job.prepared, call), job.logs_renames
        )
        if update.tables and update.step.inputs:
            warn_if_the_judge_is_new(update.tables[0], job.judge_name)
        others = job.open_others(engine, call, self.others, corpus)
        shapes = job.shapes(corpus, others, outputs.targets)
        for shape in shapes:
            check_fits(shape.target.format, 0, shape.schema.names, shape.origin)

        progress = stack.enter_context(Progress())
        schemas = [shape.schema for shape in shapes]
        folder = outputs.claim(schemas, is_resumable=True)
        update.widen(schemas)
        inputs = [list(map(identity, some)) for some in (update.step.inputs, self.others)]
        settings = inputs, call.reading, self.signature, job.judge_name, order, update.fingerprint
        work = Checkpoints(engine, stack.enter_context(engine.database()), folder, settings)
        return Run(call, update, corpus, order, others, shapes, work, progress)

    def _result(self, read: Counter[str], counts: Result) -> Result:
        judge = {"judge": self.job.judge_name} if self.job.judge_name else {}
        return Summary(self.signature["model"], read).to_dict() | counts | judge

    def _write(
        self,
        run: Run,
        product: Product,
        result: Result,
        outputs: Outputs,
        lists: dict[str, Listing],
    ) -> Result:
        """Gives what the writing adds to the result."""
        if self.call.report and product.page:  # first, as a table would not take the rows twice
            run.progress.begin("writing the report")
            _files.write_bytes(self.call.report, product.page(result).encode())
            log.info("Wrote %s", self.call.report)

        run.progress.begin("writing the outputs")
        history = {name: value for name, value in result.items() if name not in QUOTING}
        revision = product.revision
        records = self._records(run, product, history)
        added: Result = outputs.write(
            product.rows, records, history, revision.edits() if revision else ()
        )
        if revision and revision.changes.counts:
            added["changes"] = revision.changes.counts
        if table := outputs.targets[0].table:
            IndexFiles(table).tidy()

        for name, pairs in (
            (self.call.conflicts, product.conflicts),
            (self.call.review, product.review),
        ):
            if name and pairs:
                lists[name].write_pairs(pairs, self.signature)
        return added

    def _records(self, run: Run, product: Product, history: Result) -> list[Record]:
        """A record for each output. None has a row's text, since they must outlast an erasure."""
        before = run.update.before
        judge = self.job.judge_name
        record = Record(
            self.signature,
            self.job.scorer.languages,
            *product.pair,
            files=InputFiles(
                {s.name: FileState() for s in (*run.update.step.inputs, *self.others)}
            ),
            trained=self.job.scorer.trained,
            results={self.job.name: history},
            judges=judges_after(before, judge) if judge else [],
            generation=before.generation if before.columns else uuid.uuid4().hex,
            key=run.order.key,
            order_by=run.order.order_by,
        )
        if not self.job.follows_changes:
            return [record]
        run.corpus.describe_in(record, before)
        if self.follows_changes and any(shape.target.table for shape in run.shapes):
            run.update.add_inputs(record, run.corpus.readers)
            self.destination.describe_in(
                record, before, [*self.call.lists, self.call.report, self.call.summary]
            )
        index = product.index and product.index | {"edit_id": record.edit_id}
        kept = replace(
            record, signature=self.signature | {"output": "kept"}, a="", b="", index=index
        )
        return [kept, replace(record, signature=self.signature | {"output": "removed"})]
