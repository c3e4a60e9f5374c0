"""The last stage of `dedupe`: in order, each row goes if it matches a row that was kept.

Many matches are cut into blocks of rows. A round decides each row whose fate does not hang on an
undecided row of another block, so the first block is always finished.
"""

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import kernel
from stslib.pipeline.sql import BOOLEAN, LONG, union
from stslib.pipeline.workspace import ALL, Transform, Workspace
from stslib.search.matches import MatchTable

MOST_IN_A_TASK, BLOCK = 2_000_000, 1 << 18  # matches, and rows' numbers
_KEPT, _REMOVED, _UNDECIDED = range(3)
_OPEN = pa.schema({"later": LONG, "earlier": LONG, "is_kept": BOOLEAN, "block": LONG})
_NUMBERS = pa.schema([("number", pa.int64())])


def matches_with_kept_rows(work: Workspace, matches: MatchTable) -> MatchTable:
    """The matches in which the later row is removed, and the earlier is kept."""
    rounds = ["(SELECT CAST(-1 AS BIGINT) AS number)"]  # the rows that each has removed
    while True:
        removed = union(rounds)
        left = _without(_without(matches, "earlier", removed), "later", removed)
        transform = Transform(f"survivors {len(rounds)}", _removed_in, _OPEN, _NUMBERS)
        if work.database.count(left) <= MOST_IN_A_TASK:
            last = work.map(transform, f"SELECT later, earlier, true, 0 FROM {left}", ALL)
            return MatchTable(_without(matches, "earlier", union([removed, last])))
        blocks = (
            f"SELECT later, earlier, number IS NULL AS is_kept, later DIV {BLOCK} AS block "
            f"FROM {left} LEFT JOIN (SELECT DISTINCT later AS number FROM {left}) "
            "ON earlier = number"
        )
        rounds.append(work.map(transform, blocks, "block"))


def _without(matches: str, side: str, removed: str) -> str:
    return f"(SELECT * FROM {matches} LEFT ANTI JOIN {removed} AS gone ON {side} = gone.number)"


def _removed_in(matches: pa.Table) -> pa.Table:
    """`is_kept` says that a match's earlier row stays, unless one of these matches removes it."""
    rows, places = np.unique(np.concatenate(matches.columns[:2]), return_inverse=True)
    later, earlier = np.split(places, 2)
    fates = np.full(len(rows), _KEPT, np.int8)
    fates[earlier[~np.asarray(matches["is_kept"])]] = _UNDECIDED
    order = np.argsort(later, kind="stable")
    _decide(later[order], earlier[order], fates)
    return pa.table([rows[fates == _REMOVED]], schema=_NUMBERS)


@kernel
def _decide(later: np.ndarray, earlier: np.ndarray, fates: np.ndarray) -> None:
    for place in range(len(later)):
        row = later[place]
        other = fates[earlier[place]]
        if place == 0 or later[place - 1] != row:
            fates[row] = _KEPT
        if other == _KEPT:
            fates[row] = _REMOVED
        elif other == _UNDECIDED and fates[row] == _KEPT:
            fates[row] = _UNDECIDED
