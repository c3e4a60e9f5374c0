"""Runs tasks on Spark's executors."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.sources.locations import CATALOG
from stslib.engines.spark.database import SparkDatabase
from stslib.engines.spark.session import session
from stslib.engines.spark.udfs import collect_features
from stslib.engines.spark.workers import (
    SparkBroadcast,
    column,
    has_delta_spark,
    map_items,
    plain_errors,
    spark_schema,
)
from stslib.pipeline.engine import Database, Item, Result


class SparkEngine:
    def __init__(self, start: Callable[[], SparkSession], committer: str | None) -> None:
        self._start = start
        self._committer = committer

    @functools.cached_property
    def spark(self) -> SparkSession:
        """Started when it is first needed, so that a mistake in the input shows before that."""
        return self._start()

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        weight: float = 0,
        on_done: Callable[[list[Result]], None] = lambda _: None,
    ) -> list[Result]:
        results = map_items(self.spark, function, items)
        on_done(results)
        return results

    def broadcast(self, value: Any, identity: Any) -> SparkBroadcast:
        return SparkBroadcast(self.spark, value, identity)

    def extract(self, extractor: Any, a: list[str], b: list[str]) -> Any:
        return collect_features(self.spark, extractor, a, b)

    def database(self) -> contextlib.AbstractContextManager[Database]:
        return SparkDatabase(self.spark)

    def delta_spark(self, is_needed: bool) -> SparkSession | None:
        if self._committer == "deltalake" or not (self._committer or is_needed):
            return None
        if has_delta_spark(self.spark, ""):
            return self.spark
        if self._committer:
            raise StsError(
                "this Spark has no delta-spark JARs. Add them with --packages, "
                "or use --committer deltalake."
            )
        return None

    def locate(
        self, name: str, create: pa.Schema | None = None, partition_by: Sequence[str] = ()
    ) -> str:
        spark = self.spark
        table = name.removeprefix(CATALOG)
        if not has_delta_spark(spark, ""):
            raise StsError(
                f"{name} needs the delta-spark JARs. Add them with --packages, or give a path."
            )
        if create is not None:
            empty = spark.createDataFrame([], spark_schema(create))
            empty.write.format("delta").saveAsTable(table, partitionBy=list(partition_by))
        elif not spark.catalog.tableExists(table):
            return ""
        quoted = ".".join(column(part.strip("`")) for part in table.split("."))
        details = dict(row[:2] for row in spark.sql(f"DESCRIBE TABLE EXTENDED {quoted}").collect())
        if details.get("Provider") != "delta":
            raise StsError(f"{name} is not a Delta table. Name another.")
        return _files.absolute(details["Location"])


@contextlib.contextmanager
def own_spark(
    job: str, delta: bool, committer: str | None = None, cores: int | None = None
) -> Iterator[SparkEngine]:
    """An engine on a session of the command line's own, which ends with the block."""
    with contextlib.ExitStack() as stack, plain_errors():
        yield SparkEngine(lambda: stack.enter_context(session(job, delta, cores)), committer)
