"""The sets of rows that are linked through any chain of matches.

Many links are cut into blocks. Each task merges what it sees, and the rows that are left go round
again, until one task can hold their links.
"""

import numpy as np
import pyarrow as pa

from stslib.pipeline.sql import LONG, Relation
from stslib.pipeline.workspace import ALL, Transform, Workspace
from stslib.search import survivors

_LINKS = pa.schema({"later": LONG, "earlier": LONG, "block": LONG})


class ClusterTable(Relation):
    """Each linked row, with the first row of its cluster as `root`."""

    schema = pa.schema({"number": LONG, "root": LONG})


def roots_of(work: Workspace, links: str, depth: int = 0) -> ClusterTable:
    """`links` has the columns later and earlier."""
    database = work.database
    transform = Transform(f"clusters-{depth}", _roots, _LINKS, ClusterTable.schema)
    blocks = f"SELECT later, earlier, later DIV {survivors.BLOCK} AS block FROM {links}"
    if database.count(links) <= survivors.MOST_IN_A_TASK:
        return ClusterTable(work.map(transform, blocks, ALL))
    stars = work.map(transform, blocks, "block")
    merged = database.keep(
        "merged clusters", f"SELECT number, min(root) AS root FROM {stars} GROUP BY number"
    )
    left = database.keep(
        "links between clusters",
        "SELECT DISTINCT greatest(a.root, b.root) AS later, least(a.root, b.root) AS earlier "
        f"FROM {stars} AS stars JOIN {merged} AS a ON stars.number = a.number "
        f"JOIN {merged} AS b ON stars.root = b.number WHERE a.root <> b.root",
    )
    query = (
        f"SELECT merged.number, coalesce(rest.root, merged.root) AS root FROM {merged} AS merged "
        f"LEFT JOIN {roots_of(work, left, depth + 1)} AS rest ON merged.root = rest.number"
    )
    return ClusterTable(database.keep("clusters", query))


def _roots(links: pa.Table) -> pa.Table:
    import scipy.sparse.csgraph  # only here, since `dedupe` starts sooner without it

    numbers, places = np.unique(np.concatenate(links.columns[:2]), return_inverse=True)
    shape = len(numbers), len(numbers)
    graph = scipy.sparse.coo_matrix((np.ones(len(links)), np.split(places, 2)), shape)
    clusters = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    firsts = np.unique(clusters, return_index=True)[1]
    return pa.table([numbers, numbers[firsts[clusters]]], schema=ClusterTable.schema)
