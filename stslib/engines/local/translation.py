"""Translates Spark's SQL for DuckDB, with Spark's answers where the two would differ."""

import re
from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import exp

_LINE_ENDS = r"\n\r\x{85}\x{2028}\x{2029}"
_SPACES = r"\t\n\x0b\f\r "
_JAVA_DOUBLE = r"(?i)[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?[df]?|inf|infinity)|nan"
_PIECE_OF_A_PATTERN = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|.", re.DOTALL)


@lru_cache(maxsize=1_000)
def translated(query: str) -> str:
    tree = sqlglot.parse_one(query, read="spark")
    for node in reversed(list(tree.walk())):  # the innermost first
        if (mend := _MENDED.get(type(node))) and (mended := mend(node.copy())) is not None:
            tree = mended if node is tree else tree
            node.replace(mended)
    return tree.sql("duckdb", copy=False, unsupported_level=sqlglot.ErrorLevel.RAISE)


def cased(change: Callable[[str], str], texts: pa.Array) -> pa.Array:
    """Java and Python make ß into SS, and know a final sigma. DuckDB and Arrow do neither."""
    is_unusual = pc.invert(pc.string_is_ascii(texts)).fill_null(False)
    others = pa.array(map(change, texts.filter(is_unusual).to_pylist()), texts.type)
    plain = pc.ascii_lower(texts) if change is str.lower else pc.ascii_upper(texts)
    return pc.replace_with_mask(plain, is_unusual, others).cast(pa.string())


def _duck(template: str, **parts: exp.Expression) -> exp.Expression:
    """Parses a template of DuckDB's SQL, which has :name for each part."""
    whole = sqlglot.parse_one(template, read="duckdb")
    return exp.paren(exp.replace_placeholders(whole, **{n: exp.paren(p) for n, p in parts.items()}))


def _like(like: exp.Expression) -> exp.Expression:
    """Spark's has an escape by default."""
    sides = [
        _duck("spark_lower(:x)", x=x) if isinstance(like, exp.ILike) else x
        for x in (like.this, like.expression)
    ]
    plain = exp.Like(this=sides[0], expression=sides[1], negate=like.args.get("negate"))
    return exp.Escape(this=plain, expression=exp.Literal.string("\\"))


def _cast(cast: exp.Cast) -> exp.Expression | None:
    if cast.to.this in exp.DataType.INTEGER_TYPES:
        return _to_integer(cast)
    if cast.to.this != exp.DataType.Type.DOUBLE or cast.this.is_string:
        return None
    text = r"regexp_replace(:x::VARCHAR, '^[\x00- ]+|[\x00- ]+$', '', 'g')"
    spelt = (
        f"CASE WHEN regexp_full_match({text}, '{_JAVA_DOUBLE}') "
        f"THEN regexp_replace({text}, '([0-9.])[dfDF]$', '\\1') "
        "ELSE 'no number: ' || :x::VARCHAR END"
    )
    kind = "TRY_CAST" if isinstance(cast, exp.TryCast) else "CAST"
    return _duck(
        f"CASE WHEN typeof(:x) = 'VARCHAR' THEN {kind}({spelt} AS DOUBLE) ELSE :x::DOUBLE END",
        x=cast.this,
    )


def _to_integer(cast: exp.Cast) -> exp.Expression:
    """Spark cuts a fraction off, and DuckDB rounds it. Going by way of text is slow."""
    as_it_is, from_double, from_text = (
        type(cast)(this=_duck(value, x=cast.this), to=cast.to.copy())
        for value in (":x", "trunc(:x::DOUBLE)", "regexp_replace(:x::VARCHAR, '[.][0-9]*$', '')")
    )
    kind = _duck("typeof(:x)", x=cast.this)
    cases = exp.case().when(kind.isin("INTEGER", "BIGINT", "HUGEINT"), as_it_is)
    return cases.when(kind.eq("DOUBLE"), from_double).else_(from_text)


def _pattern(match: exp.Expression) -> exp.Expression | None:
    """Java's dot stops at more than a line feed, its space has one more, and its end allows one."""
    if not match.expression.is_string:
        return None
    alone = {".": f"[^{_LINE_ENDS}]", r"\s": f"[{_SPACES}]", r"\S": f"[^{_SPACES}]"}
    alone["$"] = rf"(?:\r\n|[{_LINE_ENDS}])?$"
    pieces = (
        piece.replace(r"\s", _SPACES) if piece.startswith("[") else alone.get(piece, piece)
        for piece in _PIECE_OF_A_PATTERN.findall(match.expression.name)
    )
    match.set("expression", exp.Literal.string("".join(pieces)))
    return match


def _trim(trim: exp.Expression) -> exp.Expression:
    trim.set("expression", trim.expression or exp.Literal.string(" "))  # and not U+00A0
    return trim


def _as_json(as_json: exp.Expression) -> exp.Expression:
    as_json.set("options", None)  # they are about zones, and all times here are in UTC
    return as_json


def _dividing(node: exp.Expression) -> exp.Expression | None:
    if node.expression.is_number and float(node.expression.name or 0):
        return None
    check = "CASE WHEN :y = 0 AND :x IS NOT NULL THEN error('Division by zero') ELSE :y END"
    node.set("expression", _duck(check, x=node.this, y=node.expression))
    return node


def _contains(node: exp.Expression) -> exp.Expression:
    unknown = "WHEN :y IS NULL OR list_count(:x) < len(:x) THEN NULL"
    return _duck(
        f"CASE WHEN list_contains(:x, :y) THEN true {unknown} ELSE list_contains(:x, :y) END",
        x=node.this,
        y=node.expression,
    )


_MENDED: dict[type, Callable[..., exp.Expression | None]] = {
    exp.ArrayContains: _contains,
    exp.JSONFormat: _as_json,
    exp.Lower: lambda node: _duck("spark_lower(:x)", x=node.this),
    exp.Sqrt: lambda node: _duck(
        "CASE WHEN :x < 0 THEN 'NaN'::DOUBLE ELSE sqrt(:x) END", x=node.this
    ),
    exp.Trim: _trim,
    exp.Upper: lambda node: _duck("spark_upper(:x)", x=node.this),
    **dict.fromkeys((exp.Cast, exp.TryCast), _cast),
    **dict.fromkeys((exp.Div, exp.Mod), _dividing),
    **dict.fromkeys((exp.Like, exp.ILike), _like),
    **dict.fromkeys((exp.RegexpLike, exp.RegexpSplit, exp.RegexpExtract), _pattern),
}
