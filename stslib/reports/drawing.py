"""Draws scored pairs for people to label, so that the labels can speak for the whole table."""

import hashlib
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from stslib.models.training.labelled import WEIGHT
from stslib.pipeline.sql import DOUBLE, STRING, top
from stslib.tables.scored import Scored

REVIEWED = 300  # pairs
_BANDS = 10  # of score
_FIRST_ALIKE, _FAVOUR = 6, 3  # a cut keeps rows from this band on, so they get so many times more


def review_file(a: Sequence[str], b: Sequence[str], **notes: pa.Array) -> pa.Table:
    """Pairs as `sts train` reads them, with an empty label, and then a job's notes on each."""
    texts = {"sentence1": a, "sentence2": b, "label": [None] * len(a)}
    return pa.table({name: pa.array(cells, STRING) for name, cells in texts.items()} | notes)


def drawn_for_review(scored: Scored, seed: int, count: int = REVIEWED) -> pa.Table:
    """Draws at random within each band of scores. The rows come in random order too."""
    view, (a, b) = scored.view, scored.sides_sql
    band = f"CAST(least(floor({scored.score_sql} * {_BANDS / 5}), {_BANDS - 1}) AS INT)"
    rows = f"{view.name} WHERE {scored.score_sql} IS NOT NULL"
    sizes = dict(scored.database.rows(f"SELECT {band}, count(*) FROM {rows} GROUP BY 1 ORDER BY 1"))
    wanted = _shares(sizes, count)
    places = (f"CAST({view.column(name)} AS STRING)" for name in ("sts_position", "sts_number"))
    lot = f"md5(concat_ws('|', '{int(seed)}', {a}, {b}, {', '.join(places)}))"
    # Only the lowest lots are ranked: a few times as many as are wanted.
    bounds = {n: (4 * wanted[n] + 40) / sizes[n] for n in sizes}
    is_low = " ".join(
        f"WHEN {n} THEN lot < '{int(16**12 * bound):012x}'"
        for n, bound in bounds.items()
        if bound < 1
    )
    drawn = (
        f"(SELECT * FROM (SELECT {a} AS a, {b} AS b, {scored.score_sql} AS score, {band} AS band, "
        f"{lot} AS lot FROM {rows}) WHERE CASE band {is_low} WHEN -1 THEN true ELSE true END)"
    )
    found = scored.database.rows(
        f"SELECT a, b, score, band, nth, lot FROM {top(drawn, count, 'band', 'lot')}"
    )
    found = [row for row in found if row[4] <= wanted[row[3]]]
    found.sort(key=lambda row: hashlib.md5(row[5].encode()).digest())
    first, second, scores, bands = ([row[n] for row in found] for n in range(4))
    weights = [round(sizes[n] / bands.count(n), 4) for n in bands]
    notes = {"sts_score": scores, WEIGHT: weights}
    return review_file(first, second, **{n: pa.array(cells, DOUBLE) for n, cells in notes.items()})


def _shares(sizes: dict[int, int], count: int) -> dict[int, int]:
    """Deals out the rows one by one. A band's claim grows with the root of its size."""
    claims = {n: np.sqrt(size) * (_FAVOUR if n >= _FIRST_ALIKE else 1) for n, size in sizes.items()}
    dealt = dict.fromkeys(sizes, 0)
    for _ in range(min(count, sum(sizes.values()))):
        open_bands = (n for n in sizes if dealt[n] < sizes[n])
        dealt[min(open_bands, key=lambda n: dealt[n] / claims[n])] += 1
    return dealt
