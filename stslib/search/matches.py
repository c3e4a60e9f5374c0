"""The fifth stage: the verdicts that pass the cut."""

import pyarrow as pa

from stslib.pipeline.engine import Database
from stslib.pipeline.sql import DOUBLE, LONG, Relation, top
from stslib.search.criteria import Criteria
from stslib.search.verdicts import VerdictTable


class MatchTable(Relation):
    """Pairs of texts that are the same, and have one label."""

    schema = pa.schema({"later": LONG, "earlier": LONG, "score": DOUBLE, "confidence": DOUBLE})


def matches_in(criteria: Criteria, verdicts: VerdictTable) -> MatchTable:
    columns = ", ".join(MatchTable.schema.names)
    return MatchTable(
        f"(SELECT {columns} FROM {verdicts} WHERE {criteria.are_same} AND NOT is_conflict)"
    )


def with_inherited(database: Database, matches: MatchTable, verdicts: VerdictTable) -> MatchTable:
    """A copy with a typo gets its original's matches too, and so shares its fate."""
    inherited = (
        "SELECT copy.later, its.earlier, least(copy.score, its.score), its.confidence "
        f"FROM {verdicts} AS copy JOIN {matches} AS its ON copy.earlier = its.later "
        "WHERE copy.is_copy AND NOT copy.is_conflict"
    )
    query = (
        "SELECT later, earlier, coalesce(max(own.score), max(every.score)) AS score, "
        f"max(every.confidence) AS confidence FROM (SELECT * FROM {matches} UNION ALL {inherited}) "
        f"AS every LEFT JOIN {verdicts} AS own USING (later, earlier) GROUP BY later, earlier"
    )
    return MatchTable(database.keep("matches", query))


def best_of(matches: str, count: int, measure: str = "score") -> str:
    """Keeps so many of each later row's matches, those that are highest by this column."""
    order = ", ".join(f"{name} DESC" for name in dict.fromkeys([measure, "score"]))
    return top(matches, count, "later", f"{order}, earlier")
