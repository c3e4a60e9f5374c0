"""`clean`, `review` and `report` on scored DataFrames. Only samples go to the driver."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import find_column
from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import as_inputs
from stslib.engines.spark.engine import SparkEngine
from stslib.engines.spark.frames import Frames
from stslib.filters.cut import Questions, cut
from stslib.filters.presets import settings_from
from stslib.filters.rules.rule import Context
from stslib.frames.cleaned import Cleaned, examples_of
from stslib.frames.containers import listed
from stslib.frames.report import Report
from stslib.frames.scored import labelled_sample
from stslib.model import Model, as_scorer
from stslib.models.scorer import Scorer
from stslib.pipeline.inputs import find_inputs
from stslib.reports.drawing import REVIEWED, drawn_for_review
from stslib.reports.gather import gather
from stslib.spark._rows import workspace
from stslib.tables.record import Record
from stslib.tables.scored import Scored
from stslib.tasks.filter import excluded_texts


def clean(
    scored: DataFrame,
    preset: str | None = None,
    *,
    a: str = "sentence1",
    b: str | Sequence[str] = "sentence2",
    model: Model | str | Path = "default",
    sample: Any = None,
    precision: float | None = None,
    label: str | None = None,
    good_from: float | None = None,
    by: str | None = None,
    **rules: Any,
) -> Cleaned:
    """The rules of `sts filter`, as keywords: min_score=4, drop_junk=True. `model` gave the scores.

    `exclude` is files, or a DataFrame of texts. Removed rows gain sts_removed.
    """
    scorer = as_scorer(model)
    settings = settings_from(rules, preset)
    sample = sample.toPandas() if hasattr(sample, "sparkSession") else sample
    asked = Questions(preset, labelled_sample(sample, label), precision, good_from, by)
    scored = scored.drop("sts_removed")
    with _opened(scored, scorer, a, b) as (pairs, work):
        pairs.record.signature = scorer.signature
        excluded = _excluded(work, scored, settings.get("exclude"))
        job = Context(pairs, settings, excluded, work.broadcast, lambda: work, lambda: scorer)
        verdicts, _ = cut(job, asked, True, Progress(bar=False))
        columns = ", ".join(pairs.view.columns)
        return Cleaned(
            work.frame(f"SELECT {columns} FROM {verdicts.kept}").toDF(*scored.columns),
            work.frame(f"SELECT * FROM {verdicts.removed}").toDF(*scored.columns, "sts_removed"),
            verdicts.result,
            by,
            examples_of(pairs, verdicts, scorer),
        )


def review(
    scored: DataFrame,
    rows: int = REVIEWED,
    *,
    seed: int = 0,
    a: str = "sentence1",
    b: str | Sequence[str] = "sentence2",
) -> pd.DataFrame:
    """Draws pairs across the scores. Fill in `label`, and give it to `clean` or to `train`."""
    with _opened(scored, as_scorer("default"), a, b) as (pairs, _):
        return drawn_for_review(pairs, seed, rows).to_pandas()


def report(
    scored: DataFrame,
    *,
    by: str | None = None,
    paired_on: str | None = None,
    label: str | None = None,
    a: str = "sentence1",
    b: str | Sequence[str] = "sentence2",
    model: Model | str | Path = "default",
) -> Report:
    """The page of `sts report`, which shows itself in a notebook. `model` gave the scores."""
    with _opened(scored, as_scorer(model), a, b) as (pairs, _):
        return Report(gather(pairs, label, by, paired_on, Progress(bar=False)))


@contextlib.contextmanager
def _opened(
    scored: DataFrame, scorer: Scorer, a: str, b: str | Sequence[str]
) -> Iterator[tuple[Scored, Frames]]:
    if "sts_score" not in scored.columns:
        raise StsError("the DataFrame has no sts_score. Score it first, with stslib.spark.score.")
    record = Record(languages=scorer.languages, trained=scorer.trained)
    record.a, record.b, *record.more = (
        find_column(name, scored.columns, "the DataFrame") for name in (a, *listed(b))
    )
    with workspace(scored) as work:
        yield Scored("The DataFrame", record, work, work.view(scored)), work


def _excluded(work: Frames, scored: DataFrame, given: Any) -> str:
    if given is None:
        return ""
    if hasattr(given, "sparkSession"):
        view = work.view(given)
        texts = (f"SELECT CAST({c} AS STRING) AS text FROM {view.name}" for c in view.columns)
        return f"({' UNION ALL '.join(texts)})"
    engine = SparkEngine(lambda: scored.sparkSession, None)
    sources = find_inputs(work, as_inputs(given), TextOptions())
    return excluded_texts(engine, work, sources, _no_folder)


def _no_folder() -> str:
    raise StsError("exclude cannot name a catalog's table here. Give spark.table(NAME).")
