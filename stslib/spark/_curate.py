"""`mine`, `dedupe`, `split`, `select` and `clean` on DataFrames. No row goes to the driver."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming, find_column, kept_names
from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import as_inputs
from stslib.curate.comparing import check_options
from stslib.curate.filter import excluded_texts
from stslib.curate.lengths import warn_if_rows_are_longer
from stslib.curate.presets import for_model, settings_from
from stslib.curate.rules.rule import Context
from stslib.curate.search.criteria import TOP_K, Criteria, Cuts
from stslib.curate.search.doubtful import conflicts_in
from stslib.curate.search.mining import IDS, Mining, with_ids
from stslib.curate.search.removals import likely_duplicates, log_likely, removed_rows, with_matches
from stslib.curate.search.selecting import Selecting
from stslib.curate.search.splitting import ADDED, Splitting
from stslib.curate.verdicts import judged
from stslib.engines.spark.engine import SparkEngine
from stslib.engines.spark.frames import Frames
from stslib.frames.containers import listed
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.pipeline.inputs import find_inputs
from stslib.pipeline.record import Record
from stslib.pipeline.scored import Scored
from stslib.spark._columns import Names, found_in, has_columns, own_columns, several
from stslib.spark._rows import Reading, searching, workspace

log = logging.getLogger(__name__)


class Divided(NamedTuple):
    kept: DataFrame
    removed: DataFrame


class Deduplicated(Divided):
    conflicts: DataFrame | None  # with `label`: the rows that would be duplicates but for it
    by: DataFrame | None  # with `by`: each of its values, its rows, those removed, and their share


def mine(
    df: DataFrame,
    text: str | Column | None = None,
    *,
    against: DataFrame | None = None,
    min_score: float | None = None,
    top_k: int = TOP_K,
    one_to_one: bool = False,
    min_margin: float | None = None,
    order_by: Names = None,
    id: str | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """The similar pairs. sts_position and sts_match_position hold the values of `order_by`.

    `id` names a key, to carry as sts_id and sts_match_id.
    """
    scorer, reading = scorer_of(as_model(model)), Reading(_or_usual(df, text), role, order_by)
    mining = Mining(scorer, min_score, top_k, against is not None, one_to_one, min_margin)
    if against is not None and not has_columns(against, order_by):
        raise StsError(
            f"against has no {order_by}, so its rows would have no keys. Give its own key that "
            "name, with withColumnRenamed, or leave out order_by."
        )
    sides = df, df if against is None else against
    keys = [
        own_columns(s)[s.columns.index(find_column(id, s.columns, "the DataFrame"))]
        for s in sides
        if id
    ]
    with searching(mining.criteria, df, against, reading) as (work, search, rows):
        names = ["sentence1", "sentence2", "sts_score", "sts_position", "sts_match_position"]
        names += [*(field.name for field in mining.added), *IDS[: len(keys)]]
        views = (
            work.view(side.select("sts_number", key)).name
            for side, key in zip(rows, keys, strict=False)
        )
        pairs = with_ids(work, mining.pairs(search.run()), views)
        return work.frame(f"SELECT {', '.join(names)} FROM {pairs}")


def select(
    df: DataFrame,
    text: Names = None,
    *,
    rows: int,
    stratify: str | Column | None = None,
    seed: int = 0,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """So many rows that cover the DataFrame. sts_weight says how many each stands for."""
    selecting = Selecting(scorer_of(as_model(model)), rows, seed)
    reading = Reading(_or_usual(df, text), role, group=stratify)
    with searching(selecting.criteria, df, None, reading) as (work, search, (own, _)):
        marks = f"SELECT number AS sts_number, sts_weight FROM {selecting.selected(search)[0]}"
        marked = work.result(_with_marks(df, own, work.spark.sql(marks)))
    return marked.toDF(*kept_names(df.columns, Naming.BESIDE_SCORES), "sts_weight")


def split(
    df: DataFrame,
    text: Names = None,
    *,
    test: float,
    dev: float = 0,
    stratify: str | Column | None = None,
    seed: int = 0,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """With sts_cluster and sts_split. Rows that match in any of their texts stay together."""
    splitting = Splitting(
        scorer_of(as_model(model)), Cuts(min_score, min_confidence, by_score_alone), test, dev, seed
    )
    reading = Reading(_or_usual(df, text), role, group=stratify, takes_any=not role)
    with searching(splitting.criteria, df, None, reading) as (work, search, (rows, _)):
        found = splitting.split(search).marks
        marks = f"SELECT number AS sts_number, {', '.join(ADDED.names)} FROM {found}"
        marked = work.result(_with_marks(df, rows, work.spark.sql(marks)))
    renamed = zip(df.columns, kept_names(df.columns, Naming.BESIDE_SCORES), strict=True)
    return marked.toDF(*(new if old in ADDED.names else old for old, new in renamed), *ADDED.names)


def dedupe(
    df: DataFrame,
    text: Names = None,
    *,
    order_by: Names = None,
    against: DataFrame | None = None,
    ignore: str | Sequence[str] | None = None,
    group: str | Column | None = None,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    keep: str = "first",
    label: str | Column | None = None,
    by: str | Column | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> Deduplicated:
    """Keeps one of each set of duplicates. With `against`, removes what matches that.

    Unless `text` names what to compare, all of a row's content must match.
    """
    is_against, scorer = against is not None, scorer_of(as_model(model))
    takes_content = text is None and not (role or is_against)
    named = None if label is None else str(label)
    check_options(is_against, named, keep, bool(ignore) and not takes_content)
    criteria = Criteria.of_duplicates(
        scorer, Cuts(min_score, min_confidence, by_score_alone), is_against
    )
    losing = None if by is None else found_in(df, by)
    if against is not None and not has_columns(against, order_by):
        log.warning("against has no %s, so sts_match_position is null.", order_by)
    texts = [] if takes_content else _or_usual(df, text)
    reading = Reading(texts, role, order_by, group, label, keep, takes_content=takes_content)
    reading = reading._replace(ignore=listed(ignore))
    with searching(criteria, df, against, reading) as (work, search, (rows, _)):
        warn_if_rows_are_longer(search)
        found = search.run()
        removed = removed_rows(found)
        marks = work.spark.sql(
            "SELECT number AS sts_number, match AS sts_match, place AS sts_match_position, "
            f"score AS sts_score, confidence AS sts_confidence FROM {with_matches(found, removed)}"
        )
        marked = work.result(
            rows.join(marks, "sts_number", "left").select(*own_columns(df), *marks.columns[1:])
        )
        log_likely(work.count(likely_duplicates(found, removed)), "`sts dedupe --review`")
        conflicts = None if label is None else work.frame(f"SELECT * FROM {conflicts_in(found)}")
    names = *kept_names(df.columns, Naming.BESIDE_SCORES), *marks.columns[1:]
    result = Deduplicated(
        marked.where("sts_score IS NULL").select(*own_columns(df)).toDF(*df.columns),
        marked.where("sts_score IS NOT NULL").toDF(*names),
    )
    result.conflicts, result.by = conflicts, None
    if losing is not None:
        added = "sts_own_match", "sts_own_position", "sts_own_score", "sts_own_confidence"
        result.by = _losses(marked.toDF(*df.columns, *added), losing)
    return result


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
    settings = for_model(settings_from(rules, preset), preset, scorer.traits.name, scorer.languages)
    record.a, record.b, *record.more = (
        find_column(name, scored.columns, "the DataFrame") for name in (a, *listed(b))
    )
    with workspace(scored) as work:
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


def _losses(marked: DataFrame, by: Column) -> DataFrame:
    value, is_removed = F.coalesce(by.cast("string"), F.lit("")), F.col("sts_own_score")
    counts = F.count("*").alias("rows"), F.count(is_removed).alias("removed")
    losses = marked.groupBy(value.alias("value")).agg(*counts)
    shares = losses.withColumn("share", F.col("removed") / F.col("rows"))
    return shares.orderBy(F.desc("share"), F.desc("removed"), "value")


def _with_marks(df: DataFrame, rows: DataFrame, marks: DataFrame) -> DataFrame:
    return rows.join(marks, "sts_number").select(*own_columns(df), *marks.columns[1:])


def _or_usual(df: DataFrame, text: Names) -> list[str | Column]:
    """None leaves the texts to be detected, unless there is a column called text."""
    return several(text) or ["text"] * ("text" in df.columns)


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
