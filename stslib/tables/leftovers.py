"""Where erased rows may still be, among all that a table's runs have written."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from stslib import _files
from stslib.corpus.formats.delta import is_delta, live_files, open_delta, place_of
from stslib.pipeline.statistics import BOUNDED
from stslib.pipeline.summary import QUOTING, is_summary
from stslib.tables.delta.log import Actions, newest_first, of_kind, our_transaction
from stslib.tables.locks import hidden_folder
from stslib.tables.table import Table


class Leftover(NamedTuple):
    place: str
    holds: str
    command: str  # that clears it
    clear: Callable[[], None] | None = None  # if --vacuum may

    def to_dict(self) -> dict[str, str]:
        return {"place": self.place, "holds": self.holds, "command": self.command}


def in_table(table: Table, vacuum: str) -> Iterator[Leftover]:
    """The leftovers in a table that this run has claimed.

    `vacuum` is the command that clears most.
    """
    location = table.location
    if dead := _dead_files(location):
        holds = f"{len(dead):,} files of earlier versions, or of its change feed"
        yield Leftover(table.name, holds, vacuum, partial(_remove, dead))
    commits = [actions for _, actions in newest_first(location)]
    log = f"{location}/_delta_log"
    if any(map(_quotes_values, commits)):
        holds = "values in the statistics or conditions of earlier commits"
        yield Leftover(log, holds, vacuum, partial(_restart_log, table))
    if _lost_partitions(table, commits):
        yield Leftover(log, f"values of {' and '.join(table.partition_by)}, until it expires", "")


def beside(places: list[str], vacuum: str) -> Iterator[Leftover]:
    """The leftovers in other outputs.

    Only a summary is ours to edit: the rest hold other rows too.
    """
    for place in places:
        if _files.exists(work := hidden_folder(place)):
            yield Leftover(work, "a killed run's work", vacuum, partial(_files.remove, work))
        if is_delta(place):
            yield Leftover(place, "the removed rows of an earlier run", _removal(place))
        elif not _files.is_file(place):
            continue
        elif not is_summary(place):
            yield Leftover(place, "rows that a run wrote there", _removal(place))
        elif any(json.loads(_files.read_bytes(place) or "{}").get(key) for key in QUOTING):
            yield Leftover(place, "sentences that a run quoted", vacuum, partial(_unquote, place))


def _dead_files(location: str) -> list[str]:
    """Data files that are in no current version.

    VACUUM passes over some, and over all young ones.
    """
    live = (place_of(added["path"], location) for added in live_files(open_delta(location)))
    kept = {_files.filesystem(place)[1] for place in live}
    root = _files.filesystem(location)[1]
    found = {child.path for child in _files.children(location, recursive=True) if child.is_file}
    if any(path.startswith(root) for path in kept - found):  # then no name can be trusted
        return []
    inside = (path.removeprefix(root) for path in sorted(found - kept))
    return [
        location + path
        for path in inside
        if re.search(r"\.parquet(\.crc)?$", path) and not re.match("/_(delta_log|stslib)/", path)
        if not _is_checksum_of(kept, root + path)
    ]


def _is_checksum_of(files: set[str], path: str) -> bool:
    return re.sub(r"/\.([^/]*)\.crc$", r"/\1", path) in files


def _quotes_values(actions: Actions) -> bool:
    statistics = (
        json.loads(each.get("stats") or "{}") for each in of_kind(actions, "add", "remove")
    )
    bounded = {name for each in statistics for name in each.get("minValues") or ()}
    calls = (each.get("operationParameters") or {} for each in of_kind(actions, "commitInfo"))
    has_condition = any(str(call.get("predicate", "[]")) != "[]" for call in calls)
    return bool(bounded - set(BOUNDED)) or (has_condition and our_transaction(actions) is None)


def _restart_log(table: Table) -> None:
    """Makes the log begin at a checkpoint of a new commit, as Delta's own clean-up would."""
    table.commit([], pa.schema([]), table.record, {"vacuumed": True}, False)
    (now := open_delta(table.location)).create_checkpoint()
    for child in _files.children(folder := f"{table.location}/_delta_log"):
        if (found := re.match(r"\.?(\d{20})\.", child.base_name)) and int(found[1]) < now.version():
            _files.remove(f"{folder}/{child.base_name}")


def _lost_partitions(table: Table, commits: list[Actions]) -> bool:
    live = {str(each.get("partition")) for each in live_files(open_delta(table.location))}
    logged = {
        str(sorted((name, value or "") for name, value in each["partitionValues"].items()))
        for actions in commits
        for each in of_kind(actions, "add", "remove")
        if each.get("partitionValues")
    }
    return len(logged) > len(live)


def _unquote(summary: str) -> None:
    content = json.loads(_files.read_bytes(summary))
    emptied = content | {key: [] for key in QUOTING if key in content}
    _files.write_bytes(summary, json.dumps(emptied, indent=2).encode() + b"\n")


def _remove(places: list[str]) -> None:
    for place in places:
        _files.remove(place)


def _removal(place: str) -> str:
    return "" if _files.is_uri(place) else f"rm -r {shlex.quote(place)}"
