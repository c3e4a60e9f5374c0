"""Compares the scores of groups, such as translation systems."""

from itertools import groupby

import numpy as np

from stslib._errors import StsError
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import literal
from stslib.reports.findings import Difference, Group, GroupComparison
from stslib.text.wording import text_keys

_GROUPS = 50
MOST_PAIRED = 12
_RESAMPLES = 2_000
_BUCKETS = (
    1_024  # Items are resampled in so many random buckets, so that the driver need not hold them
)


def compared(database: Database, rows: str, column: str, paired_on: str | None) -> GroupComparison:
    """A missing or empty text scores 0, or a system would gain by saying nothing."""
    from scipy.stats import t

    zero = "CASE WHEN error IN ('empty sentence', 'missing sentence') THEN 0 END"
    counted = (
        f"(SELECT coalesce(name, '(empty)') AS name, item, score, coalesce(score, {zero}) "
        f"AS counted FROM {rows})"
    )
    found = database.rows(
        "SELECT name, count(counted), avg(counted), stddev_samp(counted), "
        "count(CASE WHEN score >= 4 THEN 1 END), count(counted) - count(score), "
        f"count(*) - count(counted), count(*) OVER () FROM {counted} "
        f"GROUP BY 1 HAVING count(counted) > 0 ORDER BY 2 DESC, 1 LIMIT {_GROUPS}"
    )
    groups = [
        Group(
            name,
            n,
            mean,
            t.ppf(0.975, n - 1) * deviation / n**0.5 if n > 1 else None,
            close / n,
            empty,
            unscored,
        )
        for name, n, mean, deviation, close, empty, unscored, _ in found
    ]
    left_out = found[0][-1] - len(found) if found else 0
    names = [group.name for group in groups]
    differences = (
        _differences(database, counted, names[:MOST_PAIRED]) if paired_on and names else []
    )
    if paired_on and not differences:
        raise StsError(
            f"no two groups of {column} share values of {paired_on}, so nothing can be paired.\n"
            "Name the column that says which item each row is about, such as the source's id."
        )
    best_first = sorted(groups, key=lambda group: -group.mean)
    return GroupComparison(column, best_first, left_out, paired_on, differences)


def _differences(database: Database, rows: str, names: list[str]) -> list[Difference]:
    """A group that has an item several times has its mean score there."""
    scores = database.keep(
        "scores by group and item",
        "SELECT name, item, score, "
        f"{database.call(text_keys, 'bigint', 'item')} % {_BUCKETS} AS bucket "
        f"FROM (SELECT name, item, avg(counted) AS score FROM {rows} WHERE counted IS NOT NULL "
        f"AND item IS NOT NULL AND name IN ({', '.join(map(literal, names))}) GROUP BY 1, 2)",
    )
    buckets = database.rows(
        f"SELECT a.name, b.name, a.bucket, sum(a.score - b.score), count(*) FROM {scores} AS a "
        f"JOIN {scores} AS b ON a.item = b.item WHERE a.name < b.name GROUP BY 1, 2, 3 "
        "ORDER BY 1, 2, 3"
    )
    found = [
        _tested(*pair, *np.array([bucket[3:] for bucket in own]).T)
        for pair, own in groupby(buckets, lambda bucket: bucket[:2])
    ]
    return sorted(found, key=lambda each: -each.difference)


def _tested(one: str, other: str, sums: np.ndarray, counts: np.ndarray) -> Difference:
    """The paired bootstrap (Koehn, 2004), with a two-sided p."""
    if sums.sum() < 0:
        one, other, sums = other, one, -sums
    mean = float(sums.sum() / counts.sum())
    drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    errors = sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1) - mean
    if len(sums) > 1:  # a few items spread less than the population that they are from
        errors *= np.sqrt(len(sums) / (len(sums) - 1))
    low, high = (mean + np.quantile(errors, [0.025, 0.975])).tolist()
    p = (1 + np.sum(abs(errors) >= mean - 1e-12)) / (1 + _RESAMPLES)
    least = 2.0 ** (1 - len(sums))  # the chance that they all point one way
    if least > 0.05:  # so few items rule out no difference on the scale
        low = -5.0
        high = 5.0
    return Difference(one, other, int(counts.sum()), mean, low, high, float(max(p, least)))
