"""Neighbour vectors from Lin's dependency-based thesaurus."""

import heapq
from collections import defaultdict

import numpy as np

from stslib.lexicon.cosines import WordVectors, word_vectors
from stslib.lexicon.table import Entries
from stslib.text import nltk_data

_NEIGHBOURS = 200


def thesaurus_vectors() -> WordVectors:
    """Joins each single word's noun, verb and adjective lists, and keeps the top 200."""
    lists: dict[str, dict[str, float]] = defaultdict(dict)
    for path in sorted(nltk_data.locate("corpora/lin_thesaurus").glob("sim*.lsp")):
        scores: dict[str, float] = {}
        with path.open(encoding="latin-1") as lines:
            for line in lines:
                if "\t" in line:
                    neighbour, score = line.lower().rsplit("\t", 1)
                    scores[neighbour] = max(float(score), scores.get(neighbour, 0))
                elif "(desc" in line:
                    word = line[1 : line.index(" (desc")].strip('"').lower()
                    scores = {} if " " in word else lists[word]
    words = sorted(lists)
    axes: dict[str, int] = defaultdict(lambda: len(axes))
    tops = [
        heapq.nlargest(_NEIGHBOURS, lists[word].items(), key=lambda item: item[1]) for word in words
    ]
    entries = Entries(
        np.repeat(np.arange(len(words)), list(map(len, tops))),
        np.fromiter((axes[neighbour] for top in tops for neighbour, _ in top), np.int32),
        np.fromiter((score for top in tops for _, score in top), np.float32),
    )
    return word_vectors(words, entries)
