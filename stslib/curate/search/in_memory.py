"""The search over texts that are in memory, as one shard."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stslib.curate.search.cells import cells_for, sample_size
from stslib.curate.search.judge import Judge
from stslib.curate.search.matches import Matches
from stslib.curate.search.shard import Shard

UNSCORED = -1


class Texts(NamedTuple):
    columns: list[pa.Array]
    groups: np.ndarray  # of strings

    def firsts(self, judge: Judge) -> np.ndarray:
        """By row: the place of its first exact copy, which may be its own; or UNSCORED."""
        codes = [c.dictionary_encode(null_encoding="encode").indices for c in self.columns]
        keys = pd.DataFrame(dict(enumerate([self.groups, *map(np.asarray, codes)])))
        places = pd.Series(np.arange(len(keys))).groupby([keys[n] for n in keys]).transform("first")
        errors = pc.coalesce(*map(judge.scorer.text_errors, self.columns))
        return np.where(errors.is_null(), places, UNSCORED).astype(np.int64)


def find(judge: Judge, texts: Texts, against: Texts | None) -> tuple[np.ndarray, Matches]:
    """`Texts.firsts`, and the matches among the rows that are their own first."""
    sides = [texts] if against is None else [texts, against]
    firsts = [side.firsts(judge) for side in sides]
    own = [np.flatnonzero(each == np.arange(len(each))) for each in firsts]
    if not all(map(len, own)):
        return firsts[0], Matches.joined([])
    columns = [
        pa.concat_arrays(
            [side.columns[n].take(rows) for side, rows in zip(sides, own, strict=True)]
        )
        for n in range(len(texts.columns))
    ]
    groups, names = pd.factorize(
        np.concatenate([side.groups[rows] for side, rows in zip(sides, own, strict=True)])
    )
    vectors = judge.vectors(columns)
    sampled = np.random.default_rng(0).permutation(len(vectors))[: sample_size(len(vectors))]
    probes = cells_for(vectors[sampled], len(vectors)).probes(vectors)
    del vectors
    is_searched_for = None if against is None else np.arange(len(groups)) >= len(own[0])
    grouped = groups if len(names) > 1 else None
    shard = Shard(np.concatenate(own), columns, grouped, is_searched_for, probes)
    return firsts[0], shard.matches(judge)
