import os
import signal
import sys

import psutil
import pytest

from stslib import StsError
from stslib._errors import Stopped
from stslib.engines.local.engine import LocalEngine, all_cores
from tests.conftest import write_pairs
from tests.servers import started, wait_for

IN_A_POOL = """
from stslib.cli.main import main
from stslib.engines.local import engine
engine._WORTH_A_POOL = 0
main()
"""


def process_id(item):
    if item == "bad":
        raise StsError("a bad item")
    return item, os.getpid()


def test_results_keep_their_order_and_errors_their_kind():
    with LocalEngine(2) as engine:
        items, processes = zip(*engine.map(process_id, range(9)), strict=True)
        assert items == tuple(range(9)) and os.getpid() not in processes
        with pytest.raises(StsError, match="a bad item"):
            engine.map(process_id, [1, "bad"])


@pytest.mark.slow
def test_workers_end_with_a_killed_driver(tmp_path):
    write_pairs(tmp_path / "in.tsv", 300_000)
    command = "score", tmp_path / "in.tsv", "-o", tmp_path / "t", "--cores", 2
    with started(sys.executable, "-c", IN_A_POOL, *command) as run:
        wait_for(lambda: list(tmp_path.glob("t/*.parquet")))
        workers = psutil.Process(run.pid).children()
        run.send_signal(signal.SIGKILL)
        assert len(workers) >= 2
        wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers), 30)


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_is_named_with_a_remedy():
    with LocalEngine(2) as engine, pytest.raises(Stopped, match="same command carries on"):
        engine.map(die, [1, 2])


def test_a_containers_quota_bounds_the_cores(monkeypatch):
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda _: 1)
    assert all_cores() == 1
