"""`decontaminate` on DataFrames. Only the benchmark goes to the driver."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, kept_names
from stslib.corpus.formats.nested import texts_at
from stslib.engines.spark.frames import Frames
from stslib.engines.spark.workers import plain_errors
from stslib.frames.containers import listed
from stslib.frames.decontaminate import items_of_each
from stslib.leaks.fields import OURS, row_texts
from stslib.leaks.finder import LEAK, NOTED, Finder
from stslib.leaks.items import MOST_ITEMS, check_size
from stslib.model import Model, as_scorer
from stslib.pipeline.engine import Broadcast
from stslib.search.criteria import GENEROUS, Criteria, Cuts
from stslib.spark._columns import Names, across, as_text_names, own_columns, several, with_columns


class DecontaminatedFrames(NamedTuple):
    kept: DataFrame
    removed: DataFrame
    benchmarks: dict[str, dict[str, Any]]


def decontaminate(
    df: DataFrame,
    against: Any,
    text: Names = None,
    *,
    item: str | Sequence[str] | None = None,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DecontaminatedFrames:
    """Removes the rows that hold an item of `against` in any field, or in those of `text`.

    `against` is a DataFrame, or whatever `stslib.decontaminate` takes.
    """
    if df.isStreaming:
        raise StsError("this counts the leaks, so it cannot take a stream. Use foreachBatch.")
    if role and text is None:
        raise StsError("role picks the turns of a chat. Name its column with text.")
    named = against if isinstance(against, Mapping) else {"against": against}
    items = items_of_each({name: _collected(each) for name, each in named.items()}, listed(item))
    finder = Finder(
        Criteria.of(as_scorer(model), Cuts(min_score, min_confidence, by_score_alone), GENEROUS),
        items,
    )
    own = own_columns(df)
    (rows, added) = with_columns(df, several(text))
    texts = as_text_names(rows, added, several(text))
    with plain_errors(), Frames(df.sparkSession) as work:
        find = functools.partial(
            _leaks, work.broadcast(finder, finder.identity), texts, listed(role)
        )
        found = across(rows, {name: name for name in added or _with_text(df)}, find, NOTED)
        rows = work.result(rows.select(*own, found.alias("found")).select(*own, "found.*"))
        leaks = rows.where("sts_score IS NOT NULL")
        leaked = leaks.select(F.explode("sts_items")).distinct().collect()
    return DecontaminatedFrames(
        rows.where("sts_score IS NULL").select(*own).toDF(*df.columns),
        leaks.select(*own, *LEAK.names).toDF(
            *kept_names(df.columns, Naming.BESIDE_SCORES), *LEAK.names
        ),
        finder.shares(number for (number,) in leaked),
    )


def _with_text(df: DataFrame) -> list[str]:
    """Values without text do not cross to Python."""
    kinds = [field.dataType.simpleString() for field in df.schema]
    columns = zip(own_columns(df), df.columns, kinds, strict=True)
    found = [
        n
        for n, name, kind in columns
        if ("string" in kind or kind == "binary") and name not in OURS
    ]
    if not found:
        raise StsError(f"the DataFrame has no column of text. It has {', '.join(kinds)}.")
    return found


def _leaks(
    finder: Broadcast, texts: list[str], roles: list[str], batch: pa.RecordBatch
) -> pa.Table:
    if texts:
        batch = pa.record_batch([texts_at(batch, name, roles) for name in texts], texts)
    return finder.open().leaks(row_texts(batch, batch.schema))


def _collected(benchmark: Any) -> Any:
    if not hasattr(benchmark, "sparkSession"):
        return benchmark
    rows = benchmark.limit(MOST_ITEMS + 1).collect()
    check_size(len(rows), 0)
    return pd.DataFrame([row.asDict(recursive=True) for row in rows], columns=benchmark.columns)
