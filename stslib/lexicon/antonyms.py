"""WordNet's antonyms, as a table over every inflected form."""

from collections import defaultdict
from itertools import product

import numpy as np

from stslib._store import Arrays
from stslib.lexicon.table import Entries, compile_table
from stslib.lexicon.wordnet import WordNet

_COMMON_SENSES = 2


def compile_antonyms(wordnet: WordNet, forms: list[str]) -> Arrays:
    """Direct antonyms, and each one's synonyms in a sense that is common for them."""

    def synonyms(number: int) -> list[str]:
        part, lemmas = wordnet.synsets[number].part, wordnet.synsets[number].lemmas
        return [word for word in lemmas if number in wordnet.senses[part][word][:_COMMON_SENSES]]

    inflections = defaultdict(list)
    for (row, form), part in product(enumerate(forms), range(4)):
        for base in wordnet.base_forms(form, part):
            inflections[base, part].append(row)
    pairs = set()
    for number, synset in enumerate(wordnet.synsets):
        for symbol, target, (own, other) in synset.pointers:
            if symbol == "!":
                opposite = wordnet.synsets[target].lemmas[other - 1]
                for word in {synset.lemmas[own - 1], *synonyms(number)}:
                    rows = product(
                        inflections[word, synset.part], inflections[opposite, synset.part]
                    )
                    pairs |= {(min(pair), max(pair)) for pair in rows if pair[0] != pair[1]}
    firsts, seconds = np.array(sorted(pairs)).T
    return compile_table(forms, Entries(firsts, seconds, np.ones(len(pairs))))
