"""Outputs and inputs that Spark, or their owner, has been at."""

import shutil

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from stslib.corpus.formats.delta import scan_delta
from stslib.tables import table
from stslib.tables.delta import deltalake_committer
from tests.conftest import with_each_committer_slowly
from tests.nights import TEXTS, Changing, all_rows, traces, vacuum
from tests.tables.test_following import JOBS, PAIR, check_scored, follow
from tests.tasks.test_records import read_lines, write_lines

CITIES = ["Zürich", "Zürich", "Zürich", "São Paulo", "a+b %20", "Oslo"]
ROWS = [
    {"id": n, "city": city, "text": TEXTS[4 * n], "other": TEXTS[0]}
    for n, city in enumerate(CITIES)
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.txt").write_text(TEXTS[0])
    (tmp_path / "days").mkdir()
    return tmp_path


def score_days(run, folder, *days, options=()):
    for rows in days:
        write_lines(folder / f"days/{len(list((folder / 'days').iterdir()))}.jsonl", rows)
        ran = run("score", "days", "-o", "out", *PAIR, *options)
        assert ran.status == 0, ran.err


def ids(name="out"):
    return [row["id"] for row in all_rows(name)]


def spell_paths_as_spark_does(out):
    """Moves the files of Zürich to a folder that the log names without escapes."""
    (old,) = out.glob("city=Z*")
    old.rename(out / "city=Zürich")
    for commit in out.glob("_delta_log/*.json"):
        commit.write_text(commit.read_text().replace(old.name, "city=Zürich"))


def test_a_path_that_deltalake_would_spell_otherwise(sts, folder):
    score_days(sts, folder, ROWS, options=["--partition-by", "city"])
    spell_paths_as_spark_does(folder / "out")
    shutil.copytree("out", "copy")
    assert sts("forget", "out", "--where", "id = 1", "--json").json["forgotten"] == 1
    assert ids() == [0, 2, 3, 4, 5]
    assert sts("score", "days", "-o", "copy", *PAIR, "--overwrite").status == 0
    assert ids("copy") == list(range(6))


@pytest.mark.slow
@with_each_committer_slowly
def test_forget_after_sparks_optimize(on, spark, folder):
    score_days(on, folder, ROWS[::2], ROWS[1::2], options=["--partition-by", "city"])
    spark.sql(f"OPTIMIZE delta.`{folder}/out`")
    spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
    try:
        ran = on("forget", "out", "--where", "id IN (1, 5)", "--vacuum", "--json")
        assert ran.json["forgotten"] == 2 and ids() == [0, 2, 3, 4]
        assert spark.read.format("delta").load(str(folder / "out")).count() == 4
        assert not traces(folder / "out", TEXTS[4])
        write_lines(folder / "new.jsonl", ROWS[:1])
        on("score", "new.jsonl", "-o", "out", *PAIR, "--overwrite")
        assert ids() == [0]
    finally:
        spark.conf.unset("spark.sql.sources.partitionOverwriteMode")


def test_an_edit_that_goes_wrong_fails_the_run(sts, folder, monkeypatch):
    score_days(sts, folder, ROWS)
    monkeypatch.setattr(deltalake_committer, "_removed", lambda *_: [])
    ran = sts("forget", "out", "--where", "id = 1")
    assert ran.status == 1 and "has 11 rows after this run's commit, and should have 5" in ran.err


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("restored", ["out", "gone"])
def test_a_restored_output_is_put_right(sts, folder, default, job, restored):
    given = Changing(folder / "in")
    follow(sts, job, "--id", "id")
    given.table.delete("id < 6")
    given.append()
    follow(sts, job)
    DeltaTable("out" if job == "score" else restored).restore(0)
    assert "another writer has added rows" in follow(sts, job).err
    JOBS[job][1](folder, default)
    assert "Nothing to do" in follow(sts, job).err


@pytest.mark.parametrize(
    "command", [["score", "days", "-o", "out", *PAIR], ["forget", "out", "--where", "id = 0"]]
)
def test_a_restored_table_that_came_from_files(sts, folder, command):
    score_days(sts, folder, ROWS[:3], ROWS[3:])
    DeltaTable("out").restore(0)
    ran = sts(*command)
    assert ran.status == 2 and "RESTORE it to version 1" in ran.err
    DeltaTable("out").restore(1)
    ran = sts(*command)
    assert ran.status == 0 and "another writer" not in ran.err and ids()[-1] == 5


def test_rows_that_another_writer_appends_are_noticed(sts, folder):
    score_days(sts, folder, ROWS)
    write_deltalake("out", scan_delta("out", "limit 1").read_all(), mode="append")
    assert "another writer has added rows" in sts("score", "days", "-o", "out", *PAIR).err
    sts("filter", "out", "-o", "cut")
    write_deltalake("cut", scan_delta("cut", "limit 1").read_all(), mode="append")
    assert "Add --overwrite" in sts("filter", "out", "-o", "cut").err


@pytest.mark.parametrize("is_a_copy", [False, True])
def test_another_table_at_the_same_version(sts, folder, default, is_a_copy):
    write_deltalake("in", pa.Table.from_pylist(ROWS[:2]))
    shutil.copytree("in", "copy")
    write_deltalake("in", pa.Table.from_pylist(ROWS[2:4]), mode="append")
    write_lines(folder / "new.jsonl", ROWS)
    to_a_file = "dedupe", "in", "--text", "text", "-o", "out.jsonl"
    against = "dedupe", "new.jsonl", "--text", "text", "--against", "in", "-o", "unseen"
    assert follow(sts, "score", "--id", "id").status == sts(*to_a_file).status == 0
    assert sts(*against).status == 0
    shutil.rmtree("in")
    shutil.move("copy", "in") if is_a_copy else write_deltalake(
        "in", pa.Table.from_pylist(ROWS[:2])
    )
    write_deltalake("in", pa.Table.from_pylist(ROWS[4:]), mode="append")
    assert follow(sts, "score").json["changes"] == {"added": 2, "changed": 0, "removed": 2}
    check_scored(folder, default)
    assert "Add --overwrite" in sts(*to_a_file).err
    assert "the last commit of --against was" in sts(*against).err


@pytest.mark.parametrize("job", JOBS)
def test_an_inputs_own_change_type_and_an_empty_partition(sts, folder, default, job):
    def batch(rows):
        return pa.Table.from_pylist([row | {"_change_type": "delete", "city": ""} for row in rows])

    write_deltalake("in", batch(ROWS[:3]))
    assert "city has empty texts" in follow(sts, job, "--partition-by", "city").err
    for rows, is_vacuumed in ((ROWS[3:5], False), (ROWS[5:], True)):
        write_deltalake("in", batch(rows), mode="append")
        if is_vacuumed:  # so that all rows are compared
            DeltaTable("in").optimize.compact()
            vacuum("in")
        assert follow(sts, job).json["changes"]["added"] == len(rows)
    assert {row["_change_type"] for row in all_rows("out")} == {"delete"} and ids()[-1] == 5


@pytest.mark.parametrize("job", JOBS)
@with_each_committer_slowly
def test_a_struct_that_gains_a_field(on, folder, job):
    write_deltalake("in", pa.Table.from_pylist([row | {"about": {"a": 1}} for row in ROWS[:4]]))
    follow(on, job, "--id", "id")
    DeltaTable("in").delete("id = 1")
    wider = pa.Table.from_pylist([row | {"about": {"a": 2, "b": "x"}} for row in ROWS[4:]])
    write_deltalake("in", wider, mode="append", schema_mode="merge")
    assert follow(on, job).json["changes"] == {"added": 2, "changed": 0, "removed": 1}
    assert [row["about"]["b"] for row in all_rows("out")][-3:] == [None, "x", "x"]
    assert 1 not in ids() and "Nothing to do" in follow(on, job).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "statements"),
    [
        ("enableTypeWidening", ["ALTER TABLE {} ALTER COLUMN id TYPE bigint"]),
        ("enableDeletionVectors", ["DELETE FROM {} WHERE id = 2", "VACUUM {} RETAIN 0 HOURS"]),
    ],
)
def test_an_input_that_is_widened_or_vacuumed(sts, spark, folder, setting, statements):
    rows = spark.createDataFrame(ROWS, "id int, city string, text string, other string").coalesce(1)
    rows.write.format("delta").option(f"delta.{setting}", True).save(str(folder / "in"))
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
    spark.sql(f"DELETE FROM delta.`{folder}/in` WHERE id = 0")
    follow(sts, "dedupe", "--id", "id")
    large = 2**40 if setting == "enableTypeWidening" else 9
    for statement in (*statements, f"UPDATE {{}} SET id = {large} WHERE id = 5"):
        spark.sql(statement.format(f"delta.`{folder}/in`"))
    assert follow(sts, "dedupe").status == 0
    given = spark.read.format("delta").load(str(folder / "in")).collect()
    assert ids() == sorted(row.id for row in given)


@pytest.mark.slow
@pytest.mark.parametrize("has_expired", [False, True])
@with_each_committer_slowly
def test_a_table_that_forgets_its_transactions(on, spark, folder, has_expired):
    score_days(on, folder, ROWS[:2])
    for setting in (
        "'delta.setTransactionRetentionDuration' = '0 seconds'",
        "'delta.checkpointInterval' = 1",
    ):
        spark.sql(f"ALTER TABLE delta.`{folder}/out` SET TBLPROPERTIES ({setting})")
    assert DeltaTable("out").transaction_version("stslib") is None
    if has_expired:
        (folder / f"out/_delta_log/{0:020}.json").unlink()
    score_days(on, folder, ROWS[2:4], ROWS[4:])
    assert ids() == list(range(6))


@with_each_committer_slowly
def test_an_outputs_change_feed_shows_only_the_erased_row(on, folder):
    score_days(on, folder, ROWS)
    DeltaTable("out").alter.set_table_properties({"delta.enableChangeDataFeed": "true"})
    version = DeltaTable("out").version()
    assert on("forget", "out", "--where", "id = 1").status == 0
    feed = pa.table(DeltaTable("out").load_cdf(starting_version=version + 1)).to_pylist()
    assert [(row["id"], row["_change_type"]) for row in feed] == [(1, "delete")]


@pytest.mark.slow
@with_each_committer_slowly
def test_small_files_are_compacted(on, folder, monkeypatch):
    monkeypatch.setattr(table, "_COMPACTED_AFTER", 3)
    monkeypatch.setattr("stslib.tables.index._MOST_SMALL_PARTS", 2)
    for row in ROWS:
        write_lines(folder / f"days/{row['id']}.jsonl", [row | {"city": "Oslo"}])
        assert (
            on("dedupe", "days", "--text", "text", "-o", "out", "--partition-by", "city").status
            == 0
        )
    assert ids() == list(range(6)) and len(DeltaTable("out").file_uris()) == 1
    assert len(list(folder.glob("out/_stslib/index/*.parquet"))) <= 2
    ran = on(
        "dedupe",
        write_lines(folder / "days/z.jsonl", ROWS),
        "--text",
        "text",
        "-o",
        "out",
        "--json",
    )
    assert ran.json["removed"] == 6 and "Making the index" not in ran.err


def test_labels_that_are_saved_during_a_run(sts, folder, monkeypatch):
    from stslib.tasks import dedupe

    write_lines(folder / "days/1.jsonl", ROWS)
    command = "dedupe", "days", "--text", "text", "-o", "out", "--review", "review.csv"
    sts(*command)
    assert "review.csv was not written" in sts(*command).err
    write_lines(folder / "days/2.jsonl", ROWS)
    monkeypatch.setattr(dedupe, "log_likely", lambda *_: (folder / "review.csv").write_text("mine"))
    assert "was saved during this run" in sts(*command).err
    assert (folder / "review.csv").read_text() == "mine"


@pytest.mark.parametrize("output", ["joined.jsonl", "joined"])
def test_a_join_that_is_killed_before_its_receipt(sts, folder, monkeypatch, output):
    from stslib.tables.outputs import Outputs

    rows = write_lines(folder / "rows.jsonl", ROWS)
    command = "join", rows, "--against", rows, "--on", "text", "-o", output
    with monkeypatch.context() as killed:
        killed.setattr(Outputs, "_sign", lambda *_: None)
        sts(*command)
    assert sts(*command).status == 0 and "Nothing to do" in sts(*command).err
    assert len(all_rows(output) if output == "joined" else read_lines(folder / output)) == 6
