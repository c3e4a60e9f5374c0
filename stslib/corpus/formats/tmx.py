"""Translation memories. Each language is a column."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any
from xml.etree import ElementTree

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import distinct_names
from stslib.corpus.formats.objects import Item, ObjectRows, describe_objects, first_objects
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.corpus.sources.streams import LONGEST_ROW, Stream, row_too_long

_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!DOCTYPE|tmx\b|html\b)", re.IGNORECASE)
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_FORMATTING = {"bpt", "ept", "it", "ph", "ut"}  # these hold the original document's codes
_DEEPEST = 100


@dataclass
class Tmx(ObjectRows):
    stream: Stream
    declared: str | None  # its encoding

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        return self.batches(map(self._in_columns, _units(self.stream, self.declared)))

    def _in_columns(self, unit: Item) -> Item:
        """en-GB fills in for en-US, if the file has no column for it."""
        assert isinstance(unit.fields, dict)
        empty = {_base(str(key)): key for key in self.keys if key not in unit.fields}
        names = (key if key in self.keys else empty.pop(_base(key), key) for key in unit.fields)
        return unit._replace(fields=dict(zip(names, unit.fields.values(), strict=True)))


def reader(stream: Stream, head: bytes, options: ReadOptions) -> Tmx | None:
    """A reader of a translation memory. None if the text is not XML."""
    name = stream.source.base_name
    if options.layout or options.delimiter:
        return None
    if not (_XML.match(head) or re.search(r"\.(xml|tmx)(\.\w+)?$", name.lower())):
        return None
    if not re.search(rb"<tmx\b", head[:65536]):
        raise StsError(
            f"{name} is XML or HTML, and the only XML that stslib reads is TMX.\n"
            "Convert it to TSV or JSON Lines."
        )
    stated = re.match(rb"<\?xml[^>]*encoding=.(?!(?i:utf))([\w-]+)", head)
    declared = stated[1].decode() if stated else None
    if not (rows := first_objects(_units(stream.replayable(), declared))):
        raise StsError(f"{name} has no translation units. Give a TMX file with <tu> elements.")
    rows = _regions_merged(rows)
    languages = list(dict.fromkeys(key for row in rows for key in row if key != "tuid"))
    is_open = not options.sentences and not isinstance(options, TextOptions)
    if source := re.search(rb"<header[^>]*srclang=.([\w-]+)", head):
        languages.sort(key=lambda name: _base(name) != _base(source[1].decode()))
    given = languages if is_open and len(languages) == 2 else options.sentences
    description = ", ".join(["TMX", *stream.description(head)])
    return Tmx(stream.source, description, *describe_objects(rows, given, name), stream, declared)


def _base(language: str) -> str:
    return re.split("[-_]", language.lower())[0]


def _regions_merged(rows: list[dict[Any, Any]]) -> list[dict[Any, Any]]:
    """A language has one column, named as it first was, unless some unit has it twice."""
    twice = {name for row in rows for name, count in Counter(map(_base, row)).items() if count > 1}
    first = {_base(key): key for row in reversed(rows) for key in row if _base(key) not in twice}
    return [{first.get(_base(key), key): text for key, text in row.items()} for row in rows]


def _units(stream: Stream, declared: str | None) -> Iterator[Item]:
    parser: Any = ElementTree.XMLPullParser(["start", "end"])
    open_elements: list[ElementTree.Element] = []
    number = unfinished = 0
    try:
        for text in chain(stream.texts(declared), [None]):
            parser.close() if text is None else parser.feed(
                text if number else text.lstrip("\ufeff")
            )
            unfinished += len(text or "")
            for event, element in parser.read_events():
                element.tag = element.tag.rpartition("}")[2]
                open_elements.append(element) if event == "start" else open_elements.pop()
                if len(open_elements) > _DEEPEST:
                    raise ElementTree.ParseError(f"elements nest over {_DEEPEST} deep")
                if event == "end" and element.tag == "tu" and open_elements:
                    number = number + 1
                    unfinished = 0
                    yield Item(
                        number, ElementTree.tostring(element, "unicode").strip(), _fields(element)
                    )
                    open_elements[-1].remove(element)
            if unfinished > LONGEST_ROW:
                raise row_too_long(stream.source, f"unit {number + 1:,}")
    except (ElementTree.ParseError, UnicodeError) as error:
        raise StsError(
            f"the XML in {stream.source.name} is broken after unit {number:,}: {error}.\n"
            "Mend it or, if it is not in Unicode, state --encoding."
        ) from None


def _fields(unit: ElementTree.Element) -> dict[str, str | None]:
    variants = unit.findall("tuv")
    languages = [each.get(_LANGUAGE) or each.get("lang") or "text" for each in variants]
    names = distinct_names([language.lower() for language in languages])
    texts = [None if (seg := each.find("seg")) is None else _text(seg) for each in variants]
    identity = {"tuid": unit.get("tuid")} if unit.get("tuid") else {}
    return identity | dict(zip(names, texts, strict=True))


def _text(element: ElementTree.Element) -> str:
    """A placeholder between two words keeps them apart."""
    text = element.text or ""
    for child in element:
        inner = "" if child.tag in _FORMATTING else _text(child)
        tail = child.tail or ""
        is_gap = child.tag in ("ph", "ut") and bool(text[-1:].strip() and tail[:1].isalnum())
        text += " " * is_gap + inner + tail
    return text
