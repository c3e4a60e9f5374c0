"""The rows that leave the outputs when input tables have changed, and those that are worked on.

A removed row whose match is no longer kept is an orphan. It leaves its table, and is judged again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from stslib.pipeline.sql import among, union, without
from stslib.tables.changes import Changes, Comparison, log_changes
from stslib.tables.delta.commit import Edit
from stslib.tables.input_tables import InputTable, sources_of
from stslib.tables.record import Record
from stslib.tables.rows import IDENTITY, TableRows, listed, with_identities

_MATCH = ["sts_match", "sts_match_source", "sts_match_row"]


@dataclass(frozen=True)
class Revision:
    outputs: Sequence[TableRows]  # the main one, and the removed rows if a table has them
    changes: Changes
    orphans: str = ""  # a table of their rows, with the input's latest values

    def __post_init__(self) -> None:
        for output, files in zip(self.outputs, self.changes.files, strict=True):
            if files:
                output.table.check_removable()

    @classmethod
    def of(
        cls,
        inputs: Sequence[InputTable],
        outputs: Sequence[TableRows],
        record: Record,
        compared: Sequence[str],
    ) -> "Revision":
        if not inputs:
            nothing = f"(SELECT {IDENTITY} FROM {outputs[0].query([], [])})"
            files = [output.files_with(nothing) for output in outputs]
            return cls(outputs, Changes({}, nothing, "", [], files))
        columns = sources_of(compared, inputs[0].common)
        changes = Comparison(outputs[0].database, inputs, outputs, record, columns).changes()
        log_changes(changes.counts)
        return cls(outputs, changes)

    def leaving(self) -> str:
        """The identities of the kept rows that will not be there under their present numbers."""
        touched, carried = self.changes.touched, self.changes.carried
        return without(touched, carried[0], IDENTITY) if carried else touched

    def staying(self, names: Sequence[str] = ()) -> str:
        return without(self.outputs[0].query(names), self.leaving(), IDENTITY)

    def with_orphans(self, survivors: str, columns: Sequence[str]) -> "Revision":
        """Takes out the removed rows whose match is not among the `survivors`.

        That is a query of source, in_file and text. `columns` are the inputs' own.
        """
        if len(self.outputs) < 2:
            return self
        removed = self.outputs[1]
        database = removed.database
        changes = self.changes
        kept = f"(SELECT source, in_file, md5(text) AS digest FROM {survivors})"
        lost = database.keep(
            "orphans",
            f"SELECT {IDENTITY} FROM {removed.query(_MATCH)} AS own "
            f"LEFT ANTI JOIN {kept} AS kept ON sts_match_source = source "
            "AND md5(sts_match) = digest AND coalesce(sts_match_row, -1) = coalesce(in_file, -1) "
            "WHERE sts_identity IS NOT NULL",
        )
        touched = union([changes.touched, lost], IDENTITY)
        files = removed.files_with(touched)
        names = [*columns, "sts_position", "sts_raw", "sts_row"]
        untouched = without(removed.query(names, files), changes.touched, IDENTITY)
        latest = union([untouched, *changes.carried[1:]], f"{listed(names)}, {IDENTITY}")
        orphans = database.keep("orphans' rows", f"SELECT * FROM {among(latest, lost, IDENTITY)}")
        carried = [*changes.carried[:1], *(without(c, lost, IDENTITY) for c in changes.carried[1:])]
        changes = changes._replace(
            touched=touched, carried=carried, files=[changes.files[0], files]
        )
        return Revision(self.outputs, changes, orphans)

    def next_row_number(self) -> int:
        """The first sts_row that neither output has used."""
        rows = union((output.query(["sts_row"]) for output in self.outputs), "sts_row")
        ((last,),) = self.outputs[0].database.rows(f"SELECT max(sts_row) FROM {rows}")
        return 0 if last is None else int(last) + 1

    def edits(self) -> list[Edit]:
        """What is to be taken out of each output, or changed in it."""
        touched = with_identities(self.changes.touched)
        return [
            output.edit(self.changes.files[n], touched, self.changes.carried[n : n + 1])
            for n, output in enumerate(self.outputs)
        ]


def hide_rows_in_both(outputs: Sequence[TableRows]) -> None:
    """A kill between two commits may leave a row both kept and removed. It counts as kept."""
    kept, *others = outputs
    for removed in others:
        both = among(removed.query([]), kept.query([]), IDENTITY)
        removed.hidden = kept.database.keep("rows in both", f"SELECT {IDENTITY} FROM {both}")
