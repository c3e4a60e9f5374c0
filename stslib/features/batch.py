"""A batch of pairs, with the views of it that several feature families share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from stslib.lexicon.lexicon import TAGGER, Lexicon
from stslib.text.arrays import Ragged
from stslib.text.hashing import distinct
from stslib.text.morphology import Morphology
from stslib.text.pairs import without_punctuation
from stslib.text.tagger import Tagger
from stslib.text.tokens import Tokens

View = TypeVar("View")

LEMMA_PARTS = ("wordnet", TAGGER)


class Words(NamedTuple):
    """Sentences as rows of numbers, and the key that each number stands for."""

    sentences: Ragged
    keys: np.ndarray


class Batch:
    """Pair p is sentences p and p + size. No sentence is empty."""

    def __init__(self, tokens: Tokens, lexicon: Lexicon) -> None:
        self.tokens = tokens
        self.lexicon = lexicon
        self.size = tokens.sentences.size // 2
        self._views: dict[Any, Any] = {}

    def view(self, make: Callable[["Batch"], View]) -> View:
        """Calls make(batch) once, however many families ask."""
        if make not in self._views:
            self._views[make] = make(self)
        made: View = self._views[make]
        return made

    @property
    def morphology(self) -> Morphology:
        return self.lexicon.open("wordnet", Morphology)

    @cached_property
    def words(self) -> Ragged:
        """The forms' numbers, without punctuation."""
        return self.tokens.sentences.keep(self._is_word)

    @cached_property
    def tags(self) -> np.ndarray:
        """A part of speech for each of `words`. Punctuation is dropped only after tagging."""
        return self.lexicon.open(TAGGER, Tagger).tag(self.tokens)[self._is_word]

    @cached_property
    def lemmas(self) -> Words:
        keys = self.morphology.lemma_keys(self.tokens, self.words.values, self.tags)
        numbers, firsts = distinct(keys)
        return Words(Ragged(self.words.offsets, numbers), keys[firsts])

    @cached_property
    def content(self) -> Ragged:
        """The lemmas that are not stop words. A sentence with none keeps them all."""
        sentences, keys = self.lemmas
        is_content = self.morphology.stop_words.find(keys) < 0
        return sentences.keep(sentences.marked_or_all(is_content[sentences.values]))

    @cached_property
    def _is_word(self) -> np.ndarray:
        return without_punctuation(self.tokens)


@dataclass(frozen=True)
class Family:
    """Features that are computed together: a dense array or, if `sparse`, a CSR matrix."""

    names: tuple[str, ...]
    compute: Callable[[Batch], Any]
    parts: tuple[str, ...] = ()
    sparse: bool = False


def sides(by_sentence: np.ndarray) -> np.ndarray:
    """Row 0 has the pairs' first sentences, and row 1 their second."""
    return by_sentence.reshape(2, -1)


def low_and_high(by_sentence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Makes two symmetric features of one value for each side."""
    return np.minimum(*sides(by_sentence)), np.maximum(*sides(by_sentence))
