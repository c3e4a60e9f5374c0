"""The job that erases rows from a table that came from files, and from all that goes with it."""

import contextlib
import logging
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import DataFile
from stslib.corpus.reader import TextOptions
from stslib.curate.curating import Call, Run
from stslib.curate.dedupe import dedupe
from stslib.curate.export import Writing, workplace
from stslib.curate.growth import removed_table
from stslib.curate.rules.where import tested
from stslib.curate.search.criteria import BY_SCORE_ALONE, Criteria, Cuts
from stslib.models.loading import load
from stslib.models.model import scorer_of
from stslib.models.names import model_to_go_on_with
from stslib.pipeline.engine import Database, Engine, View
from stslib.pipeline.history import is_edited
from stslib.pipeline.record import Record
from stslib.pipeline.scored import Scored
from stslib.pipeline.table import Table
from stslib.pipeline.table_rows import FILE, Identity, TableRows, safe

log = logging.getLogger(__name__)


class _Erasure(NamedTuple):
    rows: TableRows
    files: list[DataFile]
    size: int
    staying: Callable[[str], str]


def forget(
    engine: Engine, name: str, condition: str, removed: str | None, model: str | None
) -> dict[str, Any]:
    table = Table(name, engine)
    record, second = table.record, removed_table(table) if removed is None else removed
    tables = [table, *([Table(second, engine)] if second else [])]
    _check(tables)
    if record.outputs and removed is None and not second:
        raise StsError(
            f"cannot find the removed rows of {name}, which were in {record.outputs[1]}.\n"
            "Name their table with --removed. If there is none any more, give --removed ''."
        )
    has_index = "dedupe" in record.results and not record.signature.get("against")
    judging = _judging(record, [each.name for each in tables], model) if has_index else None
    if has_index and is_edited(table.location, table.transaction or 0):
        record.index = {}  # to be made again, since this commit will hide that edit
    with contextlib.ExitStack() as stack:
        database = stack.enter_context(engine.database())
        for each in tables:
            stack.enter_context(each.claimed(pa.schema([])))
            stack.enter_context(workplace(each.search_folder, each.name))  # a killed run's files go
        erasures = [_erasure(database, each, condition) for each in tables]
        # The kept rows' new turn tells any later run that their index and orphans are to be mended.
        turns = [uuid.uuid4().hex if has_index else record.turn, tables[-1].record.turn]
        for (rows, files, count, staying), turn in zip(erasures, turns, strict=False):
            if count:
                edited, edit = replace(rows.table.record, turn=turn), rows.edit(files, staying)
                rows.table.commit([], rows.schema, edited, {"forgotten": count}, False, edit)
    result: dict[str, Any] = {"forgotten": sum(each.size for each in erasures), "restored": 0}
    if judging:
        with contextlib.ExitStack() as stack:
            again = dedupe(Run(judging[0], engine, stack), judging[1]).result
        result |= {"restored": again["kept"], "warnings": again["warnings"]}
    if quoting := list(filter(_files.exists, record.quoting)):
        warning = f"these outputs may quote the rows too. Delete or edit them: {', '.join(quoting)}"
        log.warning(warning)
        result["warnings"] = [*result.get("warnings", ()), warning]
    return result


def _check(tables: list[Table]) -> None:
    table, record = tables[0], tables[0].record
    job, role = next(iter(record.results), "score"), record.signature.get("output")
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
    for other in tables[1:]:
        expected = record.signature | {"output": "removed"}, record.generation
        if (other.record.signature, other.record.generation) != expected:
            raise StsError(
                f"{other.name} does not hold the removed rows of {table.name}. Check it."
            )
        if other.record.files.keys() - record.files.keys():
            raise StsError(f"a run into {table.name} was interrupted. Run it again first.")


def _erasure(database: Database, table: Table, condition: str) -> _Erasure:
    rows = TableRows(table, database, pa.schema([]), Identity("sts_position"))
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
        return f"(SELECT {columns} FROM {every} WHERE coalesce(is_met, false) = {is_met})"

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
    return _Erasure(rows, files, sum(count for *_, count in found), lambda q: where(q, False))


def _judging(record: Record, names: list[str], model: str | None) -> tuple[Call, Criteria]:
    """The call of `dedupe` that wrote these tables, with no new input."""
    loaded, given = load(model_to_go_on_with(model, record.model)), record.signature
    if loaded.hash != record.model.hash:
        raise StsError(
            f"this needs the table's own model ({given['model']}). Give its folder with --model."
        )
    scorer, by_score_alone = scorer_of(loaded), record.judges[-1:] == [BY_SCORE_ALONE]
    options = TextOptions(roles=tuple(given["role"]), takes_content=record.notes is not None)
    chosen = {
        "group": given["group"],
        "label": given.get("label"),
        "keep": given.get("keep") or "first",
        "ignore": given.get("ignore") or (),
    }
    call = Call("dedupe", scorer, [], options, Writing([*names], "delta"), **chosen)
    cuts = Cuts(given["min_score"], given.get("min_confidence"), by_score_alone)
    return call, Criteria.of_duplicates(scorer, cuts)
