"""Inputs of texts, opened, and then staged as numbered rows."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.detection.columns import Naming, plain
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.inputs import CommonSchema, common_form, common_schema
from stslib.corpus.others import GROUP, open_others
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import DERIVED
from stslib.corpus.writing.writers import Origin
from stslib.curate.comparing import NOTES, Comparing
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.texts import Texts
from stslib.pipeline.engine import Engine, Sent
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.staged import NUMBER, PLACE, Staged, stage
from stslib.pipeline.summary import Summary
from stslib.pipeline.workspace import Checkpoints

log = logging.getLogger(__name__)

RAW, ERROR = pa.field("sts_raw", pa.string()), pa.field("sts_error", pa.string())
_SCOPE_AND_RANK = list(NOTES)[:2]
_EMPTY = CommonSchema(
    pa.schema([("text", pa.string())]), Sentences("text", "", is_pair=False), Naming.AS_GIVEN
)


@dataclass(frozen=True)
class Corpus:
    readers: list[Reader]
    common: CommonSchema
    comparing: Comparing
    limit: int | None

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

    def others(self, engine: Engine, sources: Sequence[Source], options: TextOptions) -> "Corpus":
        """To compare these rows with. Beside one text, any column of sentences will do."""
        names, opening = self.comparing.texts, functools.partial(open_inputs, engine)
        theirs, group = options_for_others(options, names), self.comparing.group
        if len(names) > 1:
            return Corpus.of(opening(sources, theirs), Naming.BESIDE_SCORES, group=group)
        readers = open_others(sources, opening, theirs, group)
        return Corpus.of(readers, Naming.BESIDE_SCORES, group=group and GROUP)

    @property
    def columns(self) -> list[pa.Field]:
        """The rows' own."""
        return [field for field in self.common.columns if field.metadata != DERIVED]

    @property
    def schema(self) -> pa.Schema:
        """As they are staged."""
        return pa.schema([*self.common.columns, *PLACE, RAW, ERROR])

    def origin(self, is_whole: bool) -> Origin | None:
        return (form := common_form(self.readers)) and Origin(form, is_whole)

    def staged(self, work: Checkpoints, name: str, criteria: Criteria) -> Staged:
        sent = work.send(criteria, criteria.signature)
        change = functools.partial(_with_notes, self.comparing, sent)
        schema = pa.schema([*self.schema, *_SCOPE_AND_RANK])
        return stage(work, name, self.readers, self.common, self.limit, change, schema)

    def texts(self, staged: Staged) -> Texts:
        texts = [pa.field(name, pa.string()) for name in self.comparing.texts]
        view = staged.view(pa.schema([*texts, *PLACE, *NOTES, NUMBER]))
        return Texts.of(view, self.comparing.texts)._replace(shifts=staged.shifts)


def alike(readers: list[Reader], found: Sentences | None) -> list[Reader]:
    """Each file has had its content detected. They all take the first one's texts, or these."""
    notes: dict[str, bool] = {}
    for reader in readers:
        notes = {
            name: name in (reader.sentences.notes or ()) for name in reader.schema.names
        } | notes
    if not readers or readers[0].sentences.notes is None:
        return readers
    texts = (found or readers[0].sentences).names
    noted = tuple(name for name, is_noted in notes.items() if is_noted)

    def sentences(reader: Reader) -> Sentences:
        own = {plain(name): name for name in reader.schema.names}
        names = [
            name if name in reader.schema.names else own.get(plain(name), name) for name in texts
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
    """With what the search needs of each row. The reader's error comes first."""
    notes = comparing.rows(criteria.open().scorer, batch)
    place = batch.schema.get_field_index(ERROR.name)
    batch = batch.set_column(place, ERROR, pc.coalesce(batch[place], notes[ERROR.name]))
    for field in _SCOPE_AND_RANK:
        batch = batch.append_column(field, notes[field.name])
    return batch
