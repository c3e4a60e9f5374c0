"""Commits through delta-spark. It reads the parts, and writes them again as the table asks."""

import functools
import json
import re

from pyspark.sql import SparkSession

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import open_delta
from stslib.engines.spark.workers import column, spark_schema
from stslib.pipeline.commit import (
    APPLICATION,
    Commit,
    Committer,
    another_run,
    deltalake_for,
    lacks_local_times,
)


def delta_spark_for(spark: SparkSession, location: str, is_asked_for: bool) -> Committer:
    if has_delta_spark(spark, ""):
        return Committer(functools.partial(_commit_with_delta_spark, spark), takes_parts=False)
    if is_asked_for:
        raise StsError(
            "this Spark has no delta-spark JARs. Add them with --packages, "
            "or use --committer deltalake."
        )
    return deltalake_for(location)


def has_delta_spark(spark: SparkSession, location: str) -> bool:
    """s3:// goes through deltalake, which needs no Hadoop connector and keeps writers apart."""
    extensions = spark.conf.get("spark.sql.extensions", None) or ""
    is_databricks = spark.conf.get("spark.databricks.clusterUsageTags.sparkVersion", None)
    return bool(is_databricks) or (
        "DeltaSparkSessionExtension" in extensions and not location.startswith("s3://")
    )


def for_spark(location: str) -> str:
    """A bare path would mean the cluster's default file system."""
    return location if _files.is_uri(location) else f"file:{location}"


def _commit_with_delta_spark(spark: SparkSession, commit: Commit) -> None:
    schema = spark_schema(commit.schema)
    not_globs = [re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", for_spark(p.location)) for p in commit.parts]
    reader = spark.read.schema(schema).option("datetimeRebaseMode", "CORRECTED")
    rows = reader.parquet(*not_globs) if not_globs else spark.createDataFrame([], schema)
    writer = rows.write.options(
        txnAppId=APPLICATION,
        txnVersion=commit.transaction,
        userMetadata=json.dumps(commit.history),
        **{"overwriteSchema" if commit.overwrite else "mergeSchema": True},
    )
    try:
        table = commit.snapshot()
        if table and lacks_local_times(table, schema.json()):
            feature = "'delta.feature.timestampNtz' = 'supported'"
            name = column(for_spark(commit.location))
            spark.sql(f"ALTER TABLE delta.{name} SET TBLPROPERTIES ({feature})")
        writer.save(for_spark(commit.location), "delta", commit.mode, list(commit.partition_by))
    finally:
        for part in commit.parts:  # the table gets delta-spark's own files, with their statistics
            _files.remove(part.location)
    # delta-spark skips a write in silence if another run's transaction got ahead of it.
    if open_delta(commit.location).transaction_version(APPLICATION) != commit.transaction:
        raise another_run(commit.location)
