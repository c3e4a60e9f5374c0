"""Spells out the symbols that carry meaning, and cuts identifiers and model numbers into parts.

Like the rules for tokens, none of these looks past a space. `en-2` was trained on their output,
so they must not change.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text.arrays import Ragged, encoded, to_arrow
from stslib.text.splitting import normalised, split_tokens

_CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds", "¥": "yen", "₹": "rupees"}
_MONEY = f"[{''.join(_CURRENCIES)}]"
# In groups: a text that matches the first pattern goes through the group's replacements.
_RESPELLINGS = {
    r"[-−–][$€£.]?\d|\b[A-F]-\W*$": [
        (r"(^|[\s(\[=<>:])[-−–]([$€£.]?\d)", r"\1 minus \2"),
        (r"(^|\s)([A-F])-([.,]?\s*)$", r"\1\2 minus \3"),
    ],
    _MONEY: [
        (rf"({_MONEY}[\d.,]+)[kK]\b", r"\1 thousand"),
        (rf"({_MONEY}[\d.,]+)(m|M|mn)\b", r"\1 million"),
        (rf"({_MONEY}[\d.,]+)(b|B|bn)\b", r"\1 billion"),
        *((rf"[{sign}]", f" {name} ") for sign, name in _CURRENCIES.items()),
    ],
    r"[<>=≤≥]": [
        (r"</?[a-zA-Z]+/?>", " "),  # markup
        (r"[-=]>", " to "),
        (r"!=|<>", " not equals "),
        (r">=|≥", " at least "),
        (r"<=|≤", " at most "),
        (r">+", " greater than "),
        (r"<+", " less than "),
        (r"=+", " equals "),
    ],
    r"[+#%&°]": [
        (r"\+", " plus "),
        (r"(\pL)#", r"\1 sharp "),
        ("%", " percent "),
        ("&(amp;)?", " and "),
        ("°", " degrees "),
    ],
    # A name such as McCoy or YouTube has one hump and a capital, and stays whole.
    r"\b[a-z]{2,}[A-Z]|[a-z][A-Z][a-z]+[A-Z]": [
        (r"([a-z])([A-Z])", r"\1 \2"),
        (r"([A-Z])([A-Z][a-z])", r"\1 \2"),
    ],
    r"\d\pL|\pL\d|(^|\s)\.\d": [
        (r"(\d)(\pL)", r"\1 \2"),
        (r"(\pL)(\d)", r"\1 \2"),
        (r"(^|\s)\.(\d)", r"\1 0.\2"),
    ],
}
# Arrow compiles a pattern at each call, and \pL, any letter, takes it milliseconds.
_LETTER = r"\pL"
_MAY_BE_RESPELT = "|".join(_RESPELLINGS).replace(_LETTER, r"[A-Za-z[:^ascii:]]")
_PLAIN_PUNCTUATION = to_arrow(encoded(".,;:!?'\"`()[]{}-_‐‑–—«»¿¡·•、。"))


def split_with_symbols(texts: pa.Array) -> tuple[np.ndarray, Ragged, np.ndarray]:
    """Splits as `split_tokens` does, but a symbol that is not punctuation counts as a word."""
    texts = normalised(texts, first=[("≠", "!=")])  # or its stroke would be dropped
    if (is_unusual := pc.match_substring_regex(texts, _MAY_BE_RESPELT)).true_count:
        texts = pc.replace_with_mask(texts, is_unusual, _respelt(texts.filter(is_unusual)))
    offsets, spelt, is_word = split_tokens(texts)
    marks = np.flatnonzero(~is_word)
    is_word[marks] = ~np.asarray(pc.is_in(to_arrow(spelt.take(marks)), _PLAIN_PUNCTUATION))
    return offsets, spelt, is_word


def _respelt(texts: pa.Array) -> pa.Array:
    characters = set("".join(texts.to_pylist()))
    letter = f"[A-Za-z{''.join(filter(str.isalpha, characters))}]"  # all that \pL could match here
    for pattern, replacements in _RESPELLINGS.items():
        matches = pc.match_substring_regex(texts, pattern.replace(_LETTER, letter))
        if matches.true_count:
            some = texts.filter(matches)
            for old, new in replacements:
                some = pc.replace_substring_regex(some, old.replace(_LETTER, letter), new)
            texts = pc.replace_with_mask(texts, matches, some)
    return texts
