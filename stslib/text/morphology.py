"""WordNet's morphology as a table: every form that its rules accept, with the form's lemmas."""

import numpy as np

from stslib._store import Arrays
from stslib.text.arrays import Ragged, index_of, keys_of, restored
from stslib.text.tagger import TAGS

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

    def lemma_keys(self, forms: np.ndarray, tokens: np.ndarray, tags: np.ndarray) -> np.ndarray:
        """The key of each token's lemma, given the keys of the lower-cased forms.

        A form that WordNet lacks in that part of speech is its own lemma.
        """
        rows = self.index.find(forms)
        lemmas = np.where(rows[:, None] < 0, -1, self._lemmas[rows])
        keys = np.where(lemmas < 0, forms[:, None], self.index.keys[lemmas])
        return keys.ravel()[4 * tokens + _PART_OF_TAG[tags]]
