"""A condition that runs on DuckDB must give Spark's answer."""

import datetime
import random

import pyarrow as pa
import pyspark
import pytest
import sqlglot

from stslib.engines.local.conditions import AGREED
from stslib.engines.local.engine import LocalEngine
from stslib.engines.spark.database import SparkDatabase
from stslib.pipeline.engine import NeedsSpark

PIECES = [
    *"abAB_%. ,\t\n\r\x0b\x85\u00a0\u2028éÉßİıς雨😀159-",
    *"Σ" * (pyspark.__version__ >= "4"),  # after a digit, Spark 3 lowers it to a final sigma
    "  ",
    "e\u0301",
    "\r\n",
    "1e3",
    "inf",
    "NaN",
    "2d",
]
NUMBERS = [4.35, 2.5, -2.5, 0.5, 1.005, 0.49999999999999994, -0.0, 1e9, 1e-7, 123456789.987, None]
EXPRESSIONS = r"""
    x > 1 and not (n = 2 or n != 3); x <=> null; x is null; n in (7, null); x between 0 and 3
    x >= 2.5 or x < 0 or n <= 1; case when x > 0 then true end; if(x > 0, 1, 2); coalesce(x, n)
    nullif(n, 2); n + x - 1; n * -x; n / 2; x / n; n % 3; x % 2; abs(x); floor(x); ceil(x); round(x)
    sqrt(x) > 1; sqrt(abs(x)); pow(n, 2); least(x, n); greatest(x, n); cast(x as int); cast(x as bigint)
    cast(n as int); cast(n as double); try_cast(t as double); cast(n as string); cast(day as string)
    t like 'A\\_%'; t like '_'; t not like '%b%'; t ilike 'a%'; t ilike '%é%'; t not ilike '%σ%'
    t rlike '^\\w+\\s'; t rlike 'a.'; t rlike '[ab]$'; t rlike '^[^\\s]+$'; t rlike '\\S\\d'; t > 'Z'
    t rlike '(?:a|\\.)\\p{L}'; size(split(t, ' ')); size(split(t, '\\s+')); regexp_extract(t, '([a-z]+.)', 1)
    length(t); lower(t); upper(t); trim(t); ltrim(t); rtrim(t); substring(t, 0, 2); substring(t, 2)
    substring(t, 2, 3); left(t, 2); right(t, 2); right(t, 0); concat(t, 'x', n); t || 'x'
    replace(t, 'b', 'x'); replace(t, '', 'x'); contains(t, 'b'); startswith(t, 'A'); endswith(t, 'b')
    instr(t, 'b'); size(tags); array_contains(tags, 'a'); array_contains(tags, t)
    year(day) + month(day) + day(day); day > date '2020-01-01'; year(at); at > '2020-02-29 12:00:00'
"""
EXPRESSIONS = [
    text.strip() for line in EXPRESSIONS.strip().splitlines() for text in line.split(";")
]


def random_rows(seed, count=400):
    draw = random.Random(seed)

    def text():
        return None if draw.random() < 0.05 else "".join(draw.choices(PIECES, k=draw.randint(0, 5)))

    makers = {
        "t": text,
        "x": lambda: draw.choice([*NUMBERS, round(draw.uniform(-9, 9), 2)]),
        "n": lambda: draw.choice([7, -7, 2, 3, 1, 40]),
        "tags": lambda: draw.choice(
            [None, [], *(draw.choices(["a", "b", None], k=2) for _ in "123")]
        ),
        "day": lambda: datetime.date(2019, 1, 1) + datetime.timedelta(draw.randint(0, 800)),
        "at": lambda: datetime.datetime(2020, 2, 29, draw.randint(0, 23), tzinfo=datetime.UTC),
    }
    return pa.table(
        {"row": range(count)} | {n: [make() for _ in range(count)] for n, make in makers.items()}
    )


def named(database, rows):
    view = database.load(rows)
    return f"(SELECT {', '.join(f'{view.column(n)} AS `{n}`' for n in rows.column_names)} FROM {view.name})"


@pytest.mark.parametrize("seed", range(2))
def test_every_agreed_expression_gives_sparks_answer(spark, seed):
    trees = (sqlglot.parse_one(text, read="spark") for text in EXPRESSIONS)
    assert {type(node).__name__ for tree in trees for node in tree.walk()} >= AGREED
    rows = random_rows(seed)
    with LocalEngine(1).database() as here, SparkDatabase(spark) as there:
        for text in EXPRESSIONS:
            here.check(f"({text}) is null", named(here, rows))
        ours, sparks = (
            database.rows(
                f"SELECT {', '.join(EXPRESSIONS)} FROM {named(database, rows)} ORDER BY `row`"
            )
            for database in (here, there)
        )
    differences = {
        text: (row["t"], row["x"], one, other)
        for row, *both in zip(rows.to_pylist(), ours, sparks, strict=True)
        for text, one, other in zip(EXPRESSIONS, *both, strict=True)
        if one != other and (one == one or other == other)
    }
    assert not differences


@pytest.mark.parametrize(
    "condition",
    r"""xxhash64(t) > 0; t rlike '(a)\\1'; n in (select 1); n >; tags[0] = 'a'; levenshtein(t, 'é') < 2
    round(x, 1) = 4.4; t rlike '\\bcaf\\b'; t rlike '(?i)é'; cast(at as string) = ''; cast(at as bigint) > 0
    cast(x as decimal(5, 2)) > 1; cast(x as string) = ''; cast(t as int) = 1; cast(x as float) > 1
    concat(t, x) = ''; left(t, -1) = ''; year(t) = 2020; size(split(t, '')) > 1""".replace(
        "\n", ";"
    ).split(";"),
)
def test_anything_else_is_left_to_spark(condition):
    with LocalEngine(1).database() as here, pytest.raises(NeedsSpark):
        here.check(condition, named(here, random_rows(0, 50)))
