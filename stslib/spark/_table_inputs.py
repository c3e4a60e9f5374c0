"""Delta and catalog tables as inputs. Their new rows are those that the output does not have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from stslib.corpus.columns import Naming, kept_names
from stslib.corpus.layout import Layout, ReadOptions
from stslib.corpus.sources import Source, file_source
from stslib.corpus.tables import Parquet, described
from stslib.corpus.types import storable_schema
from stslib.spark._committers import stored_schema, uncounted, write_parquet
from stslib.spark._ledger import changed
from stslib.spark._table import Table, read_table
from stslib.spark._workers import column


@dataclass
class _NewRows(Parquet):
    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        """A table's rows have no order, so they get no position."""
        for batch in super().read(start, stop):
            yield self.batch(batch.columns[: len(self.schema)], pa.nulls(len(batch), pa.int64()))


def catalog_layout(spark: SparkSession, source: Source, options: ReadOptions) -> Layout:
    frame = read_table(spark, source.location)
    texts = [field.name for field in frame.schema if field.dataType.typeName() == "string"]
    schema = stored_schema(frame)
    rows = [row.asDict() for row in frame.select(*map(column, texts)).limit(200).collect()]
    return Layout(
        source,
        "catalog table",
        *described(source, schema, pa.RecordBatch.from_pylist(rows, schema), options),
    )


def new_rows(
    spark: SparkSession,
    layout: Layout,
    output: Table,
    was_read: bool,
    limit: int | None,
    folder: str,
) -> list[Layout]:
    """Stages them as Parquet, so that they are scored in steps like any file."""
    frame = read_table(spark, layout.source.location)
    frame = frame.toDF(*(f"c{number}" for number in range(len(frame.columns))))
    if limit is not None:
        frame = frame.limit(limit)
    elif was_read:
        frame = _not_yet_in(frame, layout, output)
    files, _ = write_parquet(uncounted(frame), folder)
    schema = storable_schema(layout.schema)
    sources = [
        replace(file_source(f"{folder}/{file.name}"), kind="table", alias=layout.source.name)
        for file in files
    ]
    return [
        _NewRows(source, "", schema, layout.a, layout.b, file.rows)
        for source, file in zip(sources, files, strict=True)
    ]


def _not_yet_in(frame: DataFrame, layout: Layout, output: Table) -> DataFrame:
    """By content and count, which OPTIMIZE and VACUUM leave alone. True duplicates are kept."""
    done = read_table(frame.sparkSession, output.location).where(
        F.col("sts_source") == layout.source.name
    )
    done = done.select(*map(column, kept_names(layout.schema.names, Naming.IN_TABLE)))
    as_stored = [
        F.col(name).cast(field.dataType)
        for name, field in zip(frame.columns, done.schema, strict=True)
    ]
    frame = frame.withColumn("key", row_key(as_stored))
    counts = done.groupBy(row_key([F.col(column(name)) for name in done.columns]).alias("key")).agg(
        F.count("*").alias("done")
    )
    compared = counts.join(frame.groupBy("key").count(), "key", "left")
    if lost := compared.where(F.col("done") > F.coalesce("count", F.lit(0))).count():
        raise changed(
            output.name,
            f"{lost:,} rows of {layout.source.name} were changed or deleted after they were scored",
        )
    numbered = frame.withColumn(
        "copy", F.row_number().over(Window.partitionBy("key").orderBy("key"))
    )
    new = numbered.join(counts, "key", "left").where(F.col("copy") > F.coalesce("done", F.lit(0)))
    return new.drop("key", "copy", "done")


def row_key(values: list[Column]) -> Column:
    """A digest of values of any type."""
    row = F.struct(*(value.alias(f"c{number}") for number, value in enumerate(values)))
    return F.md5(F.to_json(row, {"timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"}))
