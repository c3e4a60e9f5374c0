"""A condition that runs on DuckDB must give Spark's answer."""

import datetime

import pyarrow as pa
import pytest
import sqlglot

from stslib.engines.local import translation
from stslib.engines.local.engine import LocalEngine
from stslib.engines.spark.database import SparkDatabase
from stslib.pipeline.engine import NeedsSpark

ROWS = pa.table(
    {
        "t": ["A_b c%", " héllo  wörld ", "", None, "a.b\nc", "雨"],
        "x": [2.5, -2.5, 3.7, None, 0.5, -7.0],
        "n": [7, -7, 2, 3, 1, 4],
        "tags": [["a", "b"], ["c"], ["z"], None, ["a"], ["b", "a"]],
        "day": [datetime.date(2020, 2, 29)] * 6,
    }
)
EXPRESSIONS = [
    *(
        "x > 1 and not (n = 2 or n != 3)",
        "x <=> null",
        "x is null",
        "n in (7, null)",
        "x between 0 and 3",
    ),
    *(
        "x >= 2.5 or x < 0 or n <= 1",
        "case when x > 0 then true end",
        "if(x > 0, 1, 2)",
        "coalesce(x, n)",
    ),
    *(
        "nullif(n, 2)",
        "n + x - 1",
        "n * -x",
        "n / 2",
        "n % 3",
        "x % 2",
        "abs(x)",
        "floor(x)",
        "ceil(x)",
    ),
    *(
        "round(x)",
        "round(x, 1)",
        "sqrt(abs(x))",
        "pow(n, 2)",
        "least(x, n)",
        "greatest(x, n)",
    ),
    *("cast(x as int)", "try_cast(t as double)", "cast(n as string)", "cast(x as decimal(5, 2))"),
    *(r"t like 'A\_%'", "t not like '%b%'", "t ilike 'a%'", r"t rlike '^\\w+\\s'", "t > 'Z'"),
    *(
        "size(split(t, ' '))",
        "regexp_extract(t, '([a-z]+)', 1)",
        "length(t)",
        "lower(t)",
        "upper(t)",
    ),
    *("trim(t)", "ltrim(t)", "substring(t, 0, 2)", "substring(t, -2)", "left(t, 2)", "right(t, 2)"),
    *(
        "concat(t, 'x')",
        "t || 'x'",
        "replace(t, 'b', 'x')",
        "contains(t, 'b')",
        "startswith(t, 'A')",
    ),
    *("endswith(t, 'c')", "instr(t, 'l')", "size(tags)", "array_contains(tags, 'a')"),
    *("year(day) + month(day) + day(day)", "day > date '2020-01-01'"),
]


def answers(database):
    view = database.load(ROWS)
    named = ", ".join(f"{view.column(name)} AS {name}" for name in ROWS.column_names)
    rows = database.rows(
        f"SELECT {', '.join(EXPRESSIONS)} FROM (SELECT {named} FROM {view.name}) AS named"
    )
    return dict(zip(EXPRESSIONS, zip(*rows, strict=True), strict=True))


def test_every_agreed_expression_gives_sparks_answer(spark):
    used = {
        type(node).__name__
        for text in EXPRESSIONS
        for node in sqlglot.parse_one(text, read="spark").walk()
    }
    assert used >= translation._AGREED
    for text in EXPRESSIONS:
        translation.check_condition(text, ROWS.column_names)
    with LocalEngine(1).database() as here, SparkDatabase(spark) as there:
        assert answers(here) == answers(there)


@pytest.mark.parametrize(
    "condition",
    [
        "xxhash64(t) > 0",
        r"t rlike '(a)\\1'",
        "n in (select 1)",
        "n >",
        "tags[0] = 'a'",
        "levenshtein(t, 'é') < 2",
    ],
)
def test_anything_else_is_left_to_spark(condition):
    with pytest.raises(NeedsSpark):
        translation.check_condition(condition, ROWS.column_names)
