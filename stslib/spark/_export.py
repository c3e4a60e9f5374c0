"""Writes a DataFrame as a Delta table, or as one Parquet, TSV or JSON Lines file."""

import re
import uuid
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.output import FORMATS, TextWriter
from stslib.spark._committers import stored_schema, uncounted, write_parquet
from stslib.spark._scored import Scored
from stslib.spark._table import Table
from stslib.spark._workers import column

_FORMS = ("delta", "parquet", *FORMATS)
_INHERITED = ("signature", "a", "b", "files", "tables")  # from the record of the scored table


class Target:
    """Checked on creation, so that a mistake shows before any work is done."""

    def __init__(
        self, name: str, form: str | None, source: Scored, overwrite: bool, committer: str | None
    ) -> None:
        ending = re.search(r"\.(parquet|tsv|jsonl|json|csv|txt|xlsx)(\.gz)?$", name.lower())
        by_name = ending and ending[1]
        self._form = by_name if by_name in _FORMS else form or by_name or "delta"
        self._source = source
        if self._form not in _FORMS:
            raise StsError(
                f"cannot write {name} as {self._form}. Choose from: {', '.join(_FORMS)}."
            )
        self._table = Table(name, source.spark, committer) if self._form == "delta" else None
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

    def write(self, frame: DataFrame, names: list[str], made_by: dict[str, Any]) -> None:
        if self._table:
            frame = frame.select(*map(column, names))
            record = {key: value for key, value in self._source.record.items() if key in _INHERITED}
            record["filter"] = made_by
            with self._table.claimed(frame.schema):
                self._table.commit(uncounted(frame), record, lambda _: made_by, self._table.exists)
            return
        order = [name for name in ("sts_source", "sts_position") if name in frame.columns]
        self._write_file(frame.orderBy(*order, *self._source.sentences).select(*map(column, names)))

    def _write_file(self, frame: DataFrame) -> None:
        """Executors write parts, which the driver joins a batch at a time."""
        folder, _, name = self.location.rpartition("/")
        staging = f"{folder}/.{name}.{uuid.uuid4().hex}"
        system, path = _files.filesystem(staging)
        try:
            parts, _ = write_parquet(uncounted(frame), staging)
            files = (pq.ParquetFile(f"{path}/{part.name}", filesystem=system) for part in parts)
            with system.open_output_stream(f"{path}/{name}") as stream:
                schema = stored_schema(frame)
                writer = (
                    pq.ParquetWriter(stream, schema)
                    if self._form == "parquet"
                    else TextWriter(stream, self._form, schema.names)
                )
                for batch in (batch for file in files for batch in file.iter_batches()):
                    writer.write(pa.Table.from_batches([batch]))
                if isinstance(writer, pq.ParquetWriter):
                    writer.close()
            system.move(f"{path}/{name}", _files.filesystem(self.location)[1])
        finally:
            _files.remove(staging)
