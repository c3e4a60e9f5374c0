"""The stage of `join` in which a match meets its rivals: other rows on either side."""

import pyarrow as pa

from stslib.pipeline.engine import Database
from stslib.pipeline.sql import LONG, Relation, literal
from stslib.search.join.contenders import ContenderTable

MEASURES = pa.schema((f"sts_{name}", pa.float64()) for name in ("score", "margin", "confidence"))
CONFIDENT = 0.5
BEST_FIRST = "sts_confidence DESC, sts_score DESC"
_YIELDING = 5  # how steeply a match's odds fall with the lead of a surer one


class ConfidenceTable(Relation):
    """A left text's best contender has `nth` 1."""

    schema = pa.schema([("later", LONG), ("earlier", LONG), *MEASURES, ("nth", LONG)])


def among_rivals(database: Database, contenders: ContenderTable) -> ConfidenceTable:
    """Turns each contender's chance into its confidence.

    An uncertain match is often only a look-alike of the left text that is surest of its right row,
    so it loses some confidence. It loses little where many left texts share that row anyway.
    """
    claims = database.keep(
        "claims",
        "SELECT earlier, max(chance) AS surest, greatest(count(*) - 1, 1) AS rivals "
        f"FROM {contenders} WHERE chance >= {literal(CONFIDENT)} GROUP BY earlier",
    )
    against = f"(1 - chance) * (1 + {_YIELDING} * coalesce((surest - chance) / rivals, 0))"
    weighed = (
        f"(SELECT later, earlier, sts_score, round(chance / (chance + {against}), 4) "
        f"AS sts_confidence FROM {contenders} AS own LEFT JOIN {claims} AS claims USING (earlier))"
    )
    in_its_row = f"OVER (PARTITION BY later ORDER BY {BEST_FIRST}, earlier)"
    best_other = (
        f"CASE WHEN row_number() {in_its_row} = 1 THEN lead(sts_confidence, 1, 0) {in_its_row} "
        f"ELSE max(sts_confidence) {in_its_row} END"
    )
    query = (
        f"SELECT later, earlier, sts_score, round(sts_confidence - {best_other}, 4) AS sts_margin, "
        f"sts_confidence, CAST(row_number() {in_its_row} AS BIGINT) AS nth FROM {weighed}"
    )
    return ConfidenceTable(database.keep("contenders among rivals", query))
