"""Tables of kept and removed rows that follow their inputs when their command is run again.

A run is one or two passes. A revision follows input tables, and mends what a kill or the tables'
owner has left. Then new files are added.
"""

import json
import logging
import os.path
import uuid
from collections.abc import Sequence
from typing import Any

from stslib import _files
from stslib.corpus.formats.delta import is_delta
from stslib.corpus.sources.locations import CATALOG, Source
from stslib.curate.export import Target, Writing
from stslib.curate.search.criteria import BY_SCORE_ALONE
from stslib.pipeline.engine import Engine
from stslib.pipeline.history import has_moved
from stslib.pipeline.input_tables import is_followed
from stslib.pipeline.record import FileState, Record, changed
from stslib.pipeline.table import Table

log = logging.getLogger(__name__)

ROLES = ("kept", "removed")
STREAM = "stream:"  # then a query's name, a colon and a batch's number, in place of a file's name


class Growth:
    """`before` is the first output's record, if this run is to add to it."""

    def __init__(
        self, engine: Engine, writing: Writing, job: str, signature: dict[str, Any], judge: str
    ) -> None:
        self.signature = json.loads(json.dumps(signature))
        self.writing = writing  # as this run is to take it
        self.judges = [judge]
        self.before: Record | None = None
        self.is_behind = False  # whether files are left for another pass
        self.revises = False  # whether this pass is a revision
        self.is_edited = False  # by someone else, since the first output's index was made
        targets = [Target(name, writing, engine) for name in writing.names]
        if (
            len(targets) == 1
            and not writing.overwrite
            and (other := removed_table(targets[0].table))
        ):
            log.info("Going on with its removed rows, in %s.", other)
            self.writing = writing.also_to(other)
            targets.append(Target(other, writing, engine))
        self._tables = [target.table for target in targets]
        self._replacing = None if writing.overwrite else _unfinished_overwrite(targets)
        if self._replacing:
            self._replacing.check_resumable(
                self.signature | {"output": "removed"}, targets[1].name, job
            )
            self.writing = writing._replace(overwrite=True, discards_archived=True)
        first = self._tables[0]
        self.goes_on = bool(first and first.is_written and not self.writing.overwrite)
        if first and self.goes_on:
            self._check(first, job)
            self.before = first.record if first.record.columns else None  # it may have had no rows
            self.judges = _judges(first.record)
            self.judges += [judge] * (judge != self.judges[-1])
            if self.before and job == "dedupe" and not signature["against"]:
                self.is_edited = first.foreign.has_any

    @property
    def is_unsettled(self) -> bool:
        """Whether the outputs and the index may disagree: after a kill, or with foreign rows."""
        if not self.before:
            return False
        if any(table.foreign.adds_rows for table in self._tables if table):
            return True
        turns = [table.record.turn for table in self._tables if table]
        turns += [self.before.index.get("turn", "")] if self.before.index else []
        return len(set(turns)) > 1

    def _check(self, first: Table, job: str) -> None:
        for table, role in zip(self._tables, ROLES, strict=False):
            if table and table.is_written:
                table.check_own(False)
                if job in table.record.results and "output" not in table.record.signature:
                    raise changed(table.name, "an earlier stslib wrote it, and noted too little")
                table.record.check_resumable(self.signature | {"output": role}, table.name, job)
                if first.record.columns and table.record.generation != first.record.generation:
                    raise changed(table.name, f"it is not from the run that began {first.name}")

    def warn_of_foreign_rows(self) -> list[str]:
        tables = filter(None, self._tables if self.before else ())
        return [warning for table in tables for warning in table.warn_of_foreign_rows()]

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
        """What this pass reads. After a kill between two commits, the second output's new files."""
        first, removed = [*self._tables, None][:2]
        if self._replacing and (lost := self._replacing.files.keys() - {s.name for s in sources}):
            how = f"a run with --overwrite was interrupted, and its input {min(lost)} is gone"
            raise changed(str(self.writing.names[0]), how)
        if not (first and (before := self.before)):
            return list(sources)
        files = before.unfinished([s for s in sources if not is_followed(s)], first.name)
        tables = [
            source
            for source in filter(is_followed, sources)
            if self.is_unsettled or has_moved(source.location, before.since(source.name))
        ]
        is_due = bool(tables) or self.is_unsettled or self.is_edited
        if removed and (ahead := removed.record.files.keys() - before.files.keys()):
            if lost := ahead - {source.name for source in files}:
                how = f"it has rows of {min(lost)}, which is in neither {first.name} nor the input"
                raise changed(removed.name, how)
            if _judges(removed.record)[-1] != self.judges[-1]:
                raise changed(removed.name, "a run with another judge was interrupted in it")
            begun = [source for source in files if source.name in ahead]
            removed.record.unfinished(begun, removed.name)
            self.is_behind = is_due or begun != files
            return begun
        self.revises, self.is_behind = is_due, is_due and bool(files)
        return tables if is_due else files

    def note(self, record: Record, read: Sequence[Source]) -> None:
        """Completes the record of this pass with what the tables held before it."""
        before = self.before or Record()
        files = {s.name: FileState.of(s, True) for s in read if not is_followed(s)}
        streams = tuple(name.rpartition(":")[0] + ":" for name in files if name.startswith(STREAM))
        record.files = {n: s for n, s in before.files.items() if not n.startswith(streams)} | files
        record.tables = list(
            dict.fromkeys([*before.tables, *(s.name for s in read if is_followed(s))])
        )
        # After a kill, what a table that is not read now has given the outputs is in doubt.
        record.followed = ({} if self.is_unsettled else before.followed) | record.followed
        record.turn = uuid.uuid4().hex if self.revises or self.is_edited else before.turn
        record.judges = self.judges
        places = [t.name if t.name.startswith(CATALOG) else t.location for t in self._tables if t]
        record.outputs = places if len(places) == 2 == len(self._tables) else before.outputs


def removed_table(kept: Table | None) -> str | None:
    """Where a table's removed rows are, if it is there still, or if the two have moved together.

    A copy of the kept table alone has no claim on them.
    """
    if not (kept and kept.record.outputs and kept.record.signature.get("output") == "kept"):
        return None
    own, other = kept.record.outputs
    if own not in (kept.name, kept.location):
        folder = os.path.commonprefix([own, other]).rpartition("/")[0]
        if not (folder and kept.location.endswith(inside := own.removeprefix(folder))):
            return None
        other = kept.location.removesuffix(inside) + other.removeprefix(folder)
    return other if other.startswith(CATALOG) or is_delta(_files.absolute(other)) else None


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
