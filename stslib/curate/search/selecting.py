"""The last stage of `select`: rows that cover the corpus, each the middle of a cluster of codes."""

import logging
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.curate.search.candidates import codes_in
from stslib.curate.search.cells import placed_in_cells
from stslib.curate.search.criteria import MINED, Criteria, check_search
from stslib.curate.search.hamming import nearest_centres
from stslib.curate.search.search import Search
from stslib.curate.search.survey import centres_of, surveyed
from stslib.curate.search.texts import distinct_texts
from stslib.models.foreign import warn_if_foreign
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Database
from stslib.pipeline.workspace import Step

log = logging.getLogger(__name__)

WEIGHT = pa.schema([("sts_weight", pa.float64())])
MOST_STRATA = 10_000
_AT_ONCE, _PARTS = 1_024, 32  # clusters. For more, the codes are first cut into so many parts
_GIVEN = pa.schema(
    [
        *(("number", pa.int64()), ("code", pa.binary()), ("lot", pa.string())),
        *((name, pa.int64()) for name in ("copies", "stratum", "quota", "shard")),
    ]
)
_PICKED = pa.schema([(name, pa.int64()) for name in ("number", "stratum", "stands_for")])


@dataclass(frozen=True)
class Selecting:
    scorer: Scorer
    rows: int
    seed: int

    def __post_init__(self) -> None:
        check_search(self.scorer, 0)
        if not (isinstance(self.rows, Integral) and self.rows >= 1):
            raise StsError(f"cannot select {self.rows!r} rows. Give a whole number from 1.")
        if not isinstance(self.seed, Integral):
            raise StsError(f"the seed is {self.seed!r}. Give a whole number.")

    @property
    def settings(self) -> dict[str, Any]:
        return {"rows": self.rows, "seed": self.seed}

    @property
    def criteria(self) -> Criteria:
        return Criteria(self.scorer, MINED)

    def selected(self, search: Search) -> tuple[str, list[str]]:
        """A query of number and WEIGHT, and the warnings. The rows' scopes are their strata."""
        work, database = search.work, search.work.database
        own = distinct_texts(database, search.rows)
        warnings = _warn_if_fewer(own.extent.texts, self.rows)
        if not own.extent.texts:
            return database.load(pa.schema([_GIVEN[0], *WEIGHT]).empty_table()).named, warnings
        search.progress.begin(f"placing {own.extent.texts:,} distinct texts in cells")
        survey = surveyed(work, self.criteria, own)
        cells = placed_in_cells(work, "cells", self.criteria, survey, own)
        copies = f"(SELECT original AS number, count(*) AS copies FROM {own.table} GROUP BY 1)"
        counted = database.keep(
            "counted texts",
            f"SELECT number, scope, copies, md5(concat('{self.seed}', {own.rows.digest})) AS lot "
            f"FROM {own.compared()} AS own JOIN {copies} AS counts USING (number)",
        )
        placed = database.keep(
            "placed texts",
            f"SELECT number, code, lot, copies, scope, shard FROM {cells} AS cells "
            f"JOIN {counted} AS counted USING (number)",
        )
        search.progress.begin("selecting")
        quotas = self._quotas(database, placed)
        given = f"SELECT {', '.join(_GIVEN.names)} FROM {placed} JOIN {quotas} USING (scope, shard)"
        picked = work.map(
            Step("selection", _picked, _GIVEN, _PICKED), f"{given} WHERE quota > 0", "shard"
        )
        # A shard may have too few of a stratum's rows to get any. The others stand for those too.
        weight = (
            "CAST(stands_for AS DOUBLE) * everyone / sum(stands_for) OVER (PARTITION BY stratum)"
        )
        totals = f"(SELECT DISTINCT stratum, everyone FROM {quotas})"
        marks = (
            f"(SELECT number, {weight} AS sts_weight FROM {picked} JOIN {totals} USING (stratum))"
        )
        return marks, warnings + warn_if_foreign(survey.languages, own.extent.texts)

    def _quotas(self, database: Database, placed: str) -> str:
        """How many texts to pick, by stratum and shard. Every stratum gets one at least."""
        count = database.count(f"(SELECT DISTINCT scope FROM {placed})")
        if count > min(self.rows, MOST_STRATA):
            raise StsError(
                f"there are {count:,} strata, counting any empty value, and each needs a row. "
                f"Select more rows, or stratify by a column with at most "
                f"{min(self.rows, MOST_STRATA):,} values."
            )
        found = database.rows(
            f"SELECT scope, shard, count(*), sum(copies) FROM {placed} GROUP BY 1, 2 ORDER BY 1, 2"
        )
        scopes, shards, texts, rows = map(np.array, zip(*found, strict=True))
        strata, quotas = np.unique(scopes, return_inverse=True)[1], np.zeros(len(found), np.int64)
        everyone = np.bincount(strata, rows.astype(float))
        for stratum, quota in enumerate(shares_of(self.rows, np.bincount(strata, texts), least=1)):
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
    rows = rows.sort_by([("stratum", "ascending"), ("lot", "ascending")])
    codes, strata, found = codes_in(rows), np.asarray(rows["stratum"]), []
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
    middles, sizes = np.empty(len(codes), np.int64), np.array(list(map(len, parts)))
    for part, share in zip(parts, shares_of(count, sizes, least=1), strict=True):
        middles[part] = part[
            middles_of(codes[part], share) if share > 1 else distances[part].argmin()
        ]
    return middles


def _warn_if_fewer(texts: int, wanted: int) -> list[str]:
    if texts >= wanted:
        return []
    log.warning(warning := f"there are only {texts:,} distinct texts, so each is selected once.")
    return [warning]
