"""An output table's partitions, types and settings are its owner's."""

import datetime

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.conftest import write_pairs
from tests.nights import TEXTS, all_rows

NOON = datetime.datetime(2020, 1, 1, 12)
ROWS = pa.table(
    {
        "id": range(4),
        "s1": TEXTS[:4],
        "s2": TEXTS[4:8],
        "at": [NOON] * 4,
        "team": ["a/b %20", None, "é", "é"],
    }
)
JOBS = [["score"], ["dedupe", "--text", "s1", "--group", "id"]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_deltalake("in", ROWS)
    return tmp_path


def own_rows(table):
    return [{name: row[name] for name in ROWS.column_names} for row in all_rows(table)]


@pytest.mark.parametrize(
    "on",
    ["local", *(pytest.param(n, marks=pytest.mark.slow) for n in ("spark", "delta-spark"))],
    indirect=True,
)
def test_partitions_and_times_outlast_edits_and_overwrites(on):
    command = "score", "in", "-o", "out", "--id", "id"
    assert on(*command, "--partition-by", "Team").status == 0
    DeltaTable("in").update(new_values={"team": "c"}, predicate="id < 3")
    for options in ([], ["--overwrite"]):
        assert on(*command, *options).status == 0
        assert DeltaTable("out").metadata().partition_columns == ["team"]
        assert own_rows("out") == all_rows("in") and all_rows("out")[0]["at"] == NOON


@pytest.mark.parametrize("job", [*JOBS, ["filter"], ["split", "--test", "0.3"]])
def test_every_command_partitions(sts, job):
    assert sts(*job, "in", "-o", "out", "--partition-by", "team").status == 0
    assert own_rows("out") == ROWS.to_pylist() and len(DeltaTable("out").partitions()) == 3
    for output, name, why in (
        ("out", "id", "partitioned by team"),
        ("new", "at", "holds timestamp"),
        ("new", "x", "no column x"),
    ):
        assert why in sts(*job, "in", "-o", output, "--partition-by", name, "--overwrite").err


@pytest.mark.parametrize("job", JOBS)
def test_an_empty_table_that_the_user_made(sts, job):
    schema = pa.schema([("ID", pa.int32()), ("team", pa.string()), ("checked", pa.bool_())])
    DeltaTable.create("out", schema, partition_by="team", description="Ours")
    for _ in range(2):
        assert sts(*job, "in", "-o", "out", "--id", "id").status == 0
        assert [row["s1"] for row in all_rows("out", '"ID"')] == [r["s1"] for r in all_rows("in")]
        DeltaTable("in").delete("id = 2")
    table = DeltaTable("out")
    assert pa.schema(table.schema().to_arrow()).types[:3] == schema.types
    assert (table.metadata().description, table.metadata().partition_columns) == ("Ours", ["team"])


@pytest.mark.parametrize("job", JOBS)
def test_an_append_only_table_is_refused_before_the_work(sts, folder, job):
    command = *job, "in", "-o", "out", "--id", "id"
    sts(*command)
    DeltaTable("out").alter.set_table_properties({"delta.appendOnly": "true"})
    write_deltalake("in", ROWS.set_column(0, "id", pa.array(range(4, 8))), mode="append")
    assert sts(*command).status == 0
    DeltaTable("in").delete("id = 2")
    files = set(folder.rglob("*.parquet"))
    for options in ([], ["--overwrite"]):
        assert "append-only" in sts(*command, *options).err
    assert set(folder.rglob("*.parquet")) == files


@pytest.mark.parametrize("job", [["score"], ["dedupe", "--text", "id"]])
def test_overwrite_keeps_the_rows_of_archived_files(sts, folder, job):
    (days := folder / "days").mkdir()
    for day in range(3):
        write_pairs(days / f"{day}.tsv", 2, start=2 * day)
    command = *job, days, "-o", "out", "--overwrite"
    sts(*command)
    (days / "0.tsv").rename(days / "first.tsv")
    assert sts(*command).status == 0
    (days / "1.tsv").unlink()
    assert "1.tsv, which is gone" in sts(*command).err and len(all_rows("out")) == 6
    assert sts(*command, "--discard-archived").status == 0 and len(all_rows("out")) == 4
