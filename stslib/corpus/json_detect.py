"""Tells JSON Lines from a JSON document, and either from other text."""

import re

from stslib._errors import StsError
from stslib.corpus.json_document import JsonDocument, document_items
from stslib.corpus.json_lines import JsonLines, parse_line
from stslib.corpus.objects import describe_objects, first_objects
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.records import whole_lines
from stslib.corpus.streams import Stream

_JSON = re.compile(rb'^\W{0,3}\s*[\[{]\s*[\[{"\]]', re.MULTILINE)
_DOCUMENT = re.compile(r'\[\s*[\[{\]]|\{\s*\n|\{\s*"[^"]*"\s*:\s*\[\s*[\[{]')


def json_reader(stream: Stream, head: bytes, options: ReadOptions) -> Reader | None:
    """None if the text is not JSON."""
    if not (options.layout or _JSON.search(head.lstrip()[:4096])):
        return None
    text = head.decode(errors="replace").lstrip("\ufeff").strip()
    lines = [parse_line(line) for line in re.split(r"[\r\n]+", text)]
    rows = [row for row in lines if not isinstance(row, str)]
    is_one_value = len(lines) == 1 and text.startswith("{")
    is_document = (
        is_one_value
        or (bool(_DOCUMENT.match(text)) and (len(lines) == 1 or isinstance(lines[0], str)))
        or (text.startswith("{") and not rows)
    )
    if options.layout:
        is_document = options.layout == "json"
    elif not (is_document or len(rows) >= len(lines) / 4 or text.startswith("{")):
        return None
    if is_document:
        rows = first_objects(document_items(stream.replayable()))
    if not rows:
        raise StsError(
            f"{stream.source.base_name} starts with no valid JSON row. "
            "Give objects with two text fields."
        )
    found = describe_objects(rows, options.sentences, stream.source.base_name)
    description = ", ".join(["JSON" if is_document else "JSON Lines", *stream.description(head)])
    if is_document:
        return JsonDocument(stream.source, description, *found, stream)
    return JsonLines(stream.source, description, *found, stream, whole_lines(head))
