"""A workspace for DataFrames. It needs no folder, and its results outlast it."""

import atexit
import contextlib
import inspect
import uuid
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import BooleanType, NumericType

from stslib import _files
from stslib._errors import StsError
from stslib.engines.spark.database import SparkDatabase
from stslib.engines.spark.workers import SparkBroadcast, is_connect
from stslib.pipeline.engine import Database, logged
from stslib.pipeline.workspace import ALL, Transform


class Frames(SparkDatabase):
    """What it holds goes when it is left as a context, except for its results.

    Spark never deletes a reliable checkpoint, so in a checkpoint directory it writes Parquet.
    """

    def __init__(self, spark: SparkSession) -> None:
        super().__init__(spark)
        self.spark = spark
        self.database: Database = self
        context = None if is_connect(spark) else spark.sparkContext
        own = context.getCheckpointDir() if context else None
        self._directory = own or spark.conf.get("spark.checkpoint.dir", None)

    def materialized(self, frame: DataFrame) -> DataFrame:
        """Spark knows a cache's size, and not a checkpoint's. With it, it need not shuffle all the
        texts to join them to a few numbers."""
        is_narrow = all(isinstance(f.dataType, NumericType | BooleanType) for f in frame.schema)
        if self._directory or not is_narrow:
            return self._saved(frame, self.callback)
        cached = super().materialized(_checkpoint(frame, eager=False))
        cached.write.format("noop").mode("append").save()
        return cached

    def result(self, frame: DataFrame) -> DataFrame:
        """Materializes a DataFrame until the program ends."""
        return self._saved(frame, atexit.register)

    def frame(self, query: str) -> DataFrame:
        return self.result(self._spark.sql(query))

    def _saved(self, frame: DataFrame, later: Callable[..., Any]) -> DataFrame:
        """Spark frees a local checkpoint when no DataFrame needs it, but not a cache."""
        if self._directory:
            folder = f"{self._directory.rstrip('/')}/stslib-{uuid.uuid4().hex}"
            numbered = frame.toDF(*(f"c{n}" for n in range(len(frame.columns))))
            later(_remove, self._spark, folder)
            with contextlib.suppress(AnalysisException):  # a type that Parquet lacks
                numbered.write.parquet(folder)
                return self._spark.read.schema(numbered.schema).parquet(folder).toDF(*frame.columns)
        return _checkpoint(frame)

    def broadcast(self, value: Any, identity: Any) -> SparkBroadcast:
        return SparkBroadcast(self._spark, value, identity)

    def map(self, transform: Transform, query: str, by: str | int) -> str:
        if isinstance(by, str):
            rows = self.grouped(query, transform.given, by, transform.route)
        else:
            rows = self._spark.sql(query).toDF(*transform.given.names)
            rows = rows.repartition(1) if by == ALL else rows

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for group in _groups(batches, by):
                yield from (
                    transform.run(group.cast(transform.given))
                    .cast(transform.result)
                    .to_batches(10_000)
                )

        with logged(transform.name, lambda: results.count()):
            results: DataFrame = self.materialized(
                rows.mapInArrow(run, from_arrow_schema(transform.result))
            )
        return self.view(results, transform.result).named


def _checkpoint(frame: DataFrame, **options: Any) -> DataFrame:
    """As objects on the heap, the rows would keep the collector busy. Spark 3 offers no choice."""
    if "storageLevel" in inspect.signature(frame.localCheckpoint).parameters:
        options["storageLevel"] = StorageLevel.DISK_ONLY
    return frame.localCheckpoint(**options)


def _remove(spark: SparkSession, folder: str) -> None:
    """Python may not reach the store, and Spark may have stopped, so each tries."""
    with contextlib.suppress(Exception):
        spark.range(0, numPartitions=1).write.mode("overwrite").parquet(folder)
    with contextlib.suppress(OSError, StsError):
        _files.remove(folder)


def _groups(batches: Iterable[pa.RecordBatch], by: str | int) -> Iterator[pa.Table]:
    buffered: list[pa.RecordBatch] = []
    for piece in (piece for batch in batches for piece in _runs(batch, by)):
        if buffered and (
            piece[by][0] != buffered[0][by][0]
            if isinstance(by, str)
            else sum(map(len, buffered)) >= by
        ):
            yield pa.Table.from_batches(buffered)
            buffered = []
        buffered.append(piece)
    if buffered:
        yield pa.Table.from_batches(buffered)


def _runs(batch: pa.RecordBatch, by: str | int) -> list[pa.RecordBatch]:
    cuts = (np.flatnonzero(np.diff(batch[by])) + 1).tolist() if isinstance(by, str) else []
    return [batch[low:high] for low, high in pairwise([0, *cuts, len(batch)]) if low < high]
