"""What the commands on texts have in common: their inputs, their work and their outputs."""

import contextlib
import logging
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.documents import Documents
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import storable_schema
from stslib.corpus.writing.writers import check_fits
from stslib.curate.corpora import RAW, Corpus, alike, warn_if_unread
from stslib.curate.export import Outputs, Writing, check_apart
from stslib.curate.growth import ROLES, Growth
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.search import Search
from stslib.evaluation.templates import check_page
from stslib.models.foreign import warn_if_foreign
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import find_inputs, identity, open_inputs
from stslib.pipeline.record import FileState, Record
from stslib.pipeline.staged import PLACE, ROW, Marked, Staged
from stslib.pipeline.summary import Summary
from stslib.pipeline.workspace import Checkpoints

log = logging.getLogger(__name__)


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


class Curating(contextlib.ExitStack):
    """Whatever can be refused is refused by `open`."""

    def __init__(self, engine: Engine, call: Call) -> None:
        super().__init__()
        self.engine, self.call = engine, call
        self.growth: Growth | None = None
        self.summary = Summary(call.scorer.signature["model"])

    def find(self, names: Sequence[str]) -> list[Source]:
        return find_inputs(self, names, self.call.options)

    def open(
        self,
        settings: dict[str, Any],
        others: Sequence[Source] = (),
        judge: str = "",
        grows: bool = False,
        prepare: Callable[[Reader], Reader] = lambda reader: reader,
    ) -> None:
        """`settings` are the job's own. If it `grows`, a table that it wrote takes in new files."""
        call, options, writing = self.call, self.call.options, self.call.writing
        self.signature = {"model": self.summary.model, **settings}
        self.signature |= {"group": call.group, "role": options.roles, "limit": options.limit}
        self._judge = judge
        if grows and options.limit is None:  # a trial leaves files unfinished
            self.growth = growth = Growth(self.engine, writing, call.job, self.signature, judge)
            own = growth.new(find_inputs(self, call.inputs, options, growth.had, growth.place))
            writing = growth.writing
        else:
            own = self.find(call.inputs)
        read = [*call.inputs, *call.against], [*own, *others]
        goes_on = bool(self.growth and self.growth.goes_on)
        self.outputs = self.enter_context(Outputs(self.engine, writing, *read, goes_on))
        self._beside = self._outputs_beside(*read)
        if call.report:
            check_page(call.report, [*read[0], *writing.names])
        self.corpus = self._corpus_of(own, prepare)
        self.summary.warnings = [text for each in self.corpus.readers for text in each.warnings]
        self.summary.warnings += (
            self.growth.warn_if_the_judge_is_new() if self.growth and own else []
        )
        self.sources, self._others = own, others
        self._settings = list(map(identity, read[1])), len(own), options, self.signature, judge

    def _corpus_of(self, sources: Sequence[Source], prepare: Callable[[Reader], Reader]) -> Corpus:
        """A table that goes on has its own texts and columns."""
        call, options, before, fixed = self.call, self.call.options, self.before, None
        if before and before.common:
            # Before there was a judge, a table did not note whether its texts had been named.
            takes_content = options.takes_content and not (before.judges and before.notes is None)
            options = replace(
                options,
                text=() if takes_content else options.text or tuple(before.texts),
                layout="documents" if before.are_documents else options.layout,
                takes_content=takes_content,
            )
        readers = open_inputs(self.engine, sources, options)
        self._are_documents = options.layout == "documents"
        self._are_documents |= any(isinstance(reader, Documents) for reader in readers)
        readers = alike(list(map(prepare, readers)), Sentences.of(before.texts) if before else None)
        if before and before.common:
            found = readers[0].sentences.notes if readers else None
            notes = found if found is None or before.notes is None else tuple(before.notes)
            texts = Sentences.of(before.texts)._replace(notes=notes)
            fixed = CommonSchema(before.common.columns, texts, Naming.IN_TABLE)
        naming = Naming.IN_TABLE if self.outputs.has_table else Naming.BESIDE_SCORES
        chosen = {
            "roles": options.roles,
            "group": call.group,
            "label": call.label,
            "keep": call.keep,
        }
        return Corpus.of(readers, naming, options.limit, fixed, call.job != "split", **chosen)

    def _outputs_beside(
        self, inputs: Sequence[str], sources: Sequence[Source]
    ) -> dict[str, Outputs]:
        """For the lists of pairs that a run may write as well. Their endings give their formats."""
        names, writing = (
            [n for n in (self.call.review, self.call.conflicts) if n],
            self.call.writing,
        )
        if names:
            check_apart([name for name in (*writing.names, *names) if name])
        each = (writing._replace(names=[name], format=None) for name in names)
        return {
            w.names[0] or "": self.enter_context(Outputs(self.engine, w, inputs, sources))
            for w in each
        }

    def write_beside(self, lists: dict[str, Any]) -> None:
        """From the name of each such output to its rows."""
        for name, rows in lists.items():
            record = Record(self.signature, a="sentence1", b="sentence2", results={"mine": {}})
            self._beside[name].write([rows], [record], {})
            log.info("Wrote %s pairs to %s.", f"{rows.size:,}", name)

    @property
    def before(self) -> Record | None:
        return self.growth.before if self.growth else None

    @property
    def has_nothing_new(self) -> bool:
        return bool(self.before and not self.sources)

    def report(self, page: Callable[[], str]) -> None:
        """Before the rows are written, since a table would not take them a second time."""
        if self.call.report:
            self.progress.begin("writing the report")
            _files.write_bytes(self.call.report, page().encode())
            log.info("Wrote %s", self.call.report)

    def begin(self, schemas: Sequence[pa.Schema]) -> Checkpoints:
        """The work is kept beside the first output until this context ends."""
        folder = self.outputs.claim(schemas, is_resumable=True)
        database = self.enter_context(self.engine.database())
        self.progress = self.enter_context(Progress())
        before = self.before and (list(self.before.files), self.before.index)
        settings = self._settings, self.corpus.common.naming, before
        return Checkpoints(self.engine, database, folder, settings)

    def search(self, criteria: Criteria, schemas: Sequence[pa.Schema]) -> tuple[Search, Staged]:
        """Reads the rows, and those that they are to be compared with."""
        against = self.corpus.others(self.engine, self._others, self.call.options)
        work, summary = self.begin(schemas), self.summary
        self.progress.begin("reading")
        staged = self.corpus.staged(work, "rows", criteria)
        summary.counts, has_long = staged.counts, any("text over" in e for e in staged.counts)
        if summary.rows and not (summary.scored or has_long or self.before):
            raise StsError(f"no row can be compared ({summary.listed}). Check the detected layout.")
        rows = self.corpus.texts(staged)
        rows = rows if self.call.keep == "first" else rows.by_rank(work.database)
        search = Search(work, criteria, rows, progress=self.progress)
        if self.call.against:
            theirs = against.staged(work, "against", criteria)
            summary.warnings += warn_if_unread(Summary("", theirs.counts))
            search.others = against.texts(theirs) if against.readers else search.rows.emptied
        return search, staged

    def searched(self, search: Search, **counts: Any) -> dict[str, Any]:
        self.summary.warnings += warn_if_foreign(search.languages, self.summary.rows)
        return self.summary.to_dict() | counts | {"set_aside": search.shared} | self.judged

    @property
    def judged(self) -> dict[str, str]:
        return {"judge": self._judge} if self._judge else {}

    def record(self, result: dict[str, Any]) -> Record:
        named = {source.name: FileState() for source in (*self.sources, *self._others)}
        is_kept = self.growth and self.outputs.has_table
        files = self.growth.files(self.sources) if self.growth and is_kept else named
        languages, results = self.call.scorer.languages, {self.call.job: result}
        record = Record(self.signature, languages, files=files, results=results)
        record.judges = self.growth.judges if self.growth else [self._judge] * bool(self._judge)
        record.generation = self.before.generation if self.before else uuid.uuid4().hex
        return record

    def schemas(self, added: pa.Schema) -> list[pa.Schema]:
        """Of the kept rows and the removed. A table's rows have no order, so they keep places."""
        corpus, targets = self.corpus, self.outputs.targets
        kept = pa.schema([*corpus.columns, *([*PLACE, RAW, ROW] if targets[0].table else [])])
        schemas = [kept, pa.schema([*corpus.common.columns, *PLACE, *added, RAW, ROW])]
        for target, schema, is_whole in zip(targets, schemas, (True, False), strict=False):
            check_fits(target.format, 0, schema.names, corpus.origin(is_whole))
        return schemas

    def divide(self, marked: Marked, added: pa.Schema, record: Record, a: str) -> dict[str, Any]:
        """Writes the marked rows as the removed ones. `a` is what their sts_match matched."""
        corpus, first = self.corpus, self.outputs.targets[0]
        (kept, removed), (result,) = self.schemas(added), record.results.values()
        if not (first.table or first.takes(corpus.origin(True))) and marked.staged.has_raw_rows:
            kept = kept.append(RAW)
        if corpus.readers or self.before:
            record.fix_columns(storable_schema(corpus.common.columns))
        record.texts, record.are_documents = corpus.common.sentences.names, self._are_documents
        record.notes = None if (notes := corpus.common.sentences.notes) is None else list(notes)
        records = [replace(record, signature=self.signature | {"output": role}) for role in ROLES]
        records[1] = replace(records[1], a=a, b="sts_match", index={})
        self.progress.begin("writing")
        rows = (
            marked.rows(False, kept, corpus.origin(is_whole=True)),
            marked.rows(True, removed, corpus.origin(is_whole=False)),
        )
        return result | self.outputs.write(rows, records, result)
