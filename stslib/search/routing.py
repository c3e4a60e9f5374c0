"""Sends each text's code to the shards that it searches, and to its own, where it can be found.

In a large corpus that is ten or more. An engine pays by the row, so they travel packed in bundles.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib.pipeline.engine import Route
from stslib.pipeline.sql import BINARY, INT, LONG
from stslib.search.cells import CELL_NUMBER, HomeTable, bytes_in, codes_in, packed
from stslib.search.codes import WORDS
from stslib.search.hamming import NONE, CodedRows
from stslib.text.arrays import Ragged, offsets_of

BUNDLES = pa.schema({"shard": INT, "visits": BINARY, "probes": BINARY})
IN_A_BUNDLE = 32  # visits, at most
_SENT = pa.schema([*HomeTable.schema, ("probes", BINARY), ("shards", BINARY), ("family", LONG)])
_BESIDE_THE_CODE = "number", "grouped", "family", "reach", "size"  # in the order of CodedRows
# The fields of CodedRows; the text's cell, if it can be found there; and how many it searches.
_VISIT = np.dtype(
    [
        ("code", "<u8", WORDS),
        *((name, "<i8") for name in ("number", "grouped", "family")),
        *((name, "<i4") for name in ("reach", "size")),
        *((name, CELL_NUMBER) for name in ("cell", "probes")),
    ]
)


def asking(cells: str, family: str = "number", answers: bool = True) -> str:
    """Sends each text to every shard that it searches. If it `answers`, others can find it too."""
    cell = "cell" if answers else NONE
    return (
        f"SELECT number, code, grouped, reach, size, {cell}, shard, probes, shards, {family} "
        f"FROM {cells}"
    )


def answering(cells: str, family: str = "number") -> str:
    """Sends each text to its own shard, only to be found."""
    none = "CAST(NULL AS BINARY)"
    return f"SELECT {', '.join(HomeTable.schema.names)}, {none}, {none}, {family} FROM {cells}"


def all_of(sent: list[str]) -> str:
    """The query that ROUTE takes, from some of `asking` and `answering`."""
    return f"SELECT * FROM ({' UNION ALL '.join(sent)}) AS sent({', '.join(_SENT.names)})"


class Visits(NamedTuple):
    """Texts that have come to one shard."""

    records: np.ndarray
    probes: np.ndarray  # the cells that each searches there, end to end

    @classmethod
    def of(cls, bundles: pa.Table) -> "Visits":
        records, probes = (bytes_in(bundles[name]).values for name in ("visits", "probes"))
        return cls(records.view(_VISIT), probes.view(CELL_NUMBER))

    def at_home(self) -> np.ndarray:
        return self.records.compress(self.records["cell"] != NONE)

    def asking(self) -> tuple[CodedRows, Ragged]:
        records = self.records.compress(self.records["probes"] > 0)
        return coded(records), Ragged(offsets_of(records["probes"]), self.probes.astype(np.int32))


def coded(records: np.ndarray) -> CodedRows:
    return CodedRows(*(records[name].copy() for name in ("code", *_BESIDE_THE_CODE)))


def _bundled(rows: pa.RecordBatch) -> pa.RecordBatch:
    probes, shards = (bytes_in(rows[name]) for name in ("probes", "shards"))
    counts, homes = probes.lengths // CELL_NUMBER.itemsize, np.asarray(rows["shard"], CELL_NUMBER)

    # An entry for each cell that a text searches, or just one if it searches none.
    idle = np.flatnonzero(counts == 0)
    owners = np.append(np.repeat(np.arange(len(rows)), counts), idle)
    places = np.append(shards.values.view(CELL_NUMBER), homes[idle])
    order = np.argsort(places, kind="stable")
    owners, places, is_probe = owners[order], places[order], order < len(order) - len(idle)
    firsts = np.flatnonzero(np.diff(owners, prepend=NONE) | np.diff(places, prepend=NONE))
    starts = np.append(offsets_of(is_probe)[firsts], is_probe.sum())
    owners, places = owners[firsts], places[firsts]

    visits = _records(rows).take(owners)
    visits["cell"][places != homes[owners]] = NONE
    visits["probes"] = np.diff(starts)
    is_cut = (np.arange(len(visits)) % IN_A_BUNDLE == 0) | (np.diff(places, prepend=NONE) != 0)
    cuts = np.flatnonzero(np.append(is_cut, True))
    cells = probes.values.view(CELL_NUMBER)[order[is_probe]]
    columns = places[is_cut], packed(Ragged(cuts, visits)), packed(Ragged(starts[cuts], cells))
    return pa.record_batch(list(columns), BUNDLES.names).cast(BUNDLES)


def _records(rows: pa.RecordBatch) -> np.ndarray:
    records = np.empty(len(rows), _VISIT)
    records["code"] = codes_in(rows)
    for name in (*_BESIDE_THE_CODE, "cell"):
        records[name] = rows[name]
    return records


ROUTE = Route(_bundled, _SENT)
