"""Keeps two runs from writing to one output, and gives each run a folder to work in."""

import contextlib
import fcntl
from collections.abc import Iterator

from stslib import _files
from stslib._errors import StsError
from stslib._scratch import scratch_folder
from stslib.tables.delta.commit import another_run

WRITING = "writing"  # a file in a work folder, while its output belongs to an unfinished run


@contextlib.contextmanager
def locked(folder: str, output: str) -> Iterator[None]:
    """Locks a folder. An object store has no locks, so there it is only marked as ours."""
    _files.make_folder(folder)
    if _files.is_uri(folder):
        _files.write_bytes(f"{folder}/lock", b"")
        yield
        return
    with open(f"{folder}/lock", "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise another_run(output) from None
        yield


def hidden_folder(file: str) -> str:
    """The work folder of an output that is a file."""
    folder, _, name = _files.absolute(file).rpartition("/")
    return f"{folder}/.{name}.search"


@contextlib.contextmanager
def workplace(folder: str | None, output: str, is_resumable: bool = False) -> Iterator[str]:
    """A locked folder, or for None a temporary one.

    It stays only if a later run can go on from it.
    """
    if folder is None:
        with scratch_folder() as temporary:
            yield temporary
        return
    with locked(folder, output):
        try:
            yield folder
        except BaseException as error:
            is_useful = is_resumable and not isinstance(error, StsError)
            if not (is_useful or _files.exists(f"{folder}/{WRITING}")):
                _files.remove(folder)
            raise
        _files.remove(folder)
