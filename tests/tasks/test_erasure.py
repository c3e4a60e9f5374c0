"""A row that is erased leaves no trace, and its duplicates come back."""

import contextlib
import itertools
import shutil

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.conftest import EXAMPLE
from tests.nights import TEXTS, all_rows, traces, vacuum
from tests.tables.test_kills import Killed, killed_after
from tests.tasks.test_records import write_lines

PHONE = "0117 496 0000"
SECRET = f"Please ring me about the broken boiler on {PHONE}."
FOOTER = f" This was sent from the travelling desk of someone who answers on {PHONE} at all hours."
ROWS = [
    {"id": n, "customer": customer, "text": text}
    for n, (customer, text) in enumerate(
        [
            ("ann", SECRET),
            ("ann", TEXTS[0]),
            ("bob", TEXTS[1]),
            ("cat", TEXTS[2]),
            ("ann", SECRET.upper()),
            *(("ann", text + FOOTER) for text in TEXTS[4::4]),
        ]
    )
]
OUTPUTS = "-o", "out/kept", "--removed", "out/gone", "--text", "text"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days").mkdir()
    write_lines(tmp_path / "days/1.jsonl", ROWS)
    return tmp_path


def check_erased(folder):
    assert [row["id"] for row in all_rows("out/kept")] == [2]
    assert [(row["id"], row["sts_match"]) for row in all_rows("out/gone")] == [(3, TEXTS[1])]
    for table in (folder / "out").iterdir():
        vacuum(table)
    assert not traces(folder / "out", PHONE)


def test_a_row_that_is_deleted_from_the_input(on, folder):
    write_deltalake("in", pa.Table.from_pylist(ROWS))
    assert PHONE in on("dedupe", "in", *OUTPUTS, "--id", "id", "--json").json["set_aside"][0]
    assert {path.suffix for path in traces(folder / "out", PHONE)} == {".parquet", ".npz"}
    DeltaTable("in").delete("customer = 'ann'")
    assert (
        "Going on with its removed rows"
        in on("dedupe", "in", "-o", "out/kept", "--text", "text").err
    )
    check_erased(folder)


def test_a_redacted_row_is_no_later_rows_match(sts, folder):
    write_deltalake("in", pa.Table.from_pylist(ROWS[:3]))
    sts("dedupe", "in", *OUTPUTS, "--id", "id")
    DeltaTable("in").update(new_values={"text": "[redacted]"}, predicate="id = 0")
    write_deltalake(
        "in", pa.Table.from_pylist([{"id": 9, "customer": "dan", "text": SECRET}]), mode="append"
    )
    assert sts("dedupe", "in", *OUTPUTS).status == 0
    assert [row["text"] for row in all_rows("out/kept")] == ["[redacted]", TEXTS[0], SECRET]


def test_forget(on, folder):
    on("dedupe", "days", *OUTPUTS)
    ran = on("forget", "out/kept", "--where", "customer = 'ann'", "--json")
    assert (ran.json["forgotten"], ran.json["restored"]) == (10, 1)
    check_erased(folder)
    assert all_rows("out/kept")[0]["sts_row"] == all_rows("out/gone")[0]["sts_match_row"] == 2
    assert on("forget", "out/kept", "--where", "customer = 'ann'", "--json").json["forgotten"] == 0
    write_lines(folder / "days/2.jsonl", [{**ROWS[0], "id": 20}, {**ROWS[1], "id": 21}])
    ran = on("dedupe", "days", *OUTPUTS)
    assert [row["id"] for row in all_rows("out/kept")] == [2, 20] and "index" not in ran.err


@pytest.mark.slow
def test_forget_is_finished_after_a_kill_at_any_point(sts, folder):
    sts("dedupe", "days", *OUTPUTS)
    shutil.copytree("out", "saved")
    command = "forget", "out/kept", "--where", "customer = 'ann'"
    for count in itertools.count(0, 2):
        with contextlib.suppress(Killed), killed_after(count):
            assert sts(*command).status == 0 and count > 8
            break
        assert sts(*command).status == 0
        check_erased(folder)
        shutil.rmtree("out")
        shutil.copytree("saved", "out")


def test_the_index_follows_an_edit_of_the_output(sts, folder):
    sts("dedupe", "days", *OUTPUTS)
    DeltaTable("out/kept").optimize.compact()
    assert "Nothing to do" in sts("dedupe", "days", *OUTPUTS).err
    DeltaTable("out/kept").update(new_values={"text": "[redacted]"}, predicate="id = 1")
    assert sts("dedupe", "days", *OUTPUTS, "--json").json["kept"] == 1
    assert [(row["id"], row["sts_match"]) for row in all_rows("out/gone")][0] == (3, TEXTS[1])
    vacuum("out/kept")
    assert not traces(folder / "out/kept/_stslib", TEXTS[0])


def test_duplicates_that_were_not_stored(sts):
    sts("dedupe", "days", "-o", "kept", "--text", "text")
    assert "were not stored" in sts("forget", "kept", "--where", "id = 1").err


def test_forget_in_a_scored_table(sts, folder):
    sts("score", EXAMPLE, "-o", "scored")
    assert (
        sts("forget", "scored", "--where", "sentence1 like '%Leeds%'", "--json").json["forgotten"]
        == 2
    )
    vacuum("scored")
    assert not traces(folder / "scored", "Leeds") and len(all_rows("scored", "sts_score")) == 30
    assert "Nothing to do" in sts("score", EXAMPLE, "-o", "scored").err


def test_what_forget_refuses(sts):
    write_deltalake("in", pa.Table.from_pylist(ROWS))
    sts("dedupe", "in", *OUTPUTS)
    for table, condition, why in (
        ("out/kept", "id = 1", "would come back"),
        ("out/gone", "id = 1", "Name the table of the kept ones"),
        ("out/kept", "nobody = 1", "The columns are"),
        ("in", "id = 1", "not a table that score"),
        ("absent", "id = 1", "not a table that score"),
    ):
        assert why in sts("forget", table, "--where", condition, "--engine", "local").err
    assert DeltaTable("out/kept").version() == 0


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_forget_in_tables_that_have_moved_together(sts, folder, move):
    sts("dedupe", "days", "-o", "old/kept", "--removed", "old/gone", "--text", "text")
    move("old", "out")
    assert sts("forget", "out/kept", "--where", "customer = 'ann'").status == 0
    check_erased(folder)


def test_forget_does_not_pass_over_removed_rows_that_it_cannot_find(sts):
    sts("dedupe", "days", *OUTPUTS)
    sts("dedupe", "days", "-o", "other", "--removed", "others", "--text", "text")
    shutil.copytree("out/kept", "out/copy")
    command = "forget", "out/copy", "--where", "id = 0"
    assert "cannot find the removed rows" in sts(*command).err
    assert "does not hold the removed rows" in sts(*command, "--removed", "others").err
    assert sts(*command, "--removed", "", "--json").json["forgotten"] == 1
    assert DeltaTable("out/gone").version() == 0


def test_forget_names_the_files_that_it_cannot_reach(sts, folder):
    sts("dedupe", "days", "-o", "kept", "--removed", "gone.csv", "--report", "page.html")
    left = sts("forget", "kept", "--where", "id = 99", "--json").json["leftovers"]
    assert [each["command"] for each in left] == [
        f"rm -r {folder / name}" for name in ("gone.csv", "page.html")
    ]


@pytest.mark.parametrize("job", [["dedupe"], ["decontaminate", "--against", "items.txt"]])
def test_an_input_that_is_emptied(sts, folder, job):
    (folder / "items.txt").write_text(SECRET)
    write_deltalake("in", pa.Table.from_pylist(ROWS).rename_columns(["id", "owner", "body"]))
    command = *job, "in", "--id", "id", *OUTPUTS[:4]
    assert sts(*command).status == 0 and all_rows("out/kept") and all_rows("out/gone")
    DeltaTable("in").delete()
    assert sts(*command).status == 0 and not all_rows("out/kept") + all_rows("out/gone")


def test_a_review_stops_no_later_run_until_it_is_labelled(sts, folder):
    write_deltalake("in", pa.Table.from_pylist(ROWS))
    command = "dedupe", "in", *OUTPUTS, "--id", "id", "--review", "review.csv"
    sts(*command)
    DeltaTable("in").delete("customer = 'ann'")
    assert sts(*command).status == 0
    check_erased(folder)
    assert PHONE not in (folder / "review.csv").read_text()
    (folder / "review.csv").write_text("my labels")
    assert "may hold your labels" in sts(*command, "--overwrite").err
    assert (folder / "review.csv").read_text() == "my labels"
