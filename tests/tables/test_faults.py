"""Real kills and races. Each must end with exactly the right rows."""

import gzip
import os
import signal
import sys
from dataclasses import replace

import pytest

import stslib
from stslib import _files
from stslib._errors import Busy
from stslib.engines.local.engine import LocalEngine
from stslib.tables.delta.commit import Commit
from stslib.tables.delta.deltalake_committer import commit_with_deltalake
from stslib.tables.record import Record
from stslib.tables.table import Table
from tests.conftest import EXAMPLE, ROOT, run_process, write_pairs
from tests.outputs import triples
from tests.servers import executors_of, started, wait_for

slow = pytest.mark.slow
WAYS = ["local", *(pytest.param(way, marks=slow) for way in ("spark", "delta-spark"))]

# Runs the command line, and kills all its processes at a chosen point of its second commit.
KILLED = """
import os, signal, sys
from stslib import _files
from stslib.cli.main import main
from stslib.tables.delta.commit import Commit
from stslib.tables.table import Table

points = {"before": (Table, "commit"), "during": (Commit, "snapshot"), "after": (_files, "remove")}
owner, name = points[sys.argv.pop(1)]
original, calls = getattr(owner, name), []

def dying(first, *others):
    calls.append(name != "remove" or first.endswith(".json"))  # the last commit's record
    return os.killpg(0, signal.SIGKILL) if sum(calls) == 2 else original(first, *others)

setattr(owner, name, dying)
main()
"""


def scoring(folder, way):
    committer = "delta-spark" if way == "delta-spark" else "deltalake"
    flags = ["--engine", way.removeprefix("delta-"), "--committer", committer]
    return ["score", folder / "in.tsv", "-o", folder / "t", *flags, "--step-mb", 0.2]


def count(folder, pattern):
    return len(list(folder.glob(pattern)))


@pytest.mark.parametrize("way", WAYS)
def test_kills_before_during_and_after_a_commit(sts, tmp_path, way):
    rows, done = write_pairs(tmp_path / "in.tsv", 16_000), 0
    for point in ("before", "during", "after"):
        with started(sys.executable, "-c", KILLED, point, *scoring(tmp_path, way)) as run:
            assert run.wait(300) == -signal.SIGKILL
        found = triples(tmp_path / "t")
        assert done < len(found) < len(rows) and found == rows[: len(found)]
        done = len(found)
    assert sts(*scoring(tmp_path, "local"), "--json").json["rows"] == len(rows) - done
    assert triples(tmp_path / "t") == rows


@pytest.mark.slow
@pytest.mark.usefixtures("spark")
def test_a_table_begun_here_is_finished_on_spark(sts, tmp_path):
    rows = write_pairs(tmp_path / "in.tsv", 6_000)
    with started(sys.executable, "-c", KILLED, "before", *scoring(tmp_path, "local")) as run:
        assert run.wait(300) == -signal.SIGKILL
    assert 0 < sts(*scoring(tmp_path, "delta-spark"), "--json").json["rows"] < len(rows)
    assert triples(tmp_path / "t") == rows


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=slow)])
def test_ctrl_c_ends_with_one_line_and_leaves_nothing_behind(sts, tmp_path, engine):
    rows, table = write_pairs(tmp_path / "in.tsv", 300_000), tmp_path / "t"
    (tmp_path / "in.gz").write_bytes(gzip.compress((tmp_path / "in.tsv").read_bytes(), 1))
    command = ["score", tmp_path / "in.gz", "-o", table, "--cores", 2, "--committer", "deltalake"]
    (tmp_path / "temp").mkdir()
    with (
        (tmp_path / "log").open("w") as log,
        started(
            ROOT / "sts", *command, "--engine", engine, log=log, TMPDIR=str(tmp_path / "temp")
        ) as run,
    ):
        wait_for(lambda: count(table, "*.parquet"))
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(60) == 130
    *before, last = (tmp_path / "log").read_text().splitlines()
    assert last.startswith("Interrupted.") and not any("Traceback" in line for line in before)
    assert [path.name for path in table.rglob("*")] == ["_stslib", "lock"]
    assert not os.listdir(tmp_path / "temp")
    assert sts(*command).status == 0
    assert triples(table) == rows


@pytest.mark.slow
@pytest.mark.parametrize("way", ["spark", pytest.param("delta-spark", marks=slow)])
def test_an_executor_is_killed(tmp_path, way):
    rows = write_pairs(tmp_path / "in.tsv", 8_000)
    cluster = [ROOT / "spark-submit.sh", "--master", "local-cluster[2,1,1024]"]
    with started(*cluster, *scoring(tmp_path, way)) as driver:
        wait_for(lambda: count(tmp_path / "t", "_delta_log/*.json"))
        executors_of(driver.pid)[0].kill()
        assert driver.wait(600) == 0
    assert triples(tmp_path / "t") == rows


def race(command, **environment):
    with started(*command, **environment) as one, started(*command, **environment) as other:
        return sorted([one.wait(600), other.wait(600)])


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_two_runs_at_once(tmp_path, way):
    """The later one is refused, unless the first has finished by then."""
    rows = write_pairs(tmp_path / "in.tsv", 30_000 if way == "local" else 4_000)
    assert race([ROOT / "sts", *scoring(tmp_path, way)]) in ([0, 75], [0, 0])
    assert triples(tmp_path / "t") == rows


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["sts", pytest.param("spark-submit.sh", marks=slow)])
def test_an_object_store(bucket, tmp_path, launcher):
    rows = write_pairs(tmp_path / "in.tsv", 30_000)
    _files.write_bytes(f"{bucket}/in/pairs.tsv", (tmp_path / "in.tsv").read_bytes())
    stslib.load().save(f"{bucket}/model")
    command = [
        ROOT / launcher,
        "score",
        f"{bucket}/in/*.tsv",
        "-o",
        f"{bucket}/t",
        "--model",
        f"{bucket}/model",
        "--step-mb",
        1,
    ]
    assert race(command) in ([0, 75], [0, 0])
    assert "Nothing to do" in run_process(*command).err
    assert triples(f"{bucket}/t") == rows
    kept = run_process(
        ROOT / launcher, "filter", f"{bucket}/t", "--top", 0.1, "-o", f"{bucket}/kept.tsv"
    )
    assert kept.status == 0, kept.err
    assert len(stslib.read(f"{bucket}/kept.tsv")) == 3_000


def test_losing_the_race_to_make_a_table(sts, tmp_path, monkeypatch):
    write_pairs(tmp_path / "in.tsv", 10)
    snapshot = Commit.snapshot

    def overtaken(commit):
        monkeypatch.setattr(Commit, "snapshot", snapshot)
        commit_with_deltalake(replace(commit, parts=[], transaction=1))

    monkeypatch.setattr(Commit, "snapshot", overtaken)
    ran = sts("score", tmp_path / "in.tsv", "-o", tmp_path / "t")
    assert ran.status == 75 and "another run is writing" in ran.err


@pytest.mark.parametrize("is_new", [True, False])
def test_another_run_commits_while_a_table_is_being_opened(sts, tmp_path, is_new):
    """The table must not be taken for someone else's, or for one that has lost its record."""
    command = "score", EXAMPLE, "-o", (path := str(tmp_path / "t"))
    if not is_new:
        sts(*command)
    opened = Table(path, LocalEngine(1))
    sts(*command, "--overwrite")
    opened.record = Record()  # that commit has removed the record which it was about to read
    with pytest.raises(Busy):
        opened.check_own(False)
