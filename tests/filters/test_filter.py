import csv
import json
import os
import unicodedata

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import stslib
from tests.conftest import EXAMPLE, with_each_committer, with_each_committer_slowly
from tests.outputs import ROWS, history, rows_of, scored_table


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return scored_table(tmp_path_factory.mktemp("filter"))


def kept_ids(on, table, folder, *rules):
    ran = on("filter", table, "-o", folder / "kept.jsonl", "--overwrite", *rules)
    assert ran.status == 0, ran.err
    return [json.loads(line)["id"] for line in (folder / "kept.jsonl").read_text().splitlines()]


@with_each_committer_slowly
def test_the_paraphrases_preset(on, table, tmp_path):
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
    assert on(*command).json == {"rows": 9, "kept": 2, "removed": removed}
    assert rows_of(tmp_path / "kept") == [row for row in rows_of(table) if row["id"] in ("1", "6")]
    assert list(history(tmp_path / "kept")[0]["removed"].items()) == list(removed.items())
    assert (
        stslib.read(tmp_path / "removed.parquet")["sts_removed"].value_counts().to_dict() == removed
    )
    assert "Nothing to do" in on(*command).err


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (["--where", "gold > 4"], "1 2 3 4"),
        (["--where", "gold < 1 and id != '5'"], "8"),
        (["--min-words", 5, "--max-words", 5, "--max-score", 4.99], "1 2 3"),
        (["--exclude", EXAMPLE], "4 6 8"),
        (["--top", 0.1], "4"),
        (["--where", "s1 rlike '^She(?= f)' and soundex(s2) = soundex(s2)"], "1"),
    ],
)
def test_rules(on, spark, table, tmp_path, rules, expected):
    assert kept_ids(on, table, tmp_path, *rules) == expected.split()


def test_a_highest_score(sts, table, tmp_path):
    scores = {row["id"]: row["sts_score"] for row in rows_of(table) if row["sts_score"] is not None}
    low = [number for number, score in scores.items() if score <= 3]
    assert 0 < len(low) < len(scores)
    assert sorted(kept_ids(sts, table, tmp_path, "--max-score", 3)) == sorted(low)


def test_a_tie_at_the_top_is_cut_exactly_and_alike_on_both_engines(on, sts, table, tmp_path):
    rules = ["--where", "id in (1, 2, 3)", "--top", 0.6]
    first = kept_ids(on, table, tmp_path, *rules)
    assert len(first) == 2
    assert kept_ids(sts, table, tmp_path, *rules) == first


def test_a_threshold_for_a_wanted_precision(on, table, tmp_path, default):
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
    chosen = on(*command).json["sample"]
    pairs = stslib.read(EXAMPLE)
    kept = default.score(pairs["sentence1"], pairs["sentence2"]) >= chosen["threshold"]
    assert (pairs["label"][kept] >= 4).all()
    assert chosen["recall"] == kept.sum() / (pairs["label"] >= 4).sum()
    assert ROWS[3][1] in stslib.read(tmp_path / "kept.tsv.gz")["s1"].tolist()


def test_mistakes(on, table, tmp_path):
    assert (
        "The columns are: id"
        in on("filter", table, "-o", tmp_path / "k", "--where", "grade > 1").err
    )
    assert "being read" in on("filter", table, "-o", table, "--overwrite").err
    assert not os.listdir(tmp_path)


DIFFERENT = [
    "I write C#",
    "I write C",
    "It is -5",
    "It is 5",
    "It is .5",
    "Take 1.5 mg",
    "Take 15 mg",
    "Take 1 5 mg",
    "Up 5%",
    "Up 5",
]


def test_signs_and_points_tell_texts_apart_but_unicodes_forms_do_not(on, tmp_path):
    texts = [*DIFFERENT, "Café: 1,000 cups", unicodedata.normalize("NFD", "CAFÉ - 1000 cups!")]
    table = scored_table(tmp_path, [(str(n), text, "Just so.", "") for n, text in enumerate(texts)])
    assert kept_ids(on, table, tmp_path, "--dedupe") == list(map(str, range(11)))
    (tmp_path / "seen.txt").write_text("I write C,\nit is, 5\ncafé, 1000 cups\n")
    assert (
        kept_ids(on, table, tmp_path, "--exclude", tmp_path / "seen.txt")
        == "0 2 4 5 6 7 8 9".split()
    )


@pytest.mark.slow
@with_each_committer
def test_long_ids_and_dotted_names(on, tmp_path):
    rows = "".join(f"{1234567890123456700 + n},A cat.,A dog.,{n}\n" for n in range(9))
    (tmp_path / "in.csv").write_text(f"id,s1,s2,meta.id\n{rows}")
    assert on("score", tmp_path / "in.csv", "-o", tmp_path / "t").status == 0
    where = "id = 1234567890123456703 or `meta.id` = 5 or meta.id > 7"
    assert on("filter", tmp_path / "t", "--where", where, "-o", tmp_path / "k").status == 0
    assert [row["meta.id"] for row in rows_of(tmp_path / "k")] == ["3", "5", "8"]


def test_exports_keep_text_as_text(sts, tmp_path):
    cells = ["=1+1", "@home now", "- a point", "-5", 'Say "no", twice']
    table = scored_table(tmp_path, [("007", cell, "Just so.", "") for cell in cells])

    def export(name, *flags):
        return sts(
            "filter", table, "--columns", "id,s1,sts_score", "-o", tmp_path / name, "--json", *flags
        )

    def column(name, **dialect):
        return [row["s1"] for row in csv.DictReader((tmp_path / name).open(), **dialect)]

    assert export("k.csv").json["guarded"] == 3
    assert column("k.csv") == [f"'{cell}" for cell in cells[:3]] + cells[3:]
    assert "warning: 3 cells" in export("exact.csv", "--no-guard").err
    assert "warning: 3 cells" in export("k.tsv").err
    assert column("exact.csv") == column("k.tsv", delimiter="\t") == cells
    assert export("k.xlsx").status == 0
    _, *rows = openpyxl.load_workbook(tmp_path / "k.xlsx").active.rows
    assert [(row[0].value, row[1].value) for row in rows] == [("007", cell) for cell in cells]
    assert {tuple(cell.data_type for cell in row) for row in rows} == {("s", "s", "n")}


def test_an_export_that_fails_leaves_nothing_behind(sts, tmp_path):
    table = scored_table(tmp_path, [("1", "x" * 40_000, "Just so.", "")])
    before = os.listdir(tmp_path)
    assert "does not fit in xlsx" in sts("filter", table, "-o", tmp_path / "k.xlsx").err
    assert os.listdir(tmp_path) == before


@pytest.mark.parametrize("name", ["seen.txt", "seen.csv"])
@pytest.mark.parametrize("text", ["s1,s2\nThe bus is late.,It rains.\n", "The bus,is late.\n"])
def test_exclude_reads_commas_both_ways(sts, table, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert kept_ids(sts, table, tmp_path, "--exclude", tmp_path / name) == "1 2 3 5 6 8".split()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,200", "950", "2,500,000.5", "3"], "0 1 2"),
        (["1.200,5", "950", "1,2", "3"], "0 1"),
        (["1,200", "950", "4,5", "600,25"], "1 3"),
        (["1,200", "many", "4", "600"], None),
    ],
)
def test_no_number_is_dropped_in_silence(sts, tmp_path, cells, expected):
    table = scored_table(tmp_path, [(str(n), "A cat.", "A dog.", c) for n, c in enumerate(cells)])
    if expected:
        assert kept_ids(sts, table, tmp_path, "--where", "gold > 500") == expected.split()
    else:
        assert (
            "write try_cast(`gold` AS DOUBLE)" in sts("filter", table, "--where", "gold > 500").err
        )


def test_a_float_is_compared_as_spark_compares_it(on, tmp_path):
    rows = pa.table(
        {"id": ["1"], "s1": ["A cat."], "s2": ["A dog."], "x": pa.array([0.1], pa.float32())}
    )
    pq.write_table(rows, tmp_path / "in.parquet")
    assert kept_ids(on, tmp_path / "in.parquet", tmp_path, "--where", "x > 0.1") == ["1"]
