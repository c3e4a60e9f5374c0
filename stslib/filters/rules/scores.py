"""Rules about the score."""

import math

from stslib.filters.rules.rule import RISE, Context, Option, SqlRule, Test
from stslib.pipeline.sql import literal

_SHORT_AND_LONG = 15, 160  # characters of the longer side, between which a lowest score rises
_BUCKETS = 10_000  # to each point of score


def _unscored(job: Context, rows: str) -> Test:
    return Test(rows, {"unscored": f"{job.scored.score_sql} IS NULL"})


def _too_low(job: Context, rows: str) -> Test:
    least = literal(job.settings["min_score"])
    if rise := job.settings.get(RISE):
        (a, b) = job.scored.sides_sql
        (short, long) = _SHORT_AND_LONG
        length = f"least(greatest(length({a}), length({b}), {short}), {long})"
        least += f" + {literal(rise)} * ln({length} / {literal(short)})"
    return Test(rows, {"min-score": f"{job.scored.score_sql} < {least}"})


def _too_high(job: Context, rows: str) -> Test:
    return Test(
        rows, {"max-score": f"{job.scored.score_sql} > {literal(job.settings['max_score'])}"}
    )


def _top(job: Context, rows: str) -> Test:
    """Exact, without sorting everything: only the scores around the cut are ranked."""
    scored = job.scored
    bucket = f"floor({scored.score_sql} * {_BUCKETS})"
    counts = scored.database.rows(
        f"SELECT {bucket}, count(*) FROM {rows} GROUP BY 1 ORDER BY 1 DESC"
    )
    room = math.ceil(round(job.settings["top"] * sum(count for _, count in counts), 6))
    last = 0
    for number, count in counts:
        if count >= room:
            last = int(number)
            break
        room -= count
    order = f"{scored.score_sql} DESC, {scored.random_key_sql}, {scored.order_sql}"
    return Test(
        f"(SELECT *, row_number() OVER (ORDER BY {order}) AS nth "
        f"FROM {rows} WHERE {bucket} = {last} "
        f"UNION ALL SELECT *, 0 AS nth FROM {rows} WHERE {bucket} <> {last})",
        {"top": f"{bucket} < {last} OR nth > {room}"},
    )


UNSCORED = SqlRule(None, _unscored)
MIN_SCORE = SqlRule(Option("min_score", float, "Keep scores from this.", 0, 5), _too_low)
MAX_SCORE = SqlRule(Option("max_score", float, "Keep scores up to this.", 0, 5), _too_high)
TOP = SqlRule(
    Option("top", float, "Keep this fraction of what the other rules leave, best first.", 0, 1),
    _top,
    compares_rows=True,
)
