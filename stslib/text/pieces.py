"""Cuts text in any language into words, and rare words into pieces, with no language flag.

A piece that goes on with a word is spelt with a hyphen before it. `multi-1` was trained on this
output, so it must not change.
"""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.text.arrays import Ragged, decoded, from_arrow

WORD_START = "▁"
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"  # Chinese and Japanese
_END = "\n"
_TEXTS_AT_ONCE = 256  # the library needs a hundred times their size
_DIGITS = [(chr(zero + n), str(n)) for zero in (0x660, 0x6F0, 0x966) for n in range(10)]
_RESPELLINGS = [
    # Invisible characters, and the vowel signs that written Arabic mostly leaves out.
    (r"[\p{Cf}\ufe00-\ufe0f\u0640\u064b-\u0652]", ""),
    (r"(?<=i)\u0307", ""),  # what lower case makes of Turkish İ
    (r"[’ʼ]", "'"),
    (r"\bcan(?=not\b)|\bca(?=n't)", "can "),
    (r"\bwo(?=n't)", "will"),
    (r"n't\b", " not"),
    # 1,000 is 1.000 and 3,5 is 3.5, since nothing says which language a number is in.
    (r"(?<=[0-9])(?<!\b0)[.,](?=[0-9]{3}(?![0-9]))", ""),
    (r"(?<=[0-9]),(?=[0-9])", "."),
    (r"(?<![\w)])[-–](?=[0-9])", "−"),
]
_TOKEN = rf"[{UNSPACED}]+|[\p{{L}}\p{{M}}&&[^{UNSPACED}]]+|[0-9]+(?:\.[0-9]+)?|{_END}|\S"
_PLAIN_PUNCTUATION = r"^[^\PP%#&@/]$|^[`|]$"


def piece_tokenizer(pieces: list[tuple[str, float]]) -> Any:
    """Takes pieces with their log-probabilities. What has none, such as a number, stays whole."""
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

    tokenizer = Tokenizer(models.Unigram([("<unknown>", 0.0), *pieces], 0, False))
    respellings = (normalizers.Replace(Regex(old), new) for old, new in _RESPELLINGS)
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.NFKC(), normalizers.Lowercase(), *respellings]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_TOKEN), "removed", invert=True),
            pre_tokenizers.Metaspace(WORD_START),
        ]
    )
    return tokenizer


def spelt_out(pieces: pa.Array) -> pa.Array:
    """The pieces as the word table spells them."""
    goes_on = rf"^([^\PL{UNSPACED}]|\pM)"
    return pc.utf8_ltrim(pc.replace_substring_regex(pieces, goes_on, r"-\1"), WORD_START)


class PieceSplitter:
    """Does what `split_tokens` does."""

    def __init__(self, pieces: Ragged, scores: np.ndarray) -> None:
        self._pieces = pieces
        self._scores = scores

    def __call__(self, texts: pa.Array) -> tuple[np.ndarray, Ragged, np.ndarray]:
        spelt = spelt_out(self.cut(texts))
        spelt = spelt.filter(pc.greater(pc.binary_length(spelt), 0))
        is_end = pc.equal(spelt, _END)
        ends = np.flatnonzero(is_end)
        spelt = spelt.filter(pc.invert(is_end))
        is_word = ~np.asarray(pc.match_substring_regex(spelt, _PLAIN_PUNCTUATION))
        return np.append(0, ends - np.arange(len(ends))), from_arrow(spelt), is_word

    def cut(self, texts: pa.Array) -> pa.Array:
        """The pieces of all texts, with _END after each. A batch would start a pool of threads."""
        lines = pc.replace_substring(texts, _END, " ").to_pylist()
        pieces = []
        for start in range(0, len(lines), _TEXTS_AT_ONCE):
            joined = _END.join([*lines[start : start + _TEXTS_AT_ONCE], ""])
            for digit, western in _DIGITS:
                joined = joined.replace(digit, western)
            pieces.append(pa.array(self._tokenizer.encode(joined).tokens, pa.large_string()))
        return pa.chunked_array(pieces, pa.large_string()).combine_chunks()

    @cached_property
    def _tokenizer(self) -> Any:
        return piece_tokenizer(list(zip(decoded(self._pieces), self._scores.tolist(), strict=True)))
