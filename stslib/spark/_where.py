"""Evaluates a user's SQL condition.

Files' columns are text, and Spark would compare '4.5' with 4 as an integer. So a column that holds
only numbers is seen as numbers, unless the condition treats it as text.
"""

import re

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.spark._scored import as_number
from stslib.spark._workers import column

VERDICT = "sts_where"


def with_verdict(frame: DataFrame, condition: str) -> DataFrame:
    """The frame, unchanged, and the condition's value in VERDICT."""
    texts = [n for n, kind in frame.dtypes if kind == "string" and _may_be_number(n, condition)]
    misfits = frame.select(*map(_misfits, texts)).collect()[0] if texts else ()
    numeric = [name for name, count in zip(texts, misfits, strict=True) if not count]
    seen = frame.withColumn("sts_row", F.struct("*")).withColumns(
        {name: as_number(F.col(column(name))) for name in numeric}
    )
    try:
        seen.where(condition).schema  # noqa: B018  (has Spark check that it is a condition)
        return seen.select("sts_row.*", F.expr(condition).alias(VERDICT))
    except (AnalysisException, ParseException) as error:
        cause = str(error).strip().splitlines()[0].partition(" SQLSTATE")[0]
        raise StsError(
            f"cannot use --where {condition!r}: {cause}\n"
            f"The columns are: {', '.join(frame.columns)}."
        ) from None


def _may_be_number(name: str, condition: str) -> bool:
    named = rf"(?<!\w){re.escape(name)}(?!\w)"
    beside_quote = rf"""{named}`?\s*([=!<>]+|(not\s+)?(r?like|in\s*\())\s*['"]"""
    in_text_function = rf"(length|substr\w*)\(`?{named}"
    is_text = re.search(f"{beside_quote}|{in_text_function}", condition, re.IGNORECASE)
    return not is_text and bool(re.search(named, condition, re.IGNORECASE))


def _misfits(name: str) -> Column:
    """Counts the values that are neither empty nor numbers."""
    value = F.col(column(name))
    return F.count(F.when((F.trim(value) != "") & as_number(value).isNull(), 1))
