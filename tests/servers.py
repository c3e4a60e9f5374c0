"""Starts a server on loopback for one test, and ends that very process group afterwards."""

import contextlib
import os
import signal
import socket
import subprocess
import time

import psutil

from tests.conftest import fresh_environment


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def started(*command, cwd=None, log=None, **environment):
    environment = fresh_environment(SPARK_LOCAL_IP="127.0.0.1", **environment)
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=log,
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def executors_of(pid):
    def is_executor(process):
        with contextlib.suppress(psutil.NoSuchProcess):  # one that has just ended
            return "CoarseGrainedExecutorBackend" in " ".join(process.cmdline())

    return list(filter(is_executor, psutil.Process(pid).children(recursive=True)))
