"""Writes rows as TSV or JSON Lines."""

import json
import math
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

FORMATS = ("tsv", "jsonl")


class TextWriter:
    """A TSV field is quoted only if it must be to read back the same. A null is an empty field."""

    def __init__(self, file: IO[bytes], form: str, names: list[str]) -> None:
        self._file, self._form = file, form
        if form == "tsv":
            self.write(pa.table([[name] for name in names], names))

    def write(self, rows: pa.Table) -> None:
        if self._form == "jsonl":
            self._file.write("".join(f"{_json(row)}\n" for row in rows.to_pylist()).encode())
        elif len(rows):
            lines = pc.binary_join_element_wise(*map(_field, rows.columns), "\t")
            self._file.write("\n".join(lines.to_pylist()).encode() + b"\n")


def _field(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        values = pa.array(
            [None if value is None else _json(value) for value in values.to_pylist()], pa.string()
        )
    texts = values.cast(pa.string()).fill_null("")
    must_quote = pc.match_substring_regex(texts, r'^"|[\t\r\n]')
    if not pc.any(must_quote).as_py():
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(must_quote, quoted, texts)


def _json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=str)
    except ValueError:
        return _json(_finite(value))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
