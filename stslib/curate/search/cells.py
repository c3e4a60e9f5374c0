"""Divides the space of vectors into cells, and the cells into shards that one task can hold."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import faiss
import numpy as np

CELL, SHARD = 400, 60_000  # texts in each, on average
_SHARD_BYTES = 64 << 20
NONE = -1
_WHOLE = 10_000  # up to this many texts, all are compared with all
_MOST_CELLS, _MOST_FLAT = 32_768, 4_096  # past the second, a graph finds the nearest cells
_SAMPLED_A_CELL, _MOST_SAMPLED, _ROUNDS = 24, 400_000, 6
_PROBES = 8
_MARGIN = 0.12  # a cell is searched unless its cosine is this far below that of the text's own


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """There is a worker for each core already."""
    callers = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(callers)


class Cells(NamedTuple):
    centres: np.ndarray  # their index, as faiss stores it
    shards: np.ndarray  # by cell

    @classmethod
    def around(cls, vectors: np.ndarray, shards: np.ndarray) -> "Cells":
        if not len(vectors):
            return cls(np.zeros(0, np.uint8), shards)
        index = _empty_index(vectors.shape[1], len(vectors))
        with one_thread():
            index.add(vectors)
        return cls(faiss.serialize_index(index), shards)

    @property
    def vectors(self) -> np.ndarray:
        if not len(self.centres):
            return np.zeros((0, 0), np.float32)
        index = faiss.deserialize_index(self.centres)
        return np.asarray(index.reconstruct_n(0, index.ntotal))

    def probes(self, vectors: np.ndarray) -> np.ndarray:
        """Each text's own cell, then its neighbours, then NONE."""
        cosines, cells = faiss.deserialize_index(self.centres).search(vectors, _PROBES)
        return np.where(cosines >= cosines[:, :1] - _MARGIN, cells, NONE).astype(np.int32)


class Extent(NamedTuple):
    """Of the texts that are searched."""

    texts: int
    size: int  # in characters

    @property
    def cells(self) -> int:
        if self.texts <= _WHOLE and self.size <= 2 * _SHARD_BYTES:
            return 1
        usual = max(self.texts // CELL, 2 * round(self.texts**0.5), 4 * self.shards)
        return min(usual, _MOST_CELLS, max(1, self.texts // 4))

    @property
    def shards(self) -> int:
        return 1 + self.texts // self.in_a_task

    @property
    def in_a_task(self) -> int:
        return min(SHARD, self.fitting(_SHARD_BYTES))

    @property
    def sampled(self) -> int:
        """For the cells' centres."""
        affordable = max(self.fitting(4 * _SHARD_BYTES), 4 * self.cells)
        return min(self.texts, _SAMPLED_A_CELL * self.cells, _MOST_SAMPLED, affordable)

    def fitting(self, size: int) -> int:
        """How many texts have so many characters."""
        return max(1, size * self.texts // max(1, self.size))


def cells_for(sample: Callable[[], np.ndarray], cells: int, shards: int) -> Cells:
    """From the vectors of a sample of the texts. For a few texts there are no cells."""
    if cells == 1:
        return Cells.around(np.zeros((0, 0), np.float32), np.zeros(1, np.int64))
    vectors = sample()
    index = _centres(vectors, min(cells, len(vectors)))
    centres = index.reconstruct_n(0, index.ntotal)
    # Cells that lie together share a shard, so that a text is sent to few of them.
    nearest = _centres(centres, min(len(centres), shards)).search(centres, 1)[1]
    return Cells(faiss.serialize_index(index), nearest[:, 0])


def _empty_index(width: int, count: int) -> Any:
    kind = "Flat" if count <= _MOST_FLAT else "HNSW32"
    index: Any = faiss.index_factory(width, kind, faiss.METRIC_INNER_PRODUCT)
    if kind != "Flat":
        index.hnsw.efSearch = 64
    return index


def _centres(vectors: np.ndarray, count: int) -> Any:
    index = _empty_index(vectors.shape[1], count)
    settings = faiss.ClusteringParameters()
    settings.niter, settings.spherical, settings.min_points_per_centroid = _ROUNDS, True, 1
    faiss.Clustering(vectors.shape[1], count, settings).train(vectors, index)
    return index
