"""The rows that `dedupe` removes, each beside the row that it matches."""

import logging

import pyarrow as pa

from stslib.curate.search.criteria import LIKELY
from stslib.curate.search.search import FIVE, ONE, Found
from stslib.curate.search.survivors import matches_with_kept_rows
from stslib.curate.search.verdicts import best_of

log = logging.getLogger(__name__)

LOSSES = pa.schema(
    [("value", pa.string()), ("rows", pa.int64()), ("removed", pa.int64()), ("share", pa.float64())]
)
WORST_FIRST = "share DESC, removed DESC, value"


def removed_rows(found: Found) -> str:
    """Gives each removed row's number, score, confidence and is_copy; and its match, `earlier`.

    An exact copy shares the fate of the first row with its text.
    """
    search, matches = found.search, found.matches()
    if not search.others:
        matches = matches_with_kept_rows(search.work, matches)
    best = best_of(matches, 1, search.criteria.measure)
    join = "JOIN" if search.others else "LEFT JOIN"
    is_copy = f"later IN (SELECT later FROM {found.copies_of_theirs})" if search.index else "false"
    return search.work.database.keep(
        "removed rows",
        f"SELECT later AS number, earlier, score, confidence, {is_copy} AS is_copy FROM {best} "
        f"UNION ALL SELECT number, coalesce(earlier, original), coalesce(score, {FIVE}), "
        f"CASE WHEN later IS NULL THEN {ONE} ELSE confidence END, {not search.others} "
        f"FROM {found.texts.copies} {join} {best} ON original = later",
    )


def likely_duplicates(found: Found, removed: str) -> str:
    """As `removed_rows`: those that stay, though they are more likely duplicates than not."""
    database, criteria = found.search.work.database, found.search.criteria
    unsure = f"(SELECT * FROM {found.verdicts} WHERE NOT {criteria.are_same})"
    if criteria.min_confidence <= LIKELY or not database.count(unsure):
        return f"(SELECT * FROM {removed} WHERE false)"
    more = removed_rows(found.at(LIKELY))
    return f"(SELECT * FROM {more} AS more LEFT ANTI JOIN {removed} AS gone USING (number))"


def log_likely(count: int, remedy: str) -> None:
    if count:
        log.info(
            "%s more would go at a confidence of %g (--min-confidence %g). %s lists them.",
            *(f"{count:,} row{'s' * (count > 1)}", LIKELY, LIKELY, remedy),
        )


def with_matches(found: Found, removed: str) -> str:
    """Gives the number that each removed row came with, its score and its confidence.

    Of the row that it matches, it gives the text as `match`, and source, place and in_file.
    """
    rows, earlier = found.search.rows, found.search.earlier
    given = f"SELECT *, number AS given FROM {removed}"
    if rows.is_located:
        given = f"SELECT gone.*, given FROM {rows.query} JOIN {removed} AS gone USING (number)"
    gone = found.search.work.database.keep("removed rows as given", given)
    return (
        f"(SELECT gone.given AS number, {rows.shown} AS match, source, place, score, confidence, "
        f"in_file FROM {earlier.located} AS kept JOIN {gone} AS gone ON earlier = kept.number)"
    )


def losses_in(rows: str, removed: str) -> str:
    """A query of LOSSES, from the rows' `name` and `number`, and the numbers of those removed."""
    return (
        "(SELECT coalesce(CAST(name AS STRING), '') AS value, count(*) AS `rows`, "
        "count(gone) AS removed, CAST(count(gone) AS DOUBLE) / count(*) AS share "
        f"FROM {rows} AS own LEFT JOIN (SELECT number AS gone FROM {removed}) AS marks "
        "ON number = gone GROUP BY 1)"
    )
