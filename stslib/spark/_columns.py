"""The columns of a DataFrame that a caller names."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from stslib._errors import StsError
from stslib.corpus.types import JSON
from stslib.engines.spark.workers import column

Names = str | Column | Sequence[str | Column] | None


def several(names: Names) -> list[Any]:
    return list(names) if isinstance(names, list | tuple) else [] if names is None else [names]


def found_in(df: DataFrame, given: str | Column) -> Column:
    """A column by its name or, as Spark would read it, a path."""
    found = (
        F.col(column(given) if given in df.columns else given) if isinstance(given, str) else given
    )
    try:
        df.select(found).schema  # noqa: B018
    except AnalysisException:
        raise StsError(
            f"the DataFrame has no {given}. Choose from: {', '.join(df.columns)}."
        ) from None
    return found


def has_columns(df: DataFrame, names: Names) -> bool:
    try:
        return all(found_in(df, name) is not None for name in several(names))
    except StsError:
        return False


def with_columns(df: DataFrame, wanted: Sequence[str | Column]) -> tuple[DataFrame, list[str]]:
    """The DataFrame under safe names, then each of these; and the names that those have."""
    added = [f"added{n}" for n in range(len(wanted))]
    rows = df.select("*", *(found_in(df, each) for each in wanted))
    return rows.toDF(*own_columns(df), *added), added


def own_columns(df: DataFrame) -> list[str]:
    return [f"own{n}" for n in range(len(df.columns))]


def as_text_names(
    rows: DataFrame, names: Sequence[str], given: Sequence[str | Column]
) -> list[str]:
    """The columns' names as `texts_at` takes them, where a chat or a list is one text."""
    kinds = [rows.schema[name].dataType.typeName() for name in names]
    for kind, each in zip(kinds, given, strict=True):
        if kind in ("map", "struct"):
            raise StsError(f"{each} holds a {kind}, not text. Pick the field with the sentence.")
    return [name + "[]" * (kind == "array") for name, kind in zip(names, kinds, strict=True)]


def across(
    rows: DataFrame,
    columns: Mapping[str, str],
    function: Callable[[pa.RecordBatch], pa.RecordBatch | pa.Table],
    result: pa.Schema,
) -> Column:
    """Gives the function these columns, each under the name that is its key, as text or bytes.

    Nested values cross as JSON, and are marked so.
    """
    kinds = {name: rows.schema[own].dataType.simpleString() for name, own in columns.items()}
    schema = pa.schema(
        pa.field(
            n,
            pa.large_binary() if k == "binary" else pa.large_string(),
            True,
            JSON if "<" in k else None,
        )
        for n, k in kinds.items()
    )

    def run(cells: pd.DataFrame) -> pd.DataFrame:
        batch = pa.record_batch(
            [
                pa.array(each, f.type, from_pandas=True)
                for (_, each), f in zip(cells.items(), schema, strict=True)
            ],
            schema=schema,
        )
        return function(batch).to_pandas(integer_object_nulls=True)

    def as_text(name: str, kind: str) -> Column:
        return (
            F.to_json(name)
            if "<" in kind
            else F.col(name)
            if kind == "binary"
            else F.col(name).cast("string")
        )

    udf: Any = F.pandas_udf(run, from_arrow_schema(result))  # type: ignore[call-overload]
    cells = (as_text(own, kinds[name]).alias(own) for name, own in columns.items())
    return udf.asNondeterministic()(F.struct(*cells))  # or Spark may run it once for each field
