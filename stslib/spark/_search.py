"""`mine`, `dedupe`, `split` and `select` on DataFrames. No row goes to the driver."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, find_column, kept_names
from stslib.corpus.detection.sentences import TextColumns
from stslib.frames.containers import listed
from stslib.model import Model, as_scorer
from stslib.reports.hints import log_likely
from stslib.reports.review import conflicts_in
from stslib.search.criteria import Cuts
from stslib.search.pairs import IDS, with_ids
from stslib.search.removals import likely_duplicates, losses_in, removed_rows, with_matches
from stslib.search.rows import ColumnOptions
from stslib.search.selection import selected
from stslib.spark._columns import Names, found_in, has_columns, own_columns, several
from stslib.spark._rows import NamedColumns, search_of, with_marks, workspace
from stslib.tasks.dedupe import Dedupe, check_options
from stslib.tasks.mine import TOP_K, Mine
from stslib.tasks.select import Select
from stslib.tasks.split import SPLIT_COLUMNS, Split

log = logging.getLogger(__name__)

_MATCH = ("sts_match", "sts_match_position", "sts_score", "sts_confidence")


class Divided(NamedTuple):
    kept: DataFrame
    removed: DataFrame


class DeduplicatedFrames(Divided):
    conflicts: DataFrame | None  # with `label`: the rows that would be duplicates but for it
    by: DataFrame | None  # with `by`: each of its values, its rows, those removed, and their share


def mine(
    df: DataFrame,
    text: str | Column | None = None,
    *,
    against: DataFrame | None = None,
    min_score: float | None = None,
    top_k: int = TOP_K,
    one_to_one: bool = False,
    min_margin: float | None = None,
    order_by: Names = None,
    id: str | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """The similar pairs. sts_position and sts_match_position hold the values of `order_by`.

    `id` names a key, to carry as sts_id and sts_match_id.
    """
    job = Mine(as_scorer(model), min_score, top_k, against is not None, one_to_one, min_margin)
    named = NamedColumns.of(df, text, role, order_by=order_by)
    if against is not None and not has_columns(against, order_by):
        raise StsError(
            f"against has no {order_by}, so its rows would have no keys. Give its own key that "
            "name, with withColumnRenamed, or leave out order_by."
        )
    sides = df, df if against is None else against
    keys = [
        own_columns(s)[s.columns.index(find_column(id, s.columns, "the DataFrame"))]
        for s in sides
        if id
    ]
    names = ["sentence1", "sentence2", "sts_score", "sts_position", "sts_match_position"]
    names += [*(column.name for column in job.added), *IDS[: len(keys)]]
    with workspace(df) as work:
        search, *both = search_of(work, job, df, named, against)
        views = (
            work.view(side.rows.select("sts_number", key)).name
            for side, key in zip(both, keys, strict=False)
        )
        pairs = with_ids(
            work, job.pairs(search.run()), views, both[1].texts.width // both[0].texts.width
        )
        return work.frame(f"SELECT {', '.join(names)} FROM {pairs}")


def select(
    df: DataFrame,
    text: Names = None,
    *,
    rows: int,
    stratify: str | Column | None = None,
    seed: int = 0,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """Picks rows that cover the DataFrame. sts_weight says how many each stands for."""
    job = Select(as_scorer(model), rows, seed)
    with workspace(df) as work:
        search, own, _ = search_of(
            work, job, df, NamedColumns.of(df, text, role, groups=several(stratify))
        )
        marked = with_marks(work, df, own.rows, selected(search, rows, seed))
    return marked.toDF(*kept_names(df.columns, Naming.BESIDE_SCORES), "sts_weight")


def split(
    df: DataFrame,
    text: Names = None,
    *,
    test: float,
    dev: float = 0,
    stratify: str | Column | None = None,
    seed: int = 0,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DataFrame:
    """Adds sts_cluster and sts_split. Rows that match in any of their texts stay together."""
    job = Split(as_scorer(model), Cuts(min_score, min_confidence, by_score_alone), test, dev, seed)
    named = NamedColumns.of(df, text, role, takes_any=not role, groups=several(stratify))
    with workspace(df) as work:
        search, own, _ = search_of(work, job, df, named)
        marked = with_marks(work, df, own.rows, job.sides(search)[0])
    added = SPLIT_COLUMNS.names
    renamed = zip(df.columns, kept_names(df.columns, Naming.BESIDE_SCORES), strict=True)
    return marked.toDF(*(new if old in added else old for old, new in renamed), *added)


def dedupe(
    df: DataFrame,
    text: Names = None,
    *,
    order_by: Names = None,
    against: DataFrame | None = None,
    ignore: str | Sequence[str] | None = None,
    group: str | Column | None = None,
    min_score: float | None = None,
    min_confidence: float | None = None,
    by_score_alone: bool = False,
    keep: str = "first",
    label: str | Column | None = None,
    by: str | Column | None = None,
    role: str | Sequence[str] | None = None,
    model: Model | str | Path = "default",
) -> DeduplicatedFrames:
    """Keeps one of each set of duplicates. With `against`, removes what matches that.

    Unless `text` names what to compare, all of a row's content must match.
    """
    takes_content = text is None and not role and against is None
    options = ColumnOptions(keep=keep, ignore=listed(ignore))
    check_options(
        options._replace(label=None if label is None else str(label)),
        against is not None,
        takes_content,
    )
    job = Dedupe(as_scorer(model), Cuts(min_score, min_confidence, by_score_alone))
    counted_by = None if by is None else found_in(df, by)
    if against is not None and not has_columns(against, order_by):
        log.warning("against has no %s, so sts_match_position is null.", order_by)
    named = NamedColumns.of(
        df, text, role, order_by=order_by, groups=several(group), label=label, options=options
    )
    if takes_content:
        named = named._replace(texts=[], detection=TextColumns((), False, (), takes_content=True))

    with workspace(df) as work:
        search, own, _ = search_of(work, job, df, named, against)
        found = job.duplicates(search)
        removed = removed_rows(found)
        marks = (
            f"(SELECT number, match, place, score, confidence FROM {with_matches(found, removed)})"
        )
        marked = with_marks(work, df, own.rows, marks, "left")
        log_likely(work.count(likely_duplicates(found, removed)), "`sts dedupe --review`")
        result = DeduplicatedFrames(
            marked.where("score IS NULL").select(*own_columns(df)).toDF(*df.columns),
            marked.where("score IS NOT NULL").toDF(
                *kept_names(df.columns, Naming.BESIDE_SCORES), *_MATCH
            ),
        )
        result.conflicts = (
            None if label is None else work.frame(f"SELECT * FROM {conflicts_in(found)}")
        )
        result.by = None
        if counted_by is not None:
            rows = marked.select(*own_columns(df), F.col("score").isNotNull()).toDF(
                *df.columns, "sts_is_removed"
            )
            groups = work.view(
                rows.select(counted_by.alias("name"), F.col("sts_is_removed").alias("is_removed"))
            )
            result.by = work.frame(losses_in(groups.named))
    return result
