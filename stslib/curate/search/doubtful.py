"""The pairs that a person should look at: the doubtful ones, and duplicates with other labels."""

from dataclasses import replace

import pyarrow as pa

from stslib.curate.comparing import BEFORE_LABEL
from stslib.curate.search.criteria import THOROUGH
from stslib.curate.search.search import Found, Search
from stslib.curate.search.verdicts import best_of
from stslib.models.judge.judge import Judge
from stslib.models.judge.verdict import STRICT
from stslib.pipeline.engine import literal
from stslib.text.pairs import as_texts

REVIEW = pa.schema(
    [
        *((name, pa.string()) for name in ("sentence1", "sentence2", "label", "sts_verdict")),
        *((name, pa.float64()) for name in ("sts_score", "sts_confidence")),
    ]
)
CONFLICTS = pa.schema(
    [
        *((name, pa.string()) for name in ("sentence1", "label1", "sentence2", "label2")),
        *(("sts_score", pa.float64()), ("sts_row", pa.int64()), ("sts_match_row", pa.int64())),
    ]
)
_BELOW = 0.4  # how far under a cut of the score a wider search goes
_FAR = 0.5
_MOST_LIKELY, _REVIEWED, _FEWEST_OTHERS = 5_000, 300, 100  # pairs


def widened(search: Search) -> Found:
    """A second search, which notes near misses or lower scores. It never changes a result."""
    criteria = replace(search.criteria, notes_misses=True, fewest_candidates=THOROUGH)
    lower = criteria if criteria.judge else criteria.at(max(0, criteria.cut - _BELOW))
    return search.again("wide", lower).run()


def to_review(found: Found, wide: Found, likely: str) -> pa.Table:
    """The `likely` duplicates that stay, the surest first; and then pairs on either side of them.

    No label overrules a veto, so no pair that has one is listed.
    """
    criteria, database = found.search.criteria, found.search.work.database
    surest = (
        f"(SELECT number AS one, earlier AS other, score, confidence FROM {likely} "
        f"ORDER BY confidence DESC, number LIMIT {_MOST_LIKELY})"
    )
    pairs = database.rows(
        f"SELECT sentence2, sentence1, sts_score FROM {found.described(surest)} "
        "ORDER BY confidence DESC, one"
    )
    others = (
        f"(SELECT * FROM {wide.verdicts} LEFT ANTI JOIN {likely} AS likely ON later = number "
        "WHERE coalesce(confidence, 1) > 0 AND NOT is_copy)"
    )
    # Those that are far from the cut come by lot, since a user's idea of the same may be anywhere.
    distance = f"least(abs({criteria.measure} - {literal(criteria.cut)}), {_FAR})"
    pairs += _nearest(wide, others, distance, max(_REVIEWED - len(pairs), _FEWEST_OTHERS))
    a, b, scores = ([pair[n] for pair in pairs] for n in range(3))
    judge = criteria.judge or Judge.of(criteria.scorer)
    judged = judge.duplicates(as_texts(a), as_texts(b), explains=True)
    verdicts = judged.at(criteria.cut if criteria.judge else STRICT, judge.name)
    columns = a, b, [None] * len(a), list(map(str, verdicts)), scores, judged.confidences
    return pa.table(list(columns), schema=REVIEW)


def conflicts_in(found: Found) -> str:
    """Gives a table of CONFLICTS: the rows that would be duplicates, but for their labels."""
    are_same = found.search.criteria.are_same
    best = best_of(f"(SELECT * FROM {found.verdicts} WHERE is_conflict AND {are_same})", 1)
    links = f"(SELECT later AS one, earlier AS other, score FROM {best})"
    label = f"regexp_extract({{}}, '(?s){BEFORE_LABEL}(.*)', 1)"
    return found.search.work.database.keep(
        "conflicts",
        f"SELECT sentence1, {label.format('scope1')} AS label1, sentence2, "
        f"{label.format('scope2')} AS label2, sts_score, sts_row, sts_match_row "
        f"FROM {found.described(links)}",
    )


def _nearest(wide: Found, verdicts: str, order: str, count: int) -> list[tuple[str, str, float]]:
    """A row's second pair comes after every other row's first, so that the pairs are varied."""
    lot = "md5(concat(CAST(later AS STRING), ' ', CAST(earlier AS STRING)))"
    links = f"(SELECT *, {order} AS nearness, {lot} AS lot FROM {verdicts})"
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
