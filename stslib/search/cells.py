"""The second stage: each distinct text gets its code, its cell, and the cells that it will search.

From here on only numbers and codes travel, until two texts are to be judged.
"""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.documents import are_documents
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.sql import BINARY, INT, LONG, Relation
from stslib.pipeline.workspace import Transform, Workspace
from stslib.search.codebook import Codebook
from stslib.search.codes import HALF, SPELLING, WORDS, bits_apart
from stslib.search.criteria import Criteria
from stslib.search.encoding import least_cosines
from stslib.search.hamming import FAR, NONE, nearest_centres
from stslib.search.rows import BEFORE_LABEL
from stslib.search.texts import Distinct
from stslib.text.arrays import Ragged, from_arrow, offsets_of
from stslib.text.pairs import as_array, as_texts
from stslib.text.wording import text_keys

# The most cells that a text searches, and how many bits farther than its own they may be.
PROBES, _MORE_PROBES = (16, 32), (48, 80)
_TEMPLATED, _BY_SPELLING = 32, 8  # bits of meaning from a row's centre; and further cells
_NOISE, _WITHOUT_ASIDES = 8, 40  # bits of further reach, which a small search can afford
CELL_NUMBER = np.dtype("<i2")  # or a shard's
_IN_A_TASK = 25_000
_BYTES_IN_A_TASK = 16 << 20


class HomeTable(Relation):
    """Each text as `hamming.CodedRows` has it, with its own cell and that cell's shard."""

    schema = pa.schema(
        {"number": LONG, "code": BINARY, "grouped": LONG}
        | {"reach": INT, "size": INT, "cell": INT, "shard": INT}
    )


class CellTable(HomeTable):
    """Each text with its own cell, and also the cells that it searches, and their shards.

    Each of those is a CELL_NUMBER among bytes, which SQL moves faster than lists. Texts of one
    scope that differ only in letter case have the same `spelling`.
    """

    schema = pa.schema(
        [*HomeTable.schema, ("probes", BINARY), ("shards", BINARY), ("spelling", LONG)]
    )


def placed_in_cells(
    work: Workspace,
    name: str,
    criteria: Criteria,
    codebook: Codebook,
    texts: Distinct,
    looks_far: bool = False,
) -> CellTable:
    """A text `looks_far` if every match counts, or if the other of a pair does not search too."""
    probes = _MORE_PROBES if looks_far else PROBES
    run = functools.partial(_place, criteria.broadcast(work), codebook.broadcast(work), probes)
    size = min(_IN_A_TASK, texts.size.fitting(_BYTES_IN_A_TASK))
    transform = Transform(name, run, texts.rows.schema, CellTable.schema, effort=1)
    return CellTable(work.map(transform, f"SELECT * FROM {texts.compared()}", size))


def _place(
    sent_criteria: Broadcast, sent_codebook: Broadcast, limits: tuple[int, int], rows: pa.Table
) -> pa.Table:
    criteria: Criteria = sent_criteria.open()
    codebook: Codebook = sent_codebook.open()
    columns = codebook.columns(rows)
    codes = codebook.codes(criteria, columns)
    cells = probed(codes, codebook.centres, *limits)
    is_probed = cells != NONE
    probes = Ragged(offsets_of(is_probed.sum(axis=1)), cells[is_probed].astype(CELL_NUMBER))
    # Rows with different labels are compared too, so that they can be listed.
    groups = pc.list_element(pc.split_pattern(as_texts(rows["scope"]), BEFORE_LABEL), 0)
    reaches = bits_apart(least_cosines(criteria, columns)).round()
    if len(codebook.centres) == 1:
        # Among few texts, a problem's sentences count as shared if it has a few variants.
        has_asides = np.any(
            [column.has_asides & ~column.has_slight_asides for column in columns], 0
        )
        reaches += _NOISE + _WITHOUT_ASIDES * has_asides
        if criteria.judge:  # which may accept any pair, and refuses a far one cheaply
            reaches[~np.any([are_documents(column.own) for column in columns], 0)] = HALF
    keys = [as_texts(rows["scope"]), *(pc.utf8_lower(column.whole) for column in columns)]
    found = {
        "number": rows["number"],
        "code": pa.Array.from_buffers(
            pa.binary(codes[0].nbytes), len(codes), [None, pa.py_buffer(codes)]
        ),
        "grouped": text_keys(groups),
        "reach": reaches,
        "size": sum(np.asarray(pc.binary_length(column.own)) for column in columns),
        "cell": cells[:, 0],
        "shard": codebook.shards[cells[:, 0]],
        "probes": packed(probes),
        "shards": packed(probes.through(codebook.shards.astype(CELL_NUMBER))),
        "spelling": text_keys(pc.binary_join_element_wise(*keys, as_texts(["\x1d"])[0])),
    }
    return pa.table(found).cast(CellTable.schema)


def probed(codes: np.ndarray, centres: np.ndarray, count: int, margin: int) -> np.ndarray:
    """The cells that each code searches, its own first, with NONE in the spare places.

    A template fills many cells that mean the same, and they would use up its rows' probes. So a row
    that means just what its centre does also searches the cells that are nearest in spelling alone.
    """
    cells, distances = nearest_centres(codes, centres, count, margin)
    unlike = (codes ^ centres[cells[:, 0]])[:, SPELLING == 0].copy().view(np.uint8)
    rows = np.flatnonzero(np.count_nonzero(np.unpackbits(unlike, axis=1), axis=1) <= _TEMPLATED)
    spelt = nearest_centres(codes[rows] & SPELLING, centres & SPELLING, _BY_SPELLING, margin)
    by_both = np.where(distances < FAR, cells, NONE)
    is_new = (spelt.numbers[:, :, None] != by_both[rows, None, :]).all(axis=2)
    more = np.full((len(codes), _BY_SPELLING), NONE)
    more[rows] = np.where(is_new & (spelt.distances < FAR), spelt.numbers, NONE)
    return np.hstack([by_both, more])


def packed(rows: Ragged) -> pa.Array:
    """Each row's values as bytes."""
    buffers = rows.offsets * rows.values.itemsize, rows.values.view(np.uint8)
    return pa.Array.from_buffers(pa.large_binary(), rows.size, [None, *map(pa.py_buffer, buffers)])


def bytes_in(column: pa.Array | pa.ChunkedArray) -> Ragged:
    """A null has none."""
    return from_arrow(as_array(column).cast(pa.large_binary()).fill_null(b""))


def codes_in(rows: pa.Table | pa.RecordBatch) -> np.ndarray:
    return bytes_in(rows["code"]).values.view(np.uint64).reshape(-1, WORDS)
