"""Evaluates a user's SQL condition.

Files' columns are text, and Spark would compare '4.5' with 4 as an integer. So a column that holds
only numbers is seen as numbers, unless the condition treats it as text.
"""

import re

import pyarrow as pa

from stslib._errors import StsError
from stslib.pipeline.engine import NeedsSpark
from stslib.pipeline.scored import Scored, number_sql

VERDICT = "sts_where"
_EXACT_IN_A_DOUBLE, _IN_A_DECIMAL = 15, 38  # digits


def with_verdict(scored: Scored, condition: str) -> str:
    """A query for the view's columns, and the condition's value in VERDICT."""
    view = scored.view
    spelt = condition.replace("``", "`")
    named = [field for field in view.schema if re.search(_word(field.name), spelt, re.I)]
    texts = [f.name for f in named if f.type == pa.string() and not _is_text(f.name, condition)]
    values = {field.name: view.column(field.name) for field in named} | _as_numbers(scored, texts)
    # The user's names might be c0 and the like, so the view's own stand aside for a while.
    aside = [f"{column} AS sts_{column}" for column in view.columns]
    visible = [f"{value} AS {_quoted(name)}" for name, value in values.items()]
    seen = f"(SELECT {', '.join(aside + visible)} FROM {view.name}) AS seen"
    for name in values:
        condition = _with_dots_quoted(name, condition)
    try:
        scored.database.check(condition, seen)
    except NeedsSpark:
        raise
    except StsError as error:
        raise StsError(
            f"cannot use --where {condition!r}: {error}\n"
            f"The columns are: {', '.join(scored.names)}."
        ) from None
    restored = ", ".join(f"sts_{column} AS {column}" for column in view.columns)
    return f"SELECT {restored}, ({condition}\n) AS {VERDICT} FROM {seen}"


def _as_numbers(scored: Scored, names: list[str]) -> dict[str, str]:
    """For those that hold nothing else. Long ids stay exact, where a double would round them."""
    if not names:
        return {}
    columns, numbers = list(map(scored.view.column, names)), {}
    measures = [
        f"count(CASE WHEN trim({column}) <> '' AND {number_sql(column)} IS NULL THEN 1 END), "
        f"max(length(regexp_extract({column}, '^[^0-9.,]*([0-9]*)', 1))), "
        f"max(length(regexp_extract({column}, '[.,]([0-9]*)', 1))), "
        f"count(CASE WHEN {column} RLIKE '[.,eE]' THEN 1 END)"
        for column in columns
    ]
    (found,) = scored.database.rows(f"SELECT {', '.join(measures)} FROM {scored.view.name}")
    for n, (name, column) in enumerate(zip(names, columns, strict=True)):
        others, whole, fraction, fractions = (count or 0 for count in found[4 * n : 4 * n + 4])
        if whole + fraction > _IN_A_DECIMAL and whole > _EXACT_IN_A_DOUBLE and not others:
            raise StsError(
                f"{name} has numbers of over {_IN_A_DECIMAL} digits, which cannot be compared "
                f"exactly. Compare them as text: {name} = '123'"
            )
        if not others:
            exact = f"DECIMAL({_IN_A_DECIMAL}, {fraction})"
            usual = "DOUBLE" if fractions else "BIGINT"
            numbers[name] = number_sql(column, exact if whole > _EXACT_IN_A_DOUBLE else usual)
    return numbers


def _with_dots_quoted(name: str, condition: str) -> str:
    """meta.id means the column of that name, if there is one."""
    if not re.fullmatch(r"\w+(\.\w+)+", name):
        return condition
    outside_quotes = rf"""('[^']*'|"[^"]*"|`[^`]*`)|{_word(name)}"""
    return re.sub(outside_quotes, lambda found: found[1] or _quoted(name), condition, flags=re.I)


def _is_text(name: str, condition: str) -> bool:
    beside_quote = rf"""{_word(name)}`?\s*([=!<>]+|(not\s+)?([ri]?like|in\s*\())\s*['"]"""
    in_text_function = (
        rf"(length|substr\w*|\wswith|contains|trim|left|right|lower|upper)\(`?{_word(name)}"
    )
    return bool(re.search(f"{beside_quote}|{in_text_function}", condition, re.IGNORECASE))


def _word(name: str) -> str:
    return rf"(?<!\w){re.escape(name)}(?!\w)"


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
