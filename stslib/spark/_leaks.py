"""`decontaminate` on DataFrames. Only the benchmark goes to the driver."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from stslib._containers import listed
from stslib._errors import StsError
from stslib._leaks import items_in
from stslib.corpus.detection.columns import Naming, kept_names
from stslib.corpus.types import JSON
from stslib.curate.leaks.fields import row_texts
from stslib.curate.leaks.finder import LEAK, NOTED, Finder
from stslib.curate.leaks.items import MOST_ITEMS, check_size
from stslib.engines.spark.frames import Frames
from stslib.engines.spark.workers import plain_errors
from stslib.models.loading import as_model
from stslib.models.model import Model, scorer_of
from stslib.pipeline.engine import Sent
from stslib.spark._columns import Names, found_in, several, text_of
from stslib.text.pairs import as_texts


class Decontaminated(NamedTuple):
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
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> Decontaminated:
    """Removes the rows that hold an item of `against` in any field, or in those of `text`.

    `against` is a DataFrame, or whatever `stslib.decontaminate` takes.
    """
    if df.isStreaming:
        raise StsError("this counts the leaks, so it cannot take a stream. Use foreachBatch.")
    if role and text is None:
        raise StsError("role picks the turns of a chat. Name its column with text.")
    named = against if isinstance(against, Mapping) else {"against": against}
    items = items_in({name: _collected(each) for name, each in named.items()}, listed(item))
    finder, own = (
        Finder(scorer_of(as_model(model)), items, min_score),
        [f"own{n}" for n in range(len(df.columns))],
    )
    with plain_errors(), Frames(df.sparkSession) as work:
        texts = [text_of(df, found_in(df, name), listed(role)) for name in several(text)]
        rows = df.select("*", *texts).toDF(
            *own, *(names := [f"text{n}" for n in range(len(texts))])
        )
        found = _found(rows, names or own, work.send(finder, finder.identity))
        rows = work.held(rows.select(*own, found.alias("found")).select(*own, "found.*"))
        leaks = rows.where("sts_score IS NOT NULL")
        leaked = leaks.select(F.explode("sts_items")).distinct().collect()
    return Decontaminated(
        rows.where("sts_score IS NULL").select(*own).toDF(*df.columns),
        leaks.select(*own, *LEAK.names).toDF(
            *kept_names(df.columns, Naming.BESIDE_SCORES), *LEAK.names
        ),
        finder.shares(number for (number,) in leaked),
    )


def _found(rows: DataFrame, names: list[str], finder: Sent) -> Column:
    """Nested values cross as JSON, and values without text do not cross."""
    kinds = {name: rows.schema[name].dataType.simpleString() for name in names}
    is_nested = {name: "<" in kind for name, kind in kinds.items() if "string" in kind}
    if not is_nested:
        raise StsError(f"the DataFrame has no column of text. It has {', '.join(kinds.values())}.")
    fields = [
        pa.field(n, pa.string(), True, JSON if nests else None) for n, nests in is_nested.items()
    ]

    def leaks(cells: pd.DataFrame) -> pd.DataFrame:
        table = pa.table({field.name: as_texts(cells[field.name]) for field in fields})
        found = finder.open().leaks(row_texts(table, fields))
        return found.to_pandas(integer_object_nulls=True)

    udf: Any = F.pandas_udf(leaks, from_arrow_schema(NOTED))  # type: ignore[call-overload]
    cells = (F.to_json(n).alias(n) if nests else F.col(n) for n, nests in is_nested.items())
    return udf.asNondeterministic()(F.struct(*cells))  # or Spark may run it once for each field


def _collected(benchmark: Any) -> Any:
    if not hasattr(benchmark, "sparkSession"):
        return benchmark
    rows = benchmark.limit(MOST_ITEMS + 1).collect()
    check_size(len(rows), 0)
    return pd.DataFrame([row.asDict(recursive=True) for row in rows], columns=benchmark.columns)
