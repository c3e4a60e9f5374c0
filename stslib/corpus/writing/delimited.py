"""Writes TSV, CSV and plain lines."""

import codecs
import logging
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.values import NUMBER
from stslib.corpus.reader import Form
from stslib.corpus.writing.cells import as_text

log = logging.getLogger(__name__)

_RUNNABLE = r"^(\s*[=+\-@]|[\t\r])"


class _Fields:
    """A field is quoted only if it must be to read back the same. A null is an empty field."""

    def __init__(self, file: IO[bytes], delimiter: str, guards: bool) -> None:
        self._file = file
        self._delimiter = delimiter
        self._guards = guards
        self._runnable = 0
        self._must_quote = r'^"|[\t\r\n]' if delimiter == "\t" else rf'["{delimiter}\r\n]'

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

    def _lines(self, columns: list[pa.ChunkedArray]) -> list[str]:
        fields = map(self._field, columns)
        return list(pc.binary_join_element_wise(*fields, self._delimiter).to_pylist())

    def _field(self, values: pa.ChunkedArray) -> pa.ChunkedArray:
        texts = as_text(values).fill_null("")
        if count := int((runs := _would_run(texts)).sum()):
            self._runnable += count
            if self._guards:
                texts = pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)
        must_quote = pc.match_substring_regex(texts, self._must_quote)
        if not pc.any(must_quote).as_py():
            return texts
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        return pc.if_else(must_quote, quoted, texts)


class DelimitedWriter(_Fields):
    def __init__(self, file: IO[bytes], ending: str, names: list[str], guard: bool) -> None:
        super().__init__(file, "\t" if ending == "tsv" else ",", guard and ending == "csv")
        self._width = len(names)
        self.write(pa.table([[name] for name in names], names))

    def write(self, rows: pa.Table) -> None:
        if len(rows):
            self._file.write("\n".join(self._lines(rows.columns[: self._width])).encode() + b"\n")


class Verbatim(_Fields):
    """Each record as it was read, in its file's own encoding, unless a cell needs the guard."""

    def __init__(self, file: IO[bytes], ending: str, form: Form, guard: bool) -> None:
        super().__init__(file, form.delimiter or ",", guard and ending == "csv")
        self._form = form
        self._is_table = ending != "txt"
        self._encoder = codecs.getincrementalencoder(form.encoding)("replace")
        self._put(form.preamble)

    def write(self, rows: pa.Table) -> None:
        *columns, records = rows.columns
        lines = records.to_pylist()
        runs = (_would_run(as_text(column).fill_null("")) for column in columns)
        if self._is_table and len(risky := np.flatnonzero(np.any(list(runs), axis=0))):
            again = self._lines([column.take(risky) for column in columns])
            encoding = "utf-8" if self._form.is_recoded else self._form.encoding
            for row, line in zip(risky, again, strict=True) if self._guards else ():
                lines[row] = line.encode(encoding if _fits(line, encoding) else "utf-8")
        self._put(self._form.line_end.join([*lines, b""]))

    def _put(self, data: bytes) -> None:
        is_recoded = self._form.is_recoded
        self._file.write(
            self._encoder.encode(data.decode(errors="replace")) if is_recoded else data
        )


class LinesWriter:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, rows: pa.Table) -> None:
        texts = as_text(rows.column(0)).fill_null("")
        if pc.any(pc.match_substring_regex(texts, r"[\r\n]")).as_py():
            raise StsError("a text has a line break, so it does not fit in .txt. Export .jsonl.")
        self._file.write("".join(f"{text}\n" for text in texts.to_pylist()).encode())

    def close(self) -> None:
        pass


def _would_run(texts: pa.ChunkedArray) -> np.ndarray:
    """A number with a sign would not, however its thousands are marked."""
    if (runs := np.asarray(pc.match_substring_regex(texts, _RUNNABLE))).any():
        return np.asarray(
            runs & ~np.asarray(pc.match_substring_regex(texts, rf"{NUMBER}|^[-+]\d[\d.,' ]*$"))
        )
    return runs


def _fits(text: str, encoding: str) -> bool:
    return text.encode(encoding, "ignore").decode(encoding) == text
