"""Applies the rules of `filter` to scored pairs, in any database."""

import functools
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._progress import Progress
from stslib.filters.recurring import pattern_of, recurring_in
from stslib.filters.rules import RULES
from stslib.filters.rules.rule import (
    MODEL,
    RECURRING,
    SIDES,
    Context,
    Rule,
    Settings,
    SqlRule,
    TextRule,
)
from stslib.model import load, scorer_of
from stslib.pipeline.sql import literal
from stslib.text.languages import languages_of

_SAMPLED = 1_000  # rows, to tell which side has which language
_NO_REASON = "CAST(NULL AS STRING) AS removed"


class Filtered(NamedTuple):
    """Queries with the view's columns, and the reason in `removed`."""

    kept: str
    removed: str
    result: dict[str, Any]


def prepared(job: Context) -> Context:
    """Adds to the settings what the rules must learn from the corpus."""
    settings = _for_translations(job)
    if "drop_junk" in settings:
        found = recurring_in(job.scored)._asdict()
        settings = settings | {RECURRING: {kind: pattern_of(found[kind]) for kind in found}}
    return job._replace(settings=settings)


def failures(job: Context, rule: Rule) -> dict[str, list[int]]:
    """By reason: the sts_number of each row that fails this rule, whatever the others say."""
    rows, reasons = _applied(job, [rule], f"(SELECT *, {_NO_REASON} FROM {job.scored.view.name})")
    number = job.scored.view.column("sts_number")
    found = job.scored.database.rows(f"SELECT {number}, removed FROM {rows}")
    return {reason: [row for row, why in found if why == reason] for reason in reasons}


def judged(job: Context, keeps_removed: bool, progress: Progress) -> Filtered:
    """Applies the rules of a job that is `prepared`."""
    database = job.scored.database
    columns = job.scored.view.columns
    kept = f"(SELECT *, {_NO_REASON} FROM {job.scored.view.name})"
    removed = []
    counts = Counter[str]()
    left = 0
    rounds = _rounds([rule for rule in RULES if rule.applies(job.settings)])
    for number, rules in enumerate(rounds, 1):
        progress.begin(f"applying the rules, round {number} of {len(rounds)}")
        if isinstance(rules[0], TextRule):  # a call of Python costs much, so its batches are filled
            kept = database.keep("rows that are left", f"SELECT * FROM {kept}")
        rows, reasons = _applied(job, rules, kept)
        # A removed row that nobody asked for is only counted, so it need not fill the disk.
        stored = (
            c if keeps_removed else f"CASE WHEN removed IS NULL THEN {c} END AS {c}"
            for c in columns
        )
        table = database.keep("rules' verdicts", f"SELECT {', '.join(stored)}, removed FROM {rows}")
        found = dict(database.rows(f"SELECT removed, count(*) FROM {table} GROUP BY 1"))
        counts.update({reason: found[reason] for reason in reasons if reason in found})
        left = found.get(None, 0)
        kept = f"(SELECT * FROM {table} WHERE removed IS NULL)"
        removed.append(f"SELECT * FROM {table} WHERE removed IS NOT NULL")
    result = {"rows": left + counts.total(), "kept": left, "removed": dict(counts)}
    return Filtered(kept, f"({' UNION ALL '.join(removed)})", result)


def _rounds(rules: list[Rule]) -> list[list[Rule]]:
    """Rules that can be judged in one pass. Cheap ones that may remove much go by themselves."""
    rounds: list[list[Rule]] = []
    for rule in rules:
        if isinstance(rule, SqlRule):
            is_new = not rounds or rule.compares_rows
        else:
            is_new = len(rounds[-1]) > 1 and all(isinstance(r, SqlRule) for r in rounds[-1])
        if is_new:
            rounds.append([])
        rounds[-1].append(rule)
    return rounds


def _applied(job: Context, rules: list[Rule], rows: str) -> tuple[str, list[str]]:
    """Neighbouring rules about the texts share one call of Python."""
    columns = ", ".join(job.scored.view.columns)
    reasons = list[str]()
    for is_text, some in groupby(rules, lambda rule: isinstance(rule, TextRule)):
        listed: list[Any] = list(some)
        if is_text:
            portable = {k: v for k, v in job.settings.items() if k != "exclude"}
            function = functools.partial(_first_failed, listed, portable)
            a, b = (f"CASE WHEN removed IS NULL THEN {side} END" for side in job.scored.sides_sql)
            reason = job.scored.database.call(function, "string", a, b)
            rows = (
                f"(SELECT {columns}, coalesce(removed, reason) AS removed "
                f"FROM (SELECT *, {reason} AS reason FROM {rows}))"
            )
            reasons += [rule.reason for rule in listed]
        for rule in [] if is_text else listed:
            source, failures = rule.test(job, rows)
            cases = " ".join(f"WHEN {test} THEN {literal(why)}" for why, test in failures.items())
            rows = (
                f"(SELECT {columns}, coalesce(removed, CASE {cases} END) AS removed FROM {source})"
            )
            reasons += failures
    return rows, reasons


def _first_failed(
    rules: Sequence[TextRule], settings: Settings, a: pa.Array, b: pa.Array
) -> pa.Array:
    found = np.full(len(a), len(rules))
    left = np.flatnonzero(pc.and_(a.is_valid(), b.is_valid()))
    for number, rule in enumerate(rules):
        if len(left):
            fails = rule.fails(a.take(left), b.take(left), settings)
            found[left[fails]] = number
            left = left[~fails]
    return pa.array([*(rule.reason for rule in rules), None], pa.string()).take(found)


def _for_translations(job: Context) -> Settings:
    """Two languages may be given in either order."""
    if not (sides := job.settings.get(SIDES)):
        return job.settings
    scored = job.scored
    votes = scored.database.call(functools.partial(_votes, sides), "bigint", *scored.sides_sql)
    ((total,),) = scored.database.rows(
        f"SELECT sum({votes}) FROM (SELECT * FROM {scored.view.name} LIMIT {_SAMPLED})"
    )
    multi = scorer_of(load("multi-1"))
    sent = job.broadcast(multi, (multi.signature, multi.schema.names))
    return job.settings | {SIDES: sides[::-1] if (total or 0) < 0 else sides, MODEL: sent}


def _votes(sides: list[str], a: pa.Array, b: pa.Array) -> pa.Array:
    """Each pair's votes for this order of the languages, less those for the other."""
    left, right = (np.array(languages_of(texts, sides).to_pylist(), object) for texts in (a, b))
    one, other = sides
    return pa.array((left == one).astype(int) + (right == other) - (left == other) - (right == one))
