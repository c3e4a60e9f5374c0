"""Outputs that follow a Delta table as it changes."""

import contextlib
import itertools

import pyarrow as pa
import pytest
from deltalake import DeltaTable, Field, write_deltalake

import stslib
from stslib.corpus.formats.delta import DataFile
from tests.conftest import with_each_committer_slowly
from tests.nights import FAMILIES, SCHEMA, TEXTS, Changing, all_rows
from tests.tables.test_kills import Killed, killed_after

PAIR = "--a", "text", "--b", "other"


def family(text):
    return TEXTS.index(text) // len(FAMILIES[0])


def as_given(rows, given):
    """A column that a RESTORE took from the input is empty in the output."""
    own = [{k: v for k, v in row.items() if not k.startswith("sts_")} for row in rows]
    return sorted(own, key=lambda row: row["id"]) == [dict.fromkeys(own[0]) | row for row in given]


def check_scored(folder, default):
    rows, given = all_rows(folder / "out"), all_rows(folder / "in")
    assert as_given(rows, given)
    scores = default.score([row["text"] for row in given], [row["other"] for row in given])
    assert [row["sts_score"] for row in rows] == pytest.approx(scores, abs=1e-4)


def check_deduplicated(folder, _):
    kept, removed, given = (all_rows(folder / name) for name in ("out", "gone", "in"))
    assert as_given(kept + removed, given)
    assert sorted(family(row["text"]) for row in kept) == sorted({family(r["text"]) for r in given})
    survivors = {row["sts_row"]: row["text"] for row in kept}
    for row in removed:
        assert survivors[row["sts_match_row"]] == row["sts_match"]
        assert family(row["sts_match"]) == family(row["text"])


def check_decontaminated(folder, _):
    kept, removed, given = (all_rows(folder / name) for name in ("out", "gone", "in"))
    assert as_given(kept + removed, given)
    assert [row["id"] for row in removed] == [r["id"] for r in given if family(r["text"]) == 0]


JOBS = {
    "score": (PAIR, check_scored),
    "dedupe": (("--text", "text", "--removed", "gone"), check_deduplicated),
    "decontaminate": (
        ("--text", "text", "--against", "test.txt", "--removed", "gone"),
        check_decontaminated,
    ),
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test.txt").write_text(TEXTS[0])
    return tmp_path


def follow(run, job, *options):
    return run(job, "in", "-o", "out", *JOBS[job][0], "--json", *options)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 12))]
)
def test_any_changes_with_kills(sts, folder, default, job, seed):
    table, story = Changing(folder / "in", seed, has_feed=seed % 2 == 1), []
    for night in range(8):
        story += [table.change() for _ in range(table.draw.randint(1, 3))]
        if table.draw.random() < 0.5:
            story.append(f"kill {(writes := table.draw.randrange(9))}")
            with contextlib.suppress(Killed), killed_after(writes):
                follow(sts, job, "--id", "id")
            if night < 7 and table.draw.random() < 0.6:
                continue
        ran = follow(sts, job, "--id", "id")
        assert ran.status == 0, (story, ran.err)
        JOBS[job][1](folder, default)


@pytest.mark.parametrize("job", JOBS)
@with_each_committer_slowly
def test_the_changes_are_counted(on, folder, default, job):
    table = Changing(folder / "in", has_feed=True)
    assert follow(on, job, "--id", "ID").json["rows"] == 12
    table.table.update(new_values={"text": "Hi, " + TEXTS[8]}, predicate="id = 11")
    table.table.update(new_values={"text": TEXTS[4]}, predicate="id = 11")
    table.table.update({"votes": "7"}, predicate="id IN (1, 2)")
    table.compact()
    table.table.delete("id = 10")
    table.table.alter.add_columns([Field("seen_at", "timestamp_ntz")])
    table.append()
    ran = follow(on, job)  # it remembers the key
    assert ran.json["changes"] == {"added": 4, "changed": 3, "removed": 1}
    assert "4 rows were added, 3 changed and 1 removed" in ran.err and "all of" not in ran.err
    assert job == "dedupe" or ran.json["rows"] == 5
    JOBS[job][1](folder, default)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("has_feed", [False, True])
def test_only_what_has_changed_is_read(sts, folder, monkeypatch, job, has_feed):
    table, opened, read = Changing(folder / "in", has_feed=has_feed), [], DataFile.read
    untouched = min(table.table.file_uris(), key=lambda f: (folder / f).stat().st_mtime_ns)
    follow(sts, job, "--id", "id")
    monkeypatch.setattr(
        DataFile, "read", lambda f, *a: opened.append(f.source.location) or read(f, *a)
    )
    monkeypatch.setattr("stslib.corpus.formats.delta._SAMPLED", 2)
    table.table.update({"votes": "1"}, predicate="id = 9")
    assert follow(sts, job).json["rows"] == 0  # since votes are not compared
    assert untouched not in opened and any("_change_data" in f for f in opened) == has_feed
    table.z_order()
    table.vacuum()
    opened.clear()
    assert "Nothing to do" in follow(sts, job).err and not opened


@pytest.mark.parametrize("job", JOBS)
def test_without_a_key_only_appends_are_followed(sts, folder, default, job):
    table = Changing(folder / "in")
    follow(sts, job)
    write_deltalake(
        folder / "in", pa.Table.from_pylist(all_rows(folder / "in")[:1] * 2, SCHEMA), mode="append"
    )
    for step in (table.compact, table.vacuum, table.append):
        step()
    assert follow(sts, job).json["changes"] == {"added": 6, "changed": 0, "removed": 0}
    JOBS[job][1](folder, default)
    table.table.delete("id = 3")
    assert "Name its key with --id" in follow(sts, job).err
    assert "3 rows of" in (refused := follow(sts, job, "--id", "id")).err and refused.status == 2
    table.table.delete("id = 0")
    assert follow(sts, job, "--id", "id").json["changes"]["removed"] == 2
    JOBS[job][1](folder, default)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(("key", "fault"), [(2, "have the id 2"), (None, "has no id")])
def test_a_key_must_tell_the_rows_apart(sts, folder, job, key, fault):
    Changing(folder / "in")
    follow(sts, job, "--id", "id")
    version = DeltaTable(folder / "out").version()
    write_deltalake(
        folder / "in",
        pa.table([[key], ["It rains."], ["It pours."], [0]], schema=SCHEMA),
        mode="append",
    )
    assert (
        fault in follow(sts, job).err and fault in follow(sts, job, "--id", "id", "--overwrite").err
    )
    assert DeltaTable(folder / "out").version() == version
    assert "these inputs are files" in sts("dedupe", "test.txt", "--id", "text").err


@pytest.mark.slow
def test_survivors_owe_nothing_to_the_files(on, folder):
    rows = pa.table({"text": TEXTS, "id": range(32), "day": range(32, 0, -1)})
    firsts = {(): sorted(map(min, FAMILIES)), ("--id", "id"): sorted(TEXTS[::4])}
    firsts["--id", "id", "--order-by", "day"] = sorted(TEXTS[3::4])
    for turn, (options, expected) in itertools.product((1, -1), firsts.items()):
        write_deltalake(folder / "in", rows[::turn], mode="overwrite")
        command = "dedupe", "in", "--ignore", "day", "-o", "out.csv", "--overwrite"
        assert on(*command, *options).status == 0
        assert sorted(stslib.read("out.csv", text="text")["text"]) == expected
    rows.to_pandas().to_csv(folder / "in.csv", index=False)
    kept = on("dedupe", "in.csv", "--ignore", "day", "--order-by", "day", "--format", "jsonl").rows
    assert [row["text"] for row in kept] == TEXTS[3::4]


@pytest.mark.slow
@pytest.mark.parametrize(
    "setting",
    [
        "'delta.enableDeletionVectors' = 'true'",
        "'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true'",
        "'delta.columnMapping.mode' = 'name'",
    ],
)
def test_a_table_that_spark_changes(sts, spark, folder, default, setting):
    given = spark.createDataFrame(
        [(n, text, TEXTS[0], n % 2) for n, text in enumerate(TEXTS)],
        "id long, text string, other string, votes long",
    )
    name = f"delta.`{folder}/in`"
    given.coalesce(1).write.format("delta").partitionBy("votes").save(str(folder / "in"))
    spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ({setting})")
    commands = {"score": ["-o", "scored", *PAIR], "dedupe": ["-o", "out", *JOBS["dedupe"][0]]}
    for statement in (
        "DELETE FROM {} WHERE id = 0",
        "UPDATE {} SET text = 'Where is my parcel?' WHERE id IN (1, 4)",
        "DELETE FROM {} WHERE id = 2",
        "RESTORE {} TO VERSION AS OF 2",
    ):
        spark.sql(statement.format(name))
        for job, options in commands.items():
            ran = sts(job, "in", "--id", "id", *options)
            assert ran.status == 0 and ("all of" not in ran.err or "Mapping" in setting), ran.err
        check_deduplicated(folder, default)
        assert as_given(all_rows(folder / "scored"), all_rows(folder / "in"))
