"""What makes a text junk, or a pair's side cut short."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text.makeup import makeup
from stslib.text.patterns import counted, has, is_not_ascii, may_be_asian
from stslib.text.pieces import UNSPACED
from stslib.text.wording import begins_with, overlap

_TAGS = "a|b|br|div|em|font|h[1-6]|hr|i|img|li|p|script|span|strong|style|table|td|tr|u|ul"
_MARKUP = (
    rf"(?i)</\w+>|<({_TAGS})/?>|<\w+(\s+[\w-]+=[^<>]*|\s*/)>|<!--|&([a-z]{{2,6}}|#x?[0-9a-f]+);"
    r"|\{\{.*\}\}|\[\[.*\]\]|\[/[a-z]+\]"
)
_ADDRESS = (
    r"(?i)\b(https?|ftp)://\S|\bwww\.\S+\.[a-z]|[a-z0-9]\.[a-z]{2,}/[a-z0-9?#~]"  # a host's path
    r"|^\s*\S*[a-z0-9]\.(com|org|net|edu|gov|io|[a-z]{2,}\.[a-z]{2})/?\s*$"  # nothing but a host
    r"|[\w.-]+[/\\][\w.-]+[/\\][\w.-]*[a-z]\.[a-z]{1,4}\b|(^|\s)([a-z]:\\|~?/[a-z]+/)\w"  # a file
)
# What a wrong encoding leaves: UTF-8 read as Windows-1252, or marks in place of letters.
_TAIL = r"[\x{80}-\x{bf}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_GARBLED = rf"\x{{fffd}}|[ÃÂÄÅÐÑØÙ]{_TAIL}|â€|[à-ï]{_TAIL}{{2}}[à-ï]{_TAIL}"
_LEAST_LETTERS = 0.5  # of the characters other than spaces
_FEWEST_REPEATED, _MOST_DISTINCT = 5, 0.4  # words, and the share of them that differ
_LONG_RUN = 8  # of one letter, ! or ?
_WITHOUT_STOPS = r"[\p{Thai}\p{Lao}]"
_FINISHED = r"[^.][.!?。！？।؟][\"'”’»«“)\]」』\s]*$"
_LAST_WORD = re.compile(r"(?<!\S)\S*[^\W\d]")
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
_CUT, _BARELY_CUT = 0.8, 1.1  # of the other side's length
# A translation's median weight over its English's, in multi-1's training text. Others count as 1.
_WORDINESS = {"de": 1.17, "es": 1.12, "fr": 1.19, "it": 1.14, "ja": 0.87, "ko": 0.96, "nl": 1.12}
_WORDINESS |= {"pl": 1.05, "pt": 1.09, "ru": 1.04, "zh": 0.92}
_PADDING = 8  # letters added to both sides, or "No." would fit nothing


class _Ending(NamedTuple):
    texts: pa.Array
    weight: np.ndarray
    is_finished: np.ndarray
    is_broken: np.ndarray


def junk(texts: pa.Array) -> pa.Array:
    """The first of markup, url, garbled, few-letters and repetition that a text has, or null."""
    texts = texts.fill_null("")
    found = makeup(texts)
    kinds = {
        "markup": has(texts, _MARKUP, found.has_bracket),
        "url": has(texts, _ADDRESS, found.has_path),
        "garbled": is_garbled(texts),
        "few-letters": found.letters < np.maximum(_LEAST_LETTERS * found.visible, 1),
        "repetition": (found.longest_run >= _LONG_RUN)
        | ((found.words >= _FEWEST_REPEATED) & (found.distinct <= _MOST_DISTINCT * found.words)),
    }
    places = np.select(list(kinds.values()), range(len(kinds)), len(kinds))
    return pa.array([*kinds, None], pa.string()).take(places)


def is_garbled(texts: pa.Array) -> np.ndarray:
    return has(texts, _GARBLED, is_not_ascii(texts))


def length_ratio(a: pa.Array, b: pa.Array) -> pa.Array:
    """The longer over the shorter."""
    one, other = _weight(a) + _PADDING, _weight(b) + _PADDING
    return pa.array(np.maximum(one, other) / np.minimum(one, other))


def is_truncated(a: pa.Array, b: pa.Array) -> np.ndarray:
    """Whether one side is the other's beginning, or stops short where the other does not."""
    a, b = a.fill_null(""), b.fill_null("")
    one, other = (_Ending(texts, _weight(texts), *endings(texts)) for texts in (a, b))
    is_start = begins_with(a, b)
    return np.asarray(_stops_short(one, other, is_start) | _stops_short(other, one, is_start))


def endings(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Whether each is finished, and whether it is broken off."""
    has_no_stops = has(texts, _WITHOUT_STOPS, may_be_asian(texts))
    return has(texts, _FINISHED) | has_no_stops, has(texts, _BROKEN_OFF)


def translated_lengths(a: pa.Array, b: pa.Array, languages: Sequence[str]) -> list[np.ndarray]:
    """The lengths of both sides as they would be in English."""
    sides = zip((a, b), languages, strict=True)
    return [_weight(texts) / _WORDINESS.get(code, 1) + _PADDING for texts, code in sides]


def _stops_short(own: _Ending, other: _Ending, is_start: np.ndarray) -> np.ndarray:
    share = own.weight / np.maximum(other.weight, 1)
    # What begins in lower case, as a gloss or a post may, never set out to be a sentence.
    may_be_cut = ~has(own.texts, r"^\s*\p{Ll}") & (share < _CUT)
    is_start = is_start & np.where(own.is_finished, may_be_cut, share < 1)
    is_broken = own.is_broken & ~other.is_broken & (share < _BARELY_CUT)
    is_unfinished = may_be_cut & ~own.is_finished & other.is_finished
    # A title has no full stop either, but it has the word that the sentence ends in.
    if len(rows := np.flatnonzero(is_unfinished)):
        lasts = [_LAST_WORD.findall(text)[-1:] for text in other.texts.take(rows).to_pylist()]
        words = pa.array(map("".join, lasts), pa.large_string())
        is_unfinished[rows] = np.asarray(overlap(words, own.texts.take(rows))) == 0
    return np.asarray(is_start | is_broken | is_unfinished)


def unspaced_words(texts: pa.Array) -> np.ndarray:
    """Roughly, the words of Chinese and Japanese beyond one for each run of them."""
    words = np.zeros(len(texts), np.int64)
    if (rows := np.flatnonzero(has(texts, f"[{UNSPACED}]{{2}}", may_be_asian(texts)))).size:
        some = texts.take(rows)
        estimate = (
            counted(some, r"\p{Han}") / 1.5 + counted(some, r"[\p{Hiragana}\p{Katakana}]") / 2
        )
        words[rows] = np.maximum(np.rint(estimate) - counted(some, rf"\S*[{UNSPACED}]\S*"), 0)
    return words


def _weight(texts: pa.Array) -> np.ndarray:
    texts = texts.fill_null("")
    weights = _length(texts).astype(float)
    if (rows := np.flatnonzero(may_be_asian(texts))).size:
        some = texts.take(rows)
        weights[rows] += sum((n - 1) * counted(some, script) for script, n in _DENSE.items())
    return weights


def _length(texts: pa.Array) -> np.ndarray:
    return np.asarray(pc.utf8_length(texts))
