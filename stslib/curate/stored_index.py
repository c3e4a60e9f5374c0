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
from stslib.corpus.detection.paths import joined, split_path, text_at
from stslib.corpus.types import parsed
from stslib.curate.corpora import Corpus
from stslib.curate.search.cells import NONE, Cells, Extent
from stslib.curate.search.index import Index
from stslib.curate.search.search import Search
from stslib.curate.search.tasks import Survey
from stslib.curate.search.texts import errors_sql, scope_of
from stslib.pipeline.engine import View
from stslib.pipeline.parts import Part
from stslib.pipeline.table import Table

log = logging.getLogger(__name__)

VERSION = 1


class StoredIndex:
    def __init__(self, table: Table, search: Search) -> None:
        self._table, self._search, self._database = table, search, search.work.database
        self._folder, self._schema = f"{table.location}/_stslib/index", Index.schema(search.rows)
        self._parts: list[Part] = []
        self._stored_rows, self._table_rows = "", 0

    def opened(self, corpus: Corpus, roles: tuple[str, ...]) -> Index:
        about, view = self._table.record.index, self._database.open(self._table.location)
        if about.get("version", VERSION) > VERSION:
            raise StsError(f"{self._table.name} was written by a newer stslib. Upgrade stslib.")
        ((self._table_rows,),) = self._database.rows(f"SELECT count(*) FROM {view.name}")
        sizes = {child.base_name: child.size for child in _files.children(self._folder)}
        is_whole = all(
            sizes.get(name) == size for name, (size, _) in about.get("files", {}).items()
        )
        if not (is_whole and about.get("table_rows") == self._table_rows and about["cells"]):
            log.info("Making the index of %s again, from its rows.", self._table.name)
            return Index(self._from_rows(view, corpus, roles))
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

    def _from_rows(self, view: View, corpus: Corpus, roles: tuple[str, ...]) -> str:
        """Each text is in cell 0, until there are cells."""
        search, database = self._search, self._database
        texts = (self._text(view, name, roles) for name in corpus.common.sentences.names)
        columns = [
            f"{text} AS {name}" for text, name in zip(texts, search.rows.columns, strict=True)
        ]
        notes = {"source": "sts_source", "place": "sts_position", "in_file": "sts_row"}
        columns += [f"{view.column(name)} AS {alias}" for alias, name in notes.items()]
        rows = database.keep(
            f"SELECT {scope_of(view, corpus.group)} AS scope, {', '.join(columns)} FROM {view.name}"
        )
        error = errors_sql(search.work, search.criteria, search.rows.columns)
        nth = f"row_number() OVER (PARTITION BY {search.rows.key} ORDER BY source, place)"
        celled = (
            f"(SELECT *, CASE WHEN error IS NULL THEN 0 ELSE {NONE} END AS cell "
            f"FROM (SELECT *, {error} AS error, {nth} AS nth FROM {rows}) "
            "WHERE nth = 1 AND (error IS NULL OR error LIKE 'text over %'))"
        )
        return database.keep(f"SELECT * FROM {Index.entries(database, search.rows, celled)}")

    def _text(self, view: View, name: str, roles: tuple[str, ...]) -> str:
        if name in view.schema.names:
            return f"CAST({view.column(name)} AS STRING)"
        column, steps = split_path(name, view.schema.names) or ("", [])
        is_nested, cells = pa.types.is_nested(view.schema.field(column).type), view.column(column)
        read = functools.partial(_texts_at, steps, roles)
        return self._database.call(read, "string", f"to_json({cells})" if is_nested else cells)


def _texts_at(steps: list[str], roles: tuple[str, ...], cells: pa.Array) -> pa.Array:
    found = (joined(text_at(parsed(cell), steps, roles)) for cell in cells.to_pylist())
    return pa.array(found, pa.string())
