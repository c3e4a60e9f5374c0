"""Temporary folders that may hold users' rows. The next process clears a killed one's."""

import contextlib
import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "stslib-scratch-"


@contextlib.contextmanager
def scratch_folder() -> Iterator[str]:
    clear_abandoned()
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX) as folder,
        Path(folder, "lock").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        print("held", file=lock, flush=True)  # until now, a free lock did not mean a dead owner
        yield folder


def clear_abandoned() -> None:
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/lock"):
        with contextlib.suppress(OSError), path.open() as lock:
            if lock.read():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(path.parent)
