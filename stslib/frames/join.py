"""`join` in Python."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, kept_names
from stslib.corpus.detection.fields import SAMPLED, columns_to_match, paired_groups
from stslib.corpus.detection.sentences import TextColumns
from stslib.frames.containers import (
    Columns,
    Names,
    as_frame,
    beside,
    like,
    listed,
    taken,
    with_index,
)
from stslib.frames.rows import FrameRows, collected
from stslib.model import Model, as_scorer
from stslib.search.join.rivals import MEASURES
from stslib.search.rows import ColumnOptions
from stslib.tasks.join import Join, right_names

_FOUND = pa.schema([("number", pa.int64()), ("earlier", pa.int64()), *MEASURES])


def join(
    left: Any,
    right: Any,
    on: Names = None,
    right_on: Names = None,
    *,
    how: str = "left",
    min_confidence: float | None = None,
    top_k: int = 1,
    one_to_one: bool = False,
    group: Names = None,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Any:
    """Each left row with its match's columns or nulls, and sts_score, sts_margin, sts_confidence.

    The frame is of the left's kind, and in its order. pandas' keeps its index. A named index
    counts as a column.
    """
    job = Join(as_scorer(model), how, min_confidence, top_k, one_to_one)
    left = as_frame(left)
    right = with_index(as_frame(right))
    samples = [Columns(frame, SAMPLED) for frame in (with_index(left), right)]
    groups = paired_groups(listed(group), samples[0])
    sides = []
    try:
        texts = columns_to_match(samples[0], samples[1], listed(on), listed(right_on), groups)
        for n, (frame, name) in enumerate([(with_index(left), "left"), (right, "right")]):
            wanted = TextColumns(texts[n], False, listed(role))
            options = ColumnOptions([pair[n] for pair in groups])
            sides.append(FrameRows.of(job.scorer, frame, wanted, options, name=f"the {name} frame"))
    except StsError as error:
        message = str(error).replace("--text", "--right-on" if sides else "--on")
        raise StsError(message.replace("--right-on", "right_on").replace("--on", "on")) from None
    ours, theirs = sides
    with ours._replace(others=theirs.own).search(job.criteria, job.goal) as search:
        query = job.rows(job.joined(search, ours.compared.texts))
        if how == "anti":
            found = collected(
                search, f"SELECT * FROM {query} ORDER BY number", pa.schema([_FOUND[0]])
            )
            return taken(left, np.array(found["number"]))
        query = f"SELECT {', '.join(_FOUND.names)} FROM {query} ORDER BY number, nth"
        found = collected(search, query, _FOUND)
    own, others = (list(Columns(frame, 0)) for frame in (left, right))
    joined = taken(left, np.array(found["number"]), pa.table({}))
    new = right_names(*(kept_names(names, Naming.BESIDE_SCORES) for names in (own, others)))
    places = np.array(found["earlier"].fill_null(-1))
    joined = beside(joined, right, places, dict(zip(others, new, strict=True)))
    measures = dict(zip(MEASURES.names, MEASURES.names, strict=True))
    return beside(joined, like(left, found), np.arange(len(found)), measures)
