"""Notes which command made an output from which inputs, so that it need not run a second time."""

import hashlib
import uuid
from collections.abc import Sequence
from typing import Any, NamedTuple

from stslib import _files
from stslib.corpus.formats.delta import open_delta
from stslib.corpus.sources.locations import Source
from stslib.tables.delta.log import digest_of
from stslib.tables.input_files import digest


class Receipt(NamedTuple):
    path: str
    call: str  # the command, with its inputs as they were when it began

    @classmethod
    def of(cls, path: str, command: str, sources: Sequence[Source]) -> "Receipt":
        return cls(path, repr((command, list(map(identity, sources)))))

    def is_for(self, states: Sequence[str]) -> bool:
        """Whether this call wrote the outputs, which are now in these states."""
        return _files.exists(self.path) and _files.read_bytes(self.path) == self._content(states)

    def write(self, states: Sequence[str]) -> None:
        _files.write_bytes(self.path, self._content(states))

    def _content(self, states: Sequence[str]) -> bytes:
        digest = hashlib.sha256(repr((self.call, list(states))).encode()).hexdigest()
        return f"stslib receipt 1 {digest}\n".encode()


def identity(source: Source) -> Any:
    """A value that changes whenever an input's rows may have."""
    commit = last_commit(source)
    return (*version_of(source), commit) if commit else version_of(source)


def last_commit(source: Source) -> str:
    """A digest of a Delta table's latest commit. Empty for any other input."""
    is_table = source.kind == "delta"
    return digest_of(source.location, open_delta(source.location).version()) if is_table else ""


def version_of(source: Source) -> Any:
    """An input's name, with its version if it is a table, or else with its size and time."""
    if source.kind == "catalog":
        return uuid.uuid4()  # nothing says whether it has changed
    if source.kind == "delta":
        return source.name, open_delta(source.location).version()
    return digest(source) if source.is_piped else (source.name, source.size, source.modified)
