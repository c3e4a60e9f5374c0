"""What a scheduler sees: exit statuses, and the file of --summary."""

import errno
import json

import pytest

from stslib.tables.delta.commit import Commit
from stslib.tables.locks import locked
from tests.conftest import EXAMPLE

TEXT = "--text", "sentence1"
COMMANDS = [
    ["score", "-o", "t"],
    ["features", "-o", "t"],
    ["filter", "-o", "t", "--removed", "gone.csv"],
    ["filter", "-o", "kept.csv"],
    ["mine", *TEXT, "-o", "t"],
    ["split", *TEXT, "--test", "0.3", "-o", "sides.parquet"],
    ["dedupe", *TEXT, "-o", "kept.csv", "--review", "review.csv"],
    ["dedupe", *TEXT, "-o", "t", "--removed", "gone.csv", "--review", "review.csv"],
    ["decontaminate", "--against", EXAMPLE.with_name("benchmark.jsonl"), "-o", "kept.jsonl"],
    ["report", "-o", "page.html"],
    ["train", "-o", "model"],
    ["evaluate"],
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.tsv").write_bytes(EXAMPLE.read_bytes())
    return tmp_path


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: " ".join(map(str, command[::3])))
def test_a_finished_job_runs_again(sts, folder, command):
    for _ in range(2):
        assert sts(*command, "in.tsv", "--summary", "summary.json").status == 0
        assert summary(folder)["status"] == 0 and len(summary(folder)) > 2


def test_another_call_is_no_finished_job(sts, folder):
    command = "filter", "in.tsv", "-o", "kept.csv"
    sts(*command)
    assert "exists" in sts(*command, "--min-score", 3).err
    assert "up to date" in sts(*command, "--cores", 1).err
    (folder / "in.tsv").write_bytes(EXAMPLE.read_bytes()[:-20])
    assert "exists" in sts(*command).err
    sts(*command, "--overwrite")
    (folder / "kept.csv").unlink()
    assert sts(*command).status == 0 and (folder / "kept.csv").exists()


def test_a_busy_table(sts, folder):
    with locked(str(folder / "t/_stslib"), ""):
        assert sts("score", "in.tsv", "-o", "t", "--summary=summary.json").status == 75
    assert summary(folder)["status"] == 75 and "another run" in summary(folder)["error"]


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        (OSError(errno.ESTALE, "Stale file handle"), 75),
        (OSError("When reading: AWS Error SLOW_DOWN during HeadObject operation"), 75),
        (OSError("When reading: AWS Error ACCESS_DENIED during HeadObject operation"), 1),
        (OSError(errno.ENOSPC, "No space left on device"), 1),
    ],
)
def test_a_fault_of_the_store(sts, monkeypatch, fault, status):
    def fail(_):
        raise fault

    monkeypatch.setattr(Commit, "snapshot", fail)
    assert sts("score", "in.tsv", "-o", "t").status == status


@pytest.mark.slow
def test_a_store_that_has_gone_away(sts, bucket, monkeypatch):
    from stslib import _files
    from tests.servers import free_port

    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    _files._store.cache_clear()
    assert sts("score", "in.tsv", "-o", f"{bucket}/t").status == 75


def test_a_summary_of_a_wrong_call(sts, folder):
    for wrong, why in ((["absent.tsv"], "does not exist"), (["in.tsv", "--colour"], "--colour")):
        assert sts("score", *wrong, "--summary", "summary.json").status == 2
        assert summary(folder)["status"] == 2 and why in summary(folder)["error"]
    assert sts("score", EXAMPLE, "--summary", "in.tsv").status == 2
    assert (folder / "in.tsv").read_bytes() == EXAMPLE.read_bytes()
