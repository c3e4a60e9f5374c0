"""The planner, on plain records. No table is made."""

import pytest

from stslib import StsError
from stslib.corpus.sources.locations import Source
from stslib.tables.delta.foreign import ForeignEdits
from stslib.tables.input_files import FileState, InputFiles
from stslib.tables.planner import OutputState, plan
from stslib.tables.record import Record

MONDAY, TUESDAY = Source("monday.csv"), Source("tuesday.csv")
TICKETS, CALLS = Source("tickets", "delta"), Source("calls", "delta")
DELETED, INSERTED = ForeignEdits(has_any=True), ForeignEdits(has_any=True, adds_rows=True)


def output(job="dedupe", files=(), foreign=None, **record):
    results = {} if job == "score" else {job: {}}
    files = InputFiles({source.name: FileState(finished=True) for source in files})
    record = Record(columns="some", results=results, files=files, tables=["tickets"], **record)
    return OutputState("out", record, foreign or ForeignEdits())


def steps(outputs, inputs, changed=()):
    planned = plan(outputs, inputs, changed)
    return [(step.action.name, *(source.name for source in step.inputs)) for step in planned]


@pytest.mark.parametrize("outputs", [[], [OutputState("out", Record())]])
def test_a_first_run_appends_all(outputs):
    assert steps(outputs, [MONDAY, TICKETS]) == [("APPEND", "monday.csv", "tickets")]


def test_nothing_is_done_for_what_has_not_changed():
    assert steps([output(), output()], [TICKETS]) == []


def test_changes_come_before_new_files():
    planned = steps([output()], [MONDAY, TICKETS, CALLS], {"tickets"})
    assert planned == [("REVISE", "tickets"), ("APPEND", "monday.csv")]


def test_only_score_appends_a_new_table():
    assert steps([output("score")], [CALLS], {"calls"}) == [("APPEND", "calls")]
    assert steps([output()], [CALLS], {"calls"}) == [("REVISE", "calls")]


def test_a_trial_is_never_continued():
    assert steps([output("score", signature={"limit": 5})], [MONDAY]) == []


def test_a_run_that_was_killed_between_its_commits_is_finished_first():
    planned = steps([output(), output(files=[TUESDAY])], [MONDAY, TUESDAY, TICKETS], {"tickets"})
    assert planned == [("APPEND", "tuesday.csv"), ("REVISE", "tickets"), ("APPEND", "monday.csv")]
    with pytest.raises(StsError, match="it has rows of tuesday.csv"):
        steps([output(), output(files=[TUESDAY])], [MONDAY])


@pytest.mark.parametrize(
    "outputs",
    [
        [output(edit_id="new"), output(edit_id="old")],
        [output(edit_id="new", index={"edit_id": "old"})],
        [output(), output(foreign=INSERTED)],
    ],
    ids=["one table was edited", "the index is behind", "another writer added rows"],
)
def test_outputs_that_may_disagree_are_repaired_from_every_table(outputs):
    assert steps(outputs, [TICKETS, CALLS]) == [("REPAIR", "tickets", "calls")]


def test_a_foreign_delete_matters_only_to_a_table_with_an_index():
    assert steps([output(foreign=DELETED)], [TICKETS]) == [("REVISE",)]
    assert steps([output("decontaminate", foreign=DELETED)], [TICKETS]) == []
