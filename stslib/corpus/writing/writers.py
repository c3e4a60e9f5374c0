"""Writes rows as TSV, CSV, JSON Lines, Parquet or xlsx."""

import json
import logging
import math
from typing import IO, Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from stslib._errors import StsError
from stslib.corpus.detection.values import NUMBER

log = logging.getLogger(__name__)

TEXT_FORMATS = ("tsv", "csv", "jsonl")
FORMATS = (*TEXT_FORMATS, "parquet", "xlsx", "txt")
_RUNNABLE = r"^(\s*[=+\-@]|[\t\r])"
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_576, 32_767


class Writer(Protocol):
    def write(self, rows: pa.Table) -> None: ...

    def close(self) -> dict[str, int] | None:
        """Finishes the file, and gives any counts for the summary."""


def writer_for(file: IO[bytes], form: str, schema: pa.Schema, guard: bool) -> Writer:
    if form == "parquet":
        return pq.ParquetWriter(file, schema)
    if form == "xlsx":
        return _Workbook(file, schema.names)
    if form == "txt":
        return _Lines(file)
    return _JsonLines(file) if form == "jsonl" else _Delimited(file, form, schema.names, guard)


class _Delimited:
    """A field is quoted only if it must be to read back the same. A null is an empty field."""

    def __init__(self, file: IO[bytes], form: str, names: list[str], guard: bool) -> None:
        self._file, self._delimiter = file, "\t" if form == "tsv" else ","
        self._must_quote = r'^"|[\t\r\n]' if form == "tsv" else r'[",\r\n]'
        self._guards, self._runnable = guard and form == "csv", 0
        self.write(pa.table([[name] for name in names], names))

    def write(self, rows: pa.Table) -> None:
        if len(rows):
            lines = pc.binary_join_element_wise(*map(self._field, rows.columns), self._delimiter)
            self._file.write("\n".join(lines.to_pylist()).encode() + b"\n")

    def close(self) -> dict[str, int]:
        if self._runnable and self._guards:
            log.info(
                "Put ' before %s cells that a spreadsheet would run. --no-guard keeps them exact.",
                f"{self._runnable:,}",
            )
        elif self._runnable:
            log.warning(
                "%s cells start with =, +, - or @, and a spreadsheet would run them. "
                "To open the rows in one, export .xlsx.",
                f"{self._runnable:,}",
            )
        return {"guarded": self._runnable} if self._guards else {}

    def _field(self, values: pa.ChunkedArray) -> pa.ChunkedArray:
        texts = _as_text(values).fill_null("")
        runs = pc.match_substring_regex(texts, _RUNNABLE)
        if pc.any(runs).as_py():
            runs = pc.and_not(runs, pc.match_substring_regex(texts, NUMBER))
            self._runnable += pc.sum(runs).as_py()
            if self._guards:
                texts = pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
        must_quote = pc.match_substring_regex(texts, self._must_quote)
        if not pc.any(must_quote).as_py():
            return texts
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        return pc.if_else(must_quote, quoted, texts)


class _Lines:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, rows: pa.Table) -> None:
        texts = _as_text(rows.column(0)).fill_null("")
        if pc.any(pc.match_substring_regex(texts, r"[\r\n]")).as_py():
            raise StsError("a text has a line break, so it does not fit in .txt. Export .jsonl.")
        self._file.write("".join(f"{text}\n" for text in texts.to_pylist()).encode())

    def close(self) -> None:
        pass


class _JsonLines:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, rows: pa.Table) -> None:
        self._file.write("".join(f"{_json(row)}\n" for row in rows.to_pylist()).encode())

    def close(self) -> None:
        pass


class _Workbook:
    """Every cell is text, which a spreadsheet never runs or rounds, but for fractions."""

    def __init__(self, file: IO[bytes], names: list[str]) -> None:
        import xlsxwriter

        self._book = xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True})
        self._sheet, self._rows = self._book.add_worksheet("pairs"), 0
        self._sheet.freeze_panes(1, 0)
        self._text = self._book.add_format({"num_format": "@"})
        self.write(pa.table([[name] for name in names], names))

    def write(self, rows: pa.Table) -> None:
        columns = [c if pa.types.is_floating(c.type) else _as_text(c) for c in rows.columns]
        for row in zip(*(column.to_pylist() for column in columns), strict=True):
            for place, value in enumerate(row):
                if isinstance(value, float) and math.isfinite(value):
                    self._sheet.write_number(self._rows, place, value)
                elif value is not None and self._sheet.write_string(
                    self._rows, place, str(value), self._text
                ):
                    raise StsError(
                        f"row {self._rows:,} has a text over {_CELL_CHARACTERS:,} characters, "
                        "which does not fit in xlsx. Export .csv or .parquet."
                    )
            self._rows += 1

    def close(self) -> None:
        self._book.close()


def check_fits(form: str, rows: int, names: list[str]) -> None:
    if form == "txt" and len(names) > 1:
        raise StsError(
            f"cannot write the columns {', '.join(names)} as txt, which holds one. Export .tsv."
        )
    if form == "xlsx" and rows >= _SHEET_ROWS:
        raise StsError(
            f"{rows:,} rows do not fit in xlsx, which holds {_SHEET_ROWS - 1:,}. "
            "Export .csv or .parquet, or keep fewer with --top."
        )


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        texts = [None if value is None else _json(value) for value in values.to_pylist()]
        return pa.chunked_array([texts], pa.string())
    return values.cast(pa.string())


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
