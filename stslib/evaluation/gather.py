"""Gathers what the report shows, in SQL: aggregates, and samples of a fixed size."""

import numpy as np

from stslib._progress import Progress
from stslib.corpus.detection.columns import find_column, find_label, usual_labels
from stslib.evaluation.findings import (
    OVERLAP_BINS,
    SCORE_BINS,
    Comparison,
    Example,
    Findings,
    Gold,
    Group,
)
from stslib.evaluation.health import health
from stslib.models.labels import lowest_good, seen_scale, warn_if_opposed
from stslib.pipeline.engine import Database, literal
from stslib.pipeline.scored import PAIR_SQL, Scored, number_sql

_BANDS, _PER_BAND = 5, 5
_WORST = 5  # misses in each direction
_RANKED = 50_000  # pairs sampled for Spearman
_LONGEST = 600  # characters of a text that the page shows
_ERRORS, _GROUPS = 20, 50


def gather(scored: Scored, label: str | None, by: str | None, progress: Progress) -> Findings:
    database, view, (a, b) = scored.database, scored.view, scored.sides_sql
    is_named = label or usual_labels(scored.names)
    sample = {name: [] for name in scored.names} if is_named else scored.sample
    label = find_label(sample, label, scored.name)
    by = by and find_column(by, scored.names, scored.name)
    raw = f"coalesce({view.column('sts_raw')}, concat_ws(' | ', {a}, {b}))"
    progress.begin("reading the table")
    rows = database.keep(
        f"SELECT {_shortened(a)} AS a, {_shortened(b)} AS b, {scored.score_sql} AS score, "
        f"{number_sql(view.column(label or ''))} AS gold, {view.column('sts_error')} AS error, "
        f"CASE WHEN {scored.score_sql} IS NULL THEN {_shortened(raw)} END AS raw, "
        f"sts_overlap({a}, {b}) AS overlap, {scored.lot_sql} AS lot, {PAIR_SQL} AS pair, "
        f"CAST({view.column(by or '')} AS STRING) AS name FROM {scored.spelt_sql(view.name)}"
    )
    progress.begin("counting and sampling")
    grid = np.zeros((SCORE_BINS, OVERLAP_BINS), np.int64)
    for score_bin, overlap_bin, count in database.rows(
        f"SELECT {_bin('score / 5', SCORE_BINS)}, {_bin('overlap', OVERLAP_BINS)}, count(*) "
        f"FROM {rows} WHERE score IS NOT NULL GROUP BY 1, 2"
    ):
        grid[score_bin, overlap_bin] += count
    errors = database.rows(
        f"SELECT coalesce(error, 'no reason recorded'), count(*), min(raw) FROM {rows} "
        f"WHERE score IS NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_ERRORS}"
    )
    bands = (
        _first(
            rows, f"score IS NOT NULL AND {_bin('score / 5', _BANDS)} = {band}", "lot", _PER_BAND
        )
        for band in range(_BANDS)
    )
    samples = database.rows(
        f"SELECT * FROM ({' UNION ALL '.join(bands)}) AS bands ORDER BY 3 DESC, 1, 2"
    )
    gold = _gold(database, rows, label) if label else None
    examples = [Example(*row) for row in samples]
    progress.begin("looking at languages, junk and duplicates")
    texts = health(database, rows, scored.record.languages)
    compared = _compared(database, rows, by) if by else None
    return Findings(scored.name, scored.record, grid, errors, examples, gold, texts, compared)


def _compared(database: Database, rows: str, column: str) -> Comparison:
    from scipy.stats import t

    found = database.rows(
        "SELECT coalesce(name, '(empty)'), count(*), avg(score), stddev_samp(score), "
        "count(CASE WHEN score >= 4 THEN 1 END), count(*) OVER () "
        f"FROM {rows} WHERE score IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_GROUPS}"
    )
    groups = [
        Group(name, n, mean, t.ppf(0.975, n - 1) * spread / n**0.5 if n > 1 else None, close / n)
        for name, n, mean, spread, close, _ in found
    ]
    left_out = found[0][-1] - len(found) if found else 0
    return Comparison(column, sorted(groups, key=lambda group: -group.mean), left_out)


def _gold(database: Database, rows: str, label: str) -> Gold | None:
    labelled = f"(SELECT * FROM {rows} WHERE score IS NOT NULL AND gold IS NOT NULL) AS labelled"
    ((count, least, most, covariance, *spreads),) = database.rows(
        "SELECT count(*), min(gold), max(gold), covar_pop(score, gold), stddev_pop(score), "
        f"stddev_pop(gold) FROM {labelled}"
    )
    if count < 2 or min(spreads) < 1e-9:
        return None
    ((spearman,),) = database.rows(
        f"SELECT covar_pop(x, y) / nullif(stddev_pop(x) * stddev_pop(y), 0) FROM "
        f"(SELECT {_rank('score')} AS x, {_rank('gold')} AS y FROM "
        f"{_first(labelled, 'true', 'lot, gold', _RANKED)} AS sampled) AS ranks"
    )
    values = database.rows(f"SELECT DISTINCT gold FROM {labelled} LIMIT 3")
    labels = np.array([least, most, *(value for (value,) in values)])
    (low, high), good_from = seen_scale(labels), lowest_good(labels)
    counts = np.zeros((SCORE_BINS, 2), np.int64)
    for number, *both in database.rows(
        f"SELECT {_bin('score / 5', SCORE_BINS)}, count(*), "
        f"count(CASE WHEN gold >= {literal(good_from)} THEN 1 END) FROM {labelled} GROUP BY 1"
    ):
        counts[number] = both
    miss = f"(score - 5 * (gold - {literal(low)}) / {literal(high - low)})"
    worst = [
        Example(*row)
        for size in (miss, f"-{miss}")
        for row in database.rows(_first(labelled, f"{size} > 0", f"{size} DESC, lot", _WORST)[1:-1])
    ]
    pearson = covariance / (spreads[0] * spreads[1])
    warn_if_opposed(pearson, f"the column {label}")
    return Gold(label, count, pearson, spearman, min(count, _RANKED), worst, good_from, counts)


def _first(rows: str, condition: str, order: str, count: int) -> str:
    return (
        f"(SELECT a, b, score, gold FROM {rows} WHERE {condition} ORDER BY {order} LIMIT {count})"
    )


def _rank(value: str) -> str:
    """Ties share the mean of their ranks."""
    return f"rank() OVER (ORDER BY {value}) + count(*) OVER (PARTITION BY {value}) / 2"


def _bin(share: str, bins: int) -> str:
    return f"CAST(greatest(least(floor({share} * {bins} + 1e-9), {bins - 1}), 0) AS INT)"


def _shortened(text: str) -> str:
    cut = f"concat(substring({text}, 1, {_LONGEST}), ' […]')"
    return f"CASE WHEN length({text}) > {_LONGEST} THEN {cut} ELSE {text} END"
