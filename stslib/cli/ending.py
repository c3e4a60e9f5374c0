"""How a command ended, for a scheduler: its exit status, and the file of --summary."""

import errno
import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from stslib._errors import Busy, Stopped, StsError

WRONG_CALL = 2
TRY_AGAIN = 75
SIGNALLED = 128  # plus the signal, as in a shell
_OPTION = "--summary"
_PASSING = {errno.EAGAIN, errno.EBUSY, errno.ESTALE, errno.ETIMEDOUT}
_PASSING |= {errno.ECONNREFUSED, errno.ECONNRESET, errno.EHOSTUNREACH, errno.ENETUNREACH}
# Arrow, deltalake and Hadoop tell a store's faults apart only in words.
_OF_A_STORE = re.compile(
    r"AWS Error (NETWORK_CONNECTION|SLOW_DOWN|THROTTLING|SERVICE_UNAVAILABLE|INTERNAL_FAILURE"
    r"|REQUEST_TIMEOUT)|error sending request|(HTTP status|status code:?) (408|429|5\d\d)\b"
    r"|java\.net\.(Connect|SocketTimeout)Exception|io\.delta\.exceptions\.Concurrent"
)

result: dict[str, Any] = {}  # of the command that is running, once it has one
summary: str | None = None  # the file that it goes to


def status_of(error: Exception) -> int:
    if any(map(_may_pass, _causes(error))):
        return TRY_AGAIN
    return WRONG_CALL if isinstance(error, StsError) else 1


def message_of(error: Exception) -> str:
    """Ours, or else the last exception that a Python or Java trace names."""
    if isinstance(error, StsError | Stopped):
        return str(error)
    text = f"{type(error).__name__}: {error}"
    causes = re.findall(r"^(?:Caused by: |: )?([\w.$]*(?:Error|Exception): .+)", text, re.MULTILINE)
    cause = str(causes[-1] if causes else text.splitlines()[0])[:500]
    return f"{cause}\nRun it again with --verbose for the details."


def summary_file(arguments: Sequence[str]) -> str | None:
    """The file of --summary. It is found before parsing, so that a wrong call gets one too."""
    words = [w for word in arguments for w in (word.split("=", 1) if word[:2] == "--" else [word])]
    if not (path := dict(pairwise(words)).get(_OPTION)):
        return None
    from stslib import _files
    from stslib.pipeline.summary import is_summary

    _files.check_not_in_a_table(path)
    if words.count(path) > 1 or (_files.exists(path) and not is_summary(path)):
        raise StsError(f"{path} is something other than a summary. Give {_OPTION} another name.")
    return path


def write_summary(path: str, status: int, error: str | None) -> None:
    from stslib import _files

    content = {"status": status, "error": error} | ({} if status else result)
    _files.write_bytes(path, json.dumps(content, indent=2).encode() + b"\n")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, StsError):  # its words may quote the user's
        return isinstance(error, Busy)
    return getattr(error, "errno", None) in _PASSING or bool(_OF_A_STORE.search(str(error)))
