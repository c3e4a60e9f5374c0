"""Hands a frame's rows to the search, on the local engine."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._scratch import scratch_folder
from stslib.corpus.detection.paths import column_with
from stslib.corpus.detection.sentences import TextColumns, find_sentences
from stslib.engines.local.engine import LocalEngine, all_cores
from stslib.frames.containers import as_batch, as_frame, sample_of, taken
from stslib.models.scorer import Scorer
from stslib.pipeline.workspace import Checkpoints
from stslib.search.criteria import Criteria, Goal
from stslib.search.rows import NO_OPTIONS, ColumnOptions, ComparedColumns
from stslib.search.search import Search
from stslib.search.texts import Texts


class FrameRows(NamedTuple):
    """What the search needs of a frame, and of any other that it is compared with."""

    compared: ComparedColumns
    own: pa.Table
    others: pa.Table | None = None

    @classmethod
    def of(
        cls,
        scorer: Scorer,
        frame: Any,
        wanted: TextColumns,
        options: ColumnOptions = NO_OPTIONS,
        against: Any = None,
        name: str = "the frame",
    ) -> "FrameRows":
        found = find_sentences(sample_of(frame), wanted, name)
        schema = as_batch(taken(frame, np.arange(min(len(frame), 1)))).schema
        compared = ComparedColumns.of(schema, found, name, wanted.roles, options)
        read = [column_with(text, schema.names) for text in compared.texts]
        rows = pa.table(
            compared.rows(scorer, as_batch(frame, dict.fromkeys([*read, *compared.columns])))
        )
        numbers = pa.array(np.arange(len(rows)))
        rows = rows.append_column("sts_number", numbers).append_column("sts_position", numbers)
        if against is None:
            return cls(compared, rows)
        others = cls.of(
            scorer, as_frame(against), compared.wanted_of_others, ColumnOptions(options.groups)
        )
        return cls(compared, rows, others.own)

    @contextlib.contextmanager
    def search(self, criteria: Criteria, goal: Goal) -> Iterator[Search]:
        with workspace() as work:
            others = None if self.others is None else _texts(work, self.others)
            yield Search.of(
                work, criteria, goal, _texts(work, self.own), others, self.compared.keep
            )


@contextlib.contextmanager
def workspace() -> Iterator[Checkpoints]:
    """A workspace on all cores, in a temporary folder."""
    with (
        LocalEngine(all_cores(), has_processes=False) as engine,
        engine.database() as database,
        scratch_folder() as folder,
    ):
        yield Checkpoints(engine, database, folder, None)


def collected(search: Search, query: str, schema: pa.Schema) -> pa.Table:
    """A query's rows, in order."""
    assert isinstance(work := search.work, Checkpoints)
    parts = work.database.write(query, schema, work.prefix)
    return pa.Table.from_batches((batch for part in parts for batch in part.read()), schema)


def _texts(work: Checkpoints, rows: pa.Table) -> Texts:
    names = [name for name in rows.column_names if name.startswith("text")]
    return Texts.of(work.database.load(rows), names)
