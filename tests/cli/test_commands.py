"""The commands that need no JVM."""

import csv
import gzip
import io
import json
import os
import re
import shutil
import sys

import pytest

from stslib._home import PACKAGE
from tests.conftest import EXAMPLE, ROOT, run_process
from tests.corpus.samples import write_sample

JOBS = ("join", "select", "score", "features", "train", "evaluate", "prepare", "filter", "report")


@pytest.mark.parametrize("command", [*JOBS, "compare"])
def test_every_help_has_an_example(sts, command):
    assert f"Example: sts {command} " in sts(command, "--help").out


def test_score_streams_tsv_in_order(sts, tmp_path, default):
    path, expected = write_sample(tmp_path, "quora.tsv")
    ran = sts("score", path, "--intervals", "--json")
    rows = list(csv.DictReader(io.StringIO(ran.out), delimiter="\t"))
    assert [(row["question1"], row["question2"]) for row in rows] == expected
    assert (
        float(rows[0]["sts_low"])
        <= float(rows[0]["sts_score"])
        == default.score(*zip(*expected, strict=True))[0]
    )
    assert (rows[1]["sts_score"], rows[1]["sts_error"]) == ("", "empty sentence")
    assert json.loads(ran.err.splitlines()[-1])["errors"] == {"empty sentence": 1}


def test_its_own_output_can_be_scored_again_through_a_pipe(sts, tmp_path):
    path, expected = write_sample(tmp_path, "quotes.tsv")
    rows = sts(
        "score", "-", "--format", "jsonl", stdin=gzip.compress(sts("score", path).out.encode())
    ).rows
    assert [(row["sentence1"], row["sentence2"]) for row in rows] == expected
    assert [row["sts_score"] for row in rows] == [float(row["sts_previous_score"]) for row in rows]


def test_a_large_file_that_is_mostly_broken_is_refused(sts, tmp_path):
    (tmp_path / "p.tsv").write_text("s1\ts2\n" + "a cat\ta dog\nbroken row\nbroken row\n" * 9000)
    refused = sts("score", tmp_path / "p.tsv")
    assert (refused.status, refused.out) == (2, "")
    assert "--max-error-rate" in refused.err
    assert (
        "18,000 wrong number of fields"
        in sts("score", tmp_path / "p.tsv", "--max-error-rate", 1).err
    )


def test_warnings(sts):
    assert "warning" not in sts("score", EXAMPLE).err
    german = "Der Zug fährt heute nicht nach Hause.\tMorgen kommt kein einziger Bus.\n"
    assert "do not look like English" in sts("score", "-", stdin=german.encode() * 20).err
    numbers = "".join(
        " ".join(map(str, range(n, n + 200))) + "\tA short reply.\n" for n in range(20)
    )
    assert "unlike the training data" in sts("score", "-", stdin=f"s1\ts2\n{numbers}".encode()).err


def test_compare(sts):
    assert "sofa ~ couch" in sts("compare", "A red sofa.", "A couch.").out
    result = sts("compare", "A red sofa.", "A couch.", "--json").json
    assert 2 < result["score"] < 5
    assert result["unaligned_a"] == ["red"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "missing.tsv", "-o", "t"], "does not exist"),
        (["score", EXAMPLE, "-o", "t", "--a", "left", "--b", "right"], "has no column left"),
        (["score", EXAMPLE, "-o", "t", "--model", EXAMPLE.parent], "not a model folder"),
        (["score", EXAMPLE, "-o", EXAMPLE.parent, "--overwrite"], "left as it is"),
        (["score", EXAMPLE, "--threshold", 4], "accurate"),
        (["train", EXAMPLE, "-o", "m", "--label", "grade"], "has no column grade"),
        (["train", EXAMPLE, "-o", "m", "--system", "sri9"], "no system sri9"),
        (["prepare", "-o", "l", "--wikipedia", "nowhere.xml"], "does not exist"),
        (["filter", "nowhere", "-o", "t"], "does not exist"),
        (["score", EXAMPLE, "-o", "t", "--engine", "dask"], "no engine dask"),
        (["score", EXAMPLE, "-o", "table:t", "--engine", "local"], "needs Spark"),
        (["compare", "", "x"], "empty sentence"),
    ],
)
def test_mistakes_show_before_spark_starts(sts, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stslib.engines.spark.engine.session", None)
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", "pyspark-shell")
    ran = sts(*arguments)
    assert ran.status == 2
    assert re.search(f"^error: .*{message}", ran.err, re.MULTILINE)
    assert not os.listdir()


def test_accurate_says_how_to_install_its_extra(sts, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    assert "stslib[neural]" in sts("compare", "a", "b", "--model", "accurate-2").err


@pytest.mark.parametrize(
    ("banner", "found"), [('openjdk version "1.8.0_292"', "Java 8"), ("", "no Java")]
)
def test_a_missing_or_old_java_gets_one_line(tmp_path, banner, found):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").write_text(f"#!/bin/sh\necho '{banner}' >&2\n")
    (tmp_path / "bin/java").chmod(0o755)
    ran = run_process(
        ROOT / "spark-submit.sh", "prepare", "-o", tmp_path / "lexicon", JAVA_HOME=str(tmp_path)
    )
    assert ran.status == 2
    assert re.fullmatch(
        f"error: Spark needs Java 17 or newer, and found {found}: install .*\n", ran.err
    )


def test_kernels_compile_once_for_all_copies_and_write_nothing_to_them(tmp_path):
    script = "from stslib.text.hashing import *; keys_of(encoded('a')); print(len(keys_of.stats.cache_hits))"
    (tmp_path / "blocked").touch()  # no cache folder can be made under a file
    environment = {"STSLIB_CACHE": str(tmp_path / "blocked/cache"), "TMPDIR": str(tmp_path)}
    for hits, copy in enumerate((tmp_path / "one", tmp_path / "two")):
        shutil.copytree(
            PACKAGE, copy / "stslib", ignore=shutil.ignore_patterns("__pycache__", "data")
        )
        before = set(copy.rglob("*"))
        assert (
            run_process(sys.executable, "-B", "-c", script, cwd=copy, **environment).out
            == f"{hits}\n"
        )
        assert set(copy.rglob("*")) == before
