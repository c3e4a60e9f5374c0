import datetime
import gzip
import os
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import stslib
from stslib.tables.delta.commit import Commit
from stslib.tables.table import Table
from tests.conftest import EXAMPLE, with_each_committer, with_each_committer_slowly, write_pairs
from tests.corpus.samples import PUBLIC, SAMPLES, A, B, write_sample
from tests.outputs import history, rows_of, triples


def assert_same_as_streamed(on, path, table):
    streamed = on("score", path, "--format", "jsonl").rows
    assert on("score", path, "-o", table, "--json").json["rows"] == len(streamed)
    stored = [
        [value for name, value in row.items() if name not in ("sts_source", "sts_position")]
        for row in rows_of(table)
    ]
    assert stored == [list(row.values()) for row in streamed]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_kind_gives_the_same_rows_in_a_table(on, tmp_path, name):
    assert_same_as_streamed(on, write_sample(tmp_path, name)[0], tmp_path / "t")


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC)
def test_public_cases_give_the_same_rows_in_a_table(on, shared, tmp_path, name):
    assert_same_as_streamed(on, shared / "inputs" / name, tmp_path / "t")


@with_each_committer
def test_a_tables_life(on, tmp_path, default):
    folder, table = tmp_path / "in", tmp_path / "my table"
    folder.mkdir()
    command = ["score", folder, "-o", table, "--json"]
    rows = write_pairs(folder / "1.tsv", 3000)
    assert on(*command, "--step-mb", 0.15).json["commits"] == 2
    assert triples(table) == rows
    np.testing.assert_allclose(
        [row["sts_score"] for row in rows_of(table)],
        default.score(*list(zip(*rows, strict=True))[1:]),
        atol=1e-4,
    )
    assert sum(step["rows"] for step in history(table)) == 3000
    assert (
        history(table)[0].items()
        >= {"model": f"en-2 {default.hash}", "inputs": [str(folder / "1.tsv")]}.items()
    )

    os.utime(folder / "1.tsv")
    assert on(*command).json["commits"] == 0

    DeltaTable(table).optimize.compact()
    assert DeltaTable(table).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True)
    (folder / "done").mkdir()
    (folder / "1.tsv").rename(folder / "done/1.tsv")
    rows += write_pairs(folder / "2.tsv", 50, start=3000)
    assert on(*command).json["rows"] == 50
    (folder / "done/1.tsv").unlink()
    assert on("score", folder / "1.tsv", *command[1:]).json["commits"] == 0
    assert triples(table) == rows

    assert "the model was en-2" in on(*command, "--model", "polyu").err
    assert "--intervals was False" in on(*command, "--intervals").err
    changed = write_pairs(folder / "2.tsv", 7)
    refused = on(*command)
    assert refused.status == 2
    assert "2.tsv has changed" in refused.err and "--overwrite" in refused.err
    version = DeltaTable(table).version()
    assert on(*command, "--overwrite", "--discard-archived", "--intervals").json["rows"] == 7
    assert triples(table) == changed
    assert "sts_low" in rows_of(table)[0]
    assert DeltaTable(table, version=version).to_pyarrow_dataset().count_rows() == 3050


def test_a_compressed_file_is_skipped_only_if_it_holds_the_finished_rows(on, tmp_path):
    def compress(plain):
        plain.with_suffix(".tsv.gz").write_bytes(gzip.compress(plain.read_bytes()))
        plain.unlink()

    (folder := tmp_path / "in").mkdir()
    command = ["score", folder, "-o", tmp_path / "t"]
    rows = [row for n in range(3) for row in write_pairs(folder / f"{n}.tsv", 5, start=10 * n)]
    compress(folder / "0.tsv")
    on(*command)
    with zipfile.ZipFile(folder / "0.tsv.gz.zip", "w") as archive:
        archive.write(folder / "0.tsv.gz", "0.tsv.gz")
    (folder / "0.tsv.gz").unlink()
    compress(folder / "1.tsv")
    rows += write_pairs(folder / "2.tsv", 5, start=30)
    compress(folder / "2.tsv")
    assert on(*command).err.count("Skipping") == 2
    assert triples(tmp_path / "t") == rows


@with_each_committer_slowly
def test_only_appended_rows_of_a_delta_table_are_scored(on, tmp_path):
    def append(*ids):
        rows = {
            "id": ids,
            "s1": [A] * len(ids),
            "s2": [B] * len(ids),
            "at": [datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)] * len(ids),
        }
        write_deltalake(tmp_path / "in", pa.table(rows), mode="append")

    command = ["score", tmp_path / "in", "-o", tmp_path / "t", "--json"]
    append(1, 2, 2)
    assert on(*command).json["rows"] == 3
    append(2, 3)
    DeltaTable(tmp_path / "in").optimize.compact()
    DeltaTable(tmp_path / "in").vacuum(0, dry_run=False, enforce_retention_duration=False)
    assert on(*command).json["rows"] == 2
    assert sorted(row["id"] for row in rows_of(tmp_path / "t")) == [1, 2, 2, 2, 3]
    if on.engine != "delta-spark":
        assert on(*command).json["commits"] == 0
        DeltaTable(tmp_path / "in").delete("id = 1")
        assert "changed or deleted" in on(*command).err


@pytest.mark.parametrize("packed", [False, True])
def test_a_failed_write_leaves_a_table_that_the_same_command_finishes(
    on, tmp_path, monkeypatch, packed
):
    monkeypatch.setattr("stslib.pipeline.pieces._SMALL", 1000)
    path, table = tmp_path / "in.tsv", tmp_path / "t"
    rows = write_pairs(path, 40_000 if packed else 3000)
    path.write_bytes(gzip.compress(path.read_bytes(), 1) if packed else path.read_bytes())
    command = ["score", path, "-o", table, "--step-mb", 0.1]
    snapshot = Commit.snapshot

    def fail_after_the_first(commit):
        if commit.follows is not None:
            raise OSError("No space left on device")
        return snapshot(commit)

    with monkeypatch.context() as patched:
        patched.setattr(Commit, "snapshot", fail_after_the_first)
        failed = on(*command)
    assert (failed.status, "No space left" in failed.err, "Traceback" in failed.err) == (
        1,
        True,
        False,
    )
    assert 0 < len(rows_of(table)) < len(rows)
    assert not (table / "_stslib/work").exists()
    assert on(*command[:-1], 3).status == 0
    assert triples(table) == rows
    assert not (table / "_stslib/work").exists()


def test_a_truncated_gzip_file_adds_nothing(on, tmp_path):
    rows = write_pairs(tmp_path / "1.tsv", 10)
    command = ["-o", tmp_path / "t"]
    on("score", tmp_path / "1.tsv", *command)
    write_pairs(tmp_path / "2.tsv", 70_000)
    (tmp_path / "2.gz").write_bytes(gzip.compress((tmp_path / "2.tsv").read_bytes(), 1)[:-999])
    failed = on("score", tmp_path / "2.gz", *command)
    assert failed.status == 2
    assert "cannot read" in failed.err and "2.gz" in failed.err
    assert triples(tmp_path / "t") == rows


@with_each_committer
def test_of_two_runs_only_one_adds_the_rows(on, sts, tmp_path, monkeypatch):
    """The second run finishes between the first one's planning and its commit."""
    rows, claimed = write_pairs(tmp_path / "in.tsv", 20), Table.claimed

    def overtaken(table, schema):
        monkeypatch.setattr(Table, "claimed", claimed)
        assert sts("score", tmp_path / "in.tsv", "-o", tmp_path / "t").status == 0
        return claimed(table, schema)

    monkeypatch.setattr(Table, "claimed", overtaken)
    assert "another run" in on("score", tmp_path / "in.tsv", "-o", tmp_path / "t").err
    assert triples(tmp_path / "t") == rows


@pytest.mark.slow
def test_many_small_files_make_one_commit(on, tmp_path):
    (tmp_path / "in").mkdir()
    rows = [
        row for n in range(400) for row in write_pairs(tmp_path / f"in/{n:03}.tsv", 2, start=2 * n)
    ]
    assert on("score", tmp_path / "in", "-o", tmp_path / "t", "--json").json["commits"] == 1
    assert len(DeltaTable(tmp_path / "t").file_uris()) <= 2
    assert triples(tmp_path / "t") == rows


def test_parquet_keeps_its_types_and_is_read_in_steps(on, tmp_path):
    columns = {
        "s1": pa.array([A] * 900).dictionary_encode(),
        "s2": pa.array([B] * 900, pa.large_string()),
        "n": pa.array(range(900), pa.uint32()),
        "tags": [[{"k": 1.5}]] * 900,
        "at": pa.array([10**18] * 900, pa.timestamp("ns")),
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet", row_group_size=400)
    ran = on(
        "score",
        tmp_path / "in.parquet",
        "-o",
        tmp_path / "t",
        "--step-mb",
        0.01,
        "--json",
    )
    assert ran.json["commits"] > 1
    rows = rows_of(tmp_path / "t")
    assert [row["n"] for row in rows] == list(range(900))
    assert (rows[0]["tags"], str(rows[0]["at"])) == ([{"k": 1.5}], "2001-09-09 01:46:40")


def test_pipes_limits_and_new_columns(on, tmp_path):
    command = ["-o", tmp_path / "t", "--json"]
    assert [on("score", "-", *command, stdin=EXAMPLE.read_bytes()).json["rows"] for _ in "12"] == [
        32,
        0,
    ]
    write_pairs(tmp_path / "in.tsv", 50)
    assert "the table has no column id" in on("score", tmp_path / "in.tsv", *command).err
    assert on("score", tmp_path / "in.tsv", *command, "--overwrite", "--limit", 5).json["rows"] == 5
    assert "--limit was 5" in on("score", tmp_path / "in.tsv", *command).err


def test_someone_elses_delta_table_is_never_overwritten(sts, tmp_path):
    write_deltalake(tmp_path, pa.table({"x": [1]}))
    assert sts("score", EXAMPLE, "-o", tmp_path, "--overwrite").status == 2
    assert DeltaTable(tmp_path).version() == 0


@pytest.mark.slow
def test_catalog_tables(sts, spark):
    spark.createDataFrame([(A, B), (A, None)], "left string, right string").write.saveAsTable(
        "plain"
    )
    assert sts("score", "table:plain", "-o", "table:spark_catalog.default.scored", "--json").json[
        "errors"
    ] == {"missing sentence": 1}
    assert spark.table("scored").where("sts_score > 0").count() == 1
    kept = sts("filter", "table:scored", "--min-score", 0, "-o", "table:kept")
    assert "Running on Spark, because table:scored is in Spark's catalog" in kept.err
    assert spark.table("kept").count() == 1


def test_features(on, tmp_path):
    assert (
        on(
            "features",
            EXAMPLE,
            "--system",
            "sri2",
            "-o",
            tmp_path / "t",
        ).status
        == 0
    )
    first, *_, broken = rows_of(tmp_path / "t")
    expected = stslib.load("sri2").features([first["sentence1"]], [first["sentence2"]]).iloc[0]
    assert first["sts_bleu_2"] == expected["bleu_2"]
    assert dict(first["sts_sparse"]) == {
        name: value for name, value in expected[12:].items() if value
    }
    assert (broken["sts_bleu_2"], broken["sts_error"]) == (None, "empty sentence")


@pytest.mark.parametrize("name", ["ambiguous.csv", "one-sentence-column.csv"])
def test_public_refusals(on, shared, tmp_path, name):
    assert on("score", shared / "inputs" / name, "-o", tmp_path / "t").status == 2
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("as_table", [False, True])
@pytest.mark.parametrize("named", [[], ["--a", "said", "--b", "one", "--b", "two"]])
def test_several_references(on, tmp_path, as_table, named):
    rows = {"said": [A, B, A], "one": [B, B, ""], "two": [A, None, None]}
    if not named:
        rows = {"said": rows["said"], "wanted": [[B, A], [B], []]}
    (write_deltalake if as_table else lambda to, t: pq.write_table(t, to))(
        tmp_path / "in", pa.table(rows)
    )
    assert on("score", tmp_path / "in", "-o", tmp_path / "t", *named).status == 0
    found = {(row["said"], row["sts_score"], row["sts_best"]) for row in rows_of(tmp_path / "t")}
    assert found == {(A, 5, 2), (B, 5, 1), (A, None, None)}
    assert on("score", tmp_path / "in", "-o", tmp_path / "t", *named, "--json").json["commits"] == 0
    cut = on("filter", tmp_path / "t", "--max-overlap", 0.9, "-o", tmp_path / "k", "--json")
    assert cut.json["removed"] == {"unscored": 1, "near-copy": 2}


def test_a_run_that_can_score_no_row_fails(on, tmp_path):
    (tmp_path / "in.tsv").write_text(f"s1\ts2\n{A}\t\n{B}\t\n")
    for output in ([], ["-o", tmp_path / "t"]):
        ran = on("score", tmp_path / "in.tsv", *output)
        assert ran.status == 2
        assert "2 of 2 rows of this run cannot be scored (2 empty sentence)" in ran.err
    assert not list(tmp_path.rglob("*.parquet"))
    assert on("score", tmp_path / "in.tsv", *output, "--max-error-rate", 1).status == 0


def test_a_quote_that_stays_open_too_long_is_warned_of(on, tmp_path):
    lines = "and more words here,and yet more words\n" * 30_000
    (tmp_path / "in.csv").write_text(f's1,s2\n{A},{B}\n{A},"It begins\n{lines}and ends."\n')
    for output in ([], ["-o", tmp_path / "t"]):
        assert (
            "warning: line 3 of in.csv opens a quote"
            in on("score", tmp_path / "in.csv", *output).err
        )


def test_times_without_a_zone_are_unchanged_in_any_session(sts, spark, tmp_path):
    rows = pa.table({"s1": [A], "s2": [B], "at": [datetime.datetime(2020, 6, 1, 12, 0, 0, 7)]})
    write_deltalake(tmp_path / "in", rows)
    command = ["score", tmp_path / "in", "-o", tmp_path / "t", "--json"]
    assert sts(*command).json["rows"] == 1
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        write_deltalake(tmp_path / "in", rows, mode="append")
        assert sts(*command, "--engine", "spark", "--committer", "deltalake").json["rows"] == 1
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
    assert [row["at"] for row in rows_of(tmp_path / "t")] == rows["at"].to_pylist() * 2
