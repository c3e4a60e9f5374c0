"""A table's rows in SQL, read a file at a time, so that an edit rewrites only a few files."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from stslib.corpus.formats.delta import DataFile, Snapshot
from stslib.corpus.sources.locations import file_source
from stslib.corpus.types import storable_schema
from stslib.pipeline.engine import Database
from stslib.pipeline.inputs import dumped
from stslib.pipeline.parts import Part
from stslib.pipeline.sql import among, literal, union, without
from stslib.tables.delta.commit import Edit, is_on
from stslib.tables.table import Table

FILE = pa.field("sts_file", pa.int64())
IDENTITY = "sts_source, sts_identity"  # the columns that tell a row from every other

Picking = Callable[[str, bool], str]  # from a query, the rows that are picked, or else the others


def safe(name: str) -> str:
    """A column's name in these queries: a digest of a user's name, or an sts_ name as it is."""
    is_ours = re.fullmatch(r"sts_[a-z0-9_]+", name)
    return name if is_ours else f"c_{hashlib.md5(name.lower().encode()).hexdigest()[:12]}"


def listed(names: Iterable[str], table: str = "") -> str:
    return ", ".join(f"{table}{'.' * bool(table)}{safe(name)}" for name in names)


def scanned(
    database: Database, files: Sequence[DataFile], schema: pa.Schema, names: Sequence[str] = ()
) -> str:
    """A query of these columns, each under its safe name, or under that of its place in `names`."""
    view = database.parts(files, schema)
    pairs = zip(view.columns, names or schema.names, strict=True)
    return f"(SELECT {', '.join(f'{c} AS {safe(name)}' for c, name in pairs)} FROM {view.name})"


def as_data_files(parts: Iterable[Part]) -> list[DataFile]:
    return [DataFile(file_source(part.location), part.rows, {}) for part in parts]


def with_identities(identities: str) -> Picking:
    return lambda rows, is_wanted: (among if is_wanted else without)(rows, identities, IDENTITY)


class Identity(NamedTuple):
    """A row of these input tables is known by its key, and any other by its place in its file."""

    place: str  # a column
    key: pa.Field | None = None
    sources: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        return ["sts_source", self.place, *([self.key.name] if self.key else [])]

    @property
    def by_key(self) -> str:
        assert self.key
        spelling = "hex({})" if self.key.type == pa.binary() else "CAST({} AS STRING)"
        return spelling.format(safe(self.key.name))

    @property
    def sql(self) -> str:
        by_place = f"CAST({safe(self.place)} AS STRING)"
        if not (self.key and self.sources):
            return by_place
        is_keyed = f"sts_source IN ({', '.join(map(literal, self.sources))})"
        return f"CASE WHEN {is_keyed} THEN {self.by_key} ELSE {by_place} END"


@dataclass
class TableRows:
    """The rows of an output that this run has claimed. Each query of them has sts_identity."""

    table: Table
    database: Database
    ours: pa.Schema  # what this run writes, which may have new columns
    identity: Identity
    hidden: str = ""  # identities of rows that count as gone, and that the next edit removes

    @cached_property
    def schema(self) -> pa.Schema:
        """Our columns, and any that the table's owner has added."""
        names = {name.lower() for name in self.ours.names}
        theirs = (field for field in self._snapshot.schema if field.name.lower() not in names)
        return storable_schema(pa.schema([*self.ours, *theirs]))

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self.table.editable()

    @cached_property
    def _files(self) -> list[DataFile]:
        if (files := self._snapshot.files) is None:
            files = as_data_files(
                dumped(self.database, self.table.location, self.table.work_folder)
            )
        return [file.with_constants(sts_file=number) for number, file in enumerate(files)]

    def query(self, names: Iterable[str], files: Sequence[DataFile] | None = None) -> str:
        rows = self._with_hidden(names, self._files if files is None else files)
        return without(rows, self.hidden, IDENTITY) if self.hidden else rows

    def files_with(self, identities: str) -> list[DataFile]:
        """The files that have any of these rows, or a hidden one."""
        wanted = union(filter(None, [identities, self.hidden]), IDENTITY)
        if not self.database.count(wanted):
            return []
        rows = among(self._with_hidden([], self._files), wanted, IDENTITY)
        found = self.database.rows(f"SELECT DISTINCT sts_file FROM {rows}")
        return self.numbered(number for (number,) in found)

    def numbered(self, numbers: Iterable[int]) -> list[DataFile]:
        """The files that have these values of sts_file."""
        return [self._files[number] for number in sorted(set(numbers))]

    def edit(self, files: list[DataFile], picked: Picking, coming: Sequence[str] = ()) -> Edit:
        """Takes the picked rows out of these files, and adds the `coming` ones.

        Rows that a deletion vector hides are taken out of their files too.
        """
        names = self.schema.names
        version = self._snapshot.version
        files = [*files, *(file for file in self._files if file.live and file not in files)]
        if not files:
            return Edit(version, [])
        old = self.query(names, files)
        hidden = (
            [among(self._with_hidden(names, files), self.hidden, IDENTITY)] if self.hidden else []
        )
        leaving = union([picked(old, True), *hidden], f"{listed(names)}, sts_identity")
        # MERGE fails on a partition's column that has a dot in its name.
        can_merge = not any("." in name for name in self.table.partition_by)
        if can_merge and not self.table.takes_parts:
            # MERGE deletes by key. Another row may have the same, and then it is put back.
            namesakes = among(
                picked(self.query(names, self.files_with(leaving)), False), leaving, IDENTITY
            )
            gone = self._written([leaving, namesakes])
            count = sum(part.rows for part in gone)
            keys = self.identity.columns
            return Edit(version, files, count, keys, (), gone, self._written([namesakes, *coming]))
        # deltalake can neither remove a file that has a deletion vector, nor edit every table.
        is_whole = not self.table.takes_parts or any(f.live or not f.path for f in files)
        has_feed = is_on(self.table.location, "delta.enableChangeDataFeed") and not is_whole
        return Edit(
            version,
            None if is_whole else files,
            self.database.count(leaving),
            staying=self._written([picked(self.query(names) if is_whole else old, False)]),
            leaving=self._written([leaving] if has_feed else []),
            coming=self._written(coming),
        )

    def _written(self, queries: Sequence[str]) -> list[Part]:
        query = f"SELECT * FROM {union(queries, listed(self.schema.names))}"
        return self.database.write(query, self.schema, self.table.prefix) if queries else []

    def _with_hidden(self, names: Iterable[str], files: Sequence[DataFile]) -> str:
        wanted = dict.fromkeys([*names, *self.identity.columns])
        rows = scanned(self.database, files, pa.schema([*map(self.schema.field, wanted), FILE]))
        return f"(SELECT *, {self.identity.sql} AS sts_identity FROM {rows})"
