"""Gets work and models to the executors, and errors back."""

import contextlib
import gc
import hashlib
import pickle
import re
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from stslib import _files
from stslib._errors import StsError
from stslib.pipeline.engine import Item, Result

_RESULT = pa.schema([("result", pa.binary())])
_KEPT_OPEN = 3  # models in a Python worker
_KEPT_SENT = 8  # broadcasts, the last that were used
_opened: dict[str, Any] = {}
_sent: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()


def is_connect(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


class SparkBroadcast:
    """Sends a value once for each session, and unpacks it once for each Python worker."""

    def __init__(self, spark: SparkSession, value: Any, identity: Any) -> None:
        self._key = f"stslib-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
        sent = _sent_by(spark)
        self._broadcast = sent.pop(self._key) if self._key in sent else self._send(spark, value)
        sent[self._key] = self._broadcast
        if len(sent) > _KEPT_SENT and not is_connect(spark):
            del sent[next(iter(sent))]  # Spark clears it once no plan has it

    @classmethod
    def maker(cls, spark: SparkSession, maker: Any) -> "SparkBroadcast":
        return cls(spark, maker, (maker.signature, maker.schema.names))

    def _send(self, spark: SparkSession, value: Any) -> Any:
        """The broadcast. Spark Connect has none, so there the value goes as an artifact."""
        if not is_connect(spark):
            return spark.sparkContext.broadcast(value)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self._key)
            path.write_bytes(pickle.dumps(value))
            spark.addArtifacts(str(path), file=True)
        return None

    def open(self) -> Any:
        if self._key not in _opened:
            if len(_opened) == _KEPT_OPEN:
                del _opened[next(iter(_opened))]
            if self._broadcast is None:
                from pyspark import SparkFiles

                _opened[self._key] = pickle.loads(Path(SparkFiles.get(self._key)).read_bytes())
            else:
                _opened[self._key] = self._broadcast.value
            gc.freeze()  # or pyspark searches all of it for cycles after every task
        return _opened[self._key]

    @property
    def threads(self) -> int:
        task = TaskContext.get()
        return task.cpus() if task else 1


def _sent_by(spark: SparkSession) -> dict[str, Any]:
    """A context's broadcasts, by key. Each batch of a stream has a new session on one context."""
    return _sent.setdefault(spark if is_connect(spark) else spark.sparkContext, {})


def map_items(
    spark: SparkSession, function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """A pandas UDF, with a partition for each item. Rows that it reads never enter the JVM."""

    def run(numbers: pd.Series) -> pd.Series:
        return pd.Series([pickle.dumps(function(items[number])) for number in numbers])

    udf: Any = F.pandas_udf(run, "binary")  # type: ignore[call-overload]
    results = _numbers(spark, len(items)).select(udf("id")).collect()
    return [pickle.loads(result) for (result,) in results]


def map_partitions(
    frame: DataFrame, function: Callable[[Iterable[pa.RecordBatch]], Result]
) -> list[Result]:
    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield _pickled(function(batches))

    results = frame.mapInArrow(task, from_arrow_schema(_RESULT))
    return [pickle.loads(row.result) for row in results.collect()]


def _pickled(result: Any) -> pa.RecordBatch:
    return pa.record_batch([[pickle.dumps(result)]], schema=_RESULT)


def one_task_each(
    spark: SparkSession,
    items: Sequence[Item],
    read: Callable[[Item], Iterable[pa.RecordBatch]],
    schema: pa.Schema,
) -> DataFrame:
    def task(numbers: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in numbers:
            for number in batch.column(0).to_pylist():
                yield from read(items[number])

    return _numbers(spark, len(items)).mapInArrow(task, spark_schema(schema))


def spark_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def _numbers(spark: SparkSession, count: int) -> DataFrame:
    return spark.range(count, numPartitions=max(1, count))


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Raises an executor's StsError as itself, without Spark's wrapping."""
    try:
        yield
    except StsError:
        raise
    except Exception as error:
        if found := re.search(r"stslib\._errors\.StsError: (.+\n?.*)", str(error)):
            raise StsError(found[1].strip()) from None
        if found := re.search(r"\[CAST_INVALID_INPUT\] (.+?) because", str(error)):
            raise StsError(
                f"{found[1]}.\n"
                "In --where, compare a column of text with quoted text, or use try_cast."
            ) from None
        if re.search(r"\[(DIVIDE|REMAINDER)_BY_ZERO\]", str(error)):
            raise StsError("Division by zero.\nCheck the divisors in --where.") from None
        if re.search(r"No module named '(stslib|numba|pyarrow|pandas)", str(error)):
            raise StsError(
                "the executors' Python lacks stslib or what it needs.\n"
                "Install it there, or submit with ./spark-submit.sh --pack-environment."
            ) from None
        raise


def column(name: str) -> str:
    """Any name, as Spark must be given it."""
    return "`" + name.replace("`", "``") + "`"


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
