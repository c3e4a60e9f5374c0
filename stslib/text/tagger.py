"""NLTK's averaged perceptron tagger, run from flat arrays."""

import contextlib
import re
from functools import cache
from typing import NamedTuple

import numpy as np

from stslib._home import cache_folder
from stslib._kernels.jit import helper, kernel
from stslib._store import Arrays, Folder, write
from stslib.text import nltk_data
from stslib.text.arrays import Ragged, encoded
from stslib.text.hashing import HashIndex, index_of, key_of, keys_of, mix, place_of
from stslib.text.tokens import Forms, Tokens

TAGS = (
    "# $ '' ( ) , . : CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR "
    "RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB ``"
).split()
_HISTORY = [*TAGS, "-START-", "-START2-"]
_START = len(TAGS)
_START2 = len(TAGS) + 1
_PADDED_WIDTH = 48
_LAYOUT = "2"  # names the cached arrays; raise it when _compile changes

_TEMPLATES = (
    *("i suffix", "i pref1", "i word", "i-1 word", "i-1 suffix", "i-2 word"),
    *("i+1 word", "i+1 suffix", "i+2 word", "i-1 tag+i word"),
)
_SUFFIX = 0
_INITIAL = 1
_WORD = 2
_LAST_SUFFIX = 4
_NEXT_SUFFIX = 7
_TAG_AND_WORD = 9
_FEATURES = len(_TEMPLATES)
_DISTANCES = (0, 0, 0, -1, -1, -2, 1, 1, 2)
_PADDING = encoded(["-START-", "-START2-", "-END-", "-END2-"])
_STAND_INS = encoded(["!YEAR", "!DIGITS"])  # what the tagger sees in place of a number
_YEAR, _DIGITS = range(2)


@cache
def fetch_tagger() -> Arrays:
    """NLTK's weights as flat arrays, from the user's cache once they are there."""
    folder = cache_folder("tagger") / _LAYOUT
    if not folder.is_dir():
        with contextlib.suppress(OSError):  # another process was quicker
            write(folder, "tagger", {}, {"tagger": _compile()})
    return Folder(folder, "tagger")["tagger"]


def _compile() -> Arrays:
    """Lays the weights out as rows of thousandths, which is exact."""
    weights, tag_of_word, _ = nltk_data.tagger_parameters()
    columns = {tag: column for column, tag in enumerate(TAGS)}

    def row(*features: str) -> np.ndarray:
        scores = np.zeros(_PADDED_WIDTH)
        for feature in features:
            for tag, weight in weights.get(feature, {}).items():
                scores[columns[tag]] += weight
        return np.rint(1000 * scores)

    pattern = re.compile(f"({'|'.join(map(re.escape, _TEMPLATES))}) (?:(\\S+) )?(\\S+)")
    lexical = [found for feature in weights if (found := pattern.fullmatch(feature))]
    words = keys_of(encoded(found[3] for found in lexical))
    templates = np.array(
        [_TEMPLATES.index(f[1]) + (_HISTORY.index(f[2]) if f[2] else 0) for f in lexical]
    )
    history = [
        [
            row("bias", f"i-1 tag {last}", f"i-2 tag {second}", f"i tag+i-2 tag {last} {second}")
            for second in _HISTORY
        ]
        for last in _HISTORY
    ]
    is_tag = np.arange(_PADDED_WIDTH) < len(TAGS)
    return {
        "keys": _mix_all(words, templates),
        # A missing feature is found at -1, and so gets the first row, of zeros.
        "weights": np.array([row(), *(row(found[0]) for found in lexical)], np.int32),
        "history": np.where(is_tag, history, -(10**7)).astype(np.int32),
        "sure_words": keys_of(encoded(tag_of_word)),
        "sure_tags": np.array([*(columns[tag] for tag in tag_of_word.values()), -1], np.int8),
    }


class _Clues(NamedTuple):
    """What the tagger's features need of each form."""

    sure: np.ndarray  # the tag that it always has, or -1
    rows: np.ndarray  # of weights, under each template
    words: np.ndarray  # the key of the word that the tagger sees


class Tagger:
    """Tags every token of a batch, as places in TAGS."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.features, self.sure_words = index_of(arrays["keys"]), index_of(arrays["sure_words"])
        self._padding = self._rows(_feature_keys(_PADDING, _PADDING, _STAND_INS)[0])

    def tag(self, tokens: Tokens) -> np.ndarray:
        clues = tokens.by_form(self._clues)
        weights, history = self.arrays["weights"], self.arrays["history"]
        return _tag(tokens.sentences, clues, self._padding, self.features, weights, history)

    def _clues(self, forms: Forms) -> _Clues:
        sure = self.arrays["sure_tags"][self.sure_words.find(keys_of(forms.spelt))]
        keys, words = _feature_keys(forms.spelt, forms.lower, _STAND_INS)
        return _Clues(sure, self._rows(keys), words)

    def _rows(self, keys: np.ndarray) -> np.ndarray:
        return self.features.find(keys.ravel()).reshape(keys.shape)


@kernel
def _mix_all(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.array([mix(keys[place], others[place]) for place in range(len(keys))])


@kernel
def _feature_keys(forms: Ragged, lower: Ragged, stand_ins: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """Each form's key under every template, and as a word."""
    count = len(forms.offsets) - 1
    keys, words = np.empty((count, _TAG_AND_WORD), np.uint64), np.empty(count, np.uint64)
    for form in range(count):
        text = forms.values[forms.offsets[form] : forms.offsets[form + 1]]
        keys[form, _SUFFIX] = mix(_suffix_key(text), _SUFFIX)
        width = 1 if text[0] < 0x80 else 2 if text[0] < 0xE0 else 3 if text[0] < 0xF0 else 4
        keys[form, _INITIAL] = mix(key_of(text, 0, width), _INITIAL)
        stand_in = _stand_in(text)
        source, row = (lower, form) if stand_in < 0 else (stand_ins, stand_in)
        seen = source.values[source.offsets[row] : source.offsets[row + 1]]
        words[form] = key_of(seen, 0, len(seen))
        suffix = _suffix_key(seen)
        for template in range(_WORD, _TAG_AND_WORD):
            is_suffix = template in (_LAST_SUFFIX, _NEXT_SUFFIX)
            keys[form, template] = mix(suffix if is_suffix else words[form], template)
    return keys, words


@helper
def _stand_in(text: np.ndarray) -> int:
    digits = 0
    for byte in text:
        digits += 0x30 <= byte <= 0x39
    if digits == len(text) == 4:
        return _YEAR
    return _DIGITS if 0x30 <= text[0] <= 0x39 else -1


@helper
def _suffix_key(text: np.ndarray) -> np.uint64:
    """The key of a word's last three characters."""
    start = len(text)
    characters = 0
    while start > 0 and characters < 3:
        start -= 1
        characters += text[start] & 0xC0 != 0x80
    return key_of(text, start, len(text))


@kernel
def _tag(
    sentences: Ragged,
    clues: _Clues,
    padding: np.ndarray,
    features: HashIndex,
    weights: np.ndarray,
    history: np.ndarray,
) -> np.ndarray:
    """Greedily, left to right: the tag whose weights over the token's features sum highest."""
    offsets, forms = sentences
    sure, rows, words = clues
    tags = np.empty(len(forms), np.int32)
    active = np.empty(_FEATURES, np.uint32)
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        last_tag, second_tag = _START, _START2
        for place in range(start, end):
            form = forms[place]
            tag = sure[form]
            if tag < 0:
                for template in range(_TAG_AND_WORD):
                    at = place + _DISTANCES[template]
                    if start <= at < end:
                        active[template] = 1 + rows[forms[at], template]
                    else:
                        beyond = at - start if at < start else at - end
                        active[template] = 1 + padding[2 + beyond, template]
                key = mix(words[form], _TAG_AND_WORD + last_tag)
                active[_TAG_AND_WORD] = 1 + place_of(features, key)
                highest = np.int32(-(2**31))
                for column in range(_PADDED_WIDTH):
                    score = history[last_tag, second_tag, column]
                    for feature in range(_FEATURES):
                        score = np.int32(score + weights[active[feature], column])
                    # With the column in the low bits, a tie goes to the later tag, as in NLTK.
                    highest = max(highest, np.int32(64 * score + column))
                tag = highest & 63
            tags[place] = tag
            last_tag, second_tag = tag, last_tag
    return tags
