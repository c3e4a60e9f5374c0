"""Decides which columns hold the sentences, by their names or else by their values."""

import logging
import re
import shlex
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column, header_hint, is_unnamed, plain
from stslib.corpus.detection.values import Kind, filled, is_serialised, is_topic, kind_of

log = logging.getLogger(__name__)

Sample = Mapping[str, Sequence[Any]]  # each column's first values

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
    "reference/translation reference/hypothesis reference/candidate word1/word2 "
    "hypothesis/references candidate/references prediction/references".split()
]
_SINGLE = "text sentence question query utterance prompt instruction content title".split()
_TOPIC = re.compile(r"column\d+|.*(topic|trend|categor|genre|domain|class|group|tag|type).*", re.I)
_TAG_WORDS, _TOPIC_WORDS = 3, 5
_SHOWN = 12  # columns in a message


class Sentences(NamedTuple):
    a: str
    b: str  # it may hold lists of references
    more: tuple[str, ...] = ()  # further references
    is_pair: bool = True  # or else the columns are texts in their own right, and `b` may be empty

    @property
    def is_joined(self) -> bool:
        """Both sentences are in one column, which has yet to be split."""
        return self.is_pair and not self.b

    @property
    def has_two(self) -> bool:
        return self.is_pair and bool(self.b)

    @property
    def names(self) -> list[str]:
        return [name for name in (self.a, self.b, *self.more) if name]

    def renamed(self, names: Mapping[str, str]) -> "Sentences":
        a, b, *more = (names.get(name, name) for name in (self.a, self.b, *self.more))
        return Sentences(a, b, tuple(more), self.is_pair)


class TextColumns(list[str]):
    """What --text names, if anything. It stands where the names of a pair would."""

    def __init__(self, names: Sequence[str], takes_any: bool) -> None:
        super().__init__(names)
        self.takes_any = takes_any


def names_sentences(cells: Sequence[str], given: Sequence[str], surely: bool = False) -> bool:
    """Whether this row is a header, because it has the given or some usual pair of names."""
    found = set(map(plain, cells))
    named = [tuple(map(plain, given))] if given and not any(map(str.isdigit, given)) else []
    is_short = all(len(cell.split()) <= LONGEST_NAME for cell in cells)
    is_short &= not isinstance(given, TextColumns) or _are_labels(cells)
    known = [*named, *_CERTAIN, *([] if surely else _LIKELY)]
    if isinstance(given, TextColumns) and not surely:
        known += [(name,) for name in _SINGLE]
    return is_short and any(set(pair) <= found for pair in known)


def _are_labels(cells: Sequence[str]) -> bool:
    """Not "Question, please answer me"."""
    return not any(cell.startswith(" ") and len(cell.split()) > 1 for cell in cells)


def find_sentences(sample: Sample, given: Sequence[str], source: str) -> Sentences:
    """`given` is what --a and --b name, if anything."""
    if isinstance(given, TextColumns):
        return _find_texts(sample, given, source)
    if given:
        a, b, *more = (find_column(name, list(sample), source) for name in given)
    elif len(found := _by_name(sample) or by_values(sample)) == 1:
        return Sentences(found[0], "")
    elif found:
        (a, b), more = found, []
    else:
        raise _in_doubt(sample, source)
    if _holds_lists(sample[a]) and not more:  # a score is the same in either order
        a, b = b, a
    for name in (a, *([b, *more] if more else [])):
        if _holds_lists(sample[name]):
            raise StsError(
                f"the column {name} of {source} holds lists, and only one column of references "
                "may.\nName a column of single sentences with --a, and one --b."
            )
    for name in (a, b, *more):
        if (cells := filled(sample[name])) and all(map(is_serialised, cells)):
            log.warning(
                "the column %s of %s looks like lists written as text, and is scored as text. "
                "For several references, save it as JSON Lines or Parquet.",
                name,
                source,
            )
    if _holds_lists(sample[b]) and (kind_of(sample[a]), kind_of(sample[b])) == (
        Kind.PROSE,
        Kind.OTHER,
    ):
        log.warning(
            "each word in the lists of %s in %s is scored as a reference. "
            "If they are one sentence's tokens, join them first.",
            b,
            source,
        )
    return Sentences(a, b, tuple(more))


def _find_texts(sample: Sample, given: TextColumns, source: str) -> Sentences:
    own, (texts, words) = [n for n in sample if not n.startswith("sts_")], _candidates(sample)
    usual = [name for name in own if plain(name) in _SINGLE]
    found = own if len(own) == 1 else texts or usual  # single words are as likely to be tags
    if given.takes_any:
        found = found or words
        # The name is another file's, so it counts only if it is a real one, and over text.
        alike = [n for n in found if plain(n) == plain(given[0]) and not is_unnamed(n)]
        found = _by_name(sample) or (found if len(found) <= 2 else alike)
    elif given:
        found = list(dict.fromkeys(find_column(name, list(sample), source) for name in given))
    if not found or (len(found) > 1 and not given):
        raise _in_doubt(sample, source, is_pair=False)
    if lists := [name for name in found if _holds_lists(sample[name])]:
        raise StsError(f"the column {lists[0]} of {source} holds lists. Name another with --text.")
    return Sentences(found[0], "".join(found[1:2]), tuple(found[2:]), is_pair=False)


def by_values(sample: Sample) -> list[str]:
    """The two columns of sentences, or the one that holds both. None if there is any doubt."""
    texts, words = _candidates(sample)
    if len(texts) == 1 and _holds_two(sample[texts[0]]):
        return texts
    found = texts or words
    return found if len(found) == 2 else []


def two_parts(cell: Any) -> list[Any] | None:
    """The sentences of a field that holds both: in a list, on two lines, or around a tab."""
    parts = re.split(r"\s*[\r\n\t]\s*", cell.strip()) if isinstance(cell, str) else cell
    return parts if isinstance(parts, list) and len(parts) == 2 else None


def one_column(source: str) -> StsError:
    return StsError(
        f"{source} seems to have one column, and a pair needs two.\n"
        "Give --delimiter if it was missed, or two line-aligned files with --layout aligned.\n"
        "To find the pairs within one column, use `sts mine` or `sts dedupe`."
    )


def _by_name(sample: Sample) -> list[str]:
    by_plain = {plain(name): name for name in reversed(list(sample))}
    certain, likely = (
        [[by_plain[one], by_plain[two]] for one, two in known if {one, two} <= by_plain.keys()]
        for known in (_CERTAIN, _LIKELY)
    )
    # A column called "source" may hold a language's name, and "s1" an id.
    texts, words = map(set, _candidates(sample))
    with_text = [pair for pair in certain if texts.intersection(pair)]
    certain = with_text if with_text or len(texts) > 1 else certain
    likely = [
        pair
        for pair in likely
        if texts.intersection(pair)
        or not texts
        or (len(texts) < 2 and all(n in words and not is_topic(sample[n], 1) for n in pair))
    ]
    return named[0] if len(named := certain or likely) == 1 else []


def _candidates(sample: Sample) -> tuple[list[str], list[str]]:
    """The columns of prose, and those of single words. Topics count only if all are such."""
    kinds = {name: kind_of(cells) for name, cells in sample.items() if not name.startswith("sts_")}
    texts = [name for name, kind in kinds.items() if kind in (Kind.PROSE, Kind.LISTS)]
    words = [name for name, kind in kinds.items() if kind is Kind.WORDS]
    texts, words = (
        [name for name in names if not is_topic(sample[name], _TAG_WORDS)] or names
        for names in (texts, words)
    )
    # A longer topic could as well be a query that many passages answer.
    others = [n for n in texts if not (_TOPIC.fullmatch(n) and is_topic(sample[n], _TOPIC_WORDS))]
    return others if len(others) > 1 else texts, words


def _holds_lists(cells: Sequence[Any]) -> bool:
    return sum(isinstance(cell, list) for cell in cells) > len(filled(cells)) / 2


def _holds_two(cells: Sequence[Any]) -> bool:
    cells = filled(cells)
    return sum(two_parts(cell) is not None for cell in cells) >= 0.8 * len(cells)


def _in_doubt(sample: Sample, source: str, is_pair: bool = True) -> StsError:
    own = [name for name in sample if not name.startswith("sts_")]
    if len(own) < 2:
        return one_column(source) if is_pair else StsError(f"{source} has no columns. Give texts.")
    texts, words = _candidates(sample)
    shown = next(
        names for names in (texts, [n for n in own if n in texts + words], own) if len(names) > 1
    )[:_SHOWN]
    examples = {name: str(next(iter(filled(sample[name])), ""))[:999] for name in shown}
    lines = [
        f"cannot tell which columns of {source} hold the sentences "
        f"({textwrap.shorten(', '.join(sample), 400)}).",
        *(f"  {name}: {text[:60] + '...' * (len(text) > 60)!r}" for name, text in examples.items()),
        *(
            [f"Only {texts[0]} looks like sentences, and a pair needs two. `sts mine` takes one."]
            if len(texts) == 1
            else []
        ),
        f"Name them, for example: --a {shlex.quote(shown[0])} --b {shlex.quote(shown[-1])}"
        if is_pair
        else f"Name one, for example: --text {shlex.quote(shown[0])}",
    ]
    return StsError("\n".join(lines) + header_hint(own))
