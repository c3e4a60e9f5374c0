"""The pandas UDFs. Only the two text columns go through Python."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import DoubleType

from stslib.engines.spark.workers import SparkBroadcast
from stslib.features.families import Matrix
from stslib.models.lexical.extractor import Extractor
from stslib.models.lexical.feature_columns import FeatureColumns
from stslib.models.protocol import ColumnMaker
from stslib.models.scorer import Scorer
from stslib.text.pairs import as_texts

Pairs = Iterator[tuple[pd.Series, pd.Series]]

_PAIRS_IN_A_TASK = 20_000


def added_columns(spark: SparkSession, maker: ColumnMaker, a: Column, b: Column) -> Column:
    """The columns that a model adds to a pair, as one struct."""
    sent = SparkBroadcast.maker(spark, maker)

    def add(batches: Pairs) -> Iterator[pd.DataFrame]:
        for left, right in batches:
            added = sent.open().columns(left, right, sent.threads)
            nullable = {pa.int64(): pd.Int64Dtype()}.get
            yield added.to_pandas(
                maps_as_pydicts="strict", use_threads=False, types_mapper=nullable
            )

    udf: Any = F.pandas_udf(add, from_arrow_schema(maker.schema))  # type: ignore[call-overload]
    return udf(a, b)


def score_udf(spark: SparkSession, scorer: Scorer) -> Any:
    sent = SparkBroadcast.maker(spark, scorer)

    def sts(batches: Pairs) -> Iterator[pd.Series]:
        for left, right in batches:
            yield pd.Series(sent.open().scores(left, right, sent.threads))

    return F.pandas_udf(sts, DoubleType())  # type: ignore[call-overload]


def vectors_of(spark: SparkSession, scorer: Scorer, texts: str | Column) -> Column:
    scorer.vectors(as_texts([]))  # refuses a model that has none
    sent = SparkBroadcast.maker(spark, scorer)

    def encode(some: pd.Series) -> pd.Series:
        vectors = pd.Series(list(sent.open().vectors(as_texts(some))), some.index, object)
        return vectors.where(some.notna(), None)

    udf: Any = F.pandas_udf(encode, "array<float>")  # type: ignore[call-overload]
    return udf(texts)


def collect_features(
    spark: SparkSession, extractor: Any, a: list[str], b: list[str]
) -> tuple[Matrix, np.ndarray]:
    """What `extractor(a, b)` gives, computed over partitions."""
    import scipy.sparse

    is_lexical = isinstance(extractor, Extractor)
    identity = FeatureColumns("", extractor).signature if is_lexical else extractor.identity
    sent = SparkBroadcast(spark, extractor, ("matrix", identity))

    def extract(batches: Pairs) -> Iterator[pd.DataFrame]:
        for left, right in batches:
            features, errors = sent.open()(left, right)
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
                np.flatnonzero(errors == 0),
                dtype=object,
            )
            yield packed.reindex(range(len(errors)), fill_value=b"").assign(error=errors)

    udf: Any = F.pandas_udf(extract, "dense binary, places binary, values binary, error long")  # type: ignore[call-overload]
    pairs = spark.createDataFrame(
        pd.DataFrame({"row": range(len(a)), "a": a, "b": b}), "row long, a string, b string"
    )
    computed = pairs.repartition(1 + len(a) // _PAIRS_IN_A_TASK).select(
        "row", udf("a", "b").alias("features")
    )
    rows: pd.DataFrame = computed.select("row", "features.*").toPandas()
    rows = rows.sort_values("row")
    errors = rows["error"].to_numpy()
    kept = rows[rows["error"] == 0]
    dense, places, values = (
        np.frombuffer(bytearray().join(kept[name]), kind)
        for name, kind in (("dense", np.float32), ("places", np.int32), ("values", np.float32))
    )
    empty, _ = extractor([], [])
    dense = dense.reshape(len(kept), empty.dense.shape[1])
    if empty.sparse is None:
        return Matrix(dense), errors
    offsets = np.cumsum([0, *(len(row) // 4 for row in kept["places"])])
    sparse = scipy.sparse.csr_matrix((values, places, offsets), (len(kept), empty.sparse.shape[1]))
    return Matrix(dense, sparse), errors
