"""Splits rows so that no two that match, in any of their texts, are on different sides."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import pyarrow as pa

from stslib._errors import StsError
from stslib.curate.comparing import uses_of
from stslib.curate.search.clusters import roots_of
from stslib.curate.search.criteria import Criteria, Cuts
from stslib.curate.search.dealing import SIDES, sides_of
from stslib.curate.search.search import Found, Search
from stslib.curate.search.texts import Texts
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Sent

log = logging.getLogger(__name__)

ADDED = pa.schema([("sts_cluster", pa.int64()), ("sts_split", pa.string())])
_TOLERANCE = 0.02


class Split(NamedTuple):
    marks: str  # a query of number, and then ADDED
    found: Found
    counts: dict[str, Any]
    warnings: list[str]


@dataclass(frozen=True)
class Splitting:
    scorer: Scorer
    cuts: Cuts
    test: float
    dev: float
    seed: int

    def __post_init__(self) -> None:
        are_shares = all(isinstance(s, Real) and float(s) >= 0 for s in (self.test, self.dev))
        if not (are_shares and 0 < self.test + self.dev < 1):
            raise StsError(
                f"the shares of test and dev are {self.test!r} and {self.dev!r}. "
                "Give shares that leave some for train, such as 0.2 for 20%."
            )
        if not isinstance(self.seed, Integral):
            raise StsError(f"the seed is {self.seed!r}. Give a whole number.")

    @property
    def settings(self) -> dict[str, Any]:
        return self.cuts._asdict() | {"test": self.test, "dev": self.dev, "seed": self.seed}

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria.of_links(self.scorer, self.cuts)

    def split(self, given: Search) -> Split:
        """The search is by `criteria`, and its rows' scopes are their strata."""
        rows, database = given.rows, given.work.database
        found, width = replace(given, rows=_each_text(given)).run(), rows.width
        linked = (
            f"SELECT later, earlier FROM {found.matches()} "
            f"UNION ALL SELECT * FROM {found.texts.copies}"
        )
        links = database.keep(
            "linked rows",
            f"SELECT DISTINCT later DIV {width} AS later, earlier DIV {width} AS earlier "
            f"FROM ({linked}) AS linked",
        )
        clustered = database.keep(
            "clustered rows",
            f"SELECT number, in_all, scope, coalesce(root, number) AS root, md5({rows.shown}) "
            f"AS digest FROM {rows.located} AS own "
            f"LEFT JOIN {roots_of(given.work, links)} AS roots USING (number)",
        )
        shares = self.test, self.dev, 1 - self.test - self.dev
        named = " ".join(f"WHEN {number} THEN '{side}'" for number, side in enumerate(SIDES))
        marks = database.keep(
            "sides",
            f"SELECT own.number, firsts.in_all AS sts_cluster, CASE side {named} END AS sts_split "
            f"FROM {clustered} AS own JOIN {clustered} AS firsts ON own.root = firsts.number "
            f"JOIN {sides_of(given.work, clustered, shares, self.seed)} AS sides "
            "ON own.root = sides.root",
        )
        sizes = dict(database.rows(f"SELECT sts_split, count(*) FROM {marks} GROUP BY 1"))
        ((clusters, largest),) = database.rows(
            f"SELECT count(*), max(size) "
            f"FROM (SELECT count(*) AS size FROM {clustered} GROUP BY root)"
        )
        counts = {side: sizes.get(side, 0) for side in reversed(SIDES)}
        warnings = _warn_of_sizes(counts, dict(zip(SIDES, shares, strict=True)), largest or 0)
        counts |= {"clusters": clusters, "largest_cluster": largest or 0}
        return Split(marks, found, counts, warnings)


def _each_text(search: Search) -> Texts:
    """Any of a row's texts links it, even if another cannot be compared."""
    rows = search.rows
    each = " UNION ALL ".join(
        f"SELECT {rows.width} * number + {n} AS number, use, {name} AS text0 FROM {rows.query}"
        for n, name in enumerate(rows.columns)
    )
    database, check = search.work.database, partial(_uses, search.criteria.sent(search.work))
    use = database.call(check, "bigint", "text0") if rows.width > 1 else "use"
    query = f"SELECT number, '' AS scope, {use} AS use, text0 FROM ({each})"
    return Texts(database.keep("each text", query), 1)


def _uses(criteria: Sent, texts: pa.Array) -> pa.Array:
    return uses_of(criteria.open().scorer.text_errors(texts))


def _warn_of_sizes(sizes: dict[str, int], shares: dict[str, float], largest: int) -> list[str]:
    total = sum(sizes.values())
    side = max(SIDES[:2], key=lambda name: abs(sizes[name] - shares[name] * total))
    if abs(sizes[side] - shares[side] * total) <= max(1, min(_TOLERANCE, shares[side] / 2) * total):
        return []
    warning = (
        f"{side} has {sizes[side] / total:.1%} of the rows, not {shares[side]:.1%}, because "
        f"clusters cannot be divided, and the largest has {largest / total:.1%}. For smaller ones, "
        "raise --min-confidence, or name fewer columns with --text."
    )
    log.warning(warning)
    return [warning]
