"""Columns' names: finding one, telling the label's, and mending awkward ones."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

from stslib._errors import StsError
from stslib.corpus.detection.values import is_label

log = logging.getLogger(__name__)

MOST_COLUMNS = 2_000
_LABELS = (
    "relatednessscore goldscore goldlabel gold label labels isduplicate isparaphrase quality "
    "noisylabel similarityscore similarity score sim rating".split()
)
_UNNAMED = re.compile(r"column\d+")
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


def corpus_named_by(names: Sequence[str]) -> list[str]:
    found = set(map(plain, names))
    if list(map(plain, names)) == ["id", "sentence1", "sentence2", "label"]:
        return ["PAWS layout"]
    return [f"{corpus} layout" for corpus, needed in _CORPORA.items() if needed <= found][:1]


def find_column(given: object, names: Sequence[str], source: str) -> str:
    """Finds a column by its name, in any case, or by its number from 1."""
    if isinstance(given, list | tuple):
        raise StsError(f"expected one column of {source}, and got {given!r}. Name one.")
    wanted = str(given)
    for matches in (
        [n for n in names if n == wanted],
        [n for n in names if plain(n) == plain(wanted)],
    ):
        if len(matches) == 1:
            return matches[0]
    if wanted.isdigit() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise StsError(
        f"{source} has no column {wanted}. Choose from: {', '.join(names)}.{header_hint(names)}"
    )


def label_column(sample: Mapping[str, Sequence[Any]], wanted: str | None, source: str) -> str:
    if found := find_label(sample, wanted, source):
        return found
    raise StsError(
        f"cannot tell which column of {source} holds the labels ({', '.join(sample)}).\n"
        "Name it with --label. SemEval's gold file may be given as one more input."
        + header_hint(list(sample))
    )


def find_label(sample: Mapping[str, Sequence[Any]], wanted: str | None, source: str) -> str | None:
    """Says which column it took. Without a header, that is the only one that could be labels."""
    if wanted:
        found = [find_column(wanted, list(sample), source)]
    elif not (found := usual_labels(list(sample))):
        found = [name for name in sample if _UNNAMED.fullmatch(name) and is_label(sample[name])]
        found = found if len(found) == 1 else []
    if len(found) > 1:
        others = " or ".join(found[1:])
        log.warning("%s: labels from %s, not %s. --label picks another.", source, found[0], others)
    elif found:
        log.info("%s: labels from %s", source, found[0])
    return found[0] if found else None


def usual_labels(names: Sequence[str]) -> list[str]:
    """The likeliest first."""
    by_plain = {plain(name): name for name in names}
    return [by_plain[label] for label in _LABELS if label in by_plain]


def check_width(count: int, source: str) -> None:
    if count > MOST_COLUMNS:
        raise StsError(
            f"{source} has {count:,} columns or more, and the limit is {MOST_COLUMNS:,}.\n"
            "Check --delimiter, or save just the columns that you need."
        )


def distinct_names(names: Sequence[str]) -> list[str]:
    """Fills in empty names and numbers repeated ones. Case does not tell names apart in a table."""
    taken: dict[str, str] = {}
    copies = Counter[str]()
    for number, given in enumerate(names, 1):
        name = stem = given.strip() or f"column{number}"
        while name.lower() in taken:
            copies[stem.lower()] += 1
            name = f"{stem}_{copies[stem.lower()] + 1}"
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


def is_unnamed(name: str) -> bool:
    return bool(_UNNAMED.fullmatch(name))


def header_hint(names: Sequence[str]) -> str:
    has_no_header = any(map(_UNNAMED.fullmatch, names)) and all(
        _UNNAMED.fullmatch(name) or name in ("sentence1", "sentence2", "score") for name in names
    )
    return "\nIf the first row names the columns, add --header." if has_no_header else ""
