"""Which of a set of duplicates survives, by --keep: the row whose rank sorts first."""

import datetime
import math
import re
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.values import is_number

KEEP = re.compile(r"first|longest|(max|min):(.+)")


def ranks_by_length(texts: Sequence[pa.Array]) -> pa.Array:
    lengths = sum(np.asarray(pc.utf8_length(each).fill_null(0), float) for each in texts)
    return _sortable(-np.column_stack([lengths]))


def ranks_by_value(cells: pa.Array, column: str, is_descending: bool) -> pa.Array:
    """Ranks rows by numbers or dates that are given as text. One without a value is last."""
    amounts = (_amount(cell, column) for cell in cells.to_pylist())
    values = np.array(list(map(_as_doubles, amounts))).reshape(-1, 2)
    signed = -values if is_descending else values
    return _sortable(np.where(np.isnan(signed), np.inf, signed))


def _amount(text: str, column: str) -> Decimal:
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+(\.\d+)?", text := text.strip()):
        text = text.replace(",", "")
    if not text or is_number(text):
        return Decimal(text.replace(",", ".") or "nan")
    try:
        moment = datetime.datetime.fromisoformat(text)
    except ValueError:
        raise StsError(
            f"cannot order the rows by {column}, which holds {text[:40]!r}.\n"
            "Name a column of numbers, or of dates written as 2024-03-31."
        ) from None
    return Decimal(moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp())


def _as_doubles(amount: Decimal) -> tuple[float, float]:
    """The nearest double, and what that rounds away. One alone cannot tell long ids apart."""
    nearest = float(amount)
    return nearest, float(amount - Decimal(nearest)) if math.isfinite(nearest) else 0


def _sortable(values: np.ndarray) -> pa.Array:
    """Each row of doubles as bytes that sort as the rows do."""
    bits = (values + 0.0).view(np.int64)  # -0 becomes 0
    ordered = np.where(bits < 0, ~bits, bits ^ np.int64(-(2**63))).astype(">i8")
    kind = pa.binary(ordered.itemsize * values.shape[1])
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(ordered.tobytes())])
