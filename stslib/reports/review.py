"""The pairs of `dedupe` to look at: those to label, and duplicates whose labels differ."""

import logging

import pyarrow as pa

from stslib.judge.judge import Judge
from stslib.judge.verdict import STRICT
from stslib.pipeline.sql import DOUBLE, LONG, STRING, literal, where
from stslib.reports.drawing import REVIEWED, review_file
from stslib.search.criteria import THOROUGH
from stslib.search.matches import best_of
from stslib.search.removals import RemovalTable
from stslib.search.rows import BEFORE_LABEL
from stslib.search.search import Search, SearchResult
from stslib.tables.target import QueryRows
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

CONFLICTS = pa.schema(
    {"sentence1": STRING, "label1": STRING, "sentence2": STRING, "label2": STRING}
    | {"sts_score": DOUBLE, "sts_row": LONG, "sts_match_row": LONG}
)
_BELOW = 0.4  # how far under a cut of the score a wider search goes
_FAR = 0.5  # from the cut. Pairs that are further come in random order
_MOST_LIKELY = 5_000
_FEWEST_OTHERS = 100
_LOGGED_CONFLICTS = 5
_LOGGED_CHARACTERS = 60


def widened(search: Search) -> SearchResult:
    """A second search, which notes near misses or lower scores. It never changes a result."""
    criteria = search.criteria
    lower = criteria if criteria.judge else criteria.at(max(0, criteria.cut - _BELOW))
    goal = search.goal._replace(candidates=THOROUGH, keeps_misses=True)
    return search.again("wide", criteria=lower, goal=goal).run()


def duplicates_to_review(found: SearchResult, wide: SearchResult, likely: RemovalTable) -> pa.Table:
    """The `likely` duplicates that stay, the surest first; and then pairs on either side of them.

    No label overrules a veto, so no pair that has one is listed.
    """
    criteria = found.search.criteria
    surest = (
        f"(SELECT number AS one, earlier AS other, score, confidence FROM {likely} "
        f"ORDER BY confidence DESC, number LIMIT {_MOST_LIKELY})"
    )
    pairs = found.database.rows(
        f"SELECT sentence2, sentence1, sts_score FROM {found.described(surest)} "
        "ORDER BY confidence DESC, one"
    )
    others = (
        f"(SELECT * FROM {wide.verdicts} LEFT ANTI JOIN {likely} AS likely ON later = number "
        "WHERE coalesce(confidence, 1) > 0 AND NOT is_copy)"
    )
    # A user's idea of "the same" may lie anywhere, so pairs far from the cut get a chance too.
    distance = f"least(abs({criteria.measure} - {literal(criteria.cut)}), {_FAR})"
    pairs += _nearest(wide, others, distance, max(REVIEWED - len(pairs), _FEWEST_OTHERS))
    a, b, scores = ([pair[n] for pair in pairs] for n in range(3))
    judge = criteria.judge or Judge.of(criteria.scorer)
    judged = judge.duplicates(as_texts(a), as_texts(b), explains=True)
    verdicts = judged.at(criteria.cut if criteria.judge else STRICT, judge.name)
    return review_file(
        a,
        b,
        sts_verdict=pa.array(map(str, verdicts), STRING),
        sts_score=pa.array(scores, DOUBLE),
        sts_confidence=pa.array(judged.confidences, DOUBLE),
    )


def conflicts_in(found: SearchResult) -> str:
    """Gives a table of CONFLICTS: the rows that would be duplicates, but for their labels."""
    best = best_of(where(found.verdicts, f"is_conflict AND {found.search.criteria.are_same}"), 1)
    links = f"(SELECT later AS one, earlier AS other, score FROM {best})"
    label = f"regexp_extract({{}}, '(?s){BEFORE_LABEL}(.*)', 1)"
    return found.database.keep(
        "conflicts",
        f"SELECT sentence1, {label.format('scope1')} AS label1, sentence2, "
        f"{label.format('scope2')} AS label2, sts_score, sts_row, sts_match_row "
        f"FROM {found.described(links)}",
    )


def listed_conflicts(found: SearchResult) -> QueryRows:
    """The conflicts as an output's rows. The first few are logged."""
    database = found.database
    conflicts = conflicts_in(found)
    rows = QueryRows(
        database,
        f"SELECT * FROM {conflicts}",
        "sts_row, sentence1",
        CONFLICTS,
        database.count(conflicts),
    )
    if rows.size:
        log.info("%s rows are duplicates but for their labels, and stay:", f"{rows.size:,}")
    for a, one, b, other, *_ in database.rows(
        f"{rows.query} ORDER BY {rows.order} LIMIT {_LOGGED_CONFLICTS}"
    ):
        log.info(
            "  %r is %s, but %r is %s", a[:_LOGGED_CHARACTERS], one, b[:_LOGGED_CHARACTERS], other
        )
    return rows


def _nearest(
    wide: SearchResult, verdicts: str, order: str, count: int
) -> list[tuple[str, str, float]]:
    """A row's second pair comes after every other row's first, so that the pairs are varied."""
    random_key = "md5(concat(CAST(later AS STRING), ' ', CAST(earlier AS STRING)))"
    links = f"(SELECT *, {order} AS nearness, {random_key} AS random_key FROM {verdicts})"
    nth = "row_number() OVER (PARTITION BY {} ORDER BY nearness, random_key)"
    first = (
        "(SELECT earlier AS other, later AS one, score, nearness, random_key, "
        f"greatest({nth.format('later')}, {nth.format('earlier')}) AS nth FROM {links} "
        f"ORDER BY nth, nearness, random_key LIMIT {count})"
    )
    return wide.database.rows(
        f"SELECT sentence2, sentence1, sts_score FROM {wide.described(first)} ORDER BY nearness, "
        "random_key"
    )
