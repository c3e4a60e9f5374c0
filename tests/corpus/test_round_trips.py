"""Random tables are written in each format, and must read back the same."""

import bz2
import csv
import gzip
import io
import json
import lzma
from xml.sax.saxutils import escape

import pandas as pd
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from hypothesis import given
from hypothesis import strategies as st

import stslib
from stslib.corpus.inputs import open_here
from stslib.corpus.reader import ReadOptions
from stslib.corpus.writing.writers import FORMATS, writer_for
from tests.corpus.samples import tmx, zipped

HEADER = ["id", "sentence1", "sentence2"]
PIECES = ["word", " ", "é", "€", '"', ",", ";", "|", "\n", "\r\n", "NA", "007", "'", "\\"]
ENDS = st.sampled_from(["\n", "\r\n"])


def tables(pieces):
    cells = st.lists(st.sampled_from(pieces), max_size=6).map("".join)
    return st.lists(st.tuples(cells, cells), min_size=1, max_size=8).map(
        lambda rows: [[f"0{number}", *row] for number, row in enumerate(rows)]
    )


def read_back(path, ranges=((0, None),)):
    (reader,) = open_here([str(path)], ReadOptions())
    rows = [row for span in ranges for batch in reader.read(*span) for row in batch.to_pylist()]
    assert [row["sts_error"] for row in rows] == [None] * len(rows)
    return [[row[name] for name in HEADER] for row in rows]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([HEADER, *rows])
    return text.getvalue()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("readers") / "pairs.txt"


@given(
    tables([*PIECES, "\t"]),
    st.sampled_from(",;"),
    ENDS,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_csv(path, rows, delimiter, end, encoding):
    path.write_bytes(as_csv(rows, delimiter=delimiter, lineterminator=end).encode(encoding))
    assert read_back(path) == rows


@given(
    # A field with both line breaks and delimiters can look exactly like rows with stray quotes.
    st.one_of(
        tables([p for p in PIECES if p != "|"]),
        tables([p for p in [*PIECES, "\t"] if "\n" not in p]),
    ),
    st.sampled_from("\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ENDS,
)
def test_quoted_tsv_and_pipes(path, rows, delimiter, quoting, end):
    path.write_bytes(
        as_csv(rows, delimiter=delimiter, quoting=quoting, lineterminator=end).encode()
    )
    assert read_back(path) == rows


@given(
    tables(['"he said', 'stop"', '"yes" ', " word", "é", "NA"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_tsv_with_bare_quotes(path, rows, end, ends_last_line):
    rows = [
        [cell.replace('""', '" "') for cell in row] for row in rows
    ]  # a doubled quote is an escape
    path.write_bytes((end.join(map("\t".join, [HEADER, *rows])) + end * ends_last_line).encode())
    assert read_back(path) == rows


@given(
    tables([*PIECES, "\t", "🙂", "\u2028"]),
    st.booleans(),
    st.sampled_from(["lines", "array", "indented"]),
)
def test_json(path, rows, ascii_only, form):
    objects = [dict(zip(HEADER, row, strict=True)) for row in rows]
    lines = "".join(json.dumps(row, ensure_ascii=ascii_only) + "\n" for row in objects)
    array = json.dumps(objects, ensure_ascii=ascii_only, indent=2 if form == "indented" else None)
    path.write_bytes((lines if form == "lines" else array).encode())
    assert read_back(path) == rows


@given(tables(PIECES), st.lists(st.integers(1, 200), unique=True).map(sorted))
def test_any_byte_ranges_give_each_row_once(path, rows, cuts):
    path.write_bytes(as_csv(rows).encode())
    assert read_back(path, zip([0, *cuts], [*cuts, None], strict=True)) == rows


@pytest.mark.parametrize("delimiter", ",\t")
def test_a_large_file_of_multiline_fields_reads_the_same_in_ranges_and_packed(tmp_path, delimiter):
    rows = [[str(n), f'first line\n"second", {n}\n', "x" * (n % 90)] for n in range(60_000)]
    content = as_csv(rows, delimiter=delimiter).encode()
    (tmp_path / "plain").write_bytes(content)
    (tmp_path / "packed").write_bytes(gzip.compress(content, 1))
    cuts = list(range(700_001, len(content), 700_001))
    assert read_back(tmp_path / "plain", zip([0, *cuts], [*cuts, None], strict=True)) == rows
    assert read_back(tmp_path / "packed") == rows


def as_table(rows):
    return pa.table(list(map(list, zip(*rows, strict=True))), HEADER)


@given(tables([*PIECES, "🙂"]), st.sampled_from(["columns", "index", "split", "table", "records"]))
def test_whatever_pandas_writes_as_json(path, rows, orient):
    pd.DataFrame(rows, columns=HEADER).to_json(path, orient=orient)
    assert read_back(path) == rows


@given(
    tables([p for p in [*PIECES, "=", "_x000D_"] if p != "\r\n"]),
    st.sampled_from([form for form in FORMATS if form != "txt"]),  # it holds one column
)
def test_whatever_we_write(path, rows, form):
    rows = [[number, f"{a} and a few more words to dilute it", b] for number, a, b in rows]
    with path.open("wb") as file:
        writer = writer_for(file, form, as_table(rows).schema, guard=False)
        writer.write(as_table(rows))
        writer.close()
    assert read_back(path) == rows


@given(tables(PIECES), st.sampled_from(["gzip", "bz2", "xz", "zstd", "zip"]))
def test_packed(path, rows, packing):
    pack = {
        "gzip": gzip.compress,
        "bz2": bz2.compress,
        "xz": lzma.compress,
        "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
        "zip": lambda data: zipped(pairs=data),
    }[packing]
    path.write_bytes(pack(as_csv(rows).encode()))
    assert read_back(path) == rows


@given(tables(PIECES))
def test_delta(tmp_path_factory, rows):
    write_deltalake(folder := tmp_path_factory.mktemp("delta"), as_table(rows))
    assert read_back(folder) == rows


@given(
    tables([p for p in [*PIECES, "<", "&"] if p != "\r\n"]), st.sampled_from(["utf-8", "utf-16"])
)
def test_tmx(path, rows, encoding):
    path.write_bytes(
        tmx(*([("en", escape(a)), ("de", escape(b))] for _, a, b in rows)).encode(encoding)
    )
    assert stslib.read(path)[["en", "de"]].values.tolist() == [row[1:] for row in rows]


@given(tables([p for p in PIECES if "\n" not in p]))
def test_aligned(path, rows):
    sides = [path.with_suffix(f".{side}") for side in "ab"]
    for place, side in enumerate(sides, 1):
        side.write_text("".join(f"{row[place]}\n" for row in rows))
    found = stslib.read(sides, layout="aligned")[HEADER[1:]]
    assert found.values.tolist() == [row[1:] for row in rows]
