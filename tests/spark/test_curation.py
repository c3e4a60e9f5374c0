"""filter and report."""

import json
import os
import re
import shutil
import subprocess

import pytest

import stslib
import stslib.spark
from tests.conftest import EXAMPLE
from tests.spark.helpers import history, rows_of

MARKUP = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
ROWS = [
    ("1", "She fixed the leaking tap.", "She repaired the dripping tap.", "4.5"),
    ("2", "she fixed the leaking tap", "She repaired the dripping tap!", "4.5"),
    ("3", "She repaired the dripping tap.", "She fixed the leaking tap.", "4.5"),
    ("4", "The bus is late.", "The bus is late!", "5"),
    ("5", "Bread needs time to rise.", "The satellite reached orbit.", "0"),
    ("6", "A kid rides a bike.", "A child is riding a bicycle.", "4"),
    ("007", "Hi", "", ""),
    ("8", MARKUP, "Quite another thing, at some length.", "0,5"),
]


@pytest.fixture(scope="module")
def table(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("curation")
    (folder / "in.tsv").write_text(
        "".join("\t".join(row) + "\n" for row in [("id", "s1", "s2", "gold"), *ROWS])
        + f"{MARKUP}\n"
    )
    stslib.spark.score_corpus(spark, folder / "in.tsv", folder / "t", committer="deltalake")
    return folder / "t"


def kept_ids(sts, table, folder, *rules):
    ran = sts("filter", table, "-o", folder / "kept.jsonl", "--overwrite", *rules)
    assert ran.status == 0, ran.err
    return [json.loads(line)["id"] for line in (folder / "kept.jsonl").read_text().splitlines()]


def test_the_paraphrases_preset(sts, table, tmp_path):
    command = [
        "filter",
        table,
        "--preset",
        "paraphrases",
        "-o",
        tmp_path / "kept",
        "--removed",
        tmp_path / "removed.parquet",
        "--json",
    ]
    removed = {"unscored": 2, "min-score": 2, "near-copy": 1, "duplicate": 1, "mirrored": 1}
    assert sts(*command).json == {"rows": 9, "kept": 2, "removed": removed}
    assert rows_of(tmp_path / "kept") == [row for row in rows_of(table) if row["id"] in ("1", "6")]
    assert list(history(tmp_path / "kept")[0]["removed"].items()) == list(removed.items())
    assert (
        stslib.read(tmp_path / "removed.parquet")["sts_removed"].value_counts().to_dict() == removed
    )
    assert "--overwrite" in sts(*command).err


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["--where", "gold > 4"], "1 2 3 4"),
        (["--where", "gold < 1 and id != '5'"], "8"),
        (["--min-words", 5, "--max-words", 5, "--max-score", 4.99], "1 2 3"),
        (["--exclude", EXAMPLE], "4 6 8"),
        (["--top", 0.1], "4"),
    ],
)
def test_rules(sts, table, tmp_path, rules, expected):
    assert kept_ids(sts, table, tmp_path, *rules) == expected.split()


def test_a_tie_at_the_top_is_cut_exactly_and_the_same_way(sts, table, tmp_path):
    rules = ["--where", "id in (1, 2, 3)", "--top", 0.6]
    first = kept_ids(sts, table, tmp_path, *rules)
    assert len(first) == 2
    assert kept_ids(sts, table, tmp_path, *rules) == first


def test_a_threshold_for_a_wanted_precision(sts, table, tmp_path, default):
    command = [
        "filter",
        table,
        "-o",
        tmp_path / "kept.tsv.gz",
        "--columns",
        "s1,s2",
        "--precision",
        1,
        "--sample",
        EXAMPLE,
        "--json",
    ]
    chosen = sts(*command).json["sample"]
    pairs = stslib.read(EXAMPLE)
    kept = default.score(pairs["sentence1"], pairs["sentence2"]) >= chosen["threshold"]
    assert (pairs["label"][kept] >= 4).all()
    assert chosen["recall"] == kept.sum() / (pairs["label"] >= 4).sum()
    assert ROWS[3][1] in stslib.read(tmp_path / "kept.tsv.gz")["s1"].tolist()


def test_mistakes(sts, table, tmp_path):
    assert (
        "The columns are: id"
        in sts("filter", table, "-o", tmp_path / "k", "--where", "grade > 1").err
    )
    assert "being filtered" in sts("filter", table, "-o", table, "--overwrite").err
    assert not os.listdir(tmp_path)


@pytest.fixture
def page(sts, table, tmp_path):
    assert sts("report", table, "-o", tmp_path / "report.html").status == 0
    return tmp_path / "report.html"


def test_the_report_in_chromium(page, tmp_path, default):
    html = page.read_text()
    for expected in (
        "9 rows: 7 with a score",
        "wrong number of fields",
        "Pearson 0.9",
        default.hash,
    ):
        assert expected in html
    # Five of the seven labels are good, and so are all the pairs that score 2.5 or more.
    shares = re.findall(r">([\d.]+)%</td>", html)
    assert (shares[:3], shares[9:12]) == (["100.0", "71.4", "100.0"], ["71.4", "100.0", "100.0"])
    assert not re.search(r"<script|<img src=x|https?://", html)
    browser = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not browser:
        pytest.skip("Chromium is not installed")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --disable-sync".split()
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium refuses to run as root with it
    shown = subprocess.run(
        [browser, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert re.search("<title>.*stslib report</title>", shown)
    assert shown.count("<img ") == 2
    assert "&lt;script&gt;document.title" in shown
