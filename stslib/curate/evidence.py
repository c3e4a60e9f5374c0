"""What `dedupe --report` shows, so that a threshold can be chosen from evidence."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from stslib.curate.export import Selection
from stslib.curate.search.removals import removed_rows
from stslib.curate.search.search import Found
from stslib.curate.search.verdicts import best_of
from stslib.evaluation.templates import rendered
from stslib.pipeline.engine import literal
from stslib.text.pairs import as_texts

_STEPS = (-0.4, -0.2, 0.2, 0.4, 0.6, 0.8, 1.0)  # from a cut of the score to the other thresholds
_CONFIDENCES = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_NEAR = {"score": 0.25, "confidence": 0.05}  # to the cut, for a sample
_SAMPLES, _CLUSTERS, _MEMBERS, _CONFLICTS = 12, 10, 4, 100


def evidence_page(
    inputs: Sequence[str],
    found: Found,
    wide: Found,
    removals: str,
    conflicts: Selection | None,
    result: dict[str, Any],
) -> str:
    """`wide` is the same search with a lower cut, which notes the near misses too."""
    search = found.search
    database, criteria = search.work.database, search.criteria
    cut, measure, judge = criteria.cut, criteria.measure, criteria.judge
    others = _CONFIDENCES if judge else (round(cut + n, 2) for n in _STEPS if 0 <= cut + n <= 5)
    counts = {each: database.count(removed_rows(wide.at(each))) for each in others if each != cut}
    counts[cut] = result["removed"]

    def stayed(condition: str) -> str:
        gone = f"LEFT ANTI JOIN (SELECT number FROM {removals}) AS {{0}}s ON {{0}} = {{0}}s.number"
        sides = ("later",) if search.others else ("later", "earlier")
        pairs = (
            f"(SELECT * FROM {wide.verdicts} {' '.join(map(gone.format, sides))} WHERE {condition})"
        )
        best = best_of(pairs, 1, measure)
        return f"(SELECT later AS one, earlier AS other, score, confidence FROM {best})"

    def sample(links: str, low: float = 0, high: float = 6) -> list[tuple[Any, ...]]:
        within = f"{measure} >= {literal(low)} AND {measure} < {literal(high)}"
        drawn = database.rows(
            f"SELECT {measure}, sentence1, sts_row, sentence2, sts_match_row FROM "
            f"{found.described(f'(SELECT * FROM {links} WHERE {within})')} "
            f"ORDER BY md5(sentence1), one, other LIMIT {_SAMPLES}"
        )
        return sorted(drawn, key=lambda pair: -pair[0])

    gone = f"(SELECT number AS one, earlier AS other, score, confidence FROM {removals})"
    kept, near = stayed("NOT is_conflict"), _NEAR[measure]
    below = sample(kept, cut - near, cut) or sample(kept, cut / 2, cut)
    misses = sample(kept, 0, cut / 2) if judge else []
    a, b = (as_texts([pair[n] for pair in misses]) for n in (1, 3))
    verdicts = judge.duplicates(a, b, explains=True).at(cut, judge.name) if judge else []
    return rendered(
        Path(__file__).with_suffix(".html"),
        inputs=", ".join(inputs),
        result=result,
        criteria=criteria,
        counts=dict(sorted(counts.items())),
        above=sample(gone, cut, cut + near) or sample(gone),
        below=below,
        misses=misses,
        reasons=[verdict.why for verdict in verdicts],
        conflicts=conflicts
        and database.rows(f"{conflicts.query} ORDER BY {conflicts.order} LIMIT {_CONFLICTS}"),
        clusters=_largest_clusters(found, removals),
    )


def _largest_clusters(found: Found, removals: str) -> list[tuple[int, str, list[str]]]:
    """Gives the kept rows for which most were removed: how many, its text, and some of theirs."""
    largest = (
        f"(SELECT earlier AS other, count(*) AS size FROM {removals} GROUP BY earlier "
        f"ORDER BY 2 DESC, 1 LIMIT {_CLUSTERS})"
    )
    links = (
        f"(SELECT number AS one, other, score, size FROM {removals} "
        f"JOIN {largest} ON earlier = other)"
    )
    members = found.search.work.database.rows(
        "SELECT size, sentence2, sentence1 FROM (SELECT size, other, sentence2, sentence1, "
        "row_number() OVER (PARTITION BY other ORDER BY min(one)) AS nth "
        f"FROM {found.described(links)} GROUP BY size, other, sentence2, sentence1) "
        f"WHERE nth <= {_MEMBERS} ORDER BY size DESC, other, nth"
    )
    clusters = groupby(members, lambda member: member[:2])
    return [(size, kept, [text for *_, text in some]) for (size, kept), some in clusters]
