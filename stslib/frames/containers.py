"""The kinds of frame that the Python functions take: pandas', Arrow's, polars' and Hugging Face's.

narwhals lacks the last, and all but pandas hand over Arrow by themselves.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, distinct_names, kept_names
from stslib.corpus.detection.paths import all_text
from stslib.corpus.errors import DEEPEST
from stslib.corpus.types import JSON
from stslib.text.pairs import as_array, as_texts

Names = str | Sequence[str] | None

_SAMPLED = 200  # rows, to tell what the columns hold


def listed(names: Any) -> list[str]:
    """A list of names, from one, several, or None."""
    return [
        str(n) for n in (names if isinstance(names, list | tuple) else [names]) if n is not None
    ]


def library_of(given: Any) -> str:
    return type(given).__module__.partition(".")[0]


def is_frame(given: Any) -> bool:
    return hasattr(given, "columns") or hasattr(given, "column_names")


def as_frame(given: Any) -> Any:
    """A column, a list of texts or a list of dicts becomes a frame."""
    if isinstance(given, pa.Table | pa.RecordBatch):
        return pa.table(given)
    if isinstance(given, Mapping) and library_of(given) == "datasets":
        raise StsError(f"expected one data set, not several. Pick one of: {', '.join(given)}.")
    if library_of(given) == "polars" and hasattr(given, "collect"):
        return given.collect()
    if isinstance(given, list) and given and all(isinstance(each, dict) for each in given):
        return pd.DataFrame(given, dtype=object)
    if hasattr(given, "to_frame"):
        return given.to_frame(given.name or "text")
    return given if is_frame(given) else pa.table({"text": as_texts(given)}).to_pandas()


def as_pandas(given: Any) -> Any:
    return _as_arrow(as_frame(given)).to_pandas() if _is_arrow_based(given) else given


def with_index(frame: Any) -> Any:
    """A pandas frame with the named levels of its index as columns. Any other is as it was."""
    levels = frame.index.names if isinstance(frame, pd.DataFrame) else ()
    named = [name for name in levels if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


class Columns(Mapping[str, list[Any]]):
    """A frame's values as Python's, a column at a time. A repeated name is numbered."""

    def __init__(self, frame: Any, rows: int | None = None) -> None:
        if isinstance(frame, pd.DataFrame):
            names = list(map(str, frame.columns))
            columns = [cells for _, cells in frame.iloc[:rows].items()]
        else:
            table = _as_arrow(frame)[:rows]
            names, columns = table.column_names, table.columns
        if len(set(names)) < len(names):
            names = distinct_names(names)
        self.cells = dict(zip(names, columns, strict=True))

    def __getitem__(self, name: str) -> list[Any]:
        cells = self.cells[name]
        return list(map(_plain, cells) if isinstance(cells, pd.Series) else cells.to_pylist())

    def __contains__(self, name: object) -> bool:
        return name in self.cells

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)


def sample_of(frame: Any) -> Columns:
    return Columns(frame, _SAMPLED)


def as_batch(frame: Any, names: Iterable[str] | None = None) -> pa.RecordBatch:
    """These columns, or all, as the jobs take them. Python's objects become JSON, as in a file."""
    cells = Columns(frame).cells
    fields = []
    columns = []
    for name in cells if names is None else names:
        column, is_json = _as_array(cells[name])
        fields.append(pa.field(name, column.type, True, JSON if is_json else None))
        columns.append(column)
    return pa.record_batch(columns, schema=pa.schema(fields))


def _as_array(cells: Any) -> tuple[pa.Array, bool]:
    if not isinstance(cells, pd.Series) or cells.dtype != object:
        return as_array(cells), False
    if pd.api.types.infer_dtype(cells) in ("string", "empty"):
        return as_texts(cells), False
    if pd.api.types.infer_dtype(cells) in ("bytes", "date", "datetime"):
        return as_array(cells), False
    values = map(_plain, cells)
    spelt = [v if isinstance(v, str | None) else json.dumps(v, default=str) for v in values]
    return as_texts(spelt), True


def taken(
    frame: Any, rows: np.ndarray, added: pa.Table | None = None, renames_all: bool = True
) -> Any:
    """These rows, in the frame's own kind. Beside added columns, its sts_x is sts_previous_x.

    Unless `renames_all`, only the columns whose names are added are renamed.
    """
    library = library_of(frame)
    names = list(Columns(frame, 0))
    kept = zip(names, kept_names(names, Naming.BESIDE_SCORES), strict=True)
    new = {} if added is None else dict(zip(added.column_names, added.columns, strict=True))
    renamed = {
        old: name
        for old, name in kept
        if old in new or (added is not None and renames_all and old != name)
    }
    if library == "polars":
        some = frame[rows].rename(renamed)
        return some.hstack(like(frame, added)) if added is not None and new else some
    if library == "pyarrow":
        some = frame.take(rows).rename_columns([renamed.get(name, name) for name in names])
        return _with_columns(some, new)
    if library == "datasets":
        some = frame.select(rows).rename_columns(renamed)
        return like(frame, pa.table(Columns(some).cells | new)) if new else some
    return (
        frame.iloc[rows]
        .rename(columns=renamed)
        .assign(**{n: np.asarray(c) for n, c in new.items()})
    )


def beside(frame: Any, other: Any, places: np.ndarray, names: Mapping[str, str]) -> Any:
    """Adds these columns of the other frame's rows, under new names. A place of -1 gives nulls."""
    cells = Columns(other).cells
    if _is_arrow_based(frame):
        wanted = pa.array(places, mask=places < 0)
        columns = {
            new: pa.array(cells[old]) if isinstance(cells[old], pd.Series) else cells[old]
            for old, new in names.items()
        }
        added = pa.table(columns).take(wanted)
        if library_of(frame) == "polars":
            return frame.hstack(like(frame, added))
        return like(
            frame, _with_columns(_as_arrow(frame), dict(zip(columns, added.columns, strict=True)))
        )
    frame = frame.copy(deep=False)
    for old, new in names.items():
        column = (
            cells[old]
            if isinstance(cells[old], pd.Series)
            else cells[old].to_pandas(integer_object_nulls=True)
        )
        if column.dtype.kind in "iub" and (places < 0).any():  # as floats, long ids would change
            column = column.convert_dtypes()
        frame[new] = pd.Series(
            column.array.take(places, allow_fill=True), frame.index, column.dtype
        )
    return frame


def like(given: Any, rows: pa.Table) -> Any:
    if library_of(given) == "polars":
        import polars

        return polars.from_arrow(rows)
    if library_of(given) == "datasets":
        import datasets

        return datasets.Dataset(rows)
    return rows if _is_arrow_based(given) else rows.to_pandas()


def _is_arrow_based(given: Any) -> bool:
    return library_of(given) in ("polars", "datasets") or isinstance(
        given, pa.Table | pa.RecordBatch
    )


def _as_arrow(frame: Any) -> pa.Table:
    if isinstance(frame, pa.Table):
        return frame
    return frame.with_format("arrow")[:] if library_of(frame) == "datasets" else frame.to_arrow()


def _with_columns(rows: pa.Table, added: Mapping[str, Any]) -> pa.Table:
    for name, column in added.items():
        rows = rows.append_column(name, column)
    return rows


def _plain(cell: Any, depth: int = DEEPEST) -> Any:
    """Past the limit of nesting, a value is its text, and a mark that makes it unlike any other."""
    if not depth and isinstance(cell, dict | list | np.ndarray):
        return [all_text(cell), id(cell)]
    if isinstance(cell, dict):
        return {key: _plain(value, depth - 1) for key, value in cell.items()}
    if isinstance(cell, list | np.ndarray):
        return [_plain(item, depth - 1) for item in cell]
    cell = cell.item() if isinstance(cell, np.number | np.bool_) else cell
    return (
        None
        if cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and np.isnan(cell))
        else cell
    )
