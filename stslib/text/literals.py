"""What must be copied to the letter: paths, links, flags, calls, patterns, codes and blocks."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa

from stslib.text.patterns import has

Sides = tuple[list[str], list[str]]

_FLAG = r"--?[A-Za-z]"
_IN_CODE = (
    r"[A-Za-z']\(|://|\w/[\w.]+/|\\[A-Za-z]|\$[A-Za-z{#@]|%[A-Za-z]\b|[\].][*+]|</"
    r"|[A-Za-z]\d|\d[A-Za-z]\b|\d! ?[^A-Z !]|\(\W?[\d,]+\.\d\d\)"
    rf"|(^|\s)([.~]*/\.?\w|{_FLAG}|[A-Z]{{1,2}}[-+][.,;?]?(\s|$)|\d+['\"](\s|$))"
)
_CASED = r"\d ?[mM][A-Za-z]{1,2}\b|\b[A-Z][A-Za-z]\b"  # mW is not MW, and CO is not Co
_LONGEST_CASED = 3  # letters. Where a longer word has other case, that says nothing
_AROUND = "\"'`“”‘’*.,;:?"  # what quoting it in prose may add
_BLOCK = r":\r?\n[ \t]"
_NAME = re.compile(r"(?!-)[^/]*[A-Za-z]{3}[^/]*")  # as "getSession()" is, but no flag or path
_LITERAL, _CASE, _BLOCKS = (re.compile(each, re.ASCII) for each in (_IN_CODE, _CASED, _BLOCK))


def have_literals(texts: pa.Array) -> np.ndarray:
    return has(texts, f"{_IN_CODE}|{_CASED}")


def other_literals(a: pa.Array, b: pa.Array, rows: np.ndarray) -> Iterator[tuple[int, Sides]]:
    """Each of these pairs whose literals differ, with those."""
    a, b = a.take(rows), b.take(rows)
    has_any = has(a, f"{_IN_CODE}|{_BLOCK}") | has(b, _IN_CODE) | has(b, _CASED, has(a, _CASED))
    for row, one, other in zip(rows[has_any], a.filter(has_any), b.filter(has_any), strict=True):
        if any(sides := _differing(one.as_py(), other.as_py())):
            yield row, sides


def is_respelt(ours: list[str], theirs: list[str]) -> bool:
    """Whether one of the literals that differ stands opposite in other case or punctuation."""
    letters = partial(re.sub, r"\W", "")
    opposite = {letters(each.lower()): each.strip(_AROUND) for each in theirs}
    return any(opposite.get(letters(each.lower()), each) != each for each in ours)


def _differing(a: str, b: str) -> Sides:
    """The literals of each text that the other lacks. Spacing is free, but for nested blocks."""
    for one, other in zip(_steps(a), _steps(b), strict=False):
        if one[0] == other[0] and one[1] != other[1]:
            return [one[0]], [other[0]]
    if "".join(a.split()) == "".join(b.split()):
        return [], []
    ours, theirs = (set(text.split()[1:]) for text in (a, b))
    recased = {word for word in _recased(ours, theirs) if not _LITERAL.search(word)}
    is_shouted = any(text.isupper() or text.istitle() for text in (a, b))
    ignores_case = bool(recased) and (is_shouted or a.lower() == b.lower())
    lacked = _lacked(a, b, ignores_case), _lacked(b, a, ignores_case)
    is_recased_whole = a.lower() == b.lower() and a.split()[0] != b.split()[0]
    if is_recased_whole and lacked[0] and all(map(_NAME.fullmatch, lacked[0])):
        return [], []
    if any(lacked) or is_shouted or any(len(word) > _LONGEST_CASED for word in recased):
        return lacked
    ours, theirs = ({each.replace(" ", "") for each in _CASE.findall(text)} for text in (a, b))
    both = _recased(ours, theirs)
    in_a, in_b = (sorted(e for e in side if e.lower() in both) for side in (ours, theirs))
    return in_a, in_b


def _recased(ours: set[str], theirs: set[str]) -> set[str]:
    """The words that each side has in a case of its own, in lower case."""
    return {word.lower() for word in ours - theirs} & {word.lower() for word in theirs - ours}


def _lacked(text: str, other: str, is_recased: bool) -> list[str]:
    def spelt(chunk: str) -> str:
        """Swapped or doubled letters are a typo even here."""
        chunk = chunk.lower() if is_recased or chunk[:1].isdigit() else chunk
        return re.sub("[a-z]{4,}", lambda m: "".join(sorted(k for k, _ in groupby(m[0]))), chunk)

    theirs = set(other.split())
    unshared = (chunk for chunk in dict.fromkeys(text.split()) if chunk not in theirs)
    if not (literals := [c.rstrip(".,;:?") for c in unshared if _LITERAL.search(f"{c} ")]):
        return []
    chunks = [spelt(chunk.rstrip(".,;:?")) for chunk in other.split()]
    joined = {"".join(chunks[n : n + count]) for n in range(len(chunks)) for count in (1, 2, 3)}
    return [each for each in literals if spelt(each) not in joined]


def _steps(text: str) -> list[tuple[str, int]]:
    """Each later line of code with indented blocks, and whether it steps in or out."""
    if not _BLOCKS.search(text):
        return []
    lines = [line for line in text.expandtabs().splitlines() if line.strip()]
    depths = (len(line) - len(line.lstrip()) for line in lines)
    steps = ((after > before) - (after < before) for before, after in pairwise(depths))
    return list(zip(map(str.strip, lines[1:]), steps, strict=True))
