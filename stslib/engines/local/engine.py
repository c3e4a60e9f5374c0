"""Runs tasks in threads, or in a pool of processes."""

import contextlib
import functools
import math
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import pyarrow as pa
from threadpoolctl import threadpool_limits

from stslib._errors import worker_killed
from stslib._scratch import scratch_folder
from stslib._startup import start_lightly
from stslib.pipeline.engine import Database, Item, NeedsSpark, Result

# Bytes of text. Threads share Python's lock, but are done with less before workers would catch up.
_WORTH_A_POOL = 128 << 20
# Or glibc gives each batch's arrays back to the system, and a worker waits to get them again.
_KEEPS_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}


class LocalEngine(contextlib.ExitStack):
    """Leaving it as a context ends its workers."""

    def __init__(self, cores: int, has_processes: bool = True) -> None:
        """Inside a user's program it has only threads, since a new process would run that again."""
        super().__init__()
        self._has_processes = has_processes
        self._cores = cores
        self._pool: ProcessPoolExecutor | None = None
        self._starting = threading.Lock()
        self._threads = ThreadPoolExecutor(cores)
        self.callback(self._threads.shutdown)
        self._shared: dict[str, _SharedValue] = {}

    def map(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        weight: float = math.inf,
        on_done: Callable[[list[Result]], None] = lambda _: None,
    ) -> list[Result]:
        if self._cores == 1 or len(items) < 2:
            results = []
            for item in items:
                results.append(function(item))
                on_done([results[-1]])
            return results
        is_large = self._has_processes and (self._pool is not None or weight >= _WORTH_A_POOL)
        pool = self._processes() if is_large else self._threads
        try:
            with threadpool_limits(1, "blas"):  # there is a task on each core already
                with _unheard(signal.SIGINT):  # workers inherit that, so Ctrl-C is answered once
                    futures = [pool.submit(function, item) for item in items]
                for future in as_completed(futures):
                    on_done([future.result()])
        except BaseException as error:
            for worker in list(getattr(pool, "_processes", {}).values()):
                worker.kill()  # before their files are removed
            pool.shutdown(cancel_futures=True)
            if isinstance(error, BrokenProcessPool):
                raise worker_killed() from None
            raise
        return [future.result() for future in futures]

    def broadcast(self, value: Any, identity: Any) -> "_SharedValue":
        if (key := repr(identity)) not in self._shared:
            path = f"{self._scratch}/{len(self._shared)}"
            self._shared[key] = _SharedValue(path, value, self._cores)
        return self._shared[key]

    @functools.cached_property
    def _scratch(self) -> str:
        return self.enter_context(scratch_folder())

    def extract(self, extractor: Any, a: list[str], b: list[str]) -> Any:
        return extractor(a, b)

    @contextlib.contextmanager
    def database(self) -> Iterator[Database]:
        from stslib.engines.local.database import DuckDatabase

        workers = self._processes if self._has_processes and self._cores > 1 else None
        with (
            scratch_folder() as scratch,
            contextlib.closing(DuckDatabase(self._cores, scratch, workers)) as database,
        ):
            yield database

    def delta_spark(self, is_needed: bool) -> None:
        return None

    def locate(
        self, name: str, create: pa.Schema | None = None, partition_by: Sequence[str] = ()
    ) -> str:
        raise NeedsSpark(f"{name} is in Spark's catalog")

    def _processes(self) -> Executor:
        with self._starting:  # DuckDB's threads may ask at once
            if self._pool is None:
                # Not by fork: this process has deltalake's and Arrow's threads.
                os.environ.update(_KEEPS_MEMORY | os.environ)
                spawn = multiprocessing.get_context("spawn")
                self._pool = ProcessPoolExecutor(self._cores, spawn, _start_worker)
                self.callback(self._pool.shutdown)
        return self._pool


class _SharedValue:
    """A process reads the value from a file. A thread gets a copy that shares its arrays."""

    def __init__(self, path: str, value: Any = None, cores: int = 1) -> None:
        self._path = path
        self._value = value
        self._cores = cores
        self._own = threading.local()

    @property
    def threads(self) -> int:
        """A task in the driver's main thread is the only one."""
        return self._cores if threading.current_thread() is threading.main_thread() else 1

    def open(self) -> Any:
        if self._value is None:
            return _received(self._path)
        if threading.current_thread() is threading.main_thread():
            return self._value
        if not hasattr(self._own, "value"):  # or threads would queue for one tokeniser
            arrays: list[Any] = []
            rest = pickle.dumps(self._value, 5, buffer_callback=arrays.append)
            self._own.value = pickle.loads(rest, buffers=arrays)
        return self._own.value

    def __reduce__(self) -> tuple[Any, ...]:
        if not os.path.exists(self._path):
            Path(self._path).write_bytes(pickle.dumps(self._value))
        return _SharedValue, (self._path,)


def all_cores() -> int:
    """How many cores this process may use, by its affinity and its container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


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
    threadpool_limits(1)  # NumPy's is loaded already, and its threads would spin for a core
    pa.set_cpu_count(1)
    start_lightly()
    threading.Thread(target=end_with_the_driver, daemon=True).start()


@functools.lru_cache(maxsize=3)
def _received(path: str) -> Any:
    return pickle.loads(Path(path).read_bytes())
