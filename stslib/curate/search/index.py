"""The texts that earlier runs kept, each in its cell, so that a new row meets only a few."""

from typing import NamedTuple

import pyarrow as pa

from stslib.curate.search.cells import HOMES, placed_in_cells
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.survey import Survey, surveyed
from stslib.curate.search.texts import Distinct, Extent, Texts, distinct_texts
from stslib.pipeline.engine import Database
from stslib.pipeline.workspace import Within, Workspace
from stslib.text.wording import text_keys

_GROWTH, _DRIFT = 2, 1.5  # in size and in skew, after which the cells are made again


class Index(NamedTuple):
    """Its numbers are below any new row's, and tell no order."""

    rows: Texts  # with their places
    digests: str  # a query of number and digest
    homes: str = ""  # a query of HOMES. A text that is too long to compare is not in it
    survey: Survey | None = None
    extent: Extent = Extent(0, 0)  # with those that it has lost since the cells were made
    made_for: int = 0  # texts, when the cells were made
    skew: float = 1  # at that time
    lost: str = ""  # a table of the stored entries that it leaves out: number and sts_file
    has_lost: bool = False  # whether rows may have left the table since the index was stored

    @staticmethod
    def schema(shape: Texts) -> pa.Schema:
        """An entry's columns, as they are stored."""
        notes = ("use", pa.int32()), ("source", pa.string()), ("place", pa.int64())
        more = ("in_file", pa.int64()), ("digest", pa.string())
        return pa.schema([*shape.schema, *notes, *more, *list(HOMES)[1:]])


def index_number(database: Database, text: str) -> str:
    """An expression for an entry's number, from one for a text that no other entry has."""
    return f"-2 - {database.call(text_keys, 'bigint', text)}"


def placed_beside(
    work: Workspace, criteria: Criteria, index: Index, new: Distinct, own: Survey
) -> tuple[Index, str]:
    """Gives the index, with cells that suit the new texts too; and those texts in the cells."""
    if index.survey and index.extent.plus(new.extent).texts <= _GROWTH * index.made_for:
        survey = _with_notes(index.survey, own)
        cells = placed_in_cells(work, "cells", criteria, survey, new, asks_alone=True)
        if skew_of(work.database, [index.homes, cells], survey) <= _DRIFT * index.skew:
            return index._replace(survey=survey), cells
    work, old = Within(work, "again"), distinct_texts(work.database, index.rows)
    survey = _with_notes(surveyed(work, criteria, new, [old]), own)
    homes = placed_in_cells(work, "index", criteria, survey, old)
    cells = placed_in_cells(work, "cells", criteria, survey, new, asks_alone=True)
    skew = skew_of(work.database, [homes, cells], survey)
    made_for = old.extent.plus(new.extent).texts
    return Index(index.rows, index.digests, homes, survey, old.extent, made_for, skew), cells


def skew_of(database: Database, homes: list[str], survey: Survey) -> float:
    """How many times as large as the mean a text's own cell is. A search costs that much more."""
    cells = " UNION ALL ".join(f"SELECT cell FROM {each}" for each in homes)
    sizes = f"(SELECT CAST(count(*) AS DOUBLE) AS size FROM ({cells}) GROUP BY cell)"
    ((squares, total),) = database.rows(f"SELECT sum(size * size), sum(size) FROM {sizes}")
    return float(squares * len(survey.shards) / total**2) if total else 1


def _with_notes(survey: Survey, new: Survey) -> Survey:
    """A prompt that was set aside once stays so."""
    shared = list(dict.fromkeys([*survey.shared, *new.shared]))
    return survey._replace(shared=shared, languages=new.languages)
