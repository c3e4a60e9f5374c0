"""Inputs whose rows are single texts, not pairs."""

import re

import pyarrow as pa

from stslib.corpus.detection.sentences import find_sentences, names_sentences
from stslib.corpus.formats.delimited.reader import Delimited, form_of
from stslib.corpus.formats.delimited.sniff import Sniffed, sniff
from stslib.corpus.reader import QUOTINGS, ReadOptions, TextOptions
from stslib.corpus.sources.records import dialect_of, sample_rows
from stslib.corpus.sources.splitter import CSV, MINIMAL, NONE
from stslib.corpus.sources.streams import Stream

_NO_DELIMITER = "\x1f"  # the splitter reads quotes only where there are fields


def reader(stream: Stream, head: bytes, options: ReadOptions) -> Delimited | None:
    """A reader of one text a line. None if pairs are wanted, or there are several columns."""
    if not isinstance(options, TextOptions):
        return None
    name = stream.source.base_name
    top = 3 * head.startswith(b"\xef\xbb\xbf")
    is_csv = stream.sheet is None and bool(re.search(r"\.csv\b", name.lower()))
    usual = CSV if is_csv else MINIMAL if re.search(r"\.tsv\b", name.lower()) else NONE
    quoting = QUOTINGS.index(options.quoting) if options.quoting else usual
    rows = sample_rows(head[top:], _NO_DELIMITER, quoting, 200, stream.fallback or "latin-1")
    rows = rows[options.skip_rows or 0 :]
    first = rows[0][1][0].strip() if rows else ""
    is_named = not re.search(r"[\t,;|]", first) and names_sentences([first], options.sentences)
    if options.layout != "lines" and (options.delimiter or not is_named):
        sniffed = sniff(head, options, name, stream.fallback)
        # In a plain text file, commas and semicolons are taken to be the sentences' own.
        is_plain = sniffed.header is None and sniffed.delimiter in ",;" and not is_csv
        if sniffed.delimiter and (options.delimiter or not is_plain):
            return None
    has_header = (
        (is_named and options.layout != "lines") if options.header is None else options.header
    )
    if not (has_header or is_csv or options.quoting):
        quoting = NONE  # nothing says that a table's writer put those quotes there
    column = first if has_header else "text"
    data = rows[has_header:]
    sample = {column: [cells[0] for _, cells in data]}
    described = ["one text a row" if quoting else "one text a line", *stream.description(head)]
    top = top + data[0][0] if data else len(head)
    found = Sniffed("," * is_csv, quoting, [column] if has_header else None, 0, top, [], [])
    return Delimited(
        stream.source,
        ", ".join([*described, "header" if has_header else "no header"]),
        pa.schema([(column, pa.string())]),
        find_sentences(sample, options.sentences, name),
        stream,
        dialect_of(_NO_DELIMITER, quoting, 1, 1, head),
        top,
        has_header,
        form=form_of(stream, head, found, options),
    )
