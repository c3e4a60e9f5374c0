"""The rows that `dedupe` removes, each beside the row that it matches."""

import pyarrow as pa

from stslib.curate.search.search import FIVE, Found
from stslib.curate.search.survivors import matches_with_kept_rows
from stslib.curate.search.verdicts import best_of
from stslib.pipeline.engine import literal
from stslib.pipeline.workspace import Within

LOSSES = pa.schema(
    [("value", pa.string()), ("rows", pa.int64()), ("removed", pa.int64()), ("share", pa.float64())]
)
WORST_FIRST = "share DESC, removed DESC, value"


def removed_rows(found: Found, min_score: float = 0) -> str:
    """Gives each removed row's number, score and is_copy; and `earlier`, which it matches.

    An exact copy shares the fate of the first row with its text.
    """
    search = found.search
    matches = f"(SELECT * FROM {found.matches()} WHERE score >= {literal(min_score)})"
    if not search.others:
        matches = matches_with_kept_rows(Within(search.work, f"from {min_score}"), matches)
    best, join = best_of(matches, 1), "JOIN" if search.others else "LEFT JOIN"
    is_copy = f"later IN (SELECT later FROM {found.copies_of_theirs})" if search.index else "false"
    return search.work.database.keep(
        "removed rows",
        f"SELECT later AS number, earlier, score, {is_copy} AS is_copy FROM {best} UNION ALL "
        f"SELECT number, coalesce(earlier, original), coalesce(score, {FIVE}), "
        f"{not search.others} FROM {found.texts.copies} {join} {best} ON original = later",
    )


def with_matches(found: Found, removed: str) -> str:
    """Gives the number that each removed row came with, and its score.

    Of the row that it matches, it gives the text as `match`, and source, place and in_file.
    """
    rows, earlier = found.search.rows, found.search.earlier
    given = f"SELECT *, number AS given FROM {removed}"
    if rows.is_located:
        given = f"SELECT gone.*, given FROM {rows.query} JOIN {removed} AS gone USING (number)"
    gone = found.search.work.database.keep("removed rows as given", given)
    return (
        f"(SELECT gone.given AS number, {rows.shown} AS match, source, place, score, in_file "
        f"FROM {earlier.located} AS kept JOIN {gone} AS gone ON earlier = kept.number)"
    )


def losses_in(rows: str, removed: str) -> str:
    """A query of LOSSES, from the rows' `name` and `number`, and the numbers of those removed."""
    return (
        "(SELECT coalesce(CAST(name AS STRING), '') AS value, count(*) AS `rows`, "
        "count(gone) AS removed, CAST(count(gone) AS DOUBLE) / count(*) AS share "
        f"FROM {rows} AS own LEFT JOIN (SELECT number AS gone FROM {removed}) AS marks "
        "ON number = gone GROUP BY 1)"
    )
