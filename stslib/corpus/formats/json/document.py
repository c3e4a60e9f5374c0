"""One JSON value that holds all the rows: an array of any size, or one of pandas' objects."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.paths import is_chat
from stslib.corpus.detection.sentences import names_sentences
from stslib.corpus.errors import TOO_DEEP
from stslib.corpus.formats.json.lines import PARSER, fields_of
from stslib.corpus.formats.objects import Item, ObjectRows
from stslib.corpus.sources.streams import LONGEST_ROW, Stream

_SPACE = re.compile(r"[\s,\ufeff]*")
_RECORDS = re.compile(r"\[\s*[\[{]")
_CHAT = re.compile(r'(messages|conversations?|chosen|rejected)\[\s*\{\s*"(role|from|content)"')


@dataclass
class JsonDocument(ObjectRows):
    stream: Stream

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        return self.batches(document_items(self.stream))


class JsonTexts(JsonDocument):
    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        return self.batches(text_items(self.stream))


class _Cursor:
    """Reads a value at a time, and holds little more than that in memory."""

    def __init__(self, stream: Stream) -> None:
        self.name = stream.source.name
        self.items = 0
        self._texts = stream.texts()
        self._text = ""
        self._at = 0

    def ahead(self) -> str:
        """The next few characters, after any spaces and commas."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if len(self._text) - self._at >= 200 or not self._read_more():
                return self._text[self._at : self._at + 200]

    def take(self, mark: str) -> bool:
        is_there = self.ahead().startswith(mark)
        self._at += is_there
        return is_there

    def value(self) -> tuple[Any, str]:
        self.ahead()
        while True:
            try:
                value, end = PARSER.raw_decode(self._text, self._at)
            except RecursionError:
                raise StsError(
                    f"item {self.items + 1:,} of {self.name} is {TOO_DEEP}.\n"
                    "Take it out, or save the file as JSON Lines, where such a row does no harm."
                ) from None
            except ValueError:
                if self._read_more():
                    continue
                raise self.broken() from None
            text = self._text[self._at : end]
            self._at = end
            return value, text

    def broken(self) -> StsError:
        """Nothing after a broken item can be trusted."""
        return StsError(
            f"the JSON in {self.name} is broken, cut short or more than one array, "
            f"after item {self.items:,}.\n"
            "Mend it, or save it as JSON Lines, where a broken row does no harm."
        )

    def _read_more(self) -> bool:
        """Doubles what is buffered, so that a large value is not parsed again and again."""
        buffered = [self._text[self._at :]]
        if len(buffered[0]) > LONGEST_ROW:
            raise StsError(
                f"the JSON in {self.name} is broken after item {self.items:,}, or has a value "
                f"over the limit of {LONGEST_ROW >> 20} MB.\nSave it as JSON Lines. "
                "In pandas: to_json(path, orient='records', lines=True)"
            )
        for text in self._texts:
            buffered.append(text)
            if sum(map(len, buffered)) > min(2 * len(buffered[0]), LONGEST_ROW):
                break
        self._text = "".join(buffered)
        self._at = 0
        return len(buffered) > 1


def document_items(stream: Stream) -> Iterator[Item]:
    cursor = _Cursor(stream)
    while cursor.ahead():
        is_first = not cursor.items
        if is_first and cursor.take("["):
            values = _array(cursor)
        elif is_first and cursor.take("{"):
            values = _object(cursor)
        else:  # objects, one after another
            values = iter([cursor.value()]) if cursor.ahead()[0] == "{" else _refuse(cursor)
        for value, text in values:
            cursor.items += 1
            yield Item(cursor.items, text, fields_of(value, text))


def text_items(stream: Stream) -> Iterator[Item]:
    """Gives each of a list of strings as a row."""
    for item in document_items(stream):
        yield item._replace(fields=fields_of({"text": PARSER.decode(item.text)}, item.text))


def _refuse(cursor: _Cursor) -> Iterator[tuple[Any, str]]:
    raise cursor.broken()


def _array(cursor: _Cursor) -> Iterator[tuple[Any, str]]:
    while not cursor.take("]"):
        yield cursor.value()


def _object(cursor: _Cursor) -> Iterator[tuple[Any, str]]:
    """The records under one of its keys. Failing those, its columns; or else it is one row."""
    others: dict[str, Any] = {}
    under = None
    while not cursor.take("}"):
        key, _ = cursor.value()
        if not (isinstance(key, str) and cursor.take(":")):
            raise cursor.broken()
        ahead = cursor.ahead()
        if not _RECORDS.match(ahead) or _CHAT.match(key + ahead) or _is_row(others):
            others[key], _ = cursor.value()
        elif under is not None:
            raise StsError(
                f"{cursor.name} has rows under both {under!r} and {key!r}. "
                "Save each list as a file of its own."
            )
        else:
            under, names = key, others.get("columns")  # as in pandas' orient="split"
            cursor.take("[")
            yield from (_named(*item, names) for item in _array(cursor))
    if under is None:
        yield from ((row, json.dumps(row, ensure_ascii=False)) for row in _rows_of(others))
    elif cursor.ahead():
        raise cursor.broken()


def _is_row(fields: dict[str, Any]) -> bool:
    return names_sentences(
        [key for key, value in fields.items() if isinstance(value, str)], (), surely=True
    )


def _named(value: Any, text: str, names: Any) -> tuple[Any, str]:
    if isinstance(value, list) and isinstance(names, list) and len(value) == len(names):
        row = dict(zip(map(str, names), value, strict=True))
        return row, json.dumps(row, ensure_ascii=False)
    return value, text


def _rows_of(whole: dict[str, Any]) -> list[Any]:
    """The rows of a document that has columns as lists, columns by index, or rows by index."""
    kinds = set(map(type, whole.values()))
    if kinds == {list} and len(whole) > 1 and not any(map(is_chat, whole.values())):
        return [dict(zip(whole, row, strict=True)) for row in zip_longest(*whole.values())]
    if kinds != {dict}:
        return [whole] if whole else []
    inner = list(dict.fromkeys(key for value in whole.values() for key in value))
    if all(map(str.isdigit, inner)) or names_sentences(list(whole), ()):
        return [{name: column.get(key) for name, column in whole.items()} for key in inner]
    return [{"key": key} | row for key, row in whole.items()]
