"""The rules of `filter`, in SQL. A row is removed by the first rule that it fails."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import pyarrow as pa

from stslib._errors import StsError
from stslib.curate.where import VERDICT, with_verdict
from stslib.pipeline.engine import literal
from stslib.pipeline.scored import Scored

_BUCKETS = 10_000  # to each point of score


@dataclass(frozen=True)
class Rules:
    min_score: float | None
    max_score: float | None
    min_words: int | None
    max_words: int | None
    where: str | None
    exclude: list[str]
    max_overlap: float | None
    dedupe: bool
    top: float | None

    def __post_init__(self) -> None:
        for what, low, high in (
            ("score", self.min_score, self.max_score),
            ("words", self.min_words, self.max_words),
        ):
            if low is not None and high is not None and low > high:
                raise StsError(
                    f"--min-{what} is {low:g}, above --max-{what}, so nothing would be kept. "
                    "Change one."
                )

    def with_preset(self, preset: str | None) -> "Rules":
        if preset is None:
            return self
        if preset != "paraphrases":
            raise StsError(f"there is no preset {preset}. The one preset is paraphrases.")
        lowest = 3.5 if self.min_score is None else self.min_score
        overlap = 0.85 if self.max_overlap is None else self.max_overlap
        return replace(self, min_score=lowest, max_overlap=overlap, dedupe=True)


@dataclass(frozen=True)
class Round:
    """Rules that can be judged together. Each round sees only what the last one kept."""

    rows: str  # what follows FROM
    failures: dict[str, str]  # by rule, in order: the condition under which it removes a row


def rounds(scored: Scored, rules: Rules) -> list[Callable[[str], Round]]:
    """Each is made from the rows that are left, since --top must count them."""
    made: list[Callable[[str], Round]] = [lambda _: _row_by_row(scored, rules)]
    if rules.dedupe:
        made.append(lambda rows: _copies(scored, rows))
    if (fraction := rules.top) is not None:
        made.append(lambda rows: _top(scored, rows, fraction))
    return made


def _row_by_row(scored: Scored, rules: Rules) -> Round:
    (a, b), score, rows = scored.sides_sql, scored.score_sql, scored.view.name
    failures = {"unscored": f"{score} IS NULL"}
    for rule, comparison, bound in (
        ("min-score", f"{score} <", rules.min_score),
        ("max-score", f"{score} >", rules.max_score),
        ("min-words", f"least(sts_words({a}), sts_words({b})) <", rules.min_words),
        ("max-words", f"greatest(sts_words({a}), sts_words({b})) >", rules.max_words),
    ):
        if bound is not None:
            failures[rule] = f"{comparison} {literal(bound)}"
    if rules.where:
        rows = f"({with_verdict(scored, rules.where)}) AS tested"
        failures["where"] = f"NOT coalesce({VERDICT}, false)"
    if rules.exclude:
        from stslib.corpus.lists import sentences_in

        listed = scored.database.load(pa.table({"text": sentences_in(rules.exclude)}))
        known = scored.database.keep(f"SELECT DISTINCT sts_spelling(c0) AS k FROM {listed.name}")
        rows = (
            f"(SELECT *, sts_spelling({a}) AS x, sts_spelling({b}) AS y FROM {rows}) AS spelt "
            f"LEFT JOIN {known} AS one ON x = one.k LEFT JOIN {known} AS other ON y = other.k"
        )
        failures["exclude"] = "coalesce(one.k, other.k) IS NOT NULL"
    if rules.max_overlap is not None:
        failures["near-copy"] = f"sts_overlap({a}, {b}) > {literal(rules.max_overlap)}"
    return Round(rows, failures)


def _copies(scored: Scored, rows: str) -> Round:
    """The first copy stays."""
    a, b = scored.sides_sql
    spelt = f"SELECT *, sts_spelling({a}) AS x, sts_spelling({b}) AS y FROM {rows}"
    key = "md5(concat(least(x, y), ' ', greatest(x, y))) AS pair, x <= y AS way"
    copies = f"OVER (PARTITION BY pair ORDER BY {order_sql(scored)})"
    return Round(
        f"(SELECT *, row_number() {copies} AS nth, first_value(way) {copies} AS first_way "
        f"FROM (SELECT *, {key} FROM ({spelt}) AS spelt) AS keyed) AS copies",
        {"duplicate": "nth > 1 AND way = first_way", "mirrored": "nth > 1"},
    )


def _top(scored: Scored, rows: str, fraction: float) -> Round:
    """Exact, without sorting everything: only the scores around the cut are ranked."""
    bucket = f"floor({scored.score_sql} * {_BUCKETS})"
    counts = scored.database.rows(
        f"SELECT {bucket}, count(*) FROM {rows} GROUP BY 1 ORDER BY 1 DESC"
    )
    room, last = math.ceil(round(fraction * sum(count for _, count in counts), 6)), 0
    for number, count in counts:
        if count >= room:
            last = int(number)
            break
        room -= count
    order = f"{scored.score_sql} DESC, {scored.lot_sql}, {order_sql(scored)}"
    return Round(
        f"(SELECT *, row_number() OVER (ORDER BY {order}) AS nth FROM {rows} "
        f"WHERE {bucket} = {last} "
        f"UNION ALL SELECT *, 0 AS nth FROM {rows} WHERE {bucket} <> {last}) AS ranked",
        {"top": f"{bucket} < {last} OR nth > {room}"},
    )


def order_sql(scored: Scored) -> str:
    """The files' own order. Rows that came from a table have none, and go by their values."""
    view, position = scored.view, scored.view.column("sts_position")
    places = [view.column(name) for name in ("sts_source", "sts_position") if name in scored.names]
    plain = (view.column(field.name) for field in view.schema if not pa.types.is_nested(field.type))
    values = (column for column in (*scored.sides_sql, *plain) if column not in places)
    return ", ".join(
        [*places, *(f"CASE WHEN {position} IS NULL THEN {c} END" for c in dict.fromkeys(values))]
    )
