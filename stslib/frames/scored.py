"""`clean` and `report` in Python. Pairs that have no scores get them first."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from stslib import _files
from stslib._progress import Progress
from stslib.corpus.detection.sentences import find_sentences
from stslib.corpus.formats.nested import texts_at
from stslib.corpus.reader import TextOptions, read_options
from stslib.corpus.sources.locations import as_inputs
from stslib.engines.local.engine import all_cores
from stslib.filters.apply import judged
from stslib.filters.presets import for_model, settings_from
from stslib.filters.rules.rule import Context
from stslib.frames.containers import Columns, as_batch, as_frame, beside, sample_of, taken
from stslib.frames.rows import workspace
from stslib.frames.showing import Examples, Shown, axes_for, bars, some_of
from stslib.model import Model, as_model, as_scorer, scorer_of
from stslib.models.scorer import Scorer
from stslib.pipeline.inputs import find_inputs
from stslib.pipeline.workspace import Checkpoints
from stslib.reports.findings import Findings
from stslib.reports.gather import gather
from stslib.reports.page import check_page
from stslib.reports.scores_page import render
from stslib.tables.record import Record
from stslib.tables.scored import Scored
from stslib.tasks.filter import excluded_texts
from stslib.text.pairs import as_texts

_FRAME = Markup(
    '<iframe sandbox title="stslib report" style="width:100%;height:46rem;border:0" srcdoc="{}">'
    "</iframe>"
)


@dataclass(frozen=True, repr=False)
class Cleaned(Shown):
    """What `clean` kept and removed, in frames of the kind given. pandas' keep their index."""

    kept: Any
    removed: Any  # with sts_removed
    counts: dict[str, int]  # of the rows that each rule removed
    _removals: pa.Table
    _scorer: Scorer

    def plot(self, ax: Any = None) -> Any:
        """The rows that each rule removed. Gives the axes."""
        return bars(ax, self.counts, "rows removed")

    def _headline(self) -> str:
        kept, removed = len(self.kept), len(self.removed)
        rules = ", ".join(f"{count:,} by {rule}" for rule, count in self.counts.items())
        counts = f"Kept {kept:,} of {kept + removed:,} rows, and removed {removed:,}"
        return f"{counts}: {rules}." if rules else f"{counts}."

    def _examples(self) -> Examples:
        rules = self._removals["sts_removed"].combine_chunks()
        firsts = self._removals.take(pc.index_in(as_texts(list(self.counts)), rules))
        some = firsts if len(self.counts) > 2 else some_of(self._removals, "sts_removed")
        rows = [(row["sts_removed"], row["a"], row["b"]) for row in some.to_pylist()]
        return Examples(("Removed by", "First sentence", "Second sentence"), rows, self._scorer)


@dataclass(frozen=True)
class Report:
    _findings: Findings

    @property
    def figures(self) -> dict[str, Any]:
        """What `sts report --json` prints."""
        return self._findings.to_dict()

    def save(self, path: str | Path) -> None:
        """Writes the report as one offline page."""
        check_page(os.fspath(path))
        _files.write_bytes(os.fspath(path), render(self._findings).encode())

    def plot(self, ax: Any = None) -> Any:
        """Each group's mean score with its interval, or else all the scores. Gives the axes."""
        if compared := self._findings.comparison:
            means = {group.name: group.mean for group in compared.groups}
            margins = [group.margin or 0 for group in compared.groups]
            return bars(ax, means, f"mean score, by {compared.column}", xerr=margins)
        ax = axes_for(ax)
        edges = self._findings.edges
        ax.hist(edges[:-1], edges, weights=self._findings.counts, rwidth=0.9)
        ax.set(xlabel="score", ylabel="rows")
        return ax

    def __repr__(self) -> str:
        found = self._findings
        mean = "" if found.mean is None else f", with a mean of {found.mean:.2f}"
        rows = found.scored + found.unscored
        return f"<Report: {found.scored:,} of {rows:,} rows have a score{mean}.>"

    def _repr_html_(self) -> str:
        return str(_FRAME.format(render(self._findings)))


def clean(
    scored: Any,
    preset: str | None = None,
    *,
    a: str | None = None,
    b: str | None = None,
    model: Model | str | Path | None = None,
    **rules: Any,
) -> Cleaned:
    """The rules of `sts filter`, as keywords: min_score=4, drop_junk=True. `model` gave the scores.

    `exclude` is files, or a frame or a column of texts.
    """
    exclude = rules.pop("exclude", None)
    settings = settings_from(rules | {"exclude": None if exclude is None else ["given"]}, preset)
    scorer = scorer_of(as_model(model or ("multi" if preset == "translations" else "default")))
    settings = for_model(settings, preset, scorer.traits.name, scorer.languages)
    with _opened(scored, scorer, a, b) as (frame, pairs, work):
        excluded = "" if exclude is None else _excluded(work, exclude)
        job = Context(pairs, settings, excluded, work.broadcast, lambda: work, lambda: scorer)
        verdicts = judged(job, True, Progress(bar=False))
        columns = pairs.view.column("sts_number"), "removed", *pairs.sides_sql
        found = work.database.rows(
            f"SELECT {', '.join(columns)} FROM {verdicts.removed} ORDER BY 1"
        )
    numbers = np.array([row[0] for row in found], np.int64)
    texts = {
        n: as_texts([row[at] for row in found]) for at, n in enumerate(["sts_removed", "a", "b"], 1)
    }
    removals = pa.table(texts)
    return Cleaned(
        taken(frame, np.setdiff1d(np.arange(len(frame)), numbers)),
        taken(frame, numbers, removals.select(["sts_removed"]), renames_all=False),
        verdicts.result["removed"],
        removals,
        scorer,
    )


def report(
    scored: Any,
    *,
    by: str | None = None,
    paired_on: str | None = None,
    label: str | None = None,
    a: str | None = None,
    b: str | None = None,
    model: Model | str | Path = "default",
) -> Report:
    """The page of `sts report`, which shows itself in a notebook. `model` gave the scores."""
    with _opened(scored, as_scorer(model), a, b) as (_, pairs, _):
        return Report(gather(pairs, label, by, paired_on, Progress(bar=False)))


@contextlib.contextmanager
def _opened(
    given: Any, scorer: Scorer, a: str | None, b: str | None
) -> Iterator[tuple[Any, Scored, Checkpoints]]:
    """Gives the frame, with scores if it had none, and the same as a table in a workspace."""
    frame = as_frame(given)
    named = read_options({"a": a, "b": b}).sentences
    known = [name for name in getattr(frame, "attrs", {}).get("sentences", ()) if name in frame]
    found = find_sentences(sample_of(frame), named or known * (len(known) > 1), "the frame")
    record = Record({"model": scorer.signature["model"]}, scorer.languages, a=found.a, b=found.b)
    if "sts_score" not in Columns(frame, 0):
        unscored = as_batch(frame)
        one, other = (texts_at(unscored, name, ()) for name in (found.a, found.b))
        added = scorer.columns(one, other, all_cores())
        names = dict(zip(added.column_names, added.column_names, strict=True))
        frame = beside(frame, added.to_pandas(), np.arange(len(frame)), names)
    else:
        record.signature = {}  # nothing says which model gave them
    rows = pa.Table.from_batches([as_batch(frame)])
    scores = pa.array(pd.to_numeric(rows["sts_score"].to_pandas(), errors="coerce"), pa.float64())
    rows = rows.drop_columns("sts_score").append_column("sts_score", scores)
    with workspace() as work:
        view = work.database.load(rows.append_column("sts_number", pa.array(np.arange(len(rows)))))
        yield frame, Scored("The frame", record, work.database, view), work


def _excluded(work: Checkpoints, given: Any) -> str:
    if isinstance(given, str | os.PathLike | list | tuple):
        with contextlib.ExitStack() as stack:
            sources = find_inputs(stack, as_inputs(given), TextOptions())
            return excluded_texts(work.engine, work.database, sources, lambda: work.folder)
    cells = [cell for cells in Columns(as_frame(given)).values() for cell in cells]
    texts = as_texts([cell for cell in cells if isinstance(cell, str)])
    return work.database.load(pa.table({"text": texts})).named
