"""The commits in a Delta table's log, as JSON. Nothing here reads a row."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from stslib import _files
from stslib.corpus.formats.delta import open_delta

APPLICATION = "stslib"  # of our commits' transactions

Actions = list[dict[str, Any]]


def commit_path(location: str, version: int) -> str:
    return f"{location}/_delta_log/{version:020}.json"


def actions_of(location: str, version: int) -> Actions | None:
    """The actions of one commit, or None if it has expired."""
    if not _files.exists(path := commit_path(location, version)):
        return None
    return [json.loads(line) for line in _files.read_bytes(path).splitlines() if line.strip()]


def newest_first(location: str) -> Iterator[tuple[int, Actions]]:
    """The commits that have not expired, with their versions."""
    for version in range(open_delta(location).version(), -1, -1):
        if (actions := actions_of(location, version)) is None:
            return
        yield version, actions


def digest_of(location: str, version: int) -> str:
    """A digest that tells a commit from that of the same version in a copy, or in a new table."""
    return hashlib.sha256(repr(actions_of(location, version)).encode()).hexdigest()[:16]


def of_kind(actions: Actions, *kinds: str) -> Actions:
    return [action[kind] for action in actions for kind in kinds if action.get(kind)]


def changes_rows(actions: Actions) -> bool:
    return any(each["dataChange"] for each in of_kind(actions, "add", "remove"))


def our_transaction(actions: Actions) -> int | None:
    ours = (each["version"] for each in of_kind(actions, "txn") if each["appId"] == APPLICATION)
    return next(ours, None)


def last_transaction(location: str, uncommitted: int | None = None) -> int | None:
    """Our latest transaction.

    With delta.setTransactionRetentionDuration, the log may have to tell.
    """
    table = open_delta(location)
    if (found := table.transaction_version(APPLICATION)) is not None:
        return int(found)
    if not (records := set(recorded_transactions(location)) - {uncommitted}):
        return None
    for version, actions in newest_first(location):
        if (found := our_transaction(actions)) is not None or version == 0:
            return found
    return records.pop() if len(records) == 1 and table.file_uris() else None


def recorded_transactions(location: str) -> list[int]:
    """The transactions that have a record. Only a killed run leaves more than one."""
    names = (child.base_name for child in _files.children(f"{location}/_stslib"))
    return [int(stem) for name in names if (stem := name.removesuffix(".json")).isdigit()]
