"""`dedupe` for a stream, one batch at a time."""

import contextlib
import os
import uuid
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.reader import TextOptions
from stslib.corpus.sources.locations import CATALOG, Source
from stslib.curate.comparing import check_options
from stslib.curate.curating import Call, Run
from stslib.curate.dedupe import dedupe
from stslib.curate.export import Writing
from stslib.curate.growth import STREAM
from stslib.curate.search.criteria import Criteria, Cuts
from stslib.engines.spark.engine import SparkEngine
from stslib.engines.spark.workers import is_connect, plain_errors
from stslib.frames.containers import listed
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.pipeline.table import Table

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
    check_options(False, label, keep, bool(ignore and (text or role)))
    scorer, texts, roles = scorer_of(as_model(model)), tuple(listed(text)), tuple(listed(role))
    criteria = Criteria.of_duplicates(scorer, Cuts(min_score, min_confidence, by_score_alone))
    options = TextOptions(text=texts, roles=roles, takes_content=not (texts or roles))
    writing = Writing([os.fspath(table)], "delta", partition_by=listed(partition_by))
    writing = writing.also_to(os.fspath(removed) if removed else None)
    chosen: dict[str, Any] = {"group": group, "label": label, "key": id, "order_by": order_by}
    chosen["ignore"] = listed(ignore)

    def add(batch: DataFrame, number: int) -> None:
        spark, query = batch.sparkSession, _query_of(batch)
        if not (name or query):
            raise StsError("cannot tell which stream this batch is of. Give dedupe_into a name.")
        engine, stream = SparkEngine(lambda: spark, None), f"{STREAM}{name or query}:"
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
            call = Call("dedupe", scorer, [], options, writing, keep=keep, batch=source, **chosen)
            is_behind = True
            while is_behind:
                with plain_errors(), contextlib.ExitStack() as opened:
                    is_behind = dedupe(Run(call, engine, opened), criteria).is_behind

    return add


def _query_of(batch: DataFrame) -> str | None:
    """Its id, which lasts as long as its checkpoint does. A new one numbers its batches anew."""
    spark = batch.sparkSession
    return None if is_connect(spark) else spark.sparkContext.getLocalProperty(_QUERY)


def _digest_of(batch: DataFrame) -> str:
    """Whatever the rows' order."""
    each = F.xxhash64(F.to_json(F.struct("*"))).cast("decimal(38, 0)")
    return str(batch.select(F.sum(each)).collect()[0][0])
