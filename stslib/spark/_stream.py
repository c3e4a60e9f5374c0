"""`dedupe` for a stream, one batch at a time."""

import contextlib
import os
import uuid
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame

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
        spark, stream = batch.sparkSession, f"{STREAM}{name or _query_of(batch)}:"
        engine = SparkEngine(lambda: spark, None)
        had = (
            file for file in Table(os.fspath(table), engine).record.files if file.startswith(stream)
        )
        if any(int(file.rpartition(":")[2]) >= number for file in had) or batch.isEmpty():
            return
        view, alias = f"sts_{uuid.uuid4().hex}", f"{stream}{number}"
        batch.createTempView(view)
        source = Source(CATALOG + view, "catalog", modified=zlib.crc32(alias.encode()), alias=alias)
        call = Call("dedupe", scorer, [], options, writing, keep=keep, batch=source, **chosen)
        try:
            is_behind = True
            while is_behind:
                with plain_errors(), contextlib.ExitStack() as stack:
                    is_behind = dedupe(Run(call, engine, stack), criteria).is_behind
        finally:
            spark.catalog.dropTempView(view)

    return add


def _query_of(batch: DataFrame) -> str:
    """Its id lasts as long as its checkpoint does."""
    spark = batch.sparkSession
    if not is_connect(spark) and (
        found := spark.sparkContext.getLocalProperty("sql.streaming.queryId")
    ):
        return found
    raise StsError("cannot tell which stream this batch is of. Give dedupe_into a name.")
