"""Hands a DataFrame's rows to the search."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.detection.paths import column_with
from stslib.corpus.detection.sentences import Sentences, TextColumns, find_sentences
from stslib.engines.spark.frames import Frames
from stslib.engines.spark.workers import plain_errors
from stslib.frames.containers import listed
from stslib.pipeline.engine import Broadcast, first_texts
from stslib.pipeline.sql import STRING
from stslib.search.criteria import Criteria
from stslib.search.rows import NO_OPTIONS, ColumnOptions, ComparedColumns
from stslib.search.search import Search
from stslib.search.texts import Texts
from stslib.spark._columns import (
    Names,
    across,
    as_text_names,
    found_in,
    has_columns,
    own_columns,
    several,
    with_columns,
)
from stslib.tasks.dedupe import Dedupe
from stslib.tasks.link import Link
from stslib.tasks.mine import Mine
from stslib.tasks.select import Select
from stslib.tasks.split import Split

log = logging.getLogger(__name__)


class NamedColumns(NamedTuple):
    """The columns that a caller names. Each may be an expression instead."""

    texts: list[str | Column]  # none, if they are to be detected
    detection: TextColumns
    order_by: Names = None
    groups: Sequence[str | Column] = ()
    label: str | Column | None = None
    options: ColumnOptions = NO_OPTIONS  # but for groups and label

    @classmethod
    def of(
        cls, df: DataFrame, text: Names, role: Any, takes_any: bool = False, **more: Any
    ) -> "NamedColumns":
        """Without `text`, the texts are detected, unless there is a column called text."""
        texts = several(text) or ["text"] * ("text" in df.columns)
        return cls(texts, TextColumns((), takes_any, listed(role)), **more)


class Numbered(NamedTuple):
    rows: DataFrame  # under safe names, with sts_number
    texts: Texts
    compared: ComparedColumns


@contextlib.contextmanager
def workspace(df: DataFrame) -> Iterator[Frames]:
    if df.isStreaming:
        raise StsError(
            "this compares rows with each other, so it cannot take a stream. Use foreachBatch."
        )
    with plain_errors(), Frames(df.sparkSession) as work:
        yield work


def search_of(
    work: Frames,
    job: Dedupe | Link | Mine | Select | Split,
    df: DataFrame,
    named: NamedColumns,
    against: DataFrame | None = None,
) -> tuple[Search, Numbered, Numbered]:
    """Gives the search, its rows, and those that they may match."""
    own = numbered(work, job.criteria, df, named)
    theirs = (
        None
        if against is None
        else numbered(work, job.criteria, against, _of_others(named, own.compared, against))
    )
    search = Search.of(
        work, job.criteria, job.goal, own.texts, theirs.texts if theirs else None, own.compared.keep
    )
    return search, own, theirs or own


def numbered(work: Frames, criteria: Criteria, df: DataFrame, named: NamedColumns) -> Numbered:
    order = [found_in(df, name) for name in several(named.order_by)]
    place = (
        order[0] if len(order) == 1 else F.struct(*order) if order else F.lit(None).cast("bigint")
    )
    scoping = [*named.groups, *several(named.label)]
    rows, (position, *added) = with_columns(
        df.orderBy(*order) if order else df, [place, *scoping, *named.texts]
    )

    # An expression goes by the safe name that it has been given, and a column by its own.
    safe = dict(zip([*df.columns, *added], [*own_columns(df), *added], strict=True))
    names = [
        c if isinstance(c, str) and c in safe else name
        for c, name in zip(scoping, added, strict=False)
    ]
    label = None if named.label is None else names[-1]
    options = named.options._replace(groups=names[: len(named.groups)], label=label)
    view = work.view(df)
    schema = pa.schema([*view.schema, *((name, STRING) for name in names if name in added)])
    if named.texts:
        found = Sentences.of(as_text_names(rows, added[len(scoping) :], named.texts))
    elif len(set(df.columns)) < len(df.columns):
        raise StsError("the DataFrame has two columns of one name. Rename one, with toDF.")
    else:
        found = find_sentences(first_texts(work, view), named.detection, "the DataFrame")
    compared = ComparedColumns.of(schema, found, "the DataFrame", named.detection.roles, options)
    if named.detection.takes_content:
        log.info("%s", compared)

    read = [*(column_with(text, list(safe)) for text in compared.texts), *compared.columns]
    prepare = partial(_prepared, compared, criteria.broadcast(work))
    rows = work.materialized(rows.withColumn("sts_number", F.monotonically_increasing_id()))
    prepared = rows.select(
        "sts_number",
        F.col(position).alias("sts_position"),
        across(rows, {name: safe[name] for name in read}, prepare, compared.schema).alias("row"),
    )
    view = work.view(work.materialized(prepared.select("sts_number", "sts_position", "row.*")))
    return Numbered(rows, Texts.of(view, compared.schema.names[-len(compared.texts) :]), compared)


def _of_others(named: NamedColumns, compared: ComparedColumns, against: DataFrame) -> NamedColumns:
    """What to read of the DataFrame that the rows are compared with."""
    named = named._replace(
        order_by=named.order_by if has_columns(against, named.order_by) else None
    )
    if len(against.columns) == 1:
        return named._replace(texts=[*against.columns])
    given = [text for text in named.texts if isinstance(text, str)]
    if len(named.texts) > 1 or len(given) < len(named.texts):  # only Spark can read those
        return named
    wanted = replace(compared, texts=tuple(given) or compared.texts).wanted_of_others
    return named._replace(texts=[], detection=wanted)


def _prepared(
    compared: ComparedColumns, criteria: Broadcast, batch: pa.RecordBatch
) -> pa.RecordBatch:
    return compared.rows(criteria.open().scorer, batch)


def with_marks(
    work: Frames, df: DataFrame, rows: DataFrame, marks: str, how: str = "inner"
) -> DataFrame:
    """The DataFrame's own columns, and then those that a table of marks has after `number`."""
    added = work.spark.sql(f"SELECT * FROM {marks}").withColumnRenamed("number", "sts_number")
    return work.result(
        rows.join(added, "sts_number", how).select(*own_columns(df), *added.columns[1:])
    )
