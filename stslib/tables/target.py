"""One place that a job writes rows to: a Delta table, a file, or standard output."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple, Protocol

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.types import storable_schema
from stslib.corpus.writing.writers import FORMATS, TEXT_FORMATS, Origin, writer_for
from stslib.pipeline.engine import Database, Engine
from stslib.pipeline.parts import Part
from stslib.tables.delta.commit import Edit
from stslib.tables.locks import WRITING, hidden_folder
from stslib.tables.record import Record
from stslib.tables.table import Table

_FORMATS = ("delta", *FORMATS)


class Rows(Protocol):
    """Rows that a job has ready for an output."""

    @property
    def schema(self) -> pa.Schema: ...

    @property
    def size(self) -> int: ...

    @property
    def origin(self) -> Origin | None: ...

    def parts(self, schema: pa.Schema, prefix: str) -> list[Part]:
        """The rows as Parquet files, whose paths begin with `prefix`."""

    def batches(self, schema: pa.Schema, folder: str) -> Iterator[pa.RecordBatch]:
        """The rows in order. It may leave files in the folder."""


class QueryRows(NamedTuple):
    """The rows that a query gives."""

    database: Database
    query: str
    order: str
    schema: pa.Schema
    size: int
    origin: Origin | None = None

    @classmethod
    def of(cls, database: Database, rows: pa.Table) -> "QueryRows":
        """Loads a few rows that the driver holds."""
        numbered = database.load(rows.append_column("nth", pa.array(range(len(rows)), pa.int64())))
        query = f"SELECT {', '.join(rows.column_names)} FROM {numbered.named}"
        return cls(database, query, "nth", rows.schema, len(rows))

    def parts(self, schema: pa.Schema, prefix: str) -> list[Part]:
        return self.database.write(self.query, schema, prefix)

    def batches(self, schema: pa.Schema, folder: str) -> Iterator[pa.RecordBatch]:
        parts = self.database.write(f"{self.query} ORDER BY {self.order}", schema, f"{folder}/")
        return (batch for part in parts for batch in part.read())


class OutputOptions(NamedTuple):
    """A command's options for its outputs."""

    names: list[str | None]  # None is standard output
    format: str | None
    overwrite: bool = False
    guard: bool = True
    partition_by: Sequence[str] = ()
    discards_archived: bool = False
    command: str = ""  # all else that decides what is written

    def also_to(self, name: str | None) -> "OutputOptions":
        return self._replace(names=[*self.names, name]) if name else self

    def targets(self, engine: Engine) -> "list[Target]":
        return [Target(name, self, engine) for name in self.names]


class Interrupted(NamedTuple):
    """What a run that wrote its second output, and not its first, had set out to write."""

    record: Record
    overwrites: bool


class Target:
    def __init__(self, name: str | None, options: OutputOptions, engine: Engine) -> None:
        self.name = name or "standard output"
        self.format = _format_of(name, options.format)
        is_table = self.format == "delta"
        self.table = Table(name, engine, options.partition_by) if is_table and name else None
        self.location = (
            self.table.location or name if self.table else name and _files.absolute(name)
        )
        self._guard = options.guard

    @property
    def folder(self) -> str:
        """The folder for work files. Every worker can reach it, and it outlasts a killed run."""
        if self.table:
            return self.table.search_folder
        return hidden_folder(str(self.location))

    @property
    def receipt(self) -> str:
        if self.table:
            return f"{self.table.location}/_stslib/receipt"
        return self.folder.removesuffix("search") + "stslib"

    @property
    def state(self) -> str:
        """A value that changes whenever this output is written."""
        if self.table:
            return str(self.table.transaction)
        return str(self.location and _files.info(self.location).mtime_ns)

    def begin(self, first: "Target", record: Record, overwrites: bool) -> None:
        """Notes, beside a second output, that its run has yet to write the first."""
        noted = [first.location, first.state, record.to_json().decode(), overwrites]
        _files.write_bytes(f"{self.folder}/{WRITING}", json.dumps(noted).encode())

    def interrupted(self, first: "Target") -> Interrupted | None:
        """What `begin` noted here, if that run never wrote its first output."""
        if not (self.location and _files.exists(path := f"{self.folder}/{WRITING}")):
            return None
        noted = json.loads(_files.read_bytes(path) or "[]")
        if noted[:2] != [first.location, first.state]:
            return None
        return Interrupted(Record.parse(noted[2], self.name), noted[3])

    def check(self, read: Sequence[str], overwrite: bool, appends: bool, first: "Target") -> None:
        """Refuses a place that is being `read`, or that holds what this run may not replace."""
        if any(f"{self.location}/".startswith(f"{place}/") or place == self.name for place in read):
            raise StsError(
                f"{self.name} is, or is inside, what is being read. Choose another place."
            )
        if self.table:
            self.table.check_own(overwrite)
        else:
            _files.check_not_in_a_table(self.name)
        if not self.table and _files.exists(self.name) and not _files.is_file(self.name):
            raise StsError(
                f"{self.name} is a folder, and {self.format} is written as one file. "
                "Choose another name."
            )
        is_there = self.table.is_written if self.table else _files.exists(self.name)
        if is_there and not (overwrite or (appends and self.table) or self.interrupted(first)):
            raise StsError(
                f"{self.name} exists, and only a table can grow. Give this run's rows a new name."
                if appends
                else f"{self.name} exists. Add --overwrite to replace it, or choose another name."
            )

    def takes(self, origin: Origin | None) -> bool:
        """Whether rows of this origin can be written here just as they were read."""
        return origin is not None and self.format in origin.form.endings

    def write(
        self,
        rows: Rows,
        folder: str,
        record: Record,
        history: Any,
        edit: Edit | None,
        appends: bool,
    ) -> dict[str, int]:
        """Gives the writer's counts, such as of the cells that it guarded."""
        schema = rows.schema if self.format == "parquet" else storable_schema(rows.schema)
        if table := self.table:
            appends = appends and bool(table.record.columns)
            # A run that was killed between its two commits may have added these rows already.
            if edit or not (appends and record.files.keys() <= table.record.files.keys()):
                replaces = table.is_written and not appends
                table.commit(
                    rows.parts(schema, table.prefix), schema, record, history, replaces, edit
                )
            return {}
        if not self.location:
            counts = self._stream(rows, schema, folder, sys.stdout.buffer)
            sys.stdout.flush()
            return counts
        system, path = _files.filesystem(f"{folder}/output-{self.location.rpartition('/')[2]}")
        with system.open_output_stream(path) as stream:
            counts = self._stream(rows, schema, folder, stream)
        system.move(path, _files.filesystem(self.location)[1])
        return counts

    def _stream(
        self, rows: Rows, schema: pa.Schema, folder: str, file: IO[bytes]
    ) -> dict[str, int]:
        writer = writer_for(file, self.format, schema, self._guard, rows.origin)
        for batch in rows.batches(schema, folder):
            writer.write(pa.Table.from_batches([batch]))
        return writer.close() or {}


def _format_of(name: str | None, given: str | None) -> str:
    ending = re.search(r"\.(parquet|tsv|jsonl|json|csv|txt|xlsx?)(\.gz)?$", (name or "").lower())
    by_name = ending and ending[1]
    if by_name in _FORMATS and not (given and by_name in ("txt", "json")):
        return str(by_name)
    chosen = given or by_name or ("delta" if name else "tsv")
    if chosen not in (choices := _FORMATS if name else (*TEXT_FORMATS, "json")):
        raise StsError(
            f"cannot write {name or 'standard output'} as {chosen}. "
            f"Choose from: {', '.join(choices)}."
        )
    return chosen
