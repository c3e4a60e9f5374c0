"""Adds Parquet parts to a Delta table in one transaction. This committer needs no JVM."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.sources.delta import open_delta
from stslib.pipeline.parts import Part

APPLICATION = "stslib"
COMMITTERS = ("delta-spark", "deltalake")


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


def is_delta(location: str) -> bool:
    return any(
        child.extension in ("json", "parquet")
        for child in _files.children(f"{location}/_delta_log")
    )


def another_run(location: str) -> StsError:
    return StsError(
        f"another run is writing to {location}.\n"
        "Let it finish, then run this again: no row will be repeated."
    )


def commit_with_deltalake(commit: Commit) -> None:
    from deltalake import CommitProperties, Schema, Transaction
    from deltalake.exceptions import CommitFailedError
    from deltalake.transaction import AddAction, create_table_with_add_actions

    now = int(1000 * time.time())
    actions: Any = [
        AddAction(part.name, part.size, {}, now, True, json.dumps({"numRecords": part.rows}))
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
    except CommitFailedError:
        commit.snapshot()
        raise
