"""The rules of `filter`, in SQL. A row is removed by the first rule that it fails."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from stslib._errors import StsError
from stslib.curate.where import VERDICT, with_verdict
from stslib.pipeline.engine import View, literal
from stslib.pipeline.scored import PAIR_SQL, Scored
from stslib.text.languages import languages_of
from stslib.text.pairs import as_texts

_BUCKETS = 10_000  # to each point of score
_PLACES = ("sts_source", "sts_position", "sts_match_source", "sts_match_position")
_SAMPLED = 1_000  # rows, to tell which side has which language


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
    languages: list[str]
    drop_junk: bool
    drop_truncated: bool
    max_length_ratio: float | None
    exclude_score: float | None
    one_language_a_side: bool = False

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
        if self.exclude_score is not None and not self.exclude:
            raise StsError("--exclude-score needs a file to compare with. Add --exclude FILE.")


@dataclass(frozen=True)
class Round:
    """Rules that can be judged together. Each round sees only what the last one kept."""

    rows: str  # what follows FROM
    failures: dict[str, str]  # by rule, in order: the condition under which it removes a row


def rounds(
    scored: Scored, rules: Rules, leaks: Callable[[str, View], str] | None
) -> list[Callable[[str], Round]]:
    """Each is made from the rows that are left, since --top must count them."""
    listed = None
    if rules.exclude:
        from stslib.corpus.lists import sentences_in

        listed = scored.database.load(pa.table({"text": sentences_in(rules.exclude)}))
    made: list[Callable[[str], Round]] = [lambda _: _row_by_row(scored, rules, listed)]
    if leaks and listed:
        made.append(lambda rows: _leaking(scored, rows, leaks(rows, listed)))
    if rules.dedupe:
        made.append(lambda rows: _copies(scored, rows))
    if (fraction := rules.top) is not None:
        made.append(lambda rows: _top(scored, rows, fraction))
    return made


def _row_by_row(scored: Scored, rules: Rules, listed: View | None) -> Round:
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
    if listed:
        known = scored.database.keep(f"SELECT DISTINCT sts_spelling(c0) AS k FROM {listed.name}")
        rows, failures["exclude"] = _either_in(scored, rows, "sts_spelling", known)
    if rules.drop_junk:
        failures["junk"] = f"sts_junk({a}) <> '' OR sts_junk({b}) <> ''"
    languages = _languages_by_side(scored, rules)
    if rules.one_language_a_side:
        in_order = literal(",".join(code for (code,) in languages))
        failures["truncated"] = f"sts_cut_translation({a}, {b}, {in_order})"
    elif rules.drop_truncated:
        failures["truncated"] = f"sts_truncated({a}, {b})"
    if rules.max_length_ratio is not None:
        failures["length-ratio"] = f"sts_length_ratio({a}, {b}) > {literal(rules.max_length_ratio)}"
    if rules.max_overlap is not None:
        rule = "untranslated" if rules.one_language_a_side else "near-copy"
        failures[rule] = f"sts_overlap({a}, {b}) > {literal(rules.max_overlap)}"
    if rules.languages:
        failures["language"] = " OR ".join(
            f"sts_language({side}, {literal(','.join(codes))}) "
            f"NOT IN ({', '.join(map(literal, ['', *codes]))})"
            for side, codes in zip((a, b), languages, strict=True)
        )
    return Round(rows, failures)


def _languages_by_side(scored: Scored, rules: Rules) -> list[list[str]]:
    """Two languages may be given in either order."""
    if not rules.one_language_a_side:
        return [rules.languages] * 2
    (a, b), (one, other) = scored.sides_sql, dict.fromkeys(rules.languages)
    sample = scored.database.rows(f"SELECT {a}, {b} FROM {scored.view.name} LIMIT {_SAMPLED}")
    left, right = (
        languages_of(as_texts([row[side] for row in sample]), rules.languages).to_pylist()
        for side in range(2)
    )
    is_swapped = left.count(other) + right.count(one) > left.count(one) + right.count(other)
    return [[other], [one]] if is_swapped else [[one], [other]]


def _leaking(scored: Scored, rows: str, keys: str) -> Round:
    rows, condition = _either_in(scored, rows, "sts_key", keys)
    return Round(rows, {"exclude-score": condition})


def _either_in(scored: Scored, rows: str, function: str, known: str) -> tuple[str, str]:
    """The rows, joined; and whether the function of either sentence is some k of `known`."""
    a, b = scored.sides_sql
    return (
        f"(SELECT *, {function}({a}) AS x, {function}({b}) AS y FROM {rows}) AS spelt "
        f"LEFT JOIN {known} AS one ON x = one.k LEFT JOIN {known} AS other ON y = other.k",
        "coalesce(one.k, other.k) IS NOT NULL",
    )


def _copies(scored: Scored, rows: str) -> Round:
    """The first copy stays."""
    key = f"{PAIR_SQL} AS pair, x <= y AS way"
    copies = f"OVER (PARTITION BY pair ORDER BY {order_sql(scored)})"
    return Round(
        f"(SELECT *, row_number() {copies} AS nth, first_value(way) {copies} AS first_way "
        f"FROM (SELECT *, {key} FROM {scored.spelt_sql(rows)}) AS keyed) AS copies",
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
    places = [view.column(name) for name in _PLACES if name in scored.names]
    plain = (view.column(field.name) for field in view.schema if not pa.types.is_nested(field.type))
    values = (column for column in (*scored.sides_sql, *plain) if column not in places)
    return ", ".join(
        [*places, *(f"CASE WHEN {position} IS NULL THEN {c} END" for c in dict.fromkeys(values))]
    )
