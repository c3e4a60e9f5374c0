"""A commit to a Delta table, and what a table may ask of whoever makes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from stslib._errors import Busy, StsError
from stslib.corpus.formats.delta import DataFile, is_delta, open_delta, schema_of
from stslib.pipeline.parts import Part
from stslib.pipeline.statistics import BOUNDED
from stslib.tables.delta.layout import can_partition
from stslib.tables.delta.log import last_transaction

COMMITTERS = ("delta-spark", "deltalake")
# These ask nothing of an append until a setting or a column uses them.
_HONOURED = set(
    "appendOnly changeDataFeed checkConstraints columnMapping deletionVectors generatedColumns "
    "identityColumns invariants timestampNtz variantType".split()
)
_CHECKS = ("delta.constraints.", "delta.invariants", "delta.generationExpression", "delta.identity")
_NAMED = "delta.dataSkippingStatsColumns"
_COUNTED = "delta.dataSkippingNumIndexedCols"


class Edit(NamedTuple):
    """Rows that leave a table, and rows that take their place.

    A committer that takes parts removes the `files`, and adds `staying` and `coming`. Any other
    deletes the rows that have the `keys` of `leaving`, and adds `coming`.
    """

    version: int  # that was read
    files: list[DataFile] | None  # that hold the leaving rows. None for all
    lost: int = 0  # the number of leaving rows
    keys: Sequence[str] = ()
    staying: Sequence[Part] = ()  # the other rows of those files
    leaving: Sequence[Part] = ()  # only where a committer needs them
    coming: Sequence[Part] = ()

    @property
    def changes_rows(self) -> bool:
        return self.files != []


@dataclass(frozen=True)
class Commit:
    location: str
    parts: list[Part]  # the new rows, in the table's folder, with an edit's coming ones
    schema: pa.Schema
    follows: int | None  # the transaction that the table must still be at
    transaction: int
    overwrite: bool
    history: dict[str, Any]
    partition_by: Sequence[str] = ()
    edit: Edit | None = None

    def snapshot(self) -> Any:
        """The table now, if there is one yet, provided that no other run has moved it on."""
        table = open_delta(self.location) if is_delta(self.location) else None
        if (table and last_transaction(self.location, self.transaction)) != self.follows:
            raise another_run(self.location)
        if table and self.edit and table.version() != self.edit.version:
            raise another_run(self.location)
        return table


Rewrite = Callable[[list[list[DataFile]]], list[Part]]  # each group of files into one part


class Committer(NamedTuple):
    commit: Callable[[Commit], None]
    compact: Callable[[str, Rewrite], None]  # the small files of the table in this place
    takes_parts: bool  # as they are. It can then remove single files too


def demands(location: str) -> str | None:
    """What the table asks of a writer, if that is more than adding files as they are."""
    if not is_delta(location):
        return None
    table = open_delta(location)
    settings = table.metadata().configuration
    fields = table.schema().fields
    keys = [*settings, *(key for field in fields for key in field.metadata)]
    unknown = sorted(set(table.protocol().writer_features or ()) - _HONOURED)
    partitions = map(schema_of(table).field, table.metadata().partition_columns)
    found = {
        "such partition columns": not all(can_partition(field.type) for field in partitions),
        "constraints": any(key.startswith(_CHECKS) for key in keys)
        or not all(field.nullable for field in fields),
        "column mapping": settings.get("delta.columnMapping.mode", "none") != "none",
        f"the feature {' and '.join(unknown)}": unknown,
    }
    return next((name for name, is_there in found.items() if is_there), None)


def is_on(location: str, setting: str) -> bool:
    return bool(open_delta(location).metadata().configuration.get(setting, "").lower() == "true")


def another_run(location: str) -> Busy:
    return Busy(
        f"another run is writing to {location}.\n"
        "Let it finish, then run this again: no row will be repeated."
    )


def lacks_local_times(table: Any, schema: str) -> bool:
    """Whether a schema, in Delta's JSON, has times without a zone, and the table has no room."""
    features = table.protocol().reader_features or ()
    return '"timestamp_ntz"' in schema and "timestampNtz" not in features


def settings_for(table: Any, schema: pa.Schema, partition_by: Sequence[str]) -> dict[str, str]:
    """The properties that keep users' values out of other writers' statistics, if a table lacks
    them.

    Its owner's own choice stays. Spark wants the named columns to exist, both before a commit with
    this schema and after it.
    """
    own = table.metadata().configuration if table else {}
    named = filter(None, own.get(_NAMED, "").split(","))
    if own.get(_COUNTED, "0") != "0" or not set(named) <= set(BOUNDED):
        return {}
    before = [field.name for field in table.schema().fields] if table else schema.names
    names = [n for n in BOUNDED if n in before and n in schema.names and n not in partition_by]
    wanted = {_COUNTED: "0", _NAMED: ",".join(names)}
    return {key: value for key, value in wanted.items() if own.get(key, "") != value}


def checked_committer(name: str | None) -> str | None:
    if name and name not in COMMITTERS:
        raise StsError(f"there is no committer {name}. Choose {' or '.join(COMMITTERS)}.")
    return name
