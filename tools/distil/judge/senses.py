"""The senses of the English table's words, from WordNet."""

from typing import Any

import numpy as np

from stslib._store import Arrays
from stslib.models.judge.words import OPPOSITES, PARENTS, SENSES
from stslib.text import nltk_data
from stslib.text.arrays import encoded

_MOST_WORDS = 45_000


def compile_senses(words: list[str]) -> Arrays:
    """Of the commonest words. The last row is empty, and stands for all the others."""
    found = {word: senses for word in words[:_MOST_WORDS] if (senses := common_senses(word))}
    numbers: dict[Any, int] = {}
    table = np.zeros((len(found) + 1, PARENTS[1]), np.int32)
    for row, lemmas in zip(table, found.values(), strict=False):
        synsets = [lemma.synset() for lemma in lemmas]
        for (start, stop), listed in {
            SENSES: synsets,
            OPPOSITES: [other.synset() for lemma in lemmas for other in lemma.antonyms()],
            PARENTS: [p for s in synsets for p in (*s.hypernyms(), *s.instance_hypernyms())],
        }.items():
            first = list(dict.fromkeys(listed))[: stop - start]
            row[start : start + len(first)] = [
                numbers.setdefault(s, len(numbers) + 1) for s in first
            ]
    return {**encoded(found).stored("words"), "senses": table}


def common_senses(word: str) -> list[Any]:
    """The word's lemmas in WordNet, the commonest first."""
    wordnet = nltk_data.wordnet()
    bases = {word, *(wordnet.morphy(word, part) for part in "nvar")}
    lemmas = (lemma for synset in wordnet.synsets(word) for lemma in synset.lemmas())
    return sorted(
        (each for each in lemmas if each.name().lower() in bases), key=lambda each: -each.count()
    )
