"""Writes a query's rows as a Delta table, as one file, or to standard output."""

import contextlib
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.writing.writers import FORMATS, TEXT_FORMATS, check_fits, writer_for
from stslib.pipeline.engine import Database, Engine
from stslib.pipeline.record import Record
from stslib.pipeline.table import Table

_FORMS = ("delta", *FORMATS)


class Selection(NamedTuple):
    """A query, in its parts."""

    columns: list[str]
    source: str
    order: str
    schema: pa.Schema
    size: int

    @property
    def query(self) -> str:
        return f"SELECT {', '.join(self.columns)} FROM {self.source}"


class Target:
    """Checked on creation, so that a mistake shows before any work is done."""

    def __init__(
        self,
        name: str | None,
        form: str | None,
        inputs: Sequence[str],
        engine: Engine,
        overwrite: bool,
        guard: bool,
    ) -> None:
        """No name means standard output. `inputs` are locations, which it may not be or lie in."""
        self.name, self._guard = name or "standard output", guard
        self._form = _form_of(name, form)
        self._table = Table(name, engine) if name and self._form == "delta" else None
        self.location = (
            self._table.location or name if self._table else name and _files.absolute(name)
        )
        if not name:
            return
        if any(f"{self.location}/".startswith(f"{place}/") or place == name for place in inputs):
            raise StsError(f"{name} is, or is inside, what is being read. Choose another place.")
        if self._table:
            self._table.check_own(overwrite)
        elif _files.exists(name) and not _files.is_file(name):
            raise StsError(
                f"{name} is a folder, and {self._form} is written as one file. Choose another name."
            )
        if (self._table.is_written if self._table else _files.exists(name)) and not overwrite:
            raise StsError(f"{name} exists. Add --overwrite to replace it, or choose another name.")

    @property
    def is_table(self) -> bool:
        return self._table is not None

    def check(self, rows: Selection) -> None:
        check_fits(self._form, rows.size, rows.schema.names)

    @contextlib.contextmanager
    def claimed(self, schema: pa.Schema) -> Iterator[None]:
        """Around `write`, and whatever leads up to it."""
        with self._table.claimed(schema) if self._table else contextlib.nullcontext():
            yield

    @contextlib.contextmanager
    def workplace(self) -> Iterator[str]:
        """A folder that every worker can reach. It outlasts a run that is killed."""
        if not self.location:
            with tempfile.TemporaryDirectory(prefix="stslib-") as folder:
                yield folder
            return
        if self.location.startswith("table:") and not (self._table and self._table.location):
            raise StsError(f"{self.name} has no place yet for work files. Give a path with -o.")
        folder = f"{self._table.location}/_stslib/search" if self._table else self._beside("search")
        try:
            yield folder
        except StsError:
            _files.remove(folder)
            raise
        _files.remove(folder)

    def write(
        self, database: Database, rows: Selection, record: Record, history: dict[str, Any]
    ) -> dict[str, int]:
        """Gives the writer's counts."""
        if table := self._table:
            parts = database.write(rows.query, rows.schema, table.prefix)
            table.commit(parts, rows.schema, record, history, table.exists)
            return {}
        if not self.location:
            with self.workplace() as staging:
                counts = self._join(database, rows, staging, sys.stdout.buffer)
            sys.stdout.flush()
            return counts
        staging = self._beside(uuid.uuid4().hex)
        system, path = _files.filesystem(f"{staging}/{self.location.rpartition('/')[2]}")
        try:
            _files.make_folder(staging)
            with system.open_output_stream(path) as stream:
                counts = self._join(database, rows, staging, stream)
            system.move(path, _files.filesystem(self.location)[1])
        finally:
            _files.remove(staging)
        return counts

    def _join(
        self, database: Database, rows: Selection, staging: str, stream: IO[bytes]
    ) -> dict[str, int]:
        """The engine writes parts, which are joined here a batch at a time."""
        parts = database.write(f"{rows.query} ORDER BY {rows.order}", rows.schema, f"{staging}/")
        writer = writer_for(stream, self._form, rows.schema, self._guard)
        for batch in (batch for part in parts for batch in part.read()):
            writer.write(pa.Table.from_batches([batch]))
        return writer.close() or {}

    def _beside(self, ending: str) -> str:
        folder, _, name = str(self.location).rpartition("/")
        return f"{folder}/.{name}.{ending}"


def check_apart(targets: Sequence[Target]) -> None:
    if len({target.location for target in targets}) < len(targets):
        raise StsError("-o and --removed name the same place. Give two.")


def _form_of(name: str | None, given: str | None) -> str:
    ending = re.search(r"\.(parquet|tsv|jsonl|json|csv|txt|xlsx?)(\.gz)?$", (name or "").lower())
    by_name = ending and ending[1]
    if by_name in _FORMS and by_name != "txt":
        return str(by_name)
    form, choices = (
        given or by_name or ("delta" if name else "tsv"),
        _FORMS if name else TEXT_FORMATS,
    )
    if form not in choices:
        raise StsError(
            f"cannot write {name or 'standard output'} as {form}. "
            f"Choose from: {', '.join(choices)}."
        )
    return form
