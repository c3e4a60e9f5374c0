"""Recognises a sentence or a pair again in another data set, however it was respelt."""

import re


def sentence_key(text: str) -> str:
    """The text's letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", text.lower())


def pair_key(a: str, b: str) -> tuple[str, ...]:
    """The same for a pair and its mirror image."""
    return tuple(sorted((sentence_key(a), sentence_key(b))))
