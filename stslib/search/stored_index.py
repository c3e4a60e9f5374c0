"""Reads and writes the index of a deduplicated table: an entry for each distinct kept text.

An index that is missing or of an earlier version, or whose table someone else has edited, is made
again from the table's rows.
"""

import functools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from stslib.corpus.types import storable_schema
from stslib.pipeline.engine import Broadcast, Database
from stslib.pipeline.parts import Part
from stslib.pipeline.sql import among, top, where, without
from stslib.pipeline.staged import PLACE, RAW, ROW
from stslib.pipeline.workspace import Checkpoints, Transform
from stslib.search.cells import HomeTable
from stslib.search.codebook import Codebook
from stslib.search.criteria import Criteria
from stslib.search.index import Index, index_number, skew_of
from stslib.search.removals import RemovalTable
from stslib.search.rows import UNUSABLE, ComparedColumns
from stslib.search.search import SearchResult
from stslib.search.texts import CorpusSize, Texts
from stslib.tables.index import IndexFiles
from stslib.tables.revision import Revision
from stslib.tables.rows import FILE, IDENTITY, Identity, TableRows, as_data_files, listed

log = logging.getLogger(__name__)

_ROWS_IN_A_TASK = 100_000
_LOOKED_AT_FIRST = 20_000  # entries, which nearly always have all of the shared sentences


@dataclass(frozen=True)
class StoredIndex:
    files: IndexFiles
    work: Checkpoints
    criteria: Criteria
    compared: ComparedColumns
    revision: Revision | None  # of this run, if rows may be leaving the table

    def opened(self, columns: Sequence[pa.Field], are_documents: bool) -> Index:
        """The index, less the rows that have left the table or are leaving it."""
        table, about = self.files.table, self.files.about
        leaving = self._leaving()
        # Rows that an earlier stslib took from a catalog's table have no number to tell them by.
        # Nor have documents, since each run numbers its own from 0.
        is_unnumbered = None in leaving or bool(self.revision and are_documents)
        if not self.files.is_whole() or about["scopes"] != self._scopes or is_unnumbered:
            log.info("Making the index of %s again, from its rows.", table.name)
            rows = self._from_rows(columns)
            has_lost = table.foreign.has_any or bool(leaving)
            return Index(Texts(rows, self._shape.width, is_located=True), rows, has_lost=has_lost)
        lost = self._lost()

        def read(*names: str) -> str:
            return self._entries_in(self.files.parts, names, lost)

        texts = read(*self._shape.schema.names, "use", "source", "place", "in_file")
        return Index(
            Texts(texts, self._shape.width, is_located=True),
            read("number", "digest"),
            HomeTable(where(read(*HomeTable.schema.names), "cell IS NOT NULL")),
            Codebook.parse(self.files.codebook()),
            CorpusSize(*about["extent"]),
            about["made_for"],
            about["skew"],
            lost,
            bool(lost),
        )

    def saved(self, found: SearchResult, removed: RemovalTable) -> dict[str, Any]:
        """Writes the entries that are new, and gives the record's account of the whole."""
        before = found.search.index
        index = found.index or before
        if not (codebook := found.codebook or (index and index.codebook)):
            return {}
        schema = Index.schema(self._shape)
        kept = without(found.texts.firsts, removed)
        entries = [self._entries(found.search.rows, kept, found.cells)]
        staying: list[Part] = []
        if index and before and index.homes and index.homes == before.homes:
            holed = self._parts_with(index.lost)
            staying = [part for part in self.files.parts if part not in holed]
            entries.append(f"SELECT * FROM {self._entries_in(holed, schema.names, index.lost)}")
        elif index:
            entries.append(self._entries(index.rows, index.digests, index.homes))
        parts = self.files.written(self.work, " UNION ALL ".join(entries), schema, staying)
        if self.revision:
            codebook = codebook._replace(shared=self._still_there(codebook.shared, parts))
        added = CorpusSize.of(self._database, kept)
        cells = [found.cells] if found.cells else []
        return self.files.saved(parts, codebook.to_bytes()) | {
            "scopes": self._scopes,
            "extent": list(index.size.plus(added) if index else added),
            "made_for": index.made_for if index else found.texts.size.texts,
            "skew": index.skew if index else skew_of(self._database, cells, codebook),
        }

    @property
    def _database(self) -> Database:
        return self.work.database

    @property
    def _shape(self) -> Texts:
        return Texts("", len(self.compared.texts))

    @property
    def _scopes(self) -> list[Any]:
        """The columns that the entries' scopes were made from."""
        compared = self.compared
        group = next(iter(compared.groups), None)
        return [group, compared.label, list(compared.exact or ()), list(compared.metadata)]

    def _entries_in(self, parts: Sequence[Part], names: Iterable[str], lost: str = "") -> str:
        schema = pa.schema(map(Index.schema(self._shape).field, names))
        entries = self._database.parts(parts, schema).named
        return without(entries, lost) if lost else entries

    def _parts_with(self, lost: str) -> list[Part]:
        found = self._database.rows(f"SELECT DISTINCT sts_file FROM {lost}") if lost else []
        return [self.files.parts[number] for (number,) in found]

    def _leaving(self) -> list[Any]:
        """The signs of the numbers of the kept rows that leave, with None for no number."""
        if not (self.revision and (files := self.revision.changes.files[0])):
            return []
        rows = self.revision.outputs[0].query([ROW.name], files)
        leaving = among(rows, self.revision.leaving(), IDENTITY)
        return [
            sign for (sign,) in self._database.rows(f"SELECT DISTINCT sign(sts_row) FROM {leaving}")
        ]

    def _lost(self) -> str:
        """A table of the entries whose rows do not stay, if there are any."""
        if not self.revision:
            return ""
        files = [
            f.with_constants(sts_file=n) for n, f in enumerate(as_data_files(self.files.parts))
        ]
        fields = map(Index.schema(self._shape).field, ["number", "source", "in_file"])
        entries = self._database.parts(files, pa.schema([*fields, FILE])).named
        lost = self._database.keep(
            "lost entries",
            f"SELECT number, own.sts_file FROM {entries} AS own "
            f"LEFT ANTI JOIN {self.revision.staying()} AS kept "
            "ON source = sts_source AND coalesce(in_file, -1) = coalesce(sts_row, -1)",
        )
        return lost if self._database.count(lost) else ""

    def _still_there(self, sentences: list[str], parts: Sequence[Part]) -> list[str]:
        """The shared sentences that an entry has. Any other may be an erased row's."""
        entries = self._entries_in(parts, self._shape.columns)
        unseen = set(sentences)
        for limit in (f"LIMIT {_LOOKED_AT_FIRST}", "") if sentences else ():
            if unseen:
                sought = self._database.load(pa.table({"sentence": sorted(unseen)})).named
                texts = f"(SELECT {self._shape.shown} AS text FROM {entries} {limit})"
                both = f"{texts} JOIN {sought} ON instr(text, sentence) > 0"
                query = f"SELECT DISTINCT sentence FROM {both}"
                unseen -= {sentence for (sentence,) in self._database.rows(query)}
        return [sentence for sentence in sentences if sentence not in unseen]

    def _entries(self, rows: Texts, digests: str, homes: HomeTable | None) -> str:
        """A query of `Index.schema`, for the rows that `digests` has."""
        homes = homes or HomeTable(self._database.load(HomeTable.schema.empty_table()).named)
        placed = self._database.keep(
            "entries without their texts",
            f"SELECT number, digest, {(home := ', '.join(HomeTable.schema.names[1:]))} "
            f"FROM (SELECT number, digest FROM {digests}) AS digests "
            f"LEFT JOIN {homes} AS homes USING (number)",
        )
        return (
            f"SELECT {index_number(self._database, 'digest')}, {rows.key}, use, source, place, "
            f"in_file, digest, {home} FROM (SELECT number, {rows.key}, use, source, place, in_file "
            f"FROM {rows.located}) AS own JOIN {placed} AS placed USING (number)"
        )

    def _from_rows(self, columns: Sequence[pa.Field]) -> str:
        """Gives the table's distinct texts, with their numbers, digests and places."""
        work, shape, revision = self.work, self._shape, self.revision
        given = storable_schema([*columns, RAW, *PLACE, ROW])
        run = functools.partial(_as_rows, self.compared, self.criteria.broadcast(work))
        transform = Transform("table", run, given, pa.schema([*self.compared.schema, *PLACE, ROW]))
        whole = TableRows(self.files.table, self._database, given, Identity(ROW.name))
        kept = revision.staying(given.names) if revision else whole.query(given.names)
        own = f"SELECT {listed(given.names)} FROM {kept}"
        rows = (
            "(SELECT sts_scope AS scope, sts_use AS use, sts_source AS source, "
            f"sts_position AS place, sts_row AS in_file, {', '.join(shape.columns)} "
            f"FROM {work.map(transform, own, _ROWS_IN_A_TASK)} WHERE sts_use <> {UNUSABLE})"
        )
        firsts = top(
            f"(SELECT *, {shape.digest} AS digest FROM {rows})", 1, "digest", "source, place"
        )
        number = index_number(self._database, "digest")
        return self._database.keep(
            "the table's texts", f"SELECT *, {number} AS number FROM {firsts}"
        )


def _as_rows(compared: ComparedColumns, criteria: Broadcast, table: pa.Table) -> pa.Table:
    batch = pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)
    rows = compared.rows(criteria.open().scorer, batch)
    for field in (*PLACE, ROW):
        rows = rows.append_column(field, batch[field.name])
    return pa.table(rows)
