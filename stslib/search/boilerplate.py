"""Sentences that many rows share, such as a prompt or a footer. They say nothing of any one row."""

import logging
import textwrap
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.models.documents import are_documents
from stslib.text.arrays import offsets_of
from stslib.text.courtesies import are_courtesies
from stslib.text.passages import passages_of

log = logging.getLogger(__name__)

SAMPLED, _SAMPLED_BYTES = 10_000, 16 << 20  # texts, and the most that they may fill
_FEWEST, _LEAST_SHARE = 3, 0.002  # of the texts must have a sentence, for it to be shared
_FEWEST_DOCUMENTS, _DOCUMENTS_SHARE = 10, 0.02  # or either of these. Versions of one share a lot
_LEAST_BYTES = 250  # that all the copies of a text's shared sentences must fill
_SHORTEST = 30  # bytes of shared sentences in a text. Less is left in it
_SLIGHT = 0.1  # of a document. Shared sentences that fill less cannot decide its match
_SHOWN = 3


class CutTexts(NamedTuple):
    """Texts cut up, with the spaces between their sentences."""

    pieces: pa.Array
    owners: np.ndarray
    ranks: np.ndarray  # of each among the shared sentences, commonest first; or -1
    size: int

    def without(self, is_dropped: np.ndarray) -> pa.Array:
        counts = np.bincount(self.owners[~is_dropped], minlength=self.size)
        lists = pa.LargeListArray.from_arrays(offsets_of(counts), self.pieces.filter(~is_dropped))
        return pc.utf8_trim_whitespace(pc.binary_join(lists, pa.scalar("", pa.large_string())))


class TextColumn(NamedTuple):
    """One text of each row, with and without the sentences that many rows share."""

    whole: pa.Array
    own: pa.Array  # without the shared sentences
    asides: pa.Array  # those that were taken out
    shared: list[str]

    @classmethod
    def of(cls, texts: pa.Array, shared: list[str]) -> "TextColumn":
        if not shared:
            return cls(texts, texts, pa.repeat(pa.scalar("", texts.type), len(texts)), shared)
        return cls(texts, *own_and_shared(texts, shared), shared)

    def take(self, rows: np.ndarray) -> "TextColumn":
        return TextColumn(
            self.whole.take(rows), self.own.take(rows), self.asides.take(rows), self.shared
        )

    @property
    def has_asides(self) -> np.ndarray:
        return np.asarray(pc.not_equal(self.asides, ""))

    @property
    def has_slight_asides(self) -> np.ndarray:
        own, whole = (np.asarray(pc.binary_length(texts)) for texts in (self.own, self.whole))
        return np.asarray(are_documents(self.own) & (own >= (1 - _SLIGHT) * whole))


def sample_size(fitting: Callable[[int], int]) -> int:
    """`fitting` says how many texts have so many bytes."""
    return min(SAMPLED, max(fitting(_SAMPLED_BYTES), 5 * _FEWEST_DOCUMENTS))


def shared_sentences(texts: pa.Array, least_share: float = _LEAST_SHARE) -> list[str]:
    """The sentences that many of these texts have, the commonest first."""
    texts = texts.unique()
    pieces, owners, *_ = _cut(texts, [])
    found = pa.table({"text": pc.utf8_trim_whitespace(pieces), "owner": owners})
    counted = found.group_by("text").aggregate([("owner", "count_distinct")])
    counted = counted.sort_by([("owner_count_distinct", "descending"), ("text", "ascending")])
    counts, places = np.asarray(counted[1]), np.asarray(pc.index_in(found[0], counted[0]))
    fewest = max(_FEWEST, least_share * len(texts))
    in_documents = np.bincount(places, are_documents(texts)[owners]) > np.bincount(places) / 2
    more = min(_FEWEST_DOCUMENTS, _DOCUMENTS_SHARE * len(texts))
    is_common = counts >= np.where(in_documents, max(fewest, more), fewest)
    filled = (is_common * counts * np.asarray(pc.binary_length(counted[0])))[places]
    is_shared = (filled > 0) & (np.bincount(owners, filled)[owners] >= _LEAST_BYTES)
    shared = counted[0].take(np.unique(places[is_shared])).to_pylist()
    cut = _set_aside(texts, shared)
    return [shared[rank] for rank in np.unique(cut.ranks[cut.ranks >= 0])]


def own_and_shared(texts: pa.Array, shared: list[str]) -> tuple[pa.Array, pa.Array]:
    cut = _set_aside(texts, shared)
    return cut.without(cut.ranks >= 0), cut.without(cut.ranks < 0)


def without_common(a: pa.Array, b: pa.Array, shared: list[str]) -> list[pa.Array]:
    """Each pair's texts, without the shared sentences that both of them have."""
    cuts = _set_aside(a, shared), _set_aside(b, shared)
    keys = [cut.owners * (len(shared) + 1) + cut.ranks + 1 for cut in cuts]
    both = np.intersect1d(*keys)
    return [c.without(np.isin(k, both) & (c.ranks >= 0)) for c, k in zip(cuts, keys, strict=True)]


def log_shared(shared: list[str]) -> None:
    if shared:
        longest = sorted(shared, key=len, reverse=True)[:_SHOWN]
        shown = ", ".join(repr(textwrap.shorten(text, 60, placeholder="...")) for text in longest)
        count = f"{len(shared):,} sentence{'s' * (len(shared) > 1)}"
        log.info("Set aside %s that many rows share, such as %s.", count, shown)


def _cut(texts: pa.Array, shared: list[str]) -> CutTexts:
    passages = passages_of(texts)
    pieces, owners = passages.texts, passages.owners
    ranks = pc.index_in(pc.utf8_trim_whitespace(pieces), pa.array(shared, pieces.type))
    return CutTexts(pieces, owners, np.array(ranks.fill_null(-1), np.int64), len(texts))


def _set_aside(texts: pa.Array, shared: list[str]) -> CutTexts:
    """Cuts texts into sentences, with a rank for each that its text can spare.

    One that has nothing else but courtesies keeps its rarest sentence.
    """
    pieces, owners, ranks, size = cut = _cut(texts, shared)
    lengths = np.asarray(pc.binary_length(pc.utf8_trim_whitespace(pieces)))
    is_courtesy = np.asarray(are_courtesies(pieces))
    rarest = np.full(size, -1)
    ranks[is_courtesy] = -1
    has_own = np.bincount(owners, (ranks < 0) & ~is_courtesy, size) > 0
    np.maximum.at(rarest, owners, ranks)
    ranks[~has_own[owners] & (ranks == rarest[owners])] = -1
    ranks[np.bincount(owners, lengths * (ranks >= 0), size)[owners] < _SHORTEST] = -1
    return cut
