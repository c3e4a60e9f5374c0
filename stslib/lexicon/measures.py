"""The Leacock-Chodorow, Lin and Wu-Palmer tables, with NLTK's values."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib.lexicon.table import Entries, MapRanges, joined
from stslib.lexicon.taxonomy import Taxonomy
from stslib.text.arrays import Ragged, grouped, span
from stslib.text.morphology import VERB

MEASURES = ("lch", "lin", "wup")
_LCH, _LIN, _WUP = range(3)
_SLACK = 1e-9  # so that rounding loses no entry that lies exactly on the threshold


class Measure:
    """One measure over words, pooled over their synset pairs by the mean or the maximum."""

    def __init__(self, name: str, senses: Ragged, taxonomy: Taxonomy, pooling: str) -> None:
        self.code = MEASURES.index(name)
        self.taxonomy = taxonomy
        self.use_max = pooling == "max"
        self.senses = senses.keep(taxonomy.parts[senses.values] <= VERB)

    def similarity(self, one: int, other: int) -> float:
        """NaN if the words have no two synsets for which the measure is defined."""
        return _of_words(self.code, self.use_max, self.taxonomy, self.senses, one, other)

    def entries(self, threshold: float, map_ranges: MapRanges) -> Entries:
        """Every pair of words at or above the threshold.

        Such a pair has two synsets at the threshold, so their costs of reaching some common
        ancestor sum to at most zero. Only those words are compared.
        """
        code, use_max, taxonomy, senses = self.code, self.use_max, self.taxonomy, self.senses
        size = taxonomy.ancestors.size
        costs = _costs(code, taxonomy, threshold)
        order = np.argsort(costs, kind="stable")
        below = grouped(taxonomy.ancestors.values[order], order, size)
        search = (
            costs,
            below,
            taxonomy.ancestors.owners,
            grouped(senses.values, senses.owners, size),
        )

        def work(start: int, stop: int) -> tuple[np.ndarray, ...]:
            return _entries(code, use_max, taxonomy, senses, *search, threshold, start, stop)

        return joined(map_ranges(work, senses.size))


@kernel
def _path(taxonomy: Taxonomy, one: int, other: int) -> int:
    """The edges on the shortest path through a common ancestor."""
    offsets, ancestors = taxonomy.ancestors
    i = offsets[one]
    j = offsets[other]
    shortest = 1000
    while i < offsets[one + 1] and j < offsets[other + 1]:
        if ancestors[i] == ancestors[j]:
            shortest = min(shortest, taxonomy.distances[i] + taxonomy.distances[j])
        i, j = i + (ancestors[i] <= ancestors[j]), j + (ancestors[j] <= ancestors[i])
    return shortest


@kernel
def _of_synsets(code: int, taxonomy: Taxonomy, one: int, other: int) -> float:
    """Leacock and Chodorow (1998) over its maximum, Lin (1998), or Wu and Palmer (1994)."""
    if code == _LCH:
        longest = 2 * taxonomy.heights[taxonomy.parts[one]]
        return float(np.log(longest / (_path(taxonomy, one, other) + 1)) / np.log(longest))
    offsets, ancestors = taxonomy.ancestors
    information, depths, ranks = taxonomy.information, taxonomy.min_depths, taxonomy.name_ranks
    shared = 0.0
    lowest = -1
    one_is_common = False
    other_is_common = False
    i, j = offsets[one], offsets[other]
    while i < offsets[one + 1] and j < offsets[other + 1]:
        common = ancestors[i]
        if common == ancestors[j]:
            shared = max(shared, information[common])
            one_is_common |= common == one
            other_is_common |= common == other
            if lowest < 0 or (-depths[common], ranks[common]) < (-depths[lowest], ranks[lowest]):
                lowest = common
        i, j = i + (ancestors[i] <= ancestors[j]), j + (ancestors[j] <= ancestors[i])
    if code == _LIN:
        return 1.0 if one == other else 2 * shared / (information[one] + information[other])
    total = 0.0
    for first, is_common in ((one, one_is_common), (other, other_is_common)):
        # Among equally low subsumers, NLTK prefers its first argument. Hence both orders.
        subsumer = first if is_common and depths[first] == depths[lowest] else lowest
        depth = taxonomy.max_depths[subsumer] + 1
        paths = _path(taxonomy, one, subsumer) + _path(taxonomy, other, subsumer)
        total += 2 * depth / (paths + 2 * depth)
    return total / 2


@kernel
def _of_words(
    code: int, use_max: bool, taxonomy: Taxonomy, senses: Ragged, one: int, other: int
) -> float:
    offsets, synsets = senses
    total = 0.0
    best = 0.0
    count = 0
    for i in range(offsets[one], offsets[one + 1]):
        for j in range(offsets[other], offsets[other + 1]):
            if taxonomy.parts[synsets[i]] == taxonomy.parts[synsets[j]]:
                value = _of_synsets(code, taxonomy, np.int64(synsets[i]), np.int64(synsets[j]))
                total = total + value
                best = max(best, value)
                count = count + 1
    return best if use_max and count else total / count


@kernel
def _costs(code: int, taxonomy: Taxonomy, threshold: float) -> np.ndarray:
    """Each synset and ancestor's half of "the measure reaches the threshold", solved for 0."""
    offsets, ancestors = taxonomy.ancestors
    costs = np.full(len(ancestors), np.inf)
    for synset in np.flatnonzero(taxonomy.parts <= VERB):
        longest = 2 * taxonomy.heights[taxonomy.parts[synset]]
        for i in range(offsets[synset], offsets[synset + 1]):
            ancestor = np.int64(ancestors[i])
            if code == _LCH:
                costs[i] = taxonomy.distances[i] - (longest ** (1 - threshold) - 1) / 2
            elif code == _LIN:
                costs[i] = threshold * taxonomy.information[synset] - taxonomy.information[ancestor]
            else:
                allowance = (taxonomy.max_depths[ancestor] + 1) * (1 - threshold) / threshold
                costs[i] = _path(taxonomy, synset, ancestor) - allowance
    return costs


@kernel
def _entries(
    code: int,
    use_max: bool,
    taxonomy: Taxonomy,
    senses: Ragged,
    costs: np.ndarray,
    below: Ragged,
    descendants: np.ndarray,
    words: Ragged,
    threshold: float,
    start: int,
    stop: int,
) -> tuple[np.ndarray, ...]:
    offsets, ancestors = taxonomy.ancestors
    compared_with = np.full(len(senses.offsets), -1)
    rows, columns, values = [], [], []
    for word in range(start, stop):
        for synset in senses.values[senses.offsets[word] : senses.offsets[word + 1]]:
            for i in range(offsets[synset], offsets[synset + 1]):
                for place in span(below.offsets, ancestors[i]):
                    j = below.values[place]
                    if costs[i] + costs[j] > 1e-6:
                        break
                    for k in span(words.offsets, descendants[j]):
                        other = np.int64(words.values[k])
                        if other <= word or compared_with[other] == word:
                            continue
                        compared_with[other] = word
                        value = _of_words(code, use_max, taxonomy, senses, word, other)
                        if value >= threshold - _SLACK:
                            rows.append(word)
                            columns.append(other)
                            values.append(min(value, 1.0))
    return np.array(rows), np.array(columns), np.array(values)
