"""WordNet's noun and verb hierarchies as flat arrays."""

from functools import cache
from typing import NamedTuple

import numpy as np

from stslib._store import Arrays
from stslib.lexicon.wordnet import WordNet
from stslib.text import nltk_data
from stslib.text.arrays import Ragged, ragged, restored
from stslib.text.morphology import NOUN, VERB

# NLTK's information content for a synset that the corpus never shows.
_UNSEEN = 1e300


class Taxonomy(NamedTuple):
    """WordNet's hierarchy, by synset. The last is the root that NLTK imagines above all verbs."""

    ancestors: Ragged  # itself included, in order of number
    distances: np.ndarray  # to each of those
    parts: np.ndarray
    min_depths: np.ndarray
    max_depths: np.ndarray
    name_ranks: np.ndarray
    information: np.ndarray
    heights: np.ndarray  # by part of speech


def build_taxonomy(wordnet: WordNet) -> Taxonomy:
    root = len(wordnet.synsets)
    parents = [synset.related("@", "@i") for synset in wordnet.synsets]

    @cache
    def climb(synset: int) -> tuple[dict[int, int], int, int]:
        above = [climb(parent) for parent in parents[synset]]
        distances = {synset: 0}
        for found, _, _ in above:
            for ancestor, distance in found.items():
                distances[ancestor] = min(distance + 1, distances.get(ancestor, distance + 1))
        shortest = min((depth + 1 for _, depth, _ in above), default=0)
        return distances, shortest, max((depth + 1 for _, _, depth in above), default=0)

    found, min_depths, max_depths = zip(*map(climb, range(root)), ({root: 0}, 0, 0), strict=True)
    parts = np.array([*(synset.part for synset in wordnet.synsets), VERB])
    rows = [
        sorted(({root: max(row.values()) + 1} | row if part == VERB else row).items())
        for row, part in zip(found, parts, strict=True)
    ]
    deepest = np.array(max_depths)
    return Taxonomy(
        ancestors=ragged([ancestor for ancestor, _ in row] for row in rows),
        distances=np.array([distance for row in rows for _, distance in row], np.int32),
        parts=parts,
        min_depths=np.array(min_depths),
        max_depths=deepest,
        name_ranks=np.argsort(np.argsort([*(synset.name for synset in wordnet.synsets), "*ROOT*"])),
        information=_information_content(wordnet),
        heights=np.array([deepest[parts == NOUN].max(), deepest[parts == VERB].max() + 1]),
    )


def _information_content(wordnet: WordNet) -> np.ndarray:
    """-log of each synset's share of the Brown corpus, from NLTK's ic-brown.dat."""
    text = (nltk_data.locate("corpora/wordnet_ic") / "ic-brown.dat").read_text()
    rows = [line.split() for line in text.splitlines()[1:]]
    counts = {row[0]: float(row[1]) for row in rows}
    totals = [sum(float(r[1]) for r in rows if r[0][-1] == part and r[2:]) for part in "nv"]
    information = np.zeros(len(wordnet.synsets) + 1)
    for number, synset in enumerate(wordnet.synsets):
        if synset.part <= VERB:
            count = counts.get(f"{synset.offset}{'nv'[synset.part]}")
            information[number] = -np.log(count / totals[synset.part]) if count else _UNSEEN
    return information


def compile_ancestors(senses: Ragged, taxonomy: Taxonomy) -> Arrays:
    """Each word's ancestors over all its senses, at their least distance."""
    owners = np.repeat(senses.owners, taxonomy.ancestors.lengths[senses.values])
    ancestors = taxonomy.ancestors.take(senses.values).values
    distances = Ragged(taxonomy.ancestors.offsets, taxonomy.distances).take(senses.values).values
    order = np.lexsort((distances, ancestors, owners))
    _, firsts = np.unique((owners.astype(np.int64) << 32 | ancestors)[order], return_index=True)
    kept = order[firsts]
    return {
        "ancestors": ancestors[kept],
        "ancestors_lengths": np.bincount(owners[kept], minlength=senses.size).astype(np.int32),
        "distances": distances[kept].astype(np.uint8),
    }


class Ancestors:
    """The ancestors of each word's synsets, in the rows of the `wordnet` part's words."""

    def __init__(self, arrays: Arrays) -> None:
        self.lists = restored(arrays, "ancestors")
        self.distances = arrays["distances"]
        self.synset_count = int(self.lists.values.max()) + 1
