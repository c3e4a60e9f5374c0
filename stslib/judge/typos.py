"""The stretches in which two lined-up texts differ, once typos and spacing are forgiven."""

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.judge.words import (
    IS_CAPITAL,
    LISTED,
    NAME,
    NEGATION,
    NUMBER,
    RARITY,
    UNLISTED,
    TokenFacts,
)
from stslib.text.arrays import Ragged

# One letter's difference. An affix is one more at either end, as in "grep" and "egrep". A variant
# has another vowel or last letter, as names often do.
NO_SLIP, AFFIX, VARIANT, OTHER_LETTER, MISPLACED_LETTER = range(5)
_VOWELS = tuple(b"aeiou")
_SHORTEST_TYPO = 4  # bytes of the right spelling
_TECHNICAL = 0.88  # as RARITY has it. So rare a word has neighbours that the dictionary lacks
_LONGEST_JOIN = 8  # tokens on each side


@kernel
def gaps_between(
    sentences: Ragged, partners: np.ndarray, words: TokenFacts, is_english: np.ndarray
) -> np.ndarray:
    """A row for each gap: its start and stop in A, then in B. One side of it may be empty."""
    offsets, forms = sentences
    pairs = (len(offsets) - 1) // 2
    gaps = np.empty((len(forms), 4), np.int64)
    count = 0
    for pair in range(pairs):
        a, a_limit = offsets[pair], offsets[pair + 1]
        b, b_limit = offsets[pair + pairs], offsets[pair + pairs + 1]
        while a < a_limit or b < b_limit:
            a_end = a
            while a_end < a_limit and partners[a_end] < 0:
                a_end += 1
            b_end = partners[a_end] if a_end < a_limit else b_limit
            a_next, b_next = a_end + 1, b_end + 1
            while a < a_end and b < b_end:
                in_a, in_b = _respaced(forms, words, a, a_end, b, b_end)
                if in_a:
                    a, b = a + in_a, b + in_b
                elif _is_typo(words, forms[a], forms[b], is_english[pair]):
                    a, b = a + 1, b + 1
                elif _is_typo(words, forms[a_end - 1], forms[b_end - 1], is_english[pair]):
                    a_end, b_end = a_end - 1, b_end - 1
                else:
                    break
            if a < a_end or b < b_end:
                gaps[count, 0], gaps[count, 1], gaps[count, 2], gaps[count, 3] = a, a_end, b, b_end
                count += 1
            a, b = a_next, b_next
    return gaps[:count]


@helper
def slip_between(letters: Ragged, one: int, other: int) -> int:
    """The kind of the one slip that makes either of these forms into the other, if any."""
    offsets, text = letters
    a, a_end, b, b_end = offsets[one], offsets[one + 1], offsets[other], offsets[other + 1]
    while a < a_end and b < b_end and text[a] == text[b]:
        a, b = a + 1, b + 1
    while a < a_end and b < b_end and text[a_end - 1] == text[b_end - 1]:
        a_end, b_end = a_end - 1, b_end - 1
    if a_end - a == b_end - b == 2 and text[a] == text[b + 1] and text[a + 1] == text[b]:
        return MISPLACED_LETTER
    if max(a_end - a, b_end - b) != 1:
        return NO_SLIP
    if a < a_end and b < b_end:
        is_variant = a_end == offsets[one + 1] or (text[a] in _VOWELS and text[b] in _VOWELS)
        return VARIANT if is_variant else OTHER_LETTER
    extra, longer = (a, one) if a < a_end else (b, other)
    if extra > offsets[longer] and text[extra - 1] == text[extra]:
        return MISPLACED_LETTER
    return OTHER_LETTER if offsets[longer] < extra < offsets[longer + 1] - 1 else AFFIX


@helper
def _is_typo(words: TokenFacts, one: int, other: int, is_english: bool) -> bool:
    """Whether two tokens are one slip apart, and one is no word, name, numeral or code."""
    if max(words.kinds[one], words.kinds[other]) > NEGATION:
        return False
    slip = slip_between(words.letters, one, other)
    # The dictionary lacks the words of other languages. Swapped letters make one only by chance.
    if slip == NO_SLIP or not (is_english or slip == MISPLACED_LETTER):
        return False
    return _misspells(words, one, other, slip) or _misspells(words, other, one, slip)


@helper
def _misspells(words: TokenFacts, wrong: int, right: int, slip: int) -> bool:
    offsets = words.letters.offsets
    is_capital = words.traits[wrong, IS_CAPITAL] > 0
    length = offsets[right + 1] - offsets[right]
    is_word = words.listing[right] == LISTED
    is_no_name = is_word and not (is_capital and words.is_content[right])
    if words.listing[wrong] != UNLISTED and not (words.listing[wrong] == NAME and is_no_name):
        return False
    if slip == MISPLACED_LETTER:
        return is_word or length > _SHORTEST_TYPO - (not words.is_acronym[right])
    if length < _SHORTEST_TYPO or words.traits[right, RARITY] > _TECHNICAL:
        return False
    if slip == AFFIX:
        return is_word and length > offsets[wrong + 1] - offsets[wrong]
    return is_no_name or (slip == OTHER_LETTER and not words.is_acronym[right])


@helper
def _respaced(
    forms: np.ndarray, words: TokenFacts, a: int, a_end: int, b: int, b_end: int
) -> tuple[int, int]:
    """How many tokens from each of these places spell the same, as "log in" and "login" do."""
    offsets, text = words.letters
    i = a
    j = b
    x = offsets[forms[a]]
    y = offsets[forms[b]]
    while i < min(a_end, a + _LONGEST_JOIN) and j < min(b_end, b + _LONGEST_JOIN):
        if max(words.kinds[forms[i]], words.kinds[forms[j]]) >= NUMBER:  # 1 5 is not 15
            break
        x_end, y_end = offsets[forms[i] + 1], offsets[forms[j] + 1]
        while x < x_end and y < y_end and text[x] == text[y]:
            x, y = x + 1, y + 1
        if x == x_end and y == y_end:
            return i + 1 - a, j + 1 - b
        if x == x_end and i + 1 < a_end:
            i, x = i + 1, offsets[forms[i + 1]]
        elif y == y_end and j + 1 < b_end:
            j, y = j + 1, offsets[forms[j + 1]]
        else:
            break
    return 0, 0
