"""Hands a frame's rows to the search, on the local engine."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._scratch import scratch_folder
from stslib.corpus.detection.paths import split_path
from stslib.corpus.detection.sentences import TextColumns, find_sentences
from stslib.curate.comparing import Comparing
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.search import Search
from stslib.curate.search.texts import Texts
from stslib.engines.local.engine import LocalEngine, all_cores
from stslib.frames.containers import as_batch, as_frame, sample_of, taken
from stslib.pipeline.workspace import Checkpoints


def tables_of(
    criteria: Criteria,
    frame: Any,
    against: Any,
    wanted: TextColumns,
    group: str | None = None,
    label: str | None = None,
    keep: str = "first",
    ignore: Sequence[str] = (),
) -> tuple[Comparing, pa.Table, pa.Table | None]:
    """What is compared, and what the search needs of each frame."""
    comparing = comparing_of(frame, wanted, group, label, keep, ignore)
    own = rows_of(criteria, frame, [comparing])
    if against is None:
        return comparing, own, None
    against, is_single = as_frame(against), len(comparing.texts) == 1
    theirs = comparing_of(against, TextColumns(comparing.texts, is_single, wanted.roles), group)
    each = [replace(theirs, texts=(name,)) for name in theirs.texts]  # both sides of a pair count
    return comparing, own, rows_of(criteria, against, each if is_single else [theirs])


def comparing_of(
    frame: Any, wanted: TextColumns, *options: Any, name: str = "the frame"
) -> Comparing:
    found = find_sentences(sample_of(frame), wanted, name)
    schema = as_batch(taken(frame, np.arange(min(len(frame), 1)))).schema
    return Comparing.of(schema, found, name, wanted.roles, *options)


def rows_of(criteria: Criteria, frame: Any, ways: list[Comparing]) -> pa.Table:
    names = list(sample_of(frame))
    texts = (
        text if text in names else (split_path(text, names) or [text])[0]
        for way in ways
        for text in way.texts
    )
    batch = as_batch(frame, dict.fromkeys([*texts, *ways[0].columns]))
    rows = pa.Table.from_batches([way.rows(criteria.scorer, batch) for way in ways])
    numbers = pa.array(np.arange(len(rows)))
    return rows.append_column("sts_number", numbers).append_column("sts_position", numbers)


@contextlib.contextmanager
def workspace() -> Iterator[Checkpoints]:
    """On all cores, in a temporary folder."""
    with (
        LocalEngine(all_cores(), has_processes=False) as engine,
        engine.database() as database,
        scratch_folder() as folder,
    ):
        yield Checkpoints(engine, database, folder, None)


@contextlib.contextmanager
def searching(criteria: Criteria, own: pa.Table, others: pa.Table | None) -> Iterator[Search]:
    with workspace() as work:
        rows = _texts(work, own)
        is_ranked = own["sts_rank"].null_count < len(own)
        yield Search(
            work,
            criteria,
            rows.by_rank(work.database) if is_ranked else rows,
            None if others is None else _texts(work, others),
        )


def _texts(work: Checkpoints, rows: pa.Table) -> Texts:
    names = [name for name in rows.column_names if name.startswith("text")]
    return Texts.of(work.database.load(rows), names)


def collected(search: Search, query: str, schema: pa.Schema) -> pa.Table:
    assert isinstance(work := search.work, Checkpoints)
    parts = work.database.write(query, schema, work.prefix)
    return pa.Table.from_batches((batch for part in parts for batch in part.read()), schema)
