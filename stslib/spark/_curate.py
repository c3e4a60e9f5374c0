"""`mine`, `dedupe`, `split` and `clean` on DataFrames. No row goes to the driver."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._containers import listed
from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming, find_column, kept_names
from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import as_inputs
from stslib.curate.filter import excluded_texts
from stslib.curate.presets import settings_from, with_languages
from stslib.curate.rules.rule import Context
from stslib.curate.search.criteria import TOP_K, Criteria
from stslib.curate.search.mining import Mining
from stslib.curate.search.search import Search
from stslib.curate.search.splitting import Splitting
from stslib.curate.search.texts import Texts, errors_sql
from stslib.curate.verdicts import judged
from stslib.engines.spark.engine import SparkEngine
from stslib.engines.spark.frames import Frames
from stslib.engines.spark.workers import plain_errors
from stslib.models.foreign import warn_if_foreign
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.pipeline.engine import View
from stslib.pipeline.inputs import find_inputs
from stslib.pipeline.record import Record
from stslib.pipeline.scored import Scored
from stslib.spark._columns import Names, found_in, several, text_of


class Divided(NamedTuple):
    kept: DataFrame
    removed: DataFrame


def mine(
    df: DataFrame,
    text: str | Column = "text",
    *,
    against: DataFrame | None = None,
    min_score: float | None = None,
    top_k: int = TOP_K,
    one_to_one: bool = False,
    min_margin: float | None = None,
    order_by: Names = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """The similar pairs. sts_position and sts_match_position hold the values of `order_by`."""
    scorer, reading = scorer_of(as_model(model)), _Reading(several(text), None, order_by, role)
    mining = Mining(scorer, min_score, top_k, against is not None, one_to_one, min_margin)
    with _searching(mining.criteria, df, against, reading) as (work, search, _):
        names = ["sentence1", "sentence2", "sts_score", "sts_position", "sts_match_position"]
        names += [field.name for field in mining.added]
        return work.frame(f"SELECT {', '.join(names)} FROM {mining.pairs(search)}")


def split(
    df: DataFrame,
    text: Names = "text",
    *,
    test: float,
    dev: float = 0,
    stratify: str | Column | None = None,
    seed: int = 0,
    min_score: float | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """With sts_cluster and sts_split. Rows that match in any of their texts stay together."""
    splitting = Splitting(scorer_of(as_model(model)), min_score, test, dev, seed)
    reading = _Reading(several(text), stratify, None, role)
    with _searching(splitting.criteria, df, None, reading) as (work, search, rows):
        marks = work.frame(f"SELECT * FROM {splitting.split(search).marks}")
    return _with_marks(df, rows, marks.withColumnRenamed("number", "sts_number"))


def dedupe(
    df: DataFrame,
    text: Names = "text",
    *,
    order_by: Names = None,
    against: DataFrame | None = None,
    group: str | Column | None = None,
    min_score: float | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> Divided:
    """Keeps the first of each set of near-duplicates. With `against`, removes what matches that."""
    criteria = Criteria.of_duplicates(scorer_of(as_model(model)), min_score)
    with _searching(criteria, df, against, _Reading(several(text), group, order_by, role)) as found:
        work, search, rows = found
        search.warn_if_longer()
        marks = work.frame(
            "SELECT number AS sts_number, match AS sts_match, place AS sts_match_position, "
            f"score AS sts_score FROM {search.removals()}"
        )
    kept = rows.join(marks, "sts_number", "anti").select(*rows.columns[: len(df.columns)])
    return Divided(kept.toDF(*df.columns), _with_marks(df, rows, marks))


def clean(
    scored: DataFrame,
    preset: str | None = None,
    *,
    a: str = "sentence1",
    b: str | Sequence[str] = "sentence2",
    model: Model | str | Path = "default",
    **rules: Any,
) -> Divided:
    """The rules of `sts filter`, as keywords: min_score=4, drop_junk=True. `model` gave the scores.

    `exclude` is files, or a DataFrame of texts. Removed rows gain sts_removed.
    """
    if "sts_score" not in scored.columns:
        raise StsError("the DataFrame has no sts_score. Score it first, with stslib.spark.score.")
    scorer, record = scorer_of(as_model(model)), Record()
    settings = with_languages(settings_from(rules, preset), preset, scorer.languages)
    record.a, record.b, *record.more = (
        find_column(name, scored.columns, "the DataFrame") for name in (a, *listed(b))
    )
    with _workspace(scored) as work:
        view = work.view(scored := scored.drop("sts_removed"))
        pairs = Scored("the DataFrame", record, work, view)
        job = Context(
            pairs,
            settings,
            _excluded(work, scored, settings.get("exclude")),
            work.send,
            lambda: work,
            lambda: scorer,
        )
        kept, removed, _ = judged(job, True, Progress(bar=False))
        return Divided(
            work.frame(f"SELECT {', '.join(view.columns)} FROM {kept}").toDF(*scored.columns),
            work.frame(f"SELECT * FROM {removed}").toDF(*scored.columns, "sts_removed"),
        )


def _with_marks(df: DataFrame, rows: DataFrame, marks: DataFrame) -> DataFrame:
    own, added = rows.columns[: len(df.columns)], marks.columns[1:]
    marked = rows.join(marks, "sts_number").select(*own, *added)
    return marked.toDF(*kept_names(df.columns, Naming.BESIDE_SCORES), *added)


class _Reading(NamedTuple):
    texts: list[str | Column]
    group: str | Column | None
    order_by: Names
    roles: str | Sequence[str] | None


@contextlib.contextmanager
def _workspace(df: DataFrame) -> Iterator[Frames]:
    if df.isStreaming:
        raise StsError(
            "this compares rows with each other, so it cannot take a stream. Use foreachBatch."
        )
    with plain_errors(), Frames(df.sparkSession) as work:
        yield work


@contextlib.contextmanager
def _searching(
    criteria: Criteria, df: DataFrame, against: DataFrame | None, reading: _Reading
) -> Iterator[tuple[Frames, Search, DataFrame]]:
    """With the rows: their own columns under safe names, and then ours."""
    with _workspace(df) as work:
        rows, texts = _numbered(work, criteria, df, reading)
        search = Search(work, criteria, texts)
        if against is not None:
            has_order = all(
                isinstance(n, str) and n in against.columns for n in several(reading.order_by)
            )
            theirs = reading._replace(
                texts=against.columns if len(against.columns) == 1 else reading.texts,  # type: ignore[arg-type]
                order_by=reading.order_by if has_order else None,
            )
            search.others = _numbered(work, criteria, against, theirs)[1]
        yield work, search, rows
        warn_if_foreign(search.languages, search.languages["checked"])


def _numbered(
    work: Frames, criteria: Criteria, df: DataFrame, reading: _Reading
) -> tuple[DataFrame, Texts]:
    order = [found_in(df, name) for name in several(reading.order_by)]
    texts = [text_of(df, found_in(df, name), listed(reading.roles)) for name in reading.texts]
    group = F.lit("") if reading.group is None else found_in(df, reading.group)
    place = (
        order[0] if len(order) == 1 else F.struct(*order) if order else F.lit(None).cast("bigint")
    )
    names = [f"text{n}" for n in range(len(texts))]
    own = [f"own{n}" for n in range(len(df.columns))]
    rows = (df.orderBy(*order) if order else df).select("*", *texts, group, place)
    rows = rows.toDF(*own, *names, "group", "sts_position")
    rows = work.held(rows.withColumn("sts_number", F.monotonically_increasing_id()))
    view = work.view(rows.drop(*own))
    errors = errors_sql(work, criteria, map(view.column, names))
    checked = work.keep(f"SELECT *, {errors} AS c{len(view.schema)} FROM {view.name}")
    return rows, Texts.of(
        View(checked, view.schema.append(pa.field("sts_error", pa.string()))), names, "group"
    )


def _excluded(work: Frames, scored: DataFrame, given: Any) -> str:
    if given is None:
        return ""
    if hasattr(given, "sparkSession"):
        view = work.view(given)
        texts = (f"SELECT CAST({c} AS STRING) AS text FROM {view.name}" for c in view.columns)
        return f"({' UNION ALL '.join(texts)})"
    engine, sources = (
        SparkEngine(lambda: scored.sparkSession, None),
        find_inputs(work, as_inputs(given), TextOptions()),
    )
    return excluded_texts(engine, work, sources, _no_folder)


def _no_folder() -> str:
    raise StsError("exclude cannot name a catalog's table here. Give spark.table(NAME).")
