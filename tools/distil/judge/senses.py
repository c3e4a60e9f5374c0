"""The judge's dictionary: which spellings are words or names, and the senses of common words."""

import re
from collections import Counter
from typing import Any

import numpy as np

from stslib._store import Arrays
from stslib.judge.words import LISTED, NAME, OPPOSITES, PARENTS, SENSES, UNLISTED
from stslib.text import nltk_data
from stslib.text.arrays import encoded
from stslib.text.pairs import as_texts
from stslib.text.splitting import normalised

_MOST_WORDS = 45_000
_FEWEST_ARTICLES = {2: 40, 3: 24, 4: 6, 5: 2}  # that have a spelling, by its length
_NAME_SHARE = 0.9  # of a name's uses have a capital


def compile_spellings(articles: list[str]) -> Arrays:
    """WordNet's words and their plurals, Roman numerals, and an encyclopaedia's words and names."""
    counts: Counter[str] = Counter()
    for article in normalised(as_texts(articles)).to_pylist():
        counts.update(set(re.findall(r"\b[A-Za-z][a-z]+\b", article)))
    names = {
        word.lower()
        for word, count in counts.items()
        if word.istitle() and count >= _NAME_SHARE * (count + counts[word.lower()])
    }
    wordnet = nltk_data.wordnet()
    known = {*wordnet.all_lemma_names(), *(f"{noun}s" for noun in wordnet.all_lemma_names("n"))}
    # Nearly any few letters are a word somewhere, so a short spelling has to be in use.
    words = {word for word in known if len(word) > max(_FEWEST_ARTICLES)}
    words |= {
        word.lower()
        for word, count in counts.items()
        if count >= _FEWEST_ARTICLES.get(len(word), 2) / (1 + (word in known))
        if word.islower() or word.lower() in names
    }
    ones = "i ii iii iv v vi vii viii ix".split()
    words |= {"x" * tens + each for tens in range(4) for each in ("", *ones)}
    spellings = sorted(word for word in words if word.isascii() and word.isalpha())
    listings = [*(NAME if word in names else LISTED for word in spellings), UNLISTED]
    return {**encoded(spellings).stored("spellings"), "listings": np.array(listings, np.uint8)}


def compile_senses(words: list[str]) -> Arrays:
    """Of the commonest words. The last row is empty, and stands for all the others."""
    found = {word: senses for word in words[:_MOST_WORDS] if (senses := common_senses(word))}
    numbers: dict[Any, int] = {}
    table = np.zeros((len(found) + 1, PARENTS[1]), np.int32)
    for row, lemmas in zip(table, found.values(), strict=False):
        synsets = [lemma.synset() for lemma in lemmas]
        for (start, stop), listed in {
            SENSES: synsets,
            OPPOSITES: [other.synset() for lemma in lemmas for other in sorted(lemma.antonyms())],
            PARENTS: [p for s in synsets for p in sorted(s.hypernyms() + s.instance_hypernyms())],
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
