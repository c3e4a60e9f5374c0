"""Gathers what the report shows, in SQL: aggregates, and samples of a fixed size."""

import numpy as np

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import find_column, find_label, usual_labels
from stslib.models.training.labels import lowest_good, seen_scale, warn_if_opposed
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import literal, number_sql
from stslib.reports.findings import (
    OVERLAP_BINS,
    SCORE_BINS,
    Example,
    Findings,
    Gold,
)
from stslib.reports.groups import compared
from stslib.reports.health import health
from stslib.tables.scored import Scored
from stslib.text.pairs import as_texts
from stslib.text.wording import overlap, pair_keys

_BANDS = 5
_PER_BAND = 5
_WORST = 5  # misses in each direction
_RANKED = 50_000  # pairs sampled for Spearman
_SAMPLED = 20_000  # rows, for all that needs only a share
_BUCKETS = 1_000_000_007
_LONGEST = 600  # characters of a text that the page shows
_ERRORS = 20


def gather(
    scored: Scored, label: str | None, by: str | None, paired_on: str | None, progress: Progress
) -> Findings:
    if paired_on is not None and by is None:
        raise StsError("--paired-on pairs the rows of groups. Name their column with --by.")
    database, view, (a, b) = scored.database, scored.view, scored.sides_sql
    is_named = label or usual_labels(scored.names)
    first = {name: [] for name in scored.names} if is_named else scored.sample
    label = find_label(first, label, scored.name)
    names = [name for name in scored.names if name != "sts_number"]  # which is ours alone
    by = None if by is None else find_column(by, names, scored.name)
    paired_on = None if paired_on is None else find_column(paired_on, names, scored.name)
    raw = f"coalesce({view.column('sts_raw')}, concat_ws(' | ', {a}, {b}))"
    position = f"coalesce(CAST({view.column('sts_position')} AS BIGINT), 0)"
    progress.begin("reading the table")
    rows = database.keep(
        "reported rows",
        f"SELECT {_shortened(a)} AS a, {_shortened(b)} AS b, {scored.score_sql} AS score, "
        f"{number_sql(view.column(label or ''))} AS gold, {view.column('sts_error')} AS error, "
        f"CASE WHEN {scored.score_sql} IS NULL THEN {_shortened(raw)} END AS raw, "
        f"CAST({view.column(by or '')} AS STRING) AS name, pair, "
        f"nullif(CAST({view.column(paired_on or '')} AS STRING), '') AS item, "
        f"(pair + {position} % {_BUCKETS} * 2654435761) % {_BUCKETS} AS "
        "bucket "  # alike on both engines
        f"FROM (SELECT *, {database.call(pair_keys, 'bigint', a, b)} DIV 2 AS pair "
        f"FROM {view.name})",
    )
    progress.begin("counting and sampling")
    counts = np.zeros(SCORE_BINS, np.int64)
    total = 0.0
    for number, count, part in database.rows(
        f"SELECT {_bin('score / 5', SCORE_BINS)}, count(*), sum(score) FROM {rows} "
        "WHERE score IS NOT NULL GROUP BY 1"
    ):
        counts[number] = count
        total = total + part
    errors = database.rows(
        f"SELECT coalesce(error, 'no reason recorded'), count(*), min(raw) FROM {rows} "
        f"WHERE score IS NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_ERRORS}"
    )
    bands = (
        _first(
            rows, f"score IS NOT NULL AND {_bin('score / 5', _BANDS)} = {band}", "bucket", _PER_BAND
        )
        for band in range(_BANDS)
    )
    samples = database.rows(f"SELECT * FROM ({' UNION ALL '.join(bands)}) ORDER BY 3 DESC, 1, 2")
    gold = _gold(database, rows, label) if label else None
    progress.begin("looking at languages, junk and duplicates")
    drawn = f"score IS NOT NULL AND bucket < {int(_BUCKETS * 2 * _SAMPLED / max(counts.sum(), 1))}"
    sample = [
        Example(*row) for row in database.rows(_first(rows, drawn, "bucket, gold", _SAMPLED)[1:-1])
    ]
    return Findings(
        scored.name,
        scored.record,
        counts,
        total / counts.sum() if counts.any() else None,
        _grid(sample),
        errors,
        [Example(*row) for row in samples],
        gold,
        health(database, rows, sample, scored.record.languages),
        compared(database, rows, by, paired_on) if by else None,
    )


def _grid(sample: list[Example]) -> np.ndarray:
    a, b = (as_texts([example[side] for example in sample]) for side in range(2))
    shares = [example.score / 5 for example in sample], np.asarray(overlap(a, b)) + 1e-9
    edges = (np.append(np.arange(bins) / bins, 2) for bins in (SCORE_BINS, OVERLAP_BINS))
    return np.histogram2d(*shares, list(edges))[0].astype(np.int64)


def _gold(database: Database, rows: str, label: str) -> Gold | None:
    labelled = f"(SELECT * FROM {rows} WHERE score IS NOT NULL AND gold IS NOT NULL) AS labelled"
    ((count, least, most, covariance, *deviations),) = database.rows(
        "SELECT count(*), min(gold), max(gold), covar_pop(score, gold), stddev_pop(score), "
        f"stddev_pop(gold) FROM {labelled}"
    )
    if count < 2 or min(deviations) < 1e-9:
        return None
    ((spearman,),) = database.rows(
        f"SELECT covar_pop(x, y) / nullif(stddev_pop(x) * stddev_pop(y), 0) FROM "
        f"(SELECT {_rank('score')} AS x, {_rank('gold')} AS y FROM "
        f"{_first(labelled, 'true', 'bucket, gold', _RANKED)} AS sampled) AS ranks"
    )
    values = database.rows(f"SELECT DISTINCT gold FROM {labelled} LIMIT 3")
    labels = np.array([least, most, *(value for (value,) in values)])
    (low, high) = seen_scale(labels)
    good_from = lowest_good(labels)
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
        for row in database.rows(
            _first(labelled, f"{size} > 0", f"{size} DESC, bucket", _WORST)[1:-1]
        )
    ]
    pearson = covariance / (deviations[0] * deviations[1])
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
