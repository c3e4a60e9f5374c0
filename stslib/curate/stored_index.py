"""A deduplicated table's index, in its _stslib/index. The table's record names the files in force.

They are Parquet parts with the columns of `Index.schema`, and the survey as an .npz. An index that
is missing, is of an earlier version, or no longer counts the table's rows, is made again.
"""

import functools
import logging
import uuid
from collections.abc import Iterable
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import snapshot
from stslib.corpus.types import storable_schema
from stslib.curate.comparing import UNUSABLE, Comparing
from stslib.curate.corpora import RAW, Corpus
from stslib.curate.search.cells import HOMES
from stslib.curate.search.index import Index, index_number, skew_of
from stslib.curate.search.search import Found, Search
from stslib.curate.search.survey import Survey
from stslib.curate.search.texts import Extent, Texts
from stslib.pipeline.engine import Database, Sent
from stslib.pipeline.parts import Part
from stslib.pipeline.staged import PLACE, ROW
from stslib.pipeline.table import Table
from stslib.pipeline.workspace import Step

log = logging.getLogger(__name__)

VERSION = 2  # 1 had no codes, and had groups as each engine spelt them
_ROWS_IN_A_TASK = 100_000


class StoredIndex(NamedTuple):
    table: Table
    search: Search  # of the new rows
    corpus: Corpus

    def opened(self) -> Index:
        about, database, shape = self.table.record.index, self._database, self.search.rows
        if about.get("version", VERSION) > VERSION:
            raise StsError(f"{self.table.name} was written by a newer stslib. Upgrade stslib.")
        if not self._is_sound():
            log.info("Making the index of %s again, from its rows.", self.table.name)
            rows = self._from_rows()
            return Index(Texts(rows, shape.width, is_located=True), rows)

        def read(names: Iterable[str]) -> str:
            schema = pa.schema(map(Index.schema(shape).field, names))
            return database.parts(self._parts, schema).named

        texts = read([*shape.schema.names, "use", "source", "place", "in_file"])
        return Index(
            Texts(texts, shape.width, is_located=True),
            read(["number", "digest"]),
            f"(SELECT * FROM {read(HOMES.names)} WHERE cell IS NOT NULL)",
            Survey.parse(_files.read_bytes(f"{self._folder}/{about['survey']}")),
            Extent(*about["extent"]),
            about["made_for"],
            about["skew"],
        )

    def saved(self, found: Found, removed: str, kept: int) -> dict[str, Any]:
        """Writes what is new, and gives the record's account of the whole."""
        before, index, database = (
            found.search.index,
            found.index or found.search.index,
            self._database,
        )
        if not (survey := found.survey or (index and index.survey)):
            return {}
        firsts = found.texts.firsts
        left = f"(SELECT * FROM {firsts} AS own LEFT ANTI JOIN {removed} AS gone USING (number))"
        queries, parts = [self._entries(found.search.rows, left, found.cells)], []
        if index and before and index.homes == before.homes:
            parts = self._parts
        elif index:
            queries.append(self._entries(index.rows, index.digests, index.homes))
        _files.make_folder(self._folder)
        schema = Index.schema(self.search.rows)
        parts += database.write(" UNION ALL ".join(queries), schema, f"{self._folder}/")
        name, content = f"{uuid.uuid4().hex}.npz", survey.to_bytes()
        _files.write_bytes(f"{self._folder}/{name}", content)
        added = Extent.of(database, left)
        return {
            "version": VERSION,
            "files": {name: [len(content), 0]} | {p.name: [p.size, p.rows] for p in parts},
            "survey": name,
            "scopes": self._scopes,
            "extent": list(index.extent.plus(added) if index else added),
            "made_for": index.made_for if index else found.texts.extent.texts,
            "skew": index.skew if index else skew_of(database, [found.cells], survey),
            "table_rows": kept + (self._table_rows() if before else 0),
        }

    def tidy(self) -> None:
        """Removes the files that the committed record no longer names."""
        for child in _files.children(self._folder):
            if child.base_name not in self.table.record.index.get("files", ()):
                _files.remove(f"{self._folder}/{child.base_name}")

    @property
    def _database(self) -> Database:
        return self.search.work.database

    @property
    def _folder(self) -> str:
        return f"{self.table.location}/_stslib/index"

    @property
    def _scopes(self) -> list[Any]:
        comparing = self.corpus.comparing
        return [comparing.group, comparing.label, list(comparing.exact or ())]

    @property
    def _parts(self) -> list[Part]:
        files = self.table.record.index["files"]
        return [Part(f"{self._folder}/{name}", *files[name]) for name in files if files[name][1]]

    def _table_rows(self) -> int:
        files = snapshot(self.table.location)[1]
        if files is None:
            return self._database.count(self._database.open(self.table.location).name)
        return sum(file.rows for file in files)

    def _is_sound(self) -> bool:
        about = self.table.record.index
        if about.get("version") != VERSION or about["scopes"] != self._scopes:
            return False
        sizes = {child.base_name: child.size for child in _files.children(self._folder)}
        is_whole = all(sizes.get(name) == size for name, (size, _) in about["files"].items())
        return is_whole and about["table_rows"] == self._table_rows()

    def _entries(self, rows: Texts, digests: str, homes: str) -> str:
        """A query of `Index.schema`, for the rows that `digests` has."""
        homes = homes or self._database.load(HOMES.empty_table()).named
        return (
            f"SELECT {index_number(self._database, 'digest')}, {rows.key}, use, source, place, "
            f"in_file, digest, {', '.join(HOMES.names[1:])} "
            f"FROM (SELECT number, {rows.key}, use, source, place, in_file "
            f"FROM {rows.located}) AS own "
            f"JOIN (SELECT number, digest FROM {digests}) AS digests USING (number) "
            f"LEFT JOIN {homes} AS homes USING (number)"
        )

    def _from_rows(self) -> str:
        """Gives the table's distinct texts, with their numbers, digests and places."""
        work, shape, comparing = self.search.work, self.search.rows, self.corpus.comparing
        view = self._database.open(self.table.location)
        given = storable_schema(pa.schema([*self.corpus.columns, RAW, *PLACE, ROW]))
        run = functools.partial(_as_rows, comparing, self.search.criteria.sent(work))
        step = Step("table", run, given, pa.schema([*comparing.schema, *PLACE, ROW]))
        own = f"SELECT {', '.join(map(view.column, given.names))} FROM {view.name}"
        rows = (
            "(SELECT sts_scope AS scope, sts_use AS use, sts_source AS source, "
            f"sts_position AS place, sts_row AS in_file, {', '.join(shape.columns)} "
            f"FROM {work.map(step, own, _ROWS_IN_A_TASK)} WHERE sts_use <> {UNUSABLE})"
        )
        nth = "row_number() OVER (PARTITION BY digest ORDER BY source, place)"
        return self._database.keep(
            "the table's texts",
            f"SELECT *, {index_number(self._database, 'digest')} AS number FROM (SELECT *, {nth} "
            f"AS nth FROM (SELECT *, {shape.digest} AS digest FROM {rows})) WHERE nth = 1",
        )


def _as_rows(comparing: Comparing, criteria: Sent, table: pa.Table) -> pa.Table:
    batch = pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)
    rows, places = (
        comparing.rows(criteria.open().scorer, batch),
        batch.select([field.name for field in (*PLACE, ROW)]),
    )
    return pa.table([*rows.columns, *places.columns], [*rows.schema.names, *places.schema.names])
