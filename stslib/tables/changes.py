"""What has changed in input tables since the outputs last agreed with them.

Each row that has come counts +1, and each that has gone -1. The log gives those rows. If it cannot,
they are all of the input's and all of the outputs'. Rows that only moved between files cancel out.
"""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from stslib._errors import cannot_continue
from stslib.corpus.formats.delta import DataFile
from stslib.pipeline.engine import Database
from stslib.pipeline.sql import among, literal, union, where, without
from stslib.tables.history import change_column, changed_files
from stslib.tables.input_tables import InputTable
from stslib.tables.record import Record
from stslib.tables.rows import IDENTITY, Identity, TableRows, listed, safe

log = logging.getLogger(__name__)

# One rendering for times with a zone and without, whatever the session's own zone is.
_TIMES = "'yyyy-MM-dd HH:mm:ss.SSSSSS'"
_AS_JSON = f"map('timeZone', 'UTC', 'timestampFormat', {_TIMES}, 'timestampNTZFormat', {_TIMES})"


class Changes(NamedTuple):
    """The rows in which inputs and outputs differ, as queries."""

    counts: dict[str, int]  # of the rows that were added, changed and removed
    touched: str  # the identities of those rows. Without a key, there are none
    fresh: str  # the rows that are to be worked on, with the inputs' columns and sts_source
    carried: list[str]  # by output: rows that have changed only in what is not compared
    files: list[list[DataFile]]  # by output: those that hold the touched rows


class Comparison(NamedTuple):
    """Compares input tables with the outputs that were made from them."""

    database: Database
    tables: Sequence[InputTable]
    outputs: Sequence[TableRows]
    record: Record
    compared: Sequence[str]  # the columns that the job's result for a row depends on

    def changes(self) -> Changes:
        database = self.database
        logs = [self._from_the_log(table) for table in self.tables]
        whole = [table for table, rows in zip(self.tables, logs, strict=True) if rows is None]
        for table in whole:
            log.info("Comparing all of %s with the output.", table.name)
            table.check_keys()
        given = union(
            f"(SELECT *, {self._digest(self._names)} AS digest FROM {rows or table.rows()})"
            for table, rows in zip(self.tables, logs, strict=True)
        )
        net = database.keep("net changes", self._net(given, whole))
        return self._by_key(given, net) if self._identity.key else self._appended(given, net)

    @property
    def _identity(self) -> Identity:
        return self.outputs[0].identity

    @property
    def _names(self) -> list[str]:
        return list(self.tables[0].columns.names)

    def _from_the_log(self, table: InputTable) -> str | None:
        since = self.record.since(table.name)
        if not (table.snapshot and since) or since.key != table.key:
            return None
        files = changed_files(table.location, since, table.snapshot)
        change = change_column(table.snapshot.schema)
        sign = f"CASE WHEN {safe(change.name)} IN ('insert', 'update_postimage') THEN 1 ELSE -1 END"
        return None if files is None else table.rows(files, [change], sign)

    def _net(self, given: str, whole: Sequence[InputTable]) -> str:
        """For each digest, how many such rows the input has gained, and the outputs lack."""
        key = self._identity.by_key if self._identity.key else "digest"
        sides = [
            f"SELECT sts_source, {key} AS sts_identity, digest, sign, sign AS net FROM {given}"
        ]
        sources = ", ".join(literal(table.name) for table in whole)
        for output in self.outputs if whole else ():
            digest = self._digest(self._names)
            stored = f"(SELECT *, {digest} AS digest FROM {output.query(self._names)})"
            sides += [
                f"SELECT sts_source, {key}, digest, 0, -1 FROM {stored} "
                f"WHERE sts_source IN ({sources})"
            ]
        return (
            f"SELECT {IDENTITY}, digest, sum(sign) AS present, sum(net) AS net "
            f"FROM ({' UNION ALL '.join(sides)}) GROUP BY {IDENTITY}, digest "
            "HAVING sum(net) <> 0 OR sum(sign) > 0"
        )

    def _appended(self, given: str, net: str) -> Changes:
        lost = f"SELECT sts_source, -sum(net) FROM {net} WHERE net < 0 GROUP BY 1"
        for source, count in self.database.rows(lost):
            how = f"{count:,} rows of {source} were changed or deleted after they were read"
            raise cannot_continue(
                self.outputs[0].table.name, how, "Name its key with --id, to follow that"
            )
        fresh = self._current(given, f"(SELECT *, net AS copies FROM {net} WHERE net > 0)")
        counts = {"added": self.database.count(fresh), "changed": 0, "removed": 0}
        nothing = f"(SELECT {IDENTITY} FROM {net} WHERE false)"
        return Changes(counts, nothing, fresh, [], [[] for _ in self.outputs])

    def _by_key(self, given: str, net: str) -> Changes:
        database = self.database
        touched = database.keep(
            "touched keys",
            f"SELECT {IDENTITY}, min(net) < 0 AS was, sum(greatest(present, 0)) AS now FROM {net} "
            f"GROUP BY {IDENTITY} HAVING min(net) < 0 OR max(net) > 0",
        )
        files = [output.files_with(touched) for output in self.outputs]
        old = [
            database.keep(
                "old rows", f"SELECT * FROM {among(o.query(o.schema.names, f), touched, IDENTITY)}"
            )
            for o, f in zip(self.outputs, files, strict=True)
        ]
        self._check_new_keys(touched, union(old, IDENTITY))
        present = f"(SELECT *, present AS copies FROM {net} WHERE present > 0)"
        current = self._current(given, among(present, touched, IDENTITY))
        carried = [self._carried(current, *both) for both in zip(self.outputs, old, strict=True)]
        kinds = "NOT was", "was AND now > 0", "now = 0"
        sums = ", ".join(f"count(CASE WHEN {kind} THEN 1 END)" for kind in kinds)
        (found,) = database.rows(f"SELECT {sums} FROM {touched}")
        counts = dict(zip(("added", "changed", "removed"), found, strict=True))
        fresh = without(current, union(carried, IDENTITY), IDENTITY)
        return Changes(counts, touched, fresh, carried, files)

    def _check_new_keys(self, touched: str, old: str) -> None:
        """The whole of an input is read only if one of its new rows gives cause."""
        taken = among(where(touched, "NOT was"), old, IDENTITY)
        odd = where(touched, "now > 1 OR sts_identity IS NULL")
        if self.database.count(union([taken, odd], IDENTITY)):
            for table in self.tables:
                table.check_keys()

    def _current(self, given: str, wanted: str) -> str:
        """The input's rows with the wanted digests, so many `copies` of each."""
        nth = "row_number() OVER (PARTITION BY sts_source, digest ORDER BY digest)"
        return self.database.keep(
            "current rows",
            f"SELECT {IDENTITY}, {listed(self._names)} FROM (SELECT *, {nth} AS nth FROM "
            f"(SELECT * FROM {given} WHERE sign > 0) AS given JOIN "
            f"(SELECT {IDENTITY}, digest, copies FROM {wanted}) AS wanted "
            "USING (sts_source, digest)) WHERE nth <= copies",
        )

    def _carried(self, current: str, output: TableRows, old: str) -> str:
        """The input's new values, beside what the output had worked out for the row."""
        rest = [name for name in output.schema.names if name not in self._names]
        same = " = ".join(self._digest(self.compared, side) for side in ("new", "old"))
        nth = "row_number() OVER (PARTITION BY old.sts_source, old.sts_identity ORDER BY sts_file)"
        return self.database.keep(
            "carried rows",
            f"SELECT * FROM (SELECT {listed(self._names, 'new')}, {listed(rest, 'old')}, "
            f"old.sts_identity, {nth} AS nth FROM {current} AS new JOIN {old} AS old "
            "ON new.sts_source = old.sts_source AND new.sts_identity = old.sts_identity "
            f"AND {same}) WHERE nth = 1",
        )

    def _digest(self, names: Sequence[str], table: str = "") -> str:
        """Delta stores a partition's empty text as null, so there the two are the same."""
        values = (
            f"nullif({listed([name], table)}, '')"
            if name.lower() in self._text_partitions
            else listed([name], table)
            for name in names
        )
        fields = ", ".join(f"'f{n}', {value}" for n, value in enumerate(values))
        return f"md5(to_json(named_struct({fields}), {_AS_JSON}))"

    @property
    def _text_partitions(self) -> set[str]:
        texts = {f.name.lower() for f in self.tables[0].columns if f.type == pa.string()}
        return texts & {name.lower() for each in self.outputs for name in each.table.partition_by}


def log_changes(counts: dict[str, int]) -> None:
    text = (
        "Since the last run, {added:,} rows were added, "
        "{changed:,} changed and {removed:,} removed."
    )
    log.info(text.format(**counts))
