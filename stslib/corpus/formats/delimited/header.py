"""Finds a delimited file's header, below any title."""

import re
from collections import Counter
from enum import IntEnum
from typing import NamedTuple

from stslib.corpus.detection.columns import plain
from stslib.corpus.detection.sentences import LONGEST_NAME, names_sentences
from stslib.corpus.detection.values import Kind, filled, is_number, kind_of
from stslib.corpus.reader import ReadOptions

TITLE_ROWS = 20
_HEADER_WORDS = set(
    "id index title text body summary sentence question source target label score "
    "name description product company customer address sku".split()
)

Rows = list[list[str]]


class Header(NamedTuple):
    names: list[str] | None
    titles: int  # rows above it
    doubts: list[str]


class _Evidence(IntEnum):
    NONE, WEAK, STRONG = range(3)


def usual_width(rows: Rows) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (width > 1, counts[width], -width), default=0)


def find_header(rows: Rows, options: ReadOptions) -> Header:
    if options.header is False or not rows:
        return Header(None, 0, [])
    if options.header and options.skip_rows is not None:
        return Header(_with_row_names(rows[0], rows[1:]), 0, [])
    width = usual_width(rows)
    doubts = list[str]()
    for number, given in enumerate(rows[:TITLE_ROWS]):
        below = rows[number + 1 :]
        row = _with_row_names(given, below)
        if names_sentences(row, options.sentences):
            return Header(row, number, doubts)
        if len(row) < width or len(filled(row)) < 2:
            continue
        if _is_title(row, below, options):
            if len(filled(row)) == len(row):
                doubts.append(f"a title: {_quoted(row)}. If it is data, add --no-header")
            continue
        evidence = _Evidence.STRONG if options.header else _evidence(row, below)
        if evidence is _Evidence.WEAK:
            doubts.append(f"its header: {_quoted(given)}. If it is data, add --no-header")
        return Header(row, number, doubts) if evidence else Header(None, 0, [])
    return Header(rows[0] if options.header else None, 0, [])


def _with_row_names(row: list[str], below: Rows) -> list[str]:
    """R writes a name for each row, and none for that column."""
    longer = [cells for cells in below if len(cells) == len(row) + 1 and cells[-1].strip()]
    names = [cells[0] for cells in longer]
    are_names = len(set(names)) == len(names) and kind_of(names) is not Kind.PROSE
    if len(longer) <= 0.8 * len(below) or len(filled(row)) < max(len(row), 2) or not are_names:
        return row
    # It may be the last column that lacks a name.
    over_text = [
        name
        for n, name in enumerate(row, 1)
        if kind_of([cells[n] for cells in longer]) is not Kind.OTHER
    ]
    fits = plain(row[0]) not in ("id", "index") and (
        names_sentences(over_text, ()) or not names_sentences(row, ())
    )
    return ["", *row] if fits else row


def _is_title(row: list[str], below: Rows, options: ReadOptions) -> bool:
    """Whether a row that is as wide as the table is a title above it."""
    has_gaps = len(filled(row)) < len(row)
    if any(names_sentences(cells, options.sentences, not has_gaps) for cells in below[:2]):
        return True
    if options.header or not below or _evidence(row, below):
        return False
    is_data = is_number(row[-1]) or sum(kind_of([cell]) is Kind.PROSE for cell in row) > 1
    return not is_data and _evidence(below[0], below[1:]) is _Evidence.STRONG


def _evidence(row: list[str], below: Rows) -> _Evidence:
    """The signs of a header: each cell could name its column, and some are unlike its values."""
    columns = [
        (name.strip(), [cells[n] for cells in below if len(cells) > n and cells[n].strip()])
        for n, name in enumerate(row)
        if name.strip()
    ]
    # A table of figures may have a column for each year.
    years = [int(name) for name, _ in columns if re.fullmatch(r"(19|20)\d\d", name)]
    has_years = len(years) > 1 and years == list(range(years[0], years[0] + len(years)))
    if not all(
        _may_name(name, values) or (has_years and name in map(str, years))
        for name, values in columns
    ):
        return _Evidence.NONE
    for name, values in columns:
        is_known = plain(name) in _HEADER_WORDS or re.fullmatch(r"[A-Za-z]+(_[A-Za-z]+)+", name)
        if is_known or (values and all(map(is_number, values))):
            return _Evidence.STRONG
    # "Verdict" above Yes and No: then a name of two words will do above the sentences.
    heads_choices = any(
        len(values) >= 10 * len(set(values)) > 0 and name not in values for name, values in columns
    )
    above_sentences = [
        len(name.split())
        for name, values in columns
        if min((len(value.split()) for value in values), default=0) > 2
    ]
    above_codes = any(
        name.isalpha() and len(values) > 2 and all(re.fullmatch(r"\S*\d\S*", v) for v in values)
        for name, values in columns
    )
    is_short = len(above_sentences) > 1 and max(above_sentences) <= 1 + heads_choices
    return _Evidence.WEAK if is_short or above_codes else _Evidence.NONE


def _may_name(name: str, values: list[str]) -> bool:
    """A question may head a column of labels, but above sentences it is one of them."""
    if is_number(name):
        return False
    if sum(" " not in value.strip() for value in values) > len(values) / 2:
        return len(name.split()) <= LONGEST_NAME
    return len(name.split()) <= 4 and not name.endswith((".", "!", "?"))


def _quoted(row: list[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in row[:8])
