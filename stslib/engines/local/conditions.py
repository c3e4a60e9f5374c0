"""The conditions that are known to give Spark's answer on DuckDB. The tests compare the two."""

import re
from collections.abc import Callable

import sqlglot
from sqlglot import exp

from stslib._errors import StsError
from stslib.pipeline.engine import NeedsSpark

AGREED = set(
    """
    Column Identifier Literal Boolean Null Paren DataType
    And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ Is In Between Case If Coalesce Nullif
    Add Sub Mul Div Mod Neg Abs Floor Ceil Round Sqrt Pow Least Greatest Cast TryCast
    Like ILike RegexpLike RegexpSplit RegexpExtract Length Lower Upper Trim Substring Left Right
    Concat DPipe Replace Contains StartsWith EndsWith StrPosition
    ArraySize ArrayContains Year Month Day TsOrDsToDate
    """.split()
)
_WHOLE = {"TINYINT", "SMALLINT", "INTEGER", "BIGINT"}
# By the type cast to: the types that may be cast to it.
_CASTS = dict.fromkeys(("INT", "BIGINT"), {*_WHOLE, "DOUBLE"})
_CASTS |= {"DOUBLE": {*_WHOLE, "DOUBLE", "VARCHAR"}, "TEXT": {*_WHOLE, "VARCHAR", "DATE"}}
# Flags, look-arounds, word edges, back-references, possessive counts and class algebra.
_JAVA_ONLY = r"\(\?[^:]|\\[1-9bBhHRXZGuv]|[*+?}]\+|&&|\[:|\\[pP]\{\w{3}|\[[^\]]*\\S"


def check_condition(condition: str, columns: list[str], type_of: Callable[[str], str]) -> None:
    """`type_of` gives DuckDB's type for an expression in Spark's SQL."""
    try:
        tree = sqlglot.parse_one(condition, read="spark")
        tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.errors.SqlglotError:
        raise NeedsSpark("--where does not translate") from None
    unknown = [node for node in tree.walk() if type(node).__name__ not in AGREED]
    known = {name.lower() for name in columns}
    for column in [] if unknown else tree.find_all(exp.Column):
        if column.parts[0].name.lower() not in known:
            raise StsError(f"there is no column {column.sql('spark')}.")
    for node in unknown or (
        n for n in tree.walk() if not _agrees(n, lambda x: type_of(x.sql("spark")))
    ):
        raise NeedsSpark(f"--where has {node.sql('spark')}, which does not translate")
    if type_of(condition) != "BOOLEAN":
        raise StsError("it is a value, not a condition.")


def _agrees(node: object, type_of: Callable[[exp.Expression], str]) -> bool:
    if isinstance(node, exp.Cast):
        is_date = node.this.is_string and re.fullmatch(
            r"\d{4}-\d\d-\d\d( [\d:]{8})?", node.this.name
        )
        if is_date and node.to.this in exp.DataType.TEMPORAL_TYPES:
            return True
        return type_of(node.this) in _CASTS.get(node.to.this.name, ())
    if isinstance(node, exp.Concat | exp.DPipe):
        return all(type_of(part) in _CASTS["TEXT"] for part in node.iter_expressions())
    if isinstance(node, exp.TsOrDsToDate):
        return type_of(node.this).startswith(("DATE", "TIMESTAMP"))
    if isinstance(node, exp.Round):
        return not node.args.get("decimals")
    if isinstance(node, exp.Left | exp.Right):
        return bool(node.expression.is_int and not isinstance(node.expression, exp.Neg))
    if isinstance(node, exp.Substring):
        return all(isinstance(part, exp.Literal) for part in list(node.iter_expressions())[1:])
    if isinstance(node, exp.RegexpLike | exp.RegexpSplit | exp.RegexpExtract):
        return node.expression.is_string and _is_common_pattern(node.expression.name, node)
    return True


def _is_common_pattern(pattern: str, use: exp.Expression) -> bool:
    """Whether Java and RE2 agree on a pattern.

    Only a test may end in $, and a split must match something.
    """
    ends = re.findall(r"(?<!\\)\$(.?)", pattern)
    if re.search(_JAVA_ONLY, pattern) or (
        ends and not (isinstance(use, exp.RegexpLike) and ends == [""])
    ):
        return False
    return not isinstance(use, exp.RegexpSplit) or (
        bool(pattern) and not re.search(r"[*?^{|]", pattern)
    )
