"""The rules of `filter`. A row is removed by the first rule that it fails."""

import math
import operator
from dataclasses import dataclass, replace

import pandas as pd
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.columns import Naming
from stslib.corpus.corpus import open_layouts, shape_of
from stslib.corpus.layout import ReadOptions
from stslib.spark._scored import Scored, wording
from stslib.spark._table_inputs import row_key
from stslib.spark._where import VERDICT, with_verdict
from stslib.spark._workers import column

REMOVED = "sts_removed"
ORDER = "unscored min-score max-score min-words max-words where exclude near-copy".split()
ORDER += ["duplicate", "mirrored", "top"]
_BUCKETS = 10_000  # to each point of score


@dataclass(frozen=True)
class Rules:
    min_score: float | None
    max_score: float | None
    min_words: int | None
    max_words: int | None
    where: str | None
    exclude: list[str]
    max_overlap: float | None
    dedupe: bool
    top: float | None

    def __post_init__(self) -> None:
        for what, low, high in (
            ("score", self.min_score, self.max_score),
            ("words", self.min_words, self.max_words),
        ):
            if low is not None and high is not None and low > high:
                raise StsError(
                    f"--min-{what} is {low:g}, above --max-{what}, so nothing would be kept. "
                    "Change one."
                )

    def with_preset(self, preset: str | None) -> "Rules":
        if preset is None:
            return self
        if preset != "paraphrases":
            raise StsError(f"there is no preset {preset}. The one preset is paraphrases.")
        lowest = 3.5 if self.min_score is None else self.min_score
        overlap = 0.85 if self.max_overlap is None else self.max_overlap
        return replace(self, min_score=lowest, max_overlap=overlap, dedupe=True)


def judged(scored: Scored, rules: Rules) -> DataFrame:
    """The table with REMOVED, which is null for a row that is kept. All but --top."""
    excluded = _sentences_of(rules.exclude)
    frame, score = scored.frame.drop(REMOVED), F.col("sts_score")
    names, lengths = frame.columns, list(map(_word_count, scored.sentences))
    failures = {"unscored": score.isNull()}
    for rule, value, is_beyond, bound in (
        ("min-score", score, operator.lt, rules.min_score),
        ("max-score", score, operator.gt, rules.max_score),
        ("min-words", F.least(*lengths), operator.lt, rules.min_words),
        ("max-words", F.greatest(*lengths), operator.gt, rules.max_words),
    ):
        if bound is not None:
            failures[rule] = is_beyond(value, F.lit(bound))
    if rules.where:
        frame = with_verdict(frame, rules.where)
        failures["where"] = ~F.coalesce(VERDICT, F.lit(False))
    if excluded:
        listed = frame.sparkSession.createDataFrame(pd.DataFrame({"text": excluded}))
        for side, text in zip(("sts_a", "sts_b"), scored.sentences, strict=True):
            keys = listed.select(_spelling(F.col("text")).alias(side)).distinct()
            frame = frame.join(F.broadcast(keys), _spelling(text) == F.col(side), "left")
        failures["exclude"] = F.coalesce("sts_a", "sts_b").isNotNull()
    if rules.max_overlap is not None:
        failures["near-copy"] = scored.overlap > rules.max_overlap
    first = F.coalesce(*(F.when(fails, rule) for rule, fails in failures.items()))
    frame = frame.select(*map(column, names), first.alias(REMOVED))
    return _without_duplicates(frame, scored) if rules.dedupe else frame


def top_only(frame: DataFrame, fraction: float, scored: Scored) -> DataFrame:
    """Exact, without sorting everything: only the scores around the cut are ranked."""
    bucket, is_kept = F.floor(F.col("sts_score") * _BUCKETS), F.col(REMOVED).isNull()
    counts = sorted(
        map(tuple, frame.where(is_kept).groupBy(bucket).count().collect()), reverse=True
    )
    room, last = math.ceil(round(fraction * sum(count for _, count in counts), 6)), 0
    for number, count in counts:
        if count >= room:
            last = number
            break
        room -= count
    is_contested = is_kept & (bucket == last)
    order = Window.partitionBy(bucket).orderBy(
        F.desc("sts_score"), F.xxhash64(*scored.sentences), *_tie_breakers(frame)
    )
    contested = frame.where(is_contested).withColumn(
        REMOVED, F.when(F.row_number().over(order) > room, "top")
    )
    return (
        frame.where(~is_contested)
        .withColumn(REMOVED, F.coalesce(REMOVED, F.when(bucket < last, "top")))
        .union(contested)
    )


def _without_duplicates(frame: DataFrame, scored: Scored) -> DataFrame:
    """The first copy stays."""
    a, b = map(_spelling, scored.sentences)
    copies = Window.partitionBy(F.least(a, b), F.greatest(a, b)).orderBy(*_tie_breakers(frame))
    verdict = F.when(
        F.row_number().over(copies) > 1,
        F.when(F.first(a).over(copies) == a, "duplicate").otherwise("mirrored"),
    )
    return (
        frame.where(F.isnull(REMOVED))
        .withColumn(REMOVED, verdict)
        .union(frame.where(~F.isnull(REMOVED)))
    )


def _tie_breakers(frame: DataFrame) -> list[Column]:
    place = [F.col(name) for name in ("sts_source", "sts_position") if name in frame.columns]
    return [*place, row_key([F.col(column(name)) for name in frame.columns])]


def _word_count(text: Column) -> Column:
    return F.size(F.split(F.trim(F.regexp_replace(text, r"\s+", " ")), " "))


def _spelling(text: Column) -> Column:
    """The same for "Don't go." and "do n't go"."""
    return F.replace(wording(text), F.lit(" "), F.lit(""))


def _sentences_of(inputs: list[str]) -> list[str]:
    sentences: set[str] = set()
    for layout in open_layouts(inputs, ReadOptions()) if inputs else []:
        shape = shape_of([layout], Naming.AS_GIVEN)
        for batch in shape.read(layout):
            sentences.update(filter(None, batch[shape.a].to_pylist() + batch[shape.b].to_pylist()))
    return sorted(sentences)
