"""Brings tables of kept and removed rows into line with input tables that have changed.

A removed row whose match is no longer kept is an orphan. It leaves its table, and is judged again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stslib.corpus.reader import Reader
from stslib.curate.held import Holding
from stslib.curate.search.texts import Texts
from stslib.pipeline.changes import Changes, Comparison
from stslib.pipeline.commit import Edit
from stslib.pipeline.engine import Database
from stslib.pipeline.input_tables import InputTable, own_columns
from stslib.pipeline.record import Record
from stslib.pipeline.table_rows import IDENTITY, TableRows, among, listed, union, with_identities

_MATCH = ["sts_match", "sts_match_source", "sts_match_row"]


@dataclass(frozen=True)
class Revision:
    database: Database
    outputs: Sequence[TableRows]  # the kept rows, and the removed ones if a table has them
    holding: Holding
    changes: Changes
    orphans: str = ""  # their rows, with the input's latest values

    @classmethod
    def of(
        cls,
        tables: Sequence[InputTable],
        outputs: Sequence[TableRows],
        record: Record,
        holding: Holding,
        compared: Sequence[str],
        is_unsettled: bool,
    ) -> "Revision":
        kept, database = outputs[0], outputs[0].database
        record = replace(record, followed={}) if is_unsettled else record
        if is_unsettled or not all(record.since(table.name) for table in tables):
            for removed in outputs[1:]:  # a kill may have left a row in both tables
                twins = among(removed.query([]), kept.query([]))
                removed.hidden = database.keep("twins", f"SELECT {IDENTITY} FROM {twins}")
        if tables:
            changes = Comparison(database, tables, outputs, record, compared).changes()
        else:
            nothing = f"(SELECT {IDENTITY} FROM {kept.query([], [])})"
            changes = Changes({}, nothing, "", [], [each.holding(nothing) for each in outputs])
        return cls(database, outputs, holding, changes)._checked()

    def leaving(self) -> str:
        """The identities of the kept rows that will not be there under their present numbers."""
        touched, carried = self.changes.touched, self.changes.carried
        return among(touched, carried[0], False) if carried else touched

    def staying(self, names: Sequence[str] = ()) -> str:
        return among(self.outputs[0].query(names), self.leaving(), False)

    def with_orphans(self, survivors: Texts) -> "Revision":
        if len(self.outputs) < 2:
            return self
        removed, changes, database = self.outputs[1], self.changes, self.database
        theirs = f"(SELECT source, in_file, md5({survivors.shown}) AS text FROM {survivors.query})"
        lost = database.keep(
            "orphans",
            f"SELECT {IDENTITY} FROM {removed.query(_MATCH)} AS own "
            f"LEFT ANTI JOIN {theirs} AS kept ON sts_match_source = source "
            "AND md5(sts_match) = text AND coalesce(sts_match_row, -1) = coalesce(in_file, -1) "
            "WHERE sts_identity IS NOT NULL",
        )
        touched = union([changes.touched, lost], IDENTITY)
        files = removed.holding(touched)
        names = [*own_columns(self.holding.common).names, "sts_position", "sts_raw", "sts_row"]
        latest = [among(removed.query(names, files), changes.touched, False), *changes.carried[1:]]
        orphans = among(union(latest, f"{listed(names)}, {IDENTITY}"), lost)
        carried = [*changes.carried[:1], *(among(c, lost, False) for c in changes.carried[1:])]
        changes = changes._replace(
            touched=touched, carried=carried, files=[changes.files[0], files]
        )
        orphans = database.keep("orphans' rows", f"SELECT * FROM {orphans}")
        return replace(self, changes=changes, orphans=orphans)._checked()

    def readers(self, prefix: str) -> list[Reader]:
        """Of the rows that are new, have changed in what is compared, or are orphans."""
        if not (self.changes.fresh or self.orphans):
            return []
        parts = self.holding.written(self.database, prefix, self.changes.fresh, self.orphans)
        rows = union((output.query(["sts_row"]) for output in self.outputs), "sts_row")
        ((last,),) = self.database.rows(f"SELECT max(sts_row) FROM {rows}")
        return self.holding.readers(parts, 0 if last is None else last + 1)

    def edits(self) -> list[Edit]:
        touched = with_identities(self.changes.touched)
        return [
            output.edit(self.changes.files[n], touched, self.changes.carried[n : n + 1])
            for n, output in enumerate(self.outputs)
        ]

    def _checked(self) -> "Revision":
        for output, files in zip(self.outputs, self.changes.files, strict=True):
            if files:
                output.table.check_removable()
        return self
