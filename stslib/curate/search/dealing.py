"""Deals whole clusters into train, dev and test, so that each gets its share of every stratum."""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from stslib._kernels.jit import kernel
from stslib.pipeline.engine import literal
from stslib.pipeline.workspace import Step, Workspace
from stslib.text.wording import text_keys

SIDES = ("test", "dev", "train")
_IN_A_TASK = 1_000_000  # rows
_TRAIN = 2
_CLUSTERS = pa.schema(
    [
        *(("root", pa.int64()), ("lot", pa.string()), ("scope", pa.string())),
        *(("size", pa.int64()), ("weight", pa.float64()), ("hand", pa.int64())),
    ]
)
_DEALT = pa.schema([("root", pa.int64()), ("side", pa.int64())])


def sides_of(work: Workspace, rows: str, shares: Sequence[float], seed: int) -> str:
    """From rows with root, scope (the stratum) and digest: each root, and its place in SIDES.

    Lots are drawn from the texts, so they depend neither on the rows' order nor on the engine.
    """
    database = work.database
    clusters = database.keep(
        "lots",
        f"SELECT root, count(*) AS whole, md5(concat({literal(str(seed))}, min(digest))) AS lot "
        f"FROM {rows} GROUP BY root",
    )
    total = database.count(rows)
    # A cluster that could upset a side's size goes first, to wherever there is most room.
    room, large = np.array(shares) * total, max(1, int(total * min(filter(None, shares)) / 2))
    dealt = [(-1, _TRAIN)]
    for root, size in database.rows(
        f"SELECT root, whole FROM {clusters} WHERE whole > {large} ORDER BY whole DESC, lot"
    ):
        dealt.append((root, side := int(room.argmax())))
        room[side] -= size
    hands, room = 1 + total // _IN_A_TASK, room.clip(0)
    strata = f"(SELECT scope, count(*) AS everyone FROM {rows} GROUP BY scope)"
    counted = (
        f"(SELECT root, lot, scope, count(*) AS size FROM {rows} JOIN {clusters} USING (root) "
        f"WHERE whole <= {large} GROUP BY root, lot, scope)"
    )
    hand = database.call(text_keys, "bigint", "lot")
    # A stratum that has many rows in the large clusters must give more of its others.
    weighted = (
        "SELECT root, lot, scope, size, CAST(everyone AS DOUBLE) / sum(size) OVER (PARTITION BY "
        f"scope), {hand} % {hands} AS hand "
        f"FROM {counted} JOIN {strata} USING (scope)"
    )
    run = functools.partial(_deal, room / max(room.sum(), 1e-9))
    small = work.map(Step("deal", run, _CLUSTERS, _DEALT), weighted, "hand")
    first = database.load(pa.table(list(zip(*dealt, strict=True)), schema=_DEALT)).named
    return f"(SELECT * FROM {small} UNION ALL SELECT * FROM {first})"


def _deal(shares: np.ndarray, clusters: pa.Table) -> pa.Table:
    clusters = clusters.sort_by([(name, "ascending") for name in ("lot", "root", "scope")])
    roots, sizes = np.asarray(clusters["root"]), np.asarray(clusters["size"])
    strata = np.asarray(clusters["scope"].combine_chunks().dictionary_encode().indices, np.int64)
    weights = np.bincount(strata, sizes * np.asarray(clusters["weight"]))
    # Rounded as they add up, or strata of a row or two would all be rounded the same way.
    wanted = np.outer(shares[:_TRAIN], np.cumsum(weights) * sizes.sum() / weights.sum())
    bounds = np.append(np.flatnonzero(np.diff(roots, prepend=-1)), len(roots))
    sides = deal(bounds, strata, sizes, np.diff(np.rint(wanted), prepend=0).astype(np.int64))
    return pa.table([roots[bounds[:-1]], sides], schema=_DEALT)


@kernel
def deal(bounds: np.ndarray, strata: np.ndarray, sizes: np.ndarray, room: np.ndarray) -> np.ndarray:
    """In turn, a cluster goes where it fits and brings the strata nearer to their sizes.

    A second round fills what is left with any that fit. `room` is by side and stratum.
    """
    sides, left = np.full(len(bounds) - 1, _TRAIN), room.sum(axis=1)
    for is_choosy in (True, False):
        for cluster in range(len(sides)):
            for side in range(_TRAIN):
                whole = gain = 0
                for n in range(bounds[cluster], bounds[cluster + 1]):
                    whole += sizes[n]
                    gain += sizes[n] * (2 * room[side, strata[n]] - sizes[n])
                if sides[cluster] == _TRAIN and whole <= left[side] and (gain > 0 or not is_choosy):
                    sides[cluster], left[side] = side, left[side] - whole
                    for n in range(bounds[cluster], bounds[cluster + 1]):
                        room[side, strata[n]] -= sizes[n]
    return sides
