"""Tells what a column holds from its values: sentences, single words, or something else."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

NUMBER = r"^\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*$"  # for Python and for SQL
_JUDGED = 500  # characters of a value
_SERIALISED = re.compile(
    r"""[\[{(]\s*([\d\s.,eE+-]*|(['"\[{(]|-?[\d.]+,|[A-Z]+ \().*)[\]})]""", re.DOTALL
)
_PENN = r"CC|CD|DT|EX|IN|JJ[RS]?|MD|NNP?S?|POS|PRP\$?|RB[RS]?|RP|TO|VB[DGNPZ]?|W(DT|P|RB)"
_UNIVERSAL = "ADJ|ADP|ADV|AUX|[CS]CONJ|DET|NOUN|NUM|PART|PRON|PROPN|PUNCT|VERB"
_TAG = re.compile(rf"O|[BIES]-\w+|{_PENN}|{_UNIVERSAL}|\S+[/_|][A-Z]\S*|\w+=\S+")
_IN_IDS = re.compile(r"[\d_/:@=\\]")
_UNSPACED = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff]{3}")  # Thai to Chinese
_SHORTEST_REPEATING = 6  # rows


class Kind(Enum):
    PROSE = auto()
    WORDS = auto()
    LISTS = auto()  # of either
    OTHER = auto()  # numbers, ids, tags, serialised lists


def is_number(cell: Any) -> bool:
    return bool(re.match(NUMBER, str(cell)))


def is_serialised(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SERIALISED.fullmatch(cell.strip()))


def filled(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells if cell is not None and cell != [] and str(cell).strip()]


def kind_of(cells: Sequence[Any]) -> Kind:
    kinds = list(map(_kind_of_value, filled(cells)))
    prose, words, lists = (kinds.count(kind) for kind in (Kind.PROSE, Kind.WORDS, Kind.LISTS))
    if prose + words + lists <= len(kinds) / 2:
        return Kind.OTHER
    return Kind.LISTS if lists else Kind.PROSE if prose > 0.3 * len(kinds) else Kind.WORDS


def is_topic(cells: Sequence[Any], most_words: int) -> bool:
    """A few short names, each given to many rows."""
    texts = [str(cell).strip() for cell in filled(cells)]
    names = set(texts)
    is_repeating = len(texts) >= max(_SHORTEST_REPEATING, 3 * len(names))
    return is_repeating and all(
        len(name.split()) <= most_words and name[-1] not in ".?!。？！" for name in names
    )


def is_label(cells: Sequence[Any]) -> bool:
    """Numbers that are neither a count of the rows nor ids."""
    texts = [str(cell).strip() for cell in filled(cells)]
    if not texts or not all(map(is_number, texts)):
        return False
    if not all(map(str.isdigit, texts)):
        return True
    numbers = list(map(int, texts))
    is_id = numbers == sorted(numbers) or max(numbers) > 100
    return not (is_id and len(set(numbers)) == len(numbers))


def _kind_of_value(cell: Any) -> Kind:
    if isinstance(cell, list):
        # Single words in a list are a sentence's tokens, or tags.
        return Kind.LISTS if kind_of([str(item) for item in cell[:9]]) is Kind.PROSE else Kind.OTHER
    if not isinstance(cell, str) or is_serialised(cell):
        return Kind.OTHER
    if _UNSPACED.search(cell := cell[:_JUDGED]):
        return Kind.PROSE
    tokens = [token for token in cell.split() if re.search(r"\w", token)]
    words = [token for token in tokens if not _IN_IDS.search(token)]
    if len(tokens) < 2:
        return Kind.WORDS if words else Kind.OTHER
    is_tagged = sum(bool(_TAG.fullmatch(token)) for token in tokens) > 0.7 * len(tokens)
    return Kind.PROSE if len(words) >= max(2, len(tokens) / 3) and not is_tagged else Kind.OTHER
