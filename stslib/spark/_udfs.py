"""The pandas UDFs. Only the two text columns go through Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import DoubleType

from stslib.features.families import Matrix
from stslib.models.extractor import Extractor
from stslib.models.feature_columns import FeatureColumns
from stslib.models.rows import Adder
from stslib.spark._workers import Shipped, column, cores

Pairs = Iterator[tuple[pd.Series, pd.Series]]


def with_added(frame: DataFrame, a: str, b: str, adder: Adder) -> DataFrame:
    """The frame's columns, and the added ones in the struct sts_added."""
    shipped = Shipped(frame.sparkSession, adder, adder.signature)

    def add(batches: Pairs) -> Iterator[pd.DataFrame]:
        for left, right in batches:
            yield _score(shipped, left, right).to_pandas(
                maps_as_pydicts="strict", use_threads=False
            )

    udf: Any = F.pandas_udf(add, from_arrow_schema(adder.schema))  # type: ignore[call-overload]
    return frame.withColumn(
        "sts_added", udf(*(F.col(column(name)).cast("string") for name in (a, b)))
    )


def score_udf(spark: SparkSession, scorer: Adder) -> Any:
    shipped = Shipped(spark, scorer, scorer.signature)

    def sts(batches: Pairs) -> Iterator[pd.Series]:
        for left, right in batches:
            yield _score(shipped, left, right)["sts_score"].to_pandas()

    return F.pandas_udf(sts, DoubleType())  # type: ignore[call-overload]


def _score(shipped: Shipped, a: pd.Series, b: pd.Series) -> pa.Table:
    task = TaskContext.get()
    adder: Adder = shipped.open()
    return adder.score(a, b, threads=task.cpus() if task else 1)


def collect_features(
    spark: SparkSession, extractor: Extractor, a: list[str], b: list[str]
) -> tuple[Matrix, np.ndarray]:
    """What `extractor(a, b)` gives, computed over partitions."""
    shipped = Shipped(spark, extractor, ("matrix", FeatureColumns("", extractor).signature))

    def extract(batches: Pairs) -> Iterator[pd.DataFrame]:
        for left, right in batches:
            features, problems = shipped.open()(left, right)
            sparse = features.sparse
            if sparse is None:
                sparse = scipy.sparse.csr_matrix((len(features), 0))
            rows = {
                "dense": list(features.dense),
                "places": np.split(sparse.indices, sparse.indptr[1:])[:-1],
                "values": np.split(sparse.data, sparse.indptr[1:])[:-1],
            }
            packed = pd.DataFrame(
                {name: [row.tobytes() for row in values] for name, values in rows.items()},
                np.flatnonzero(problems == 0),
                dtype=object,
            )
            yield packed.reindex(range(len(problems)), fill_value=b"").assign(problem=problems)

    udf: Any = F.pandas_udf(extract, "dense binary, places binary, values binary, problem long")  # type: ignore[call-overload]
    pairs = spark.createDataFrame(
        pd.DataFrame({"row": range(len(a)), "a": a, "b": b}), "row long, a string, b string"
    )
    computed = pairs.repartition(cores(spark)).select("row", udf("a", "b").alias("features"))
    rows: pd.DataFrame = computed.select("row", "features.*").toPandas()
    rows = rows.sort_values("row")
    problems, kept = rows["problem"].to_numpy(), rows[rows["problem"] == 0]
    dense, places, values = (
        np.frombuffer(bytearray().join(kept[name]), kind)
        for name, kind in (("dense", np.float32), ("places", np.int32), ("values", np.float32))
    )
    empty, _ = extractor([], [])
    dense = dense.reshape(len(kept), empty.dense.shape[1])
    if empty.sparse is None:
        return Matrix(dense), problems
    offsets = np.cumsum([0, *(len(row) // 4 for row in kept["places"])])
    sparse = scipy.sparse.csr_matrix((values, places, offsets), (len(kept), empty.sparse.shape[1]))
    return Matrix(dense, sparse), problems
