"""Works out a delimited file's delimiter, quoting and header from its first rows."""

import re
from collections import Counter
from typing import NamedTuple

from stslib.corpus.columns import LONGEST_NAME, is_number, names_sentences, plain
from stslib.corpus.layout import QUOTINGS, ReadOptions
from stslib.corpus.records import sample_rows
from stslib.corpus.splitter import CSV, MINIMAL, NONE, SPREADSHEET

PPDB = " ||| "
_DELIMITERS = ("\t", ";", "|", ",")  # in order of preference
_SAMPLED = 200
_QUOTING_SAMPLE = 1 << 16
_TITLE_ROWS = 20
_HEADER_WORDS = set(
    "id index title text body summary sentence question source target label score".split()
)

Rows = list[tuple[int, list[str]]]


class Sniffed(NamedTuple):
    delimiter: str  # empty if there is one column
    quoting: int
    header: list[str] | None
    titles: int  # rows above the header
    top: int  # where the rows of data begin
    rows: list[list[str]]


def sniff(head: bytes, options: ReadOptions, name: str) -> Sniffed:
    mark = re.match(rb'(\xef\xbb\xbf)*("?sep=(.)"?[\r\n]+)?', head)
    assert mark
    stated = options.delimiter or (mark[3] or b"").decode("latin-1")
    body = head[mark.end() :]
    delimiter = stated or _delimiter(body, options, name)
    if not delimiter:
        return Sniffed("", NONE, None, 0, mark.end(), [])
    quoting = QUOTINGS.index(options.quoting) if options.quoting else _quoting(body, delimiter)
    rows = sample_rows(body, delimiter, quoting, _SAMPLED)
    titles = options.skip_rows or 0
    found = _header_row(rows[titles:], options)
    header = None if found is None else rows[titles + found][1]
    titles += found or 0
    data = rows[titles + (header is not None) :]
    top = data[0][0] if data else len(body)
    return Sniffed(
        delimiter, quoting, header, titles, mark.end() + top, [cells for _, cells in data]
    )


def usual_width(rows: list[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (width > 1, counts[width], -width), default=0)


def _delimiter(body: bytes, options: ReadOptions, name: str) -> str:
    """The one that gives a known header, or else the most even rows."""
    if PPDB.encode() in body.partition(b"\n")[0] and b"\t" not in body:
        return PPDB
    fits = {}
    for delimiter in (found for found in _DELIMITERS if found.encode() in body):
        rows = [
            cells for _, cells in sample_rows(body, delimiter, _quoting(body, delimiter), _SAMPLED)
        ]
        if any(names_sentences(cells, options.a, options.b) for cells in rows[:_TITLE_ROWS]):
            return delimiter
        width, later = usual_width(rows), [cell for cells in rows for cell in cells[1:]]
        is_prose = sum(cell.startswith(" ") for cell in later) > len(later) / 2
        if delimiter == "\t":
            fits[delimiter] = 1.5 * sum(len(cells) > 1 for cells in rows) / max(len(rows), 1)
        elif width > 1 and (not is_prose or ".csv" in name.lower()):
            fits[delimiter] = sum(len(cells) == width for cells in rows) / len(rows) - is_prose / 4
    best = max(fits.values(), default=0)
    return next((found for found, fit in fits.items() if fit >= max(best - 0.1, 0.4)), "")


def _quoting(body: bytes, delimiter: str) -> int:
    """In a TSV, a quoted field may be a sentence in quotes, unless the file's writer quoted it."""
    if delimiter in (",", ";", PPDB):
        return NONE if delimiter == PPDB else CSV
    sample, edge = body[:_QUOTING_SAMPLE], re.escape(delimiter.encode())
    closing = rb'(?:"(?![^%s\r\n])|\Z)' % edge  # the sample may end inside a field
    field = re.compile(rb'(?<![^%s\r\n])"(?:[^"]|"")*+%s' % (edge, closing))
    unquoted = field.sub(b"", sample)
    first, *others = sample.splitlines() or [b""]
    starts_quoted = any(
        found[0].count(b'"') > 1 for line in [first, *others[:1]] for found in field.finditer(line)
    )
    if starts_quoted and not re.search(rb'"| ', unquoted):
        return CSV
    return MINIMAL if re.search(rb'"|\D,|,\D', unquoted) else SPREADSHEET


def _header_row(rows: Rows, options: ReadOptions) -> int | None:
    cells = [found for _, found in rows]
    if options.header is False or not cells:
        return None
    if options.header and options.skip_rows is not None:
        return 0
    width = usual_width(cells)
    for number, row in enumerate(cells[:_TITLE_ROWS]):
        if names_sentences(row, options.a, options.b):
            return number
        if len(row) >= width and sum(bool(cell.strip()) for cell in row) > 1:
            is_titled = any(
                names_sentences(below, options.a, options.b) for below in cells[number + 1 : 3]
            )
            if not (is_titled and sum(bool(cell.strip()) for cell in row) < len(row)):
                is_header = options.header or _looks_like_header(row, cells[number + 1 :])
                return number if is_header else None
    return 0 if options.header else None


def _looks_like_header(row: list[str], below: list[list[str]]) -> bool:
    """Every cell could name its column, and some are plainly not values of theirs."""
    columns = [
        (name.strip(), [cells[n] for cells in below if len(cells) > n and cells[n].strip()])
        for n, name in enumerate(row)
        if name.strip()
    ]
    if not all(_may_name(*column) for column in columns):
        return False
    for name, values in columns:
        is_known = plain(name) in _HEADER_WORDS or re.fullmatch(r"[A-Za-z]+(_[A-Za-z]+)+", name)
        if is_known or (values and all(map(is_number, values))):
            return True
    # "Verdict" above Yes and No: then a name of two words will do above the sentences.
    heads_choices = any(
        len(values) >= 10 * len(set(values)) > 0 and name not in values for name, values in columns
    )
    above_sentences = [
        len(name.split())
        for name, values in columns
        if min((len(value.split()) for value in values), default=0) > 2
    ]
    return len(above_sentences) > 1 and max(above_sentences) <= 1 + heads_choices


def _may_name(name: str, values: list[str]) -> bool:
    """A question may head a column of labels, but above sentences it is one of them."""
    if is_number(name):
        return False
    if sum(" " not in value.strip() for value in values) > len(values) / 2:
        return len(name.split()) <= LONGEST_NAME
    return len(name.split()) <= 4 and not name.endswith((".", "!", "?"))
