"""What makes a text junk, or a pair's side cut short."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text.pieces import UNSPACED
from stslib.text.wording import begins_with, overlap

_TAGS = "a|b|br|div|em|font|h[1-6]|hr|i|img|li|p|script|span|strong|style|table|td|tr|u|ul"
_MARKUP = (
    rf"(?i)</\w+>|<({_TAGS})/?>|<\w+(\s+[\w-]+=[^<>]*|\s*/)>|<!--|&([a-z]{{2,6}}|#x?[0-9a-f]+);"
    r"|\{\{.*\}\}|\[\[.*\]\]|\[/[a-z]+\]"
)
_URL = r"(?i)\b(https?|ftp)://\S|\bwww\.\S+\.\pL"
_GARBLED = r"\x{fffd}|[ÃÂ][\x{80}-\x{bf}]|â€"  # what a wrong encoding leaves
_LEAST_LETTERS = 0.5  # of the characters other than spaces
_FEWEST_REPEATED, _MOST_DISTINCT = 5, 0.4  # words, and the share of them that differ
_LONG_RUN = "|".join(f"{letter}{{8}}" for letter in "abcdefghijklmnopqrstuvwxyz!") + r"|\?{8}"
_WITHOUT_STOPS = r"[\p{Thai}\p{Lao}]"
_FINISHED = r"[^.][.!?。！？।؟][\"'”’»«“)\]」』\s]*$"
_TRAILING_OFF = r"(\.\.\.|…|[,;(、，،\-–])\s*$"
# The short ones end sentences in other languages, so after them a full stop counts.
_DANGLING = r"(^|\s)((the|and|than|because|your|their|whose)\s*\.?|a|an|or|but|of|my|its)$"
_BROKEN_OFF = f"{_TRAILING_OFF}|{_DANGLING}"
# How many Latin letters say as much as one character of these scripts.
_DENSE = {
    r"\p{Han}": 3.2,
    r"[\p{Hiragana}\p{Katakana}]": 1.4,
    r"\p{Hangul}": 2.3,
    r"\p{Arabic}": 1.25,
}
_CUT, _BARELY_CUT, _MUCH_CUT = 0.92, 1.1, 0.75  # of the other side's length
# A translation's median weight over its English's, in multi-1's training text. Others count as 1.
_WORDINESS = {"de": 1.17, "es": 1.12, "fr": 1.19, "it": 1.14, "ja": 0.87, "ko": 0.96, "nl": 1.12}
_WORDINESS |= {"pl": 1.05, "pt": 1.09, "ru": 1.04, "zh": 0.92}
_PADDING = 8  # letters added to both sides, or "No." would fit nothing


def junk(texts: pa.Array) -> pa.Array:
    """The first of markup, url, garbled, few-letters and repetition that a text has, or null."""
    texts = texts.fill_null("")
    visible = _length(texts) - _counted(texts, r"\s")
    others = _counted(texts, r"[^\pL\pM\s]")
    kinds = {
        "markup": _has(texts, _MARKUP),
        "url": _has(texts, _URL),
        "garbled": _has(texts, _GARBLED),
        "few-letters": visible - others < np.maximum(_LEAST_LETTERS * visible, 1),
        "repetition": _has(texts, f"(?i){_LONG_RUN}") | _repeats_words(texts),
    }
    places = np.select(list(kinds.values()), range(len(kinds)), len(kinds))
    return pa.array([*kinds, None], pa.string()).take(places)


def length_ratio(a: pa.Array, b: pa.Array) -> pa.Array:
    """The longer over the shorter."""
    one, other = _weight(a) + _PADDING, _weight(b) + _PADDING
    return pa.array(np.maximum(one, other) / np.minimum(one, other))


def is_truncated(a: pa.Array, b: pa.Array) -> pa.Array:
    """One side is the other's beginning, or stops short where the other does not."""
    a, b = a.fill_null(""), b.fill_null("")
    return pa.array(begins_with(a, b) | _stops_short(a, b) | _stops_short(b, a))


def is_cut_translation(a: pa.Array, b: pa.Array, languages: Sequence[str]) -> pa.Array:
    """A translation is about as long as its source, so a side with no full stop has less excuse."""
    lengths = [
        _weight(texts) / _WORDINESS.get(code, 1) + _PADDING
        for texts, code in zip((a, b), languages, strict=True)
    ]
    ends = [_has(texts, _FINISHED) for texts in (a, b)]
    is_cut = np.asarray(is_truncated(a, b))
    for texts, own, other in ((a, 0, 1), (b, 1, 0)):
        expected = ends[other] & ~_has(texts, _WITHOUT_STOPS)
        least = np.where(expected, _BARELY_CUT, _MUCH_CUT) * lengths[other]
        is_cut = is_cut | (~ends[own] & (lengths[own] < least))
    return pa.array(is_cut)


def _stops_short(texts: pa.Array, others: pa.Array) -> np.ndarray:
    share = _weight(texts) / np.maximum(_weight(others), 1)
    is_broken = _has(texts, _BROKEN_OFF) & ~_has(others, _BROKEN_OFF) & (share < _BARELY_CUT)
    is_unfinished = ~_has(texts, _FINISHED) & _has(others, _FINISHED) & (share < _CUT)
    is_unfinished &= ~_has(texts, _WITHOUT_STOPS)
    # A title has no full stop either, but it has the word that the sentence ends in.
    rows = np.flatnonzero(is_unfinished)
    endings = pc.replace_substring_regex(others.take(rows), r"(?s)^.*\s(\S*\pL)", r"\1")
    is_unfinished[rows] = np.asarray(overlap(endings, texts.take(rows))) == 0
    return np.asarray(is_broken | is_unfinished)


def unspaced_words(texts: pa.Array) -> np.ndarray:
    """Roughly, the words of Chinese and Japanese beyond one for each run of them."""
    words = np.zeros(len(texts), np.int64)
    if (rows := np.flatnonzero(_has(texts, f"[{UNSPACED}]{{2}}"))).size:
        some = texts.take(rows)
        estimate = (
            _counted(some, r"\p{Han}") / 1.5 + _counted(some, r"[\p{Hiragana}\p{Katakana}]") / 2
        )
        words[rows] = np.maximum(np.rint(estimate) - _counted(some, rf"\S*[{UNSPACED}]\S*"), 0)
    return words


def _repeats_words(texts: pa.Array) -> np.ndarray:
    words = pc.utf8_split_whitespace(pc.utf8_lower(pc.utf8_trim_whitespace(texts)))
    counts, codes = np.asarray(pc.list_value_length(words)), words.flatten().dictionary_encode()
    keys = np.asarray(pc.list_parent_indices(words)) << 32 | np.asarray(codes.indices)
    distinct = np.bincount(np.unique(keys) >> 32, minlength=len(texts))
    return np.asarray((counts >= _FEWEST_REPEATED) & (distinct <= _MOST_DISTINCT * counts))


def _weight(texts: pa.Array) -> np.ndarray:
    texts = texts.fill_null("")
    weights = _length(texts).astype(float)
    if (rows := np.flatnonzero(pc.invert(pc.string_is_ascii(texts)))).size:
        for script, letters in _DENSE.items():
            weights[rows] += (letters - 1) * _counted(texts.take(rows), script)
    return weights


def _has(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def _counted(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.count_substring_regex(texts, pattern))


def _length(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.utf8_length(texts))
