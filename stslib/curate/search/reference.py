"""The right table of a join, when it is small enough to go to every worker.

Left rows then stream past it, and nothing is shuffled. It is searched as any shard is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from stslib.curate.search.cells import PROBES, probed
from stslib.curate.search.codes import HALF, WORDS, codes_of
from stslib.curate.search.hamming import FAR, NONE, Cells, Limits, Rows, nearest_centres
from stslib.curate.search.postings import Postings
from stslib.curate.search.survey import SAMPLED_A_CELL, cells_for, centres_of
from stslib.models.matcher.likeness import Side
from stslib.models.matcher.matcher import Matcher
from stslib.models.matcher.rarities import Rarities
from stslib.text.arrays import Ragged, from_arrow, offsets_of
from stslib.text.hashing import keys_of
from stslib.text.pairs import as_texts

_OF_WHICH_BY_SPELLING = 2  # one in so many candidates


@dataclass(frozen=True)
class Reference:
    """Only its rows travel. Each worker makes the rest when it first needs it."""

    matcher: Matcher
    rarities: Rarities
    rows: pa.Table  # of number, scope and text0, in order

    @cached_property
    def side(self) -> Side:
        return self.matcher.side(as_texts(self.rows["text0"]))

    def candidates(self, left: Side, scopes: pa.ChunkedArray, count: int) -> np.ndarray:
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
    def _index(self) -> tuple[np.ndarray, Cells, Postings | None]:
        """With one cell, every row is compared, and no postings are needed."""
        rows = self._as_rows(self.side, self.rows["scope"], family=1)
        centres, postings = np.zeros((1, WORDS), np.uint64), None
        if (count := cells_for(len(self.rows))) > 1:
            sample = np.random.default_rng(0).permutation(rows.codes)[: SAMPLED_A_CELL * count]
            centres = centres_of(sample, count)
            postings = Postings.of(self.side.trigrams, self.rarities.trigrams, rows.groups)
        homes = nearest_centres(rows.codes, centres).numbers[:, 0]
        return centres, Cells.of(rows, homes, count), postings

    def _as_rows(self, side: Side, scopes: pa.ChunkedArray, family: int) -> Rows:
        codes = codes_of(side.vectors, side.trigrams, self.rarities.trigrams)
        groups = keys_of(from_arrow(as_texts(scopes))).view(np.int64)
        reaches, sizes = np.full(len(codes), HALF, np.int32), np.zeros(len(codes), np.int32)
        return Rows(
            codes, np.arange(len(codes)), groups, np.full(len(codes), family), reaches, sizes
        )
