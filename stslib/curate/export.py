"""Writes a query's rows as a Delta table, or as one file."""

import re
import uuid
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.writers import FORMATS, check_fits, writer_for
from stslib.pipeline.engine import Engine
from stslib.pipeline.scored import Scored
from stslib.pipeline.table import Table

_FORMS = ("delta", *FORMATS)
_INHERITED = ("signature", "a", "b", "more", "files", "tables")  # from the scored table's record


class Rows(NamedTuple):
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
        name: str,
        form: str | None,
        source: Table,
        engine: Engine,
        overwrite: bool,
        guard: bool,
    ) -> None:
        ending = re.search(r"\.(parquet|tsv|jsonl|json|csv|txt|xlsx?)(\.gz)?$", name.lower())
        by_name = ending and ending[1]
        self._form = by_name if by_name in _FORMS else form or by_name or "delta"
        self.name, self._guard = name, guard
        if self._form not in _FORMS:
            raise StsError(
                f"cannot write {name} as {self._form}. Choose from: {', '.join(_FORMS)}."
            )
        self._table = Table(name, engine) if self._form == "delta" else None
        self.location = (self._table.location or name) if self._table else _files.absolute(name)
        if f"{self.location}/".startswith(f"{source.location}/"):
            raise StsError(
                f"{name} is, or is inside, the table that is being filtered. Choose another place."
            )
        if self._table:
            self._table.check_own(overwrite)
        elif _files.exists(name) and not _files.is_file(name):
            raise StsError(
                f"{name} is a folder, and {self._form} is written as one file. Choose another name."
            )
        if (self._table.exists if self._table else _files.exists(name)) and not overwrite:
            raise StsError(f"{name} exists. Add --overwrite to replace it, or choose another name.")

    def check(self, rows: Rows) -> None:
        check_fits(self._form, rows.size)

    def write(self, scored: Scored, rows: Rows, made_by: dict[str, Any]) -> dict[str, int]:
        """Gives the writer's counts."""
        if not (table := self._table):
            return self._write_file(scored, rows)
        record = {key: value for key, value in scored.record.items() if key in _INHERITED}
        with table.claimed(rows.schema):
            parts = scored.database.write(rows.query, rows.schema, table.prefix)
            table.commit(parts, rows.schema, record | {"filter": made_by}, made_by, table.exists)
        return {}

    def _write_file(self, scored: Scored, rows: Rows) -> dict[str, int]:
        """The engine writes parts, which are joined here a batch at a time."""
        folder, _, name = self.location.rpartition("/")
        staging = f"{folder}/.{name}.{uuid.uuid4().hex}"
        system, path = _files.filesystem(staging)
        try:
            _files.make_folder(staging)
            ordered = f"{rows.query} ORDER BY {rows.order}"
            parts = scored.database.write(ordered, rows.schema, f"{staging}/")
            with system.open_output_stream(f"{path}/{name}") as stream:
                writer = writer_for(stream, self._form, rows.schema, self._guard)
                for batch in (batch for part in parts for batch in part.read()):
                    writer.write(pa.Table.from_batches([batch]))
                counts = writer.close()
            system.move(f"{path}/{name}", _files.filesystem(self.location)[1])
        finally:
            _files.remove(staging)
        return counts or {}
