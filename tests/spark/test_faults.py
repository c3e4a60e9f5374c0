"""Real kills and races. Each must end with exactly the right rows."""

import contextlib
import sys
import urllib.request

import psutil
import pytest

import stslib
from stslib import _files
from tests.conftest import ROOT, run_process, write_pairs
from tests.spark.helpers import triples
from tests.spark.servers import free_port, is_listening, started, wait_for

slow = pytest.mark.slow
COMMITTERS = [pytest.param("delta-spark", marks=slow), "deltalake"]


def job(folder, committer, *spark_options, table=None):
    output = ["-o", table or folder / "t", "--committer", committer, "--step-mb", 1]
    return [ROOT / "spark-submit.sh", *spark_options, "score", folder / "in.tsv", *output]


def count(folder, pattern):
    return len(list(folder.glob(pattern)))


@pytest.mark.parametrize("committer", COMMITTERS)
def test_the_driver_is_killed_at_several_points(tmp_path, committer):
    rows, table = write_pairs(tmp_path / "in.tsv", 60_000), tmp_path / "t"
    # While the first step writes its files; just after a commit; once a step's record is written.
    for pattern in ("*.parquet", "_delta_log/*.json", "_stslib/*.json"):
        wanted = count(table, pattern) + 1
        with started(*job(tmp_path, committer)):
            wait_for(lambda pattern=pattern, wanted=wanted: count(table, pattern) >= wanted)
    assert 0 < len(triples(table)) < len(rows)
    assert run_process(*job(tmp_path, committer)).status == 0
    assert triples(table) == rows


def is_executor(process):
    with contextlib.suppress(psutil.NoSuchProcess):  # one that has just ended
        return "CoarseGrainedExecutorBackend" in " ".join(process.cmdline())


@slow
@pytest.mark.parametrize("committer", COMMITTERS)
def test_an_executor_is_killed(tmp_path, committer):
    rows = write_pairs(tmp_path / "in.tsv", 40_000)
    with started(*job(tmp_path, committer, "--master", "local-cluster[2,1,1024]")) as driver:
        wait_for(lambda: count(tmp_path / "t", "_delta_log/*.json"))
        next(filter(is_executor, psutil.Process(driver.pid).children(recursive=True))).kill()
        assert driver.wait(600) == 0
    assert triples(tmp_path / "t") == rows


def race(command, **environment):
    with started(*command, **environment) as one, started(*command, **environment) as other:
        return sorted([one.wait(600), other.wait(600)])


@pytest.mark.parametrize("committer", COMMITTERS)
def test_two_runs_at_once(tmp_path, committer):
    rows = write_pairs(tmp_path / "in.tsv", 20_000)
    assert race(job(tmp_path, committer)) == [0, 2]
    assert triples(tmp_path / "t") == rows


@pytest.fixture
def bucket(monkeypatch):
    """On moto's S3-compatible server."""
    port = free_port()
    settings = {
        "ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
    }
    settings |= {"REGION": "us-east-1", "ALLOW_HTTP": "true", "EC2_METADATA_DISABLED": "true"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    with started(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port):
        wait_for(lambda: is_listening(port))
        urllib.request.urlopen(
            urllib.request.Request(f"{settings['ENDPOINT_URL']}/corpora", method="PUT")
        )
        yield "s3://corpora"


@slow
def test_an_object_store(bucket, tmp_path):
    rows = write_pairs(tmp_path / "in.tsv", 30_000)
    _files.write_bytes(f"{bucket}/in/pairs.tsv", (tmp_path / "in.tsv").read_bytes())
    stslib.load().save(f"{bucket}/model")
    command = [
        ROOT / "spark-submit.sh",
        "score",
        f"{bucket}/in/*.tsv",
        "-o",
        f"{bucket}/t",
        "--model",
        f"{bucket}/model",
        "--step-mb",
        1,
    ]
    assert race(command) == [0, 2]
    assert "Nothing to do" in run_process(*command).err
    assert triples(f"{bucket}/t") == rows
    kept = run_process(
        ROOT / "spark-submit.sh", "filter", f"{bucket}/t", "--top", 0.1, "-o", f"{bucket}/kept.tsv"
    )
    assert kept.status == 0, kept.err
    assert len(stslib.read(f"{bucket}/kept.tsv")) == 3_000
