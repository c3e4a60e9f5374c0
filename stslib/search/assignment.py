"""The last stage of `split`: gives whole clusters to train, dev and test, in shares of each
stratum.
"""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import kernel
from stslib.pipeline.sql import DOUBLE, LONG, STRING, Relation, literal, union
from stslib.pipeline.workspace import Transform, Workspace
from stslib.text.wording import text_keys

SIDES = ("test", "dev", "train")
_IN_A_TASK = 1_000_000  # rows
_TRAIN = 2
_CLUSTERS = pa.schema(
    {"root": LONG, "random_key": STRING, "scope": STRING}
    | {"size": LONG, "weight": DOUBLE, "task": LONG}
)


class SideTable(Relation):
    """Each cluster's root, and its place in SIDES."""

    schema = pa.schema({"root": LONG, "side": LONG})


def sides_of(work: Workspace, rows: str, shares: Sequence[float], seed: int) -> SideTable:
    """Gives each cluster a side, from rows with root, scope (the stratum) and digest.

    The random keys come from the texts, so neither the rows' order nor the engine matters.
    """
    database = work.database
    clusters = database.keep(
        "cluster sizes",
        f"SELECT root, count(*) AS whole, md5(concat({literal(str(seed))}, "
        "min(digest))) AS random_key "
        f"FROM {rows} GROUP BY root",
    )
    total = database.count(rows)
    # A cluster that could upset a side's size goes first, to wherever there is most room.
    room = np.array(shares) * total
    large = max(1, int(total * min(filter(None, shares)) / 2))
    assigned = [(-1, _TRAIN)]
    for root, size in database.rows(
        f"SELECT root, whole FROM {clusters} WHERE whole > {large} ORDER BY whole DESC, random_key"
    ):
        assigned.append((root, side := int(room.argmax())))
        room[side] -= size
    tasks = 1 + total // _IN_A_TASK
    room = room.clip(0)
    strata = f"(SELECT scope, count(*) AS everyone FROM {rows} GROUP BY scope)"
    counted = (
        f"(SELECT root, random_key, scope, count(*) AS size FROM {rows} "
        f"JOIN {clusters} USING (root) "
        f"WHERE whole <= {large} GROUP BY root, random_key, scope)"
    )
    task = database.call(text_keys, "bigint", "random_key")
    # A stratum that has many rows in the large clusters must give more of its others.
    weighted = (
        "SELECT root, random_key, scope, size, "
        "CAST(everyone AS DOUBLE) / sum(size) OVER (PARTITION BY "
        f"scope), {task} % {tasks} AS task "
        f"FROM {counted} JOIN {strata} USING (scope)"
    )
    run = functools.partial(_assign, room / max(room.sum(), 1e-9))
    small = work.map(Transform("assignment", run, _CLUSTERS, SideTable.schema), weighted, "task")
    first = database.load(
        pa.table(list(zip(*assigned, strict=True)), schema=SideTable.schema)
    ).named
    return SideTable(union([small, first]))


def _assign(shares: np.ndarray, clusters: pa.Table) -> pa.Table:
    clusters = clusters.sort_by([(name, "ascending") for name in ("random_key", "root", "scope")])
    roots, sizes = np.asarray(clusters["root"]), np.asarray(clusters["size"])
    strata = np.asarray(clusters["scope"].combine_chunks().dictionary_encode().indices, np.int64)
    weights = np.bincount(strata, sizes * np.asarray(clusters["weight"]))
    # Rounded as they add up, or strata of a row or two would all be rounded the same way.
    wanted = np.outer(shares[:_TRAIN], np.cumsum(weights) * sizes.sum() / weights.sum())
    bounds = np.append(np.flatnonzero(np.diff(roots, prepend=-1)), len(roots))
    sides = assign(bounds, strata, sizes, np.diff(np.rint(wanted), prepend=0).astype(np.int64))
    return pa.table([roots[bounds[:-1]], sides], schema=SideTable.schema)


@kernel
def assign(
    bounds: np.ndarray, strata: np.ndarray, sizes: np.ndarray, room: np.ndarray
) -> np.ndarray:
    """Puts each cluster where it fits, and brings the strata nearer to their sizes.

    A second round fills what is left with any that fit. `room` is by side and stratum.
    """
    sides = np.full(len(bounds) - 1, _TRAIN)
    left = room.sum(axis=1)
    for is_choosy in (True, False):
        for cluster in range(len(sides)):
            for side in range(_TRAIN):
                whole = gain = 0
                for n in range(bounds[cluster], bounds[cluster + 1]):
                    whole += sizes[n]
                    gain += sizes[n] * (2 * room[side, strata[n]] - sizes[n])
                if sides[cluster] == _TRAIN and whole <= left[side] and (gain > 0 or not is_choosy):
                    sides[cluster] = side
                    left[side] = left[side] - whole
                    for n in range(bounds[cluster], bounds[cluster + 1]):
                        room[side, strata[n]] -= sizes[n]
    return sides
