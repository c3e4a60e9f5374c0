"""Reads the corpora of `mine` and `dedupe` into numbered rows, which SQL can see."""

import functools
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.detect import detect
from stslib.corpus.detection.columns import Naming, find_column
from stslib.corpus.formats.delta import open_delta
from stslib.corpus.inputs import CommonSchema, announce, common_schema, open_quotes
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source, find_sources, spooled
from stslib.curate.search.stages import Stages
from stslib.pipeline.checks import warn_of_open_quotes
from stslib.pipeline.engine import Database, Engine, Sent, View
from stslib.pipeline.parts import Part, write_part
from stslib.pipeline.pieces import Piece, first_rows
from stslib.pipeline.plan import Plan
from stslib.pipeline.record import digest
from stslib.pipeline.table_inputs import catalog_reader, new_rows
from stslib.text.pairs import as_texts

_NOTES = pa.schema(
    [
        ("sts_source", pa.string()),
        ("sts_position", pa.int64()),
        ("sts_raw", pa.string()),
        ("sts_error", pa.string()),
        ("sts_number", pa.int64()),  # grows with the rows' order
    ]
)
_ROWS_A_TASK = 1 << 36


@dataclass(frozen=True)
class Corpus:
    """Opened, so that a mistake shows before any work is done."""

    readers: list[Reader]
    common: CommonSchema | None  # None if the inputs are empty
    group: str | None
    options: TextOptions

    @classmethod
    def open(
        cls,
        engine: Engine,
        inputs: Sequence[str],
        options: TextOptions,
        group: str | None,
        naming: Naming,
        scratch: str,
    ) -> "Corpus":
        sources = [spooled(s, scratch) if s.kind == "pipe" else s for s in find_sources(inputs)]
        readers = detect([source for source in sources if source.kind != "catalog"], options)
        readers += [catalog_reader(engine, s, options) for s in sources if s.kind == "catalog"]
        announce(readers)
        if not readers:
            return cls([], None, None, options)
        common = common_schema(readers, naming)
        group = group and find_column(group, common.columns.names, readers[0].source.base_name)
        return cls(readers, common, group, options)

    @property
    def columns(self) -> pa.Schema:
        return self.common.columns if self.common else pa.schema([("text", pa.string())])

    @property
    def texts(self) -> list[str]:
        return self.common.sentences.names if self.common else ["text"]

    @property
    def identity(self) -> Any:
        """Changes whenever its rows may have."""
        return [_identity(each.source) for each in self.readers], self.options, self.group

    def rows(self, name: str, stages: Stages, database: Database, judge: Sent) -> "Rows":
        schema = pa.schema([*self.columns, *_NOTES])
        parts = stages.once(name, lambda: self._read(stages, judge, schema))
        return Rows(database, database.parts(parts, schema), self.texts, self.group)

    def _read(self, stages: Stages, judge: Sent, schema: pa.Schema) -> list[Part]:
        if not self.common:
            return []
        engine, limit, files = stages.engine, self.options.limit, list[Reader]()
        for reader in self.readers:
            is_file = reader.source.kind != "catalog"
            files += [reader] if is_file else new_rows(engine, reader, stages.folder, limit)
        files = files if limit is None else list(first_rows(files, limit))
        plan = Plan(engine, files, {}, stages.folder, None)
        shares = plan.shares([piece for step in plan.steps() for piece in step])
        task = functools.partial(_write, self.common, judge, schema, stages.prefix)
        parts = engine.map(task, list(enumerate(shares)), weight=plan.progress.total)
        warn_of_open_quotes(parts, {reader.source.name: reader for reader in files})
        return parts


@dataclass(frozen=True)
class Rows:
    database: Database
    view: View
    texts: list[str]
    group: str | None

    @property
    def sql(self) -> str:
        """The view's columns, and: n, source, place, error, g (the group), t0 and so on."""
        column = self.view.column
        notes = {"n": "sts_number", "source": "sts_source", "place": "sts_position"}
        named = [
            f"{column(name)} AS {alias}" for alias, name in (notes | {"error": "sts_error"}).items()
        ]
        group = f"CAST({column(self.group or '')} AS STRING)"
        if self.group and pa.types.is_floating(self.view.schema.field(self.group).type):
            group = (
                f"regexp_replace({group}, '[.]0$', '')"  # another file may have it as an integer
            )
        named += [f"coalesce({group}, '') AS g"]
        named += [f"{column(name)} AS t{n}" for n, name in enumerate(self.texts)]
        return f"(SELECT *, {', '.join(named)} FROM {self.view.name})"

    def errors(self) -> Counter[str]:
        """Rows by error, with "" for those that have none."""
        counted = f"SELECT coalesce(error, ''), count(*) FROM {self.sql} AS r GROUP BY 1"
        return Counter(dict(self.database.rows(counted)))


def _write(
    common: CommonSchema,
    judge: Sent,
    schema: pa.Schema,
    prefix: str,
    share: tuple[int, list[Piece]],
) -> Part:
    quotes: dict[str, int] = {}

    def batches() -> Iterator[pa.RecordBatch]:
        number = share[0] * _ROWS_A_TASK
        for batch in (batch for piece in share[1] for batch in piece.read(common)):
            texts = (as_texts(batch[name]) for name in common.sentences.names)
            errors = pc.coalesce(batch["sts_error"], *map(judge.open().scorer.text_errors, texts))
            numbers = pa.array(np.arange(number, number := number + len(batch)))
            quotes.update(open_quotes(batch) | quotes)
            own = batch.select(schema.names[:-2]).columns
            yield pa.record_batch([*own, errors, numbers], schema=schema)

    return replace(write_part(batches(), schema, prefix), open_quotes=quotes)


def _identity(source: Source) -> Any:
    if source.kind == "catalog":
        return uuid.uuid4()  # nothing says whether it has changed
    if source.kind == "delta":
        return source.name, open_delta(source.location).version()
    return digest(source) if source.is_piped else (source.name, source.size, source.modified)
