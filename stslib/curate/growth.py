"""Tables of kept and removed rows that take in new files when their command is run again."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stslib.corpus.sources.locations import Source
from stslib.curate.export import Target, Writing
from stslib.models.judge.judge import BY_SCORE_ALONE
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import identity
from stslib.pipeline.record import FileState, Record, changed
from stslib.pipeline.table import Table

log = logging.getLogger(__name__)

ROLES = ("kept", "removed")


class Growth:
    """`before` is the first output's record, if this run is to add to it."""

    def __init__(
        self, engine: Engine, writing: Writing, job: str, signature: dict[str, Any], judge: str
    ) -> None:
        self.signature = json.loads(json.dumps(signature))
        self.writing = writing  # with --overwrite, if this run is to finish one that had it
        self.judges = [judge]
        self.before: Record | None = None
        self.is_behind = False  # whether files are left for another round
        targets = [Target(name, writing, engine) for name in writing.names]
        self._tables = [target.table for target in targets]
        self._replacing = None if writing.overwrite else _unfinished_overwrite(targets)
        if self._replacing:
            self._replacing.check_resumable(
                self.signature | {"output": "removed"}, targets[1].name, job
            )
            self.writing = writing._replace(overwrite=True)
        first = self._tables[0]
        self.goes_on = bool(first and first.is_written and not self.writing.overwrite)
        if first and self.goes_on:
            self._check(first, job)
            self.before = first.record if first.record.columns else None  # it may have had no rows
            self.judges = _judges(first.record)
            self.judges += [judge] * (judge != self.judges[-1])

    def _check(self, first: Table, job: str) -> None:
        for table, role in zip(self._tables, ROLES, strict=False):
            if table and table.is_written:
                table.check_own(False)
                if job in table.record.results and "output" not in table.record.signature:
                    raise changed(table.name, "an earlier stslib wrote it, and noted too little")
                table.record.check_resumable(self.signature | {"output": role}, table.name, job)
                if first.record.columns and table.record.generation != first.record.generation:
                    raise changed(table.name, f"it is not from the run that began {first.name}")

    def warn_if_the_judge_is_new(self) -> list[str]:
        if not self.before or self.judges == _judges(self.before):
            return []
        warning = (
            f"{self.writing.names[0]} has been judged by {self.judges[-2]}, and carries on with "
            f"{self.judges[-1]}. The rows that were removed before stay removed. To have them "
            "judged again, run this over all the inputs with --overwrite. If some inputs are gone, "
            "their removed rows are only in the output of --removed."
        )
        log.warning(warning)
        return [warning]

    @property
    def place(self) -> str:
        """Which is never an input."""
        return self._tables[0].location if self.before and self._tables[0] else ""

    def had(self, given: str) -> bool:
        return bool(self.before and self.before.had(given))

    def new(self, sources: Sequence[Source]) -> list[Source]:
        """After a kill between the two commits, just the files that the second output has."""
        first, removed = [*self._tables, None][:2]
        if self._replacing and (lost := self._replacing.files.keys() - {s.name for s in sources}):
            how = f"a run with --overwrite was interrupted, and its input {min(lost)} is gone"
            raise changed(str(self.writing.names[0]), how)
        if not (first and self.before):
            return list(sources)
        names = {s.name for s in self.before.unfinished(list(map(_dated, sources)), first.name)}
        if removed and (ahead := removed.record.files.keys() - self.before.files.keys()):
            if lost := ahead - names:
                how = f"it has rows of {min(lost)}, which is in neither {first.name} nor the input"
                raise changed(removed.name, how)
            if _judges(removed.record)[-1] != self.judges[-1]:
                raise changed(removed.name, "a run with another judge was interrupted in it")
            removed.record.unfinished([_dated(s) for s in sources if s.name in ahead], removed.name)
            self.is_behind, names = names != ahead, ahead
        return [source for source in sources if source.name in names]

    def files(self, read: Sequence[Source]) -> dict[str, FileState]:
        states = {source.name: FileState.of(_dated(source), True) for source in read}
        return (self.before.files if self.before else {}) | states


def _judges(record: Record) -> list[str]:
    """Before there was a judge, hand-made guards decided, unless --min-score was given."""
    is_by_score = record.signature.get("min_score") is not None
    return list(record.judges) or [
        BY_SCORE_ALONE if is_by_score else "the guards of an earlier stslib"
    ]


def _unfinished_overwrite(targets: Sequence[Target]) -> Record | None:
    """Its record, if a run replaced the second output, and was killed before the first."""
    begun = targets[1].begun(targets[0]) if len(targets) > 1 and targets[0].table else None
    return begun.record if begun and begun.overwrites else None


def _dated(source: Source) -> Source:
    """A table has a version in place of a time."""
    if source.kind not in ("delta", "catalog"):
        return source
    version = hashlib.sha256(repr(identity(source)).encode()).digest()[:6]
    return replace(source, modified=int.from_bytes(version))
