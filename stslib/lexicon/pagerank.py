"""Personalized PageRank vectors over WordNet's whole relation graph."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib.lexicon.cosines import WordVectors, word_vectors
from stslib.lexicon.table import MapRanges, joined
from stslib.lexicon.wordnet import WordNet
from stslib.text.arrays import Ragged, grouped

DAMPING = 0.85
_TOLERANCE = 2e-5  # of the mass left unspread at a synset, for each of its edges
_KEPT = 96  # entries of a vector


def relation_graph(wordnet: WordNet) -> Ragged:
    """Each synset's neighbours under any relation, undirected. A lone synset loops to itself."""
    edges = {
        (number, pointer.target)
        for number, synset in enumerate(wordnet.synsets)
        for pointer in synset.pointers
        if pointer.target != number
    }
    edges |= {(target, source) for source, target in edges}
    linked = {source for source, _ in edges}
    edges |= {(lone, lone) for lone in range(len(wordnet.synsets)) if lone not in linked}
    sources, targets = np.array(sorted(edges), np.int32).T
    return grouped(sources, targets, len(wordnet.synsets))


def pagerank_vectors(
    words: list[str], senses: Ragged, graph: Ragged, map_ranges: MapRanges
) -> WordVectors:
    chunks = map_ranges(lambda start, stop: _push(senses, graph, start, stop), len(words))
    return word_vectors(words, joined(chunks))


@kernel
def _push(senses: Ragged, graph: Ragged, start: int, stop: int) -> tuple[np.ndarray, ...]:
    """Local push (Andersen, Chung and Lang, 2006), restarting evenly at the word's synsets."""
    offsets, neighbours = graph
    size = len(offsets) - 1
    limits = _TOLERANCE * (offsets[1:] - offsets[:-1])
    rank, residue = np.zeros(size), np.zeros(size)
    queue, touched = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
    rows = np.empty((stop - start) * _KEPT, np.int32)
    columns = np.empty_like(rows)
    values = np.empty(len(rows), np.float32)
    filled = 0
    for word in range(start, stop):
        seeds = senses.values[senses.offsets[word] : senses.offsets[word + 1]]
        head = 0
        tail = len(seeds)
        count = len(seeds)
        for i, seed in enumerate(seeds):
            queue[i] = touched[i] = seed
            residue[seed] = 1 / len(seeds)
        while head != tail:
            synset = queue[head]
            head = (head + 1) % len(queue)
            mass = residue[synset]
            residue[synset] = 0
            rank[synset] += (1 - DAMPING) * mass
            share = DAMPING * mass / (offsets[synset + 1] - offsets[synset])
            for i in range(offsets[synset], offsets[synset + 1]):
                other = neighbours[i]
                before = residue[other]
                touched[count] = other
                count += before == 0 and rank[other] == 0
                residue[other] = before + share
                if before < limits[other] <= before + share:
                    queue[tail], tail = other, (tail + 1) % len(queue)
        estimate = np.empty(count)
        for i in range(count):
            estimate[i] = rank[touched[i]] + (1 - DAMPING) * residue[touched[i]]
            rank[touched[i]] = residue[touched[i]] = 0
        for i in np.argsort(-estimate)[:_KEPT]:
            rows[filled] = word
            columns[filled] = touched[i]
            values[filled] = estimate[i]
            filled += 1
    return rows[:filled], columns[:filled], values[:filled]
