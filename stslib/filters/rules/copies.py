"""The rule against pairs that come again."""

from stslib.filters.rules.rule import Context, Option, SqlRule, Test
from stslib.text.wording import pair_keys


def _copies(job: Context, rows: str) -> Test:
    """The first copy stays."""
    scored = job.scored
    key = scored.database.call(pair_keys, "bigint", *scored.sides_sql)
    copies = f"OVER (PARTITION BY pair DIV 2 ORDER BY {scored.order_sql})"
    return Test(
        f"(SELECT *, row_number() {copies} AS nth, first_value(pair) {copies} AS first_pair "
        f"FROM (SELECT *, {key} AS pair FROM {rows}))",
        {"duplicate": "nth > 1 AND pair = first_pair", "mirrored": "nth > 1"},
    )


DEDUPE = SqlRule(
    Option("dedupe", bool, "Keep one of each pair and its copies and mirror images."),
    _copies,
    compares_rows=True,
)
