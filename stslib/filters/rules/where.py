"""The rule that is a user's SQL condition.

Files' columns are text, and Spark would compare '4.5' with 4 as an integer. So a column that holds
only numbers is seen as numbers, unless the condition treats it as text.
"""

import logging
import re

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.values import NUMBER
from stslib.filters.rules.rule import Context, Option, SqlRule, Test
from stslib.pipeline.engine import NeedsSpark
from stslib.pipeline.sql import literal, number_sql
from stslib.tables.scored import Scored

log = logging.getLogger(__name__)

_EXACT_IN_A_DOUBLE, _IN_A_DECIMAL = 15, 38  # digits
# By the mark between thousands. A column is read so if all its numbers can be.
_GROUPED = {
    ",": r"^\s*[-+]?([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d+)?\s*$",
    ".": r"^\s*[-+]?([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?\s*$",
}


def _is_not_met(job: Context, rows: str) -> Test:
    every = tested(job.scored, job.settings["where"], rows)
    return Test(every, {"where": "NOT coalesce(is_met, false)"})


def tested(scored: Scored, condition: str, rows: str) -> str:
    """Adds is_met to some rows of the view, which have `removed` too."""
    view = scored.view
    spelt = condition.replace("``", "`")
    named = [field for field in view.schema if re.search(_word(field.name), spelt, re.I)]
    texts = [f.name for f in named if f.type == pa.string() and not _is_text(f.name, condition)]
    values = {field.name: view.column(field.name) for field in named}
    values |= {f.name: f"CAST({values[f.name]} AS DOUBLE)" for f in named if f.type == pa.float32()}
    values |= {name: _as_number(scored, name, condition) for name in texts}
    # The user's names might be c0 and the like, so the view's own stand aside for a while.
    own = [*view.columns, "removed"]
    aside = [f"{column} AS sts_{column}" for column in own]
    visible = [f"{value} AS {_quoted(name)}" for name, value in values.items()]
    seen = f"(SELECT {', '.join(aside + visible)} FROM {rows}) AS seen"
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
    restored = ", ".join(f"sts_{column} AS {column}" for column in own)
    return f"(SELECT {restored}, ({condition}\n) AS is_met FROM {seen})"


def _as_number(scored: Scored, name: str, condition: str) -> str:
    """A column as a number, if it holds nothing else. Long ids stay exact."""
    column = scored.view.column(name)
    patterns = [NUMBER, *_GROUPED.values(), "^[^,]*$"]
    misfits = (
        f"min(CASE WHEN trim({column}) <> '' AND NOT {column} RLIKE {literal(p)} THEN {column} END)"
        for p in patterns
    )
    ((other, not_by_commas, not_by_points, with_comma),) = scored.database.rows(
        f"SELECT {', '.join(misfits)} FROM {scored.view.name}"
    )
    text = column
    if with_comma and not not_by_commas:
        log.info("In %s, %s is read as %s.", name, with_comma, with_comma.replace(",", ""))
        text = f"replace({column}, ',', '')"
    elif other and not not_by_points:
        text = f"replace({column}, '.', '')"
    elif other and re.search(rf"{_word(name)}`?\s*([<>]=?|between\s)\s*-?[\d.]", condition, re.I):
        raise StsError(
            f"{name} is compared with a number, and holds {other[:40]!r}. To leave out such rows, "
            f"write try_cast({_quoted(name)} AS DOUBLE)."
        )
    elif other:
        return column
    (found,) = scored.database.rows(
        f"SELECT max(length(regexp_extract({text}, '^[^0-9.,]*([0-9]*)', 1))), "
        f"max(length(regexp_extract({text}, '[.,]([0-9]*)', 1))), "
        f"count(CASE WHEN {text} RLIKE '[.,eE]' THEN 1 END) FROM {scored.view.name}"
    )
    whole, fraction, fractions = (count or 0 for count in found)
    if whole + fraction > _IN_A_DECIMAL and whole > _EXACT_IN_A_DOUBLE:
        raise StsError(
            f"{name} has numbers of over {_IN_A_DECIMAL} digits, which cannot be compared "
            f"exactly. Compare them as text: {name} = '123'"
        )
    exact = f"DECIMAL({_IN_A_DECIMAL}, {fraction})"
    usual = "DOUBLE" if fractions else "BIGINT"
    return number_sql(text, exact if whole > _EXACT_IN_A_DOUBLE else usual)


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


WHERE = SqlRule(Option("where", str, "A Spark SQL condition on any column."), _is_not_met)
