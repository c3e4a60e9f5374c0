"""Gathers what the report shows: aggregates, and samples of a fixed size."""

import numpy as np
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from stslib.corpus.columns import find_column, guess_label
from stslib.evaluation.findings import OVERLAP_BINS, SCORE_BINS, Example, Findings, Gold
from stslib.evaluation.measures import GOOD_FROM, spearman
from stslib.spark._scored import Scored, as_number
from stslib.spark._workers import column

_PER_BAND = 5
_WORST = 5  # misses in each direction
_RANKED = 50_000  # pairs sampled for Spearman
_LONGEST = 600  # characters of a text that the page shows
_REASONS = 20


def gather(scored: Scored, label: str | None) -> Findings:
    names = scored.frame.columns
    label = find_column(label, names, scored.name) if label else guess_label(names)
    a, b = scored.sentences
    raw, error = (
        F.col(name) if name in names else F.lit(None).cast("string")
        for name in ("sts_raw", "sts_error")
    )
    rows = scored.frame.select(
        *(_shortened(text).alias(name) for name, text in (("a", a), ("b", b))),
        F.col("sts_score").alias("score"),
        as_number(F.col(column(label)) if label else F.lit(None)).alias("gold"),
        error.alias("error"),
        _shortened(F.coalesce(raw, F.concat_ws(" | ", a, b))).alias("raw"),
        scored.overlap.alias("overlap"),
        F.xxhash64(a, b).alias("lot"),  # a draw that is the same on every run
    )
    good, grid = rows.where("score is not null"), np.zeros((SCORE_BINS, OVERLAP_BINS), np.int64)
    cells = good.groupBy(
        _bin(F.col("score") / 5, SCORE_BINS), _bin(F.col("overlap"), OVERLAP_BINS)
    ).count()
    for score_bin, overlap_bin, count in cells.collect():
        grid[score_bin, overlap_bin] = count
    reason = F.coalesce("error", F.lit("no reason recorded"))
    errors = (
        rows.where("score is null")
        .groupBy(reason)
        .agg(F.count("*").alias("rows"), F.min("raw"))
        .orderBy(F.desc("rows"))
    )
    place = F.row_number().over(Window.partitionBy(_bin(F.col("score") / 5, 5)).orderBy("lot"))
    samples = _examples(
        good.withColumn("place", place).where(F.col("place") <= _PER_BAND).orderBy(F.desc("score"))
    )
    gold = _gold(good.where("gold is not null"), label) if label else None
    return Findings(
        scored.name, scored.record, grid, list(map(tuple, errors.head(_REASONS))), samples, gold
    )


def _gold(rows: DataFrame, label: str) -> Gold | None:
    moments = (
        F.count("*"),
        F.min("gold"),
        F.max("gold"),
        F.covar_pop("score", "gold"),
        F.stddev_pop("score"),
        F.stddev_pop("gold"),
    )
    count, low, high, covariance, *spreads = rows.select(*moments).collect()[0]
    if count < 2 or min(spreads) < 1e-9:
        return None
    sample: np.ndarray = np.array(rows.orderBy("lot").select("score", "gold").head(_RANKED))
    is_binary = set(sample[:, 1]) <= {low, high}
    low, high = (0, 5) if low >= 0 and 1 < high <= 5 and not is_binary else (low, high)
    good_from = high if is_binary else low + (high - low) * GOOD_FROM / 5
    counts, is_good = np.zeros((SCORE_BINS, 2), np.int64), F.col("gold") >= good_from
    bins = rows.groupBy(_bin(F.col("score") / 5, SCORE_BINS))
    for number, *both in bins.agg(F.count("*"), F.count(F.when(is_good, 1))).collect():
        counts[number] = both
    miss = F.col("score") - 5 * (F.col("gold") - low) / (high - low)
    worst = [
        example
        for size in (miss, -miss)
        for example in _examples(rows.where(size > 0).orderBy(size.desc(), "lot").limit(_WORST))
    ]
    correlations = covariance / (spreads[0] * spreads[1]), spearman(*sample.T)
    return Gold(label, count, *correlations, len(sample), worst, good_from, counts)


def _examples(rows: DataFrame) -> list[Example]:
    return [Example(*row) for row in rows.select("a", "b", "score", "gold").collect()]


def _bin(share: Column, bins: int) -> Column:
    return F.least(F.floor(share * bins + 1e-9), F.lit(bins - 1))


def _shortened(text: Column) -> Column:
    return F.when(
        F.length(text) > _LONGEST, F.concat(F.substring(text, 1, _LONGEST), F.lit(" […]"))
    ).otherwise(text)
