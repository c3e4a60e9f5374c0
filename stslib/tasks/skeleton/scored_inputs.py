"""Any input as scored pairs. Files are read into a job's folder, and scored if they are not yet."""

import contextlib
import functools
import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming
from stslib.corpus.inputs import CommonSchema, common_form, common_schema, is_empty
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import storable_schema
from stslib.corpus.writing.writers import Origin
from stslib.model import load, scorer_of
from stslib.models.names import model_to_go_on_with
from stslib.models.scorer import Scorer
from stslib.pipeline.checks import refuse_if_broken, warn_if_unfamiliar
from stslib.pipeline.engine import Broadcast, Engine
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.staged import NUMBER, Inputs, Staged, stage
from stslib.pipeline.summary import MAX_ERROR_RATE, Summary
from stslib.pipeline.task import NOTES, table_schema, with_added
from stslib.pipeline.workspace import Checkpoints
from stslib.tables.input_files import FileState, InputFiles
from stslib.tables.record import Record
from stslib.tables.scored import Scored
from stslib.tables.table import Table

# Our columns' types, which a text file has lost.
_TYPES = dict.fromkeys(
    ("sts_score", "sts_label", "sts_low", "sts_high", "sts_confidence"), pa.float64()
)
_TYPES |= dict.fromkeys(("sts_position", "sts_match_position", "sts_best"), pa.int64())
_TYPES |= dict.fromkeys(("sts_error", "sts_raw", "sts_source"), pa.string())


class ScoredInputs:
    """`schema` and `record` are known on creation, and the rows are read by `open`."""

    def __init__(
        self,
        stack: contextlib.ExitStack,
        engine: Engine,
        sources: Sequence[Source],
        options: ReadOptions,
        model: str | None,
        default_model: str = "default",
        for_delta: bool = False,
    ) -> None:
        self._stack = stack
        self._engine = engine
        self._options = options
        self._model = model
        self.name = ", ".join(source.base_name for source in sources[:3]) + "..." * (
            len(sources) > 3
        )
        self.staged: Staged | None = None
        self.origin: Origin | None = None
        self._view = None
        self._readers = list[Reader]()
        self.is_scored = True
        if len(sources) == 1 and sources[0].kind in ("delta", "catalog"):
            self.name = sources[0].location
            self.record = Table(sources[0].location, engine).record
            view = self.database.open(self.name)
            if "sts_score" in view.schema.names and not any(asdict(options).values()):
                self._view = view
                if model and not self.record.trained:  # a table from before records had that
                    self.record.trained = self.scorer.trained
                self.schema = _marked_as_recorded(view.schema, self.record)
                return
        self._readers = open_inputs(engine, sources, replace(options, verbatim=True))
        if not self._readers:
            raise is_empty([self.name])
        naming = Naming.IN_TABLE if for_delta else Naming.BESIDE_SCORES
        self.is_scored = all("sts_score" in reader.schema.names for reader in self._readers)
        self._common = common = common_schema(self._readers, naming, None, True, not self.is_scored)
        self.record = Record(
            files=InputFiles({reader.source.name: FileState() for reader in self._readers})
        )
        self.record.a, self.record.b, *self.record.more = common.sentences.names
        if model or not self.is_scored:
            self._model = model or default_model
            self.record.signature = self.scorer.signature
            self.record.languages = self.scorer.languages
            self.record.trained = self.scorer.trained
        if self.is_scored:
            own = [field.with_name(_as_given(field.name)) for field in common.columns]
            self.schema = pa.schema(f.with_type(_TYPES.get(f.name, f.type)) for f in own)
        else:
            self._maker = self.scorer.for_references() if common.has_references else self.scorer
            self.schema = table_schema(common, self._maker)
            refuse_if_broken(self._readers, common, self._maker, MAX_ERROR_RATE)
        self.record.set_columns(self.schema)
        self.origin = (form := common_form(self._readers)) and Origin(form, self.is_scored)

    @functools.cached_property
    def database(self) -> Any:
        return self._stack.enter_context(self._engine.database())

    @functools.cached_property
    def scorer(self) -> Scorer:
        """The one that gave the scores."""
        began, signature = self.record.model, self.record.signature
        folder = self.record.trained.get("folder")
        named = self._model or (folder if folder and _files.exists(folder) else None)
        if named or began.shipped or not began.hash:
            loaded = load(model_to_go_on_with(named, began))
            if began.hash in ("", loaded.hash):
                return scorer_of(
                    loaded, signature.get("dataset"), threshold=signature.get("threshold")
                )
        raise StsError(
            f"this needs the table's own model ({' '.join(began)}). Give its folder with --model."
        )

    def workspace(self, folder: str) -> Checkpoints:
        if not hasattr(self, "_work"):
            self._work = Checkpoints(self._engine, self.database, folder, uuid.uuid4())
        return self._work

    def open(self, folder: Callable[[], str]) -> Scored:
        if self._view:
            return Scored(self.name, self.record, self.database, self._view)
        work = self.workspace(folder())
        common = self._common
        notes = (
            field
            for field in [*NOTES, pa.field("sts_error", pa.string())]
            if field.name not in self.schema.names
        )
        schema = pa.schema([*self.schema, *notes])
        if self.is_scored:
            change: Any = _as_scored
        else:
            sent = work.broadcast(self._maker, (self._maker.signature, self._maker.schema.names))
            change = functools.partial(_scored, common, sent)
        inputs = Inputs(self._readers, common, self._options.limit, schema)
        self.staged = stage(work, "rows", inputs, change)
        if not self.is_scored:
            summary = Summary("", self.staged.counts)
            summary.check(MAX_ERROR_RATE, self.name, is_whole=True)
            if first := next(common.read(self._readers[0]), None):
                warn_if_unfamiliar(self._maker.inspect(*common.sides(first)), summary.rows)
        view = self.staged.view(storable_schema(schema).append(NUMBER))
        return Scored(self.name, self.record, self.database, view)


def _scored(common: CommonSchema, maker: Broadcast, batch: pa.RecordBatch) -> pa.RecordBatch:
    return with_added(batch, common, maker.open(), maker.threads)


def _as_scored(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The file's own notes stand in place of its reader's, but for a row that is broken."""
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    for name in sorted((n for n in columns if n.startswith("sts_previous_")), key=len):
        given = _as_given(name)
        values = columns.pop(name)
        values = _typed(values, _TYPES[given], given) if given in _TYPES else values
        is_note = given in ("sts_error", "sts_raw")
        columns[given] = pc.coalesce(columns[given], values) if is_note else values
    return pa.RecordBatch.from_pydict(columns)


def _typed(values: pa.Array, kind: pa.DataType, name: str) -> pa.Array:
    if values.type != pa.string():
        return values.cast(kind)
    texts = pc.if_else(pc.equal(values, ""), None, values)
    try:
        return texts if kind == pa.string() else pc.replace_substring(texts, ",", ".").cast(kind)
    except pa.ArrowInvalid as error:
        raise StsError(
            f"the column {name} does not hold numbers: {error}. Score the pairs again."
        ) from None


def _as_given(name: str) -> str:
    return re.sub("^sts_previous_", "sts_", name)


def _marked_as_recorded(schema: pa.Schema, record: Record) -> pa.Schema:
    """Delta's own schema does not say which columns hold JSON."""
    marks = {field.name: field.metadata for field in record.common.columns} if record.common else {}
    return pa.schema(field.with_metadata(marks.get(field.name) or {}) for field in schema)
