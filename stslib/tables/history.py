"""What an input table's log says has happened to it. Nothing here reads a row."""

from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import DataFile, Snapshot, open_delta, place_of, snapshot
from stslib.corpus.formats.parquet import open_parquet
from stslib.corpus.sources.locations import file_source
from stslib.tables.delta.log import Actions, actions_of, changes_rows, digest_of, of_kind

_IN_THE_FEED = "_change_type"


class Followed(NamedTuple):
    """How an input table stood when an output last agreed with it."""

    identity: str
    version: int
    columns: list[str]
    key: str | None  # the column that was found to tell its rows apart
    digest: str = ""  # of that version's commit. A record of version 3 has none

    @classmethod
    def of(cls, location: str, now: Snapshot, key: str | None) -> "Followed":
        return cls(now.identity, now.version, _columns(now), key, digest_of(location, now.version))


def change_column(schema: pa.Schema) -> pa.Field:
    """The change feed's column, under another name if the table has one like it."""
    is_taken = _IN_THE_FEED in map(str.lower, schema.names)
    return pa.field("sts_change_type" if is_taken else _IN_THE_FEED, pa.string())


def has_moved(location: str, since: Followed | None) -> bool:
    """Whether its rows or its columns may have changed. OPTIMIZE and VACUUM change neither."""
    table = since and open_delta(location)
    commits = since and table and _commits(location, since, table.metadata().id, table.version())
    return commits is None or any(
        changes_rows(actions) or of_kind(actions, "metaData") for actions in commits.values()
    )


def changed_files(location: str, since: Followed | None, now: Snapshot) -> list[DataFile] | None:
    """Files whose rows add up to what has changed, each row with its `change_column`.

    None if the log or those files have expired, or if the table has lost a column.
    """
    commits = since and _commits(location, since, now.identity, now.version)
    if commits is None or not since or now.files is None:
        return None
    if not set(since.columns) <= set(_columns(now)):
        return None
    files = list[DataFile]()
    change = change_column(now.schema).name
    try:
        for kind, run in groupby(commits, lambda version: _kind_of(commits[version])):
            versions = list(run)
            if kind == "feed" and change == _IN_THE_FEED:
                feed = (each for v in versions for each in of_kind(commits[v], "cdc"))
                files += [_in_feed(location, each, now.schema) for each in feed]
            elif kind:
                old, new = (snapshot(location, v) for v in (versions[0] - 1, versions[-1]))
                files += _between(old, new, change)
    except (StsError, FileNotFoundError):
        return None
    return files if all(_files.exists(file.source.location) for file in files) else None


def _commits(location: str, since: Followed, identity: str, last: int) -> dict[int, Actions] | None:
    if identity != since.identity or last < since.version:
        return None
    if since.digest and since.digest != digest_of(location, since.version):
        return None
    found = {
        version: actions_of(location, version) for version in range(since.version + 1, last + 1)
    }
    return None if None in found.values() else {v: each or [] for v, each in found.items()}


def _columns(now: Snapshot) -> list[str]:
    return [f"{field.name} {field.type}" for field in now.schema]


def _kind_of(actions: Actions) -> str | None:
    return "feed" if of_kind(actions, "cdc") else "files" if changes_rows(actions) else None


def _in_feed(location: str, action: dict[str, Any], schema: pa.Schema) -> DataFile:
    def value(name: str, spelt: str | None) -> Any:
        kind = schema.field(name).type
        is_local = pa.types.is_timestamp(kind) and not str(spelt).endswith("Z")
        return pa.scalar(spelt or None).cast(pa.timestamp("us") if is_local else kind).as_py()

    source = file_source(place_of(action["path"], location))
    partition = {name: value(name, spelt) for name, spelt in action["partitionValues"].items()}
    return DataFile(source, open_parquet(source).metadata.num_rows, partition)


def _between(old: Snapshot, new: Snapshot, column: str) -> list[DataFile]:
    """A file whose deletion vector has changed is deleted as it was, and inserted as it is."""
    if old.files is None or new.files is None:
        raise StsError("its files cannot be read one by one")
    before, after = ({(f.path, f.live): f for f in files} for files in (old.files, new.files))
    return [
        file.with_constants(**{column: change})
        for change, own, other in (("delete", before, after), ("insert", after, before))
        for key, file in own.items()
        if key not in other
    ]
