"""Finds each word's counterpart in the other text, in any place, and sums up what has none."""

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.judge.matcher.rarities import IS_IN_RIGHT, IS_LEFTS_HABIT, IS_RARE, WEIGHS
from stslib.judge.relations import cosine_of
from stslib.judge.words import NEGATION, NUMBER, WORD, TokenFacts
from stslib.text.arrays import Ragged

# For one side. Three shares of its weight, by how their counterparts are found; its words' whole
# weight and count; and then what is known of the words that have none.
SAME, SPELT, MEANT, WEIGHT, COUNT = range(5)
LEFTOVERS, LOST, HEAVIEST, RAREST, KNOWN, UNUSUAL, NUMBERS, NEGATIONS, SLIPS = range(5, 14)
SIGNALS = SLIPS + 1
_LONGEST = 30  # letters of a word that are compared
_ALIKE = 0.7  # in spelling, for a counterpart
_SHORTENED, _INITIAL = 0.8, 0.7  # how alike "Intl" is to "International", and "J" to "John"
_UNRELATED = 0.25  # a cosine


@kernel
def signals_of(
    texts: Ragged, words: TokenFacts, rarities: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """The signals of each pair of texts, by side. `rarities` is from `Rarities.of_words`."""
    offsets, forms = texts
    signals = np.zeros((len(pairs), 2, SIGNALS), np.float32)
    found = np.empty((MEANT + 1, len(forms)), np.float32)
    scratch = np.empty(_LONGEST + 1, np.int32)
    for pair in range(len(pairs)):
        a = offsets[pairs[pair, 0]], offsets[pairs[pair, 0] + 1]
        b = offsets[pairs[pair, 1]], offsets[pairs[pair, 1] + 1]
        _find_same(forms, words, a, b, found)
        _find_alike(forms, words, a, b, found, scratch)
        for side in range(2):
            own, other = (b, a) if side else (a, b)
            _find_initials(forms, words, own, other, found)
        for side in range(2):
            start, stop = b if side else a
            for place in range(start, stop):
                _add(signals, pair, side, found, place, words.kinds, rarities, forms[place])
    return signals


@helper
def _find_same(
    forms: np.ndarray, words: TokenFacts, a: tuple[int, int], b: tuple[int, int], found: np.ndarray
) -> None:
    for j in range(b[0], b[1]):
        found[SAME, j] = found[SPELT, j] = found[MEANT, j] = 0
    for i in range(a[0], a[1]):
        found[SAME, i] = found[SPELT, i] = found[MEANT, i] = 0
        for j in range(b[0], b[1]):
            if words.keys[forms[i]] == words.keys[forms[j]]:
                found[SAME, i] = found[SAME, j] = 1


@helper
def _find_alike(
    forms: np.ndarray,
    words: TokenFacts,
    a: tuple[int, int],
    b: tuple[int, int],
    found: np.ndarray,
    scratch: np.ndarray,
) -> None:
    for i in range(a[0], a[1]):
        one = forms[i]
        for j in range(b[0], b[1] if not found[SAME, i] and words.kinds[one] == WORD else 0):
            other = forms[j]
            if found[SAME, j] or words.kinds[other] != WORD:
                continue
            spelt = _spelling(words.letters, one, other, scratch)
            meant = 0.0
            if words.is_content[one] and words.is_content[other]:
                meant = (cosine_of(words, one, other) - _UNRELATED) / (1 - _UNRELATED)
            for place in (i, j):
                found[SPELT, place] = max(found[SPELT, place], spelt)
                found[MEANT, place] = max(found[MEANT, place], meant)


@helper
def _spelling(letters: Ragged, one: int, other: int, common: np.ndarray) -> float:
    """How alike two words are, by their longest common run of letters. 0 if far apart."""
    offsets, text = letters
    a, b = offsets[one], offsets[other]
    m, n = min(offsets[one + 1] - a, _LONGEST), min(offsets[other + 1] - b, _LONGEST)
    if not (m and n):
        return 0.0
    starts_alike = text[a] == text[b]
    if not (starts_alike or (text[a + m - 1] == text[b + n - 1] and min(m, n) > 3)):
        return 0.0
    for j in range(n + 1):
        common[j] = 0
    for i in range(m):
        diagonal = 0
        for j in range(n):
            above = common[j + 1]
            common[j + 1] = diagonal + 1 if text[a + i] == text[b + j] else max(above, common[j])
            diagonal = above
    share = 2 * common[n] / (m + n)
    if starts_alike and common[n] == min(m, n):
        return max(share, _INITIAL if common[n] == 1 else _SHORTENED)
    return share if share >= _ALIKE else 0.0


@helper
def _find_initials(
    forms: np.ndarray,
    words: TokenFacts,
    own: tuple[int, int],
    other: tuple[int, int],
    found: np.ndarray,
) -> None:
    """A word may stand for a run of the other's words: as their initials, or written as one."""
    offsets, text = words.letters
    for i in range(own[0], own[1]):
        first, last = offsets[forms[i]], offsets[forms[i] + 1]
        for start in range(other[0], other[1] if not found[SAME, i] and last - first > 1 else 0):
            at, j = first, start
            while at < last and j < other[1]:
                begin, end = offsets[forms[j]], offsets[forms[j] + 1]
                count = 0
                while (
                    count < min(end - begin, last - at) and text[at + count] == text[begin + count]
                ):
                    count += 1
                if not count and (j == start or words.is_content[forms[j]]):
                    break
                at += count if count == end - begin else min(count, 1)
                j += 1
            is_chance = last - first == 2 and not words.is_acronym[forms[i]]
            if at == last and j - start > 1 and not is_chance:
                found[SPELT, i] = 1
                for place in range(start, j):
                    found[SPELT, place] = 1


@helper
def _add(
    signals: np.ndarray,
    pair: int,
    side: int,
    found: np.ndarray,
    place: int,
    kinds: np.ndarray,
    rarities: np.ndarray,
    form: int,
) -> None:
    weight = rarities[form, WEIGHS]
    same = found[SAME, place]
    spelt = max(same, found[SPELT, place])
    meant = max(spelt, found[MEANT, place])
    signals[pair, side, SAME] += weight * same
    signals[pair, side, SPELT] += weight * spelt
    signals[pair, side, MEANT] += weight * meant
    signals[pair, side, WEIGHT] += weight
    signals[pair, side, COUNT] += 1
    is_known = rarities[form, IS_IN_RIGHT]
    if spelt:
        signals[pair, side, SLIPS] += (1 - same) * weight * is_known
        return
    lost = weight * (1 - meant)
    signals[pair, side, LEFTOVERS] += 1
    signals[pair, side, LOST] += lost
    signals[pair, side, NUMBERS] += kinds[form] == NUMBER
    signals[pair, side, NEGATIONS] += kinds[form] == NEGATION
    unusual = weight * (1 - rarities[form, IS_LEFTS_HABIT + side])
    signals[pair, side, HEAVIEST] = max(signals[pair, side, HEAVIEST], lost)
    signals[pair, side, RAREST] = max(signals[pair, side, RAREST], rarities[form, IS_RARE])
    signals[pair, side, KNOWN] = max(signals[pair, side, KNOWN], weight * is_known)
    signals[pair, side, UNUSUAL] = max(signals[pair, side, UNUSUAL], unusual)
