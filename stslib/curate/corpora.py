"""Inputs of texts, opened, and then staged as numbered rows."""

import functools
import logging
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.detection.columns import Naming, find_column
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.inputs import CommonSchema, common_form, common_schema
from stslib.corpus.others import GROUP, open_others
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import DERIVED
from stslib.corpus.writing.writers import Origin
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.texts import Texts, errors_of
from stslib.pipeline.engine import Engine, Sent
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.staged import NUMBER, PLACE, Staged, stage
from stslib.pipeline.summary import Summary
from stslib.pipeline.workspace import Checkpoints
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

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
        cls,
        readers: list[Reader],
        naming: Naming,
        group: str | None,
        limit: int | None = None,
        fixed: CommonSchema | None = None,
    ) -> "Corpus":
        """`fixed` is the schema of a table that the rows will join."""
        if not (readers or fixed):
            return cls([], _EMPTY, None, None)
        common = common_schema(readers, naming, fixed, keeps_types=not fixed)
        name = readers[0].source.base_name if readers else "the table"
        return cls(readers, common, group and find_column(group, common.columns.names, name), limit)

    def others(self, engine: Engine, sources: Sequence[Source], options: TextOptions) -> "Corpus":
        """To compare these rows with. Beside one text, any column of sentences will do."""
        names, opening = self.common.sentences.names, functools.partial(open_inputs, engine)
        theirs = options_for_others(options, names)
        if len(names) > 1:
            return Corpus.of(opening(sources, theirs), Naming.BESIDE_SCORES, self.group)
        readers = open_others(sources, opening, theirs, self.group)
        return Corpus.of(readers, Naming.BESIDE_SCORES, self.group and GROUP)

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
        change = functools.partial(_with_errors, self.common.sentences.names, sent)
        return stage(work, name, self.readers, self.common, self.limit, change, self.schema)

    def texts(self, staged: Staged) -> Texts:
        names = self.common.sentences.names
        columns = {name: pa.field(name, pa.string()) for name in names}
        columns |= {self.group: self.common.columns.field(self.group)} if self.group else {}
        view = staged.view(pa.schema([*columns.values(), *PLACE, ERROR, NUMBER]))
        return Texts.of(view, names, self.group)._replace(shifts=staged.shifts)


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


def _with_errors(names: list[str], criteria: Sent, batch: pa.RecordBatch) -> pa.RecordBatch:
    errors = errors_of(criteria.open().scorer, *(as_texts(batch[name]) for name in names))
    place = batch.schema.get_field_index(ERROR.name)
    return batch.set_column(place, ERROR, pc.coalesce(batch[place], errors))
