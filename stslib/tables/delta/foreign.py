"""What other writers have done to the rows of an output, since stslib's last commit."""

from typing import Any, NamedTuple

from stslib.tables.delta.log import Actions, changes_rows, newest_first, of_kind, our_transaction

_IN_PLACE = ("DELETE", "UPDATE", "TRUNCATE")


class ForeignEdits(NamedTuple):
    has_any: bool = False  # or else the log has expired, and there may be some
    adds_rows: bool = False
    is_restored: bool = False  # to before our commit, which counts as adding rows too
    our_version: int | None = None


def foreign_edits(location: str, transaction: int) -> ForeignEdits:
    commits = dict[int, Actions]()
    our_version = None
    for version, actions in newest_first(location):
        if our_transaction(actions) == transaction:
            our_version = version
            break
        commits[version] = actions
    edits = []
    undone_after = max(commits, default=0)
    for version, actions in commits.items():
        if version > undone_after or not changes_rows(actions):
            continue
        restored = _restored_version(actions)
        if restored is not None and our_version is not None and restored >= our_version:
            undone_after = restored
        else:
            edits.append(actions)
    adding = [actions for actions in edits if not _is_in_place(actions)]
    is_restored = any(_operation(actions) == "RESTORE" for actions in adding)
    return ForeignEdits(bool(edits) or our_version is None, bool(adding), is_restored, our_version)


def _information(actions: Actions) -> dict[str, Any]:
    return next(iter(of_kind(actions, "commitInfo")), {})


def _operation(actions: Actions) -> str:
    return str(_information(actions).get("operation"))


def _restored_version(actions: Actions) -> int | None:
    version = _information(actions).get("operationParameters", {}).get("version")
    return int(version) if _operation(actions) == "RESTORE" and str(version).isdigit() else None


def _is_in_place(actions: Actions) -> bool:
    """Whether it only deletes rows or changes their values, as an erasure by the owner does."""
    metrics = _information(actions).get("operationMetrics", {})
    inserted = metrics.get("numTargetRowsInserted", metrics.get("num_target_rows_inserted"))
    return _operation(actions) in _IN_PLACE or str(inserted) == "0"
