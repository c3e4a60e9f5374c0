"""Damages files at random. Each must be refused with a message, or read with no row lost.

STSLIB_FUZZ_SECONDS sets how long each fuzzer runs.
"""

import csv
import faulthandler
import io
import itertools
import json
import os
import random
import re
import time

import pytest

from stslib import StsError
from stslib.corpus.inputs import open_here
from stslib.corpus.reader import ReadOptions
from tests.corpus.samples import tmx

pytestmark = pytest.mark.slow

NOISE = [
    *(bytes([byte]) for byte in b"\"',;|\t\r\n\\ []{}:<>&/\x00\x81\xe9\xff"),
    *(b'""', b"\r\n", b"\xef\xbb\xbf", "é€".encode(), b"\\ud800", b"1e999", b"null", b"[" * 3000),
]
MARK = re.compile(r"zq\d+qz")  # each sentence has its own
SAFE_ROWS = 3  # are left whole, since a damaged header may be taken for a title


def delimited(rows, draw):
    text = io.StringIO()
    dialect = {
        "delimiter": draw.choice(",;\t|"),
        "lineterminator": draw.choice(["\n", "\r\n", "\r"]),
    }
    writer = csv.DictWriter(
        text, rows[0], quoting=draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), **dialect
    )
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


WRITERS = {
    "delimited": delimited,
    "json-lines": lambda rows, _: "\n".join(map(json.dumps, rows)),
    "json": lambda rows, draw: json.dumps(
        draw.choice([rows, {"rows": rows}, [list(row.values()) for row in rows]]),
        indent=draw.choice([None, 1]),
    ),
    "tmx": lambda rows, _: tmx(*([("en", row["s1"]), ("de", row["s2"])] for row in rows)),
}


def damaged(form, draw):
    numbers = itertools.count()

    def sentence():
        return f"The zq{next(numbers)}qz word" + draw.choice(
            [".", ", too", ' is "so"', "\nnext line"]
        )

    rows = [{"s1": sentence(), "s2": sentence(), "n": n} for n in range(draw.randint(5, 30))]
    data = bytearray(WRITERS[form](rows, draw).encode())
    safe = data.index(f"zq{2 * SAFE_ROWS}qz".encode()) if draw.random() < 0.8 else 0
    for _ in range(draw.randint(1, 6)):
        at = draw.randint(min(safe, len(data)), len(data))
        data[at : at + draw.choice([0, 0, 1, 5, 40])] = draw.choice([b"", *NOISE])
    return bytes(data), bool(safe)


def seeds():
    deadline = time.monotonic() + float(os.environ.get("STSLIB_FUZZ_SECONDS", 30))
    return itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count())


def read(reader, cuts=()):
    ranges = zip([0, *cuts], [*cuts, None], strict=True)
    return [row for span in ranges for batch in reader.read(*span) for row in batch.to_pylist()]


@pytest.mark.parametrize("form", WRITERS)
def test_fuzz(tmp_path, form):
    path, read_whole = tmp_path / "input", 0
    for seed in seeds():
        draw = random.Random(seed)
        data, starts_whole = damaged(form, draw)
        path.write_bytes(data)
        faulthandler.dump_traceback_later(300, exit=True)  # a hang
        try:
            (reader,) = open_here([str(path)], ReadOptions())
            rows = read(reader)
            cuts = sorted(draw.sample(range(1, len(data)), 2)) if reader.extent else ()
            assert repr(read(reader, cuts)) == repr(rows), f"seed {seed}"
        except StsError:
            continue
        finally:
            faulthandler.cancel_dump_traceback_later()
        if starts_whole:
            lost = set(MARK.findall(data.decode("latin-1"))) - set(MARK.findall(repr(rows)))
            assert not lost, f"seed {seed}"
            read_whole += 1
    print(f"{form}: {seed:,} files, of which {read_whole:,} were read and checked")
    assert read_whole


JOBS = {
    "decontaminate": "decontaminate input --against whole.txt --removed gone.jsonl",
    "split": "split input --test 0.3",
    "benchmark": "decontaminate whole.txt --against input --removed gone.jsonl",
}


@pytest.mark.parametrize("job", JOBS)
def test_fuzz_a_job(sts, tmp_path, monkeypatch, job):
    """No row is lost, and a benchmark's first sentence, which is whole, is found."""
    monkeypatch.chdir(tmp_path)
    checked = 0
    for seed in seeds():
        draw = random.Random(seed)
        data, starts_whole = damaged(draw.choice(list(WRITERS)), draw)
        (tmp_path / "input").write_bytes(data)
        (tmp_path / "whole.txt").write_text(
            'So: The zq0qz word, too. The zq0qz word is "so". The zq0qz word next line.\nIt rains.\n'
        )
        (tmp_path / "gone.jsonl").write_text("")
        ran = sts(*JOBS[job].split(), "-o", "kept.jsonl", "--overwrite")
        assert ran.status in (0, 2), f"seed {seed}: {ran.err}"
        if ran.status == 0 and starts_whole:
            kept, gone = (
                (tmp_path / f"{name}.jsonl").read_text("latin-1") for name in ("kept", "gone")
            )
            wanted = ["zq0qz"] if job == "benchmark" else MARK.findall(data.decode("latin-1"))
            found = MARK.findall(gone if job == "benchmark" else kept + gone)
            assert set(wanted) <= set(found), f"seed {seed}"
            checked += 1
    print(f"{job}: {seed + 1:,} files, of which {checked:,} were run and checked")
    assert checked
