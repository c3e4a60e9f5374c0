"""A workspace for DataFrames. It needs no folder, and its results outlast it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from stslib.engines.spark.database import SparkDatabase
from stslib.engines.spark.workers import Sent
from stslib.pipeline.engine import Database
from stslib.pipeline.workspace import ALL, Step


class Frames(SparkDatabase):
    def __init__(self, spark: SparkSession) -> None:
        super().__init__(spark)
        self.database: Database = self

    def held(self, frame: DataFrame) -> DataFrame:
        """Spark frees a checkpoint when no DataFrame needs it, but not a cache."""
        is_reliable = self._spark.conf.get("spark.checkpoint.dir", None)
        return frame.checkpoint() if is_reliable else frame.localCheckpoint()

    def frame(self, query: str) -> DataFrame:
        return self.held(self._spark.sql(query))

    def send(self, value: Any, identity: Any) -> Sent:
        return Sent(self._spark, value, identity)

    def map(self, step: Step, query: str, by: str | int) -> str:
        rows = self._spark.sql(query).toDF(*step.given.names)
        if isinstance(by, str):
            rows = rows.repartition(by).sortWithinPartitions(by)
        elif by == ALL:
            rows = rows.repartition(1)

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for group in _groups(batches, by):
                yield from step.run(group.cast(step.given)).cast(step.result).to_batches(10_000)

        results = self.held(rows.mapInArrow(run, from_arrow_schema(step.result)))
        return self.view(results, step.result).named


def _groups(batches: Iterable[pa.RecordBatch], by: str | int) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    for piece in (piece for batch in batches for piece in _runs(batch, by)):
        if held and (
            piece[by][0] != held[0][by][0] if isinstance(by, str) else sum(map(len, held)) >= by
        ):
            yield pa.Table.from_batches(held)
            held = []
        held.append(piece)
    if held:
        yield pa.Table.from_batches(held)


def _runs(batch: pa.RecordBatch, by: str | int) -> list[pa.RecordBatch]:
    cuts = (np.flatnonzero(np.diff(batch[by])) + 1).tolist() if isinstance(by, str) else []
    return [batch[low:high] for low, high in pairwise([0, *cuts, len(batch)]) if low < high]
