"""The rows that `dedupe` removes, each beside the row that it matches."""

import pyarrow as pa

from stslib.pipeline.sql import BOOLEAN, DOUBLE, LONG, STRING, Relation, where, without
from stslib.search.criteria import LIKELY
from stslib.search.matches import best_of
from stslib.search.search import FIVE, ONE, SearchResult
from stslib.search.survivors import matches_with_kept_rows

LOSSES = pa.schema({"value": STRING, "rows": LONG, "removed": LONG, "share": DOUBLE})


class RemovalTable(Relation):
    """Each removed row, and as `earlier` the row that it matches."""

    schema = pa.schema(
        {"number": LONG, "earlier": LONG, "score": DOUBLE, "confidence": DOUBLE, "is_copy": BOOLEAN}
    )


def removed_rows(found: SearchResult) -> RemovalTable:
    """The rows with a match, and the exact copies.

    A copy of a removed row gets that one's match.
    """
    search = found.search
    matches = found.matches()
    if not search.others:
        matches = matches_with_kept_rows(search.work, matches)
    best = best_of(matches, 1, search.criteria.measure)
    join = "JOIN" if search.others else "LEFT JOIN"
    is_copy = f"later IN (SELECT later FROM {found.copies_of_theirs})" if search.index else "false"
    query = (
        f"SELECT later AS number, earlier, score, confidence, {is_copy} AS is_copy FROM {best} "
        f"UNION ALL SELECT number, coalesce(earlier, original), coalesce(score, {FIVE}), "
        f"CASE WHEN later IS NULL THEN {ONE} ELSE confidence END, {not search.others} "
        f"FROM {found.texts.copies} {join} {best} ON original = later"
    )
    return RemovalTable(found.database.keep("removed rows", query))


def likely_duplicates(found: SearchResult, removed: RemovalTable) -> RemovalTable:
    """The rows that stay, though they are more likely duplicates than not."""
    criteria = found.search.criteria
    unsure = where(found.verdicts, f"NOT {criteria.are_same}")
    if criteria.min_confidence <= LIKELY or not found.database.count(unsure):
        return RemovalTable(where(removed, "false"))
    return RemovalTable(without(removed_rows(found.at(LIKELY)), removed))


def with_matches(found: SearchResult, removed: RemovalTable) -> str:
    """Gives the number that each removed row came with, its score and its confidence.

    Of the row that it matches, it gives the text as `match`, and source, place and in_file.
    """
    rows, earlier = found.search.rows, found.search.earlier
    given = f"SELECT *, number AS given FROM {removed}"
    if rows.is_located:
        given = f"SELECT gone.*, given FROM {rows.query} JOIN {removed} AS gone USING (number)"
    gone = found.database.keep("removed rows as given", given)
    return (
        f"(SELECT gone.given AS number, {rows.shown} AS match, source, place, score, confidence, "
        f"in_file FROM {earlier.located} AS kept JOIN {gone} AS gone ON earlier = kept.number)"
    )


def losses_in(rows: str) -> str:
    """A statement of LOSSES by group, the worst first, from each row's `name` and `is_removed`."""
    removed = "count(CASE WHEN is_removed THEN 1 END)"
    return (
        "SELECT coalesce(CAST(name AS STRING), '') AS value, count(*) AS `rows`, "
        f"{removed} AS removed, "
        f"CAST({removed} AS DOUBLE) / count(*) AS share FROM {rows} "
        "GROUP BY 1 ORDER BY 4 DESC, 3 DESC, 1"
    )
