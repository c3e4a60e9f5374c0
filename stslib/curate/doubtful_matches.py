"""The matches of a join that a person should look at: as a file to label, or on a page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from stslib.curate.search.joining import Joined, Joining, best_first
from stslib.curate.search.rivals import CONFIDENT
from stslib.evaluation.marking import Marking
from stslib.evaluation.templates import rendered
from stslib.pipeline.engine import Database, literal

REVIEW = pa.schema(
    [
        *((name, pa.string()) for name in ("sentence1", "sentence2", "label")),
        ("sts_confidence", pa.float64()),
    ]
)
_REVIEWED, _SHOWN = 300, 15  # pairs
_CUTS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.99)


def matches_to_review(database: Database, joined: Joined) -> pa.Table:
    """The left rows whose best contender is most in doubt."""
    doubt = f"abs(sts_confidence - {CONFIDENT})"
    pairs = _first(database, joined, f"{doubt} < {CONFIDENT}", doubt, _REVIEWED)
    rows = ((a, b, None, confidence) for confidence, a, b in pairs)
    return pa.Table.from_pylist([dict(zip(REVIEW.names, r, strict=True)) for r in rows], REVIEW)


def matches_page(
    inputs: Sequence[str],
    database: Database,
    joining: Joining,
    joined: Joined,
    result: dict[str, Any],
) -> str:
    cut, cuts = literal(joining.cut), sorted({*_CUTS, joining.cut})
    counts = (f"count(CASE WHEN sts_confidence >= {literal(each)} THEN 1 END)" for each in cuts)
    (counted,) = database.rows(
        f"SELECT {', '.join(counts)} FROM {joined.left.table} AS own "
        f"JOIN {_best(joined)} AS best ON original = later"
    )
    unmatched = database.rows(
        f"SELECT text0 FROM {joined.left.compared()} AS own LEFT ANTI JOIN {joined.matches} AS m "
        f"USING (number) ORDER BY md5(text0), number LIMIT {2 * _SHOWN}"
    )
    return rendered(
        Path(__file__).with_suffix(".html"),
        inputs=", ".join(inputs),
        result=result,
        joining=joining,
        counts=dict(zip(cuts, counted, strict=True)),
        above=_first(database, joined, f"sts_confidence >= {cut}", "sts_confidence", _SHOWN)[::-1],
        below=_first(database, joined, f"sts_confidence < {cut}", "-sts_confidence", _SHOWN),
        unmatched=[text for (text,) in unmatched],
        marked=Marking.of(joining.scorer.languages),
    )


def _best(joined: Joined) -> str:
    return f"(SELECT * FROM {best_first(joined.contenders)} WHERE nth = 1)"


def _first(
    database: Database, joined: Joined, condition: str, order: str, count: int
) -> list[tuple[float, str, str]]:
    pairs = database.keep(
        "doubtful matches",
        f"SELECT * FROM {_best(joined)} WHERE {condition} ORDER BY {order}, later LIMIT {count}",
    )
    half = (
        f"(SELECT pairs.*, text0 AS ours FROM {joined.left.rows.query} AS a "
        f"JOIN {pairs} AS pairs ON later = number)"
    )
    return database.rows(
        f"SELECT sts_confidence, ours, text0 FROM {joined.right.query} AS b "
        f"JOIN {half} AS half ON earlier = number ORDER BY {order}, later"
    )
