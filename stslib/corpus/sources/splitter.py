"""The kernel that splits bytes into records and fields.

Each record is judged by itself. It is read with quoting if its quotes are well formed and that
gives the right number of fields. Otherwise its quotes are plain characters, and it is one line.
pyarrow's CSV reader cannot stand in: it gives no byte positions, which order and resume a table's
rows, and it takes a stray quote for the start of a field without complaint.
"""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel

NONE, MINIMAL, SPREADSHEET, CSV = range(4)
LONGEST_SPAN = 1 << 20  # bytes of a record that runs over several lines
_QUOTE, _BACKSLASH, _COMMA, _SPACE, _LF, _CR = b'"\\, \n\r'
_PLAIN = 0
_MALFORMED = -1
_UNFINISHED = -2
_STILL_OPEN = -3


class Dialect(NamedTuple):
    delimiter: np.ndarray  # its bytes; none for whole lines
    quoting: int
    fewest: int  # fields
    most: int
    cr_ends_lines: bool
    keeps_empty_rows: bool
    skips_a_space: bool = False  # after each delimiter


@kernel
def split(data: np.ndarray, is_last: bool, dialect: Dialect, room: int) -> tuple[np.ndarray, ...]:
    """Up to `room` records: their starts and one more, their ends, their field counts, and cells.

    Each record has `most` cells, and none is filled if its count is out of bounds. Last comes
    whether each has a quote that stays open for longer than LONGEST_SPAN.
    """
    starts = np.zeros(room + 1, np.int64)
    ends = np.empty(room, np.int64)
    counts, is_open = np.empty(room, np.int64), np.empty(room, np.bool_)
    offsets = np.zeros(room * dialect.most + 1, np.int64)
    text = np.empty(len(data) + 1, np.uint8)
    start = records = 0
    while start < len(data) and records < room:
        if not dialect.keeps_empty_rows:
            start = _after_blank_lines(data, start, dialect)
            if start == len(data):
                break
        cells = offsets[records * dialect.most : (records + 1) * dialect.most + 1]
        count, end, is_open[records] = _record(data, start, is_last, dialect, text, cells)
        if count == _UNFINISHED:
            break
        is_empty = not dialect.keeps_empty_rows
        for place in range(cells[0], cells[-1]):
            if text[place] > _SPACE:
                is_empty = False
                break
        if not dialect.fewest <= count <= dialect.most:
            cells[1:] = cells[0]
        if not is_empty or count > dialect.most:
            starts[records], ends[records], counts[records] = start, end, count
            records += 1
        while end < len(data) and data[end] == _CR:
            end += 1
            if dialect.cr_ends_lines:
                break
        start = end + (end < len(data) and data[end] == _LF)
    starts[records] = start
    cell_offsets = offsets[: records * dialect.most + 1]
    return (
        starts[: records + 1],
        ends[:records],
        counts[:records],
        cell_offsets,
        text[: cell_offsets[-1]],
        is_open[:records],
    )


@helper
def _after_blank_lines(data: np.ndarray, start: int, dialect: Dialect) -> int:
    """Passes over lines of nothing but spaces and delimiters, at no cost for each column."""
    delimiter = dialect.delimiter[0] if len(dialect.delimiter) == 1 else _SPACE
    for place in range(start, len(data)):
        if data[place] == _LF or (data[place] == _CR and dialect.cr_ends_lines):
            start = place + 1
        elif data[place] > _SPACE and data[place] != delimiter:
            break
    return start


@helper
def _record(
    data: np.ndarray,
    start: int,
    is_last: bool,
    dialect: Dialect,
    text: np.ndarray,
    cells: np.ndarray,
) -> tuple[int, int, bool]:
    """The first reading that fits, or else the plain one."""
    count = 0
    end = 0
    is_open = False
    for attempt in range(2 if dialect.quoting == NONE else 0, 5):
        escape = (_QUOTE, _BACKSLASH, _PLAIN, _PLAIN, _PLAIN)[attempt]
        cr_ends = dialect.cr_ends_lines or attempt == 3  # for a file with mixed line ends
        count, end, quoted, needed = _fields(
            data, start, is_last, dialect, escape, cr_ends, text, cells
        )
        is_open |= count == _STILL_OPEN and attempt == 0
        if count == _UNFINISHED or not len(dialect.delimiter):
            break
        if not dialect.fewest <= count <= dialect.most:
            continue
        if not quoted or dialect.quoting == CSV:
            break
        if needed and not _swallows_rows(data, start, end, dialect):
            break
    return count, end, is_open


@helper
def _fields(
    data: np.ndarray,
    at: int,
    is_last: bool,
    dialect: Dialect,
    escape: int,
    cr_ends: bool,
    text: np.ndarray,
    cells: np.ndarray,
) -> tuple[int, int, bool, bool]:
    """Copies one record's fields. Also: whether any was quoted, and whether any had to be."""
    delimiter = dialect.delimiter
    size = len(data)
    limit = at + LONGEST_SPAN
    first = delimiter[0] if len(delimiter) else _LF
    filled = cells[0]
    count = 0
    quoted = False
    needed = False
    for field in range(size + 1):
        at += dialect.skips_a_space and field > 0 and at < size and data[at] == _SPACE
        opening = at + (dialect.quoting == CSV and at + 1 < size and data[at] == _SPACE)
        is_quoted = escape != _PLAIN and opening < size and data[opening] == _QUOTE
        begun = filled
        if is_quoted:
            at = opening + 1
            quoted = True
            while at < size:
                byte = data[at]
                if (
                    byte == escape
                    and at + 1 < size
                    and (data[at + 1] == _QUOTE or data[at + 1] == escape)
                ):
                    at = at + 1
                    needed = True
                elif byte == _QUOTE:
                    break
                elif byte in (_LF, _CR) or byte == first:
                    if at > limit and byte != first:
                        return _STILL_OPEN, at, quoted, needed
                    needed = True
                needed |= byte == _COMMA and dialect.quoting == SPREADSHEET
                text[filled] = data[at]
                filled = filled + 1
                at = at + 1
            if at == size:
                return _MALFORMED if is_last else _UNFINISHED, at, quoted, needed
            at = at + 1
            needed = needed or filled == begun
        closed_at = at
        ends_line = True
        while at < size:
            copied = _copy_ordinary(data, at, first, text, filled)
            at, filled = at + copied, filled + copied
            if at == size:
                break
            byte = data[at]
            if byte == _LF or (byte == _CR and (cr_ends or _only_line_end_follows(data, at))):
                break
            if byte == first and _is_at(data, at, delimiter):
                ends_line = False
                break
            text[filled] = byte
            filled = filled + 1
            at = at + 1
        if not is_last and at + 2 >= size:
            return _UNFINISHED, at, quoted, needed
        if is_quoted and at != closed_at:
            return _MALFORMED, at, quoted, needed
        if field < dialect.most:
            cells[field + 1] = filled
        if field < dialect.most or filled > begun:  # extra fields that are empty do no harm
            count = field + 1
        if ends_line:
            break
        at += len(delimiter)
    for missing in range(count, dialect.most):
        cells[missing + 1] = filled
    return count, at, quoted, needed


@helper
def _copy_ordinary(data: np.ndarray, at: int, delimiter: int, text: np.ndarray, filled: int) -> int:
    """Up to a byte that might end the field. Most of the time goes here, so places are unsigned."""
    source = np.uint64(at)
    target = np.uint64(filled)
    left = len(data) - at
    for n in range(np.uint64(left)):
        byte = data[source + n]
        if byte == delimiter or byte <= _CR:
            return np.int64(n)  # type: ignore[return-value]
        text[target + n] = byte
    return left


@helper
def _only_line_end_follows(data: np.ndarray, at: int) -> bool:
    after = at + 1 + (at + 1 < len(data) and data[at + 1] == _CR)  # CR CR LF is Windows, twice
    return after == len(data) or data[after] == _LF


@helper
def _is_at(data: np.ndarray, at: int, delimiter: np.ndarray) -> bool:
    matches = at + len(delimiter) <= len(data)
    for place in range(1, len(delimiter) if matches else 0):
        matches &= data[at + place] == delimiter[place]
    return matches


@helper
def _swallows_rows(data: np.ndarray, start: int, end: int, dialect: Dialect) -> bool:
    """Two stray quotes look like one field, but then the lines that hold them are whole rows."""
    first_line = -1
    fields = 1
    for place in range(start, end):
        if data[place] == _LF or data[place] == _CR:
            first_line = fields if first_line < 0 else first_line
            fields = 1
        fields += data[place] == dialect.delimiter[0]
    return dialect.most > 1 and first_line >= dialect.fewest and fields >= dialect.fewest
