"""What word vectors miss: opposites, different names, and who did what to whom."""

import numpy as np

from stslib._jit import kernel
from stslib.features.alignment import LEARNED, alignment, meaning
from stslib.features.batch import Batch, Family, low_and_high, sides
from stslib.features.counting import dice, ngrams
from stslib.features.semantic_matrix import off_diagonal
from stslib.features.surface import negation_differs
from stslib.lexicon.learned import NAME_SHARE
from stslib.lexicon.table import Table
from stslib.text.arrays import encoded, index_of, keys_of

_ALIGNED = 0.6
_HEAVY = 0.4  # the weight of a content word, at least
# Words may change places around these without changing roles.
_REVERSIBLE = encoded(["by", "of", "and", "or", "with", "'s"])


def _sameness(batch: Batch) -> np.ndarray:
    """A contrast matters as far as the rest of the pair agrees."""
    seen = batch.view(meaning)
    return sides(seen.words.count_marked(seen.is_shared)).sum(axis=0) / sides(
        seen.words.lengths
    ).sum(axis=0)


def _polarity(batch: Batch) -> np.ndarray:
    """An opposite and a negation cancel: "not open" is "closed"."""
    seen = batch.view(meaning)
    opposites = batch.lexicon.open("antonyms", Table).among(seen.table.keys)
    opposed = off_diagonal(seen.words.keep(~seen.is_shared), *opposites) > 0
    negated = negation_differs(batch)
    kinds = [negated & ~opposed, opposed & ~negated, negated & opposed]
    return np.column_stack(kinds) * batch.view(_sameness)[:, None]


def _names(batch: Batch) -> np.ndarray:
    """A word is a name as far as Wikipedia capitalises it, so the input's own case is ignored."""
    seen, best = batch.view(meaning), batch.view(alignment).best
    missed = seen.table.traits[:, NAME_SHARE].take(seen.words.values) * (1 - best)
    return np.column_stack(low_and_high(np.log1p(np.add.reduceat(missed, seen.words.offsets[:-1]))))


def _order(batch: Batch) -> np.ndarray:
    seen, (best, partners, _) = batch.view(meaning), batch.view(alignment)
    is_mutual = (partners.take(partners) == np.arange(len(best))) & (best >= _ALIGNED)
    reverses = index_of(keys_of(_REVERSIBLE)).find(seen.table.keys) >= 0
    reverses = reverses.take(seen.words.values)
    disorder, swapped = _disorder(seen.words.offsets, partners, is_mutual, seen.weights, reverses)
    rephrased = sides(seen.words.count_marked(reverses & ~seen.is_shared)).any(axis=0)
    return np.column_stack(
        [
            dice(ngrams(seen.running, 2)),
            disorder,
            (swapped > _HEAVY) * ~rephrased * batch.view(_sameness) ** 4,
        ]
    )


@kernel
def _disorder(
    offsets: np.ndarray,
    partners: np.ndarray,
    is_mutual: np.ndarray,
    weights: np.ndarray,
    reverses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted share of aligned words that cross; the heaviest two to swap around a third."""
    pairs = (len(offsets) - 1) // 2
    disorder, swapped = np.zeros(pairs), np.zeros(pairs)
    for pair in range(pairs):
        crossed, total = 0.0, 1e-9
        for middle in range(offsets[pair], offsets[pair + 1]):
            if not is_mutual[middle]:
                continue
            before = after = 0.0
            for other in range(offsets[pair], offsets[pair + 1]):
                if is_mutual[other] and other != middle:
                    weight = min(weights[other], weights[partners[other]])
                    product = weight * min(weights[middle], weights[partners[middle]])
                    total += product
                    if (other < middle) != (partners[other] < partners[middle]):
                        crossed += product
                        before, after = (
                            (max(before, weight), after)
                            if other < middle
                            else (before, max(after, weight))
                        )
            if not (reverses[middle] or reverses[partners[middle]]):
                swapped[pair] = max(swapped[pair], min(before, after))
        disorder[pair] = crossed / total
    return disorder, swapped


POLARITY = Family(("negated", "antonym", "negated_antonym"), _polarity, (*LEARNED, "antonyms"))
NAMES = Family(("names_missed_low", "names_missed_high"), _names, LEARNED)
ORDER = Family(("bigram_overlap", "disorder", "roles_swapped"), _order, LEARNED)
