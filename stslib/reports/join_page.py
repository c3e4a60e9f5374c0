"""The page of `join --report`: the matches near the cut, and rows without one."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from stslib.judge.fields.comparison import LEVELS
from stslib.pipeline.sql import literal, without
from stslib.reports.join_matches import first_matches
from stslib.reports.marking import Marking
from stslib.reports.page import Section, rendered, thresholds
from stslib.search.join.best_matches import JoinResult
from stslib.search.search import Search

_SHOWN = 15  # pairs
_CUTS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_LEGEND = Markup(
    '<span style="background: #2a78b544">Blue words</span> stand for another word, '
    'and <span style="background: #d9730d44">orange words</span> for none.'
)


def join_page(
    inputs: Sequence[str],
    search: Search,
    joined: JoinResult,
    cut: float,
    one_to_one: bool,
    result: dict[str, Any],
) -> str:
    database = search.work.database
    marked = Marking.of(search.criteria.scorer.languages)

    def pairs(condition: str, order: str) -> list[tuple[Any, ...]]:
        first = first_matches(database, joined, f"sts_confidence {condition}", order, _SHOWN)
        parts = (
            [[f"{name} {odds:+.1f}" for name, odds in each.evidence.items()]] for each in first
        )
        return [
            (each.confidence, *marked(each.left, each.right), *(own if joined.evidence else ()))
            for each, own in zip(first, parts, strict=True)
        ]

    cuts = sorted({*_CUTS, cut})
    counts = (f"count(CASE WHEN sts_confidence >= {literal(each)} THEN 1 END)" for each in cuts)
    (counted,) = database.rows(
        f"SELECT {', '.join(counts)} FROM {joined.left.table} AS own "
        f"JOIN {joined.contenders} AS best ON original = later AND nth = 1"
    )
    unmatched = database.rows(
        f"SELECT {joined.right.shown} FROM {without(joined.left.compared(), joined.matches)} "
        f"ORDER BY md5(text0), number LIMIT {2 * _SHOWN}"
    )
    headings = ["Confidence", "Left row", "Its likeliest right row"]
    headings += ["What each field gave"] * bool(joined.evidence)
    sections = [
        thresholds(
            "Rows matched at each cut",
            "These counts are before each right row is limited to one match." * one_to_one,
            "confidence",
            dict(zip(cuts, counted, strict=True)),
            cut,
            result["rows"],
        ),
        Section(
            "above",
            "Just above the cut: matched",
            "If most of these are wrong, raise the cut. " + _LEGEND,
            headings,
            pairs(f">= {literal(cut)}", "sts_confidence")[::-1],
        ),
        Section(
            "below",
            "Just below the cut: not matched",
            "If most of these are right, lower it. If both lists are mixed, label some with "
            "`--review`, and give them to `sts train`.",
            headings,
            pairs(f"< {literal(cut)}", "-sts_confidence"),
        ),
        Section(
            "unmatched",
            "Rows without a match",
            f"Some of the {result['unmatched']:,}. `--how anti` writes them all." * bool(unmatched),
            (),
            unmatched,
        ),
    ]
    if others := [each for each in result.get("fields", ()) if each["weights"]]:
        note = (
            "In log odds, by how far the two values agree. "
            f"They add to what {result['fields'][0]['field']} gives."
        )
        weights = [
            (f"{e['field']} ({e['kind']})", *reversed(e["weights"].values())) for e in others
        ]
        levels = ["Field", *map(str.capitalize, reversed(LEVELS))]
        sections.insert(1, Section("fields", "What each field is worth", note, levels, weights))
    lead = f"{result['matched']:,} of {result['rows']:,} rows have a match, with {result['model']}."
    return rendered(title=f"Matches for {', '.join(inputs)}", lead=lead, sections=sections)
