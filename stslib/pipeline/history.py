"""What a Delta table's log says has happened to it. Nothing here reads a row."""

import json
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import DataFile, Snapshot, open_delta, place_of, snapshot
from stslib.corpus.formats.parquet import open_parquet
from stslib.corpus.sources.locations import file_source
from stslib.pipeline.commit import APPLICATION

CHANGE = pa.field("_change_type", pa.string())  # as the change feed has it

Actions = list[dict[str, Any]]


class Followed(NamedTuple):
    """How an input table stood when an output last agreed with it."""

    identity: str
    version: int
    columns: list[str]
    key: str | None  # the column that was found to tell its rows apart

    @classmethod
    def of(cls, now: Snapshot, key: str | None) -> "Followed":
        return cls(now.identity, now.version, [f"{f.name} {f.type}" for f in now.schema], key)


def has_moved(location: str, since: Followed | None) -> bool:
    """Whether its rows or its columns may have changed. OPTIMIZE and VACUUM change neither."""
    table = since and open_delta(location)
    commits = since and table and _commits(location, since, table.metadata().id, table.version())
    return commits is None or any(
        _changes_rows(actions) or _of_kind(actions, "metaData") for actions in commits.values()
    )


def changed_files(location: str, since: Followed | None, now: Snapshot) -> list[DataFile] | None:
    """Files whose rows add up to what has changed, each row with its CHANGE.

    None if the log or those files have expired, or if the table has lost a column.
    """
    commits = since and _commits(location, since, now.identity, now.version)
    if commits is None or not since or now.files is None:
        return None
    if not set(since.columns) <= set(Followed.of(now, None).columns):
        return None
    files: list[DataFile] = []
    try:
        for kind, run in groupby(commits, lambda version: _kind_of(commits[version])):
            versions = list(run)
            if kind == "feed":
                feed = (each for v in versions for each in _of_kind(commits[v], "cdc"))
                files += [_in_feed(location, each, now.schema) for each in feed]
            elif kind == "files":
                files += _between(*(snapshot(location, v) for v in (versions[0] - 1, versions[-1])))
    except (StsError, FileNotFoundError):
        return None
    return files if all(_files.exists(file.source.location) for file in files) else None


def is_edited(location: str, transaction: int) -> bool:
    """Whether rows may have changed since our commit with this transaction."""
    for version in range(open_delta(location).version(), -1, -1):
        if (actions := _commit(location, version)) is None:
            break
        made = ((each["appId"], each["version"]) for each in _of_kind(actions, "txn"))
        if (APPLICATION, transaction) in made:
            return False
        if _changes_rows(actions):
            break
    return True


def _commits(location: str, since: Followed, identity: str, last: int) -> dict[int, Actions] | None:
    if identity != since.identity or last < since.version:
        return None
    found = {version: _commit(location, version) for version in range(since.version + 1, last + 1)}
    return None if None in found.values() else {v: each or [] for v, each in found.items()}


def _commit(location: str, version: int) -> Actions | None:
    path = f"{location}/_delta_log/{version:020}.json"
    if not _files.exists(path):
        return None
    return [json.loads(line) for line in _files.read_bytes(path).splitlines() if line.strip()]


def _of_kind(actions: Actions, *kinds: str) -> Actions:
    return [action[kind] for action in actions for kind in kinds if action.get(kind)]


def _changes_rows(actions: Actions) -> bool:
    return any(each["dataChange"] for each in _of_kind(actions, "add", "remove"))


def _kind_of(actions: Actions) -> str | None:
    return "feed" if _of_kind(actions, "cdc") else "files" if _changes_rows(actions) else None


def _in_feed(location: str, action: dict[str, Any], schema: pa.Schema) -> DataFile:
    def value(name: str, spelt: str | None) -> Any:
        kind = schema.field(name).type
        is_local = pa.types.is_timestamp(kind) and not str(spelt).endswith("Z")
        return pa.scalar(spelt or None).cast(pa.timestamp("us") if is_local else kind).as_py()

    source = file_source(place_of(action["path"], location))
    partition = {name: value(name, spelt) for name, spelt in action["partitionValues"].items()}
    return DataFile(source, open_parquet(source).metadata.num_rows, partition)


def _between(old: Snapshot, new: Snapshot) -> list[DataFile]:
    """A file whose deletion vector has changed is deleted as it was, and inserted as it is."""
    if old.files is None or new.files is None:
        raise StsError("its files cannot be read one by one")
    before, after = ({(f.path, f.live): f for f in files} for files in (old.files, new.files))
    return [
        file.with_constants(**{CHANGE.name: change})
        for change, own, other in (("delete", before, after), ("insert", after, before))
        for key, file in own.items()
        if key not in other
    ]
