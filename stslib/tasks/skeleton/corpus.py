"""A job's inputs once they are open: their readers, their columns, and which are compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from stslib.corpus.detection.columns import Naming, plain
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.documents import Documents
from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.inputs import CommonSchema, common_form, common_schema
from stslib.corpus.others import GROUP, open_others, options_for_others
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import storable_schema
from stslib.corpus.writing.writers import Origin
from stslib.pipeline.engine import Broadcast, Engine
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.staged import KNOWN_ROW, NUMBER, PLACE, RAW, Inputs, Staged, stage
from stslib.pipeline.workspace import Checkpoints
from stslib.search.criteria import Criteria
from stslib.search.rows import ERROR, SEARCH_NOTES, ColumnOptions, ComparedColumns
from stslib.search.texts import Texts
from stslib.tables.executor import Update
from stslib.tables.input_tables import column_named, is_table, own_columns
from stslib.tables.ordering import RowOrder
from stslib.tables.record import Record
from stslib.tasks.skeleton.call import Call

_EMPTY = CommonSchema(
    pa.schema([("text", pa.string())]), Sentences("text", "", is_pair=False), Naming.AS_GIVEN
)


@dataclass(frozen=True)
class Corpus:
    readers: list[Reader]
    common: CommonSchema
    compared: ComparedColumns
    limit: int | None = None
    are_documents: bool = False  # each file is one row

    @classmethod
    def of(
        cls,
        readers: list[Reader],
        naming: Naming,
        options: ColumnOptions,
        roles: Sequence[str] = (),
        fixed: CommonSchema | None = None,
        logs_renames: bool = True,
    ) -> "Corpus":
        """`fixed` is the schema of a table that the rows will join."""
        if not (readers or fixed):
            return cls([], _EMPTY, ComparedColumns(("text",)))
        common = common_schema(readers, naming, fixed, not fixed, logs_renames)
        name = readers[0].source.base_name if readers else "the table"
        return cls(
            readers,
            common,
            ComparedColumns.of(common.columns, common.sentences, name, roles, options),
        )

    def others(
        self,
        engine: Engine,
        sources: Sequence[Source],
        reading: TextOptions,
        key: str | None = None,
    ) -> "Corpus":
        """Opens a corpus to compare these rows with. Its rows carry the column `key`, as KEY."""
        wanted, groups = self.compared.wanted_of_others, self.compared.groups
        reading = options_for_others(reading, wanted)
        if wanted.takes_any:
            readers = open_others(
                sources, partial(open_inputs, engine), reading, next(iter(groups), None), key
            )
            groups = (GROUP,) if groups else ()
        else:
            readers = open_inputs(engine, sources, reading)
        return Corpus.of(readers, Naming.BESIDE_SCORES, ColumnOptions(groups))

    @property
    def columns(self) -> list[pa.Field]:
        """The rows' own columns, without those that were made from paths."""
        return list(own_columns(self.common))

    def origin(self, is_whole: bool) -> Origin | None:
        """The form that all of its files have, if any. Whole rows gain no column."""
        return (form := common_form(self.readers)) and Origin(form, is_whole)

    def describe_in(self, record: Record, before: Record) -> None:
        """Notes in a table's next record what later inputs must be read like."""
        if self.readers or before.columns:
            record.set_columns(storable_schema(self.common.columns))
        sentences = self.common.sentences
        record.texts = sentences.names
        record.notes = None if sentences.notes is None else list(sentences.notes)
        record.are_documents = self.are_documents

    def inputs(self, readers: Sequence[Reader]) -> Inputs:
        """Some of its rows, ready to be staged."""
        schema = pa.schema([*self.common.columns, *PLACE, RAW, ERROR])
        return Inputs(readers, self.common, self.limit, schema)

    def staged(
        self, work: Checkpoints, name: str, criteria: Criteria, readers: Sequence[Reader]
    ) -> tuple[Staged, Texts]:
        """Reads rows into the workspace. Gives them whole, and as a search sees them."""
        add_notes = partial(_with_notes, self.compared, criteria.broadcast(work))
        staged = stage(work, name, self.inputs(readers), add_notes, SEARCH_NOTES)
        texts = [pa.field(text, pa.string()) for text in self.compared.texts]
        view = staged.view(pa.schema([*texts, *PLACE, *SEARCH_NOTES, KNOWN_ROW, NUMBER]))
        return staged, Texts.of(view, self.compared.texts)._replace(shifts=staged.shifts)


def open_corpus(
    engine: Engine,
    call: Call,
    update: Update,
    naming: Naming,
    prepare: Callable[[Reader], Reader],
    logs_renames: bool,
) -> tuple[Corpus, RowOrder]:
    """Opens a step's inputs. A table that they are added to keeps its choice of texts and key."""
    before = update.before
    sources = update.step.inputs
    key, order_by = call.key or before.key, call.order_by or before.order_by
    keys = [name for name in (key, order_by) if name]  # they are no part of a row's content
    reading = _as_before(call.reading, before) if before.columns else call.reading
    readers = open_inputs(engine, sources, reading)
    are_documents = reading.layout == "documents" or any(isinstance(r, Documents) for r in readers)
    readers = _with_same_texts(list(map(prepare, readers)), before.texts, keys)
    fixed = _schema_of_table(before, readers, keys)

    present = {plain(name) for reader in readers for name in reader.schema.names}
    present |= set(map(plain, fixed.columns.names if fixed else ()))
    ignored = [name for name in [*keys, *["path"] * are_documents] if plain(name) in present]
    options = call.columns._replace(ignore=[*call.columns.ignore, *ignored])
    if order_by and options.keep == "first" and not all(map(is_table, sources)):
        options = options._replace(keep=f"min:{order_by}")  # a file's rows are ranked, not sorted
    corpus = Corpus.of(readers, naming, options, reading.roles, fixed, logs_renames)

    key = column_named(key, corpus.common, "--id")
    order_by = column_named(order_by, corpus.common, "--order-by")
    order = RowOrder(corpus.common, reading.roles, key, order_by, is_key_unique=not call.batch)
    return replace(corpus, limit=reading.limit, are_documents=are_documents), order


def _as_before(reading: TextOptions, before: Record) -> TextOptions:
    """Reads the texts that a table's earlier runs did."""
    were_named = bool(before.judges) and before.notes is None  # records without judges do not say
    return replace(
        reading,
        text=reading.text or tuple(before.texts),
        layout="documents" if before.are_documents else reading.layout,
        takes_content=reading.takes_content and not were_named,
    )


def _schema_of_table(before: Record, readers: list[Reader], keys: list[str]) -> CommonSchema | None:
    """A table's own columns and texts. Only a column that is new to it can become a note."""
    if not before.common:
        return None
    notes = readers[0].sentences.notes if readers else before.notes
    if notes is not None and before.notes is not None:
        known = set(map(plain, before.common.columns.names)) - set(map(plain, keys))
        notes = [*before.notes, *(name for name in notes if plain(name) not in known)]
    texts = Sentences.of(before.texts)
    texts = texts._replace(notes=None if notes is None else tuple(dict.fromkeys(notes)))
    return CommonSchema(before.common.columns, texts, Naming.IN_TABLE)


def _with_same_texts(readers: list[Reader], texts: list[str], keys: list[str]) -> list[Reader]:
    """Where each file's content was detected, all take these texts, or else the first file's."""
    if not readers or readers[0].sentences.notes is None:
        return readers
    is_note: dict[str, bool] = {}  # as the first file with that column has it
    for reader in readers:
        is_note = {n: n in (reader.sentences.notes or ()) for n in reader.schema.names} | is_note
    is_key = {name: plain(name) in map(plain, keys) for name in is_note}
    found = readers[0].sentences.names
    wanted = texts or [name for name in found if not is_key.get(name)] or found
    notes = tuple(name for name in is_note if is_note[name] or is_key[name])

    def sentences(reader: Reader) -> Sentences:
        own = {plain(name): name for name in reader.schema.names}
        names = [n if n in reader.schema.names else own.get(plain(n), n) for n in wanted]
        return Sentences.of(names)._replace(notes=notes)

    return [with_sentences(reader, sentences(reader)) for reader in readers]


def _with_notes(
    compared: ComparedColumns, criteria: Broadcast, batch: pa.RecordBatch
) -> pa.RecordBatch:
    """Adds what the search needs of each row."""
    notes = compared.rows(criteria.open().scorer, batch)
    batch = batch.drop_columns(ERROR.name)
    for column in (ERROR, *SEARCH_NOTES):
        batch = batch.append_column(column, notes[column.name])
    return batch
