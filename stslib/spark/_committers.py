"""Two ways to commit a DataFrame to a Delta table: delta-spark, or deltalake without any JAR."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.pieces import regrouped
from stslib.corpus.summary import counted
from stslib.corpus.tables import open_delta
from stslib.corpus.types import storable_schema

APPLICATION = "stslib"
COMMITTERS = ("delta-spark", "deltalake")
OUTCOME = "sts_outcome"  # a frame's last column, which is counted and not stored
_ROW_GROUP_BYTES = 16 << 20


@dataclass(frozen=True)
class Commit:
    location: str
    follows: int | None  # the transaction that the table must still be at
    transaction: int
    overwrite: bool
    # Given the counts of outcomes just before the commit. Returns what the history should say.
    describe: Callable[[Counter[str]], dict[str, Any]]

    @property
    def mode(self) -> str:
        return "overwrite" if self.overwrite else "append"

    def snapshot(self) -> Any:
        """The table now, if there is one yet, provided that no other run has moved it on."""
        table = open_delta(self.location) if is_delta(self.location) else None
        if (table and table.transaction_version(APPLICATION)) != self.follows:
            raise another_run(self.location)
        return table


def is_delta(location: str) -> bool:
    return any(
        child.extension in ("json", "parquet")
        for child in _files.children(f"{location}/_delta_log")
    )


def another_run(location: str) -> StsError:
    return StsError(
        f"another run is writing to {location}.\n"
        "Let it finish, then run this again: no row will be repeated."
    )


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


def commit_with_delta_spark(frame: DataFrame, commit: Commit) -> None:
    # The history needs the counts before the write, so the rows wait on disk in between.
    frame = frame.persist(StorageLevel.DISK_ONLY)
    try:
        counts = Counter(dict(map(tuple, frame.groupBy(OUTCOME).count().collect())))
        writer = frame.drop(OUTCOME).write.options(
            txnAppId=APPLICATION,
            txnVersion=commit.transaction,
            userMetadata=json.dumps(commit.describe(counts)),
            overwriteSchema=commit.overwrite,
        )
        commit.snapshot()
        writer.save(for_spark(commit.location), "delta", commit.mode)
    finally:
        frame.unpersist()
    # delta-spark skips a write in silence if another run's transaction got ahead of it.
    if open_delta(commit.location).transaction_version(APPLICATION) != commit.transaction:
        raise another_run(commit.location)


def commit_with_deltalake(frame: DataFrame, commit: Commit) -> None:
    from deltalake import CommitProperties, Schema, Transaction
    from deltalake.exceptions import CommitFailedError
    from deltalake.transaction import AddAction, create_table_with_add_actions

    files, counts = write_parquet(frame, commit.location)
    now = int(1000 * time.time())
    actions: Any = [
        AddAction(f.name, f.size, {}, now, True, json.dumps({"numRecords": f.rows})) for f in files
    ]
    properties = CommitProperties(
        custom_metadata={"userMetadata": json.dumps(commit.describe(counts))},
        app_transactions=[Transaction(APPLICATION, commit.transaction)],
    )
    schema, table = Schema.from_json(frame.drop(OUTCOME).schema.json()), commit.snapshot()
    try:
        if table is None:
            properties.max_commit_retries = 0
            create_table_with_add_actions(
                commit.location, schema, actions, commit_properties=properties
            )
        else:
            table.create_write_transaction(
                actions, commit.mode, schema, commit_properties=properties
            )
    except CommitFailedError:
        commit.snapshot()
        raise


def stored_schema(frame: DataFrame) -> pa.Schema:
    """Through Delta's schema, since pyspark's own converter differs between its versions."""
    from deltalake import Schema

    return storable_schema(pa.schema(Schema.from_json(frame.schema.json()).to_arrow()))


def uncounted(frame: DataFrame) -> DataFrame:
    """For a frame whose rows have no outcome."""
    return frame.withColumn(OUTCOME, F.lit(""))


def write_parquet(frame: DataFrame, folder: str) -> tuple[list[Any], Counter[str]]:
    """Executors write a file each. Only a task's successful attempt reports its file."""
    schema = stored_schema(frame.drop(OUTCOME))

    def write(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        groups = regrouped(batches, _ROW_GROUP_BYTES)
        if (first := next(groups, None)) is None:
            return
        name, counts = f"part-{uuid.uuid4()}.snappy.parquet", Counter[str]()
        system, path = _files.filesystem(f"{folder}/{name}")
        with pq.ParquetWriter(path, schema, filesystem=system) as writer:
            for group in chain([first], groups):
                counts += counted(group[OUTCOME])
                writer.write_table(group.select(schema.names).cast(schema))
        report = {"name": name, "size": system.get_file_info(path).size, "rows": counts.total()}
        yield pa.RecordBatch.from_pylist([report | {"counts": json.dumps(counts)}])

    _files.make_folder(folder)
    files = frame.mapInArrow(write, "name string, size long, rows long, counts string").collect()
    return files, sum((Counter(json.loads(file.counts)) for file in files), Counter[str]())
