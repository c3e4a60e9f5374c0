"""Runs tasks in a pool of processes."""

import contextlib
import functools
import math
import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from stslib.pipeline.commit import Committer, commit_with_deltalake
from stslib.pipeline.engine import Database, Item, NeedsSpark, Result
from stslib.pipeline.parts import Part
from stslib.pipeline.pieces import Piece, weight_of

if TYPE_CHECKING:
    from stslib.models.protocol import ColumnMaker
    from stslib.pipeline.task import Task

_WORTH_A_POOL = 16 << 20  # bytes of text. Threads are done with less before workers could start


class LocalEngine(contextlib.ExitStack):
    """Leaving it as a context ends its workers."""

    def __init__(self, cores: int) -> None:
        super().__init__()
        self._cores = cores
        self._pool: ProcessPoolExecutor | None = None
        self._sent: dict[str, _Sent] = {}

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], weight: float = math.inf
    ) -> list[Result]:
        if len(items) > 1 and self._is_for_the_pool(weight):
            return self._in_pool(function, items, lambda _: None)
        return list(map(function, items))

    def send(self, value: Any, identity: Any) -> "_Sent":
        if repr(identity) not in self._sent:
            file = self.enter_context(tempfile.NamedTemporaryFile(prefix="stslib-"))  # noqa: SIM115
            pickle.dump(value, file)
            file.flush()
            self._sent[repr(identity)] = _Sent(file.name, value)
        return self._sent[repr(identity)]

    def score(
        self,
        task: "Task",
        maker: "ColumnMaker",
        shares: Sequence[Sequence[Piece]],
        on_done: Callable[[Part], None],
    ) -> list[Part]:
        if self._is_for_the_pool(sum(map(weight_of, shares))):
            sent = self.send(maker, (maker.signature, maker.schema))
            return self._in_pool(functools.partial(_run, task, sent), shares, on_done)
        parts = []
        for share in shares:
            parts.append(task(maker, share, self._cores))
            on_done(parts[-1])
        return parts

    def extract(self, extractor: Any, a: list[str], b: list[str]) -> Any:
        return extractor(a, b)

    @contextlib.contextmanager
    def database(self) -> Iterator[Database]:
        from stslib.engines.local.database import DuckDatabase

        with (
            tempfile.TemporaryDirectory(prefix="stslib-") as scratch,
            contextlib.closing(DuckDatabase(self._cores, scratch)) as database,
        ):
            yield database

    def committer(self, location: str) -> Committer:
        return commit_with_deltalake

    def locate(self, name: str, create: pa.Schema | None = None) -> str:
        raise NeedsSpark(f"{name} is in Spark's catalog")

    def _is_for_the_pool(self, weight: float) -> bool:
        return self._cores > 1 and (self._pool is not None or weight >= _WORTH_A_POOL)

    def _in_pool(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        on_done: Callable[[Result], None],
    ) -> list[Result]:
        if self._pool is None:
            # Not by fork: this process has deltalake's and Arrow's threads.
            spawn = multiprocessing.get_context("spawn")
            self._pool = self.enter_context(ProcessPoolExecutor(self._cores, spawn, _start_worker))
        try:
            with _unheard(signal.SIGINT):  # workers inherit that, so Ctrl-C is answered once, here
                futures = [self._pool.submit(function, item) for item in items]
            for future in as_completed(futures):
                on_done(future.result())
        except BaseException:
            for worker in list(self._pool._processes.values()):  # before their files are removed
                worker.kill()
            self._pool.shutdown(cancel_futures=True)
            raise
        return [future.result() for future in futures]


class _Sent:
    """A worker reads the value from its file."""

    def __init__(self, path: str, value: Any = None) -> None:
        self._path, self._value = path, value

    def open(self) -> Any:
        return _received(self._path) if self._value is None else self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return _Sent, (self._path,)


def all_cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def _unheard(number: int) -> Iterator[None]:
    """The signal waits until the block ends."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [number])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    def end_with_the_driver() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OMP_NUM_THREADS"] = "1"  # there is a worker for each core already
    pa.set_cpu_count(1)
    threading.Thread(target=end_with_the_driver, daemon=True).start()


def _run(task: "Task", sent: _Sent, pieces: Sequence[Piece]) -> Part:
    return task(sent.open(), pieces)


@functools.lru_cache(maxsize=2)
def _received(path: str) -> Any:
    return pickle.loads(Path(path).read_bytes())
