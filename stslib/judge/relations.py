"""How each edited token is related to the words opposite: by spelling, by meaning, or by a move."""

from typing import NamedTuple

import numpy as np

from stslib._kernels.jit import helper, kernel
from stslib.judge.typos import MISPLACED_LETTER, slip_between
from stslib.judge.words import OPPOSITES, PARENTS, SENSES, TokenFacts
from stslib.lexicon.learned import DIMENSIONS
from stslib.text.arrays import Ragged

IN_GAP, EDITED_ELSEWHERE, LINED_UP = range(3)  # where a word opposite is
SAME, COSINE, SYNONYM, ANTONYM, SIBLING, SLIP, STEM, ENDING = range(8)
REACH = 150  # tokens before and after the gap's start that are looked at


class Related(NamedTuple):
    """The tokens that each edited token is related to. A place is -1 where there is none."""

    strengths: np.ndarray  # the greatest for each kind of relation, in each kind of place
    nearest: np.ndarray  # the place of the nearest word in the gap opposite
    moves: np.ndarray  # where the same word is edited opposite, if it has only moved


@kernel
def relations_of(
    sentences: Ragged,
    words: TokenFacts,
    places: np.ndarray,
    gaps: np.ndarray,
    opposites: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Related`. `opposites` has the row of each token's other text."""
    offsets, forms = sentences
    found = np.zeros((len(places), LINED_UP + 1, ENDING + 1), np.float32)
    nearest, moves = np.full(len(places), -1), np.full(len(places), -1)
    is_edited, is_taken = np.zeros(len(forms), np.bool_), np.zeros(len(forms), np.bool_)
    is_edited[places] = True
    bits = _bits(words.senses, words.letters)
    for n in range(len(places)):
        own = forms[places[n]]
        start = gaps[n, 2]
        stop = gaps[n, 3]
        best = -2.0
        first, last = offsets[opposites[n]], offsets[opposites[n] + 1]
        for place in range(max(first, start - REACH), min(last, start + REACH)):
            other = forms[place]
            where = EDITED_ELSEWHERE if is_edited[place] else LINED_UP
            where = IN_GAP if start <= place < stop else where
            if words.keys[own] == words.keys[other]:
                found[n, where, SAME] = 1
                if is_edited[place] and moves[n] < 0 and not is_taken[place]:
                    moves[n] = place
                    is_taken[place] = True
                continue
            cosine = cosine_of(words, own, other)
            if where == IN_GAP and cosine > best:
                nearest[n], best = place, cosine
            _raise(found, n, where, COSINE, cosine)
            if bits[own, 0] & bits[other, 0]:
                _raise(found, n, where, SYNONYM, _meet(words.senses, own, SENSES, other, SENSES))
            if bits[own, 1] & bits[other, 0]:
                _raise(found, n, where, ANTONYM, _meet(words.senses, own, OPPOSITES, other, SENSES))
            if bits[own, 2] & bits[other, 2]:
                _raise(found, n, where, SIBLING, _meet(words.senses, own, PARENTS, other, PARENTS))
            if bits[own, 3] & bits[other, 3]:
                slip = slip_between(words.letters, own, other)
                _raise(found, n, where, SLIP, slip / MISPLACED_LETTER)
                _raise(found, n, where, STEM, _common_end(words.letters, own, other, False))
                _raise(found, n, where, ENDING, _common_end(words.letters, own, other, True))
    return found, nearest, moves


@kernel
def _bits(senses: np.ndarray, letters: Ragged) -> np.ndarray:
    """Four sets for each word: its senses, opposites, parents and end letters.

    Words whose sets share no bit have no such relation, and most do not. A slip leaves the first or
    the last letter as it is, unless a word is very short.
    """
    offsets, text = letters
    found = np.zeros((len(senses), 4), np.int64)
    for word in range(len(senses)):
        for kind, (start, stop) in enumerate((SENSES, OPPOSITES, PARENTS)):
            for column in range(start, stop):
                found[word, kind] |= (senses[word, column] != 0) << (senses[word, column] & 63)
        first, last = offsets[word], offsets[word + 1] - 1
        if last >= first:
            found[word, 3] = 1 << (text[first] & 31) | 1 << (32 + (text[last] & 31))
        if last - first < 2:
            found[word, 3] = -1
    return found


@helper
def _raise(found: np.ndarray, n: int, where: int, kind: int, value: float) -> None:
    found[n, where, kind] = max(found[n, where, kind], value)


@helper
def cosine_of(words: TokenFacts, one: int, other: int) -> float:
    dot = np.int32(0)
    for d in range(DIMENSIONS):
        dot += np.int32(words.vectors[one, d]) * np.int32(words.vectors[other, d])
    return float(dot * words.scales[one] * words.scales[other])


@helper
def _meet(
    senses: np.ndarray, one: int, own: tuple[int, int], other: int, theirs: tuple[int, int]
) -> float:
    """1 if the words' first synsets in these columns are the same, and less for later ones."""
    best = 0.0
    for i in range(own[0], own[1]):
        for j in range(theirs[0], theirs[1] if senses[one, i] else 0):
            if senses[one, i] == senses[other, j]:
                best = max(best, 1 / (1 + 0.2 * (i - own[0] + j - theirs[0])))
    return best


@helper
def _common_end(letters: Ragged, one: int, other: int, is_last: bool) -> float:
    """The first or last letters that two words share, as a share of the longer. A few are chance.

    The last mark a contrast, as in leftmost and rightmost, or encode and decode.
    """
    offsets, text = letters
    lengths = offsets[one + 1] - offsets[one], offsets[other + 1] - offsets[other]
    a, b = offsets[one + is_last] - is_last, offsets[other + is_last] - is_last
    step = -1 if is_last else 1
    count = 0
    while count < min(lengths) and text[a + step * count] == text[b + step * count]:
        count += 1
    return count / max(lengths) if count >= (4 if is_last else 3) else 0.0
