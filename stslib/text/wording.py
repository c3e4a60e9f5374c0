"""What `filter` and `report` make of a text's wording. Both engines call these from SQL.

Neither engine's own SQL can normalise Unicode as the other does, and these are faster too.
"""

import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._kernels.jit import helper, kernel
from stslib.text.arrays import Ragged, from_arrow, span, to_arrow
from stslib.text.hashing import key_of, keys_of
from stslib.text.patterns import has, may_be_asian
from stslib.text.pieces import UNSPACED
from stslib.text.splitting import character

_SPACE, _PUNCTUATION, _CURRENCY, _SYMBOL, _LETTER, _DIGIT = range(6)
_BLANK, _COMMA, _PERIOD, _HYPHEN, _HASH, _PERCENT, _BANG, _EQUALS, _A, _F = b" ,.-#%!=af"
_DROPPED, _JOINING, _KEPT = range(3)
# With its voicing marks and variation selectors.
_CHARACTER = rf"[{UNSPACED}][\x{{3099}}\x{{309a}}\x{{fe00}}-\x{{fe0f}}\x{{e0100}}-\x{{e01ef}}]*"
_LONGEST_PERIOD = 100  # words, of a repeat
_CONTRACTIONS = {r"\b(ca ?n't|cannot)": "can not", r"\bwo ?n't": "will not", r"n't\b": " not"}
_CONTRACTIONS |= {r"\blet ?'s\b": "let us", r"'s\b": " is", r"'re\b": " are", r"'m\b": " am"}
_CONTRACTIONS |= {r"'ve\b": " have", r"'ll\b": " will", r"'d\b": " would"}
_ENDING = r"([a-z]{3})(ings?|ie[sd]|e[sd]?|l?y|s)\b"


def spelling(texts: pa.Array) -> pa.Array:
    """The same for "Don't go." and "do n't go", but not for "-5" and "5", or "1 5" and "15"."""
    return to_arrow(_worded(_lower(texts), _kinds(), False)).cast(pa.string())


def spaced_spelling(texts: pa.Array) -> pa.Array:
    """The texts' spelling, with one space between words."""
    return to_arrow(_worded(_lower(texts, True), _kinds(), True))


def word_count(texts: pa.Array) -> pa.Array:
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(texts))
    return pc.list_value_length(words).cast(pa.int64())


def overlap(a: pa.Array, b: pa.Array) -> pa.Array:
    """The distinct words that both sentences have, over those that either has.

    English contractions and endings make no other word. A Chinese or Japanese character is a word.
    """
    shares = _overlaps(_stems(a), _stems(b))
    return pa.Array.from_buffers(pa.float64(), len(a), [None, pa.py_buffer(shares)])


def begins_with(a: pa.Array, b: pa.Array) -> np.ndarray:
    """Whether one side's words are the first of the other's, and not all of them."""
    return _beginnings(*(_worded(_lower(side, True), _kinds(), True) for side in (a, b)))


def longest_repeat(texts: pa.Array) -> np.ndarray:
    """The bytes in the longest run of words that say again what was just said.

    One word counts only at the end.
    """
    return _longest_repeats(_worded(_lower(texts, True), _kinds(), True))


def text_keys(texts: pa.Array) -> pa.Array:
    return pa.array(_signed(keys_of(from_arrow(texts.fill_null("")))))


def pair_keys(a: pa.Array, b: pa.Array) -> pa.Array:
    """Half of a key is the same for a pair's copies and mirror images. Its last bit tells which."""
    one, other = (keys_of(_worded(_lower(side), _kinds(), False)) for side in (a, b))
    both = np.minimum(one, other) * np.uint64(0x9E3779B97F4A7C15) + np.maximum(one, other)
    return pa.array(_signed(both) * 2 + (one <= other))


def _stems(texts: pa.Array) -> Ragged:
    lower = to_arrow(_lower(texts, True))
    is_contracted = has(lower, "['’]|cannot")
    spelt_out = lower.filter(is_contracted)
    for short, whole in _CONTRACTIONS.items():
        spelt_out = pc.replace_substring_regex(spelt_out, short.replace("'", "['’]"), whole)
    lower = pc.replace_with_mask(lower, is_contracted, spelt_out)
    words = to_arrow(_worded(from_arrow(lower), _kinds(), True))
    return from_arrow(pc.replace_substring_regex(words, _ENDING, r"\1"))


def _signed(keys: np.ndarray) -> np.ndarray:
    """Never negative, in SQL's BIGINT, even when doubled."""
    return (keys >> np.uint64(2)).astype(np.int64)


def _lower(texts: pa.Array, is_spaced: bool = False) -> Ragged:
    texts = texts.cast(pa.large_string())
    texts = texts.fill_null("") if texts.null_count else texts
    is_unusual = pc.invert(pc.string_is_ascii(texts))
    lower = pc.ascii_lower(texts)
    if is_unusual.true_count:
        plain = pc.utf8_lower(pc.utf8_normalize(texts.filter(is_unusual), "NFD"))
        if is_spaced and may_be_asian(plain).any():
            plain = pc.replace_substring_regex(plain, _CHARACTER, r" \0 ")
        lower = pc.replace_with_mask(lower, is_unusual, plain)
    return from_arrow(lower)


@cache
def _kinds() -> np.ndarray:
    """The kind of each code point, as `character` looks it up."""
    by_category = {"Z": _SPACE, "P": _PUNCTUATION, "Sc": _CURRENCY, "S": _SYMBOL, "Nd": _DIGIT}
    categories = list(map(unicodedata.category, map(chr, range(0x10001))))
    kinds = {c: by_category.get(c, by_category.get(c[0], _LETTER)) for c in set(categories)}
    table = np.array(list(map(kinds.get, categories)), np.uint8)
    table[list(b"\t\n\v\f\r")] = _SPACE
    return table


@kernel
def _worded(texts: Ragged, kinds: np.ndarray, is_spaced: bool) -> Ragged:
    """Drops plain punctuation, and leaves one space between words, or only between numbers.

    Text that has nothing but punctuation stays as it is.
    """
    offsets, data = texts
    bounds = np.zeros_like(offsets)
    out = np.empty(len(data), np.uint8)
    count = 0
    for text in range(len(offsets) - 1):
        start, limit = offsets[text], offsets[text + 1]
        at = start
        before = _SPACE
        last_kept = _SPACE
        has_gap = False
        while at < limit:
            kind, end = character(data, at, kinds)
            fate = _DROPPED if kind == _SPACE else _KEPT
            if kind == _PUNCTUATION:
                fate = _fate(data, (start, at, end, limit), before, kinds)
            if fate == _KEPT:
                is_apart = (is_spaced and count > bounds[text]) or kind == last_kept == _DIGIT
                if has_gap and is_apart:
                    out[count] = _BLANK
                    count = count + 1
                for place in range(at, end):
                    out[count] = data[place]
                    count = count + 1
                last_kept = kind
            at = end
            before = kind
            has_gap = fate == _DROPPED
        if count == bounds[text]:
            for place in span(offsets, text):
                out[count] = data[place]
                count = count + 1
        bounds[text + 1] = count
    return Ragged(bounds, out[:count])


@helper
def _fate(data: np.ndarray, places: tuple[int, ...], before: int, kinds: np.ndarray) -> int:
    """What becomes of the punctuation mark from `at` to `end`, in the text from `start` on."""
    start, at, end, limit = places
    mark = data[at]
    (after, beyond) = character(data, end, kinds) if end < limit else (_SPACE, end)
    if before == after == _DIGIT:
        digits = 0
        while digits < 4 and end + digits < limit and kinds[data[end + digits]] == _DIGIT:
            digits += 1
        return _JOINING if mark == _COMMA and digits == 3 else _KEPT  # 1,000 is 1000
    if mark == _HYPHEN or (end - at == 3 and data[at + 1] == 0x80 and data[at + 2] == 0x93):  # or –
        leads = end < limit and (after == _CURRENCY or data[end] == _PERIOD) and beyond < limit
        is_sign = before < _LETTER and (
            after == _DIGIT or (leads and kinds[data[beyond]] == _DIGIT)
        )
        is_alone = at == start + 1 or (at > start + 1 and data[at - 2] == _BLANK)
        is_grade = is_alone and _A <= data[at - 1] <= _F and after < _CURRENCY
        return _KEPT if is_sign or is_grade else _DROPPED
    is_kept = (
        mark == _PERCENT
        or (mark == _PERIOD and after == _DIGIT and (before == _SPACE or data[at - 1] == _HYPHEN))
        or (mark == _HASH and before == _LETTER)
        or (mark == _BANG and end < limit and data[end] == _EQUALS)
    )
    return _KEPT if is_kept else _DROPPED


@kernel
def _beginnings(a: Ragged, b: Ragged) -> np.ndarray:
    found = np.zeros(len(a.offsets) - 1, np.bool_)
    for pair in range(len(found)):
        one = a.values[a.offsets[pair] : a.offsets[pair + 1]]
        other = b.values[b.offsets[pair] : b.offsets[pair + 1]]
        shorter, longer = (one, other) if len(one) < len(other) else (other, one)
        if len(shorter) < len(longer) and longer[len(shorter)] == _BLANK:
            found[pair] = (shorter == longer[: len(shorter)]).all()
    return found


@kernel
def _overlaps(a: Ragged, b: Ragged) -> np.ndarray:
    """A pair's words go into a small hash table, whose slots hold a key and the sides with it."""
    shares = np.zeros(len(a.offsets) - 1)
    for pair in range(len(shares)):
        size = a.offsets[pair + 1] - a.offsets[pair] + b.offsets[pair + 1] - b.offsets[pair] + 4
        slots = np.zeros(size, np.uint64)
        distinct = 0
        shared = 0
        for side, (offsets, data) in enumerate((a, b)):
            start = offsets[pair]
            own = np.uint64(1 + side)
            for end in range(offsets[pair], offsets[pair + 1] + 1):
                if end == offsets[pair + 1] or data[end] == _BLANK:
                    key, start = key_of(data, start, end) >> np.uint64(2), end + 1
                    slot = np.int64(key) % size
                    while slots[slot] and slots[slot] >> np.uint64(2) != key:
                        slot = (slot + 1) % size
                    if not slots[slot] & own:
                        distinct, shared = distinct + 1, shared + (slots[slot] > 0)
                    slots[slot] |= key << np.uint64(2) | own
        shares[pair] = shared / (distinct - shared)
    return shares


@kernel
def _longest_repeats(texts: Ragged) -> np.ndarray:
    offsets, data = texts
    found = np.zeros(len(offsets) - 1, np.int64)
    keys, ends = np.empty(len(data) + 1, np.uint64), np.empty(len(data) + 2, np.int64)
    for text in range(len(found)):
        count = 0
        ends[0] = offsets[text] - 1
        for end in range(offsets[text], offsets[text + 1] + 1):
            if end == offsets[text + 1] or data[end] == _BLANK:
                keys[count] = key_of(data, ends[count] + 1, end)
                ends[count + 1] = end
                count += 1
        for period in range(1, min(count // 2, _LONGEST_PERIOD) + 1):
            run = 0
            for word in range(period, count):
                run = run + 1 if keys[word] == keys[word - period] else 0
                if run >= max(period, 2) or (run >= period and word == count - 1):
                    found[text] = max(found[text], ends[word + 1] - ends[word + 1 - run] - run)
    return found
