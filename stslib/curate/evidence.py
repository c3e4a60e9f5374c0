"""What `dedupe --report` shows, so that a threshold can be chosen from evidence."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from stslib.curate.search.criteria import THOROUGH
from stslib.curate.search.search import Search, best_of
from stslib.evaluation.templates import rendered
from stslib.pipeline.engine import literal

_THRESHOLDS = (3.5, 3.75, 4.0, 4.3, 4.5, 4.75, 4.9)
_NEAR = 0.25  # to the cut, for a sample
_SAMPLES, _CLUSTERS, _MEMBERS = 12, 10, 4


def evidence_page(
    inputs: Sequence[str], search: Search, removals: str, result: dict[str, Any]
) -> str:
    """It searches again, lower and without the guards, so the page never changes the result."""
    database, cut = search.work.database, search.criteria.min_score
    thresholds = sorted({*_THRESHOLDS, cut})
    lowest = max(0, min(thresholds[0], cut - _NEAR))
    plain = replace(search.criteria, min_score=lowest, is_strict=False, fewest_candidates=THOROUGH)
    wide, counts = search.again("wide", plain), {}
    for number, threshold in enumerate(thresholds):
        found = wide.cut_at(threshold, f"cut{number}").removals()
        ((counts[threshold],),) = database.rows(f"SELECT count(*) FROM {found}")
    numbers = f"(SELECT number FROM {removals})"
    stayed = (
        f"(SELECT later, earlier, score FROM {wide.matches} "
        f"LEFT ANTI JOIN {numbers} AS gone ON later = gone.number"
        + ("" if search.others else f" LEFT ANTI JOIN {numbers} AS too ON earlier = too.number")
        + ")"
    )
    stayed = f"(SELECT later AS one, earlier AS other, score FROM {best_of(stayed, 1)})"
    gone = f"(SELECT number AS one, earlier AS other, score FROM {removals})"

    def sample(links: str, low: float, high: float) -> list[tuple[Any, ...]]:
        within = (
            f"(SELECT * FROM {links} WHERE score >= {literal(low)} AND score < {literal(high)})"
        )
        drawn = database.rows(
            f"SELECT sts_score, sentence1, sts_row, sentence2, sts_match_row FROM "
            f"{search.described(within)} ORDER BY md5(sentence1), one, other LIMIT {_SAMPLES}"
        )
        return sorted(drawn, key=lambda pair: -pair[0])

    return rendered(
        Path(__file__).with_suffix(".html"),
        inputs=", ".join(inputs),
        result=result,
        criteria=search.criteria,
        counts=counts,
        above=sample(gone, cut, cut + _NEAR) or sample(gone, cut, 6),
        below=sample(stayed, cut - _NEAR, cut),
        guarded=sample(stayed, cut, 6) if search.criteria.is_strict else [],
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
