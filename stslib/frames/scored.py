"""`clean`, `review` and `report` in Python. Pairs that have no scores get them first."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stslib._progress import Progress
from stslib.corpus.detection.sentences import find_sentences
from stslib.corpus.formats.nested import texts_at
from stslib.corpus.reader import TextOptions, read_options
from stslib.corpus.sources.locations import as_inputs
from stslib.engines.local.engine import all_cores
from stslib.filters.cut import Questions, cut
from stslib.filters.presets import settings_from
from stslib.filters.rules.rule import Context
from stslib.frames.cleaned import Cleaned, examples_of
from stslib.frames.containers import (
    Columns,
    as_batch,
    as_frame,
    as_pandas,
    beside,
    sample_of,
    taken,
)
from stslib.frames.report import Report
from stslib.frames.rows import workspace
from stslib.model import Model, as_scorer
from stslib.models.scorer import Scorer
from stslib.models.training.labelled import Labelled, from_frame, read_labelled
from stslib.pipeline.inputs import find_inputs
from stslib.pipeline.workspace import Checkpoints
from stslib.reports.drawing import REVIEWED, drawn_for_review
from stslib.reports.gather import gather
from stslib.tables.record import Record
from stslib.tables.scored import Scored
from stslib.tasks.filter import excluded_texts
from stslib.text.pairs import as_texts


def clean(
    scored: Any,
    preset: str | None = None,
    *,
    a: str | None = None,
    b: str | None = None,
    model: Model | str | Path | None = None,
    sample: Any = None,
    precision: float | None = None,
    label: str | None = None,
    good_from: float | None = None,
    by: str | None = None,
    **rules: Any,
) -> Cleaned:
    """The rules of `sts filter`, as keywords: min_score=4, drop_junk=True. `model` gave the scores.

    `exclude` is files, or a frame or a column of texts. `sample` is a file or a frame.
    """
    exclude = rules.pop("exclude", None)
    settings = settings_from(rules | {"exclude": None if exclude is None else ["given"]}, preset)
    asked = Questions(preset, labelled_sample(sample, label), precision, good_from, by)
    scorer = _scorer(scored, model, "multi" if preset == "translations" else "default")
    with _opened(scored, scorer, a, b) as (frame, pairs, work):
        pairs.record.signature = scorer.signature
        excluded = "" if exclude is None else _excluded(work, exclude)
        job = Context(pairs, settings, excluded, work.broadcast, lambda: work, lambda: scorer)
        verdicts, _ = cut(job, asked, True, Progress(bar=False))
        found = work.database.rows(
            f"SELECT {pairs.view.column('sts_number')}, removed FROM {verdicts.removed} ORDER BY 1"
        )
        examples = examples_of(pairs, verdicts, scorer)
    numbers = np.array([number for number, _ in found], np.int64)
    reasons = pa.table({"sts_removed": as_texts([reason for _, reason in found])})
    return Cleaned(
        taken(frame, np.setdiff1d(np.arange(len(frame)), numbers)),
        taken(frame, numbers, reasons, renames_all=False),
        verdicts.result,
        by,
        examples,
    )


def review(
    scored: Any,
    rows: int = REVIEWED,
    *,
    seed: int = 0,
    a: str | None = None,
    b: str | None = None,
    model: Model | str | Path | None = None,
) -> pd.DataFrame:
    """Draws pairs across the scores. Fill in `label`, and give it to `clean` or to `train`."""
    with _opened(scored, _scorer(scored, model), a, b) as (_, pairs, _):
        return drawn_for_review(pairs, seed, rows).to_pandas()


def labelled_sample(given: Any, label: str | None) -> Labelled | None:
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        return read_labelled(as_inputs(given), label=label)
    return from_frame(as_pandas(given), read_options({}), label)


def _scorer(frame: Any, model: Model | str | Path | None, usual: str = "default") -> Scorer:
    """A frame that `read` took from a table names the table's model."""
    return as_scorer(model or getattr(frame, "attrs", {}).get("model") or usual)


def report(
    scored: Any,
    *,
    by: str | None = None,
    paired_on: str | None = None,
    label: str | None = None,
    a: str | None = None,
    b: str | None = None,
    model: Model | str | Path | None = None,
) -> Report:
    """The page of `sts report`, which shows itself in a notebook. `model` gave the scores."""
    with _opened(scored, _scorer(scored, model), a, b) as (_, pairs, _):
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
    record.trained = scorer.trained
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
