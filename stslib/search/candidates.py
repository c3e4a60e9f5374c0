"""The third stage: the pairs of texts whose codes are near."""

import functools

import numpy as np
import pyarrow as pa

from stslib.pipeline.engine import Database
from stslib.pipeline.sql import LONG, Relation, among, top, union, without
from stslib.pipeline.workspace import Transform, Workspace
from stslib.search.cells import CellTable, HomeTable
from stslib.search.codebook import MOST_CELLS
from stslib.search.criteria import Criteria
from stslib.search.hamming import FAR, InvertedLists, Limits
from stslib.search.routing import (
    BUNDLES,
    IN_A_BUNDLE,
    ROUTE,
    Visits,
    all_of,
    answering,
    asking,
    coded,
)

_SPELLING = 80, 140  # bits in which a match's spelling may differ: in English, and in translation
PAIR_KEYS = "later, earlier"
_AT_ONCE = 25_000 // IN_A_BUNDLE  # bundles, so that memory stays flat
_NEAR = pa.schema([(name, pa.int64()) for name in ("asker", "found", "distance")])


class CandidateTable(Relation):
    """Pairs of texts' numbers. Between two corpora, `earlier` is the other corpus's."""

    schema = pa.schema({"later": LONG, "earlier": LONG})


def candidates(
    work: Workspace, criteria: Criteria, count: int, routed: list[str], is_between: bool = False
) -> CandidateTable:
    """Finds so many candidates for each text, from queries of `asking` and `answering`.

    Texts of one family do not meet.
    """
    limits = Limits(count, _SPELLING[criteria.scorer.languages != ["en"]])
    run = functools.partial(_near_in_shard, limits)
    transform = Transform("neighbours", run, BUNDLES, _NEAR, effort=0, route=ROUTE)
    near = work.map(transform, all_of(routed), "shard")
    pair = ("asker", "found") if is_between else ("greatest(asker, found)", "least(asker, found)")
    query = (
        f"SELECT {pair[0]} AS later, {pair[1]} AS earlier "
        f"FROM {top(near, count, 'asker', 'distance, found')} "
        "GROUP BY 1, 2"
    )
    return CandidateTable(work.database.keep("candidates", query))


def with_other_cases(database: Database, pairs: CandidateTable, cells: CellTable) -> CandidateTable:
    """Pairs each text with the first that differs only in case. Many of those would hide it."""
    repeated = (
        f"(SELECT spelling, min(number) AS earlier FROM {cells} GROUP BY 1 HAVING count(*) > 1)"
    )
    alike = database.keep(
        "other cases",
        f"SELECT number AS later, earlier FROM {cells} AS own JOIN {repeated} AS repeated "
        "USING (spelling) WHERE number > earlier",
    )
    new = without(alike, among(pairs, alike, PAIR_KEYS), PAIR_KEYS)  # the smaller side is hashed
    new = database.keep("new other cases", f"SELECT * FROM {new}")
    return CandidateTable(union([pairs, new]))


def candidates_between(
    work: Workspace, criteria: Criteria, count: int, cells: CellTable, theirs: HomeTable
) -> CandidateTable:
    routed = [asking(cells, "0", answers=False), answering(theirs, "1")]
    return candidates(work, criteria, count, routed, is_between=True)


def _near_in_shard(limits: Limits, bundles: pa.Table) -> pa.Table:
    pieces = [bundles[start : start + _AT_ONCE] for start in range(0, len(bundles), _AT_ONCE)]
    homes = np.concatenate([Visits.of(some).at_home() for some in pieces])
    cells = InvertedLists.of(coded(homes), homes["cell"], MOST_CELLS)
    found = []
    for askers, probes in (Visits.of(some).asking() for some in pieces):
        numbers, distances = cells.nearest(askers, probes, limits)
        places, ranks = np.nonzero(distances < FAR)
        columns = askers.numbers[places], numbers[places, ranks], distances[places, ranks]
        found.append(pa.table(list(columns), _NEAR.names))
    return pa.concat_tables(found)
