"""A deduplicated table's index, in its _stslib/index. The table's record names the files in force.

They are Parquet parts with the columns of `Index.schema`, and the survey as an .npz. An index that
is missing or of an earlier version, or whose table someone else has edited, is made again.
"""

import functools
import logging
import uuid
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.types import storable_schema
from stslib.curate.comparing import UNUSABLE, Comparing
from stslib.curate.corpora import RAW, Corpus
from stslib.curate.revision import Revision
from stslib.curate.search.cells import HOMES
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.index import Index, index_number, skew_of
from stslib.curate.search.search import Found
from stslib.curate.search.survey import Survey
from stslib.curate.search.texts import Extent, Texts
from stslib.pipeline.compaction import groups_to_join, joined
from stslib.pipeline.engine import Database, Sent
from stslib.pipeline.parts import Part
from stslib.pipeline.staged import PLACE, ROW
from stslib.pipeline.table import Table
from stslib.pipeline.table_rows import FILE, Identity, TableRows, among, as_data_files, listed
from stslib.pipeline.workspace import Checkpoints, Step

log = logging.getLogger(__name__)

VERSION = 3  # 1 had no codes, and in 2 dates and the like were no part of a scope
_ROWS_IN_A_TASK, _LOOKED_AT_FIRST = 100_000, 20_000
_MOST_SMALL_PARTS = 16


class StoredIndex(NamedTuple):
    table: Table
    work: Checkpoints
    criteria: Criteria
    corpus: Corpus

    def opened(self, revision: Revision | None, is_edited: bool) -> Index:
        """Without the rows that have left the table, or that this revision takes out."""
        about, width = self.table.record.index, self._shape.width
        if about.get("version", VERSION) > VERSION:
            raise StsError(f"{self.table.name} was written by a newer stslib. Upgrade stslib.")
        leaving = self._leaving(revision)
        # Rows that an earlier stslib took from a catalog's table have no number to tell them by.
        # Nor have documents, since each run numbers its own from 0.
        is_unnumbered = None in leaving or bool(revision and self.corpus.are_documents)
        if is_edited or is_unnumbered or not self._is_sound():
            log.info("Making the index of %s again, from its rows.", self.table.name)
            rows = self._from_rows(revision)
            has_lost = is_edited or bool(leaving)
            return Index(Texts(rows, width, is_located=True), rows, has_lost=has_lost)
        lost = self._lost(revision) if revision else ""

        def read(names: Iterable[str]) -> str:
            return self._entries_in(self._parts, names, lost)

        texts = read([*self._shape.schema.names, "use", "source", "place", "in_file"])
        return Index(
            Texts(texts, width, is_located=True),
            read(["number", "digest"]),
            f"(SELECT * FROM {read(HOMES.names)} WHERE cell IS NOT NULL)",
            Survey.parse(_files.read_bytes(f"{self._folder}/{about['survey']}")),
            Extent(*about["extent"]),
            about["made_for"],
            about["skew"],
            lost,
            bool(lost),
        )

    def saved(self, found: Found, removed: str, turn: str, revises: bool) -> dict[str, Any]:
        """Writes what is new, and gives the record's account of the whole."""
        before, database = found.search.index, self._database
        index = found.index or before
        if not (survey := found.survey or (index and index.survey)):
            return {}
        firsts, schema = found.texts.firsts, Index.schema(self._shape)
        left = f"(SELECT * FROM {firsts} AS own LEFT ANTI JOIN {removed} AS gone USING (number))"
        queries, parts = [self._entries(found.search.rows, left, found.cells)], []
        if index and before and index.homes == before.homes:
            holes = (
                database.rows(f"SELECT DISTINCT sts_file FROM {index.lost}") if index.lost else []
            )
            holed = [self._parts[number] for (number,) in holes]
            parts = [part for part in self._parts if part not in holed]
            queries.append(f"SELECT * FROM {self._entries_in(holed, schema.names, index.lost)}")
        elif index:
            queries.append(self._entries(index.rows, index.digests, index.homes))
        _files.make_folder(self._folder)
        parts += database.write(" UNION ALL ".join(queries), schema, f"{self._folder}/")
        parts = self._compacted(parts, schema)
        if revises:
            survey = survey._replace(shared=self._still_held(survey.shared, parts))
        name, content = f"{uuid.uuid4().hex}.npz", survey.to_bytes()
        _files.write_bytes(f"{self._folder}/{name}", content)
        added = Extent.of(database, left)
        return {
            "version": VERSION,
            "turn": turn,
            "files": {name: [len(content), 0]} | {p.name: [p.size, p.rows] for p in parts},
            "survey": name,
            "scopes": self._scopes,
            "extent": list(index.extent.plus(added) if index else added),
            "made_for": index.made_for if index else found.texts.extent.texts,
            "skew": index.skew if index else skew_of(database, [found.cells], survey),
        }

    @property
    def _database(self) -> Database:
        return self.work.database

    @property
    def _shape(self) -> Texts:
        return Texts("", len(self.corpus.comparing.texts))

    @property
    def _folder(self) -> str:
        return f"{self.table.location}/_stslib/index"

    @property
    def _scopes(self) -> list[Any]:
        comparing = self.corpus.comparing
        return [
            comparing.group,
            comparing.label,
            list(comparing.exact or ()),
            list(comparing.doubtful),
        ]

    @property
    def _parts(self) -> list[Part]:
        files = self.table.record.index["files"]
        return [Part(f"{self._folder}/{name}", *files[name]) for name in files if files[name][1]]

    def _compacted(self, parts: list[Part], schema: pa.Schema) -> list[Part]:
        groups = groups_to_join(parts, lambda part: part.size)
        if len(small := {part.name for group in groups for part in group}) < _MOST_SMALL_PARTS:
            return parts
        larger = self.work.engine.map(functools.partial(joined, schema, f"{self._folder}/"), groups)
        return [*(part for part in parts if part.name not in small), *larger]

    def _is_sound(self) -> bool:
        about = self.table.record.index
        if about.get("version") != VERSION or about["scopes"] != self._scopes:
            return False
        sizes = {child.base_name: child.size for child in _files.children(self._folder)}
        return all(sizes.get(name) == size for name, (size, _) in about["files"].items())

    def _entries_in(self, parts: Sequence[Part], names: Iterable[str], lost: str = "") -> str:
        schema = pa.schema(map(Index.schema(self._shape).field, names))
        entries = self._database.parts(parts, schema).named
        without = f"(SELECT * FROM {entries} AS own LEFT ANTI JOIN {lost} AS lost USING (number))"
        return without if lost else entries

    def _leaving(self, revision: Revision | None) -> list[Any]:
        """Empty if no kept row leaves, and with None in it if one has no number."""
        if not (revision and (files := revision.changes.files[0])):
            return []
        rows = among(revision.outputs[0].query([ROW.name], files), revision.leaving())
        found = self._database.rows(f"SELECT DISTINCT sign(sts_row) FROM {rows}")
        return [sign for (sign,) in found]

    def _lost(self, revision: Revision) -> str:
        """A table of the entries whose rows do not stay, if there are any."""
        files = [f.with_constants(sts_file=n) for n, f in enumerate(as_data_files(self._parts))]
        fields = map(Index.schema(self._shape).field, ["number", "source", "in_file"])
        entries = self._database.parts(files, pa.schema([*fields, FILE])).named
        lost = self._database.keep(
            "lost entries",
            f"SELECT number, own.sts_file FROM {entries} AS own "
            f"LEFT ANTI JOIN {revision.staying()} AS kept "
            "ON source = sts_source AND coalesce(in_file, -1) = coalesce(sts_row, -1)",
        )
        return lost if self._database.count(lost) else ""

    def _still_held(self, sentences: list[str], parts: Sequence[Part]) -> list[str]:
        """The shared sentences that an entry has. Any other may be an erased row's."""
        entries, unseen = self._entries_in(parts, self._shape.columns), set(sentences)
        for limit in (f"LIMIT {_LOOKED_AT_FIRST}", "") if sentences else ():
            if unseen:
                sought = self._database.load(pa.table({"sentence": sorted(unseen)})).named
                texts = f"(SELECT {self._shape.shown} AS text FROM {entries} {limit})"
                both = f"{texts} JOIN {sought} ON instr(text, sentence) > 0"
                query = f"SELECT DISTINCT sentence FROM {both}"
                unseen -= {sentence for (sentence,) in self._database.rows(query)}
        return [sentence for sentence in sentences if sentence not in unseen]

    def _entries(self, rows: Texts, digests: str, homes: str) -> str:
        """A query of `Index.schema`, for the rows that `digests` has."""
        homes = homes or self._database.load(HOMES.empty_table()).named
        placed = self._database.keep(
            "entries without their texts",
            f"SELECT number, digest, {(home := ', '.join(HOMES.names[1:]))} "
            f"FROM (SELECT number, digest FROM {digests}) AS digests "
            f"LEFT JOIN {homes} AS homes USING (number)",
        )
        return (
            f"SELECT {index_number(self._database, 'digest')}, {rows.key}, use, source, place, "
            f"in_file, digest, {home} FROM (SELECT number, {rows.key}, use, source, place, in_file "
            f"FROM {rows.located}) AS own JOIN {placed} AS placed USING (number)"
        )

    def _from_rows(self, revision: Revision | None) -> str:
        """Gives the table's distinct texts, with their numbers, digests and places."""
        work, shape, comparing = self.work, self._shape, self.corpus.comparing
        given = storable_schema([*self.corpus.columns, RAW, *PLACE, ROW])
        run = functools.partial(_as_rows, comparing, self.criteria.sent(work))
        step = Step("table", run, given, pa.schema([*comparing.schema, *PLACE, ROW]))
        whole = TableRows(self.table, self._database, given, Identity(ROW.name))
        kept = revision.staying(given.names) if revision else whole.query(given.names)
        own = f"SELECT {listed(given.names)} FROM {kept}"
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


def tidy_index(table: Table | None) -> None:
    """Removes the files that the committed record no longer names."""
    for child in _files.children(folder := f"{table.location}/_stslib/index") if table else ():
        if table and child.base_name not in table.record.index.get("files", ()):
            _files.remove(f"{folder}/{child.base_name}")


def _as_rows(comparing: Comparing, criteria: Sent, table: pa.Table) -> pa.Table:
    batch = pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)
    rows, places = (
        comparing.rows(criteria.open().scorer, batch),
        batch.select([field.name for field in (*PLACE, ROW)]),
    )
    return pa.table([*rows.columns, *places.columns], [*rows.schema.names, *places.schema.names])
