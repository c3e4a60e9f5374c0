"""What the commands that search have in common: from their inputs to a `Search`."""

import contextlib
import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming, find_column
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.inputs import CommonSchema, common_form, common_schema
from stslib.corpus.others import GROUP, open_others
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.types import DERIVED
from stslib.corpus.writing.writers import Origin
from stslib.curate.export import Outputs, Writing
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.search import Search
from stslib.curate.search.texts import Texts, errors_of
from stslib.models.foreign import warn_if_foreign
from stslib.pipeline.engine import Engine, Sent
from stslib.pipeline.inputs import find_inputs, identity, open_inputs
from stslib.pipeline.record import FileState, Record
from stslib.pipeline.staged import NUMBER, Staged, stage
from stslib.pipeline.summary import Summary
from stslib.pipeline.workspace import Checkpoints
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

PLACE = [pa.field("sts_source", pa.string()), pa.field("sts_position", pa.int64())]
RAW, ERROR = pa.field("sts_raw", pa.string()), pa.field("sts_error", pa.string())
_EMPTY = CommonSchema(
    pa.schema([("text", pa.string())]), Sentences("text", "", is_pair=False), Naming.AS_GIVEN
)


@dataclass(frozen=True)
class Corpus:
    readers: list[Reader]
    common: CommonSchema
    group: str | None
    limit: int | None

    @classmethod
    def of(
        cls, readers: list[Reader], naming: Naming, group: str | None, limit: int | None
    ) -> "Corpus":
        if not readers:
            return cls([], _EMPTY, None, None)
        common = common_schema(readers, naming, keeps_types=True)
        group = group and find_column(group, common.columns.names, readers[0].source.base_name)
        return cls(readers, common, group, limit)

    @property
    def columns(self) -> list[pa.Field]:
        """The rows' own."""
        return [field for field in self.common.columns if field.metadata != DERIVED]

    def origin(self, is_whole: bool) -> Origin | None:
        return (form := common_form(self.readers)) and Origin(form, is_whole)

    def staged(self, work: Checkpoints, name: str, criteria: Criteria) -> Staged:
        sent = work.send(criteria, criteria.signature)
        change = functools.partial(_with_errors, self.common.sentences.names, sent)
        schema = pa.schema([*self.common.columns, *PLACE, RAW, ERROR])
        return stage(work, name, self.readers, self.common, self.limit, change, schema)

    def texts(self, staged: Staged) -> Texts:
        names = self.common.sentences.names
        columns = {name: pa.field(name, pa.string()) for name in names}
        columns |= {self.group: self.common.columns.field(self.group)} if self.group else {}
        view = staged.view(pa.schema([*columns.values(), *PLACE, ERROR, NUMBER]))
        return Texts.of(view, names, self.group)


class Searching(contextlib.ExitStack):
    """Whatever can be refused is refused by `open`."""

    def __init__(self, engine: Engine, criteria: Criteria) -> None:
        super().__init__()
        self.engine, self.criteria = engine, criteria

    def open(
        self,
        inputs: Sequence[str],
        against: Sequence[str],
        options: TextOptions,
        group: str | None,
        writing: Writing,
    ) -> "Searching":
        own, others = (find_inputs(self, names, options) for names in (inputs, against))
        self.outputs = self.enter_context(
            Outputs(self.engine, writing, [*inputs, *against], own + others)
        )
        naming = Naming.IN_TABLE if self.outputs.has_table else Naming.BESIDE_SCORES
        readers = open_inputs(self.engine, own, options)
        self.corpus, self.against = Corpus.of(readers, naming, group, options.limit), None
        if against:
            self.against = self._others(others, options, group)
        self._settings = list(map(identity, own + others)), options, group, naming, len(own)
        return self

    def _others(self, sources: Any, options: TextOptions, group: str | None) -> Corpus:
        """Their layout is their own. Beside one text, any column of sentences will do."""
        names, opening = (
            self.corpus.common.sentences.names,
            functools.partial(open_inputs, self.engine),
        )
        layout = options.layout if options.layout in ("lines", "documents") else None
        theirs = TextOptions(
            text=tuple(names), roles=options.roles, encoding=options.encoding, layout=layout
        )
        if len(names) > 1:
            return Corpus.of(opening(sources, theirs), Naming.BESIDE_SCORES, group, None)
        readers = open_others(sources, opening, theirs, group)
        return Corpus.of(readers, Naming.BESIDE_SCORES, group and GROUP, None)

    def begin(self, schemas: Sequence[pa.Schema]) -> Search:
        """Reads the rows. The work is kept beside the first output until this context ends."""
        folder, criteria = self.outputs.claim(schemas, is_resumable=True), self.criteria
        database, progress = (
            self.enter_context(self.engine.database()),
            self.enter_context(Progress()),
        )
        work = Checkpoints(self.engine, database, folder, (self._settings, criteria.signature))
        progress.begin("reading")
        self.staged = self.corpus.staged(work, "rows", criteria)
        self.summary = summary = Summary(criteria.signature["model"], self.staged.counts)
        if (
            summary.rows
            and not summary.scored
            and not any("text over" in e for e in summary.errors)
        ):
            raise StsError(f"no row can be compared ({summary.listed}). Check the detected layout.")
        summary.warnings = [text for reader in self.corpus.readers for text in reader.warnings]
        self.search = Search(work, criteria, self.corpus.texts(self.staged), progress=progress)
        if self.against:
            staged = self.against.staged(work, "against", criteria)
            summary.warnings += _warn_if_unread(Summary("", staged.counts))
            texts = self.against.texts(staged)
            self.search.others = (
                texts
                if self.against.readers
                else self.search.rows._replace(
                    query=f"(SELECT * FROM {self.search.rows.query} WHERE false)"
                )
            )
        return self.search

    def result(self, job: str, **counts: Any) -> tuple[dict[str, Any], Record]:
        """The summary, and the record for a table."""
        summary, criteria = self.summary, self.criteria
        summary.warnings += warn_if_foreign(self.search.languages, summary.rows)
        result = summary.to_dict() | counts | {"set_aside": self.search.shared}
        corpora = (corpus for corpus in (self.corpus, self.against) if corpus)
        files = {r.source.name: FileState() for corpus in corpora for r in corpus.readers}
        record = Record(
            criteria.signature, criteria.scorer.languages, files=files, results={job: result}
        )
        return result, record


def _with_errors(names: list[str], criteria: Sent, batch: pa.RecordBatch) -> pa.RecordBatch:
    errors = errors_of(criteria.open().scorer, *(as_texts(batch[name]) for name in names))
    place = batch.schema.get_field_index(ERROR.name)
    return batch.set_column(place, ERROR, pc.coalesce(batch[place], errors))


def _warn_if_unread(against: Summary) -> list[str]:
    """A row that is not read cannot show a leak."""
    unread = {
        e: n for e, n in against.errors.items() if e not in ("missing sentence", "empty sentence")
    }
    if not against.rows:
        warning = "the corpus of --against is empty, so nothing can match."
    elif unread:
        warning = f"some rows of --against were not compared in full ({against.listed})."
    else:
        return []
    log.warning(warning)
    return [warning]
