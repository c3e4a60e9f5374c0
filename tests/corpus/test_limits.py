import gzip
import os
import sys

import pytest

import stslib
from stslib import StsError
from stslib.corpus.inputs import open_here
from stslib.corpus.reader import ReadOptions
from tests.conftest import run_process
from tests.corpus.samples import PLAIN, A, B, parquet

# Reads a file, and prints the error and the peak memory in MB.
MEASURED = """
import sys, stslib
for path in sys.argv[1:]:
    try:
        print(len(stslib.read(path)))
    except stslib.StsError as error:
        print(str(error).splitlines()[0])
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads its memory from /proc")
def test_a_line_of_two_gigabytes_is_refused_in_little_memory(tmp_path):
    endless = gzip.compress(b"word " * 2_000_000) * 200
    starts = ["", PLAIN, f'{{"s1": "{A}", "s2": "{B}"}}\n' * 2, '[{"s1": "', "<tmx><body><tu>"]
    for number, start in enumerate(starts):
        (tmp_path / str(number)).write_bytes(gzip.compress(start.encode()) + endless)
    *errors, megabytes = run_process(
        sys.executable, "-c", MEASURED, *tmp_path.iterdir()
    ).out.splitlines()
    assert len(errors) == len(starts) and all("limit of 64 MB" in error for error in errors)
    assert int(megabytes) < 1000


def test_a_row_under_the_limit_is_kept(tmp_path):
    (tmp_path / "p").write_text(f"{'word ' * 600_000}\t{B}\n{A}\t{B}\n")
    assert stslib.read(tmp_path / "p")["sentence1"].str.len().tolist() == [3_000_000, len(A)]


@pytest.mark.parametrize("count", [2_000, 10_000])
@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_the_limit_of_columns(tmp_path, form, count):
    row = {"s1": A, "s2": B} | {f"x{n}": "1" for n in range(count - 2)}
    content = {
        "csv": f"s1,s2{',x' * (count - 2)}\n{','.join(row.values())}\n".encode(),
        "jsonl": (str(row).replace("'", '"') + "\n").encode() * 2,
        "parquet": parquet(**{name: [value] for name, value in row.items()}),
    }
    (tmp_path / "p").write_bytes(content[form])
    if count > 2_000:
        with pytest.raises(StsError, match="the limit is 2,000"):
            stslib.read(tmp_path / "p")
    else:
        assert len(stslib.read(tmp_path / "p").columns) == count + 4


def test_blank_lines_hide_no_row(tmp_path):
    blank = "\n \n\t\n" * 500_000
    (tmp_path / "p").write_text(f"{blank}{PLAIN}{blank}{B}\t{A}\n")
    assert stslib.read(tmp_path / "p")["sentence1"].tolist() == [A, B]


@pytest.mark.parametrize("batches_read", [0, 1])
def test_a_file_that_shrinks_is_an_error(tmp_path, batches_read):
    (tmp_path / "p").write_text(PLAIN + f"{A}\t{B}\n" * 100_000)
    (reader,) = open_here([str(tmp_path / "p")], ReadOptions())
    batches = reader.read()
    for _ in range(batches_read):
        next(batches)
    os.truncate(tmp_path / "p", 2_000_000)
    with pytest.raises(StsError, match="became shorter"):
        list(batches)
