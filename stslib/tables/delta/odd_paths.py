"""Files that deltalake cannot remove from a table, or that VACUUM passes over.

Spark logs a folder such as city=Zürich as it is. deltalake writes every path percent-encoded, even
in its own delete and overwrite, so it removes a file that is not there, and the real one stays.
"""

import json
import os
import re
import time
import uuid
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import live_files, open_delta, place_of
from stslib.tables.delta.commit import another_run
from stslib.tables.delta.layout import folder_of
from stslib.tables.delta.log import commit_path

_PLAIN_STEP = r"[A-Za-z0-9][A-Za-z0-9_.=-]*"


def is_plain(path: str) -> bool:
    return bool(re.fullmatch(f"({_PLAIN_STEP}/)*{_PLAIN_STEP}", path))


def check_removable(location: str, paths: Iterable[str]) -> None:
    if odd := next((path for path in paths if not path.isascii()), None):
        raise StsError(
            f"deltalake cannot remove {odd} from {location}, for the letters in its path.\n"
            "Use --committer delta-spark."
        )


def partition_of(table: Any, values: dict[str, Any]) -> dict[str, str | None]:
    """A file's partition values, as the log spells them."""
    names = table.metadata().partition_columns
    return {name: pa.scalar(values[name]).cast(pa.string()).as_py() for name in names}


def give_plain_paths(location: str) -> None:
    """Hard-links a local table's odd files to plain paths, in a commit that changes no row."""
    table = open_delta(location)
    now = int(1000 * time.time())
    actions = list[Any]()
    for added in live_files(table):
        if is_plain(added["path"]) or ":/" in added["path"]:
            continue
        partition = partition_of(table, added.get("partition") or {})
        path = f"{folder_of(partition)}part-{uuid.uuid4().hex}.parquet"
        _files.make_folder(os.path.dirname(f"{location}/{path}"))
        os.link(place_of(added["path"], location), f"{location}/{path}")
        both = {"partitionValues": partition, "size": added["size_bytes"], "dataChange": False}
        if vector := added.get("deletion_vector"):
            both["deletionVector"] = {k: v for k, v in vector.items() if v is not None}
        statistics = json.dumps({"numRecords": added["num_records"]})
        actions.append({"remove": both | {"path": added["path"], "deletionTimestamp": now}})
        actions.append({"add": both | {"path": path, "modificationTime": now, "stats": statistics}})
    if actions:
        information = {"timestamp": now, "operation": "OPTIMIZE", "operationParameters": {}}
        _commit(location, table.version() + 1, [{"commitInfo": information}, *actions])


def _commit(location: str, version: int, actions: list[Any]) -> None:
    """A link is made whole or not at all, and never replaces another writer's commit."""
    staged = f"{location}/_stslib/work/commit"
    _files.write_bytes(staged, "\n".join(json.dumps(each) for each in actions).encode())
    try:
        os.link(staged, commit_path(location, version))
    except FileExistsError:
        raise another_run(location) from None
    finally:
        os.unlink(staged)
