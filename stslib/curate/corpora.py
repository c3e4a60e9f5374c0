"""Inputs of texts, opened, and then staged as numbered rows."""

import functools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.columns import Naming, plain
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.documents import Documents
from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.inputs import CommonSchema, common_form, common_schema
from stslib.corpus.others import GROUP, open_others
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import DERIVED
from stslib.corpus.writing.writers import Origin
from stslib.curate.comparing import ERROR, NOTES, Comparing
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.texts import Texts
from stslib.pipeline.engine import Engine, Sent
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.record import Record
from stslib.pipeline.staged import KNOWN_ROW, NUMBER, PLACE, Inputs, Staged, stage
from stslib.pipeline.summary import Summary
from stslib.pipeline.workspace import Checkpoints

log = logging.getLogger(__name__)

RAW = pa.field("sts_raw", pa.string())
_EMPTY = CommonSchema(
    pa.schema([("text", pa.string())]), Sentences("text", "", is_pair=False), Naming.AS_GIVEN
)


@dataclass(frozen=True)
class Corpus:
    readers: list[Reader]
    common: CommonSchema
    comparing: Comparing
    limit: int | None
    are_documents: bool = False  # each file is one row

    @classmethod
    def of(
        cls,
        readers: list[Reader],
        naming: Naming,
        limit: int | None = None,
        fixed: CommonSchema | None = None,
        says_renamed: bool = True,
        **options: Any,
    ) -> "Corpus":
        """`fixed` is the schema of a table that the rows will join. `options` are Comparing's."""
        if not (readers or fixed):
            return cls([], _EMPTY, Comparing(("text",)), None)
        common = common_schema(readers, naming, fixed, not fixed, says_renamed)
        name = readers[0].source.base_name if readers else "the table"
        comparing = Comparing.of(common.columns, common.sentences, name, **options)
        return cls(readers, common, comparing, limit)

    def grouped_by(self, names: Sequence[str]) -> "Corpus":
        if not self.readers:
            return self
        given = names, self.common.columns, self.readers[0].source.base_name
        return replace(self, comparing=self.comparing.grouped_by(*given))

    def others(
        self,
        engine: Engine,
        sources: Sequence[Source],
        options: TextOptions,
        key: str | None = None,
    ) -> "Corpus":
        """To compare these rows with. Beside one text, any column of sentences will do."""
        names, opening = self.comparing.texts, functools.partial(open_inputs, engine)
        theirs, group = options_for_others(options, names), self.comparing.group
        if len(names) > 1:
            return Corpus.of(opening(sources, theirs), Naming.BESIDE_SCORES, group=group)
        readers = open_others(sources, opening, theirs, group, key)
        return Corpus.of(readers, Naming.BESIDE_SCORES, group=group and GROUP)

    @property
    def columns(self) -> list[pa.Field]:
        """The rows' own columns, without those that were made from paths."""
        return [field for field in self.common.columns if field.metadata != DERIVED]

    @property
    def schema(self) -> pa.Schema:
        """The rows' columns as they are staged."""
        return pa.schema([*self.common.columns, *PLACE, RAW, ERROR])

    def origin(self, is_whole: bool) -> Origin | None:
        return (form := common_form(self.readers)) and Origin(form, is_whole)

    def staged(
        self, work: Checkpoints, name: str, criteria: Criteria, readers: Sequence[Reader]
    ) -> Staged:
        change = functools.partial(_with_notes, self.comparing, criteria.sent(work))
        inputs = Inputs(readers, self.common, self.limit, self.schema)
        return stage(work, name, inputs, change, NOTES)

    def texts(self, staged: Staged) -> Texts:
        texts = [pa.field(name, pa.string()) for name in self.comparing.texts]
        view = staged.view(pa.schema([*texts, *PLACE, *NOTES, KNOWN_ROW, NUMBER]))
        return Texts.of(view, self.comparing.texts)._replace(shifts=staged.shifts)


def open_corpus(
    engine: Engine,
    sources: Sequence[Source],
    options: TextOptions,
    naming: Naming,
    before: Record | None,
    prepare: Callable[[Reader], Reader],
    says_renamed: bool,
    chosen: dict[str, Any],
    noted: Sequence[str] = (),
) -> Corpus:
    """A table that goes on, whose record is `before`, has its own texts and columns.

    The `noted` columns are no part of a row's content.
    """
    if before:
        # Before there was a judge, a table did not note whether its texts had been named.
        takes_content = options.takes_content and not (before.judges and before.notes is None)
        options = replace(
            options,
            text=options.text or tuple(before.texts),
            layout="documents" if before.are_documents else options.layout,
            takes_content=takes_content,
        )
    readers = open_inputs(engine, sources, options)
    are_documents = options.layout == "documents" or any(isinstance(r, Documents) for r in readers)
    readers = _alike(list(map(prepare, readers)), before.texts if before else None, noted)
    fixed = None
    if before and before.common:
        notes = readers[0].sentences.notes if readers else before.notes
        if notes is not None and before.notes is not None:  # only a new column is detected anew
            settled = set(map(plain, before.common.columns.names)) - set(map(plain, noted))
            notes = [*before.notes, *(name for name in notes if plain(name) not in settled)]
        texts = Sentences.of(before.texts)
        texts = texts._replace(notes=None if notes is None else tuple(dict.fromkeys(notes)))
        fixed = CommonSchema(before.common.columns, texts, Naming.IN_TABLE)
    names = {plain(name) for reader in readers for name in reader.schema.names}
    names |= set(map(plain, fixed.columns.names if fixed else ()))
    ignore = [*chosen["ignore"], *(name for name in noted if plain(name) in names)]
    ignore += ["path"] * (are_documents and "path" in names)
    chosen = chosen | {"roles": options.roles, "ignore": ignore}
    corpus = Corpus.of(readers, naming, options.limit, fixed, says_renamed, **chosen)
    return replace(corpus, are_documents=are_documents)


def _alike(readers: list[Reader], texts: list[str] | None, apart: Sequence[str]) -> list[Reader]:
    """Each file has had its content detected. They all take the first one's texts, or these."""
    notes: dict[str, bool] = {}
    for reader in readers:
        notes = {
            name: name in (reader.sentences.notes or ()) for name in reader.schema.names
        } | notes
    if not readers or readers[0].sentences.notes is None:
        return readers
    is_apart = {name: plain(name) in map(plain, apart) for name in notes}
    found = readers[0].sentences.names
    wanted = texts or [name for name in found if not is_apart.get(name)] or found
    noted = tuple(name for name, is_noted in notes.items() if is_noted or is_apart[name])

    def sentences(reader: Reader) -> Sentences:
        own = {plain(name): name for name in reader.schema.names}
        names = [
            name if name in reader.schema.names else own.get(plain(name), name) for name in wanted
        ]
        return Sentences.of(names)._replace(notes=noted)

    return [with_sentences(reader, sentences(reader)) for reader in readers]


def options_for_others(options: TextOptions, names: Sequence[str]) -> TextOptions:
    """Their layout is their own."""
    layout = options.layout if options.layout in ("lines", "documents") else None
    return TextOptions(
        text=tuple(names), roles=options.roles, encoding=options.encoding, layout=layout
    )


def warn_if_unread(against: Summary) -> list[str]:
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


def _with_notes(comparing: Comparing, criteria: Sent, batch: pa.RecordBatch) -> pa.RecordBatch:
    """Adds what the search needs of each row."""
    notes = comparing.rows(criteria.open().scorer, batch)
    batch = batch.drop_columns(ERROR.name)
    for field in (ERROR, *NOTES):
        batch = batch.append_column(field, notes[field.name])
    return batch
