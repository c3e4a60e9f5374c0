"""Tells which columns hold the sentences and the label, and mends awkward names."""

import re
import shlex
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

from stslib._errors import StsError

PAIR = ("sentence1", "sentence2")  # the names of sentences that have none
LONGEST_NAME = 12  # words
_NUMBERED = ("sentence", "question", "text", "sent", "string", "s", "q", "phrase")
_CERTAIN = [
    *((stem + one, stem + two) for stem in _NUMBERED for one, two in ("12", "ab")),
    ("1string", "2string"),
    ("premise", "hypothesis"),
]
_LIKELY = [
    tuple(pair.split("/"))
    for pair in "a/b left/right first/second source/target src/tgt src/trg original/paraphrase "
    "phrase/paraphrase text/paraphrase sentence/paraphrase reference/paraphrase "
    "reference/translation reference/hypothesis reference/candidate word1/word2".split()
]
_LABELS = (
    "relatednessscore goldscore goldlabel gold label labels isduplicate isparaphrase quality "
    "noisylabel similarityscore similarity score sim rating".split()
)
NUMBER = r"^\s*[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*$"  # for Python and for Spark
_CORPORA = {
    "MRPC": {"quality", "1string"},
    "Quora": {"qid1", "question1"},
    "SICK": {"sentencea", "relatednessscore"},
    "GLUE STS-B": {"oldindex", "sentence1"},
    "PAWS": {"id", "sentence1", "noisylabel"},
}


def plain(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def is_number(cell: Any) -> bool:
    return bool(re.match(NUMBER, str(cell)))


def corpus_named_by(names: Sequence[str]) -> list[str]:
    found = set(map(plain, names))
    if list(map(plain, names)) == ["id", "sentence1", "sentence2", "label"]:
        return ["PAWS layout"]
    return [f"{corpus} layout" for corpus, needed in _CORPORA.items() if needed <= found][:1]


def names_sentences(cells: Sequence[str], a: str | None, b: str | None) -> bool:
    """Whether this row is surely a header."""
    found = set(map(plain, cells))
    named = [(plain(a), plain(b))] if a and b and not (a.isdigit() or b.isdigit()) else []
    is_short = all(len(cell.split()) <= LONGEST_NAME for cell in cells)
    return is_short and any(set(pair) <= found for pair in [*named, *_CERTAIN, *_LIKELY])


def find_column(wanted: str, names: Sequence[str], source: str) -> str:
    """By name, in any case; or by number, from 1."""
    for matches in (
        [n for n in names if n == wanted],
        [n for n in names if plain(n) == plain(wanted)],
    ):
        if len(matches) == 1:
            return matches[0]
    if wanted.isdigit() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise StsError(
        f"{source} has no column {wanted}. Choose from: {', '.join(names)}.{_header_hint(names)}"
    )


def sentence_columns(
    sample: Mapping[str, Sequence[Any]], a: str | None, b: str | None, source: str
) -> tuple[str, str]:
    """`sample` has each column's first values."""
    names = list(sample)
    if a and b:
        return find_column(a, names, source), find_column(b, names, source)
    by_plain = {plain(name): name for name in reversed(names)}
    own = [name for name in names if not name.startswith("sts_")]
    texts = [name for name in own if _share(sample[name], lambda cell: not is_number(cell)) > 0.5]
    prose = [name for name in texts if _share(sample[name], lambda cell: " " in cell.strip()) > 0.3]
    certain, likely = (
        [(by_plain[one], by_plain[two]) for one, two in known if {one, two} <= by_plain.keys()]
        for known in (_CERTAIN, _LIKELY)
    )
    # A column called "source" may hold a language's name, and "s1" an id.
    with_prose = [pair for pair in certain if set(pair) & set(prose)]
    certain = with_prose if with_prose or len(prose) > 1 else certain
    likely = [pair for pair in likely if set(pair) & set(prose) or len(prose) < 2]
    if len(named := certain or likely) == 1:
        return named[0]
    for candidates in (prose, texts, own):
        if len(candidates) == 2 and not named:
            return candidates[0], candidates[1]
    if len(own) < 2:
        raise one_column(source)
    example = next(found for found in (prose, texts, own) if len(found) > 1)
    raise StsError(
        f"cannot tell which columns of {source} hold the sentences ({', '.join(names)}).\n"
        f"Name them, for example: --a {shlex.quote(example[0])} --b {shlex.quote(example[-1])}"
        + _header_hint(names)
    )


def one_column(source: str) -> StsError:
    return StsError(
        f"{source} seems to have one column, and a pair needs two.\n"
        "Give --delimiter if it was missed, or two line-aligned files with --layout aligned."
    )


def label_column(names: Sequence[str], wanted: str | None, source: str) -> str:
    if wanted:
        return find_column(wanted, names, source)
    if found := guess_label(names):
        return found
    raise StsError(
        f"cannot tell which column of {source} holds the labels ({', '.join(names)}).\n"
        f"Name it with --label.{_header_hint(names)}"
    )


def guess_label(names: Sequence[str]) -> str | None:
    by_plain = {plain(name): name for name in names}
    return next((by_plain[label] for label in _LABELS if label in by_plain), None)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Fills in empty names and numbers repeated ones. Case does not tell names apart in a table."""
    taken: dict[str, str] = {}
    for number, given in enumerate(names, 1):
        name = stem = given.strip() or f"column{number}"
        copy = 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem}_{copy}"
        taken[name.lower()] = name
    return list(taken.values())


class Naming(Enum):
    AS_GIVEN = auto()
    BESIDE_SCORES = auto()  # an earlier run's sts_x becomes sts_previous_x
    IN_TABLE = auto()  # that, and without the characters that Delta refuses


def kept_names(names: Sequence[str], naming: Naming) -> list[str]:
    if naming is Naming.AS_GIVEN:
        return list(names)
    renamed = [re.sub(r"(?i)^sts_", "sts_previous_", name) for name in names]
    if naming is Naming.IN_TABLE:
        renamed = [re.sub(r"[ ,;{}()\n\r\t=`]+", "_", name.strip()) for name in renamed]
    # A name that needed no change keeps it.
    order = sorted(range(len(names)), key=lambda place: renamed[place] != names[place])
    unique = dict(zip(order, distinct_names([renamed[place] for place in order]), strict=True))
    return [unique[place] for place in range(len(names))]


def _header_hint(names: Sequence[str]) -> str:
    made_up = [name for name in names if re.fullmatch(r"column\d+|sentence[12]", name)]
    is_unnamed = len(made_up) == len(names)
    return "\nIf the first row names the columns, add --header." if is_unnamed else ""


def _share(cells: Sequence[Any], test: Any) -> float:
    filled = [cell for cell in cells if cell is not None and str(cell).strip()]
    return sum(isinstance(cell, str) and test(cell) for cell in filled) / max(len(filled), 1)
