"""Hands a DataFrame's rows to the search."""

import contextlib
import functools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from stslib._errors import StsError
from stslib.corpus.detection.paths import split_path
from stslib.corpus.detection.sentences import Sentences, TextColumns, find_sentences
from stslib.curate.comparing import Comparing
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.search import Search
from stslib.curate.search.texts import Texts
from stslib.engines.spark.frames import Frames
from stslib.engines.spark.workers import plain_errors
from stslib.frames.containers import listed
from stslib.pipeline.engine import Sent
from stslib.pipeline.scored import first_texts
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

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    """A caller's options. Without texts, they are detected, as `TextColumns` says."""

    texts: list[str | Column]
    roles: str | Sequence[str] | None
    order_by: Names = None
    group: str | Column | None = None
    label: str | Column | None = None
    keep: str = "first"
    takes_any: bool = False
    takes_content: bool = False
    groups: Sequence[str] = ()  # more columns that must be equal
    ignore: Sequence[str] = ()


@contextlib.contextmanager
def workspace(df: DataFrame) -> Iterator[Frames]:
    if df.isStreaming:
        raise StsError(
            "this compares rows with each other, so it cannot take a stream. Use foreachBatch."
        )
    with plain_errors(), Frames(df.sparkSession) as work:
        yield work


@contextlib.contextmanager
def searching(
    criteria: Criteria, df: DataFrame, against: DataFrame | None, reading: Reading
) -> Iterator[tuple[Frames, Search, tuple[DataFrame, DataFrame]]]:
    """With the rows, and those that they may match: columns under safe names, and sts_number."""
    with workspace(df) as work:
        rows, texts = numbered(work, criteria, df, reading)
        texts, others = texts if reading.keep == "first" else texts.by_rank(work), None
        their_rows = rows
        if against is not None:
            theirs = reading._replace(
                texts=[*against.columns] if len(against.columns) == 1 else reading.texts,
                order_by=reading.order_by if has_columns(against, reading.order_by) else None,
            )
            their_rows, others = numbered(work, criteria, against, theirs)
        yield work, Search(work, criteria, texts, others), (rows, their_rows)


def numbered(
    work: Frames, criteria: Criteria, df: DataFrame, reading: Reading
) -> tuple[DataFrame, Texts]:
    order = [found_in(df, name) for name in several(reading.order_by)]
    place = (
        order[0] if len(order) == 1 else F.struct(*order) if order else F.lit(None).cast("bigint")
    )
    options = {"group": reading.group, "label": reading.label}
    given = {name: column for name, column in options.items() if column is not None}
    ordered = df.orderBy(*order) if order else df
    rows, (position, *added) = with_columns(ordered, [place, *given.values(), *reading.texts])
    # A column that is given as an expression goes by its safe name, and any other by its own.
    names = dict(zip([*df.columns, *added], [*own_columns(df), *added], strict=True))
    named = {
        k: c if isinstance(c, str) and c in names else n
        for (k, c), n in zip(given.items(), added, strict=False)
    }
    found = Sentences.of(as_text_names(rows, added[len(given) :], reading.texts))
    comparing = _comparing(work, df, found, reading, named)
    read = (
        text if text in names else (split_path(text, list(names)) or [text])[0]
        for text in comparing.texts
    )
    columns = {name: names[name] for name in [*read, *comparing.columns]}
    prepare = functools.partial(_prepared, comparing, criteria.sent(work))
    rows = work.held(rows.withColumn("sts_number", F.monotonically_increasing_id()))
    prepared = rows.select(
        "sts_number",
        F.col(position).alias("sts_position"),
        across(rows, columns, prepare, comparing.schema).alias("row"),
    )
    view = work.view(work.held(prepared.select("sts_number", "sts_position", "row.*")))
    return rows, Texts.of(view, comparing.schema.names[-len(comparing.texts) :])


def _comparing(
    work: Frames, df: DataFrame, found: Sentences, reading: Reading, named: dict[str, str]
) -> Comparing:
    view, roles = work.view(df), listed(reading.roles)
    if not found.names:
        if len(set(df.columns)) < len(df.columns):
            raise StsError("the DataFrame has two columns of one name. Rename one, with toDF.")
        wanted = TextColumns((), reading.takes_any, roles, reading.takes_content)
        found = find_sentences(first_texts(work, view), wanted, "the DataFrame")
    own = {option: name for option, name in named.items() if name in df.columns}
    chosen: dict[str, Any] = own | {"keep": reading.keep, "ignore": reading.ignore}
    comparing = Comparing.of(view.schema, found, "the DataFrame", roles, **chosen)
    if reading.takes_content:
        log.info("%s", comparing)
    comparing = comparing.grouped_by(reading.groups, view.schema, "the DataFrame")
    return replace(comparing, group=named.get("group"), label=named.get("label"))


def _prepared(comparing: Comparing, criteria: Sent, batch: pa.RecordBatch) -> pa.RecordBatch:
    return comparing.rows(criteria.open().scorer, batch)
