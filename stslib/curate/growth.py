"""Tables of kept and removed rows that take in new files when their command is run again."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stslib.corpus.sources.locations import Source
from stslib.curate.export import Target, Writing
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import identity
from stslib.pipeline.record import FileState, Record, changed

ROLES = ("kept", "removed")


class Growth:
    """`before` is the first output's record, if this run is to add to it."""

    def __init__(self, engine: Engine, writing: Writing, job: str, signature: dict[str, Any]):
        self.signature = json.loads(json.dumps(signature))
        self._tables = [Target(name, writing, engine).table for name in writing.names]
        self.before: Record | None = None
        self.is_behind = False  # whether files are left for another round
        first = self._tables[0]
        self.goes_on = bool(first and first.is_written and not writing.overwrite)
        if not (first and self.goes_on):
            return
        for table, role in zip(self._tables, ROLES, strict=False):
            if table and table.is_written:
                table.check_own(False)
                if job in table.record.results and "output" not in table.record.signature:
                    raise changed(table.name, "an earlier stslib wrote it, and noted too little")
                table.record.check_resumable(self.signature | {"output": role}, table.name, job)
        self.before = (
            first.record if first.record.columns else None
        )  # its inputs may have been empty

    @property
    def place(self) -> str:
        """Which is never an input."""
        return self._tables[0].location if self.before and self._tables[0] else ""

    def had(self, given: str) -> bool:
        return bool(self.before and self.before.had(given))

    def new(self, sources: Sequence[Source]) -> list[Source]:
        """After a kill between the two commits, just the files that the second output has."""
        first, removed = [*self._tables, None][:2]
        if not (first and self.before):
            return list(sources)
        names = {s.name for s in self.before.unfinished(list(map(_dated, sources)), first.name)}
        if removed and (ahead := removed.record.files.keys() - self.before.files.keys()):
            if lost := ahead - names:
                how = f"it has rows of {min(lost)}, which is in neither {first.name} nor the input"
                raise changed(removed.name, how)
            removed.record.unfinished([_dated(s) for s in sources if s.name in ahead], removed.name)
            self.is_behind, names = names != ahead, ahead
        return [source for source in sources if source.name in names]

    def files(self, read: Sequence[Source]) -> dict[str, FileState]:
        states = {source.name: FileState.of(_dated(source), True) for source in read}
        return (self.before.files if self.before else {}) | states


def _dated(source: Source) -> Source:
    """A table has a version in place of a time."""
    if source.kind not in ("delta", "catalog"):
        return source
    version = hashlib.sha256(repr(identity(source)).encode()).digest()[:6]
    return replace(source, modified=int.from_bytes(version))
