"""The third stage: the pairs of texts whose codes are near."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.pipeline.engine import Database
from stslib.pipeline.sql import LONG, Relation, among, top, union, without
from stslib.pipeline.workspace import Transform, Workspace
from stslib.search.cells import CellTable, HomeTable
from stslib.search.codebook import MOST_CELLS
from stslib.search.codes import WORDS
from stslib.search.criteria import Criteria
from stslib.search.hamming import FAR, NONE, CodedRows, InvertedLists, Limits
from stslib.text.arrays import Ragged, from_arrow

_SPELLING = 80, 140  # bits in which a match's spelling may differ: in English, and in translation
PAIR_KEYS = "later, earlier"
_AT_ONCE = 25_000  # asking rows, so that memory stays flat
_GIVEN = pa.schema([*HomeTable.schema, ("probes", pa.binary()), ("family", pa.int64())])
_NEAR = pa.schema([(name, pa.int64()) for name in ("asker", "found", "distance", "cell")])


class CandidateTable(Relation):
    """Pairs of texts' numbers. Between two corpora, `earlier` is the other corpus's."""

    schema = pa.schema({"later": LONG, "earlier": LONG})


def asking(cells: str, family: str = "number", answers: bool = True) -> str:
    """Sends each text to every shard that it searches. If it `answers`, others can find it too."""
    cell = f"CASE WHEN {answers} AND visited = shard THEN cell ELSE {NONE} END"
    return (
        f"SELECT number, code, grouped, reach, size, {cell}, visited, probes, {family} "
        f"FROM (SELECT *, explode(shards) AS visited FROM {cells})"
    )


def answering(cells: str, family: str = "number") -> str:
    """Sends each text to its own shard, only to be found."""
    return (
        f"SELECT {', '.join(HomeTable.schema.names)}, CAST(NULL AS BINARY), {family} FROM {cells}"
    )


def candidates(
    work: Workspace, criteria: Criteria, count: int, routed: list[str], is_between: bool = False
) -> CandidateTable:
    """Finds so many candidates for each text, from queries of `asking` and `answering`.

    Texts of one family do not meet.
    """
    limits = Limits(count, _SPELLING[criteria.scorer.languages != ["en"]])
    run = functools.partial(_near_in_shard, limits)
    given = f"SELECT * FROM ({' UNION ALL '.join(routed)}) AS routed({', '.join(_GIVEN.names)})"
    near = work.map(Transform("neighbours", run, _GIVEN, _NEAR, effort=0), given, "shard")
    pair = ("asker", "found") if is_between else ("greatest(asker, found)", "least(asker, found)")
    query = (
        f"SELECT {pair[0]} AS later, {pair[1]} AS earlier "
        f"FROM {top(near, count, 'asker', 'distance, found')} "
        "GROUP BY 1, 2"
    )
    if not work.database.is_distributed:  # whose joins would lose the order
        query += " ORDER BY min(cell)"  # so that a task of the judge meets few new words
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


def _near_in_shard(limits: Limits, rows: pa.Table) -> pa.Table:
    cells = _cells(rows.drop_columns("probes").filter(pc.field("cell") != NONE))
    found = []
    for start in range(0, len(rows), _AT_ONCE):
        askers = rows[start : start + _AT_ONCE].filter(pc.field("probes").is_valid())
        own = _rows(askers)
        packed = _bytes_of(askers["probes"])
        probes = Ragged(packed.offsets // 2, packed.values.view("<u2").astype(np.int32))
        numbers, distances = cells.nearest(own, probes, limits)
        places, ranks = np.nonzero(distances < FAR)
        columns = own.numbers[places], numbers[places, ranks], distances[places, ranks]
        homes = probes.values[probes.offsets[places]]
        found.append(pa.table([*columns, homes], _NEAR.names))
    return pa.concat_tables(found)


def _cells(homes: pa.Table) -> InvertedLists:
    return InvertedLists.of(_rows(homes), np.asarray(homes["cell"]), MOST_CELLS)


def _bytes_of(column: pa.ChunkedArray) -> Ragged:
    return from_arrow(column.combine_chunks().cast(pa.large_binary()))


def codes_in(table: pa.Table) -> np.ndarray:
    return _bytes_of(table["code"]).values.view(np.uint64).reshape(-1, WORDS)


def _rows(table: pa.Table) -> CodedRows:
    others = (np.array(table[name]) for name in ("number", "grouped", "family", "reach", "size"))
    return CodedRows(codes_in(table), *others)
