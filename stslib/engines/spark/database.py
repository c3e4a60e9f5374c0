"""Runs SQL on Spark."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import DataFile, snapshot
from stslib.corpus.sources.locations import CATALOG
from stslib.corpus.types import storable_schema
from stslib.engines.spark.committer import for_spark, has_delta_spark
from stslib.engines.spark.workers import map_partitions, one_task_each
from stslib.pipeline.engine import View
from stslib.pipeline.parts import Part, write_part
from stslib.text.functions import FUNCTIONS
from stslib.text.pairs import as_texts

_MOST_TASKS = 1_000  # for a table that is read without delta-spark


class SparkDatabase(contextlib.ExitStack):
    """Leaving it as a context drops its views."""

    def __init__(self, spark: SparkSession) -> None:
        super().__init__()
        self._spark, self._defined = spark, set[str]()

    def open(self, table: str) -> View:
        frame = self._read(table)
        view = View("", _schema_of(frame))
        return view._replace(name=self._named(frame.toDF(*view.columns)))

    def load(self, rows: pa.Table) -> View:
        view = View("", rows.schema)
        frame = self._spark.createDataFrame(rows.to_pandas(), from_arrow_schema(rows.schema))
        return view._replace(name=self._named(frame.toDF(*view.columns)))

    def parts(self, parts: Sequence[Part], schema: pa.Schema) -> View:
        """Python reads them, so the JVM needs no connector for their store."""
        view = View("", schema)
        frame = one_task_each(self._spark, parts, Part.read, schema).toDF(*view.columns)
        frame = frame.persist(StorageLevel.DISK_ONLY)
        self.callback(frame.unpersist)
        return view._replace(name=self._named(frame))

    def keep(self, query: str) -> str:
        frame = self._sql(query).persist(StorageLevel.DISK_ONLY)
        self.callback(frame.unpersist)
        return self._named(frame)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return list(map(tuple, self._sql(query).collect()))

    def write(self, query: str, schema: pa.Schema, prefix: str) -> list[Part]:
        parts = map_partitions(self._sql(query), lambda rows: write_part(rows, schema, prefix))
        return [part for part in parts if part.rows]

    def check(self, condition: str, query: str) -> None:
        try:
            self._sql(f"SELECT * FROM {query}").where(condition).schema  # noqa: B018
        except (AnalysisException, ParseException) as error:
            raise StsError(str(error).strip().splitlines()[0].partition(" SQLSTATE")[0]) from None

    def _sql(self, query: str) -> DataFrame:
        for name, (function, _, kind) in FUNCTIONS.items():
            if name in query and name not in self._defined:
                self._spark.udf.register(name, _as_udf(function, kind))
                self._defined.add(name)
        return self._spark.sql(query)

    def _named(self, frame: DataFrame) -> str:
        name = f"sts_{uuid.uuid4().hex}"
        frame.createTempView(name)
        self.callback(self._spark.catalog.dropTempView, name)
        return name

    def _read(self, table: str) -> DataFrame:
        spark = self._spark
        if table.startswith(CATALOG):
            if not spark.catalog.tableExists(table.removeprefix(CATALOG)):
                raise StsError(f"the catalog has no {table}. Check the name.")
            return spark.table(table.removeprefix(CATALOG))
        location = _files.absolute(table)
        if has_delta_spark(spark, location):
            return spark.read.format("delta").load(for_spark(location))
        return _read_without_jars(spark, location)


def _read_without_jars(spark: SparkSession, location: str) -> DataFrame:
    stored, files = snapshot(location)
    if files is None:
        raise StsError(
            f"reading {location} on Spark needs the delta-spark JARs. "
            "Add them with --packages, or use --engine local."
        )
    schema, tasks = storable_schema(stored), min(len(files), _MOST_TASKS)

    def read(some: list[DataFile]) -> Iterator[pa.RecordBatch]:
        return (batch for file in some for batch in file.read(schema, 0, file.rows))

    return one_task_each(spark, [files[n::tasks] for n in range(tasks)], read, schema)


def _schema_of(frame: DataFrame) -> pa.Schema:
    """Through Delta's schema, since pyspark's own converter differs between its versions."""
    from deltalake import Schema

    return storable_schema(pa.schema(Schema.from_json(frame.schema.json()).to_arrow()))


def _as_udf(function: Callable[..., pa.Array], kind: str) -> Any:
    def on_series(*columns: pd.Series) -> pd.Series:
        return function(*map(as_texts, columns)).to_pandas()

    return F.pandas_udf(on_series, kind)  # type: ignore[call-overload]
