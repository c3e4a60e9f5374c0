"""`forget` erases rows from a table that came from files, and from all that goes with it.

It deletes them from the kept and the removed rows. Then `dedupe` runs with no input, and the
planner has it repair the index and judge their duplicates again. Last, it looks for traces of them.
"""

import contextlib
import re
import shlex
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import Stopped, StsError
from stslib._scratch import clear_abandoned
from stslib.corpus.formats.delta import DataFile
from stslib.corpus.reader import TextOptions
from stslib.filters.rules.where import tested
from stslib.model import load, scorer_of
from stslib.models.names import model_to_go_on_with
from stslib.pipeline.engine import Database, Engine, View
from stslib.pipeline.sql import literal
from stslib.search.criteria import Cuts
from stslib.search.rows import ColumnOptions
from stslib.tables import leftovers
from stslib.tables.leftovers import Leftover
from stslib.tables.locks import workplace
from stslib.tables.record import Record
from stslib.tables.resuming import BY_SCORE_ALONE, removed_table
from stslib.tables.rows import FILE, Identity, Picking, TableRows, safe
from stslib.tables.scored import Scored
from stslib.tables.table import Table
from stslib.tables.target import OutputOptions
from stslib.tasks.dedupe import Dedupe
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.runner import run_job

_LITERAL = r"'[^']*'" '|"[^"]*"'


class Forgetting(NamedTuple):
    """A call of `forget`."""

    table: str
    condition: str
    removed: str | None = None
    model: str | None = None
    vacuums: bool = False

    def command(self, condition: str, *more: str) -> str:
        named = {"--removed": self.removed, "--model": self.model}
        options = (w for name, value in named.items() if value is not None for w in (name, value))
        return shlex.join(["sts", "forget", self.table, "--where", condition, *options, *more])


class _Erasure(NamedTuple):
    rows: TableRows
    picked: Picking
    files: list[DataFile]
    sources: Counter[str]  # how many of the rows came from each


def forget(engine: Engine, call: Forgetting) -> dict[str, Any]:
    table = Table(call.table, engine)
    record = table.record
    second = removed_table(table) if call.removed is None else call.removed
    names = [table.name, *filter(None, [second])]
    tables = [table, *(Table(name, engine) for name in names[1:])]
    _check(tables)
    if record.outputs and call.removed is None and not second:
        raise StsError(
            f"cannot find the removed rows of {table.name}, which were in {record.outputs[1]}.\n"
            "Name their table with --removed. If there is none any more, give --removed ''."
        )
    dedupe = _dedupe_again(record, names, call.model) if record.has_index else None
    sources = _erased(engine, tables, call.condition)
    result: dict[str, Any] = {"forgotten": sources.total(), "restored": 0}
    if dedupe:
        again = run_job(engine, *dedupe).result
        result |= {"restored": again["kept"], "warnings": again["warnings"]}
    left = _checked(engine, [Table(name, engine) for name in names], call)
    inputs = filter(_files.exists, sorted(sources))
    left += [Leftover(name, "the rows themselves, since it is an input", "") for name in inputs]
    return result | {"leftovers": [each.to_dict() for each in left]}


@contextlib.contextmanager
def _claimed(engine: Engine, tables: list[Table]) -> Iterator[Database]:
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(engine.database())
        for table in tables:
            stack.enter_context(table.claimed(pa.schema([])))
            stack.enter_context(workplace(table.search_folder, table.name))  # a killed run's goes
        yield database


def _erased(engine: Engine, tables: list[Table], condition: str) -> Counter[str]:
    """Deletes the rows. Gives the number of rows from each input."""
    with _claimed(engine, tables) as database:
        erasures = [_erasure(database, table, condition) for table in tables]
        for table, (rows, picked, files, sources) in zip(tables, erasures, strict=True):
            if not (edit := rows.edit(files, picked)).changes_rows:
                continue
            record = table.record
            if record.has_index and table is tables[0]:  # so that the planner sees a need of repair
                record = replace(record, edit_id=uuid.uuid4().hex)
            table.commit([], rows.schema, record, {"forgotten": sources.total()}, False, edit)
    return sum((each.sources for each in erasures), Counter[str]())


def _checked(engine: Engine, tables: list[Table], call: Forgetting) -> list[Leftover]:
    """Reads the tables again, and gives what is left of the rows elsewhere."""
    clear_abandoned()
    vacuum = call.command(call.condition, "--vacuum")
    with _claimed(engine, tables) as database:
        broken = []
        for table in tables:
            if count := _erasure(database, table, call.condition).sources.total():
                raise Stopped(f"{count:,} of the rows are still in {table.name}. Run this again.")
            broken += _among_broken_rows(database, table, call)
        left = [each for table in tables for each in leftovers.in_table(table, vacuum)]
        left += leftovers.beside(tables[0].record.quoting, vacuum)
        for leftover in left if call.vacuums else ():
            if leftover.clear:
                leftover.clear()
        return [*broken, *(each for each in left if not (call.vacuums and each.clear))]


def _among_broken_rows(database: Database, table: Table, call: Forgetting) -> list[Leftover]:
    """Such a row is all in sts_raw, where no condition on its columns can see it."""
    quoted = (each[1:-1].strip("%") for each in re.findall(_LITERAL, call.condition))
    values = [
        *filter(None, quoted),
        *re.findall(r"\b\d{3,}\b", re.sub(_LITERAL, "", call.condition)),
    ]
    tests = " OR ".join(f"contains(lower(sts_raw), {literal(value.lower())})" for value in values)
    rows = TableRows(table, database, pa.schema([]), _identity_in(table))
    if not (tests and "sts_raw" in rows.schema.names):
        return []
    count = database.count(f"(SELECT * FROM {rows.query(['sts_raw'])} WHERE {tests})")
    holds = f"{count:,} broken rows, whose sts_raw has a value of the condition"
    return [Leftover(table.name, holds, call.command(tests))] if count else []


def _identity_in(table: Table) -> Identity:
    """Each run numbers its documents anew, so those go by their paths."""
    return Identity("path" if table.record.are_documents else "sts_position")


def _check(tables: list[Table]) -> None:
    table = tables[0]
    record = tables[0].record
    job = record.job
    role = record.signature.get("output")
    if not record.columns or job not in ("score", "dedupe", "decontaminate"):
        raise StsError(
            f"{table.name} is not a table that score, dedupe or decontaminate goes on with.\n"
            "Check the name. Any other table has no index, so Delta's DELETE erases its rows."
        )
    if role == "removed":
        raise StsError(f"{table.name} holds removed rows. Name the table of the kept ones.")
    if job == "dedupe" and (record.signature.get("limit") or not role):
        raise StsError(
            f"{table.name} cannot be continued, so its duplicates cannot be judged again.\n"
            "Run dedupe with --overwrite on inputs without those rows."
        )
    for each in tables:
        each.check_not_restored()
    for other in tables[1:]:
        expected = record.signature | {"output": "removed"}, record.generation
        if (other.record.signature, other.record.generation) != expected:
            raise StsError(
                f"{other.name} does not hold the removed rows of {table.name}. Check it."
            )
        if other.record.files.keys() - record.files.keys():
            raise StsError(f"a run into {table.name} was interrupted. Run it again first.")


def _erasure(database: Database, table: Table, condition: str) -> _Erasure:
    rows = TableRows(table, database, pa.schema([]), _identity_in(table))
    schema = rows.schema.append(FILE)
    pairs = list(zip(View("", schema).columns, map(safe, schema.names), strict=True))

    def as_view(query: str) -> str:
        columns = ", ".join(f"{name} AS {column}" for column, name in pairs)
        return f"(SELECT {columns}, CAST(NULL AS STRING) AS removed FROM {query})"

    view = View(as_view(rows.query(rows.schema.names)), schema)
    scored = Scored(table.name, table.record, database, view)

    def where(query: str, is_met: bool) -> str:
        columns = ", ".join(f"{column} AS {name}" for column, name in pairs)
        every = tested(scored, condition, as_view(query))
        picked = f"(SELECT {columns} FROM {every} WHERE coalesce(is_met, false) = {is_met})"
        return f"(SELECT *, {rows.identity.sql} AS sts_identity FROM {picked})"

    met = where(rows.query(rows.schema.names), True)
    counted = database.keep(
        "erased", f"SELECT sts_source, sts_file, count(*) FROM {met} GROUP BY 1, 2"
    )
    found = database.rows(f"SELECT * FROM {counted}")
    if followed := {source for source, *_ in found} & set(table.record.tables):
        raise StsError(
            f"these rows came from the table {min(followed)}, and would come back.\n"
            "Delete them there, and run the job again with --id."
        )
    if found:
        table.check_removable()
    files = rows.numbered(number for _, number, _ in found)
    sources = sum((Counter({source: count}) for source, _, count in found), Counter[str]())
    return _Erasure(rows, where, files, sources)


def _dedupe_again(record: Record, names: list[str], model: str | None) -> tuple[Dedupe, Call]:
    """The job and the call that wrote these tables, with no new input."""
    given = record.signature
    loaded = load(model_to_go_on_with(model, record.model))
    if loaded.hash != record.model.hash:
        raise StsError(
            f"this needs the table's own model ({given['model']}). Give its folder with --model."
        )
    cuts = Cuts(
        given["min_score"], given.get("min_confidence"), record.judges[-1:] == [BY_SCORE_ALONE]
    )
    reading = TextOptions(roles=tuple(given["role"]), takes_content=record.notes is not None)
    groups = [given["group"]] if given["group"] else []
    columns = ColumnOptions(
        groups, given.get("label"), given.get("keep") or "first", given.get("ignore") or ()
    )
    call = Call([], reading, OutputOptions([*names], "delta"), columns=columns)
    return Dedupe(scorer_of(loaded), cuts), call
