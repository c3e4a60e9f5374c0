"""The stretches in which two lined-up texts differ, once typos and spacing are forgiven."""

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.models.judge.words import BRACKET, IS_UNKNOWN, NEGATION, NUMBER, Words
from stslib.text.arrays import Ragged

NO_SLIP, OTHER_LETTER, EXTRA_LETTER, MISPLACED_LETTER = range(4)
SHORTEST_TYPO = 3  # letters of the longer spelling
_SHORTEST_RARE_TYPO = 5  # where neither spelling is a known word
_LONGEST_JOIN = 8  # tokens on each side


@kernel
def gaps_between(sentences: Ragged, partners: np.ndarray, words: Words) -> np.ndarray:
    """A row for each gap: its start and stop in A, then in B. One side of it may be empty."""
    offsets, forms = sentences
    pairs = (len(offsets) - 1) // 2
    gaps, count = np.empty((len(forms), 4), np.int64), 0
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
                elif _is_typo(forms, words, a, a_limit, b):
                    a, b = a + 1, b + 1
                elif _is_typo(forms, words, a_end - 1, a_limit, b_end - 1):
                    a_end, b_end = a_end - 1, b_end - 1
                else:
                    break
            if a < a_end or b < b_end:
                gaps[count, 0], gaps[count, 1], gaps[count, 2], gaps[count, 3] = a, a_end, b, b_end
                count += 1
            a, b = a_next, b_next
    return gaps[:count]


@helper
def slip_between(words: Words, one: int, other: int) -> int:
    """The kind of the one slip that makes either of these forms into the other, if any."""
    if words.is_acronym[one] and words.is_acronym[other]:
        return NO_SLIP
    offsets, text = words.letters
    a, a_end, b, b_end = offsets[one], offsets[one + 1], offsets[other], offsets[other + 1]
    while a < a_end and b < b_end and text[a] == text[b]:
        a, b = a + 1, b + 1
    while a < a_end and b < b_end and text[a_end - 1] == text[b_end - 1]:
        a_end, b_end = a_end - 1, b_end - 1
    if a_end - a == b_end - b == 2 and text[a] == text[b + 1] and text[a + 1] == text[b]:
        return MISPLACED_LETTER
    is_english = words.is_english[one] or words.is_english[other]  # not "anmelden" and "abmelden"
    sizes = _characters(text, a, a_end), _characters(text, b, b_end)
    if sizes[0] + sizes[1] == 1:
        extra, start = (a, offsets[one]) if sizes[0] else (b, offsets[other])
        is_doubled = extra > start and text[extra - 1] == text[extra]
        if is_doubled:
            return MISPLACED_LETTER
        has_unknown = words.traits[one, IS_UNKNOWN] or words.traits[other, IS_UNKNOWN]
        return EXTRA_LETTER if is_english or has_unknown else NO_SLIP
    return OTHER_LETTER if sizes[0] == sizes[1] == 1 and is_english else NO_SLIP


@helper
def _characters(text: np.ndarray, start: int, end: int) -> int:
    """How many have a byte in this stretch."""
    count = 0
    for place in range(start, end):
        count += place == start or text[place] & 0xC0 != 0x80
    return count


@helper
def _is_typo(forms: np.ndarray, words: Words, a: int, a_limit: int, b: int) -> bool:
    """One slip, which makes no known word. A name before a bracket is code, and is meant."""
    one, other = forms[a], forms[b]
    if max(words.kinds[one], words.kinds[other]) > NEGATION:
        return False
    slip = slip_between(words, one, other)
    if a + 1 < a_limit and words.kinds[forms[a + 1]] == BRACKET and slip != MISPLACED_LETTER:
        return False
    offsets, text = words.letters
    length = max(
        _characters(text, offsets[one], offsets[one + 1]),
        _characters(text, offsets[other], offsets[other + 1]),
    )
    unknown = words.traits[one, IS_UNKNOWN] + words.traits[other, IS_UNKNOWN]
    if unknown == 2:
        return slip >= EXTRA_LETTER and length >= _SHORTEST_RARE_TYPO
    return unknown == 1 and slip != NO_SLIP and length >= SHORTEST_TYPO


@helper
def _respaced(
    forms: np.ndarray, words: Words, a: int, a_end: int, b: int, b_end: int
) -> tuple[int, int]:
    """How many tokens from each of these places spell the same, as "log in" and "login" do."""
    offsets, text = words.letters
    i, j, x, y = a, b, offsets[forms[a]], offsets[forms[b]]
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
