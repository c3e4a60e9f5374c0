"""`mine`, `split` and `select` in Python."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stslib.corpus.detection.columns import find_column
from stslib.corpus.detection.sentences import TextColumns
from stslib.curate.search.criteria import TOP_K, Cuts
from stslib.curate.search.mining import IDS, Mining
from stslib.curate.search.selecting import WEIGHT, Selecting
from stslib.curate.search.splitting import ADDED, Splitting
from stslib.frames.containers import Columns, Names, as_frame, beside, like, listed, taken
from stslib.frames.rows import collected, searching, tables_of
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of

_TEXT, _NUMBER, _SCORE = pa.large_string(), pa.int64(), pa.float64()
_PAIRS = pa.schema(
    [
        *(("sentence1", _TEXT), ("sentence2", _TEXT), ("sts_score", _SCORE)),
        *(("sts_position", _NUMBER), ("sts_match_position", _NUMBER)),
    ]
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
    scorer = scorer_of(as_model(model))
    mining = Mining(scorer, min_score, top_k, against is not None, one_to_one, min_margin)
    criteria, schema = mining.criteria, pa.schema([*_PAIRS, *mining.added])
    wanted = TextColumns(listed(text), False, listed(role))
    sides = (
        [as_frame(texts)] * 2
        if against is None
        else [as_frame(texts), against := as_frame(against)]
    )
    keys = [
        find_column(id, list(Columns(side, 0)), "the frame") for side in sides if id is not None
    ]
    with searching(criteria, *tables_of(criteria, sides[0], against, wanted)[1:]) as search:
        pairs = f"SELECT {', '.join(schema.names)} FROM {mining.pairs(search.run())}"
        found = collected(search, f"{pairs} ORDER BY {mining.ORDER}", schema)
    result, positions = like(texts, found), ("sts_position", "sts_match_position")
    for side, key, name, position in zip(sides, keys, IDS, positions, strict=False):
        result = beside(result, side, np.array(found[position]) % max(len(side), 1), {key: name})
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
    splitting = Splitting(
        scorer_of(as_model(model)), Cuts(min_score, min_confidence, by_score_alone), test, dev, seed
    )
    frame, criteria = as_frame(frame), splitting.criteria
    wanted = TextColumns(listed(text), not (text or role), listed(role))
    with searching(criteria, *tables_of(criteria, frame, None, wanted, stratify)[1:]) as search:
        query = (
            f"SELECT {', '.join(ADDED.names)} FROM {splitting.split(search).marks} ORDER BY number"
        )
        return taken(frame, np.arange(len(frame)), collected(search, query, ADDED), False)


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
    """So many rows that cover the frame. sts_weight says how many each stands for."""
    selecting, frame = Selecting(scorer_of(as_model(model)), rows, seed), as_frame(frame)
    criteria, wanted = selecting.criteria, TextColumns(listed(text), False, listed(role))
    with searching(criteria, *tables_of(criteria, frame, None, wanted, stratify)[1:]) as search:
        query = f"SELECT * FROM {selecting.selected(search)[0]} ORDER BY number"
        picked = collected(search, query, pa.schema([("number", _NUMBER), *WEIGHT]))
    return taken(frame, np.array(picked["number"]), picked.drop_columns("number"))
