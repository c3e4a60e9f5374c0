"""Translates Spark's SQL for DuckDB, and knows where the two would disagree."""

import re

import sqlglot
from sqlglot import exp

from stslib._errors import StsError
from stslib.pipeline.engine import NeedsSpark

# sqlglot translates far more, but these are known to give Spark's answers. The tests compare them.
_AGREED = set(
    """
    Column Identifier Literal Boolean Null Paren DataType DataTypeParam
    And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ Is In Between Case If Coalesce Nullif
    Add Sub Mul Div Mod Neg Abs Floor Ceil Round Sqrt Pow Least Greatest Cast TryCast
    Like ILike RegexpLike RegexpSplit RegexpExtract Length Lower Upper Trim Substring Left Right
    Concat DPipe Replace Contains StartsWith EndsWith StrPosition
    ArraySize ArrayContains Year Month Day TsOrDsToDate
    """.split()
)
_WHOLE_NUMBERS = exp.DataType.INTEGER_TYPES


def translated(query: str) -> str:
    tree = sqlglot.parse_one(query, read="spark")
    for as_json in list(tree.find_all(exp.JSONFormat)):
        as_json.set("options", None)  # they are about zones, and all times here are in UTC
    for like in list(tree.find_all(exp.Like, exp.ILike)):  # Spark's has an escape by default
        like.replace(escaped := exp.Escape(expression=exp.Literal.string("\\")))
        escaped.set("this", like)
    for cast in list(tree.find_all(exp.Cast)):
        if cast.to.this in _WHOLE_NUMBERS:  # Spark cuts a fraction off, and DuckDB rounds it
            exact = exp.TryCast(this=cast.this, to=exp.DataType.build("DECIMAL(38, 12)"))
            cast.set("this", exp.func("trunc", exact, dialect="duckdb"))
    return tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE)


def check_condition(condition: str, columns: list[str]) -> None:
    try:
        tree = sqlglot.parse_one(condition, read="spark")
        tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.errors.SqlglotError:
        raise NeedsSpark("--where does not translate") from None
    for node in tree.walk():
        if type(node).__name__ not in _AGREED or _has_unlike_pattern(node):
            raise NeedsSpark(f"--where has {node.sql('spark')}, which does not translate")
    known = {name.lower() for name in columns}
    for column in tree.find_all(exp.Column):
        if column.parts[0].name.lower() not in known:
            raise StsError(f"there is no column {column.sql('spark')}.")


def _has_unlike_pattern(node: object) -> bool:
    """Look-arounds, back-references, possessive counts and class algebra are Java's alone."""
    if not isinstance(node, exp.RegexpLike | exp.RegexpSplit | exp.RegexpExtract):
        return False
    pattern = node.expression
    java_only = r"\(\?[=!<>]|\\[1-9hHRXZGuv]|[*+?}]\+|&&|\[:|\\[pP]\{\w{3}"
    return not pattern.is_string or bool(re.search(java_only, pattern.name))
