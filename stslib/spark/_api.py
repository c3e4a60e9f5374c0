"""The functions of stslib.spark."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, find_column, kept_names
from stslib.corpus.reader import read_options
from stslib.corpus.sources.locations import as_inputs
from stslib.engines.spark.engine import SparkEngine
from stslib.engines.spark.udfs import added_columns, score_udf, vectors_of
from stslib.engines.spark.workers import column, plain_errors
from stslib.frames.containers import listed
from stslib.model import Model, as_model, as_scorer, scorer_of
from stslib.models.names import ModelId, model_to_go_on_with
from stslib.pipeline.summary import MAX_ERROR_RATE
from stslib.tables.delta.commit import checked_committer
from stslib.tables.table import Table
from stslib.tasks.score import CorpusJob, with_verdict


def score(
    df: DataFrame,
    a: str | Column = "sentence1",
    b: str | Column | Sequence[str | Column] = "sentence2",
    model: Model | str | Path = "default",
    *,
    dataset: str | None = None,
    intervals: bool = False,
    verdict: bool = False,
    threshold: float | None = None,
) -> DataFrame:
    """Adds sts_score and sts_error to a batch or streaming DataFrame.

    `verdict` adds the judge's sts_confidence and sts_reason.
    An array column as `b`, or a list of columns, is several references, and adds sts_best.
    If the frame has such a column already, that one is renamed: sts_previous_score.
    """
    scorer = with_verdict(scorer_of(as_model(model), dataset, intervals, threshold), verdict)
    names = df.columns
    first, *others = (
        _texts(df, given) for given in (a, *(b if isinstance(b, list | tuple) else [b]))
    )
    arrays = [_kind(df, texts) == "array" for texts in (first, *others)]
    if not others or (any(arrays) and arrays != [False, True]):
        raise StsError("give a column of texts as a, and as b some more or else one of arrays.")
    maker = scorer.for_references() if len(others) > 1 or any(arrays) else scorer
    second = F.array(*others) if len(others) > 1 else others[0]
    kept = [
        F.col(column(old)).alias(new) if old.lower() in maker.schema.names else F.col(column(old))
        for old, new in zip(names, kept_names(names, Naming.BESIDE_SCORES), strict=True)
    ]
    added = added_columns(df.sparkSession, maker, first, second)
    return df.withColumn("sts_added", added).select(*kept, "sts_added.*")


def similarity(
    a: str | Column,
    b: str | Column,
    model: Model | str | Path = "default",
    *,
    dataset: str | None = None,
) -> Column:
    """The score of two columns of text, or null. It belongs to the active session."""
    scores: Column = score_udf(_active(), scorer_of(as_model(model), dataset))(a, b)
    return scores.alias("sts_score")


def encode(text: str | Column, model: Model | str | Path = "default") -> Column:
    """Each text's unit vector, as an array of floats. Null for a null."""
    return vectors_of(_active(), as_scorer(model), text).alias("sts_vector")


def register(
    spark: SparkSession,
    model: Model | str | Path = "default",
    name: str = "sts",
    *,
    dataset: str | None = None,
) -> None:
    """Makes sts(a, b) available in SQL. It is null where a pair cannot be scored."""
    spark.udf.register(name, score_udf(spark, scorer_of(as_model(model), dataset)))


def score_corpus(
    spark: SparkSession,
    inputs: str | Path | Sequence[str | Path],
    table: str | Path,
    model: Model | str | Path | None = None,
    *,
    overwrite: bool = False,
    dataset: str | None = None,
    intervals: bool = False,
    verdict: bool = False,
    threshold: float | None = None,
    max_error_rate: float = MAX_ERROR_RATE,
    committer: str | None = None,
    id: str | None = None,
    partition_by: str | Sequence[str] | None = None,
    discard_archived: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """The whole of `sts score -o`. Takes `stslib.read`'s options, and returns its --json."""
    engine = SparkEngine(lambda: spark, checked_committer(committer))
    output = Table(os.fspath(table), engine, listed(partition_by))
    chosen = as_model(model_to_go_on_with(model, ModelId() if overwrite else output.record.model))
    scorer = with_verdict(scorer_of(chosen, dataset, intervals, threshold), verdict)
    job = CorpusJob(
        engine, scorer, read_options(reading), overwrite, max_error_rate, None, id, discard_archived
    )
    with plain_errors():
        return job.run(as_inputs(inputs), output).to_dict()


def _active() -> SparkSession:
    if spark := SparkSession.getActiveSession():
        return spark
    raise StsError("there is no active Spark session in this thread. Start one first.")


def _texts(df: DataFrame, given: Any) -> Column:
    """A column of strings, or of arrays of them."""
    if isinstance(given, str | int):
        given = F.col(column(find_column(given, df.columns, "the DataFrame")))
    kind = _kind(df, given)
    if kind in ("map", "struct"):
        raise StsError(f"{given} holds a {kind}, not text. Pick the field with the sentence.")
    return given.cast("array<string>" if kind == "array" else "string")


def _kind(df: DataFrame, values: Column) -> str:
    try:
        return df.select(values).schema[0].dataType.typeName()
    except (AnalysisException, TypeError) as error:
        cause = str(error).strip().splitlines()[0]
        raise StsError(f"cannot use {values!r} as a column of the DataFrame: {cause}") from None
