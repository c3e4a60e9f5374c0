"""Where a benchmark's items share a template, what fills it must match.

An item's siblings are the nearest other items that have much of its wording, and its slots are the
words in which they differ from it. Each item has its own, since a benchmark may mix many tasks.
A rewording brings words of its own, or drops the template's. Any other passage is the template,
filled in again.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from stslib.judge.alignment import Alignment, are_among
from stslib.judge.leaks import is_outside, verbatim_share
from stslib.judge.relations import COSINE, LINED_UP, STEM, SYNONYM
from stslib.judge.words import IS_CAPITAL, WEIGHT, WORD, Dictionary
from stslib.leaks.windows import Items
from stslib.text.remainders import Remainders

_NEAREST = 24
_FEWEST_SIBLINGS = 3
_SIBLING = 0.5  # of two items' tokens are lined up
_VARIANT = 0.15  # of an item is in sentences that a passage has too, if it is its own template
_FEWEST_FRESH, _FRESH = 3, 0.1  # words that a rewording brings, and their share of the item
_COUNTERPART = 0.6  # how near a word is to the one that it stands for
_SLIGHT = 0.55  # the weight of such as "the" and "of" is less
_SAMPLED, _FEWEST_USES, _USUAL = 10_000, 4, 0.005  # items; and those that have a usual word
_MOST_OF = 0.6  # of the items have one run of other words, if they are all of one template
_AT_ONCE = 64  # passages


@dataclass(frozen=True)
class Templates:
    vocabulary: Dictionary
    texts: pa.Array
    items: Items
    has_a_prompt: bool

    def are_filled_otherwise(self, numbers: np.ndarray, contexts: pa.Array) -> np.ndarray:
        """Whether each passage has its item's template, with other words in the slots."""
        batches = (slice(start, start + _AT_ONCE) for start in range(0, len(numbers), _AT_ONCE))
        found = (self._in_batch(numbers[some], contexts[some]) for some in batches)
        return np.concatenate([np.zeros(0, bool), *found])

    def _in_batch(self, numbers: np.ndarray, contexts: pa.Array) -> np.ndarray:
        edits = self._aligned(numbers, contexts)
        words = edits.words
        keys = edits.keys[edits.places]
        is_lacked = edits.sides == 0
        has_siblings, is_slot = self._slots(numbers, keys, edits.pairs)
        usual, is_one_template = self._wording
        is_templated = has_siblings | is_one_template
        is_variant = verbatim_share(*edits.remainders[:2]) >= _VARIANT
        is_added, is_usual = ~is_lacked & ~is_outside(edits), is_slot | np.isin(keys, usual)
        is_name = (words.traits[edits.forms, IS_CAPITAL] > 0) & words.is_content[edits.forms]
        is_name &= edits.is_new & (edits.beside(-1) >= 0)
        fresh = edits.in_pair(is_added & edits.is_new & ~is_usual & ~is_name)
        is_reworded = fresh >= np.maximum(_FEWEST_FRESH, _FRESH * edits.lengths[0])
        is_reworded &= ~(is_variant & (is_templated | self.has_a_prompt))
        is_dropped = is_lacked & edits.is_new
        is_filled_alike = has_siblings & (edits.in_pair(is_dropped & is_slot) == 0)
        is_reworded |= is_filled_alike & (fresh > 0) & (edits.in_pair(is_dropped) >= _FEWEST_FRESH)

        nearness = edits.related.strengths[:, :LINED_UP, [COSINE, SYNONYM, STEM]]
        stands_alone = nearness.max(axis=(1, 2), initial=0) < _COUNTERPART
        is_replaced = edits.gaps[:, 2] < edits.gaps[:, 3]
        differs = is_lacked & np.where(is_replaced, stands_alone, is_slot | is_one_template)
        differs |= is_added & (is_usual | stands_alone)  # the benchmark tells its own words apart
        differs &= ((is_templated | is_variant | self.has_a_prompt) & ~is_reworded)[edits.pairs]
        differs |= is_templated[edits.pairs] & is_lacked & is_name & (is_slot | is_one_template)
        says_something = words.is_content[edits.forms] | (edits.kinds != WORD)
        says_something |= is_slot & (words.traits[edits.forms, WEIGHT] >= _SLIGHT)
        return edits.in_pair(differs & says_something) > 0

    def _slots(
        self, numbers: np.ndarray, keys: np.ndarray, owners: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Which items have a template; and whether each key fills a slot of its owner's."""
        vectors = self.items.vectors
        count = min(_NEAREST, len(self.texts))
        cosines = vectors[np.argsort(self.items.numbers)[numbers]] @ vectors.T
        nearest = self.items.numbers[np.argpartition(-cosines, count - 1)[:, :count].ravel()]
        kin = self._aligned(numbers.repeat(count), self.texts.take(nearest))
        is_sibling = (kin.sameness >= _SIBLING) & (kin.sameness < 1)
        varies = is_sibling[kin.pairs]
        is_slot = are_among(keys, owners, kin.keys[kin.places[varies]], kin.pairs[varies] // count)
        return is_sibling.reshape(-1, count).sum(axis=1) >= _FEWEST_SIBLINGS, is_slot

    @cached_property
    def _wording(self) -> tuple[np.ndarray, bool]:
        """The keys of the words that many items have; and whether they have little else."""
        tokens, words = self.vocabulary.read(self.texts[:: 1 + len(self.texts) // _SAMPLED])
        said = tokens.sentences.through(words.keys)
        keys, numbers = np.unique(said.values, return_inverse=True)
        uses = np.bincount(np.unique(numbers * said.size + said.owners) // said.size)
        is_usual = uses >= max(_FEWEST_USES, _USUAL * said.size)
        is_usual |= is_usual.mean() > 0.5  # the words come from lists. In prose, most are rare
        is_first = np.diff(said.owners, prepend=-1) > 0
        runs = said.count_marked(~is_usual[numbers] & (np.roll(is_usual[numbers], 1) | is_first))
        is_filled_in = (runs <= 1) & (said.count_marked(is_usual[numbers]) >= 2)
        return keys[is_usual], bool(is_filled_in.mean() >= _MOST_OF)

    def _aligned(self, numbers: np.ndarray, others: pa.Array) -> Alignment:
        return Alignment(self.vocabulary, Remainders.whole(self.texts.take(numbers), others))
