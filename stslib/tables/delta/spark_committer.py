"""Commits through delta-spark. It reads the parts, and writes them again as the table asks."""

import contextlib
import json
import re
import uuid
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from stslib import _files
from stslib.corpus.formats.delta import live_files
from stslib.engines.spark.workers import column, for_spark, spark_schema
from stslib.pipeline.parts import Part
from stslib.pipeline.sql import literal
from stslib.tables.delta.commit import (
    Commit,
    Committer,
    Edit,
    Rewrite,
    another_run,
    lacks_local_times,
    settings_for,
)
from stslib.tables.delta.compaction import COMPACTED_FILE, SMALL_FILE
from stslib.tables.delta.log import APPLICATION, last_transaction


def delta_spark_committer(spark: SparkSession) -> Committer:
    return Committer(partial(_commit, spark), partial(_compact, spark), takes_parts=False)


def _commit(spark: SparkSession, commit: Commit) -> None:
    edit = commit.edit
    try:
        table = commit.snapshot()
        settings = settings_for(table, commit.schema, commit.partition_by)
        if table:
            _make_room(spark, table, commit, settings)
        if edit and edit.leaving:
            _merge(spark, table, commit, edit)
        else:
            _write(spark, commit, {} if table else settings)
    finally:
        for part in (*commit.parts, *((*edit.leaving, *edit.staying) if edit else ())):
            _files.remove(part.location)  # the table gets delta-spark's own files
    # delta-spark skips a write in silence if another run's transaction got ahead of it.
    if last_transaction(commit.location) != commit.transaction:
        raise another_run(commit.location)


def _make_room(spark: SparkSession, table: Any, commit: Commit, settings: dict[str, str]) -> None:
    name = _named(commit.location)
    if lacks_local_times(table, spark_schema(commit.schema).json()):
        settings = settings | {"delta.feature.timestampNtz": "supported"}
    if listed := ", ".join(f"{literal(key)} = {literal(value)}" for key, value in settings.items()):
        spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ({listed})")
    if commit.edit and any(added.get("deletion_vector") for added in live_files(table)):
        spark.sql(f"REORG TABLE {name} APPLY (PURGE)")


def _write(spark: SparkSession, commit: Commit, settings: dict[str, str]) -> None:
    staying = commit.edit.staying if commit.edit else ()  # which then are all the other rows
    writer = _rows(spark, commit, [*commit.parts, *staying]).write.options(
        txnAppId=APPLICATION,
        txnVersion=commit.transaction,
        userMetadata=json.dumps(commit.history),
        partitionOverwriteMode="static",  # or a partition that gets no rows would keep its old ones
        **{"overwriteSchema" if commit.overwrite else "mergeSchema": True},
        **settings,
    )
    mode = (
        "overwrite" if commit.overwrite or (commit.edit and commit.edit.files is None) else "append"
    )
    writer.save(for_spark(commit.location), "delta", mode, list(commit.partition_by))


def _merge(spark: SparkSession, table: Any, commit: Commit, edit: Edit) -> None:
    if len(commit.schema) > len(table.schema().fields):
        adding = _rows(spark, commit, []).write.option("mergeSchema", True)
        adding.save(for_spark(commit.location), "delta", "append")
    leaving, coming = (
        _rows(spark, commit, parts).withColumn("sts_leaves", F.lit(leaves))
        for parts, leaves in ((edit.leaving, True), (commit.parts, False))
    )
    # If a row is matched twice, and the table has a change feed, MERGE may lose what it inserts.
    leaving = leaving.dropDuplicates(list(edit.keys))
    leaving.union(coming).createTempView(view := f"sts_{uuid.uuid4().hex}")
    keys, names = list(map(column, edit.keys)), list(map(column, commit.schema.names))
    statement = (
        f"MERGE INTO {_named(commit.location)} AS old USING {view} AS new ON new.sts_leaves AND "
        f"{' AND '.join(f'old.{key} <=> new.{key}' for key in keys)} WHEN MATCHED THEN DELETE "
        f"WHEN NOT MATCHED AND NOT new.sts_leaves THEN INSERT ({', '.join(names)}) "
        f"VALUES ({', '.join(f'new.{name}' for name in names)})"
    )
    settings = {
        "write.txnAppId": APPLICATION,
        "write.txnVersion": commit.transaction,
        "commitInfo.userMetadata": json.dumps(commit.history),
        "merge.deletionVectors.persistent": "false",  # a vector would leave the rows in their file
        "schema.autoMerge.enabled": "false",
    }
    try:
        with _delta_settings(spark, settings):
            spark.sql(statement)
    finally:
        spark.catalog.dropTempView(view)


def _compact(spark: SparkSession, location: str, _: Rewrite) -> None:
    sizes = {"optimize.minFileSize": SMALL_FILE, "optimize.maxFileSize": COMPACTED_FILE}
    with _delta_settings(spark, sizes):
        spark.sql(f"OPTIMIZE {_named(location)}")


def _rows(spark: SparkSession, commit: Commit, parts: Sequence[Part]) -> DataFrame:
    schema = spark_schema(commit.schema)
    not_globs = [re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", for_spark(part.location)) for part in parts]
    reader = spark.read.schema(schema).option("datetimeRebaseMode", "CORRECTED")
    return reader.parquet(*not_globs) if not_globs else spark.createDataFrame([], schema)


def _named(location: str) -> str:
    return f"delta.{column(for_spark(location))}"


@contextlib.contextmanager
def _delta_settings(spark: SparkSession, settings: dict[str, Any]) -> Iterator[None]:
    """SQL statements take their options only from the session."""

    def put(key: str, value: Any) -> None:
        spark.conf.unset(key) if value is None else spark.conf.set(key, str(value))

    with contextlib.ExitStack() as stack:
        for name, value in settings.items():
            key = f"spark.databricks.delta.{name}"
            stack.callback(put, key, spark.conf.get(key, None))
            put(key, value)
        yield
