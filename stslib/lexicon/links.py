"""Wikipedia's link graph: each word's candidate articles, and the articles that link to each."""

from collections.abc import Sequence

import numpy as np

from stslib._store import Arrays
from stslib.text.arrays import Ragged, encoded, grouped, restored
from stslib.text.hashing import index_of, keys_of


def compile_links(
    words: Sequence[str], named: np.ndarray, targets: np.ndarray, sources: np.ndarray, total: int
) -> Arrays:
    """words[i] may mean article named[i], and sources[j] links to targets[j]."""
    vocabulary, rows = np.unique(np.array(words, dtype=object), return_inverse=True)
    articles, candidates = np.unique(named, return_inverse=True)
    linking, numbers = np.unique(sources, return_inverse=True)
    order, by_word = np.argsort(numbers), np.argsort(candidates)
    owners = np.searchsorted(articles, targets)
    meanings = grouped(rows[by_word], candidates[by_word].astype(np.int32), len(vocabulary))
    return {
        **encoded(vocabulary).stored("words"),
        **meanings.stored("candidates"),
        **grouped(owners[order], numbers[order].astype(np.int32), len(articles)).stored("in_links"),
        "total": np.array(max(total, len(linking))),
    }


class Links:
    def __init__(self, arrays: Arrays) -> None:
        self.words = restored(arrays, "words")
        self.index = index_of(keys_of(self.words))
        self.candidates: Ragged = restored(arrays, "candidates")
        self.in_links: Ragged = restored(arrays, "in_links")
        self.total = int(arrays["total"])
