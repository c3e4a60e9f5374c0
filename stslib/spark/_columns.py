"""The columns of a DataFrame that a caller names."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.detection.paths import joined, text_at
from stslib.corpus.types import parsed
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


def text_of(df: DataFrame, values: Column, roles: list[str]) -> Column:
    """A chat, or any list of texts, as one text."""
    kind = df.select(values).schema[0].dataType.typeName()
    if kind in ("map", "struct"):
        raise StsError(f"{values} holds a {kind}, not text. Pick the field with the sentence.")
    if kind != "array":
        return values.cast("string")

    def said(lists: pd.Series) -> pd.Series:
        return lists.map(lambda cell: joined(text_at(parsed(cell), [], roles)))

    udf: Any = F.pandas_udf(said, "string")  # type: ignore[call-overload]
    return udf(F.to_json(values))
