"""JSON Lines. pyarrow reads the batches that it accepts, and the rest are read line by line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from stslib.corpus.errors import BAD_BYTES, BAD_JSON, NOT_AN_OBJECT, TOO_DEEP
from stslib.corpus.formats.objects import Item, ObjectRows, Repeating
from stslib.corpus.sources.records import Records, read_records
from stslib.corpus.sources.splitter import Dialect
from stslib.corpus.sources.streams import Stream
from stslib.corpus.types import JSON, is_too_deep

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\udc80-\udcff]")


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    return fields if len(fields) == len(pairs) else Repeating(fields)


PARSER = json.JSONDecoder(strict=False, object_pairs_hook=_as_object)


@dataclass
class JsonLines(ObjectRows):
    stream: Stream
    lines: Dialect

    @property
    def extent(self) -> int | None:
        return self.source.size if self.stream.is_seekable else None

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        for records in read_records(self.stream, self.lines, 0, start, stop, bool(self.form)):
            if (columns := self._by_pyarrow(records.columns[0])) is not None:
                yield self.batch(columns, records.positions, verbatim=records.verbatim)
            else:
                yield from self.batches(_items(records))

    def _by_pyarrow(self, lines: pa.Array) -> list[pa.Array] | None:
        """Parses lines quickly. None unless each is one object whose values fit their columns."""
        are_objects = pc.match_substring_regex(lines, r"^\s*\{.*\}\s*$").true_count == len(lines)
        if not (are_objects and all(isinstance(key, str) for key in self.keys)):
            return None
        text = "\n".join(lines.to_pylist()).encode()
        schema = pa.schema(zip(self.keys, self.schema.types, strict=True))
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="error"),
            )
            table.validate(full=True)
        except pa.ArrowException:
            return None
        floats = (column for column in table.columns if column.type == pa.float64())
        may_be_rounded = any((pc.max(pc.abs(column)).as_py() or 0) >= 2**53 for column in floats)
        marked = (c for c, f in zip(table.columns, self.schema, strict=True) if f.metadata == JSON)
        if len(table) != len(lines) or may_be_rounded or any(c.null_count < len(c) for c in marked):
            return None
        return [column.combine_chunks() for column in table.columns]


def parse_line(text: str) -> dict[Any, Any] | str:
    """A line's fields, or else its error."""
    try:
        return fields_of(PARSER.decode(text.lstrip("\ufeff")), text)
    except ValueError:
        return BAD_JSON
    except RecursionError:
        return TOO_DEEP


def fields_of(value: Any, text: str) -> dict[Any, Any] | str:
    if is_too_deep(value, text):
        return TOO_DEEP
    if _SURROGATE.search(text) and re.search(
        "[\ud800-\udfff]", json.dumps(value, ensure_ascii=False)
    ):
        return BAD_BYTES
    if isinstance(value, list):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else NOT_AN_OBJECT


def _items(records: Records) -> Iterator[Item]:
    texts, unread = records.columns[0].to_pylist(), records.raw.to_pylist()
    rows = zip(records.positions.tolist(), texts, unread, records.verbatim.to_pylist(), strict=True)
    for position, text, raw, line in rows:
        yield (
            Item(position, line.decode(errors="surrogateescape") if line else raw, BAD_BYTES)
            if text is None
            else Item(position, text, parse_line(text))
        )
