"""A deduplicated table's index, in its _stslib/index. The table's record names the files in force.

They are Parquet parts with the columns of `Index.schema`, and an .npz of the cells' centres and
shards. An index that is missing, or no longer counts the table's rows, is made again from those.
"""

import functools
import io
import logging
import uuid
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.types import storable_schema
from stslib.curate.comparing import Comparing
from stslib.curate.corpora import RAW, Corpus
from stslib.curate.search.cells import NONE, Cells, Extent
from stslib.curate.search.index import Index
from stslib.curate.search.search import Search
from stslib.curate.search.tasks import Survey
from stslib.pipeline.engine import Sent, View
from stslib.pipeline.parts import Part
from stslib.pipeline.staged import PLACE, ROW
from stslib.pipeline.table import Table
from stslib.pipeline.workspace import Step

log = logging.getLogger(__name__)

VERSION = 2  # 1 had groups as each engine spelt them, and did not say what its scopes were
_ROWS_IN_A_TASK = 100_000


class StoredIndex:
    def __init__(self, table: Table, search: Search, corpus: Corpus) -> None:
        self._table = table
        self._search = search
        self._corpus = corpus
        self._database = search.work.database
        comparing = corpus.comparing
        self._scopes = [comparing.group, comparing.label, list(comparing.exact or ())]
        self._folder, self._schema = f"{table.location}/_stslib/index", Index.schema(search.rows)
        self._parts: list[Part] = []
        self._stored_rows, self._table_rows = "", 0

    def opened(self) -> Index:
        about, view = self._table.record.index, self._database.open(self._table.location)
        if about.get("version", VERSION) > VERSION:
            raise StsError(f"{self._table.name} was written by a newer stslib. Upgrade stslib.")
        ((self._table_rows,),) = self._database.rows(f"SELECT count(*) FROM {view.name}")
        sizes = {child.base_name: child.size for child in _files.children(self._folder)}
        is_whole = all(
            sizes.get(name) == size for name, (size, _) in about.get("files", {}).items()
        )
        is_whole &= about.get("scopes", [None, None, []]) == self._scopes
        if not (is_whole and about.get("table_rows") == self._table_rows and about["cells"]):
            log.info("Making the index of %s again, from its rows.", self._table.name)
            return Index(self._from_rows(view))
        listed = (
            Part(f"{self._folder}/{name}", *counts) for name, counts in about["files"].items()
        )
        self._parts = [part for part in listed if part.name != about["cells"]]
        view = self._database.parts(self._parts, self._schema)
        self._stored_rows = self._database.keep(f"SELECT * FROM {view.named}")
        arrays = np.load(io.BytesIO(_files.read_bytes(f"{self._folder}/{about['cells']}")))
        survey = Survey(
            Cells.around(arrays["centres"], arrays["shards"]), about["shared"], Counter()
        )
        extent = Extent(*about["extent"])
        return Index(self._stored_rows, survey, extent, about["made_for"], about["skew"])

    def saved(self, removals: str, kept: int) -> dict[str, Any]:
        """Writes what is new, and gives the record's account of the whole."""
        index, entries = self._search.indexed(removals)
        if not (index and index.survey):
            return {}
        entries, parts = self._database.keep(f"SELECT * FROM {entries}"), self._parts
        added = self._search.rows.extent_of(
            self._database, f"(SELECT * FROM {entries} WHERE cell <> {NONE})"
        )
        query = f"SELECT * FROM {entries}"
        if index.rows != self._stored_rows:
            query, parts = f"{query} UNION ALL SELECT * FROM {index.rows}", []
        _files.make_folder(self._folder)
        parts = [*parts, *self._database.write(query, self._schema, f"{self._folder}/")]
        cells, content = f"{uuid.uuid4().hex}.npz", io.BytesIO()
        np.savez(content, centres=index.survey.cells.vectors, shards=index.survey.cells.shards)
        _files.write_bytes(f"{self._folder}/{cells}", content.getvalue())
        return {
            "version": VERSION,
            "files": {cells: [content.tell(), 0]} | {p.name: [p.size, p.rows] for p in parts},
            "cells": cells,
            "scopes": self._scopes,
            "shared": index.survey.shared,
            "extent": list(map(sum, zip(index.extent, added, strict=True))),
            "made_for": index.made_for,
            "skew": index.skew,
            "table_rows": self._table_rows + kept,
        }

    def tidy(self) -> None:
        """After the commit."""
        for child in _files.children(self._folder):
            if child.base_name not in self._table.record.index.get("files", ()):
                _files.remove(f"{self._folder}/{child.base_name}")

    def _from_rows(self, view: View) -> str:
        """Each text is in cell 0, until there are cells."""
        work, shape, comparing = self._search.work, self._search.rows, self._corpus.comparing
        given = storable_schema(pa.schema([*self._corpus.columns, RAW, *PLACE, ROW]))
        result = pa.schema([*comparing.schema, *PLACE, ROW])
        criteria = work.send(self._search.criteria, self._search.criteria.signature)
        step = Step("table", functools.partial(_as_rows, comparing, criteria), given, result)
        own = f"SELECT {', '.join(map(view.column, given.names))} FROM {view.name}"
        rows = (
            "(SELECT sts_scope AS scope, sts_error AS error, sts_source AS source, "
            f"sts_position AS place, sts_row AS in_file, {', '.join(shape.columns)} "
            f"FROM {work.map(step, own, _ROWS_IN_A_TASK)})"
        )
        nth = f"row_number() OVER (PARTITION BY {shape.key} ORDER BY source, place)"
        celled = (
            f"(SELECT *, CASE WHEN error IS NULL THEN 0 ELSE {NONE} END AS cell "
            f"FROM (SELECT *, {nth} AS nth FROM {rows}) "
            "WHERE nth = 1 AND (error IS NULL OR error LIKE 'text over %'))"
        )
        return self._database.keep(f"SELECT * FROM {Index.entries(self._database, shape, celled)}")


def _as_rows(comparing: Comparing, criteria: Sent, table: pa.Table) -> pa.Table:
    batch = pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)
    rows = comparing.rows(criteria.open().scorer, batch)
    return pa.table(
        [*rows.columns, *batch.columns[-3:]], [*rows.schema.names, *batch.schema.names[-3:]]
    )
