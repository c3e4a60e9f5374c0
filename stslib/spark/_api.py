"""The functions of stslib.spark."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from stslib.corpus.columns import Naming, find_column, kept_names
from stslib.corpus.layout import read_options
from stslib.corpus.sources import as_inputs
from stslib.corpus.summary import MAX_ERROR_RATE
from stslib.models.model import Model, as_model
from stslib.models.scorer import Scorer
from stslib.spark._corpus_job import CorpusJob
from stslib.spark._udfs import score_udf, with_added
from stslib.spark._workers import column


def score(
    df: DataFrame,
    a: str = "sentence1",
    b: str = "sentence2",
    model: Model | str | Path = "default",
    *,
    dataset: str | None = None,
    intervals: bool = False,
    threshold: float | None = None,
) -> DataFrame:
    """Adds sts_score and sts_error to a batch or streaming DataFrame.

    If the frame has such a column already, that one is renamed: sts_previous_score.
    """
    scorer, names = Scorer(as_model(model), dataset, intervals, threshold), df.columns
    a, b = (find_column(name, names, "the DataFrame") for name in (a, b))
    for old, new in zip(names, kept_names(names, Naming.BESIDE_SCORES), strict=True):
        if old.lower() in scorer.schema.names:
            df = df.withColumnRenamed(old, new)
    return with_added(df, a, b, scorer).select(*map(column, df.columns), "sts_added.*")


def register(
    spark: SparkSession,
    model: Model | str | Path = "default",
    name: str = "sts",
    *,
    dataset: str | None = None,
) -> None:
    """Makes sts(a, b) available in SQL. It is null where a pair cannot be scored."""
    spark.udf.register(name, score_udf(spark, Scorer(as_model(model), dataset)))


def score_corpus(
    spark: SparkSession,
    inputs: str | Path | Sequence[str | Path],
    table: str | Path,
    model: Model | str | Path = "default",
    *,
    overwrite: bool = False,
    dataset: str | None = None,
    intervals: bool = False,
    threshold: float | None = None,
    max_error_rate: float = MAX_ERROR_RATE,
    committer: str | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """The whole of `sts score -o`. Takes `stslib.read`'s options, and returns its --json."""
    scorer = Scorer(as_model(model), dataset, intervals, threshold)
    job = CorpusJob(
        lambda: spark, scorer, read_options(reading), overwrite, max_error_rate, committer
    )
    return job.run(as_inputs(inputs), os.fspath(table)).to_dict()
