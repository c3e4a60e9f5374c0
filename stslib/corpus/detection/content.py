"""Tells a row's content from its keys and provenance, and from what only looks like a note.

Only keys and provenance are ever ignored unasked, and only by name. A note, such as a date or an
author, is never taken for a row's text or a benchmark's item, but it is content all the same.
"""

import re
from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any

from stslib.corpus.detection.paths import all_text
from stslib.corpus.detection.values import filled, is_number

_PROVENANCE = re.compile(
    r"(.*_)?(u?u?id|guid|qid|idx|hash|md5|sha\d*|checksum|url|uri)"
    r"|(data_)?source(_(file|name|path|dataset))?|dataset(_name)?|split|shard|dump|file_?name"
    r"|(row_)?index(_level_\d)?|row(_(no|num|number))?|(sts|unnamed)_.*|"
)
_DESTINATIONS = {"target", "destination", "dest", "translation"}  # beside which `source` is content
_NOTES = re.compile(
    r"(.*_)?(u?u?id|guid|qid|idx|index|key|hash|md5|sha\d*|digest|checksum|ids|rank|position|offset"
    r"|date|datetime|time|timestamp|ts|year|month|day|at|created|updated|modified|published"
    r"|count|counts|len|tokens|words|chars|views|likes|votes|upvotes|stars"
    r"|source|site|url|uri|link|domain|origin|dataset|subset|split|shard|dump|crawl|batch|version"
    r"|file|filename|path|repo|author|user|username|annotator|channel|licen[cs]e|model|generator"
    r"|meta|metadata|embeddings?|mask)"
    r"|(.*_)?(file|text|content|body|doc|line|word|token|char|byte|sample)s?_(length|size|weight)"
    r"|(n|num|number|row|line|meta|created|updated|source|sts|unnamed)_.*|row|line|no|n"
)
_CONTENT = re.compile(
    r"(.*_)?(answers?|labels?|targets?|outputs?|solutions?|responses?|results?|choices|options|y)"
    r"(_.*)?"
)
_NEVER_TEXT = re.compile(
    r"(.*_)?(tools?|functions|tool_calls?|function_call|images?|img|audios?|videos?|photos?|media)"
    r"(_(url|uri|path|file|filename|name|id|bytes)s?)?"
)
_OF_A_TOOL = re.compile(
    r"\.(arguments|args|input|parameters|response|result|output)\b|\.content(\.|$)"
)
_CALL_ID = re.compile(r"(tool_use_|tool_call_|call_)?id|index")
_MEDIA_FILE = re.compile(r"(?i)\.(jpe?g|png|gif|webp|bmp|tiff?|svg|wav|mp[34]|flac|ogg|mov|webm)\b")
_NOTED_VALUE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?|https?://\S+|[0-9a-fA-F-]{24,}")
_NUMBERED = re.compile(r"([^\s\d]*)(\d+)")
_LONGEST_NOTE = 4  # words, as in an author's name
_FEWEST_NUMBERED = 3  # rows, to tell that a column counts them


def is_provenance(name: str, beside: Iterable[str] = ()) -> bool:
    """Whether a field is a key, or says where a row came from. `beside` has the others."""
    if (spelt := _spelt(name)) == "source":
        return _DESTINATIONS.isdisjoint(map(_spelt, beside))
    return bool(_PROVENANCE.fullmatch(spelt)) and not (_CONTENT.fullmatch(spelt) or is_media(name))


def is_note(name: str, cells: Sequence[Any] = ()) -> bool:
    """Whether a field is only a note about its row, by its name and any first values."""
    spelt = _spelt(name)
    texts = [cell for cell in filled(cells) if not _is_nested(cell)]
    if _CONTENT.fullmatch(spelt) or is_media(name, cells):
        return False
    if _NOTES.fullmatch(spelt) or _PROVENANCE.fullmatch(spelt):
        return median(map(_most_words, filled(cells) or [""])) <= _LONGEST_NOTE
    are_noted = all(_NOTED_VALUE.fullmatch(str(text).strip()) for text in texts)
    return bool(texts) and (are_noted or _counts_rows(texts))


def is_inner_note(path: str, key: str, value: Any) -> bool:
    """Whether a key of the object at this path is a note. In a chat, [] is a turn.

    All that a tool is given or gives back is content, and so is a turn's part, but for a call's id.
    """
    if _OF_A_TOOL.search(path):
        return False
    if path.startswith("[]."):
        return bool(_CALL_ID.fullmatch(key))
    return is_provenance(key) and is_note(key, [value])


def is_media(name: str, cells: Sequence[Any] = ()) -> bool:
    """Whether a field holds media or tools. These are content, and must be the very same."""
    texts = [cell for cell in filled(cells) if isinstance(cell, str)]
    are_files = all(
        len(text.split()) <= _LONGEST_NOTE and _MEDIA_FILE.search(text) for text in texts
    )
    return bool(_NEVER_TEXT.fullmatch(_spelt(name))) or (bool(texts) and are_files)


def _most_words(cell: Any) -> int:
    """The most words that any one string of a cell has."""
    return max(len(text.split()) for text in all_text(cell).split("\n\n"))


def _counts_rows(cells: Sequence[Any]) -> bool:
    """Such as 7, 8, 9, or q7, q8, q9."""
    found = [_NUMBERED.fullmatch(str(cell).strip()) for cell in cells]
    if len(cells) < _FEWEST_NUMBERED or not all(found):
        return False
    numbers = [int(each[2][:18]) for each in found if each]
    is_rising = all(map(int.__lt__, numbers, numbers[1:]))
    return is_rising or (len(set(map(str, cells))) == len(cells) and not is_number(cells[0]))


def _is_nested(cell: Any) -> bool:
    return isinstance(cell, dict | list | bytes)


def _spelt(name: str) -> str:
    """A name in lower case, with _ between its words."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()
