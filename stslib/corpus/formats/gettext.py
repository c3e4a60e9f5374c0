"""gettext's PO files. A message is a row, and so is its plural."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polib
import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.formats.objects import Item, ObjectRows, describe_objects, first_objects
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.corpus.sources.streams import LONGEST_ROW, Stream


@dataclass
class Catalogue(ObjectRows):
    stream: Stream
    declared: str | None  # its encoding

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        return self.batches(_messages(self.stream, self.declared))


def reader(stream: Stream, head: bytes, options: ReadOptions) -> Catalogue | None:
    name = stream.source.base_name
    if options.layout or not re.search(rb'^msgid ".*\n(".*\n)*(msgstr|msgid_plural)', head, re.M):
        return None
    stated = re.search(rb"charset=(?!CHARSET)([\w-]+)", head)
    declared = stated[1].decode() if stated else None
    if not (rows := first_objects(_messages(stream.replayable(), declared))):
        raise StsError(f"{name} has no messages. Give a PO file with translations in it.")
    is_open = not options.sentences and not isinstance(options, TextOptions)
    found = describe_objects(rows, ["msgid", "msgstr"] if is_open else options.sentences, name)
    return Catalogue(stream.source, "gettext PO", *found, stream, declared)


def _messages(stream: Stream, declared: str | None) -> Iterator[Item]:
    text = ""
    name = stream.source.base_name
    for chunk in stream.texts(declared):
        if len(text := text + chunk) > LONGEST_ROW:
            raise StsError(f"{name} is over {LONGEST_ROW >> 20} MB, the limit for PO. Split it.")
    try:
        entries = polib.pofile(text.lstrip("\ufeff").encode().decode(), encoding="utf-8")
    except (OSError, ValueError) as error:
        raise StsError(f"cannot read {name}: {error}. Mend it, or state --encoding.") from None
    for entry in (entry for entry in entries if not entry.obsolete):
        forms = entry.msgstr_plural or {0: entry.msgstr}
        last = [(entry.msgid_plural, forms[max(forms)])] if entry.msgid_plural else []
        for number, (source, target) in enumerate([(entry.msgid, forms.get(0)), *last]):
            row = {"msgid": source, "msgstr": target, "msgctxt": entry.msgctxt or ""}
            yield Item(entry.linenum + number, source, row | {"fuzzy": entry.fuzzy})
