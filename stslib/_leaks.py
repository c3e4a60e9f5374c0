"""`decontaminate` in Python, on one thread."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._containers import Columns, as_frame, listed, taken
from stslib._search import Names, texts_in
from stslib.corpus.detection.paths import all_text
from stslib.corpus.detection.sentences import TextColumns, cells_at, find_sentences
from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import find_sources
from stslib.curate.leaks.fields import row_texts
from stslib.curate.leaks.finder import LEAK, Finder
from stslib.curate.leaks.items import checked, items_of
from stslib.curate.leaks.reading import read_items
from stslib.engines.local.engine import LocalEngine
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.text.pairs import as_texts, spans


@dataclass(frozen=True)
class Decontaminated:
    """In frames of the kind that `decontaminate` was given. pandas' keep their index."""

    kept: Any = field(repr=False)
    removed: Any = field(repr=False)  # with sts_match, its source and row, sts_passage, sts_score
    benchmarks: dict[str, dict[str, Any]]  # for each: its `items`, the `leaked`, and their `share`


def decontaminate(
    frame: Any,
    against: Any,
    text: Names = None,
    *,
    item: Names = None,
    min_score: float | None = None,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Decontaminated:
    """Removes the rows that hold an item of `against` in any field, or in those of `text`.

    `against` is texts, a frame or a file's path; or a dict of those, by name.
    """
    frame = as_frame(frame)
    finder = Finder(scorer_of(as_model(model)), items_in(against, listed(item)), min_score)
    if text or role:
        columns = texts_in(frame, TextColumns(listed(text), False, listed(role)))[1]
    else:
        cells = Columns(frame)
        own = [name for name in cells if name != "sts_source"]  # which `read` adds
        columns = [as_texts(list(map(all_text, cells[name]))) for name in own]
    rows = pa.table(columns, list(map(str, range(len(columns)))))
    texts = row_texts(rows, rows.schema)
    found = pa.concat_tables(
        finder.leaks(texts[some]) for some in spans(np.asarray(pc.binary_length(texts)))
    )
    is_leak = np.asarray(found["sts_score"].is_valid())
    return Decontaminated(
        taken(frame, np.flatnonzero(~is_leak)),
        taken(frame, np.flatnonzero(is_leak), found.select(LEAK.names).filter(is_leak)),
        finder.shares(pc.list_flatten(found["sts_items"]).to_pylist()),
    )


def items_in(against: Any, named: list[str]) -> pa.Table:
    several = against if isinstance(against, Mapping) else {"against": against}
    return checked([_items(benchmark, str(name), named) for name, benchmark in several.items()])


def _items(benchmark: Any, name: str, named: list[str]) -> pa.Table:
    if isinstance(benchmark, str | os.PathLike):
        with LocalEngine(1) as engine:
            return read_items(engine, find_sources([os.fspath(benchmark)]), TextOptions(), named)[0]
    frame, roles = as_frame(benchmark), [] if named else ["user"]
    fields = find_sentences(Columns(frame, 200), TextColumns(named, not named), name).names
    columns = dict(Columns(frame))
    paths = {path: cells_at(path, columns, roles) for path in fields}
    return items_of(columns | paths, fields, name, bool(named))
