"""What must be copied to the letter: paths, links, flags, calls, patterns and a few units.

In these, case and punctuation count, and one other letter is no typo.
"""

import re
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa

from stslib.text.patterns import has

_IN_CODE = (
    r"[A-Za-z']\(|://|\w/[\w.]+/|\\[A-Za-z]|\$[A-Za-z{]|%[A-Za-z]\b|[\].][*+]|</"
    r"|(^|\s)([.~]*/\.?\w|--?[A-Za-z]|[A-F]-(\s|$)|\d+['\"](\s|$))"
)
_UNIT = r"\d ?[mM][A-Za-z]{1,2}\b"  # milli, micro or mega
_BLOCK = r":\r?\n[ \t]"
_WORD = re.compile("[a-z]{4,}")
_LITERAL, _UNITS, _BLOCKS = (re.compile(each, re.ASCII) for each in (_IN_CODE, _UNIT, _BLOCK))


def have_other_literals(a: pa.Array, b: pa.Array) -> np.ndarray:
    """By pair of texts that are otherwise copies."""
    found = np.logical_or(*(has(side, f"{_IN_CODE}|{_UNIT}|{_BLOCK}") for side in (a, b)))
    pairs = zip(a.filter(found).to_pylist(), b.filter(found).to_pylist(), strict=True)
    found[found] = [any(other_literals(*pair)) for pair in pairs]
    return np.asarray(found)


def other_literals(a: str, b: str) -> tuple[list[str], list[str]]:
    """Those of each text that the other lacks. Spacing is free, but for the nesting of blocks."""
    for one, other in zip(_steps(a), _steps(b), strict=False):
        if one[0] == other[0] and one[1] != other[1]:
            return [one[0]], [other[0]]
    if "".join(a.split()) == "".join(b.split()):
        return [], []
    (ours, prose), (theirs, their_prose) = _parted(a), _parted(b)
    is_recased = prose != their_prose and prose.lower() == their_prose.lower()

    def spelt(literal: str) -> str:
        return _WORD.sub(_in_any_order, literal.lower() if is_recased else literal)

    own, other_own = ({spelt(each) for each in side} for side in (ours, theirs))
    return (
        [each for each in ours if spelt(each) not in other_own],
        [each for each in theirs if spelt(each) not in own],
    )


def _in_any_order(word: re.Match[str]) -> str:
    """Swapped or doubled letters are a typo even here."""
    return "".join(sorted(letter for letter, _ in groupby(word[0])))


def _parted(text: str) -> tuple[list[str], str]:
    """Its literals, and the letters of the rest."""
    literals = [unit.replace(" ", "") for unit in _UNITS.findall(text)]
    prose: list[str] = []
    for chunk in _UNITS.sub(" ", text).split():
        if _LITERAL.search(chunk):
            literals.append(chunk.rstrip(".,;:!?"))
        else:
            prose += filter(str.isalpha, chunk)
    return literals, "".join(prose)


def _steps(text: str) -> list[tuple[str, int]]:
    """Of code with indented blocks: each later line, and whether it steps in or out."""
    lines = [line for line in text.expandtabs().splitlines() if line.strip()]
    depths = (len(line) - len(line.lstrip()) for line in lines * bool(_BLOCKS.search(text)))
    steps = ((after > before) - (after < before) for before, after in pairwise(depths))
    return list(zip(map(str.strip, lines[1:]), steps, strict=False))
