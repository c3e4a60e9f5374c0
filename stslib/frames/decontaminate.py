"""`decontaminate` in Python."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.detection.sentences import TextColumns, find_sentences
from stslib.corpus.formats.nested import texts_at
from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import find_sources
from stslib.engines.local.engine import LocalEngine
from stslib.frames.containers import Columns, Names, as_batch, as_frame, listed, sample_of, taken
from stslib.frames.showing import Examples, Shown, bars, some_of
from stslib.leaks.fields import row_texts
from stslib.leaks.finder import LEAK, Finder
from stslib.leaks.items import checked
from stslib.leaks.reading import items_in, read_items
from stslib.model import Model, as_scorer
from stslib.models.scorer import Scorer
from stslib.search.criteria import GENEROUS, Criteria, Cuts
from stslib.text.pairs import spans


@dataclass(frozen=True, repr=False)
class Decontaminated(Shown):
    """What `decontaminate` found, in frames of the kind given. pandas' keep their index."""

    kept: Any
    removed: Any  # with sts_match, its source and row, sts_passage, sts_score and sts_confidence
    benchmarks: dict[str, dict[str, Any]]  # for each: its `items`, the `leaked`, and their `share`
    _leaks: pa.Table
    _scorer: Scorer

    def plot(self, ax: Any = None) -> Any:
        """The share of each benchmark that has leaked. Gives the axes."""
        shares = {name.rpartition("/")[2]: 100 * b["share"] for name, b in self.benchmarks.items()}
        return bars(ax, shares, "% of items leaked")

    def _headline(self) -> str:
        kept, removed = len(self.kept), len(self.removed)
        each = (
            f" {n}: {b['leaked']:,} of {b['items']:,} items leaked."
            for n, b in self.benchmarks.items()
        )
        return f"Kept {kept:,} of {kept + removed:,} rows, and removed {removed:,}.{''.join(each)}"

    def _examples(self) -> Examples:
        some = some_of(self._leaks).to_pylist()
        rows = [(f"{row['sts_score']:.2f}", row["sts_passage"], row["sts_match"]) for row in some]
        return Examples(("Score", "Passage", "Item"), rows, self._scorer)


def decontaminate(
    frame: Any,
    against: Any,
    text: Names = None,
    *,
    item: Names = None,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    model: Model | str | Path = "default",
    role: Names = None,
) -> Decontaminated:
    """Removes the rows that hold an item of `against` in any field, or in those of `text`.

    `against` is texts, a frame or a file's path; or a dict of those, by name.
    """
    frame = as_frame(frame)
    criteria = Criteria.of(
        as_scorer(model), Cuts(min_score, min_confidence, by_score_alone), GENEROUS
    )
    finder = Finder(criteria, items_of_each(against, listed(item)))
    rows = as_batch(frame)
    if text or role:
        wanted = TextColumns(listed(text), False, listed(role))
        names = find_sentences(sample_of(frame), wanted, "the frame").names
        rows = pa.record_batch([texts_at(rows, name, wanted.roles) for name in names], names)
    texts = row_texts(rows, rows.schema)
    found = pa.concat_tables(
        finder.leaks(texts[some]) for some in spans(np.asarray(pc.binary_length(texts)))
    )
    is_leak = np.asarray(found["sts_score"].is_valid())
    leaks = found.select(LEAK.names).filter(is_leak)
    return Decontaminated(
        taken(frame, np.flatnonzero(~is_leak)),
        taken(frame, np.flatnonzero(is_leak), leaks),
        finder.shares(pc.list_flatten(found["sts_items"]).to_pylist()),
        leaks,
        criteria.scorer,
    )


def items_of_each(against: Any, named: list[str]) -> pa.Table:
    several = against if isinstance(against, Mapping) else {"against": against}
    return checked([_items(benchmark, str(name), named) for name, benchmark in several.items()])


def _items(benchmark: Any, name: str, named: list[str]) -> pa.Table:
    if isinstance(benchmark, str | os.PathLike):
        with LocalEngine(1) as engine:
            return read_items(engine, find_sources([os.fspath(benchmark)]), TextOptions(), named)
    frame = as_frame(benchmark)
    fields = named and find_sentences(sample_of(frame), TextColumns(named, False), name).names
    return items_in(dict(Columns(frame)), fields, name)
