"""Works out a delimited file's delimiter, quoting and header from its first rows."""

import re
from typing import NamedTuple

from stslib.corpus.detection.sentences import names_sentences
from stslib.corpus.formats.delimited.header import TITLE_ROWS, find_header, usual_width
from stslib.corpus.reader import QUOTINGS, ReadOptions
from stslib.corpus.sources.records import sample_rows
from stslib.corpus.sources.splitter import CSV, MINIMAL, NONE, SPREADSHEET

PPDB = " ||| "
_DELIMITERS = ("\t", ";", "|", ",")  # in order of preference
_SAMPLED = 200
_QUOTING_SAMPLE = 1 << 16


class Sniffed(NamedTuple):
    delimiter: str  # empty if there is one column
    quoting: int
    header: list[str] | None
    titles: int  # rows above the header
    top: int  # where the rows of data begin
    rows: list[list[str]]
    doubts: list[str]  # guesses that the user should check


def sniff(head: bytes, options: ReadOptions, name: str, fallback: str | None) -> Sniffed:
    mark = re.match(rb'(\xef\xbb\xbf)*("?sep=(.)"?[\r\n]+)?', head)
    assert mark
    stated = options.delimiter or (mark[3] or b"").decode("latin-1")
    body = head[mark.end() :]
    delimiter = stated or _delimiter(body, options, name)
    if not delimiter:
        return Sniffed("", NONE, None, 0, mark.end(), [], [])
    quoting = QUOTINGS.index(options.quoting) if options.quoting else _quoting(body, delimiter)
    rows = sample_rows(body, delimiter, quoting, _SAMPLED, fallback or "latin-1")
    skipped = options.skip_rows or 0
    header, above, doubts = find_header([cells for _, cells in rows[skipped:]], options)
    data = rows[skipped + above + (header is not None) :]
    top = mark.end() + (data[0][0] if data else len(body))
    return Sniffed(
        delimiter, quoting, header, skipped + above, top, [cells for _, cells in data], doubts
    )


def _delimiter(body: bytes, options: ReadOptions, name: str) -> str:
    """The one that gives a known header, or else the most even rows."""
    if PPDB.encode() in body.lstrip().partition(b"\n")[0] and b"\t" not in body:
        return PPDB
    fits = {}
    for delimiter in (found for found in _DELIMITERS if found.encode() in body):
        rows = [
            cells for _, cells in sample_rows(body, delimiter, _quoting(body, delimiter), _SAMPLED)
        ]
        if any(names_sentences(cells, options.sentences) for cells in rows[:TITLE_ROWS]):
            return delimiter
        width = usual_width(rows)
        later = [cell for cells in rows for cell in cells[1:]]
        is_prose = sum(cell.startswith(" ") for cell in later) > len(later) / 2
        if delimiter == "\t":
            fits[delimiter] = 1.5 * sum(len(cells) > 1 for cells in rows) / max(len(rows), 1)
        elif width > 1 and (not is_prose or ".csv" in name.lower()):
            fits[delimiter] = sum(len(cells) == width for cells in rows) / len(rows) - is_prose / 4
    best = max(fits.values(), default=0)
    return next((found for found, fit in fits.items() if fit >= max(best - 0.1, 0.4)), "")


def _quoting(body: bytes, delimiter: str) -> int:
    """How a file quotes. In a TSV, a quoted field may just be a sentence in quotes."""
    if delimiter in (",", ";", PPDB):
        return NONE if delimiter == PPDB else CSV
    sample = body[:_QUOTING_SAMPLE]
    edge = re.escape(delimiter.encode())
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
