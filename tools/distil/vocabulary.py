"""Chooses the words of the learned table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from stslib.text.arrays import decoded
from stslib.text.tokens import tokenise

_SIZE = 56_000
_SENTENCE_WEIGHT = 10  # the training sentences are few, but closer to what users score
_DICTIONARY_WEIGHT = 4


def choose_words(
    articles: Sequence[str], sentences: Sequence[str], dictionary: set[str], pieces: Iterable[str]
) -> dict[str, int]:
    """The teacher's own word pieces and the commonest other words, commonest first, with counts."""
    counts = _count(articles)
    for word, count in _count(sentences).items():
        counts[word] += _SENTENCE_WEIGHT * count
    required = {
        word for word in _count([piece.removeprefix("##") for piece in pieces]) if word.isascii()
    }

    def priority(word: str) -> tuple[bool, int, str]:
        return (
            word not in required,
            -counts[word] * (_DICTIONARY_WEIGHT if word in dictionary else 1),
            word,
        )

    candidates = required | {word for word in counts if word.isascii()}
    return {
        word: counts[word]
        for word in sorted(sorted(candidates, key=priority)[:_SIZE], key=lambda w: (-counts[w], w))
    }


def name_shares(words: Sequence[str], articles: Sequence[str]) -> np.ndarray:
    """How often each word is capitalised where no sentence starts."""
    inner = (word for text in articles for word in re.findall(r"(?<=[a-z,] )[A-Za-z]+", text))
    capitalised, total = Counter[str](), Counter[str]()
    for word, count in Counter(inner).items():
        capitalised[word.lower()] += count * (word[0].isupper() and word != "I")
        total[word.lower()] += count
    return np.array([capitalised[word] / (total[word] + 1) for word in words]) ** 2


def _count(texts: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for start in range(0, len(texts), 500):
        tokens = tokenise(pa.array(texts[start : start + 500], pa.large_string()))
        forms, uses = tokens.forms, np.bincount(tokens.sentences.values)
        found = zip(decoded(forms.lower), uses, forms.is_word, strict=True)
        for word, count, is_word in found:
            if is_word:
                counts[word] += int(count)
    return counts
