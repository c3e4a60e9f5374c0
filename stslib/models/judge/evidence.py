"""What tells whether a leftover matters: the exact rules, and the signals for the network."""

from functools import cached_property

import numpy as np

from stslib.features.batch import Batch
from stslib.features.clashes import unpaired_numbers
from stslib.lexicon.lexicon import Lexicon
from stslib.models.judge.difference import Difference
from stslib.models.judge.gaps import SHORTEST_TYPO
from stslib.models.judge.relations import (
    ANTONYM,
    COSINE,
    ENDING,
    IN_GAP,
    LINED_UP,
    SAME,
    SIBLING,
    SLIP,
    STEM,
    SYNONYM,
    relations_of,
)
from stslib.models.judge.words import (
    BRACKET,
    IS_CAPITAL,
    NEGATION,
    NUMBER,
    RARE,
    RARITY,
    SYMBOL,
    WEIGHT,
    WORD,
)
from stslib.text.hashing import index_of_words

RULES = ("numbers", "symbols", "polarity", "order", "words")
# The share of a pair's tokens that are lined up, from which one difference decides.
_NEAR_FOR_SIGNS, _NEAR_FOR_WORDS, _NEAR_FOR_AN_EDIT = 0.7, 0.85, 0.6
_LARGEST_EDIT = 3  # words without a counterpart, if all are in one place
_SIGNS, _FEWEST_SIGNS = 1 / 3, 3  # of a formula's tokens
_LEAST_NEW = 0.25  # of a rewording's leftovers, by weight, are words that the other text lacks
_COUNTERPART = 0.55  # the cosine of a word that may stand for another
_LONGEST_WITH_NAMES = 40  # tokens. A longer text has capitals that only begin its sentences
_LONGEST_CODE = 3  # letters
_SAME_STEM = 0.6  # of the longer word's letters
_BRACKETS = 1 / 6  # of a text's tokens, from which they are no mere punctuation
_COMMUTING = "and or"  # words may change places around these
_COMMON = 0.7  # as RARITY has it: among the commonest 3,000 words
_SMALL_WORD = 0.5  # likewise, for such as "than". One like "least" is rarer, and says more
_DIGIT = ord("9")


class Evidence:
    """Every array has a row for each leftover of the difference."""

    def __init__(self, difference: Difference) -> None:
        self.difference = found = difference
        self.relations, self.nearest, self._moves = relations_of(
            found.sentences, found.words, found.places, found.gaps, found.opposite_rows
        )
        self._kinds, self._has_moved = found.words.kinds[found.forms], self._moves >= 0
        self._all_kinds = found.words.kinds[found.sentences.values]
        self._are_content = found.words.is_content[found.sentences.values]
        self.is_content = self._are_content[found.places]

    @cached_property
    def broken_rules(self) -> np.ndarray:
        """A column for each of RULES."""
        found, kinds, is_own = self.difference, self._kinds, ~self._has_moved
        is_formula = self._is_formula[found.pairs]
        is_near = is_formula | (found.whole_sameness >= _NEAR_FOR_SIGNS)[found.pairs]
        is_nearer = is_formula | self._is_nearly_one_string[found.pairs]
        negations = found.in_row(kinds == NEGATION)
        is_rearranged = self.is_displaced & (self._novelty < _LEAST_NEW)[found.pairs]
        # A slip may make or unmake a number or a negation that is spelt out: thee, or neer.
        rarities = found.words.traits[found.sentences.values[self.nearest], RARITY]
        is_misspelt = self.is_slip & self._is_spelt & (rarities > RARE)
        return ~is_misspelt[:, None] & np.column_stack(
            [
                self._other_numbers(is_near) | self._is_in_another_code,
                (is_near & is_own & self._is_operator)
                | (is_formula & (self._is_sign[found.places])),
                is_near & is_own & (kinds == NEGATION) & (negations[found.opposite_rows] == 0),
                is_rearranged | (is_near & self._crossing(self._all_kinds > WORD)),
                (is_nearer & self.lacks_a_counterpart) | self._is_another_name,
            ]
        )

    @property
    def breaks_a_firm_rule(self) -> np.ndarray:
        """Words that have merely moved do not, unless two trade places or they make a formula."""
        broken, order = self.broken_rules.copy(), RULES.index("order")
        broken[:, order] &= self._is_swapped | self._is_formula[self.difference.pairs]
        return np.asarray(broken.any(axis=1))

    @property
    def is_another_sign(self) -> np.ndarray:
        """It is a number, a negation or an operator, and the other text has none left like it."""
        found, kinds = self.difference, self._kinds
        is_lone = (kinds == NEGATION) & (found.in_row(kinds == NEGATION)[found.opposite_rows] == 0)
        return (
            self._other_numbers(np.ones(len(kinds), bool))
            | is_lone
            | (self._is_operator & ~self._has_moved)
        )

    @property
    def is_a_replaced_sign(self) -> np.ndarray:
        """One number or symbol stands just where the other text has another."""
        start, stop, their_start, their_stop = self.difference.gaps.T
        is_alone = (stop - start == 1) & (their_stop - their_start == 1)
        theirs = self._all_kinds[self.nearest]
        are_numbers = (self._kinds == NUMBER) & (theirs == NUMBER)
        return np.asarray(is_alone & (are_numbers | (np.minimum(self._kinds, theirs) >= SYMBOL)))

    @cached_property
    def is_displaced(self) -> np.ndarray:
        """It says something, and the other text has it in another place, or more or less often."""
        says_something = self._are_content | (self._all_kinds > WORD)
        recurs = says_something[self.difference.places] & ~self.difference.is_new & ~self._has_moved
        return np.asarray(recurs | self._crossing(says_something))

    @cached_property
    def is_slip(self) -> np.ndarray:
        """It is a letter away from the word in its place. "Cat" and "car", A and B, are not."""
        found, in_gap = self.difference, self.relations[:, IN_GAP]
        both = np.array([found.forms, found.sentences.values[self.nearest]])
        rarities = found.words.traits[both, RARITY]
        are_words = (rarities <= _COMMON) & (
            found.words.is_content[both] | (rarities > _SMALL_WORD)
        )
        are_words |= self._is_name & (found.words.senses[both, 0] != 0)  # Dove and Dover
        are_words |= self._are_codes
        are_words &= in_gap[:, SLIP] < 1  # swapped or doubled letters make a word only by chance
        is_inflected = (in_gap[:, STEM] >= _SAME_STEM) & (in_gap[:, COSINE] >= _COUNTERPART)
        letters = found.words.letters.take(both.ravel())
        lengths = letters.count_marked(letters.values & 0xC0 != 0x80).reshape(2, -1)
        is_near = (in_gap[:, SLIP] > 0) & (lengths >= SHORTEST_TYPO).any(axis=0)
        return np.asarray(is_near & (is_inflected | ~are_words.all(axis=0)))

    @cached_property
    def signals(self) -> np.ndarray:
        found, traits = self.difference, self.difference.words.traits
        rows, opposites, (offsets, forms) = found.rows, found.opposite_rows, found.sentences
        start, stop, their_start, their_stop = found.gaps.T
        covered = self.relations[:, :, [SAME, COSINE, SYNONYM]].max(axis=(1, 2), initial=0)
        lacking = traits[found.forms, WEIGHT] * (1 - covered).clip(0) ** 2
        before = np.append(0, np.bincount(found.places, lacking, len(forms)).cumsum())
        lengths, is_first = found.sentences.lengths, found.places == offsets[rows]
        own = traits[found.forms]
        own[:, IS_CAPITAL] *= ~is_first
        counts = [
            *(stop - start, their_stop - their_start, lengths[rows], lengths[opposites]),
            *(before[stop] - before[start], before[their_stop] - before[their_start]),
            *(found.in_row(lacking)[side] for side in (rows, opposites)),
            found.in_pair(found.places == start)[found.pairs],
            *(
                found.in_row((self._kinds == kind) & ~self._has_moved)[opposites]
                for kind in (NEGATION, NUMBER)
            ),
        ]
        shares = [found.sameness, found.whole_sameness, self._novelty]
        shares += [
            self._share_lined_up(marked) for marked in (self._are_content, ~self._are_content)
        ]
        return np.column_stack(
            [
                own,
                traits[forms[self.nearest]] * (self.nearest >= 0)[:, None],
                self.relations.reshape(len(rows), np.prod(self.relations.shape[1:])),
                self._kinds[:, None] == np.arange(NEGATION, BRACKET + 1),
                *(
                    found.is_new,
                    self._has_moved,
                    self._is_swapped,
                    self._crossing(self._are_content),
                ),
                *(start == offsets[rows], stop == offsets[rows + 1], lacking),
                *(np.log1p(count.clip(0)) for count in counts),
                *(4 * share[found.pairs] - 2 for share in shares),
            ]
        ).astype(np.float32)

    def _other_numbers(self, is_near: np.ndarray) -> np.ndarray:
        """A rewording may repeat a number, or drop one. It may not put another in its place."""
        found = self.difference
        is_elsewhere = self.relations[:, :, SAME].any(axis=1)
        is_own = (self._kinds == NUMBER) & ~np.where(is_near, self._has_moved, is_elsewhere)
        is_other = is_own & (is_near | (found.in_row(is_own)[found.opposite_rows] > 0))
        pairs = np.unique(found.pairs[is_own & self._is_spelt])  # "twenty five" is 25
        sentences = found.sentences.take(np.append(pairs, pairs + found.size))
        unpaired = unpaired_numbers(Batch(found.tokens._replace(sentences=sentences), Lexicon({})))
        return is_other & ~np.isin(found.pairs, pairs[unpaired.only_a + unpaired.only_b == 0])

    @cached_property
    def _novelty(self) -> np.ndarray:
        """By pair: the share of its leftovers, by weight, that are new to the other text.

        To reword is to bring in new words. The same ones in other places say something else.
        """
        found = self.difference
        weights = found.words.traits[found.forms, WEIGHT]
        return np.asarray(found.in_pair(weights * found.is_new) / (found.in_pair(weights) + 1e-9))

    @cached_property
    def _is_spelt(self) -> np.ndarray:
        """It has letters, and not only a few."""
        offsets, letters = self.difference.words.letters
        starts, stops = offsets[self.difference.forms], offsets[self.difference.forms + 1]
        is_long = stops - starts > 2
        is_long[is_long] = letters[starts[is_long]] > _DIGIT
        return np.asarray(is_long)

    @property
    def _is_nearly_one_string(self) -> np.ndarray:
        """By pair: most is lined up, or much is and it says other things in one place only."""
        found, lacks = self.difference, self.lacks_a_counterpart
        # It is the same on both sides. A text's end is the next one's start, so the pair is added.
        starts = np.minimum(found.gaps[lacks, 0], found.gaps[lacks, 2]) + found.pairs[lacks]
        edits = np.bincount(
            found.pairs[lacks][np.unique(starts, return_index=True)[1]], None, found.size
        )
        is_one_edit = (edits == 1) & (found.in_pair(lacks) <= _LARGEST_EDIT)
        # Among other changes, it counts only if each text has its own word there.
        is_replaced = ~found.in_either(found.in_row(lacks) == 0)
        is_one_edit &= is_replaced | (found.in_pair(~self._has_moved) <= _LARGEST_EDIT)
        is_one_edit &= found.sameness >= _NEAR_FOR_AN_EDIT
        return np.asarray(is_one_edit | (found.whole_sameness >= _NEAR_FOR_WORDS))

    @cached_property
    def _is_name(self) -> np.ndarray:
        """It has a capital, where few words do and no sentence begins."""
        found, sentences = self.difference, self.difference.sentences
        are_capitals = found.words.traits[sentences.values, IS_CAPITAL] > 0
        is_prose = sentences.count_marked(are_capitals) <= sentences.lengths / 2
        is_inside = found.places > sentences.offsets[found.rows]
        return np.asarray(are_capitals[found.places] & is_prose[found.rows] & is_inside)

    @cached_property
    def _are_codes(self) -> np.ndarray:
        """It and the word in its place are acronyms, or as short. Every letter of these counts."""
        found, words = self.difference, self.difference.words
        both = np.array([found.forms, found.sentences.values[self.nearest]])
        own, other = words.letters.lengths[both]
        are_short = (own == other) & (own <= _LONGEST_CODE) & words.is_content[both].all(axis=0)
        return np.asarray((self.nearest >= 0) & (are_short | words.is_acronym[both].all(axis=0)))

    @property
    def _is_another_name(self) -> np.ndarray:
        """Each text has a name that the other lacks, however they are worded."""
        found = self.difference
        is_own = self._is_name & found.is_new & self.lacks_a_counterpart
        is_own &= found.sentences.lengths[found.rows] <= _LONGEST_WITH_NAMES
        return np.asarray(is_own & (found.in_row(is_own)[found.opposite_rows] > 0))

    @property
    def _is_in_another_code(self) -> np.ndarray:
        """A letter or two stand beside a number, where the other text has others beside it."""
        found, (offsets, forms) = self.difference, self.difference.sentences
        is_part = ~self._is_spelt & (self._kinds == WORD) & ~self._has_moved
        is_alone = (np.diff(found.gaps)[:, ::2] == 1).all(axis=1)
        is_other = np.zeros(len(is_part), bool)
        # Before a number, a word as common as "in" or "of" is no part of a code.
        for step, may_be in ((-1, is_alone | self.is_content), (1, self.is_content)):
            beside = (found.places + step).clip(offsets[found.rows], offsets[found.rows + 1] - 1)
            parts = np.flatnonzero(is_part & may_be & (self._all_kinds[beside] == NUMBER))
            numbers = found.words.keys[forms[beside[parts]]]
            own, opposite = (
                rows[parts].astype(np.uint64) for rows in (found.rows, found.opposite_rows)
            )
            is_other[parts] |= np.isin(numbers + opposite, numbers + own)
        return is_other

    @cached_property
    def _commutes(self) -> np.ndarray:
        """By token."""
        found = self.difference
        return index_of_words(_COMMUTING).find(found.words.keys[found.sentences.values]) >= 0

    @cached_property
    def _is_sign(self) -> np.ndarray:
        """By token: it is of the kinds that formulas are made of, besides their values."""
        return np.asarray(((self._all_kinds > WORD) & (self._all_kinds != NUMBER)) | self._commutes)

    @cached_property
    def _is_formula(self) -> np.ndarray:
        """By pair: so many of its tokens are signs that each one counts, however much differs."""
        found = self.difference
        signs = found.sentences.count_marked(self._is_sign)
        is_sparse = signs < np.maximum(1, _SIGNS * found.sentences.lengths)
        return found.in_either(signs >= _FEWEST_SIGNS) & ~found.in_either(is_sparse)

    @cached_property
    def lacks_a_counterpart(self) -> np.ndarray:
        """Of a content word: no leftover opposite is spelt like it, or means what it means."""
        best = self.relations[:, :LINED_UP].max(axis=1).T
        is_contrast = (best[ANTONYM] > 0) | ((best[ENDING] > 0) & (best[STEM] == 0))
        is_contrast |= (best[SIBLING] > 0) | self._is_name  # near in meaning, as two of a kind are
        is_contrast &= best[STEM] < _SAME_STEM
        is_contrast |= self._are_codes
        is_like = (best[SYNONYM] > 0) | ((best[COSINE] >= _COUNTERPART) & ~is_contrast)
        is_like |= self._has_moved | self.is_slip
        return np.asarray(self.is_content & (self._kinds == WORD) & ~is_like)

    @property
    def _is_operator(self) -> np.ndarray:
        """Brackets are only punctuation, except in a formula."""
        sentences, kinds = self.difference.sentences, self._all_kinds
        is_formula = sentences.count_marked(kinds == SYMBOL) > 0
        is_formula |= sentences.count_marked(kinds == BRACKET) >= _BRACKETS * sentences.lengths
        in_formula = self.difference.in_either(is_formula)[self.difference.pairs]
        return np.asarray((self._kinds == SYMBOL) | ((self._kinds == BRACKET) & in_formula))

    @cached_property
    def _all_partners(self) -> np.ndarray:
        """By token, with the moved ones' too."""
        partners = self.difference.partners.copy()
        partners[self.difference.places] = self._moves
        return partners

    def _is_crossed(self, by: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By token: whether one of these has passed it from before, and whether from after."""
        partners, crossed = self._all_partners, []
        for side, counts in zip(*map(self._by_side, (partners, by & (partners >= 0))), strict=True):
            highest = np.maximum.accumulate(np.where(counts, side, -1))
            lowest = np.minimum.accumulate(np.where(counts, side, len(partners))[::-1])[::-1]
            crossed.append(np.array([highest > side, lowest < side]) & (side >= 0))
        from_before, from_after = np.hstack(crossed)
        return from_before, from_after

    def _by_side(self, by_token: np.ndarray) -> list[np.ndarray]:
        return np.split(by_token, [self.difference.sentences.offsets[self.difference.size]])

    def _crossing(self, marked: np.ndarray) -> np.ndarray:
        """It is one of these tokens, and has moved past another."""
        is_crossed = np.logical_or(*self._is_crossed(marked)) & marked
        return np.asarray(is_crossed[self.difference.places])

    @cached_property
    def _is_swapped(self) -> np.ndarray:
        """It has moved, in a pair where two content words trade places around a third."""
        found = self.difference
        pivots = np.logical_and(*self._is_crossed(self._are_content)) & ~self._commutes
        has_pivot = found.in_either(found.sentences.count_marked(pivots) > 0)
        return np.asarray(self._has_moved & has_pivot[found.pairs])

    def _share_lined_up(self, marked: np.ndarray) -> np.ndarray:
        """By pair, of these tokens."""
        sentences = self.difference.sentences
        lined_up, every = (
            sentences.count_marked(some).reshape(2, -1).sum(axis=0)
            for some in (marked & (self._all_partners >= 0), marked)
        )
        return np.asarray((lined_up + 0.5) / (every + 1))
