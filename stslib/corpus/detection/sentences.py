"""Decides which columns hold the sentences, by their names or else by their values."""

import logging
import re
import shlex
import textwrap
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from stslib._errors import StsError
from stslib.corpus.detection.columns import find_column, header_hint, is_unnamed, plain
from stslib.corpus.detection.content import is_media, is_note
from stslib.corpus.detection.paths import (
    chats_in,
    check_roles,
    is_chat,
    paths_in,
    split_path,
    text_at,
)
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
    "hypothesis/references candidate/references prediction/references "
    "chosen/rejected instruction/output".split()
]
_SINGLE = "text sentence question query utterance prompt instruction content title".split()
_LISTED = "name company customer product address description".split()  # in a file of one column
# The fields that ask, and those that answer, in the usual layouts of training data.
_TRAINING = {("instruction", "input"): ("output",), ("prompt",): ("chosen", "rejected")}
_TOPIC = re.compile(r"column\d+|.*(topic|trend|categor|genre|domain|class|group|tag|type).*", re.I)
_TAG_WORDS = 3
_TOPIC_WORDS = 5
_CHATS = ("messages[]", "conversations[]", "conversation[]")
_SMALL_PART = 0.25  # of a record's text
_SHOWN = 12  # columns in a message


class Sentences(NamedTuple):
    a: str
    b: str  # it may hold lists of references
    more: tuple[str, ...] = ()  # further references
    is_pair: bool = True  # or else the columns are texts in their own right, and `b` may be empty
    is_listed: bool = False  # `b` holds lists
    notes: tuple[str, ...] | None = None  # the columns that look like notes, if all content counts

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Sentences":
        """Columns that are not a pair."""
        return cls("".join(texts[:1]), "".join(texts[1:2]), tuple(texts[2:]), is_pair=False)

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
        notes = self.notes and tuple(names.get(name, name) for name in self.notes)
        return Sentences(a, b, tuple(more), self.is_pair, self.is_listed, notes)


class TextColumns(list[str]):
    """What --text names, if anything. It stands where the names of a pair would."""

    def __init__(
        self,
        names: Sequence[str],
        takes_any: bool,
        roles: Sequence[str] = (),
        takes_content: bool = False,
    ) -> None:
        super().__init__(names)
        self.takes_any = takes_any
        self.roles = roles
        self.takes_content = takes_content


class Ambiguous(StsError):
    """Other options might read it."""


def names_sentences(cells: Sequence[str], given: Sequence[str], surely: bool = False) -> bool:
    """Whether this row is a header, because it has the given or some usual pair of names."""
    found = set(map(plain, cells))
    named = [tuple(map(plain, given))] if given and not any(map(str.isdigit, given)) else []
    is_short = all(len(cell.split()) <= LONGEST_NAME for cell in cells)
    is_short &= not isinstance(given, TextColumns) or _are_labels(cells)
    known = [*named, *_CERTAIN, *([] if surely else _LIKELY)]
    if isinstance(given, TextColumns) and not surely:
        alone = _LISTED if len(cells) == 1 else ()
        known += [(name,) for name in (*_SINGLE, *map(plain, _CHATS), *alone)]
    return is_short and any(set(pair) <= found for pair in known)


def _are_labels(cells: Sequence[str]) -> bool:
    """Whether cells are labels, unlike "Question, please answer me"."""
    return not any(cell.startswith(" ") and len(cell.split()) > 1 for cell in cells)


def find_sentences(sample: Sample, given: Sequence[str], source: str) -> Sentences:
    """`given` is what --a and --b name, if anything."""
    if isinstance(given, TextColumns):
        return _find_texts(sample, given, source)
    if given:
        a, b, *more = (_column_or_path(name, sample, source) for name in given)
    elif len(found := _by_name(sample) or by_values(sample) or _inside(sample)) == 1:
        return Sentences(found[0], "")
    elif found:
        (a, b) = found
        more = []
    else:
        raise _ambiguous(sample, source)
    sample = {name: cells_at(name, sample) for name in (a, b, *more)}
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
    return Sentences(a, b, tuple(more), is_listed=_holds_lists(sample[b]))


def cells_at(name: str, columns: Sample, roles: Sequence[str] = ()) -> Sequence[Any]:
    """A column's values, or the texts at a path."""
    if name in columns:
        return columns[name]
    column, steps = split_path(name, list(columns)) or ("", [])
    return [text_at(cell, steps, roles) for cell in columns[column]]


def _column_or_path(name: str, sample: Sample, source: str) -> str:
    """A chat's column is given as a path, so that its text becomes a column too."""
    paths = paths_in(sample)
    if name not in sample and split_path(name, list(sample)) and filled(cells_at(name, sample)):
        return name
    if name not in sample and len(ends := [p for p in paths if p.endswith(f".{name}")]) == 1:
        return ends[0]
    try:
        column = find_column(name, list(sample), source)
    except StsError as error:
        listed = f"\nIts records hold text at: {', '.join(list(paths)[:_SHOWN])}." * bool(paths)
        raise StsError(f"{error}{listed}") from None
    if sum(isinstance(cell, dict) for cell in sample[column]) > len(sample[column]) / 2:
        inner = ", ".join(path for path in paths if path.startswith(column))
        raise StsError(f"{column} in {source} holds objects. Name a path into them: {inner}.")
    return f"{column}[]" if f"{column}[]" in chats_in(sample) else column


def _inside(sample: Sample) -> list[str]:
    """The pair within an object, such as a `translation`, if the rows have no text beside it."""
    if {"chosen[]", "rejected[]"} <= set(chats_in(sample)):
        return ["chosen[-1]", "rejected[-1]"]  # the turns before the answers are the same
    paths = {path: cells for path, cells in paths_in(sample).items() if "[]" not in path}
    if len(translated := [path for path in paths if path.startswith("translation.")]) == 2:
        return translated
    found = [] if _candidates(sample)[0] else by_values(paths)
    return found if len(found) == 2 else []


def _find_texts(sample: Sample, given: TextColumns, source: str) -> Sentences:
    if given.takes_content:
        return _find_content(sample, given, source)
    if given and not given.takes_any:
        found = list(dict.fromkeys(_column_or_path(name, sample, source) for name in given))
    elif (asking := _in_training_layout(sample)[0]) and not (given.takes_any or given.roles):
        found = [_column_or_path(name, sample, source) for name in asking]
    elif len(found := _likely_texts(sample, given)) != 1 and not (found and given.takes_any):
        raise _ambiguous(sample, source, is_pair=False)
    # A list is read as one text, except in the place of a pair's references.
    references = found[-1:] if given.takes_any and len(found) <= 2 else []
    lists = [n for n in found if n in sample and _holds_lists(sample[n]) and n not in references]
    found = [f"{name}[]" if name in lists else name for name in found]
    paths = paths_in(sample)
    chats = [chat for name in found for chat in paths.get(name, [])]
    check_roles(() if given.takes_any else given.roles, chats, source)
    return Sentences.of(found)


def _find_content(sample: Sample, given: TextColumns, source: str) -> Sentences:
    """All of a row's prose, and the columns that are only notes about it.

    `given` has the texts of an earlier run, for when too few rows are left to show them.
    """
    notes = [name for name, cells in sample.items() if is_note(name, cells)]
    content = {n: c for n, c in sample.items() if n not in notes and not is_media(n, c)}
    objects = _holding_objects(content)
    known = {*_SINGLE, *map(plain, chain(*_in_training_layout(sample)))}
    flat = {name: cells for name, cells in content.items() if name not in objects}
    texts = [
        f"{name}[]" if _holds_lists(cells) else name
        for name, cells in flat.items()
        if (plain(name) in known and cells and all(isinstance(c, str) for c in filled(cells)))
        or (kind_of(cells) in (Kind.PROSE, Kind.LISTS) and not is_topic(cells, _TAG_WORDS))
    ]
    inner = {p: c for p, c in _inner_texts(content).items() if not is_note(p.split(".")[-1], c)}
    records = [path for path in inner if "[]." in path]  # each of which may be an item
    if _SMALL_PART * _size(inner, records) > _size(flat, list(flat)) + _size(
        inner, list(inner.keys() - records)
    ):
        raise _ambiguous(sample, source, is_pair=False)
    earlier = [name for name in given if name in sample or split_path(name, list(sample))]
    found = [*texts, *inner] or earlier or _find_texts(sample, TextColumns((), False), source).names
    return Sentences.of(found)._replace(notes=tuple(notes))


def _in_training_layout(sample: Sample) -> tuple[list[str], list[str]]:
    """The columns that ask, and those that answer; or none. `input` may be left out."""
    named = {plain(name): name for name in sample}
    for asking, answering in _TRAINING.items():
        if {asking[0], *answering} <= named.keys():
            return [named[n] for n in asking if n in named], [named[n] for n in answering]
    return [], []


def _likely_texts(sample: Sample, given: TextColumns) -> list[str]:
    if given.takes_any and (usual := list(chain(*_in_training_layout(sample)))):
        return [
            _column_or_path(name, sample, "")
            for name in usual
            if name not in _holding_objects(sample) or f"{name}[]" in chats_in(sample)
        ]
    if chats := chats_in(sample):
        return [name for name in chats if name in _CHATS][:1] or chats
    own = [n for n in sample if not n.startswith("sts_")]
    (texts, words) = _candidates(sample)
    usual = [
        name for name in own if plain(name) in _SINGLE and name not in _holding_objects(sample)
    ]
    found = texts or usual  # single words are as likely to be tags
    inner = _inner_texts(sample)
    if _size(sample, found) < _SMALL_PART * (_size(sample, found) + _size(inner, list(inner))):
        found = [*found, *inner]
    found = found or (own if len(own) == 1 and not _holding_objects(sample) else [])
    if not given.takes_any:
        return found
    found = found or words
    # The name is another file's, so it counts only if it is a real one, and over text.
    alike = [n for n in found if plain(n) in map(plain, given) and not is_unnamed(n)]
    return _by_name(sample) or (found if len(found) <= 2 else alike or found) or own[:1]


def _inner_texts(sample: Sample) -> dict[str, list[Any]]:
    """The prose inside objects. A plain list of sentences is a column like any other."""
    paths = paths_in({name: sample[name] for name in _holding_objects(sample)})
    return {
        p: cells for p, cells in paths.items() if is_chat(cells[0]) or kind_of(cells) is Kind.PROSE
    }


def _holding_objects(sample: Sample) -> list[str]:
    def is_object(cell: Any) -> bool:
        return isinstance(cell, dict) or (isinstance(cell, list) and any(map(is_object, cell[:1])))

    return [name for name, cells in sample.items() if any(map(is_object, cells))]


def _size(sample: Sample, names: list[str]) -> int:
    return sum(len(str(cell)) for name in names for cell in filled(sample[name]))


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
    return Ambiguous(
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


def _ambiguous(sample: Sample, source: str, is_pair: bool = True) -> StsError:
    """The error for columns that cannot be told. It suggests only names that would work."""
    own = [name for name in sample if not name.startswith("sts_")]
    (texts, words) = _candidates(sample)
    inner = _inner_texts(sample)
    if len(own) < 2 and not inner:
        return one_column(source) if is_pair else StsError(f"{source} has no columns. Give texts.")
    texts = [*texts, *inner]
    cells = {**sample, **inner}
    usable = [*texts, *(name for name in words if name not in texts)]
    shown = (texts if len(texts) > 1 else usable)[:_SHOWN]
    examples = {name: str(next(iter(filled(cells[name])), ""))[:999] for name in shown}
    lines = [
        f"cannot tell which columns of {source} hold the sentences "
        f"({textwrap.shorten(', '.join(sample), 400)}).",
        *(f"  {name}: {text[:60] + '...' * (len(text) > 60)!r}" for name, text in examples.items()),
    ]
    if is_pair and len(texts) == 1:
        lines += [
            f"Only {texts[0]} looks like sentences, and a pair needs two. `sts mine` takes one."
        ]
    singles = [name for name in shown if not _holds_lists(cells_at(name, sample))]
    if is_pair and len(shown) > 1 and singles:
        other = next(name for name in reversed(shown) if name != singles[0])
        lines += [f"Name them, for example: --a {shlex.quote(singles[0])} --b {shlex.quote(other)}"]
    elif shown and not is_pair:
        longest = max(shown, key=lambda name: _size(cells, [name])) if inner else shown[0]
        lines += [f"Name one, for example: --text {shlex.quote(longest)}"]
    elif not shown:
        lines += ["None of them looks like text. Check the file, and how its fields are separated."]
        if not is_pair and (coded := [n for n in own if any(map(is_serialised, sample[n]))]):
            lines += [f"To compare lists that were saved as text: --text {shlex.quote(coded[0])}"]
    return Ambiguous("\n".join(lines) + header_hint(own))
