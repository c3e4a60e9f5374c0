"""Tells JSON Lines from a JSON document, and either from other text."""

import re
from typing import Any

from stslib._errors import StsError
from stslib.corpus.formats.json.document import JsonDocument, JsonTexts, document_items, text_items
from stslib.corpus.formats.json.lines import JsonLines, parse_line
from stslib.corpus.formats.objects import describe_objects, first_objects
from stslib.corpus.reader import Form, Reader, ReadOptions, TextOptions
from stslib.corpus.sources.records import whole_lines
from stslib.corpus.sources.streams import Stream

_JSON = re.compile(rb'^\W{0,3}\s*[\[{]\s*[\[{"\]]', re.MULTILINE)
_DOCUMENT = re.compile(r'\[\s*[\[{\]]|\{\s*\n|\{\s*"[^"]*"\s*:\s*\[\s*[\[{]')
_LATE_START = re.compile(r'(.*\n){1,9}\s*(\[\s*[\[{]\s*"|\{\s*\n\s*")')


def reader(stream: Stream, head: bytes, options: ReadOptions) -> Reader | None:
    """A reader of JSON or JSON Lines. None if the text is neither."""
    if options.layout not in (None, "json", "jsonl") or options.delimiter:
        return None
    if not (options.layout or _JSON.search(head.lstrip()[:4096])):
        return None
    text = head.decode(errors="replace").lstrip("\ufeff").strip()
    lines = [parse_line(line) for line in re.split(r"[\r\n]+", text)]
    rows = [row for row in lines if not isinstance(row, str)]
    is_document = options.layout == "json" if options.layout else _is_document(text, lines)
    are_texts = isinstance(options, TextOptions) and _is_list_of_strings(text, lines)
    is_document |= are_texts
    if not (options.layout or is_document or len(rows) >= len(lines) / 4 or text.startswith("{")):
        if _LATE_START.match(text):
            raise StsError(
                f"{stream.source.base_name} has {text.splitlines()[0][:40]!r} before its JSON. "
                "Remove whatever is not JSON."
            )
        return None
    if is_document:
        rows = first_objects((text_items if are_texts else document_items)(stream.replayable()))
    if not rows:
        raise StsError(
            f"{stream.source.base_name} starts with no valid JSON row. "
            "Give objects with two text fields."
        )
    found = describe_objects(rows, options.sentences, stream.source.base_name)
    description = ", ".join(["JSON" if is_document else "JSON Lines", *stream.description(head)])
    form = (
        Form(frozenset(["json"] if are_texts else ["json", "jsonl"])) if options.verbatim else None
    )
    if is_document:
        kind = JsonTexts if are_texts else JsonDocument
        return kind(stream.source, description, *found, stream, form=form)
    return JsonLines(stream.source, description, *found, stream, whole_lines(head), form=form)


def _is_list_of_strings(text: str, lines: list[dict[Any, Any] | str]) -> bool:
    return bool(re.match(r'\[\s*"', text)) and (len(lines) == 1 or isinstance(lines[0], str))


def _is_document(text: str, lines: list[dict[Any, Any] | str]) -> bool:
    """Whether the text is one value, on one line or many, and not a value on each line."""
    is_broken = [isinstance(line, str) for line in lines]
    if text.startswith("{") and (len(lines) == 1 or all(is_broken)):
        return True
    if text.startswith("{") and is_broken[1:] and not is_broken[-1]:  # a document ends in ]}
        return False
    return bool(_DOCUMENT.match(text)) and (len(lines) == 1 or is_broken[0])
