"""Whether a run of `dedupe` or `decontaminate` goes on with the tables of an earlier run."""

import json
import logging
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from stslib import _files
from stslib._errors import cannot_continue
from stslib._warnings import warn
from stslib.corpus.formats.delta import is_delta
from stslib.corpus.sources.locations import CATALOG, Source
from stslib.pipeline.engine import Engine
from stslib.tables.record import Record
from stslib.tables.table import Table
from stslib.tables.target import OutputOptions, Target

log = logging.getLogger(__name__)

ROLES = ("kept", "removed")
BY_SCORE_ALONE = "score alone"  # in a record, in place of a judge's name


class Destination(NamedTuple):
    """Where a run writes."""

    options: OutputOptions  # as this run is to take them
    targets: list[Target]
    tables: Sequence[Table] = ()  # the targets that it goes on with
    interrupted: Record | None = None  # of an --overwrite that was killed, and that it finishes

    def check_has_inputs(self, sources: Sequence[Source]) -> None:
        """An interrupted --overwrite can be finished only with all of its inputs."""
        read = self.interrupted.files if self.interrupted else {}
        if lost := read.keys() - {source.name for source in sources}:
            why = f"a run with --overwrite was interrupted, and its input {min(lost)} is gone"
            raise cannot_continue(self.targets[0].name, why)

    def describe_in(self, record: Record, before: Record, beside: Iterable[str | None]) -> None:
        """Notes in the next record where the tables are, and which files may quote their rows."""
        tables = [target.table for target in self.targets if target.table]
        places = [t.name if t.name.startswith(CATALOG) else t.location for t in tables]
        record.outputs = places if len(places) == 2 else before.outputs
        files = [target.location for target in self.targets if not target.table]
        record.quoting = [_files.absolute(name) for name in (*files, *beside) if name]


def resumed(
    engine: Engine, options: OutputOptions, job: str, signature: dict[str, Any], judge: str
) -> Destination:
    """Opens the outputs, and refuses tables that this job and these settings cannot go on with."""
    signature = json.loads(json.dumps(signature))  # as a record has it
    targets = options.targets(engine)
    if not (kept := targets[0].table):
        return Destination(options, targets)
    options = options._replace(command="")  # its record says what it holds, so it needs no receipt
    if options.overwrite:
        return Destination(options, targets)
    if len(targets) == 1 and (name := removed_table(kept)):
        log.info("Going on with its removed rows, in %s.", name)
        options = options.also_to(name)
        targets.append(Target(name, options, engine))

    interrupted = targets[1].interrupted(targets[0]) if len(targets) > 1 else None
    if interrupted and interrupted.overwrites:
        interrupted.record.check_resumable(signature | {"output": "removed"}, targets[1].name, job)
        options = options._replace(overwrite=True, discards_archived=True)
        return Destination(options, targets, (), interrupted.record)
    if not kept.is_written:
        return Destination(options, targets)

    tables = [target.table for target in targets if target.table]
    for table, role in zip(tables, ROLES, strict=False):
        if table.is_written:
            _check_resumable(table, kept, job, signature | {"output": role}, judge)
    return Destination(options, targets, tables)


def judges_after(before: Record, judge: str) -> list[str]:
    """The judges of a table's rows, once this one has judged some."""
    judges = _judges(before) if before.columns else [judge]
    return judges if judges[-1] == judge else [*judges, judge]


def warn_if_the_judge_is_new(table: Table, judge: str) -> None:
    if table.record.columns and (earlier := _judges(table.record)[-1]) != judge:
        warn(
            f"{table.name} has been judged by {earlier}, and carries on with "
            f"{judge}. The rows that were removed before stay removed. To have them "
            "judged again, run this over all the inputs with --overwrite. If some inputs are gone, "
            "their removed rows are only in the output of --removed."
        )


def removed_table(kept: Table) -> str | None:
    """Where a table's removed rows are, if it is there still, or if the two have moved together.

    A copy of the kept table alone has no claim on them.
    """
    if not (kept.record.outputs and kept.record.signature.get("output") == "kept"):
        return None
    own, other = kept.record.outputs
    if own not in (kept.name, kept.location):
        folder = os.path.commonprefix([own, other]).rpartition("/")[0]
        if not (folder and kept.location.endswith(inside := own.removeprefix(folder))):
            return None
        other = kept.location.removesuffix(inside) + other.removeprefix(folder)
    return other if other.startswith(CATALOG) or is_delta(_files.absolute(other)) else None


def _check_resumable(
    table: Table, kept: Table, job: str, signature: dict[str, Any], judge: str
) -> None:
    table.check_own(False)
    record = table.record
    if job in record.results and "output" not in record.signature:
        raise cannot_continue(table.name, "an earlier stslib wrote it, and noted too little")
    record.check_resumable(signature, table.name, job)
    if not kept.record.columns:
        return
    if record.generation != kept.record.generation:
        raise cannot_continue(table.name, f"it is not from the run that began {kept.name}")
    if record.files.keys() - kept.record.files.keys() and _judges(record)[-1] != judge:
        raise cannot_continue(table.name, "a run with another judge was interrupted in it")


def _judges(record: Record) -> list[str]:
    """Before there was a judge, hand-made guards decided, unless --min-score was given."""
    is_by_score = record.signature.get("min_score") is not None
    earliest = BY_SCORE_ALONE if is_by_score else "the guards of an earlier stslib"
    return list(record.judges) or [earliest]
