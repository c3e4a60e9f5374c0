"""`forget` says where erased rows may still be, and --vacuum clears what it can."""

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest
from deltalake import DeltaTable
from pyspark.sql import functions as F

from stslib import _scratch
from tests.conftest import fresh_environment, with_each_committer_slowly
from tests.nights import TEXTS, all_rows, traces, vacuum
from tests.servers import wait_for
from tests.stories import BEES, BRIDGE
from tests.tasks.test_erasure import OUTPUTS, PHONE, ROWS, SECRET
from tests.tasks.test_records import write_lines

NUMBER = 441174960000
FORGET = "forget", "out/kept", "--where", "customer = 'ann'"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days").mkdir()
    rows = [row | {"phone": NUMBER * (row["customer"] == "ann"), "état": "x"} for row in ROWS]
    write_lines(tmp_path / "days/1.jsonl", rows)
    return tmp_path


def run_the_commands(sts, leftovers):
    for command in dict.fromkeys(filter(None, (each["command"] for each in leftovers))):
        program, *arguments = shlex.split(command)
        assert (sts(*arguments).status if program == "sts" else os.system(command)) == 0


@with_each_committer_slowly
def test_deltas_own_vacuum_leaves_no_text_and_no_number(on, folder):
    on("dedupe", "days", *OUTPUTS, "--partition-by", "état")
    assert traces(folder / "out", str(NUMBER))
    left = on(*FORGET, "--json").json["leftovers"]
    assert [each["place"] for each in left] == [
        "out/kept",
        f"{folder}/out/gone",
        f"{folder}/days/1.jsonl",
    ]
    for table in ("out/kept", "out/gone"):
        vacuum(table)
    assert not traces(folder / "out", PHONE) + traces(folder / "out", str(NUMBER))
    assert on(*FORGET, "--json").json["leftovers"] == []


def test_the_listed_commands_clear_all_that_runs_have_written(sts, folder):
    with (folder / "days/1.jsonl").open("a") as file:
        file.write("\n" + json.dumps(ROWS[0])[:-2])
    sts("dedupe", "days", "-o", "out/kept", "--removed", "out/earlier", "--text", "text")
    sts("dedupe", "days", *OUTPUTS, "--overwrite", "--summary", "out/summary.json")
    assert traces(folder / "out", PHONE + " at all hours")
    DeltaTable("out/kept").delete(f"text = '{SECRET}'")
    assert traces(folder / "out/kept/_delta_log", PHONE)
    ran = sts(*FORGET, "--json")
    assert "1 broken rows" in ran.err and "summary.json" in ran.err and "earlier" in ran.err
    run_the_commands(sts, ran.json["leftovers"])
    assert not traces(folder / "out", PHONE)
    assert [row["id"] for row in all_rows("out/kept")] == [2]
    assert "Nothing to do" in sts("dedupe", "days", *OUTPUTS, "--summary", "out/summary.json").err


@pytest.mark.slow
@with_each_committer_slowly
def test_a_row_that_a_deletion_vector_hides(on, spark, folder):
    on("dedupe", "days", *OUTPUTS)
    for table in (f"delta.`{folder}/out/{name}`" for name in ("kept", "gone")):
        spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.enableDeletionVectors' = true)")
        spark.sql(f"DELETE FROM {table} WHERE id IN (0, 4)")
    assert on("forget", "out/kept", "--where", "id IN (0, 4)", "--vacuum").status == 0
    assert not traces(folder / "out", "broken boiler") + traces(folder / "out", "BROKEN BOILER")
    assert spark.read.format("delta").load(str(folder / "out/kept")).count() == 8


def test_a_table_of_documents(on, folder):
    (folder / "papers").mkdir()
    for day in ({"a": BEES + SECRET, "b": BRIDGE}, {"c": BRIDGE.upper(), "d": TEXTS[0]}, {}):
        for name, text in day.items():
            (folder / f"papers/{name}.md").write_text(text)
        assert on("dedupe", "papers", *OUTPUTS[:4]).status == 0
    assert on("forget", "out/kept", "--where", "path LIKE '%a.md'", "--vacuum").status == 0
    assert not traces(folder / "out", PHONE)
    assert on("forget", "out/kept", "--where", "path LIKE '%b.md'", "--json").json["restored"] == 1
    assert [row["path"][-4] for row in all_rows("out/kept", "path")] == ["c", "d"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["documents", "copied rows"])
def test_a_merge_keeps_rows_of_the_same_place_as_an_erased_one(sts, spark, folder, kind):
    flags = "--engine", "spark", "--committer", "delta-spark"
    (folder / "test.txt").write_text(TEXTS[0])
    (folder / "papers").mkdir()
    table = f"delta.`{folder}/out`"
    for day, text in {"a": BEES, "b": BRIDGE}.items():
        (folder / f"papers/{day}1.md").write_text(text)
        (folder / f"papers/{day}2.md").write_text(text.upper())
        given = "papers" if kind == "documents" else "days"
        assert sts("decontaminate", given, "--against", "test.txt", "-o", "out").status == 0
    spark.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.enableChangeDataFeed' = true)")
    condition = "path LIKE '%a1.md'" if kind == "documents" else "phone = -1"
    if kind == "copied rows":
        copy = spark.table(table).limit(1).withColumn("phone", F.lit(-1).cast("long"))
        copy.write.save(str(folder / "out"), "delta", "append")
    before = spark.table(table).count()
    assert sts("forget", "out", "--where", condition, *flags).status == 0
    assert spark.table(table).count() == before - 1
    # One key, and any row that is put back. With a key twice, MERGE may lose that row.
    (merge,) = DeltaTable("out").history(1)
    assert int(merge["operationMetrics"]["numSourceRows"]) == (1 if kind == "documents" else 2)


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_rows_in_the_temporary_folder(folder, monkeypatch, number):
    (temporary := folder / "tmp").mkdir()
    command = sys.executable, "-m", "stslib", "dedupe", "-", "--text", "text"
    environment = fresh_environment(TMPDIR=str(temporary))
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as run:
        run.stdin.write((folder / "days/1.jsonl").read_bytes() * 500)
        run.stdin.flush()
        wait_for(lambda: traces(temporary, PHONE))
        monkeypatch.setattr("tempfile.tempdir", str(temporary))
        _scratch.clear_abandoned()
        assert traces(temporary, PHONE)
        run.send_signal(number)
        assert run.wait(60) == (143 if number == signal.SIGTERM else -number)
    if number == signal.SIGKILL:
        with _scratch.scratch_folder():
            pass
    assert not traces(temporary, PHONE)
