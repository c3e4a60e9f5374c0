"""Commits Parquet parts as they are, through deltalake, which needs no JVM.

Its own `delete` and `merge` would rewrite files on the driver, and `merge` holds a whole table in
memory. So workers rewrite the files of an edit, and `Table` counts the rows afterwards.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from stslib.corpus.formats.delta import DataFile, live_files, open_delta, snapshot
from stslib.pipeline.parts import Part
from stslib.tables.delta.commit import (
    Commit,
    Committer,
    Rewrite,
    another_run,
    lacks_local_times,
    settings_for,
)
from stslib.tables.delta.compaction import groups_to_join
from stslib.tables.delta.log import APPLICATION
from stslib.tables.delta.odd_paths import check_removable, is_plain, partition_of


def deltalake_committer() -> Committer:
    return Committer(commit_with_deltalake, _compact, takes_parts=True)


def commit_with_deltalake(commit: Commit) -> None:
    from deltalake import CommitProperties, Schema, Transaction
    from deltalake.exceptions import CommitFailedError, DeltaError
    from deltalake.transaction import create_table_with_add_actions

    properties = CommitProperties(
        custom_metadata={"userMetadata": json.dumps(commit.history)},
        app_transactions=[Transaction(APPLICATION, commit.transaction, _now())],
    )
    options: dict[str, Any] = {"commit_properties": properties}
    options["partition_by"] = list(commit.partition_by)
    schema = Schema.from_arrow(commit.schema)
    table = commit.snapshot()
    settings = settings_for(table, commit.schema, commit.partition_by)
    try:
        if table is None:
            properties.max_commit_retries = 0
            added = _added(commit.parts, commit.location)
            options["configuration"] = settings
            create_table_with_add_actions(commit.location, schema, added, **options)
        else:
            _make_room(table, schema, settings, commit.overwrite)
            actions, mode = _actions(table, commit)
            table.create_write_transaction(actions, mode, schema, **options)
    except DeltaError as error:  # perhaps another run has just made the table, or moved it on
        replace(commit, edit=None).snapshot()
        if isinstance(error, CommitFailedError) and commit.edit:
            raise another_run(commit.location) from error
        raise


def _make_room(table: Any, schema: Any, settings: dict[str, str], overwrites: bool) -> None:
    """A commit of files can add neither a column, nor a feature, nor a setting."""
    from deltalake import TableFeatures

    known = {field.name.lower() for field in table.schema().fields}
    if not overwrites and (new := [f for f in schema.fields if f.name.lower() not in known]):
        table.alter.add_columns(new)
    if lacks_local_times(table, schema.to_json()):
        feature = TableFeatures.TimestampWithoutTimezone
        table.alter.add_feature(feature, allow_protocol_versions_increase=True)
    if settings:
        table.alter.set_table_properties(settings)


def _actions(table: Any, commit: Commit) -> tuple[list[Any], str]:
    """The files that a commit adds and removes, and the mode to commit them in."""
    location, edit = commit.location, commit.edit
    added = _added(commit.parts, location)
    if commit.overwrite or (edit and edit.files is None):
        check_removable(location, _paths_of(table))
        return [*added, *_added(edit.staying if edit else (), location)], "overwrite"
    if not (edit and edit.files):
        return added, "append"
    check_removable(location, (file.path for file in edit.files))
    if not edit.leaving:
        return [*added, *_added(edit.staying, location), *_removed(table, edit.files)], "append"
    # A change feed shows whole files. So the leaving rows first move to files of their own.
    _rearrange(table, location, edit.files, [*edit.staying, *edit.leaving])
    apart = {part.location for part in edit.leaving}
    files = [file for file in snapshot(location).files or () if file.source.location in apart]
    return [*added, *_removed(table, files)], "append"


def _compact(location: str, rewrite: Rewrite) -> None:
    from deltalake.exceptions import CommitFailedError

    now = snapshot(location)
    by_partition = defaultdict[str, list[DataFile]](list)
    for file in now.files or ():
        if not file.live and is_plain(file.path):
            by_partition[repr(file.constants)].append(file)
    found = (
        groups_to_join(files, lambda file: file.source.size) for files in by_partition.values()
    )
    if groups := [group for some in found for group in some]:
        table = open_delta(location, now.version)
        try:
            _rearrange(table, location, [f for group in groups for f in group], rewrite(groups))
        except CommitFailedError:  # the owner is at work on it, and this can wait
            return
    open_delta(location).create_checkpoint()


def _rearrange(table: Any, location: str, files: Sequence[DataFile], parts: Sequence[Part]) -> None:
    """A commit that changes no row, as OPTIMIZE makes."""
    actions = [*_added(parts, location, False), *_removed(table, files, False)]
    partition_by = table.metadata().partition_columns
    table.create_write_transaction(actions, "append", table.schema(), partition_by)
    table.update_incremental()


def _added(parts: Iterable[Part], location: str, changes_rows: bool = True) -> list[Any]:
    from deltalake.transaction import AddAction

    return [
        AddAction(
            part.location.removeprefix(f"{location}/"),
            part.size,
            dict(part.partition),
            _now(),
            changes_rows,
            json.dumps(part.statistics),
        )
        for part in parts
    ]


def _removed(table: Any, files: Iterable[DataFile], changes_rows: bool = True) -> list[Any]:
    from deltalake.transaction import RemoveAction

    return [
        RemoveAction(
            unquote(f.path), changes_rows, _now(), f.source.size, partition_of(table, f.constants)
        )
        for f in files
    ]


def _paths_of(table: Any) -> list[str]:
    return [added["path"] for added in live_files(table)]


def _now() -> int:
    return int(1000 * time.time())
