"""`mine`, `split`, `select` and `link` in Python."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stslib.corpus.detection.columns import find_column
from stslib.corpus.detection.fields import fields_of
from stslib.corpus.detection.sentences import TextColumns
from stslib.frames.containers import (
    Columns,
    Names,
    as_frame,
    beside,
    like,
    listed,
    sample_of,
    taken,
    with_index,
)
from stslib.frames.rows import FrameRows, collected
from stslib.model import Model, as_scorer
from stslib.pipeline.sql import DOUBLE, LONG
from stslib.search.criteria import Cuts
from stslib.search.pairs import IDS
from stslib.search.rows import ColumnOptions
from stslib.search.selection import WeightTable, selected
from stslib.tasks.link import ENTITY, Link
from stslib.tasks.mine import ORDER, TOP_K, Mine
from stslib.tasks.select import Select
from stslib.tasks.split import SPLIT_COLUMNS, Split

_PAIRS = pa.schema(
    {"sentence1": pa.large_string(), "sentence2": pa.large_string(), "sts_score": DOUBLE}
    | {"sts_position": LONG, "sts_match_position": LONG}
)


def mine(
    texts: Any,
    against: Any = None,
    min_score: float | None = None,
    *,
    top_k: int = TOP_K,
    one_to_one: bool = False,
    min_margin: float | None = None,
    model: Model | str | Path = "default",
    text: str | None = None,
    role: Names = None,
    id: str | None = None,
) -> Any:
    """The similar pairs within `texts`, or between them and `against`. Positions count from 0.

    A pair must score 4, unless `min_score` is given. With `one_to_one`, each text is in one pair
    at most, which has its sts_margin. `id` names a key, to carry as sts_id and sts_match_id.
    """
    job = Mine(as_scorer(model), min_score, top_k, against is not None, one_to_one, min_margin)
    frame = as_frame(texts)
    others = None if against is None else as_frame(against)
    sides = with_index(frame), with_index(frame if others is None else others)
    keys = [
        find_column(id, list(Columns(side, 0)), "the frame") for side in sides if id is not None
    ]
    rows = FrameRows.of(
        job.scorer, frame, TextColumns(listed(text), False, listed(role)), against=others
    )
    schema = pa.schema([*_PAIRS, *job.added])
    with rows.search(job.criteria, job.goal) as search:
        pairs = f"SELECT {', '.join(schema.names)} FROM {job.pairs(search.run())} ORDER BY {ORDER}"
        found = collected(search, pairs, schema)
    result = like(texts, found)
    for side, key, name, position in zip(sides, keys, IDS, _PAIRS.names[-2:], strict=False):
        result = beside(result, side, np.array(found[position]), {key: name})
    return result


def split(
    frame: Any,
    text: Names = None,
    *,
    test: float,
    dev: float = 0,
    stratify: str | None = None,
    seed: int = 0,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Any:
    """The frame with sts_cluster and sts_split. Rows that match in any text stay together."""
    job = Split(as_scorer(model), Cuts(min_score, min_confidence, by_score_alone), test, dev, seed)
    frame = as_frame(frame)
    wanted = TextColumns(listed(text), not (text or role), listed(role))
    rows = FrameRows.of(job.scorer, frame, wanted, ColumnOptions(listed(stratify)))
    with rows.search(job.criteria, job.goal) as search:
        sides, _ = job.sides(search)
        added = collected(
            search, f"SELECT sts_cluster, sts_split FROM {sides} ORDER BY number", SPLIT_COLUMNS
        )
    return taken(frame, np.arange(len(frame)), added, renames_all=False)


def select(
    frame: Any,
    text: Names = None,
    *,
    rows: int,
    stratify: str | None = None,
    seed: int = 0,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Any:
    """Picks rows that cover the frame. sts_weight says how many each stands for."""
    job = Select(as_scorer(model), rows, seed)
    frame = as_frame(frame)
    wanted = TextColumns(listed(text), False, listed(role))
    given = FrameRows.of(job.scorer, frame, wanted, ColumnOptions(listed(stratify)))
    with given.search(job.criteria, job.goal) as search:
        query = f"SELECT * FROM {selected(search, rows, seed)} ORDER BY number"
        picked = collected(search, query, WeightTable.schema)
    return taken(frame, np.array(picked["number"]), picked.drop_columns("number"))


def link(
    frame: Any,
    on: Names = None,
    *,
    group: Names = None,
    min_confidence: float | None = None,
    model: Model | str | Path = "default",
) -> Any:
    """The frame with sts_entity, which rows share if they describe the same thing."""
    job = Link(as_scorer(model), min_confidence)
    frame = as_frame(frame)
    names = listed(on) or fields_of(sample_of(frame), listed(group))
    rows = FrameRows.of(
        job.scorer, with_index(frame), TextColumns(names, False), ColumnOptions(listed(group))
    )
    with rows.search(job.criteria, job.goal) as search:
        entities, _ = job.entities(search, rows.compared.texts)
        added = collected(search, f"SELECT sts_entity FROM {entities} ORDER BY number", ENTITY)
    return taken(frame, np.arange(len(frame)), added)
