"""The right table of a join, when it is small enough to go to every worker.

Left rows then stream past it, and nothing is shuffled. It is searched as any shard is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from stslib.judge.matcher.likeness import TableTexts
from stslib.judge.matcher.matcher import Matcher
from stslib.judge.matcher.rarities import Rarities
from stslib.search.cells import PROBES, probed
from stslib.search.codebook import SAMPLED_A_CELL, cells_for, centres_of
from stslib.search.codes import HALF, WORDS, codes_of
from stslib.search.hamming import FAR, NONE, CodedRows, InvertedLists, Limits, nearest_centres
from stslib.search.join.postings import Postings
from stslib.text.arrays import Ragged, from_arrow, offsets_of
from stslib.text.hashing import keys_of
from stslib.text.pairs import as_texts

_OF_WHICH_BY_SPELLING = 2  # one in so many candidates


@dataclass(frozen=True)
class Reference:
    """A right table that is broadcast. Each worker indexes its rows when it first needs to."""

    matcher: Matcher
    rarities: Rarities
    rows: pa.Table  # of number, scope and text0, in order

    @cached_property
    def side(self) -> TableTexts:
        return self.matcher.side(as_texts(self.rows["text0"]))

    def candidates(self, left: TableTexts, scopes: pa.ChunkedArray, count: int) -> np.ndarray:
        """For each left text, the places of the nearest rows that have its scope; then NONE."""
        centres, cells, postings = self._index
        asking = self._as_rows(left, scopes, family=0)
        probes = probed(asking.codes, centres, *PROBES)
        is_probed = probes != NONE
        listed = Ragged(offsets_of(is_probed.sum(axis=1)), probes[is_probed].astype(np.int32))
        by_spelling = count // _OF_WHICH_BY_SPELLING if postings else 0
        places, distances = cells.nearest(asking, listed, Limits(count - by_spelling, HALF))
        more = [postings.nearest(left.trigrams, asking.groups, by_spelling)] if postings else []
        return np.hstack([np.where(distances < FAR, places, NONE), *more])

    @cached_property
    def _index(self) -> tuple[np.ndarray, InvertedLists, Postings | None]:
        """The rows' codes, cells and postings. With one cell, no postings are needed."""
        rows = self._as_rows(self.side, self.rows["scope"], family=1)
        centres = np.zeros((1, WORDS), np.uint64)
        postings = None
        if (count := cells_for(len(self.rows))) > 1:
            sample = np.random.default_rng(0).permutation(rows.codes)[: SAMPLED_A_CELL * count]
            centres = centres_of(sample, count)
            postings = Postings.of(self.side.trigrams, self.rarities.trigrams, rows.groups)
        homes = nearest_centres(rows.codes, centres).numbers[:, 0]
        return centres, InvertedLists.of(rows, homes, count), postings

    def _as_rows(self, side: TableTexts, scopes: pa.ChunkedArray, family: int) -> CodedRows:
        codes = codes_of(side.vectors, side.trigrams, self.rarities.trigrams)
        groups = keys_of(from_arrow(as_texts(scopes))).view(np.int64)
        reaches = np.full(len(codes), HALF, np.int32)
        sizes = np.zeros(len(codes), np.int32)
        return CodedRows(
            codes, np.arange(len(codes)), groups, np.full(len(codes), family), reaches, sizes
        )
