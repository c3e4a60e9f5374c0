"""TSV and CSV files, and the corpora that come in them without a header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from stslib.corpus.detection.columns import check_width, corpus_named_by, distinct_names
from stslib.corpus.detection.sentences import PAIR, by_values, find_sentences, one_column
from stslib.corpus.detection.values import is_number
from stslib.corpus.formats.delimited.header import usual_width
from stslib.corpus.formats.delimited.sniff import PPDB, Sniffed, sniff
from stslib.corpus.reader import QUOTINGS, Form, Reader, ReadOptions
from stslib.corpus.sources.records import Records, dialect_of, is_blank, read_records
from stslib.corpus.sources.splitter import Dialect
from stslib.corpus.sources.streams import Stream

_SEPARATED = {
    "\t": "TSV",
    ",": "CSV",
    ";": "CSV with semicolons",
    "|": "CSV with pipes",
    PPDB: "||| fields",
}
# By layout: its name, its columns, and the fewest and most fields in a row.
_HEADERLESS = {
    "stsb": (
        "STS Benchmark",
        ["genre", "file", "year", "id", "score", *PAIR, "source1", "source2"],
        7,
        9,
    ),
    "ppdb": ("PPDB", ["constituent", *PAIR, "features", "alignment", "entailment"], 5, 6),
    "parabank": ("ParaBank 2", ["score", *PAIR], 3, 7),
    "opusparcus": (
        "Opusparcus",
        ["id", *PAIR, "pmi", "back_translations", "languages", "edit_distance"],
        7,
        7,
    ),
    "scored": ("ParaNMT or STS Benchmark", [*PAIR, "score"], 3, 3),
}


@dataclass
class Delimited(Reader):
    stream: Stream
    dialect: Dialect
    top: int
    has_header: bool

    @property
    def extent(self) -> int | None:
        return self.source.size if self.stream.is_seekable else None

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        for records in read_records(
            self.stream, self.dialect, self.top, start, stop, bool(self.form)
        ):
            if len(records.columns) > len(self.schema):
                records = _one_row_each(records)
            yield self.batch(records.columns, records.positions, *records[2:])

    def place(self, position: int) -> str:
        return self.stream.line_at(position)


def _reader(stream: Stream, head: bytes, sniffed: Sniffed, options: ReadOptions) -> Delimited:
    is_spaced = _has_a_space_after_each_delimiter(sniffed)
    rows = (
        [[cell.removeprefix(" ") for cell in row] for row in sniffed.rows]
        if is_spaced
        else sniffed.rows
    )
    source = stream.source
    if sniffed.header is not None:
        names = distinct_names(_used(sniffed.header, rows))
        corpus = corpus_named_by(names)
        fewest = len(names)
        most = len(names)
    elif known := _HEADERLESS.get(options.layout or _recognise(sniffed, source.base_name)):
        corpus, names, fewest, most = [f"{known[0]} layout"], *known[1:]
    else:
        corpus = []
        fewest = usual_width(rows)
        names = [f"column{number + 1}" for number in range(fewest)]
        most = fewest
    check_width(len(names), source.base_name)
    sample = _sample(rows, names, fewest)
    sentences = find_sentences(sample, options.sentences, source.base_name)
    if sniffed.header is None and not corpus:
        others = [name for name in names if name not in sentences.names]
        numeric = [name for name in others if all(map(is_number, sample[name]))]
        renamed = dict(zip(sentences.names, PAIR, strict=False)) if sentences.has_two else {}
        renamed |= {names[-1]: "score"} if numeric == names[-1:] and sentences.is_pair else {}
        names = [renamed.get(name, name) for name in names]
        sentences = sentences.renamed(renamed)
    return Delimited(
        source,
        ", ".join([*_described(stream, head, sniffed), *corpus]),
        pa.schema((name, pa.string()) for name in names),
        sentences,
        stream,
        dialect_of(sniffed.delimiter, sniffed.quoting, fewest, most, head)._replace(
            skips_a_space=is_spaced
        ),
        sniffed.top,
        sniffed.header is not None,
        warnings=[f"a row of {source.base_name} is taken as {doubt}." for doubt in sniffed.doubts],
        form=form_of(stream, head, sniffed, options) if most <= len(names) else None,
    )


def form_of(stream: Stream, head: bytes, sniffed: Sniffed, options: ReadOptions) -> Form | None:
    if not options.verbatim:
        return None
    by_name = re.findall(r"\.([ct]sv|txt)\b", stream.source.base_name.lower())
    endings = {
        *by_name,
        {"\t": "tsv", ",": "csv", ";": "csv", "": "txt"}.get(sniffed.delimiter, ""),
    }
    is_recoded = stream.encoding not in (None, "utf-8")
    one_byte = None if head.isascii() else stream.fallback
    return Form(
        frozenset(endings if stream.sheet is None else ["xlsx"]),
        sniffed.delimiter,
        stream.encoding or one_byte or "utf-8",
        is_recoded,
        sniffed.header is not None,
        line_end=max(b"\r\n", b"\n", b"\r", key=lambda end: head.count(end) * len(end)),
        preamble=head[: sniffed.top],
    )


def reader(stream: Stream, head: bytes, options: ReadOptions) -> Delimited | None:
    """A reader of TSV or CSV. None if the text has one column."""
    if options.layout == "lines":
        raise one_column(stream.source.base_name)
    sniffed = sniff(head, options, stream.source.base_name, stream.fallback)
    return _reader(stream, head, sniffed, options) if sniffed.delimiter else None


def _has_a_space_after_each_delimiter(sniffed: Sniffed) -> bool:
    """Whether a file is written as "a, b, c". A quoted field has lost its space already."""
    later = [cell for row in [sniffed.header or [], *sniffed.rows] for cell in row[1:] if cell]
    plain = [cell for cell in later if sniffed.delimiter not in cell]
    has_header = all(cell.startswith(" ") for cell in (sniffed.header or [])[1:] if cell)
    return has_header and sum(cell.startswith(" ") for cell in plain) > 0.9 * len(plain)


def _sample(rows: list[list[str]], names: list[str], fewest: int) -> dict[str, list[str]]:
    return {
        name: [row[n] for row in rows if fewest <= len(row) and n < len(row)]
        for n, name in enumerate(names)
    }


def _used(header: list[str], rows: list[list[str]]) -> list[str]:
    """The header without a spreadsheet's empty columns on the right."""
    used = (n + 1 for row in (header, *rows) for n, cell in enumerate(row) if cell.strip())
    return header[: max(used, default=0)]


def _described(stream: Stream, head: bytes, sniffed: Sniffed) -> list[str]:
    kind = _SEPARATED.get(sniffed.delimiter, f"fields split by {sniffed.delimiter!r}")
    parts = [kind, *stream.description(head), f"{QUOTINGS[sniffed.quoting]} quoting"]
    if stream.sheet is not None:
        parts = [f"xlsx sheet {stream.sheet}"]
    if sniffed.titles:
        parts.append(f"{sniffed.titles} title row{'s' * (sniffed.titles > 1)} skipped")
    return [*parts, "no header" if sniffed.header is None else "header"]


def _recognise(sniffed: Sniffed, name: str) -> str:
    """A known corpus, if its sentences are where the file has some."""
    layout = _by_pattern(sniffed, name)
    if layout in ("", "ppdb"):
        return layout
    _, names, fewest, _ = _HEADERLESS[layout]
    sample = _sample(sniffed.rows, names, fewest)
    return layout if len(by_values({side: sample[side] for side in PAIR})) == 2 else ""


def _by_pattern(sniffed: Sniffed, name: str) -> str:
    """Tells a layout by the pattern of numbers (n) and text (t) that most rows have."""
    rows = [row for row in sniffed.rows if row[0].strip()]  # a gap there would shift the rest
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    shapes = ["".join("n" if is_number(cell) else "t" for cell in row) for row in filled]

    def most_are(pattern: str) -> bool:
        return sum(bool(re.fullmatch(pattern, shape)) for shape in shapes) > len(sniffed.rows) / 2

    width = usual_width(sniffed.rows)
    if sniffed.delimiter == PPDB and width in (5, 6):
        return "ppdb"
    if most_are("tt.nntt.{0,2}"):
        return "stsb"
    if most_are("tttnnnn") and width == 7:
        return "opusparcus"
    if most_are("nt{2,6}") and sniffed.delimiter == "\t":
        fractions = sum(bool(re.fullmatch(r"0\.\d+", row[0])) for row in sniffed.rows)
        if fractions > len(shapes) / 2 or "parabank" in name.lower():
            return "parabank"
    return "scored" if most_are("ttn") and width == 3 else ""


def _one_row_each(records: Records) -> Records:
    """ParaBank's reference with each of its paraphrases. A row with none still gives one."""
    score, reference, *paraphrases = records.columns
    present = np.column_stack([~is_blank(column) for column in paraphrases])
    present[:, 0] |= ~present.any(axis=1)
    rows, which = np.nonzero(present)
    chosen = pa.concat_arrays(paraphrases).take(which * len(score) + rows)
    columns = [score.take(rows), reference.take(rows), chosen]
    return Records(records.positions[rows] + which, columns, *(n.take(rows) for n in records[2:]))
