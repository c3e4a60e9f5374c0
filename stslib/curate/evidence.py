"""What `dedupe --report` shows, so that a threshold can be chosen from evidence."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stslib.curate.export import Selection
from stslib.curate.search.criteria import CONFLICT
from stslib.curate.search.search import Search, best_of
from stslib.evaluation.templates import rendered
from stslib.pipeline.engine import literal

_STEPS = (-0.4, -0.2, 0, 0.2, 0.4, 0.6, 0.8, 1.0)  # from the cut to the other thresholds
_NEAR = 0.25  # to the cut, for a sample
_SAMPLES, _CLUSTERS, _MEMBERS, _CONFLICTS = 12, 10, 4, 100


def evidence_page(
    inputs: Sequence[str],
    search: Search,
    wide: Search,
    removals: str,
    conflicts: Selection | None,
    result: dict[str, Any],
) -> str:
    """`wide` is the same search with a lower cut, which notes the near misses too."""
    database, criteria, cut = search.work.database, search.criteria, search.criteria.min_score
    counts = {cut: result["removed"]}
    for threshold in (round(cut + step, 2) for step in _STEPS if step and 0 <= cut + step <= 5):
        found = wide.cut_at(threshold, f"cut{len(counts)}").removals()
        ((counts[threshold],),) = database.rows(f"SELECT count(*) FROM {found}")

    def stayed(condition: str) -> str:
        gone = f"LEFT ANTI JOIN (SELECT number FROM {removals}) AS {{0}}s ON {{0}} = {{0}}s.number"
        sides = ("later",) if search.others else ("later", "earlier")
        pairs = (
            f"(SELECT * FROM {wide.verdicts} {' '.join(map(gone.format, sides))} WHERE {condition})"
        )
        return f"(SELECT later AS one, earlier AS other, score FROM {best_of(pairs, 1)})"

    def sample(links: str, low: float, high: float) -> list[tuple[Any, ...]]:
        within = f"score >= {literal(low)} AND score < {literal(high)}"
        drawn = database.rows(
            "SELECT sts_score, sentence1, sts_row, sentence2, sts_match_row FROM "
            f"{search.described(f'(SELECT * FROM {links} WHERE {within})')} "
            f"ORDER BY md5(sentence1), one, other LIMIT {_SAMPLES}"
        )
        return sorted(drawn, key=lambda pair: -pair[0])

    gone = f"(SELECT number AS one, earlier AS other, score FROM {removals})"
    misses = sample(stayed(f"doubt >= 0 AND doubt < {CONFLICT}"), 0, 6)
    judge, given = criteria.judge, criteria.given_score
    return rendered(
        Path(__file__).with_suffix(".html"),
        inputs=", ".join(inputs),
        result=result,
        criteria=criteria,
        counts=dict(sorted(counts.items())),
        above=sample(gone, cut, cut + _NEAR) or sample(gone, 0, 6),
        below=sample(stayed("doubt < 0"), cut - _NEAR, cut),
        misses=misses,
        reasons=[judge.verdict(pair[1], pair[3], given).why for pair in misses] if judge else [],
        conflicts=conflicts
        and database.rows(f"{conflicts.query} ORDER BY {conflicts.order} LIMIT {_CONFLICTS}"),
        clusters=_largest_clusters(search, removals),
    )


def _largest_clusters(search: Search, removals: str) -> list[tuple[int, str, list[str]]]:
    """A kept row, with those that were removed for it."""
    database = search.work.database
    largest = database.rows(
        f"SELECT earlier, count(*), min(match) FROM {removals} GROUP BY earlier "
        f"ORDER BY 2 DESC, 3 LIMIT {_CLUSTERS}"
    )
    members = database.rows(
        "SELECT earlier, text FROM (SELECT earlier, text, "
        "row_number() OVER (PARTITION BY earlier ORDER BY min(number)) AS nth "
        f"FROM (SELECT number, earlier FROM {removals}) JOIN {search.rows.described} "
        f"USING (number) WHERE earlier IN ({', '.join(str(row[0]) for row in largest) or 'NULL'}) "
        f"GROUP BY earlier, text) WHERE nth <= {_MEMBERS} ORDER BY nth"
    )
    return [
        (size, kept, [text for of, text in members if of == number])
        for number, size, kept in largest
    ]
