"""Adds Parquet parts to a Delta table in one transaction. This committer needs no JVM."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.formats.delta import is_delta, open_delta
from stslib.pipeline.parts import Part

APPLICATION = "stslib"
COMMITTERS = ("delta-spark", "deltalake")
# These ask nothing of an append until a setting or a column uses them.
_HONOURED = set(
    "appendOnly changeDataFeed checkConstraints columnMapping deletionVectors generatedColumns "
    "identityColumns invariants timestampNtz".split()
)
_CHECKS = ("delta.constraints.", "delta.invariants", "delta.generationExpression", "delta.identity")


@dataclass(frozen=True)
class Commit:
    location: str
    parts: list[Part]  # in the table's folder
    schema: pa.Schema
    follows: int | None  # the transaction that the table must still be at
    transaction: int
    overwrite: bool
    history: dict[str, Any]

    @property
    def mode(self) -> str:
        return "overwrite" if self.overwrite else "append"

    def snapshot(self) -> Any:
        """The table now, if there is one yet, provided that no other run has moved it on."""
        table = open_delta(self.location) if is_delta(self.location) else None
        if (table and table.transaction_version(APPLICATION)) != self.follows:
            raise another_run(self.location)
        return table


Committer = Callable[[Commit], None]


def demands(location: str) -> str | None:
    """What the table asks of a writer, if that is more than adding files as they are."""
    if not is_delta(location):
        return None
    table = open_delta(location)
    settings, fields = table.metadata().configuration, table.schema().fields
    keys = [*settings, *(key for field in fields for key in field.metadata)]
    unknown = sorted(set(table.protocol().writer_features or ()) - _HONOURED)
    found = {
        "partition columns": table.metadata().partition_columns,
        "constraints": any(key.startswith(_CHECKS) for key in keys)
        or not all(field.nullable for field in fields),
        "column mapping": settings.get("delta.columnMapping.mode", "none") != "none",
        f"the feature {' and '.join(unknown)}": unknown,
    }
    return next((name for name, is_there in found.items() if is_there), None)


def another_run(location: str) -> StsError:
    return StsError(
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
    return commit_with_deltalake


def commit_with_deltalake(commit: Commit) -> None:
    from deltalake import CommitProperties, Schema, Transaction
    from deltalake.exceptions import DeltaError
    from deltalake.transaction import AddAction, create_table_with_add_actions

    now = int(1000 * time.time())
    actions: Any = [
        AddAction(part.name, part.size, {}, now, True, json.dumps(part.statistics))
        for part in commit.parts
    ]
    properties = CommitProperties(
        custom_metadata={"userMetadata": json.dumps(commit.history)},
        app_transactions=[Transaction(APPLICATION, commit.transaction)],
    )
    schema, table = Schema.from_arrow(commit.schema), commit.snapshot()
    try:
        if table is None:
            properties.max_commit_retries = 0
            create_table_with_add_actions(
                commit.location, schema, actions, commit_properties=properties
            )
        else:
            table.create_write_transaction(
                actions, commit.mode, schema, commit_properties=properties
            )
    except DeltaError:  # perhaps another run has just made the table, or moved it on
        commit.snapshot()
        raise
