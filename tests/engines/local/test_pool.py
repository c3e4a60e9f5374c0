import os
import signal

import psutil
import pytest

from stslib import StsError
from stslib.engines.local.engine import LocalEngine
from tests.conftest import ROOT, write_pairs
from tests.servers import started, wait_for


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


def test_workers_end_with_a_killed_driver(tmp_path):
    write_pairs(tmp_path / "in.tsv", 300_000)
    with started(
        ROOT / "sts", "score", tmp_path / "in.tsv", "-o", tmp_path / "t", "--cores", 2
    ) as run:
        wait_for(lambda: list(tmp_path.glob("t/*.parquet")))
        workers = psutil.Process(run.pid).children()
        run.send_signal(signal.SIGKILL)
        assert len(workers) >= 2
        wait_for(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers), 30)
