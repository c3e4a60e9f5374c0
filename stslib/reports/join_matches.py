"""Some of a join's matches with their texts, for its page and for its review."""

from typing import NamedTuple

import pyarrow as pa

from stslib.pipeline.engine import Database
from stslib.pipeline.sql import DOUBLE
from stslib.reports.drawing import REVIEWED, review_file
from stslib.search.join.best_matches import JoinResult
from stslib.search.join.rivals import CONFIDENT


class Match(NamedTuple):
    """A left and a right row of a join, each by its main field and by all that was compared."""

    confidence: float
    left_main: str
    left: str
    right_main: str
    right: str
    evidence: dict[str, float]  # what each field gave, if there are several


def matches_to_review(database: Database, joined: JoinResult) -> pa.Table:
    """The left rows of a join whose best contender is least certain."""
    distance = f"abs(sts_confidence - {CONFIDENT})"
    pairs = first_matches(database, joined, f"{distance} < {CONFIDENT}", distance, REVIEWED)
    a, b = [pair.left_main for pair in pairs], [pair.right_main for pair in pairs]
    return review_file(a, b, sts_confidence=pa.array([pair.confidence for pair in pairs], DOUBLE))


def first_matches(
    database: Database, joined: JoinResult, condition: str, order: str, count: int
) -> list[Match]:
    """So many left texts, each with its best contender."""
    pairs = database.keep(
        "matches to look at",
        f"SELECT * FROM {joined.contenders} WHERE nth = 1 AND ({condition}) ORDER BY {order}, "
        f"later LIMIT {count}",
    )
    main = f"text{joined.evidence.main if joined.evidence else 0}"
    texts = f"{main}, {joined.right.shown}"
    half = (
        f"(SELECT pairs.*, {main} AS our_main, {joined.right.shown} AS our_whole "
        f"FROM {joined.left.rows.query} AS a JOIN {pairs} AS pairs ON later = number)"
    )
    rows = database.rows(
        f"SELECT later, earlier, sts_confidence, our_main, our_whole, {texts} "
        f"FROM {joined.right.query} AS b "
        f"JOIN {half} AS half ON earlier = number ORDER BY {order}, later"
    )
    evidence = joined.evidence.of(database, pairs) if joined.evidence else {}
    return [Match._make([*row[2:], evidence.get(row[:2], {})]) for row in rows]
