"""What a sample of the texts teaches, so that each text can be given a code and a cell.

That is their shared sentences, how rare each trigram is, and the cells' centres by k-means.
"""

import functools
import hashlib
import io
import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.foreign import foreign_counts
from stslib.models.scorer import in_threads
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.sql import BINARY
from stslib.pipeline.workspace import ALL, Transform, Workspace
from stslib.search import boilerplate
from stslib.search.boilerplate import TextColumn
from stslib.search.codes import WORDS, codes_of
from stslib.search.criteria import Criteria
from stslib.search.encoding import row_vectors
from stslib.search.hamming import nearest_centres
from stslib.search.texts import CorpusSize, Distinct
from stslib.text.pairs import as_texts
from stslib.text.trigrams import rarities_in, trigrams_of

CELL = 400  # texts, on average
SHARD = 260_000
_WHOLE = 10_000  # up to this many texts, all are compared with all
MOST_CELLS = 32_768
_ROUNDS = 4  # of k-means
SAMPLED_A_CELL = 24
_MOST_SAMPLED = 400_000
_SAMPLED_BYTES = 256 << 20
_AT_ONCE = 10_000  # texts, whose vectors take far more room than their codes
_INSPECTED = 1_000  # rows, and characters of each, for their languages
_RESULT = pa.schema({"codebook": BINARY})


class Codebook(NamedTuple):
    shared: list[str]  # the sentences that many rows have
    languages: Counter[str]  # as `foreign_counts` gives them
    rarities: np.ndarray  # by trigram
    centres: np.ndarray  # a code for each cell
    shards: np.ndarray  # by cell

    @classmethod
    def parse(cls, content: bytes) -> "Codebook":
        arrays = np.load(io.BytesIO(content))
        shared, languages = json.loads(arrays["notes"].tobytes())
        return cls(shared, Counter(languages), *(arrays[name] for name in cls._fields[2:]))

    def to_bytes(self) -> bytes:
        notes = np.frombuffer(json.dumps(self[:2]).encode(), np.uint8)
        content = io.BytesIO()
        np.savez(content, notes=notes, **{name: getattr(self, name) for name in self._fields[2:]})
        return content.getvalue()

    def broadcast(self, work: Workspace) -> Broadcast:
        parts = json.dumps(self.shared).encode(), *(array.tobytes() for array in self[2:])
        return work.broadcast(self, hashlib.sha256(b"".join(parts)).hexdigest())

    def columns(self, rows: pa.Table) -> list[TextColumn]:
        return [TextColumn.of(texts, self.shared) for texts in _texts_of(rows)]

    def codes(self, criteria: Criteria, columns: Sequence[TextColumn]) -> np.ndarray:
        spelt = _joined([column.own for column in columns])
        return codes_of(row_vectors(criteria, columns), trigrams_of(spelt), self.rarities)


def trained_codebook(
    work: Workspace,
    criteria: Criteria,
    own: Distinct,
    others: Sequence[Distinct] = (),
    has_cells: bool = True,
) -> Codebook:
    """Learns the cells from a sample of all these texts. Its languages are those of `own`."""
    size = functools.reduce(CorpusSize.plus, (each.size for each in others), own.size)
    cells = cells_for(size.texts) if has_cells else 1
    affordable = max(size.fitting(_SAMPLED_BYTES), 4 * cells)
    inspected = boilerplate.sample_size(size.fitting)
    wanted = max(inspected, min(SAMPLED_A_CELL * cells, _MOST_SAMPLED, affordable))
    share = wanted / max(size.texts, 1)
    sample = " UNION ALL ".join(
        f"SELECT *, {each is own} FROM {each.compared(share)}" for each in (own, *others)
    )
    shards = 1 + size.texts // SHARD
    run = functools.partial(_train, criteria.broadcast(work), cells, shards, inspected)
    given = own.rows.schema.append(pa.field("is_own", pa.bool_()))
    found = work.map(Transform("codebook", run, given, _RESULT), sample, ALL)
    return Codebook.parse(bytes(work.database.rows(f"SELECT * FROM {found}")[0][0]))


def cells_for(texts: int) -> int:
    if texts <= _WHOLE:
        return 1
    # Past a few million, more centres would cost a text more than its smaller cells would save.
    root = round(texts**0.5)
    return min(max(texts // CELL, 2 * root), 5 * root, MOST_CELLS, texts // 4)


def _train(sent: Broadcast, cells: int, shards: int, inspected: int, sample: pa.Table) -> pa.Table:
    """A sample in any order gives the same result."""
    criteria: Criteria = sent.open()
    sample = sample.sort_by([(name, "ascending") for name in sample.column_names[1:]])
    sample = sample.take(np.random.default_rng(0).permutation(len(sample)))
    texts = _texts_of(sample)
    shared = boilerplate.shared_sentences(pa.concat_arrays([each[:inspected] for each in texts]))
    own = texts[0].filter(sample["is_own"].combine_chunks())[:_INSPECTED]
    own = pc.utf8_slice_codeunits(own, 0, _INSPECTED)
    languages = foreign_counts(criteria.scorer.languages, own, own)
    centres = np.zeros((1, WORDS), np.uint64)
    codebook = Codebook(shared, languages, rarities_in(_joined(texts)), centres, np.zeros(1, int))
    if cells > 1:
        pieces = (sample[at : at + _AT_ONCE] for at in range(0, len(sample), _AT_ONCE))
        coded = in_threads(
            lambda some: codebook.codes(criteria, codebook.columns(some)), pieces, sent.threads
        )
        centres = centres_of(codes := np.vstack(coded), cells, sent.threads)
        sizes = np.bincount(_homes(codes[::-4].copy(), centres, sent.threads), minlength=cells)
        codebook = codebook._replace(centres=centres, shards=shards_of(centres, sizes, shards))
    return pa.table([[codebook.to_bytes()]], schema=_RESULT)


def centres_of(codes: np.ndarray, count: int, threads: int = 1) -> np.ndarray:
    """The centres of so many clusters, by k-means.

    A centre takes the majority of its codes' bits.
    """
    centres = codes[:count].copy()
    bits = np.unpackbits(codes.view(np.uint8), axis=1)
    for _ in range(_ROUNDS):
        cells = _homes(codes, centres, threads)
        order = np.argsort(cells, kind="stable")
        filled, starts, sizes = np.unique(cells[order], return_index=True, return_counts=True)
        votes = np.array(
            [bits[order[at : at + n]].sum(axis=0) for at, n in zip(starts, sizes, strict=True)]
        )
        # A tie goes to the first code's bit, or small cells would all drift towards zeros.
        is_set = 2 * votes + bits[order[starts]] > sizes[:, None]
        centres[filled] = np.packbits(is_set, axis=1).view(np.uint64)
    return centres


def shards_of(centres: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
    """Gives each cell one of so many shards, of about equal size, by halving the cells in turn.

    Cells that lie together share a shard, so that a text is sent to few of them.
    """
    shards = np.zeros(len(centres), int)
    if count > 1 and len(centres) > 1:
        apart = np.unpackbits((centres[:, None] ^ centres_of(centres, 2)).view(np.uint8), axis=2)
        order = np.argsort(np.subtract(*apart.sum(axis=2, dtype=int).T), kind="stable")
        first = count // 2
        near, far = np.split(
            order, [sizes[order].cumsum().searchsorted(sizes.sum() * first / count)]
        )
        shards[near] = shards_of(centres[near], sizes[near], first)
        shards[far] = first + shards_of(centres[far], sizes[far], count - first)
    return shards


def _homes(codes: np.ndarray, centres: np.ndarray, threads: int) -> np.ndarray:
    shares = np.array_split(codes, threads)
    found = in_threads(lambda some: nearest_centres(some, centres).numbers[:, 0], shares, threads)
    return np.concatenate(found)


def _texts_of(rows: pa.Table) -> list[pa.Array]:
    return [as_texts(rows[name]) for name in rows.column_names if name.startswith("text")]


def _joined(texts: Sequence[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*texts, pa.scalar(" ", pa.large_string()))
