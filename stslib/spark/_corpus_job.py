"""The resumable job that scores a corpus, or writes its features, into a Delta table."""

import logging
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.columns import Naming
from stslib.corpus.corpus import Shape, announce, shape_of
from stslib.corpus.detect import detect
from stslib.corpus.layout import Layout, ReadOptions
from stslib.corpus.pieces import Piece, first_rows, shares, weight_of
from stslib.corpus.sources import find_sources, spooled
from stslib.corpus.summary import KEPT_RAW, MAX_ERROR_RATE, SCORED, Summary
from stslib.models.familiarity import warn
from stslib.models.rows import Adder, refuse_if_broken
from stslib.spark._committers import OUTCOME
from stslib.spark._ledger import Ledger
from stslib.spark._steps import Steps
from stslib.spark._table import SparkSource, Table
from stslib.spark._table_inputs import catalog_layout, new_rows
from stslib.spark._udfs import with_added
from stslib.spark._workers import column, cores, one_task_each, plain_errors

log = logging.getLogger(__name__)

_NOTES = pa.schema(
    [("sts_source", pa.string()), ("sts_position", pa.int64()), ("sts_raw", pa.string())]
)
_SMALLEST_TASK = 1 << 19  # bytes
_INPUTS_IN_HISTORY = 100
_INSPECTED_PIECES = 4  # of each step


@dataclass
class CorpusJob:
    spark: SparkSource
    adder: Adder
    options: ReadOptions = field(default_factory=ReadOptions)
    overwrite: bool = False
    max_error_rate: float = MAX_ERROR_RATE
    committer: str | None = None
    step_bytes: int | None = None

    def run(self, inputs: Sequence[str], output: str) -> Summary:
        """Whatever can be refused is refused before Spark starts and before anything is written."""
        started = time.monotonic()
        summary = Summary(self.adder.signature["model"], details={"table": output, "commits": 0})
        with plain_errors(), tempfile.TemporaryDirectory() as scratch:
            table = Table(output, self.spark, self.committer)
            table.check_own(self.overwrite)
            signature = self.adder.signature | asdict(self.options)
            ledger = Ledger(signature)
            if table.record and not self.overwrite:
                ledger = Ledger.resume(table.record, signature, output)
            if layouts := self._unfinished(inputs, table, ledger, scratch):
                announce(layouts)
                shape = shape_of(layouts, Naming.IN_TABLE, ledger.shape)
                refuse_if_broken(layouts, shape, self.max_error_rate)
                schema = pa.schema([*shape.columns, *self.adder.schema, *_NOTES])
                with table.claimed(from_arrow_schema(schema)):
                    files = self._as_files(layouts, table, ledger)
                    self._score(files, shape, table, ledger, summary)
                    _files.remove(table.work_folder)
        summary.details["seconds"] = round(time.monotonic() - started, 1)
        return summary

    def _unfinished(
        self, inputs: Sequence[str], table: Table, ledger: Ledger, scratch: str
    ) -> list[Layout]:
        sources = find_sources(inputs, ledger.had, skip=table.location)
        if {table.location, table.name} & {source.location for source in sources}:
            raise StsError(
                f"{table.name} is both an input and the output. Choose another place with -o."
            )
        sources = ledger.unfinished(
            [spooled(s, scratch) if s.kind == "pipe" else s for s in sources], table.name
        )
        if ledger.columns and self.options.limit is not None:
            return []  # a trial is one step, so it is finished
        layouts = detect([source for source in sources if source.kind != "catalog"], self.options)
        layouts += [
            catalog_layout(self.spark(), source, self.options)
            for source in sources
            if source.kind == "catalog"
        ]
        if not layouts and not ledger.columns:
            raise StsError(f"{', '.join(inputs)} is empty. Give a file of sentence pairs.")
        return layouts

    def _as_files(self, layouts: list[Layout], table: Table, ledger: Ledger) -> list[Layout]:
        files, limit = [], self.options.limit
        for layout in layouts:
            if layout.source.kind in ("delta", "catalog"):
                folder = f"{table.work_folder}/{uuid.uuid4().hex}"
                was_read = layout.source.name in ledger.tables
                files += new_rows(self.spark(), layout, table, was_read, limit, folder)
            else:
                files.append(layout)
        return files if limit is None else list(first_rows(files, limit))

    def _score(
        self, layouts: list[Layout], shape: Shape, table: Table, ledger: Ledger, summary: Summary
    ) -> None:
        step_bytes = self.step_bytes if self.options.limit is None else 1 << 60
        steps = Steps(self.spark(), layouts, dict(ledger.progress), table.work_folder, step_bytes)
        last_of_file = {layout.source.location: layout for layout in layouts}
        seen = Counter[str]()
        with steps.progress:
            for pieces in steps:
                is_first = not ledger.columns
                if not (pieces or is_first):
                    continue
                rows_before = summary.rows
                ledger.fix(shape)
                ledger.advance(pieces, last_of_file)
                sample = self._inspect(pieces, shape)
                table.commit(
                    self._scored(pieces, shape),
                    ledger.record,
                    partial(self._describe, pieces, summary),
                    overwrite=is_first and table.exists,
                )
                summary.details["commits"] += 1
                steps.tidy(pieces)
                steps.progress.advance(weight_of(pieces), summary.rows - rows_before)
                seen += sample
        summary.warnings = warn(seen)

    def _scored(self, pieces: list[Piece], shape: Shape) -> DataFrame:
        spark, weight = self.spark(), weight_of(pieces)
        tasks = shares(pieces, min(cores(spark), 1 + weight // _SMALLEST_TASK))
        rows = one_task_each(
            spark,
            tasks,
            lambda some: chain.from_iterable(p.read(shape) for p in some),
            shape.schema,
        )
        error = F.coalesce("sts_error", "sts_added.sts_error")
        sound = F.when(F.isnull("sts_raw"), SCORED).otherwise(KEPT_RAW)
        return with_added(rows, shape.a, shape.b, self.adder).select(
            *map(column, shape.columns.names),
            *(f"sts_added.{name}" for name in self.adder.schema.names[:-1]),
            error.alias("sts_error"),
            *_NOTES.names,
            F.coalesce(error, sound).alias(OUTCOME),
        )

    def _inspect(self, pieces: list[Piece], shape: Shape) -> Counter[str]:
        """On the driver, which also compiles the kernels once, before the workers would."""
        sampled = pieces[:: 1 + len(pieces) // _INSPECTED_PIECES]
        batches = filter(None, (next(piece.read(shape), None) for piece in sampled))
        return sum(
            (self.adder.inspect(batch[shape.a], batch[shape.b]) for batch in batches),
            Counter[str](),
        )

    def _describe(
        self, pieces: list[Piece], summary: Summary, counts: Counter[str]
    ) -> dict[str, Any]:
        summary.outcomes += counts
        summary.check(self.max_error_rate, "this run")
        names = list(dict.fromkeys(piece.layout.source.name for piece in pieces))
        step = Summary(summary.model, counts).to_dict()
        counted = {key: step[key] for key in ("model", "rows", "scored", "errors")}
        return {**counted, "inputs": names[:_INPUTS_IN_HISTORY], "input_count": len(names)}
