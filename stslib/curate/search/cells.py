"""Divides the space of vectors into cells, and the cells into shards that one task can hold."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import faiss
import numpy as np

CELL, SHARD = 400, 60_000  # texts in each, on average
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

    def probes(self, vectors: np.ndarray) -> np.ndarray:
        """Each text's own cell, then its neighbours, then NONE."""
        cosines, cells = faiss.deserialize_index(self.centres).search(vectors, _PROBES)
        return np.where(cosines >= cosines[:, :1] - _MARGIN, cells, NONE).astype(np.int32)


def sample_size(texts: int) -> int:
    return min(texts, _SAMPLED_A_CELL * _cell_count(texts), _MOST_SAMPLED)


def cells_for(sample: Callable[[], np.ndarray], texts: int) -> Cells:
    """From the vectors of about `sample_size` texts. For a few texts there are no cells."""
    if _cell_count(texts) == 1:
        return Cells(np.zeros(0, np.uint8), np.zeros(1, np.int64))
    index = _centres(sample(), _cell_count(texts))
    centres = index.reconstruct_n(0, index.ntotal)
    # Cells that lie together share a shard, so that a text is sent to few of them.
    shards = _centres(centres, min(len(centres), 1 + texts // SHARD)).search(centres, 1)[1]
    return Cells(faiss.serialize_index(index), shards[:, 0])


def _cell_count(texts: int) -> int:
    return 1 if texts <= _WHOLE else min(max(texts // CELL, 2 * round(texts**0.5)), _MOST_CELLS)


def _centres(vectors: np.ndarray, count: int) -> Any:
    kind = "Flat" if count <= _MOST_FLAT else "HNSW32"
    index: Any = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    if kind != "Flat":
        index.hnsw.efSearch = 64
    settings = faiss.ClusteringParameters()
    settings.niter, settings.spherical, settings.min_points_per_centroid = _ROUNDS, True, 1
    faiss.Clustering(vectors.shape[1], count, settings).train(vectors, index)
    return index
