"""The template that a benchmark's items were filled into, if they were.

Rows of the same template are as like an item as any rewording is, so they must be told by this.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from stslib.models.judge.words import Vocabulary
from stslib.text.arrays import Ragged

_FEWEST, _LEAST_SHARE = 4, 0.015  # of the items have a word or a phrase, if it is the template's
_RARER_SHARE = 0.005  # once there is a template, so that its rarer questions count too
_MOST_SLOTS = 2  # stretches of an item's own words
_MOST_OF = 0.7  # of a benchmark's items are filled in so, if it has a template
_SAMPLED = 10_000


class Template(NamedTuple):
    words: np.ndarray  # their keys
    is_filled_in: np.ndarray  # by item

    @classmethod
    def of(cls, vocabulary: Vocabulary, items: pa.Array, sources: np.ndarray) -> "Template":
        """Each item is of the benchmark that `sources` numbers."""
        words, is_filled_in = [np.zeros(0, np.uint64)], np.zeros(len(items), bool)
        for rows in (np.flatnonzero(sources == source) for source in np.unique(sources)):
            tokens, table = vocabulary.read(items.take(rows[:: 1 + len(rows) // _SAMPLED]))
            keys = tokens.sentences.through(table.keys)
            is_common = _is_common(keys)
            begins_a_slot = ~is_common & (np.roll(is_common, 1) | _is_first(keys))
            has_a_frame = keys.count_marked(_is_common(_phrases(keys))) > 0
            has_a_frame |= (
                keys.count_marked(is_common & table.is_content[tokens.sentences.values]) > 0
            )
            if np.mean(has_a_frame & (keys.count_marked(begins_a_slot) <= _MOST_SLOTS)) >= _MOST_OF:
                words.append(np.unique(keys.values[_is_common(keys, _RARER_SHARE)]))
                is_filled_in[rows] = True
        return cls(np.concatenate(words), is_filled_in)

    def take(self, items: np.ndarray) -> "Template":
        return self._replace(is_filled_in=self.is_filled_in[items])


def _is_common(keys: Ragged, share: float = _LEAST_SHARE) -> np.ndarray:
    numbers = np.unique(keys.values, return_inverse=True)[1]
    in_texts = np.unique(numbers * keys.size + keys.owners) // keys.size
    return np.asarray(np.bincount(in_texts)[numbers] >= max(_FEWEST, share * keys.size))


def _is_first(keys: Ragged) -> np.ndarray:
    return np.asarray(np.diff(keys.owners, prepend=-1) > 0)


def _phrases(keys: Ragged) -> Ragged:
    """A key for the three tokens that end at each place. Across two texts it is a chance one."""
    one, two, three = (np.roll(keys.values, shift) for shift in range(3))
    is_across = _is_first(keys) | np.roll(_is_first(keys), 1)
    places = np.arange(len(one), dtype=np.uint64)
    return Ragged(keys.offsets, np.where(is_across, places, one + 3 * two + 7 * three))
