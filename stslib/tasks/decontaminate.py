"""`decontaminate` removes the rows that hold a benchmark's item, word for word or reworded.

The benchmarks are broadcast. Each task looks for their items in its own rows, in a single pass.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.nested import with_sentences
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import has_text
from stslib.leaks.fields import row_texts
from stslib.leaks.finder import LEAK, NOTED, Finder
from stslib.leaks.reading import read_items
from stslib.pipeline.engine import Broadcast, Engine
from stslib.pipeline.sql import STRING, where
from stslib.pipeline.staged import KNOWN_ROW, NUMBER, RAW, stage
from stslib.reports.leaks_page import leaks_page
from stslib.search.criteria import GENEROUS, Criteria, Cuts
from stslib.tables.target import Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.job import Job, Product
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape, divided, kept_and_removed

log = logging.getLogger(__name__)

_EFFORT = 8  # times that of scoring as many bytes


@dataclass(frozen=True)
class Decontaminate(Job):
    cuts: Cuts
    item: Sequence[str] = ()  # the benchmarks' fields, unless they are to be detected
    items: pa.Table | None = None  # once they have been read

    name = "decontaminate"
    follows_changes = True
    counts_of_nothing = {"kept": 0, "removed": 0, "verbatim": 0, "benchmarks": {}}

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria.of(self.scorer, self.cuts, GENEROUS)

    @property
    def judge_name(self) -> str:
        return self.criteria.judge_name

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.criteria, self.items)

    def ready(self, engine: Engine, call: Call, others: Sequence[Source]) -> Job:
        return replace(self, items=read_items(engine, others, call.reading, self.item))

    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        return {
            "min_score": self.cuts.min_score,
            "min_confidence": self.cuts.min_confidence,
            "against": self.finder.identity[-1],
        }

    def prepared(self, call: Call, reader: Reader) -> Reader:
        """Singles out no column unless texts are named, so files may differ in their columns."""
        return with_sentences(reader, Sentences.of([])) if call.reading.takes_any else reader

    def open_others(
        self, engine: Engine, call: Call, others: Sequence[Source], corpus: Corpus
    ) -> None:
        """The benchmarks are not a corpus to be staged. `ready` has read them."""

    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        return kept_and_removed(corpus, targets, LEAK)

    def work(self, run: Run) -> Product:
        corpus = run.corpus
        database = run.work.database
        takes_all = run.call.reading.takes_any
        named = [corpus.common.columns.field(name) for name in corpus.common.sentences.names]
        searched = corpus.columns if takes_all else named
        log.info("Looking for them in %s.", "every field" if takes_all else "those texts")
        revision = run.revision([column.name for column in searched if has_text(column.type)])
        inputs = corpus.inputs(run.readers(revision, in_order=False))

        run.progress.begin("searching")
        find = partial(
            _with_leaks, [*searched, RAW], run.work.broadcast(self.finder, self.finder.identity)
        )
        staged = stage(run.work, "rows", inputs, find, NOTED, _EFFORT, may_read_twice=True)
        noted = staged.view(pa.schema([NUMBER, KNOWN_ROW, ("sts_source", STRING), *NOTED])).named
        leaks = database.keep("leaks", f"SELECT * FROM {noted} WHERE sts_score IS NOT NULL")
        marks = f"(SELECT sts_number AS number, {', '.join(LEAK.names)} FROM {leaks})"
        marked = staged.marked(marks, LEAK)

        leaked = database.rows(f"SELECT DISTINCT * FROM (SELECT explode(sts_items) FROM {leaks})")
        counts = {
            "kept": staged.counts.total() - marked.size,
            "removed": marked.size,
            "verbatim": database.count(where(leaks, "sts_is_verbatim")),
            "benchmarks": self.finder.shares(number for (number,) in leaked),
        }
        return Product(
            staged,
            divided(run.shapes, marked),
            counts,
            page=partial(leaks_page, run.call.inputs, staged, noted, self.finder),
            pair=("sts_passage", "sts_match"),
            revision=revision,
        )


def _with_leaks(fields: list[pa.Field], finder: Broadcast, batch: pa.RecordBatch) -> pa.RecordBatch:
    found = finder.open().leaks(row_texts(batch, fields))
    added = (column.combine_chunks() for column in found.columns)
    return pa.record_batch([*batch.columns, *added], schema=pa.schema([*batch.schema, *NOTED]))
