"""Reads any byte range of a text input as batches of records."""

import contextlib
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.columns import MOST_COLUMNS
from stslib.corpus.errors import BAD_BYTES, WRONG_WIDTH
from stslib.corpus.sources.splitter import LONGEST_SPAN, NONE, Dialect, split
from stslib.corpus.sources.streams import LONGEST_ROW, WINDOWS, Stream, row_too_long

_NOT_WINDOWS = re.compile(rb"[\x81\x8d\x8f\x90\x9d\xfe\xff]|\xc3[\x80-\xbf]|\xe2\x80")
_CELLS = 1 << 17  # in a batch


class Records(NamedTuple):
    positions: np.ndarray
    columns: list[pa.Array]  # null in a broken record
    raw: pa.Array  # null in a sound one
    errors: pa.Array
    open_quotes: pa.Array
    verbatim: pa.Array  # null unless it was asked for


def dialect_of(
    delimiter: str,
    quoting: int,
    fewest: int,
    most: int,
    head: bytes,
    keeps_empty_rows: bool = False,
) -> Dialect:
    cr_ends_lines = head.count(b"\r") > 2 * head.count(b"\n")
    marks = np.array(list(delimiter.encode()), np.uint8)
    return Dialect(marks, quoting, fewest, most, cr_ends_lines, keeps_empty_rows)


def whole_lines(head: bytes, keeps_empty_rows: bool = False) -> Dialect:
    return dialect_of("", NONE, 1, 1, head, keeps_empty_rows)


def sample_rows(
    head: bytes, delimiter: str, quoting: int, count: int, fallback: str = "latin-1"
) -> list[tuple[int, list[str]]]:
    """The first records with their positions, however many fields each has."""
    lines = head[: 1 << 16].splitlines()[:20]
    most = max((line.count(delimiter.encode()) for line in lines), default=0)
    widest = 64 + min(most, MOST_COLUMNS)
    data = np.frombuffer(bytearray(head), np.uint8)
    dialect = dialect_of(delimiter, quoting, 1, widest, head)
    starts, _, counts, offsets, text, _ = split(data, True, dialect, count)
    content = text.tobytes()
    bounds = offsets.tolist()
    rows = []
    for number, (start, fields) in enumerate(zip(starts.tolist(), counts.tolist(), strict=False)):
        first = number * widest
        cells = [
            content[bounds[n] : bounds[n + 1]] for n in range(first, first + min(fields, widest))
        ]
        rows.append(
            (start, [cell.decode(_encoding(cell, fallback) or "latin-1") for cell in cells])
        )
    return rows


def read_records(
    stream: Stream,
    dialect: Dialect,
    top: int,
    start: int = 0,
    stop: int | None = None,
    verbatim: bool = False,
) -> Iterator[Records]:
    """The records that start within the range. `top` is where the first of all starts.

    To find its first record, a range is read from further back than a quoted field can reach.
    It then checks that the next range will begin where this one ended.
    """
    for data, base, found in _split(stream, dialect, _run_up(dialect, top, start)):
        positions = base + found[0][:-1]
        first, last = np.searchsorted(positions, [start, np.inf if stop is None else stop])
        if first < last:
            records = _decode(data, found, dialect, base, stream.fallback, slice(first, last))
            if verbatim:
                lines = _lines(data, found[0][first:last], found[1][first:last])
                records = records._replace(verbatim=lines)
            yield records
        if stop is not None and last < len(positions):
            may_differ = dialect.quoting != NONE
            if may_differ and positions[last] != _first_record(stream, dialect, top, stop):
                raise StsError(
                    f"cannot tell where rows begin near byte {stop:,} of {stream.source.name}.\n"
                    "Set --quoting, or gzip the file so that it is read from the top."
                )
            return


def _decode(
    data: np.ndarray,
    found: tuple[np.ndarray, ...],
    dialect: Dialect,
    base: int,
    fallback: str | None,
    rows: slice,
) -> Records:
    starts, ends, counts, offsets, text, is_open = found
    width = dialect.most
    cells = pa.LargeBinaryArray.from_buffers(
        pa.large_binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(text)]
    )
    numbers = np.arange(len(ends))[rows]
    is_broken = (counts[rows] < dialect.fewest) | (counts[rows] > width)
    columns = [
        cells.take(pa.array(numbers * width + n, mask=is_broken | (counts[rows] <= n)))
        for n in range(width)
    ]
    raw: list[str | None] = [None] * len(numbers)
    errors: list[str | None] = [None] * len(numbers)

    def set_aside(row: int, reason: str) -> None:
        line = data[starts[numbers[row]] : ends[numbers[row]]].tobytes()
        raw[row] = line.decode(_encoding(line, fallback) or "utf-8", "backslashreplace")
        errors[row] = reason

    for row in np.flatnonzero(is_broken).tolist():
        set_aside(row, WRONG_WIDTH)
    try:
        texts = [column.cast(pa.string()) for column in columns]
    except pa.ArrowInvalid:
        values = [column.to_pylist() for column in columns]
        for row, fields in enumerate(zip(*values, strict=True)):
            encoding = _encoding(b"\t".join(filter(None, fields)), fallback)
            if encoding is None:
                set_aside(row, BAD_BYTES)
            for column, value in zip(values, fields, strict=True):
                column[row] = value.decode(encoding) if encoding and value is not None else None
        texts = [pa.array(column, pa.string()) for column in values]
    notes = pa.array(raw, pa.string()), pa.array(errors, pa.string()), pa.array(is_open[rows])
    return Records(base + starts[numbers], texts, *notes, pa.nulls(len(numbers), pa.binary()))


def _lines(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    bounds = pa.py_buffer(np.column_stack([starts, ends]).ravel())
    with_gaps = pa.Array.from_buffers(
        pa.large_binary(), 2 * len(starts) - 1, [None, bounds, pa.py_buffer(data)]
    )
    return with_gaps.take(2 * np.arange(len(starts))).cast(pa.binary())


def _encoding(line: bytes, fallback: str | None) -> str | None:
    """A line's encoding. None if it has neither, or is more likely damaged UTF-8."""
    for encoding in ("utf-8", fallback):
        if encoding and not (encoding == WINDOWS and _NOT_WINDOWS.search(line)):
            with contextlib.suppress(UnicodeDecodeError):
                line.decode(encoding)
                return encoding
    return None


def _run_up(dialect: Dialect, top: int, start: int) -> int:
    return max(top, start - (1 if dialect.quoting == NONE else LONGEST_SPAN + (1 << 16)))


def _first_record(stream: Stream, dialect: Dialect, top: int, start: int) -> int:
    batches = _split(stream, dialect, _run_up(dialect, top, start))
    later = (base + found[0][:-1][base + found[0][:-1] >= start] for _, base, found in batches)
    return next((int(positions[0]) for positions in later if len(positions)), -1)


def _split(
    stream: Stream, dialect: Dialect, base: int
) -> Iterator[tuple[np.ndarray, int, tuple[np.ndarray, ...]]]:
    pending = bytearray()
    waiting_for = 0
    room = max(1, _CELLS // dialect.most)
    for chunk in chain(stream.chunks(base), [None]):
        pending += chunk or b""
        if chunk is not None and len(pending) < waiting_for:
            continue
        data = np.frombuffer(pending, np.uint8)
        while True:
            found = split(data, chunk is None, dialect, room)
            if len(found[1]):
                if (sizes := found[1] - found[0][:-1]).max() > LONGEST_ROW:
                    raise row_too_long(stream.source, f"byte {base + found[0][sizes.argmax()]:,}")
                yield data, base, found
            data = data[found[0][-1] :]
            base = base + int(found[0][-1])
            if len(found[1]) < room:
                break
        if len(data) > LONGEST_ROW:
            raise row_too_long(stream.source, f"byte {base:,}")
        pending = bytearray(data)
        # So that a huge line is not read again and again.
        waiting_for = min(2 * len(data), LONGEST_ROW + 1)


def is_blank(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(texts.fill_null("")), ""))
