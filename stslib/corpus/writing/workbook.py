"""Writes xlsx."""

import datetime
import math
import re
from typing import IO, Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.reader import Form
from stslib.corpus.writing.cells import as_text

SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_FIELD = re.compile(r'(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r\n|\Z)')  # as `sheet_as_csv` has them


class Workbook:
    """A cell is text, which a spreadsheet never runs or rounds, unless it was read as no text."""

    def __init__(self, file: IO[bytes], names: list[str], form: Form | None) -> None:
        import xlsxwriter

        self._book = xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True})
        self._sheet = self._book.add_worksheet("pairs")
        self._rows = 0
        self._text, self._date, self._time = (
            self._book.add_format({"num_format": shown})
            for shown in ("@", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")
        )
        self._width = len(names)
        self._has_records = form is not None
        for row in _typed_rows(form.preamble) if form else [names]:
            self._write_row(row)
        self._sheet.freeze_panes(self._rows, 0)

    def write(self, rows: pa.Table) -> None:
        if self._has_records:
            cells: Any = _typed_rows(b"\r\n".join(rows["sts_verbatim"].to_pylist()))
        else:
            own = rows.columns[: self._width]
            columns = [c if pa.types.is_floating(c.type) else as_text(c) for c in own]
            cells = zip(*(column.to_pylist() for column in columns), strict=True)
        for row in cells:
            self._write_row(row)

    def close(self) -> None:
        self._book.close()

    def _write_row(self, row: Any) -> None:
        for place, value in enumerate(row):
            at = self._rows, place
            if isinstance(value, datetime.datetime):
                has_time = value.time() != datetime.time()
                self._sheet.write_datetime(*at, value, self._time if has_time else self._date)
            elif isinstance(value, bool | float) and math.isfinite(value):
                self._sheet.write(*at, value)
            elif len(text := "" if value is None else str(value)) > _CELL_CHARACTERS:
                raise StsError(
                    f"row {self._rows:,} has a text over {_CELL_CHARACTERS:,} characters, "
                    "which does not fit in xlsx. Export .csv or .parquet."
                )
            elif text.startswith("<r>"):  # XlsxWriter would take it for its own XML
                self._sheet.write_rich_string(*at, text[0], self._text, text[1:], self._text)
            elif value is not None:
                self._sheet.write_string(*at, text, self._text)
        self._rows += 1


def _typed_rows(records: bytes) -> list[list[Any]]:
    rows: list[list[Any]] = [[]]
    for found in _FIELD.finditer(records.decode()):
        quoted, bare, end = found.groups()
        if found[0]:
            rows[-1].append(_typed(bare) if bare else (quoted or "").replace('""', '"') or None)
            rows += [] if end == "," else [[]]
    return rows[:-1]


def _typed(text: str) -> Any:
    if text in ("TRUE", "FALSE"):
        return text == "TRUE"
    return datetime.datetime.fromisoformat(text) if re.match(r"\d{4}-", text) else float(text)
