"""The last stage of `select`: rows that cover the corpus, each the middle of a cluster of codes."""

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib._warnings import warn
from stslib.models.foreign import warn_if_foreign
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import BINARY, DOUBLE, LONG, STRING, Relation
from stslib.pipeline.workspace import Transform
from stslib.search.cells import codes_in, placed_in_cells
from stslib.search.codebook import centres_of, trained_codebook
from stslib.search.hamming import nearest_centres
from stslib.search.search import Search
from stslib.search.texts import distinct_texts

MOST_STRATA = 10_000
_AT_ONCE = 1_024  # clusters
_PARTS = 32  # that the codes are first cut into, for more clusters than that
_GIVEN = pa.schema(
    {"number": LONG, "code": BINARY, "random_key": STRING}
    | {"copies": LONG, "stratum": LONG, "quota": LONG, "shard": LONG}
)
_PICKED = pa.schema({"number": LONG, "stratum": LONG, "stands_for": LONG})


class WeightTable(Relation):
    """Each selected row, with the number of rows that it stands for."""

    schema = pa.schema({"number": LONG, "sts_weight": DOUBLE})


def selected(search: Search, count: int, seed: int) -> WeightTable:
    """Picks so many of the search's rows. Their scopes are their strata."""
    work = search.work
    database = search.work.database
    texts = distinct_texts(database, search.rows)
    if texts.size.texts < count:
        warn(f"there are only {texts.size.texts:,} distinct texts, so each is selected once.")
    if not texts.size.texts:
        return WeightTable(database.load(WeightTable.schema.empty_table()).named)
    search.progress.begin(f"placing {texts.size.texts:,} distinct texts in cells")
    codebook = trained_codebook(work, search.criteria, texts)
    warn_if_foreign(codebook.languages, texts.size.texts)
    cells = placed_in_cells(work, "cells", search.criteria, codebook, texts)
    copies = f"(SELECT original AS number, count(*) AS copies FROM {texts.table} GROUP BY 1)"
    counted = database.keep(
        "counted texts",
        f"SELECT number, scope, copies, md5(concat('{seed}', {texts.rows.digest})) AS random_key "
        f"FROM {texts.compared()} AS own JOIN {copies} AS counts USING (number)",
    )
    placed = database.keep(
        "placed texts",
        f"SELECT number, code, random_key, copies, scope, shard FROM {cells} AS cells "
        f"JOIN {counted} AS counted USING (number)",
    )
    search.progress.begin("selecting")
    quotas = _quotas(database, placed, count)
    given = f"SELECT {', '.join(_GIVEN.names)} FROM {placed} JOIN {quotas} USING (scope, shard)"
    transform = Transform("selection", _picked, _GIVEN, _PICKED)
    picked = work.map(transform, f"{given} WHERE quota > 0", "shard")
    # A shard may have too few of a stratum's rows to get any. The others stand for those too.
    weight = "CAST(stands_for AS DOUBLE) * everyone / sum(stands_for) OVER (PARTITION BY stratum)"
    totals = f"(SELECT DISTINCT stratum, everyone FROM {quotas})"
    return WeightTable(
        f"(SELECT number, {weight} AS sts_weight FROM {picked} JOIN {totals} USING (stratum))"
    )


def _quotas(database: Database, placed: str, wanted: int) -> str:
    """How many texts to pick, by stratum and shard. Every stratum gets one at least."""
    count = database.count(f"(SELECT DISTINCT scope FROM {placed})")
    if count > min(wanted, MOST_STRATA):
        raise StsError(
            f"there are {count:,} strata, counting any empty value, and each needs a row. "
            f"Select more rows, or stratify by a column with at most "
            f"{min(wanted, MOST_STRATA):,} values."
        )
    found = database.rows(
        f"SELECT scope, shard, count(*), sum(copies) FROM {placed} GROUP BY 1, 2 ORDER BY 1, 2"
    )
    scopes, shards, texts, rows = map(np.array, zip(*found, strict=True))
    strata = np.unique(scopes, return_inverse=True)[1]
    quotas = np.zeros(len(found), np.int64)
    everyone = np.bincount(strata, rows.astype(float))
    for stratum, quota in enumerate(shares_of(wanted, np.bincount(strata, texts), least=1)):
        quotas[strata == stratum] = shares_of(quota, texts[strata == stratum])
    columns = [scope for scope, *_ in found], shards, strata, quotas, everyone[strata]
    names = "scope", "shard", "stratum", "quota", "everyone"
    return database.load(pa.table(list(columns), names)).named


def shares_of(count: int, sizes: np.ndarray, least: int = 0) -> np.ndarray:
    """Whole shares in proportion to the sizes, and none above its size."""
    room = sizes.astype(np.int64) - least
    spare = min(count - least * len(sizes), int(room.sum()))
    exact = room * (spare / max(room.sum(), 1))
    shares = exact.astype(np.int64)
    shares[np.argsort(shares - exact, kind="stable")[: spare - shares.sum()]] += 1
    return shares + least


def _picked(rows: pa.Table) -> pa.Table:
    rows = rows.sort_by([("stratum", "ascending"), ("random_key", "ascending")])
    codes = codes_in(rows)
    strata = np.asarray(rows["stratum"])
    found = []
    for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(strata)) + 1):
        found.append(own[middles_of(codes[own], rows["quota"][own[0]].as_py())])
    picked, owners = np.unique(np.concatenate(found), return_inverse=True)
    sizes = np.bincount(owners, rows["copies"]).astype(np.int64)
    return pa.table([rows["number"].take(picked), strata[picked], sizes], schema=_PICKED)


def middles_of(codes: np.ndarray, count: int) -> np.ndarray:
    """For each code, the place of the one that stands for it. There are `count` of those."""
    centres = centres_of(codes, count if count <= _AT_ONCE else _PARTS)
    clusters, distances = (each[:, 0] for each in nearest_centres(codes, centres))
    order = np.argsort(clusters, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)
    if len(parts) == 1 < count:  # the codes are all alike, so any will do
        return np.arange(len(codes)) % count
    middles = np.empty(len(codes), np.int64)
    sizes = np.array(list(map(len, parts)))
    for part, share in zip(parts, shares_of(count, sizes, least=1), strict=True):
        middles[part] = part[
            middles_of(codes[part], share) if share > 1 else distances[part].argmin()
        ]
    return middles
