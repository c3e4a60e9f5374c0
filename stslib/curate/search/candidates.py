"""The third stage: the pairs of texts whose codes are near."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.curate.search.cells import HOMES
from stslib.curate.search.codes import WORDS
from stslib.curate.search.criteria import Criteria
from stslib.curate.search.hamming import FAR, NONE, Cells, Limits, Rows
from stslib.curate.search.survey import MOST_CELLS
from stslib.pipeline.engine import Database
from stslib.pipeline.workspace import Step, Workspace
from stslib.text.arrays import Ragged, from_arrow

_SPELLING = 80, 140  # bits in which a match's spelling may differ: in English, and in translation
_AT_ONCE = 25_000  # asking rows, so that memory stays flat
_GIVEN = pa.schema([*HOMES, ("probes", pa.binary()), ("family", pa.int64())])
_NEAR = pa.schema([(name, pa.int64()) for name in ("asker", "found", "distance", "cell")])


def asking(cells: str, family: str = "number", answers: bool = True) -> str:
    """Sends each text to every shard that it searches. If it `answers`, others can find it too."""
    cell = f"CASE WHEN {answers} AND visited = shard THEN cell ELSE {NONE} END"
    return (
        f"SELECT number, code, grouped, reach, size, {cell}, visited, probes, {family} "
        f"FROM (SELECT *, explode(shards) AS visited FROM {cells})"
    )


def answering(cells: str, family: str = "number") -> str:
    """Sends each text to its own shard, only to be found."""
    return f"SELECT {', '.join(HOMES.names)}, CAST(NULL AS BINARY), {family} FROM {cells}"


def candidates(
    work: Workspace, criteria: Criteria, routed: list[str], is_between: bool = False
) -> str:
    """Gives a table of later and earlier, from queries that `asking` and `answering` made.

    Texts of one family do not meet.
    """
    limits = Limits(criteria.candidates, _SPELLING[criteria.scorer.languages != ["en"]])
    run = functools.partial(_near_in_shard, limits)
    names = ", ".join(_GIVEN.names)
    given = f"SELECT * FROM ({' UNION ALL '.join(routed)}) AS routed({names})"
    near = work.map(Step("neighbours", run, _GIVEN, _NEAR, effort=0), given, "shard")
    rank = "row_number() OVER (PARTITION BY asker ORDER BY distance, found)"
    pair = ("asker", "found") if is_between else ("greatest(asker, found)", "least(asker, found)")
    return work.database.keep(
        "candidates",
        f"SELECT {pair[0]} AS later, {pair[1]} AS earlier "
        f"FROM (SELECT *, {rank} AS nth FROM {near}) WHERE nth <= {criteria.candidates} "
        "GROUP BY 1, 2 ORDER BY min(cell)",  # so that a task of the judge meets few new words
    )


def with_twins(database: Database, pairs: str, cells: str) -> str:
    """Adds each text beside the first that differs only in case. A crowd of those would hide it."""
    repeated = (
        f"(SELECT spelling, min(number) AS earlier FROM {cells} GROUP BY 1 HAVING count(*) > 1)"
    )
    twins = (
        f"(SELECT number AS later, earlier FROM {cells} AS own JOIN {repeated} AS repeated "
        "USING (spelling) WHERE number > earlier)"
    )
    new = f"SELECT * FROM {twins} AS twins LEFT ANTI JOIN {pairs} AS near USING (later, earlier)"
    return f"(SELECT * FROM {pairs} UNION ALL SELECT * FROM {database.keep('twins', new)})"


def candidates_between(work: Workspace, criteria: Criteria, cells: str, theirs: str) -> str:
    """Here `later` is the text that asks, and `earlier` is one of theirs."""
    routed = [asking(cells, "0", answers=False), answering(theirs, "1")]
    return candidates(work, criteria, routed, is_between=True)


def _near_in_shard(limits: Limits, rows: pa.Table) -> pa.Table:
    cells, found = _cells(rows.drop_columns("probes").filter(pc.field("cell") != NONE)), []
    for start in range(0, len(rows), _AT_ONCE):
        askers = rows[start : start + _AT_ONCE].filter(pc.field("probes").is_valid())
        own, packed = _rows(askers), _bytes_of(askers["probes"])
        probes = Ragged(packed.offsets // 2, packed.values.view("<u2").astype(np.int32))
        numbers, distances = cells.nearest(own, probes, limits)
        places, ranks = np.nonzero(distances < FAR)
        columns = own.numbers[places], numbers[places, ranks], distances[places, ranks]
        homes = probes.values[probes.offsets[places]]
        found.append(pa.table([*columns, homes], _NEAR.names))
    return pa.concat_tables(found)


def _cells(homes: pa.Table) -> Cells:
    return Cells.of(_rows(homes), np.asarray(homes["cell"]), MOST_CELLS)


def _bytes_of(column: pa.ChunkedArray) -> Ragged:
    return from_arrow(column.combine_chunks().cast(pa.large_binary()))


def codes_in(table: pa.Table) -> np.ndarray:
    return _bytes_of(table["code"]).values.view(np.uint64).reshape(-1, WORDS)


def _rows(table: pa.Table) -> Rows:
    others = (np.array(table[name]) for name in ("number", "grouped", "family", "reach", "size"))
    return Rows(codes_in(table), *others)
