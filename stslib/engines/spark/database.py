"""Runs SQL on Spark."""

import contextlib
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructField, StructType

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import DataFile, snapshot
from stslib.corpus.sources.locations import CATALOG
from stslib.corpus.types import storable, storable_schema
from stslib.engines.spark.workers import for_spark, has_delta_spark, map_partitions, one_task_each
from stslib.pipeline.engine import Route, View, logged
from stslib.pipeline.parts import Part, Readable, Span, spans_of, write_part
from stslib.text.pairs import as_texts

_MOST_TASKS = 1_000  # for a table that is read without delta-spark


class SparkDatabase(contextlib.ExitStack):
    """Leaving it as a context drops its views."""

    is_distributed = True

    def __init__(self, spark: SparkSession) -> None:
        super().__init__()
        self._spark = spark

    def open(self, table: str) -> View:
        return self.view(self._read(table))

    def view(self, frame: DataFrame, schema: pa.Schema | None = None) -> View:
        view = View("", schema or pa.schema((f.name, _type_of(f)) for f in frame.schema))
        return view._replace(name=self._named(frame.toDF(*view.columns)))

    def load(self, rows: pa.Table) -> View:
        frame = self._spark.createDataFrame(rows.to_pandas(), from_arrow_schema(rows.schema))
        return self.view(frame, rows.schema)

    def parts(self, parts: Sequence[Readable], schema: pa.Schema) -> View:
        """Python reads them, so the JVM needs no connector for their store."""
        filled = [part for part in parts if part.rows]
        frame = one_task_each(self._spark, filled, lambda part: part.read(schema), schema)
        return self.view(self.materialized(frame), schema)

    def call(self, function: Callable[..., pa.Array], kind: str, *texts: str) -> str:
        def on_series(*columns: pd.Series) -> pd.Series:
            return function(*map(as_texts, columns)).to_pandas(integer_object_nulls=True)

        name = f"sts_{uuid.uuid4().hex}"
        self._spark.udf.register(name, F.pandas_udf(on_series, kind))  # type: ignore[call-overload]
        self.callback(self._spark.sql, f"DROP TEMPORARY FUNCTION IF EXISTS {name}")
        return f"{name}({', '.join(texts)})"

    def materialized(self, frame: DataFrame) -> DataFrame:
        self.callback((frame := frame.persist(StorageLevel.DISK_ONLY)).unpersist)
        return frame

    def keep(self, name: str, query: str) -> str:
        with logged(name, lambda: self.count(table)):
            table = self._named(self.materialized(self._spark.sql(query)))
        return table

    def count(self, table: str) -> int:
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return list(map(tuple, self._spark.sql(query).collect()))

    def write(
        self, query: str, schema: pa.Schema, prefix: str, is_work: bool = False
    ) -> list[Part]:
        parts = map_partitions(
            self._spark.sql(query), lambda rows: write_part(rows, schema, prefix, is_work)
        )
        return [part for part in parts if part.rows]

    def write_by(
        self, query: str, schema: pa.Schema, prefix: str, by: str, route: Route | None = None
    ) -> list[list[Span]]:
        def task(batches: Iterable[pa.RecordBatch]) -> tuple[Part, Counter[int]]:
            sizes = Counter[int]()

            def counted(batch: pa.RecordBatch) -> pa.RecordBatch:
                values, counts = np.unique(batch[schema.get_field_index(by)], return_counts=True)
                sizes.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))
                return batch

            return write_part(map(counted, batches), schema, prefix, is_work=True), sizes

        rows = self.grouped(query, schema, by, route)
        return [
            spans
            for part, sizes in map_partitions(rows, task)
            for spans in spans_of([part], list(accumulate(sizes.values(), initial=0)))
        ]

    def grouped(self, query: str, schema: pa.Schema, by: str, route: Route | None) -> DataFrame:
        """All the rows of a value come together, in one partition."""
        rows = self._spark.sql(query)
        if route:
            rows = rows.toDF(*route.given.names).mapInArrow(
                route.applied, from_arrow_schema(schema)
            )
        return rows.toDF(*schema.names).repartition(by).sortWithinPartitions(by)

    def check(self, condition: str, query: str) -> None:
        try:
            self._spark.sql(f"SELECT * FROM {query}").where(condition).schema  # noqa: B018
        except (AnalysisException, ParseException) as error:
            raise StsError(str(error).strip().splitlines()[0].partition(" SQLSTATE")[0]) from None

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
    *_, stored, files = snapshot(location)
    if files is None:
        raise StsError(
            f"reading {location} on Spark needs the delta-spark JARs. "
            "Add them with --packages, or use --engine local."
        )
    schema = storable_schema(stored)
    tasks = min(len(files), _MOST_TASKS)

    def read(some: list[DataFile]) -> Iterator[pa.RecordBatch]:
        return (batch for file in some for batch in file.read(schema))

    return one_task_each(spark, [files[n::tasks] for n in range(tasks)], read, schema)


def _type_of(field: StructField) -> pa.DataType:
    """Through Delta's schema, since pyspark's own converter differs between its versions."""
    from deltalake import Schema

    try:
        (converted,) = pa.schema(Schema.from_json(StructType([field]).json()).to_arrow())
    except ValueError:  # an interval or a vector, which only the JVM will see
        return pa.struct([])
    return storable(converted.type)
