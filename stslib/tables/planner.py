"""Decides what a run has to do to bring its output tables up to date. It touches no table."""

from collections.abc import Collection, Sequence
from enum import Enum
from typing import NamedTuple

from stslib._errors import cannot_continue
from stslib.corpus.sources.locations import Source
from stslib.tables.delta.foreign import ForeignEdits
from stslib.tables.input_tables import is_followed
from stslib.tables.record import Record


class Action(Enum):
    APPEND = "work on the rows of new inputs, and add them"
    REVISE = "apply what has changed in the input tables, as their logs tell it"
    REPAIR = "compare the outputs with each other, and with all the rows of the input tables"


class Step(NamedTuple):
    action: Action
    inputs: list[Source]


class OutputState(NamedTuple):
    name: str
    record: Record
    foreign: ForeignEdits = ForeignEdits()  # what others have done to it since that record


def plan(
    outputs: Sequence[OutputState], inputs: Sequence[Source], changed: Collection[str]
) -> list[Step]:
    """The steps to take, in order. There are none if the outputs are up to date.

    `outputs` has the table that earlier runs wrote, if any, and then the table of its removed rows.
    `inputs` are the tables, and the files that it lacks. `changed` names those of the tables that
    are new, or have had commits since.
    """
    if not (outputs and outputs[0].record.columns):
        return [Step(Action.APPEND, list(inputs))]
    record = outputs[0].record
    if record.signature.get("limit"):  # a trial is one commit
        return []

    new = [source for source in inputs if _is_appended(source, record)]
    tables = [source for source in inputs if not _is_appended(source, record)]
    interrupted = _interrupted_files(outputs, new)
    rest = [source for source in new if source.name not in interrupted]
    revised = [table for table in tables if table.name in changed]

    steps = []
    if interrupted:
        steps.append(Step(Action.APPEND, [s for s in new if s.name in interrupted]))
    if _may_disagree(outputs):
        steps.append(Step(Action.REPAIR, tables))
    elif revised or (record.has_index and outputs[0].foreign.has_any):
        steps.append(Step(Action.REVISE, revised))
    if rest:
        steps.append(Step(Action.APPEND, rest))
    return steps


def _is_appended(source: Source, record: Record) -> bool:
    """A file is. So is a new table in `score`, the one job whose appends can resume within it."""
    return not is_followed(source) or (record.job == "score" and source.name not in record.tables)


def _interrupted_files(outputs: Sequence[OutputState], new: Sequence[Source]) -> set[str]:
    """The files of a run that committed its removed rows, and was killed before the kept ones."""
    if len(outputs) < 2:
        return set()
    kept, removed = outputs
    names = removed.record.files.keys() - kept.record.files.keys()
    if lost := names - {source.name for source in new}:
        why = f"it has rows of {min(lost)}, which is in neither {kept.name} nor the input"
        raise cannot_continue(removed.name, why)
    return names


def _may_disagree(outputs: Sequence[OutputState]) -> bool:
    """Whether another writer has added rows, or an edit reached only some of tables and index."""
    edit_ids = {output.record.edit_id for output in outputs}
    if index := outputs[0].record.index:
        edit_ids.add(index.get("edit_id", ""))
    return len(edit_ids) > 1 or any(output.foreign.adds_rows for output in outputs)
