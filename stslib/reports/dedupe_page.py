"""The page of `dedupe --report`, from which a threshold can be chosen."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from stslib.pipeline.sql import literal, where, without
from stslib.reports.page import Quoted, Section, Share, rendered, thresholds
from stslib.search.criteria import Criteria
from stslib.search.matches import best_of
from stslib.search.removals import RemovalTable, removed_rows
from stslib.search.search import SearchResult
from stslib.tables.target import QueryRows
from stslib.text.pairs import as_texts

_STEPS = (-0.4, -0.2, 0.2, 0.4, 0.6, 0.8, 1.0)  # from a cut of the score to the other thresholds
_CONFIDENCES = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_NEAR = {"score": 0.25, "confidence": 0.05}  # to the cut, for a sample
_SAMPLES = 12
_CLUSTERS = 10
_MEMBERS = 4  # of each cluster
_CONFLICTS = 100


def dedupe_page(
    inputs: Sequence[str],
    found: SearchResult,
    wide: SearchResult,
    removals: RemovalTable,
    conflicts: QueryRows | None,
    result: dict[str, Any],
) -> str:
    """`wide` is the same search with a lower cut, which notes the near misses too."""
    lead = (
        f"{result['removed']:,} of {result['rows']:,} rows were removed, with {result['model']} "
        f"and {result['judge']}. Rows are counted from 0, in their files."
    )
    sections = [_thresholds(found.search.criteria, wide, result)]
    if "by" in result:
        losses = [
            (g["value"] or "(empty)", g["rows"], g["removed"], Share(g["share"]))
            for g in result["by"]
        ]
        sections.append(
            Section("losses", "What each group lost", "", ("", "Rows", "Removed", "Share"), losses)
        )
    sections += _samples(found, wide, removals)
    if conflicts:
        sections.append(_conflicts(conflicts))
    headings = "Removed", "The row that they match", "Some of them"
    sections.append(
        Section(
            "clusters", "The largest clusters", "", headings, _largest_clusters(found, removals)
        )
    )
    return rendered(title=f"Duplicates in {', '.join(inputs)}", lead=lead, sections=sections)


def _thresholds(criteria: Criteria, wide: SearchResult, result: dict[str, Any]) -> Section:
    cut = criteria.cut
    others = (
        _CONFIDENCES if criteria.judge else (round(cut + n, 2) for n in _STEPS if 0 <= cut + n <= 5)
    )
    counts = {
        each: wide.database.count(removed_rows(wide.at(each))) for each in others if each != cut
    }
    counts[cut] = result["removed"]
    note = "The other thresholds' counts are close estimates."
    return thresholds(
        "Rows removed at each threshold", note, criteria.measure, counts, cut, result["rows"]
    )


def _samples(found: SearchResult, wide: SearchResult, removals: RemovalTable) -> Iterator[Section]:
    """Pairs on either side of the cut, and some that the judge holds far apart."""
    criteria = found.search.criteria
    cut, measure = criteria.cut, criteria.measure

    def sample(links: str, low: float = 0, high: float = 6) -> list[tuple[float, Quoted, Quoted]]:
        within = where(links, f"{measure} >= {literal(low)} AND {measure} < {literal(high)}")
        drawn = found.database.rows(
            f"SELECT {measure}, sentence1, sts_row, sentence2, sts_match_row "
            f"FROM {found.described(within)} ORDER BY md5(sentence1), one, other LIMIT {_SAMPLES}"
        )
        drawn.sort(key=lambda pair: -pair[0])
        return [(pair[0], Quoted.of(*pair[1:3]), Quoted.of(*pair[3:])) for pair in drawn]

    headings = measure.capitalize(), "Row", "What it matches"
    gone = f"(SELECT number AS one, earlier AS other, score, confidence FROM {removals})"
    above = sample(gone, cut, cut + _NEAR[measure]) or sample(gone)
    note = "If many of these differ in a way that matters, raise the threshold."
    yield Section("above", "Just above the cut: removed", note, headings, above)

    stayed = where(wide.verdicts, "NOT is_conflict")
    for side in ("later",) if found.search.others else ("later", "earlier"):
        stayed = without(stayed, f"(SELECT number AS {side} FROM {removals})", side)
    kept = (
        "(SELECT later AS one, earlier AS other, score, confidence "
        f"FROM {best_of(stayed, 1, measure)})"
    )
    below = sample(kept, cut - _NEAR[measure], cut) or sample(kept, cut / 2, cut)
    note = "If most of these say the same, lower it."
    yield Section("below", "Just below the cut: kept", note, headings, below)

    if judge := criteria.judge:
        misses = sample(kept, 0, cut / 2)
        a, b = as_texts([a.text for _, a, _ in misses]), as_texts([b.text for _, _, b in misses])
        verdicts = judge.duplicates(a, b, explains=True).at(cut, judge.name)
        rows = [(*miss, verdict.why) for miss, verdict in zip(misses, verdicts, strict=True)]
        note = (
            "If many of these are the same to you, label some with `--review`, "
            "and give them to `sts train`."
        )
        yield Section(
            "misses", "Near misses: alike, but kept", note, (*headings, "Why they stay"), rows
        )


def _conflicts(conflicts: QueryRows) -> Section:
    first = conflicts.database.rows(
        f"{conflicts.query} ORDER BY {conflicts.order} LIMIT {_CONFLICTS}"
    )
    return Section(
        "conflicts",
        "The same text with another label: kept",
        f"There are {conflicts.size:,}. They are often labelling errors, "
        "and `--conflicts` writes them all.",
        ("Row", "Its label", "What it matches", "That label"),
        [
            (Quoted.of(text, row), label, Quoted.of(match, its_row), its_label)
            for text, label, match, its_label, _, row, its_row in first
        ],
    )


def _largest_clusters(found: SearchResult, removals: str) -> list[tuple[int, str, list[str]]]:
    """Gives the kept rows for which most were removed: how many, its text, and some of theirs."""
    largest = (
        f"(SELECT earlier AS other, count(*) AS size FROM {removals} GROUP BY earlier "
        f"ORDER BY 2 DESC, 1 LIMIT {_CLUSTERS})"
    )
    links = (
        f"(SELECT number AS one, other, score, size FROM {removals} "
        f"JOIN {largest} ON earlier = other)"
    )
    members = found.database.rows(
        "SELECT size, sentence2, sentence1 FROM (SELECT size, other, sentence2, sentence1, "
        "row_number() OVER (PARTITION BY other ORDER BY min(one)) AS nth "
        f"FROM {found.described(links)} GROUP BY size, other, sentence2, sentence1) "
        f"WHERE nth <= {_MEMBERS} ORDER BY size DESC, other, nth"
    )
    clusters = groupby(members, lambda member: member[:2])
    return [(size, kept, [text for *_, text in some]) for (size, kept), some in clusters]
