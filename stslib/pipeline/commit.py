"""Adds Parquet parts to a Delta table in one transaction. This committer needs no JVM."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from stslib._errors import Busy, StsError
from stslib.corpus.formats.delta import DataFile, is_delta, open_delta, schema_of
from stslib.pipeline.layout import can_partition
from stslib.pipeline.parts import Part

APPLICATION = "stslib"
COMMITTERS = ("delta-spark", "deltalake")
# These ask nothing of an append until a setting or a column uses them.
_HONOURED = set(
    "appendOnly changeDataFeed checkConstraints columnMapping deletionVectors generatedColumns "
    "identityColumns invariants timestampNtz variantType".split()
)
_CHECKS = ("delta.constraints.", "delta.invariants", "delta.generationExpression", "delta.identity")


class Edit(NamedTuple):
    """Some of a table's files, and the parts that take their place."""

    version: int  # that was read
    files: list[DataFile] | None  # None for all
    parts: list[Part]


@dataclass(frozen=True)
class Commit:
    location: str
    parts: list[Part]  # in the table's folder
    schema: pa.Schema
    follows: int | None  # the transaction that the table must still be at
    transaction: int
    overwrite: bool
    history: dict[str, Any]
    partition_by: Sequence[str] = ()
    edit: Edit | None = None  # its parts are among `parts`

    @property
    def mode(self) -> str:
        return (
            "overwrite" if self.overwrite or (self.edit and self.edit.files is None) else "append"
        )

    def snapshot(self) -> Any:
        """The table now, if there is one yet, provided that no other run has moved it on."""
        table = open_delta(self.location) if is_delta(self.location) else None
        if (table and table.transaction_version(APPLICATION)) != self.follows:
            raise another_run(self.location)
        if table and self.edit and self.edit.files != [] and table.version() != self.edit.version:
            raise another_run(self.location)
        return table


class Committer(NamedTuple):
    commit: Callable[[Commit], None]
    takes_parts: bool  # as they are. It can then remove single files too


def demands(location: str) -> str | None:
    """What the table asks of a writer, if that is more than adding files as they are."""
    if not is_delta(location):
        return None
    table = open_delta(location)
    settings, fields = table.metadata().configuration, table.schema().fields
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


def another_run(location: str) -> Busy:
    return Busy(
        f"another run is writing to {location}.\n"
        "Let it finish, then run this again: no row will be repeated."
    )


def needs_delta_spark(location: str) -> bool:
    """deltalake cannot commit to Hadoop's s3a://."""
    return location.startswith("s3a://") or bool(demands(location))


def deltalake_for(location: str) -> Committer:
    if demand := demands(location):
        raise StsError(
            f"{location} has {demand}, which only delta-spark honours.\n"
            "Use --committer delta-spark on a Spark that has its JARs, or write to a new table."
        )
    return Committer(commit_with_deltalake, takes_parts=True)


def commit_with_deltalake(commit: Commit) -> None:
    from deltalake import CommitProperties, Schema, Transaction
    from deltalake.exceptions import CommitFailedError, DeltaError
    from deltalake.transaction import create_table_with_add_actions

    properties = CommitProperties(
        custom_metadata={"userMetadata": json.dumps(commit.history)},
        app_transactions=[Transaction(APPLICATION, commit.transaction)],
    )
    options: dict[str, Any] = {"commit_properties": properties}
    options["partition_by"] = list(commit.partition_by)
    schema, table = Schema.from_arrow(commit.schema), commit.snapshot()
    try:
        if table is None:
            properties.max_commit_retries = 0
            create_table_with_add_actions(commit.location, schema, _actions(commit), **options)
        else:
            _make_room(table, schema, commit.overwrite)
            table.create_write_transaction(_actions(commit), commit.mode, schema, **options)
    except DeltaError as error:  # perhaps another run has just made the table, or moved it on
        replace(commit, edit=None).snapshot()
        if isinstance(error, CommitFailedError) and commit.edit:
            raise another_run(commit.location) from error
        raise


def lacks_local_times(table: Any, schema: str) -> bool:
    """Whether a schema, in Delta's JSON, has times without a zone, and the table has no room."""
    features = table.protocol().reader_features or ()
    return '"timestamp_ntz"' in schema and "timestampNtz" not in features


def _make_room(table: Any, schema: Any, overwrites: bool) -> None:
    """A commit of files can add neither a column nor a feature."""
    from deltalake import TableFeatures

    known = {field.name.lower() for field in table.schema().fields}
    if not overwrites and (new := [f for f in schema.fields if f.name.lower() not in known]):
        table.alter.add_columns(new)
    if lacks_local_times(table, schema.to_json()):
        feature = TableFeatures.TimestampWithoutTimezone
        table.alter.add_feature(feature, allow_protocol_versions_increase=True)


def _actions(commit: Commit) -> list[Any]:
    from deltalake.transaction import AddAction, RemoveAction

    now, actions = int(1000 * time.time()), list[Any]()
    for part in commit.parts:
        path, partition = part.location.removeprefix(f"{commit.location}/"), dict(part.partition)
        actions.append(
            AddAction(path, part.size, partition, now, True, json.dumps(part.statistics))
        )
    for file in (commit.edit and commit.edit.files) or ():
        values = {name: file.constants[name] for name in commit.partition_by}
        spelt = {name: pa.scalar(value).cast(pa.string()).as_py() for name, value in values.items()}
        actions.append(RemoveAction(unquote(file.path), True, now, file.source.size, spelt))
    return actions
