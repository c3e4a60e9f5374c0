"""Joins two words that mean something else together, such as "called off", into one token."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._kernels.jit import kernel
from stslib.text.arrays import Ragged, from_arrow, to_arrow
from stslib.text.hashing import HashIndex, index_of, keys_of, mix, place_of
from stslib.text.symbols import split_with_symbols
from stslib.text.tokens import Forms, Tokeniser, Tokens


class PhraseTokeniser(Tokeniser):
    """The tokeniser of `en-2`. Each phrase is two lower-case words with a space between."""

    def __init__(self, phrases: Ragged) -> None:
        super().__init__(split_with_symbols)
        halves = pc.split_pattern(to_arrow(phrases), " ")
        firsts, seconds = (keys_of(from_arrow(pc.list_element(halves, n))) for n in range(2))
        self._phrases = phrases
        self._halves = (index_of(firsts), index_of(seconds))
        self._index = index_of(_pair_keys(firsts, seconds))

    def __call__(self, texts: pa.Array) -> Tokens:
        tokens = super().__call__(texts)
        roles = tokens.by_form(self._roles)
        sentences, places, found = _join(
            tokens.sentences, roles, tokens.forms.lower_keys, self._index
        )
        sentences.values[places] = tokens.memory.numbers_of(self._phrases.take(found))
        return tokens._replace(sentences=sentences)

    def _roles(self, forms: Forms) -> np.ndarray:
        """Bit 0: it begins some phrase. Bit 1: it ends one."""
        begins, ends = (half.find(forms.lower_keys) >= 0 for half in self._halves)
        return (begins + 2 * ends).astype(np.uint8)


@kernel
def _pair_keys(firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    keys = np.empty(len(firsts), np.uint64)
    for place in range(len(keys)):
        keys[place] = mix(firsts[place], seconds[place])
    return keys


@kernel
def _join(
    sentences: Ragged, roles: np.ndarray, keys: np.ndarray, phrases: HashIndex
) -> tuple[Ragged, np.ndarray, np.ndarray]:
    """Joins phrases from the left. Gives the sentences, where the phrases are, and which."""
    offsets, forms = sentences
    bounds = np.zeros_like(offsets)
    joined = np.empty_like(forms)
    count = 0
    places = np.empty(len(forms), np.int32)
    found = np.empty(len(forms), np.int32)
    matches = 0
    for sentence in range(len(offsets) - 1):
        at, end = offsets[sentence], offsets[sentence + 1]
        while at < end:
            joined[count] = forms[at]
            if at + 1 < end and roles[forms[at]] & roles[forms[at + 1]] >> 1:
                phrase = place_of(phrases, mix(keys[forms[at]], keys[forms[at + 1]]))
                if phrase >= 0:
                    places[matches], found[matches] = count, phrase
                    matches, at = matches + 1, at + 1
            at, count = at + 1, count + 1
        bounds[sentence + 1] = count
    return Ragged(bounds, joined[:count]), places[:matches], found[:matches]
