"""What keeps two rows apart, however high they score: a number, a negation or a name."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._kernels.jit import helper, kernel
from stslib.features.batch import Batch
from stslib.features.clashes import plain_batch, unpaired_numbers
from stslib.models.scorer import Scorer
from stslib.text.arrays import Ragged, to_arrow
from stslib.text.negation import has_negation
from stslib.text.patterns import has
from stslib.text.tokens import Forms

_LOWER, _SHORT, _CAPITAL, _CODE, _STOP, _MARK = range(6)  # kinds of token
_ALIKE = 3.5  # the score of two first words that are taken for synonyms, and not for names
_LONGEST_NAME, _NAME_TAIL = 8, 2  # words
_OPENER = (  # a first word that is no name
    r"(?i)^(the|an?|th[ie]se?|that|there|my|your|our|i|we|you|it|is|are|do(es)?|did|has|have|can"
    r"|[cw]ould|should|how|wh(at|y|en|ere|ich|o)|if|in|on|please|hi|hello)\b"
)
_CLASH, _FIRST_WORDS_DIFFER = 1, 2


def contrasts(a: pa.Array, b: pa.Array, scorer: Scorer) -> np.ndarray:
    batch = plain_batch(a, b)
    return np.asarray(
        unpaired_numbers(batch).clashes
        | (has_negation(a) != has_negation(b))
        | _names_differ(batch, a, b, scorer, scorer.languages == ["en"])
    )


def _names_differ(
    batch: Batch, a: pa.Array, b: pa.Array, scorer: Scorer, is_english: bool
) -> np.ndarray:
    tokens = batch.tokens
    found = _name_verdicts(
        tokens.sentences, tokens.by_form(_kinds), tokens.forms.lower_keys, is_english
    )
    if len(rows := np.flatnonzero(found == _FIRST_WORDS_DIFFER)):
        firsts = [pc.list_element(pc.utf8_split_whitespace(s.take(rows)), 0) for s in (a, b)]
        are_names = ~has(firsts[0], _OPENER) & ~has(firsts[1], _OPENER)
        found[rows] = np.where(are_names & (scorer.scores(*firsts) < _ALIKE), _CLASH, 0)
    return np.asarray(found == _CLASH)


def _kinds(forms: Forms) -> np.ndarray:
    """A code has letters and digits, or too many digits to be compared as a number."""
    patterns = {
        _CODE: r"^\pL.*\d|\d\pL+\d|\d{9}",
        _STOP: r"^[.!?:…\"“]+$",
        _MARK: r"^[^\pL\pN]*$",
        _SHORT: r"^(I|OK|\p{Ll}{1,3}|\PL.*)$",
        _CAPITAL: r"\p{Lu}",
    }
    spelt = to_arrow(forms.spelt)
    tests = [np.asarray(pc.match_substring_regex(spelt, each)) for each in patterns.values()]
    return np.select(tests, list(patterns), _LOWER).astype(np.uint8)


@kernel
def _name_verdicts(
    sentences: Ragged, kinds: np.ndarray, keys: np.ndarray, is_english: bool
) -> np.ndarray:
    """Each side has a name that the other lacks; or the sides differ in one place, at a name.

    Other languages may give every noun a capital, so there only the second counts, and codes.
    """
    pairs = (len(sentences.offsets) - 1) // 2
    verdicts = np.zeros(pairs, np.int8)
    for pair in range(pairs):
        a, a_names = _words(sentences, pair, kinds, keys)
        b, b_names = _words(sentences, pair + pairs, kinds, keys)
        least = _CAPITAL if is_english else _CODE
        if _has_own(a, a_names, b, least) and _has_own(b, b_names, a, least):
            verdicts[pair] = _CLASH
            continue
        start = end = 0
        while start < min(len(a), len(b)) and a[start] == b[start]:
            start += 1
        while start + end < min(len(a), len(b)) and a[-1 - end] == b[-1 - end]:
            end += 1
        longest = max(len(a), len(b)) - start - end
        if 0 < longest <= min(_LONGEST_NAME, start + end):
            # A name's later words may be in lower case, as in "Battle of the bulge".
            first = max(0, start - _NAME_TAIL * (end > 0))
            if a_names[first : len(a) - end].any() or b_names[first : len(b) - end].any():
                verdicts[pair] = _CLASH
            elif not start and end < min(len(a), len(b)):
                verdicts[pair] = _FIRST_WORDS_DIFFER
    return verdicts


@kernel
def _words(
    sentences: Ragged, row: int, kinds: np.ndarray, keys: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Their keys, and the kind of each that is a name. Capitals count only among lower case."""
    forms = sentences.values[sentences.offsets[row] : sentences.offsets[row + 1]]
    words, names = np.empty(len(forms), np.uint64), np.zeros(len(forms), np.uint8)
    count, is_first, has_lower = 0, True, (kinds[forms] == _LOWER).any()
    for form in forms:
        if kinds[form] < _STOP:
            is_name = kinds[form] == _CODE or (
                kinds[form] == _CAPITAL and has_lower and not is_first
            )
            words[count], names[count], count = keys[form], kinds[form] * is_name, count + 1
        is_first = kinds[form] == _STOP or (is_first and kinds[form] == _MARK)
    return words[:count], names[:count]


@helper
def _has_own(words: np.ndarray, names: np.ndarray, others: np.ndarray, least: int) -> bool:
    for place in range(len(words)):
        is_own = names[place] >= least
        for other in range(len(others) if is_own else 0):
            is_own &= others[other] != words[place]
        if is_own:
            return True
    return False
