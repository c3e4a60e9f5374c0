"""Writes JSON Lines, or an array."""

import re
from typing import IO, Any

import pyarrow as pa

from stslib.corpus.types import DERIVED, parsed, values_of
from stslib.corpus.writing.cells import as_json


class Json:
    def __init__(
        self, file: IO[bytes], schema: pa.Schema, is_array: bool, has_records: bool, is_whole: bool
    ) -> None:
        """With `has_records`, a row is its own record and, unless `is_whole`, our columns."""
        self._file = file
        self._schema = schema
        self._is_array = is_array
        self._has_records = has_records
        self._is_whole = is_whole
        self._is_begun = False
        self._ours = [f.name for f in schema if f.name.startswith("sts_") or f.metadata == DERIVED]

    def write(self, rows: pa.Table) -> None:
        records: Any = rows["sts_verbatim"].to_pylist() if self._has_records else [None] * len(rows)
        if self._is_whole:
            lines = list(map(self._as_it_was, records))
        else:
            columns = map(values_of, rows.columns, self._schema)
            cells = (
                dict(zip(self._schema.names, r, strict=True)) for r in zip(*columns, strict=True)
            )
            lines = [_encoded(row) for row in map(self._restored, cells, records)]
        if self._is_array and lines:
            self._file.write((b",\n" if self._is_begun else b"[\n") + b",\n".join(lines))
            self._is_begun = True
        else:
            self._file.write(b"".join(line + b"\n" for line in lines))

    def close(self) -> None:
        if self._is_array:
            self._file.write(b"\n]\n" if self._is_begun else b"[]\n")

    def _as_it_was(self, record: bytes) -> bytes:
        """A line holds no line break, and an array no broken item."""
        record = record.removeprefix(b"\xef\xbb\xbf")
        if self._is_array and parsed(record) is record:
            return _encoded(record.decode(errors="backslashreplace"))
        is_long = not self._is_array and re.search(rb"[\r\n]", record.strip())
        return _encoded(parsed(record)) if is_long else record

    def _restored(self, row: dict[str, Any], verbatim: bytes | None) -> dict[str, Any]:
        """Columns cannot hold a new key or a value of another type, but the row's text can."""
        text = verbatim or (None if row.get("sts_error") else row.get("sts_raw"))
        if not text or not isinstance(record := parsed(text), dict):
            return row
        own = {key: value for key, value in record.items() if not key.startswith("sts_")}
        return own | {name: row[name] for name in self._ours} if verbatim else row | own


def _encoded(value: Any) -> bytes:
    return as_json(value).encode(errors="backslashreplace")
