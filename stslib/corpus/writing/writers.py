"""Picks the writer for a format."""

from typing import IO, Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from stslib._errors import StsError
from stslib.corpus.reader import Form
from stslib.corpus.writing.delimited import DelimitedWriter, LinesWriter, Verbatim
from stslib.corpus.writing.json import Json
from stslib.corpus.writing.workbook import SHEET_ROWS, Workbook

TEXT_FORMATS = ("tsv", "csv", "jsonl")
FORMATS = (*TEXT_FORMATS, "json", "parquet", "xlsx", "txt")


class Writer(Protocol):
    def write(self, rows: pa.Table) -> None:
        """Writes rows with the schema's columns and then, if they have an origin, sts_verbatim."""

    def close(self) -> dict[str, int] | None:
        """Finishes the file, and gives any counts for the summary."""


class Origin(NamedTuple):
    """The rows have all the columns of files in this form."""

    form: Form
    is_whole: bool  # and no others


def writer_for(
    file: IO[bytes], ending: str, schema: pa.Schema, guard: bool, origin: Origin | None = None
) -> Writer:
    origin = origin if origin and ending in origin.form.endings else None
    form = origin.form if origin and origin.is_whole else None
    if ending == "parquet":
        return _Parquet(file, form.schema if form else schema.remove_metadata())
    if ending in ("json", "jsonl"):
        return Json(file, schema, ending == "json", bool(origin), bool(form))
    if ending == "xlsx":
        return Workbook(file, schema.names, form)
    if form:
        return Verbatim(file, ending, form, guard)
    return (
        LinesWriter(file) if ending == "txt" else DelimitedWriter(file, ending, schema.names, guard)
    )


def check_fits(ending: str, rows: int, names: list[str], origin: Origin | None = None) -> None:
    is_verbatim = origin and origin.is_whole and ending in origin.form.endings
    if ending == "txt" and len(names) > 1 and not is_verbatim:
        raise StsError(
            f"cannot write the columns {', '.join(names)} as txt, which holds one. Export .tsv."
        )
    if ending == "xlsx" and rows >= SHEET_ROWS:
        raise StsError(
            f"{rows:,} rows do not fit in xlsx, which holds {SHEET_ROWS - 1:,}. "
            "Export .csv or .parquet."
        )


class _Parquet:
    def __init__(self, file: IO[bytes], schema: Any) -> None:
        self._schema = schema
        self._writer = pq.ParquetWriter(file, schema)

    def write(self, rows: pa.Table) -> None:
        self._writer.write_table(pa.table(rows.columns[: len(self._schema)], schema=self._schema))

    def close(self) -> None:
        self._writer.close()
