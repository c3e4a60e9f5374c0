"""What word vectors miss: opposites, different names, and who did what to whom."""

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.alignment import alignment
from stslib.features.batch import Batch, Family, low_and_high, sides
from stslib.features.counting import dice, ngrams
from stslib.features.embedding import LEARNED, embedded_words
from stslib.features.semantic_matrix import off_diagonal
from stslib.features.surface import negation_differs
from stslib.lexicon.table import SimilarityTable
from stslib.text.arrays import Ragged, span
from stslib.text.hashing import index_of_words
from stslib.text.tokens import Forms

_ALIGNED = 0.6
_HEAVY = 0.4  # the weight of a content word, at least
_REVERSIBLE = "by of and or with 's"  # words may change places around these, and keep their roles


def sameness(batch: Batch) -> np.ndarray:
    """A contrast matters as far as the rest of the pair agrees."""
    seen = batch.view(embedded_words)
    shared = seen.words.count_marked(seen.is_shared)
    return sides(shared).sum(axis=0) / sides(seen.words.lengths).sum(axis=0)


def _polarity(batch: Batch) -> np.ndarray:
    """An opposite and a negation cancel: "not open" is "closed"."""
    seen = batch.view(embedded_words)
    antonyms = batch.lexicon.open("antonyms", SimilarityTable)
    offsets, keys = seen.words.keep(~seen.is_shared).through(seen.table.keys)
    rows = Ragged(offsets, antonyms.index.find(keys))
    opposed = off_diagonal(rows.keep(rows.values >= 0), antonyms.neighbours, antonyms.values) > 0
    negated = negation_differs(batch)
    kinds = [negated & ~opposed, opposed & ~negated, negated & opposed]
    return np.column_stack(kinds) * batch.view(sameness)[:, None]


def _names(batch: Batch) -> np.ndarray:
    """A word is a name as far as Wikipedia capitalises it, so the input's own case is ignored."""
    seen = batch.view(embedded_words)
    best = batch.view(alignment).best
    missed = seen.name_shares * (1 - best)
    return np.column_stack(low_and_high(np.log1p(np.add.reduceat(missed, seen.words.offsets[:-1]))))


def _order(batch: Batch) -> np.ndarray:
    seen, (best, partners, _) = batch.view(embedded_words), batch.view(alignment)
    reverses = seen.words.through(batch.tokens.by_form(_reverses)).values
    disorder, swapped = _disorder(seen.words.offsets, partners, best, seen.weights, reverses)
    rephrased = sides(seen.words.count_marked(reverses & ~seen.is_shared)).any(axis=0)
    roles_swapped = (swapped > _HEAVY) * ~rephrased * batch.view(sameness) ** 4
    return np.column_stack([dice(ngrams(seen.running, 2)), disorder, roles_swapped])


def _reverses(forms: Forms) -> np.ndarray:
    return index_of_words(_REVERSIBLE).find(forms.lower_keys) >= 0


@kernel
def _disorder(
    offsets: np.ndarray,
    partners: np.ndarray,
    best: np.ndarray,
    weights: np.ndarray,
    reverses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted share of aligned words that cross; the heaviest two to swap around a third.

    Two words are aligned if each is the other's best, and they weigh as much as the lighter.
    """
    pairs = (len(offsets) - 1) // 2
    disorder, swapped = np.zeros(pairs), np.zeros(pairs)
    targets, shares = np.empty(len(best), np.int32), np.empty(len(best), np.float32)
    for pair in range(pairs):
        count = 0
        for place in span(offsets, pair):
            partner = partners[place]
            targets[count] = partner
            shares[count] = min(weights[place], weights[partner])
            count += (partners[partner] == place) & (best[place] >= np.float32(_ALIGNED))
        crossed = 0.0
        total = 0.0
        so_far = 0.0
        is_ordered = True
        for n in range(count):
            total, so_far = total + so_far * shares[n], so_far + shares[n]
            is_ordered &= targets[max(n - 1, 0)] <= targets[n]
        if is_ordered:
            continue
        for middle in range(count):
            target = targets[middle]
            before = after = np.float32(0)  # the heaviest word to cross it from either side
            for n in range(middle):
                share = shares[n] * np.float32(targets[n] > target)
                crossed = crossed + share * shares[middle]
                before = max(before, share)
            if before and not (reverses[target] or reverses[partners[target]]):
                for n in range(middle + 1, count):
                    after = max(after, shares[n] * np.float32(targets[n] < target))
                swapped[pair] = max(swapped[pair], min(before, after))
        disorder[pair] = crossed / (total + 5e-10)
    return disorder, swapped


POLARITY = Family(("negated", "antonym", "negated_antonym"), _polarity, (*LEARNED, "antonyms"))
NAMES = Family(("names_missed_low", "names_missed_high"), _names, LEARNED)
ORDER = Family(("bigram_overlap", "disorder", "roles_swapped"), _order, LEARNED)
