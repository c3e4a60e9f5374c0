"""`dedupe` for a stream, one batch at a time."""

import contextlib
import os
import uuid
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import CATALOG, Source
from stslib.engines.spark.engine import SparkEngine
from stslib.engines.spark.workers import is_connect, plain_errors
from stslib.frames.containers import listed
from stslib.model import Model, as_scorer
from stslib.search.criteria import Cuts
from stslib.search.rows import ColumnOptions
from stslib.tables.executor import STREAM
from stslib.tables.table import Table
from stslib.tables.target import OutputOptions
from stslib.tasks.dedupe import Dedupe, check_options
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.runner import run_job

_QUERY = "sql.streaming.queryId"


def dedupe_into(
    table: str | Path,
    text: str | Sequence[str] | None = None,
    *,
    id: str | None = None,
    order_by: str | None = None,
    removed: str | Path | None = None,
    ignore: str | Sequence[str] | None = None,
    group: str | None = None,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    keep: str = "first",
    label: str | None = None,
    partition_by: str | Sequence[str] | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
    name: str | None = None,
) -> Callable[[DataFrame, int], None]:
    """A function for `foreachBatch`. It adds each batch to the table once, as `sts dedupe` would.

    Batches are counted for each query. Where Spark does not say which that is, give it a `name`.
    """
    texts, roles = tuple(listed(text)), tuple(listed(role))
    reading = TextOptions(text=texts, roles=roles, takes_content=not (texts or roles))
    columns = ColumnOptions(listed(group), label, keep, listed(ignore))
    check_options(columns, False, reading.takes_content)
    job = Dedupe(as_scorer(model), Cuts(min_score, min_confidence, by_score_alone))
    writing = OutputOptions([os.fspath(table)], "delta", partition_by=listed(partition_by))
    writing = writing.also_to(os.fspath(removed) if removed else None)
    call = Call([], reading, writing, columns=columns, key=id, order_by=order_by)

    def add(batch: DataFrame, number: int) -> None:
        spark = batch.sparkSession
        query = _query_of(batch)
        if not (name or query):
            raise StsError("cannot tell which stream this batch is of. Give dedupe_into a name.")
        engine = SparkEngine(lambda: spark, None)
        stream = f"{STREAM}{name or query}:"
        with contextlib.ExitStack() as stack:
            stack.callback(batch.persist(StorageLevel.DISK_ONLY).unpersist)
            size = batch.count()  # a stateful query needs all of a batch read, even a replayed one
            alias = f"{stream}{number}@{query or _digest_of(batch)}"
            had = Table(os.fspath(table), engine).record.files
            # An earlier release noted only the number.
            if not size or alias in had or f"{stream}{number}" in had:
                return
            batch.createTempView(view := f"sts_{uuid.uuid4().hex}")
            stack.callback(spark.catalog.dropTempView, view)
            modified = zlib.crc32(alias.encode())
            source = Source(CATALOG + view, "catalog", modified=modified, alias=alias)
            with plain_errors():
                run_job(engine, job, replace(call, batch=source))

    return add


def _query_of(batch: DataFrame) -> str | None:
    """The id of a batch's query, which lasts as long as its checkpoint does."""
    spark = batch.sparkSession
    return None if is_connect(spark) else spark.sparkContext.getLocalProperty(_QUERY)


def _digest_of(batch: DataFrame) -> str:
    """A digest of a batch's rows, whatever their order."""
    each = F.xxhash64(F.to_json(F.struct("*"))).cast("decimal(38, 0)")
    return str(batch.select(F.sum(each)).collect()[0][0])
