"""WordNet's morphology as a table: every form that its rules accept, with the form's lemmas."""

import numpy as np

from stslib._store import Arrays
from stslib.text.arrays import Ragged, restored
from stslib.text.hashing import index_of, keys_of
from stslib.text.tagger import TAGS
from stslib.text.tokens import Forms, Tokens

NOUN, VERB, ADJECTIVE, ADVERB = range(4)
_PART_OF_TAG = np.array(
    [{"V": VERB, "J": ADJECTIVE, "R": ADVERB}.get(tag[0], NOUN) for tag in TAGS]
)


class Morphology:
    """The first rows of `words` are WordNet's single words. Their inflected forms follow."""

    def __init__(self, arrays: Arrays) -> None:
        self.words: Ragged = restored(arrays, "words")
        self.index = index_of(keys_of(self.words))
        self.stop_words = index_of(keys_of(restored(arrays, "stop_words")))
        self._lemmas = arrays["lemmas"]

    def lemma_keys(self, tokens: Tokens, forms: np.ndarray, tags: np.ndarray) -> np.ndarray:
        """The key of the lemma of each of these forms, under its tag."""
        return tokens.by_form(self._keys_by_part).take(4 * forms + _PART_OF_TAG[tags])

    def _keys_by_part(self, forms: Forms) -> np.ndarray:
        """A form that WordNet lacks in a part of speech is its own lemma."""
        rows = self.index.find(forms.lower_keys)
        lemmas = np.where(rows[:, None] < 0, -1, self._lemmas[rows])
        return np.where(lemmas < 0, forms.lower_keys[:, None], self.index.keys[lemmas])
