"""The differences that always matter. Each veto marks the edited tokens that break it."""

from collections.abc import Callable

import numpy as np

from stslib._kernels.jit import kernel
from stslib.features.batch import Batch
from stslib.features.clashes import unpaired_numbers
from stslib.judge.alignment import Alignment, are_among
from stslib.judge.relations import IN_GAP, REACH, SLIP, SYNONYM
from stslib.judge.typos import MISPLACED_LETTER, VARIANT
from stslib.judge.words import BRACKET, IS_CAPITAL, LISTED, NEGATION, NUMBER, SYMBOL
from stslib.lexicon.lexicon import Lexicon
from stslib.text.arrays import Ragged
from stslib.text.hashing import index_of_words

_OPERATORS = "plus - * / = < > ^ ¬ ∈ ⊂ ⊆ ≤ ≥ ∶"
_IMPLIED = {
    "1": "first single half third quarter",
    "2": "second both double doubles doubled pair couple half",
    "3": "third triple tripled",
    "4": "fourth quarter",
    "12": "dozen",
    "/": "half third quarter",
}
_SIGNS, _FEWEST_SIGNS = 1 / 3, 3  # of a formula's tokens
_SHORT = 3  # bytes: of a Chinese character; and of an arrow or an emoji, at least
_ARTICLES, _COMMUTING = "a an the", "and or vs versus"


def _are_implied(edits: Alignment) -> np.ndarray:
    """The other text has a word for it, as "both" is for 2."""
    found = np.zeros(len(edits.places), bool)
    for token, words in _IMPLIED.items():
        has_one = edits.sentences.count_marked(index_of_words(words).find(edits.keys) >= 0) > 0
        is_it = index_of_words(token).find(edits.keys[edits.places]) >= 0
        found |= is_it & has_one[edits.opposite_rows]
    return found


def _other_numbers(edits: Alignment) -> np.ndarray:
    """A number that the other text lacks."""
    words = edits.words
    (offsets, letters) = edits.words.letters
    is_number = words.is_numeral[edits.forms]
    is_lacked = is_number & edits.is_new
    is_in_digits = np.zeros(len(is_lacked), bool)
    is_in_digits[is_lacked] = letters[offsets[edits.forms[is_lacked]]] <= ord("9")
    is_in_digits &= ~_are_implied(edits)
    is_alone = (np.diff(edits.gaps)[:, ::2] == 1).all(axis=1)
    is_replaced = (
        is_number & is_alone & words.is_numeral[edits.sentences.values[edits.related.nearest]]
    )
    broken = is_replaced | is_in_digits | (is_lacked & (edits.opposite(is_lacked) > 0))
    pairs = np.unique(edits.pairs[is_lacked & ~is_in_digits & (edits.kinds == NUMBER)])
    sentences = edits.sentences.take(np.append(pairs, pairs + edits.size))
    unpaired = unpaired_numbers(Batch(edits.tokens._replace(sentences=sentences), Lexicon({})))
    are_equal = pairs[unpaired.only_a + unpaired.only_b == 0]  # "twenty five" is 25
    return np.asarray(broken & ~np.isin(edits.pairs, are_equal))


def _other_units(edits: Alignment) -> np.ndarray:
    """Whether a number has a unit in each text, and those differ."""
    forms = edits.sentences.values
    before = edits.beside(-1)
    units = edits.words.units[edits.forms]
    is_unit = (units >= 0) & (before >= 0) & edits.words.is_numeral[forms[before]]
    numbers = edits.keys[before]
    measures = numbers * (units + 1).astype(np.uint64)

    def is_opposite(keys: np.ndarray) -> np.ndarray:
        return are_among(keys, edits.opposite_rows, keys[is_unit], edits.rows[is_unit])

    return np.asarray(is_unit & is_opposite(numbers) & ~is_opposite(measures))


def _other_symbols(edits: Alignment) -> np.ndarray:
    """A symbol stands for another, an operator or its bracket is missing, or a formula differs."""
    kinds = edits.words.kinds[edits.sentences.values]
    is_operator = (index_of_words(_OPERATORS).find(edits.keys) >= 0) & (kinds >= SYMBOL)
    lengths = edits.words.letters.lengths[edits.sentences.values]
    is_operand = (kinds == NUMBER) | (lengths == 1)
    beside = [(places >= 0) & is_operand[places] for places in map(edits.beside, (-1, 1))]
    has_operator = edits.sentences.count_marked(is_operator)[edits.rows] > 0
    is_sign = is_operator[edits.places] | ((edits.kinds == BRACKET) & has_operator)
    is_symbol = (edits.kinds == SYMBOL) & (edits.related.moves < 0)
    nearest = edits.related.nearest
    is_telling = is_operator | (lengths >= _SHORT)
    is_replaced = is_symbol & (nearest >= 0) & (kinds[nearest] == SYMBOL)
    is_replaced &= is_telling[edits.places] | is_telling[nearest]
    signs = edits.sentences.count_marked(np.isin(kinds, (NEGATION, SYMBOL, BRACKET)))
    is_formula = (signs >= _FEWEST_SIGNS) & (signs >= _SIGNS * edits.sentences.lengths)
    is_sign &= np.logical_or(*beside) & ~_are_implied(edits)
    return np.asarray(
        is_replaced | is_sign | is_formula[edits.rows] | is_formula[edits.opposite_rows]
    )


def _other_names(edits: Alignment) -> np.ndarray:
    """Two names, rare terms or words of another language, one letter apart. They are no typo."""
    words, (strengths, nearest, _) = edits.words, edits.related
    both = np.array([edits.forms, edits.sentences.values[nearest]])
    is_name = (words.traits[both, IS_CAPITAL] > 0) & (words.listing[both] != LISTED)
    are_names = is_name.all(axis=0) & (edits.beside(-1) >= 0)
    are_terms = (words.is_rare[both] & (words.listing[both] == LISTED)).all(axis=0)
    is_foreign = (words.listing[both] != LISTED) & (words.letters.lengths[both] > _SHORT)
    are_terms |= is_foreign.all(axis=0) & ~edits.is_english[edits.pairs]
    is_slip = strengths[:, IN_GAP, SLIP] * MISPLACED_LETTER >= VARIANT
    return np.asarray(is_slip & (are_names | are_terms) & (strengths[:, IN_GAP, SYNONYM] == 0))


def _one_is_negated(edits: Alignment) -> np.ndarray:
    is_negation = edits.kinds == NEGATION
    return np.asarray(is_negation & (edits.opposite(is_negation) == 0))


def _other_order(edits: Alignment) -> np.ndarray:
    """Two words have traded places: each follows the word that the other followed."""
    forms = edits.sentences.values
    words = edits.words
    says_something = words.is_content[forms] | (words.kinds[forms] >= NUMBER)
    is_article = index_of_words(_ARTICLES).find(edits.keys) >= 0
    last = np.maximum.accumulate(np.where(is_article, -1, np.arange(len(forms))))
    before = np.append(-1, last[:-1])[: len(forms)]
    is_first = before < edits.sentences.offsets[edits.sentences.owners]
    follows = np.where(is_first, np.uint64(0), edits.keys[before])
    says_something &= index_of_words(_COMMUTING).find(follows) < 0
    keys = edits.sentences._replace(values=edits.keys)
    rows = np.column_stack([edits.rows, edits.opposite_rows])
    return _traded(keys, follows, says_something, edits.places, edits.related.moves, rows)


@kernel
def _traded(
    keys: Ragged,
    follows: np.ndarray,
    counts: np.ndarray,
    places: np.ndarray,
    moves: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    offsets, values = keys
    found = np.zeros(len(places), np.bool_)
    for n in range(len(places)):
        old, new = places[n], moves[n]
        if new < 0 or not (counts[old] and counts[new]) or follows[old] == follows[new]:
            continue
        own, other = rows[n, 0], rows[n, 1]
        for i in range(max(offsets[own], old - REACH), min(offsets[own + 1], old + REACH)):
            if counts[i] and follows[i] == follows[new] and values[i] != values[old]:
                start = max(offsets[other], new - REACH)
                stop = min(offsets[other + 1], new + REACH)
                has_moved, has_stayed = False, False
                for j in range(start, stop):
                    has_moved |= values[j] == values[i] and follows[j] == follows[old]
                    has_stayed |= values[j] == values[i] and follows[j] == follows[i]
                found[n] |= has_moved and not has_stayed
    return found


# By the verdict's reason. One more, "code", reads the texts as typed: see `text/literals.py`.
VETOES: dict[str, Callable[[Alignment], np.ndarray]] = {
    "numbers": _other_numbers,
    "units": _other_units,
    "symbols": _other_symbols,
    "names": _other_names,
    "polarity": _one_is_negated,
    "order": _other_order,
}


def vetoes_in(edits: Alignment) -> np.ndarray:
    """A row for each edited token, and a column for each of VETOES."""
    return np.column_stack([veto(edits) for veto in VETOES.values()])
