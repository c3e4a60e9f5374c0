"""A Delta or catalog table as an input: its rows in SQL, its key, and files of some of its rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, find_column, kept_names
from stslib.corpus.detection.paths import split_path
from stslib.corpus.formats.delta import DataFile, Delta, Snapshot
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import DERIVED, has_text, storable_schema
from stslib.pipeline.engine import Database
from stslib.pipeline.inputs import dumped, parquet_readers, unwrapped
from stslib.pipeline.sql import literal
from stslib.tables.history import Followed
from stslib.tables.rows import as_data_files, listed, safe, scanned


@dataclass
class InputTable:
    reader: Reader
    common: CommonSchema
    database: Database
    folder: str  # for work files
    key: str | None  # among the common columns

    @property
    def name(self) -> str:
        return self.reader.source.name

    @property
    def location(self) -> str:
        return self.reader.source.location

    @property
    def snapshot(self) -> Snapshot | None:
        """Its files and version now. None for a catalog's table, whose log is not ours to read."""
        return snapshot_of(self.reader)

    @property
    def columns(self) -> pa.Schema:
        return own_columns(self.common)

    def rows(
        self,
        files: Sequence[DataFile] | None = None,
        more: Sequence[pa.Field] = (),
        sign: str = "1",
    ) -> str:
        """A query with the common columns, sts_source and `sign`. One that it lacks is null."""
        fields = [*map(self._as_given, self.columns), *more]
        names = [*self.columns.names, *(field.name for field in more)]
        files = self._files if files is None else files
        rows = scanned(self.database, files, pa.schema(fields), names)
        added = f"{literal(self.name)} AS sts_source, {sign} AS sign"
        return f"(SELECT {listed(self.columns.names)}, {added} FROM {rows})"

    def check_keys(self) -> None:
        if not self.key:
            return
        field = self._as_given(self.columns.field(self.key))
        keys = scanned(self.database, self._files, pa.schema([field]), ["sts_key"])
        for key, count in self.database.rows(
            f"SELECT sts_key, count(*) FROM {keys} GROUP BY sts_key "
            "HAVING count(*) > 1 OR sts_key IS NULL ORDER BY sts_key LIMIT 1"
        ):
            fault = f"no {field.name}" if key is None else f"the {field.name} {key!r}"
            raise StsError(
                f"{count:,} {'rows' if count > 1 else 'row'} of {self.name} "
                f"{'have' if count > 1 else 'has'} {fault}, so that cannot be its key.\n"
                "Give every row a value of its own there, or name another column with --id."
            )

    def readers(self, rows: str) -> list[Reader]:
        """Readers of those rows of a query that are this table's. It has the common columns."""
        whole = unwrapped(self.reader)
        own = f"SELECT {listed(self._names)} FROM {rows} WHERE sts_source = {literal(self.name)}"
        parts = self.database.write(own, storable_schema(whole.schema), f"{self.folder}/")
        return parquet_readers(self.reader, parts)

    @cached_property
    def _files(self) -> list[DataFile]:
        files = self.snapshot and self.snapshot.files
        if files is None:
            return as_data_files(dumped(self.database, self.location, self.folder))
        return files

    @cached_property
    def _names(self) -> dict[str, str]:
        """For each column of the table, by its safe name among the common ones: its own name."""
        given = (self.snapshot or unwrapped(self.reader)).schema.names
        kept = kept_names(self.reader.schema.names, self.common.naming)
        return dict(zip(kept, given, strict=False))

    def _as_given(self, field: pa.Field) -> pa.Field:
        given = {safe(name): own for name, own in self._names.items()}
        return storable_schema([field.with_name(given.get(safe(field.name), field.name))])[0]


def is_table(source: Source) -> bool:
    return source.kind in ("delta", "catalog")


def is_followed(source: Source) -> bool:
    """Whether it is a table that may change. A stream's batch is a view, under an alias."""
    return is_table(source) and not source.alias


def snapshot_of(reader: Reader) -> Snapshot | None:
    whole = unwrapped(reader)
    return whole.snapshot if isinstance(whole, Delta) else None


def states_of(readers: Iterable[Reader], key: str | None) -> dict[str, Followed]:
    """How each of the inputs that can be followed stands now, by name."""
    found = ((each.source, snapshot_of(each)) for each in readers if is_followed(each.source))
    return {source.name: Followed.of(source.location, now, key) for source, now in found if now}


def own_columns(common: CommonSchema) -> pa.Schema:
    """The inputs' columns, without those that were made from paths into nested ones."""
    return pa.schema(field for field in common.columns if field.metadata != DERIVED)


def sources_of(names: Iterable[str], common: CommonSchema) -> list[str]:
    """The columns that these columns or paths are made from."""
    own = own_columns(common)
    found = list[str]()
    for name in names:
        path = (name,) if name in own.names else split_path(name, own.names)
        found += [path[0]] if path else [field.name for field in own if has_text(field.type)]
    return list(dict.fromkeys(found))


def column_named(given: str | None, common: CommonSchema, option: str) -> str | None:
    """The column that --id or --order-by means."""
    if given is None:
        return None
    own = own_columns(common)
    name = find_column(kept_names([given], Naming.IN_TABLE)[0], own.names, "the input")
    if pa.types.is_nested(own.field(name).type):
        raise StsError(f"{name} holds lists or objects. Give {option} a column of plain values.")
    return name


def check_has_table(sources: Sequence[Source], key: str | None) -> None:
    if key and sources and not any(map(is_table, sources)):
        raise StsError(
            "--id names the key of an input table that changes, and these inputs are files. "
            "Leave it out. To erase rows that came from files, use `sts forget`."
        )
