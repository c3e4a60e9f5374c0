"""Writes a job's rows as a Delta table, as one file, or to standard output."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations
from typing import IO, Any, NamedTuple, Protocol

import pyarrow as pa

from stslib import _files
from stslib._errors import Finished, StsError
from stslib._scratch import scratch_folder
from stslib.corpus.sources.locations import CATALOG, Source
from stslib.corpus.types import storable_schema
from stslib.corpus.writing.writers import FORMATS, TEXT_FORMATS, Origin, check_fits, writer_for
from stslib.curate.receipt import Receipt
from stslib.pipeline.commit import Edit
from stslib.pipeline.engine import Database, Engine
from stslib.pipeline.parts import Part
from stslib.pipeline.record import Record
from stslib.pipeline.table import Table, locked

_FORMATS = ("delta", *FORMATS)
_WRITING = "writing"  # a file in an output's folder, while that output belongs to an unfinished run
_BEING_WRITTEN = ["being written"]  # in a receipt, until the outputs have their states


class Rows(Protocol):
    @property
    def schema(self) -> pa.Schema: ...

    @property
    def size(self) -> int: ...

    @property
    def origin(self) -> Origin | None: ...

    def parts(self, schema: pa.Schema, prefix: str) -> list[Part]: ...

    def batches(self, schema: pa.Schema, folder: str) -> Iterator[pa.RecordBatch]:
        """In order. It may leave files in the folder."""


class Selection(NamedTuple):
    database: Database
    query: str
    order: str
    schema: pa.Schema
    size: int
    origin: Origin | None = None

    @classmethod
    def of(cls, database: Database, rows: pa.Table) -> "Selection":
        """From a few rows that the driver holds."""
        numbered = database.load(rows.append_column("nth", pa.array(range(len(rows)), pa.int64())))
        query = f"SELECT {', '.join(rows.column_names)} FROM {numbered.named}"
        return cls(database, query, "nth", rows.schema, len(rows))

    def parts(self, schema: pa.Schema, prefix: str) -> list[Part]:
        return self.database.write(self.query, schema, prefix)

    def batches(self, schema: pa.Schema, folder: str) -> Iterator[pa.RecordBatch]:
        parts = self.database.write(f"{self.query} ORDER BY {self.order}", schema, f"{folder}/")
        return (batch for part in parts for batch in part.read())


class Writing(NamedTuple):
    """A command's options for its outputs."""

    names: list[str | None]  # None is standard output
    format: str | None
    overwrite: bool = False
    guard: bool = True
    partition_by: Sequence[str] = ()
    discards_archived: bool = False
    command: str = ""  # all else that decides what is written

    def also_to(self, name: str | None) -> "Writing":
        return self._replace(names=[*self.names, name]) if name else self


class Begun(NamedTuple):
    """What a run notes beside its second output, until it has written its first."""

    record: Record
    overwrites: bool


class Target:
    def __init__(self, name: str | None, writing: Writing, engine: Engine) -> None:
        self.name, self.format = name or "standard output", _format_of(name, writing.format)
        is_table = self.format == "delta"
        self.table = Table(name, engine, writing.partition_by) if is_table and name else None
        self.location = (
            self.table.location or name if self.table else name and _files.absolute(name)
        )
        self._guard, self._appends = writing.guard, False

    @property
    def folder(self) -> str:
        """For work files. Every worker can reach it, and it outlasts a run that is killed."""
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
        """It changes whenever this output is written."""
        if self.table:
            return str(self.table.transaction)
        return str(self.location and _files.info(self.location).mtime_ns)

    def begin(self, first: "Target", record: Record, overwrites: bool) -> None:
        noted = [first.location, first.state, record.to_json().decode(), overwrites]
        _files.write_bytes(f"{self.folder}/{_WRITING}", json.dumps(noted).encode())

    def begun(self, first: "Target") -> Begun | None:
        """If a run began to write this second output, and did not get to write the first."""
        if not (self.location and _files.exists(path := f"{self.folder}/{_WRITING}")):
            return None
        noted = json.loads(_files.read_bytes(path) or "[]")
        if noted[:2] != [first.location, first.state]:
            return None
        return Begun(Record.parse(noted[2], self.name), noted[3])

    def check(self, read: Sequence[str], overwrite: bool, appends: bool, first: "Target") -> None:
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
        self._appends = bool(appends and self.table and self.table.record.columns)
        if is_there and not (overwrite or (appends and self.table) or self.begun(first)):
            raise StsError(
                f"{self.name} exists, and only a table can grow. Give this run's rows a new name."
                if appends
                else f"{self.name} exists. Add --overwrite to replace it, or choose another name."
            )

    def takes(self, origin: Origin | None) -> bool:
        """Whether records go into it as they were read."""
        return origin is not None and self.format in origin.form.endings

    def write(
        self, rows: Rows, folder: str, record: Record, history: Any, edit: Edit | None
    ) -> dict[str, int]:
        schema = rows.schema if self.format == "parquet" else storable_schema(rows.schema)
        if table := self.table:
            # A run that was killed between its two commits may have added these rows already.
            if edit or not (self._appends and record.files.keys() <= table.record.files.keys()):
                replaces = table.is_written and not self._appends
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


class Outputs(contextlib.ExitStack):
    """Checked on creation, so that a mistake shows before any work. Leave it once written."""

    def __init__(
        self,
        engine: Engine,
        writing: Writing,
        inputs: Sequence[str],
        sources: Sequence[Source],
        grows: bool = False,
        appends: bool = False,
    ) -> None:
        """A table that `grows` knows by itself what it holds. Other outputs get a receipt."""
        super().__init__()
        self.targets = [Target(name, writing, engine) for name in writing.names]
        self._folders: list[str] = []
        self._overwrites = writing.overwrite
        self._receipt: Receipt | None = None
        check_apart([target.location for target in self.targets if target.location])
        read = [
            (engine.locate(n) or n) if n.startswith(CATALOG) else _files.absolute(n) for n in inputs
        ]
        read += [
            place for source in sources for place in (source.location, source.companion) if place
        ]
        first = self.targets[0]
        if writing.partition_by and not self.has_table:
            raise StsError(
                "--partition-by is for a Delta table. Name one with -o, or leave it out."
            )
        if writing.command and first.location and not (grows and first.table):
            receipt = Receipt.of(first.receipt, writing.command, sources)
            has_foreign_rows = any(t.table.foreign.adds_rows for t in self.targets if t.table)
            if not (writing.overwrite or has_foreign_rows) and receipt.is_for(self._states):
                raise Finished(first.name)
            if receipt.is_for(_BEING_WRITTEN):  # this very command was killed at its end
                writing = writing._replace(overwrite=True, discards_archived=True)
            self._receipt = receipt
            self.push(partial(self._end, receipt, first.state))
        for target in self.targets:
            if target.location:
                target.check(read, writing.overwrite, appends, first)
        if first.table and writing.overwrite and not writing.discards_archived:
            first.table.record.check_not_archived(sources, first.name)

    @property
    def _states(self) -> list[str]:
        return [target.state for target in self.targets]

    def _end(self, receipt: Receipt, state_before: str, failure: Any, *_: Any) -> None:
        first = self.targets[0]
        if not failure:
            self._sign(receipt)
        elif first.state == state_before and receipt.is_for(_BEING_WRITTEN):
            _files.remove(receipt.path)

    def _sign(self, receipt: Receipt) -> None:
        """A catalog's table has a place only now."""
        receipt._replace(path=self.targets[0].receipt).write(self._states)

    @property
    def has_table(self) -> bool:
        return any(target.table for target in self.targets)

    def claim(self, schemas: Sequence[pa.Schema], is_resumable: bool = False) -> str:
        """Keeps other runs out, and gives the folder for work. A catalog needs the schemas."""
        for target, schema in zip(self.targets, schemas, strict=False) if not self._folders else ():
            if target.table:
                self.enter_context(target.table.claimed(storable_schema(schema)))
            place = target.folder if target.location else None
            self._folders.append(self.enter_context(workplace(place, target.name, is_resumable)))
        return self._folders[0]

    def write(
        self,
        selections: Sequence[Rows],
        records: Sequence[Record],
        history: Any,
        edits: Sequence[Edit] = (),
    ) -> dict[str, int]:
        """Gives the count of cells that were guarded, if any output has a guard."""
        for target, rows in zip(self.targets, selections, strict=False):
            check_fits(target.format, rows.size, rows.schema.names, rows.origin)
        self.claim([rows.schema for rows in selections])
        guarded: list[int] = []
        # The first output is written last, so its record says when a run is whole. But an edit
        # moves rows from the second table to the first, and a kill must not find them in neither.
        is_in_order = bool(edits) and all(target.table for target in self.targets)
        for n, target in list(enumerate(self.targets))[:: 1 if is_in_order else -1]:
            if n and not is_in_order:
                target.begin(self.targets[0], records[n], self._overwrites)
            if self._receipt and not n:
                self._receipt._replace(path=target.receipt).write(_BEING_WRITTEN)
            edit = edits[n] if n < len(edits) else None
            counts = target.write(selections[n], self._folders[n], records[n], history, edit)
            guarded += counts.values()
        return {"guarded": sum(guarded)} if guarded else {}


def check_apart(outputs: Sequence[str]) -> None:
    places = (name if name.startswith(CATALOG) else _files.absolute(name) for name in outputs)
    for outer, inner in permutations(places, 2):
        if inner == outer:
            raise StsError("two outputs have the same place. Give each its own.")
        if inner.startswith(f"{outer}/"):
            raise StsError(
                f"{inner} is inside {outer}, where VACUUM would delete it. Put it beside."
            )


def hidden_folder(file: str) -> str:
    folder, _, name = _files.absolute(file).rpartition("/")
    return f"{folder}/.{name}.search"


@contextlib.contextmanager
def workplace(folder: str | None, output: str, is_resumable: bool = False) -> Iterator[str]:
    """Removed afterwards, unless the same command can go on from it. None is a temporary one."""
    if folder is None:
        with scratch_folder() as temporary:
            yield temporary
        return
    with locked(folder, output):
        try:
            yield folder
        except BaseException as error:
            is_useful = is_resumable and not isinstance(error, StsError)
            if not (is_useful or _files.exists(f"{folder}/{_WRITING}")):
                _files.remove(folder)
            raise
        _files.remove(folder)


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
