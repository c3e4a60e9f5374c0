"""The pairs that a person should look at: the doubtful ones, and duplicates with other labels."""

from dataclasses import replace

import pyarrow as pa

from stslib.curate.comparing import BEFORE_LABEL
from stslib.curate.search.criteria import CONFLICT, THOROUGH, Criteria
from stslib.curate.search.search import Found, Search
from stslib.curate.search.verdicts import best_of
from stslib.models.judge.judge import Judge
from stslib.models.judge.weighing import CERTAIN
from stslib.pipeline.engine import literal

REVIEW = pa.schema(
    [
        *((name, pa.string()) for name in ("sentence1", "sentence2", "label", "sts_verdict")),
        ("sts_score", pa.float64()),
    ]
)
CONFLICTS = pa.schema(
    [
        *((name, pa.string()) for name in ("sentence1", "label1", "sentence2", "label2")),
        *(("sts_score", pa.float64()), ("sts_row", pa.int64()), ("sts_match_row", pa.int64())),
    ]
)
_BELOW = 0.4  # how far under the cut a wider search goes
_REVIEWED, _ON_THE_EDGE = 300, 240  # pairs
_DOUBT_A_POINT = 8  # of score, to set the two questions on one scale


def widened(search: Search) -> Found:
    """A second search, which notes near misses and lower scores. It never changes a result."""
    lowest = max(0, search.criteria.min_score - _BELOW)
    lower = replace(search.criteria, min_score=lowest, is_given=True)
    return search.again("wide", replace(lower, notes_misses=True, fewest_candidates=THOROUGH)).run()


def to_review(criteria: Criteria, wide: Found) -> pa.Table:
    """The pairs nearest to either question's cut, and some that a rule keeps apart."""
    cut = literal(criteria.min_score)
    edge = f"abs(greatest(doubt, {_DOUBT_A_POINT} * ({cut} - score)))"
    chosen = _first_by(wide, f"abs(doubt) < {CERTAIN}", edge, _ON_THE_EDGE)
    chosen += _first_by(wide, f"doubt = {CERTAIN}", "0", _REVIEWED - len(chosen))
    judge = criteria.judge or Judge.of(criteria.scorer)
    rows = [(a, b, None, str(judge.verdict(a, b, criteria.given_score)), s) for a, b, s in chosen]
    return pa.Table.from_pylist([dict(zip(REVIEW.names, r, strict=True)) for r in rows], REVIEW)


def conflicts_in(found: Found) -> str:
    """Gives a table of CONFLICTS: the rows that would be duplicates, but for their labels."""
    best = best_of(f"(SELECT * FROM {found.verdicts} WHERE doubt = {CONFLICT})", 1)
    links = f"(SELECT later AS one, earlier AS other, score FROM {best})"
    label = f"regexp_extract({{}}, '(?s){BEFORE_LABEL}(.*)', 1)"
    return found.search.work.database.keep(
        "conflicts",
        f"SELECT sentence1, {label.format('scope1')} AS label1, sentence2, "
        f"{label.format('scope2')} AS label2, sts_score, sts_row, sts_match_row "
        f"FROM {found.described(links)}",
    )


def _first_by(wide: Found, condition: str, order: str, count: int) -> list[tuple[str, str, float]]:
    """A row's second pair comes after every other row's first, so that the pairs are varied."""
    lot = "md5(concat(CAST(later AS STRING), ' ', CAST(earlier AS STRING)))"
    links = f"(SELECT *, {order} AS nearness, {lot} AS lot FROM {wide.verdicts} WHERE {condition})"
    nth = "row_number() OVER (PARTITION BY {} ORDER BY nearness, lot)"
    first = (
        "(SELECT earlier AS other, later AS one, score, nearness, lot, "
        f"greatest({nth.format('later')}, {nth.format('earlier')}) AS nth FROM {links} "
        f"ORDER BY nth, nearness, lot LIMIT {count})"
    )
    return wide.search.work.database.rows(
        f"SELECT sentence2, sentence1, sts_score FROM {wide.described(first)} "
        "ORDER BY nearness, lot"
    )
