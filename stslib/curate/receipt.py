"""Notes which command made an output from which inputs, so that it need not run a second time."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from stslib import _files
from stslib.corpus.sources.locations import Source
from stslib.pipeline.inputs import identity


class Receipt(NamedTuple):
    path: str
    call: str  # the command, with its inputs as they were when it began

    @classmethod
    def of(cls, path: str, command: str, sources: Sequence[Source]) -> "Receipt":
        return cls(path, repr((command, list(map(identity, sources)))))

    def is_for(self, states: Sequence[str]) -> bool:
        """`states` change whenever the outputs are written."""
        return _files.exists(self.path) and _files.read_bytes(self.path) == self._content(states)

    def write(self, states: Sequence[str]) -> None:
        _files.write_bytes(self.path, self._content(states))

    def _content(self, states: Sequence[str]) -> bytes:
        digest = hashlib.sha256(repr((self.call, list(states))).encode()).hexdigest()
        return f"stslib receipt 1 {digest}\n".encode()
