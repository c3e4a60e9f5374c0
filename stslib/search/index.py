"""The texts that earlier runs kept, each in its cell, so that a new row meets only a few."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from stslib.pipeline.engine import Database
from stslib.pipeline.sql import INT, LONG, STRING, union
from stslib.pipeline.workspace import Within, Workspace
from stslib.search.cells import CellTable, HomeTable, placed_in_cells
from stslib.search.codebook import Codebook, trained_codebook
from stslib.search.criteria import Criteria
from stslib.search.texts import CorpusSize, Distinct, Texts, distinct_texts
from stslib.text.wording import text_keys

# The cells are made again once the index is so many times as large, or as skewed, as it was.
_LARGER = 2
_MORE_SKEWED = 1.5


class Index(NamedTuple):
    """The kept texts of earlier runs. Their numbers are below any new row's, and tell no order."""

    rows: Texts  # with their places
    digests: str  # a query of number and digest
    homes: HomeTable | None = None  # a text that is too long to compare is not in it
    codebook: Codebook | None = None
    size: CorpusSize = CorpusSize(0, 0)  # with those that it has lost since the cells were made
    made_for: int = 0  # texts, when the cells were made
    skew: float = 1  # at that time
    lost: str = ""  # a table of the stored entries that it leaves out: number and sts_file
    has_lost: bool = False  # whether rows may have left the table since the index was stored

    @staticmethod
    def schema(shape: Texts) -> pa.Schema:
        """An entry's columns, as they are stored."""
        notes = {"use": INT, "source": STRING, "place": LONG, "in_file": LONG, "digest": STRING}
        return pa.schema([*shape.schema, *notes.items(), *list(HomeTable.schema)[1:]])


def index_number(database: Database, text: str) -> str:
    """An expression for an entry's number, from one for a text that no other entry has."""
    return f"-2 - {database.call(text_keys, 'bigint', text)}"


def placed_beside(
    work: Workspace, criteria: Criteria, index: Index, new: Distinct, own: Codebook
) -> tuple[Index, CellTable]:
    """Gives the index, with cells that suit the new texts too; and those texts in the cells."""
    if (
        index.codebook
        and index.homes
        and index.size.plus(new.size).texts <= _LARGER * index.made_for
    ):
        codebook = _with_notes(index.codebook, own)
        cells = placed_in_cells(work, "cells", criteria, codebook, new, looks_far=True)
        if skew_of(work.database, [index.homes, cells], codebook) <= _MORE_SKEWED * index.skew:
            return index._replace(codebook=codebook), cells
    work, old = Within(work, "again"), distinct_texts(work.database, index.rows)
    codebook = _with_notes(trained_codebook(work, criteria, new, [old]), own)
    homes = placed_in_cells(work, "index", criteria, codebook, old)
    cells = placed_in_cells(work, "cells", criteria, codebook, new, looks_far=True)
    skew = skew_of(work.database, [homes, cells], codebook)
    made_for = old.size.plus(new.size).texts
    return Index(index.rows, index.digests, homes, codebook, old.size, made_for, skew), cells


def skew_of(database: Database, homes: Sequence[HomeTable], codebook: Codebook) -> float:
    """How many times as large as the mean a text's own cell is. A search costs that much more."""
    sizes = f"(SELECT CAST(count(*) AS DOUBLE) AS size FROM {union(homes, 'cell')} GROUP BY cell)"
    ((squares, total),) = database.rows(f"SELECT sum(size * size), sum(size) FROM {sizes}")
    return float(squares * len(codebook.shards) / total**2) if total else 1


def _with_notes(codebook: Codebook, new: Codebook) -> Codebook:
    """An earlier codebook with the notes of a new one. A prompt that was set aside stays so."""
    shared = list(dict.fromkeys([*codebook.shared, *new.shared]))
    return codebook._replace(shared=shared, languages=new.languages)
