"""JSON Lines, and JSON arrays of any size."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.columns import distinct_names, sentence_columns
from stslib.corpus.layout import Layout, ReadOptions
from stslib.corpus.records import BAD_BYTES, read_records, whole_lines
from stslib.corpus.splitter import Dialect
from stslib.corpus.streams import Stream

_BATCH = 8192
_LONGEST_ITEM = 1 << 26
_BETWEEN_ITEMS = re.compile(r"[\s,\ufeff]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\udc80-\udcff]")
_ARRAY = re.compile(r'[\s\ufeff]*(\{\s*"[^"]*"\s*:\s*)?\[(?=\s*[\[{\]])')  # bare, or under one key

Item = tuple[int, str, dict[str, Any] | str]  # its position, its text, and its fields or its fault


@dataclass
class JsonRows(Layout):
    stream: Stream
    keys: list[str]
    lines: Dialect | None  # None for an array

    @property
    def extent(self) -> int | None:
        return self.source.size if self.lines and self.stream.is_seekable else None

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        items = (
            self._lines(self.lines, start, stop)
            if self.lines
            else _array_items(self.stream.chunks(), self.source.name)
        )
        while some := list(islice(items, _BATCH)):
            yield self._batch_of(some)

    def _lines(self, dialect: Dialect, start: int, stop: int | None) -> Iterator[Item]:
        for records in read_records(self.stream, dialect, 0, start, stop):
            texts, unread = records.columns[0].to_pylist(), records.raw.to_pylist()
            for position, text, raw in zip(records.positions.tolist(), texts, unread, strict=True):
                yield (position, raw, BAD_BYTES) if text is None else (position, text, _parse(text))

    def _batch_of(self, items: list[Item]) -> pa.RecordBatch:
        """A row with a key or a value that fits no column keeps its whole text as well."""
        rows = [{} if isinstance(item[2], str) else item[2] for item in items]
        known = set(self.keys)
        errors = [item[2] if isinstance(item[2], str) else None for item in items]
        keep = {n for n, row in enumerate(rows) if errors[n] or not known.issuperset(row)}
        columns = []
        for key, field in zip(self.keys, self.schema, strict=True):
            values, kind = [row.get(key) for row in rows], field.type
            if kind == pa.string():
                values = [
                    v if v is None or type(v) is str else json.dumps(v, ensure_ascii=False)
                    for v in values
                ]
            elif _type_of(values) != kind:
                misfits = {n for n, v in enumerate(values) if v is not None and not _fits(v, kind)}
                values = [None if n in misfits else v for n, v in enumerate(values)]
                keep = keep | misfits
            columns.append(pa.array(values, kind))
        raw = [
            item[1].encode(errors="backslashreplace").decode() if n in keep else None
            for n, item in enumerate(items)
        ]
        return self.batch(
            columns,
            [item[0] for item in items],
            pa.array(raw, pa.string()),
            pa.array(errors, pa.string()),
        )


def json_layout(stream: Stream, head: bytes, options: ReadOptions) -> JsonRows | None:
    """None if the text is not JSON."""
    if not (
        options.layout in ("json", "jsonl")
        or re.search(rb'^\W{0,3}\s*[\[{]\s*[\[{"\]]', head[:4096], re.M)
    ):
        return None
    text = head.decode(errors="replace")
    lines = [_parse(line) for line in re.split(r"[\r\n]+", text.strip())]
    rows = [row for row in lines if not isinstance(row, str)]
    is_array = _ARRAY.match(text) or (
        text.lstrip("\ufeff").startswith(("{\n", "{\r")) and isinstance(lines[0], str)
    )
    if options.layout == "json" or (
        is_array and options.layout != "jsonl" and (len(lines) == 1 or isinstance(lines[0], str))
    ):
        items = _array_items(iter([head]), stream.source.name, is_whole=False)
        rows, dialect = [row for _, _, row in items if not isinstance(row, str)], None
    elif len(rows) >= len(lines) / 4 or options.layout or (rows and text.lstrip().startswith("{")):
        dialect = whole_lines(head)
    else:
        return None
    if not rows:
        raise StsError(
            f"{stream.source.base_name} starts with no valid JSON row. "
            "Give objects with two text fields."
        )
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    sample = {
        name: [row.get(key) for row in rows]
        for key, name in zip(keys, distinct_names(keys), strict=True)
    }
    a, b = sentence_columns(
        {name: values[:200] for name, values in sample.items()},
        options.a,
        options.b,
        stream.source.base_name,
    )
    schema = pa.schema(
        (name, pa.string() if name in (a, b) else _type_of(values))
        for name, values in sample.items()
    )
    description = ", ".join(["JSON Lines" if dialect else "JSON array", *stream.description])
    return JsonRows(stream.source, description, schema, a, b, stream, keys, dialect)


def _parse(text: str) -> dict[str, Any] | str:
    try:
        return _fields(json.loads(text.lstrip("\ufeff"), strict=False), text)
    except (ValueError, RecursionError):
        return "invalid JSON"


def _fields(value: Any, text: str) -> dict[str, Any] | str:
    if _SURROGATE.search(text) and re.search(
        "[\ud800-\udfff]", json.dumps(value, ensure_ascii=False)
    ):
        return BAD_BYTES
    if isinstance(value, list):
        return {f"sentence{n}" if n < 3 else f"column{n}": cell for n, cell in enumerate(value, 1)}
    return value if isinstance(value, dict) else "not a JSON object"


def _array_items(chunks: Iterator[bytes], name: str, is_whole: bool = True) -> Iterator[Item]:
    """One item at a time. Nothing after a broken item can be trusted, so that is an error."""
    texts = codecs.iterdecode(chunks, "utf-8", "surrogateescape")
    parser = json.JSONDecoder(strict=False)
    text, number = next(texts, ""), 0
    opening = _ARRAY.match(text)
    place, ending = (
        (opening.end(), r"\]\s*\}\s*" if opening[1] else r"\]\s*") if opening else (0, "")
    )
    while True:
        place = _BETWEEN_ITEMS.match(text, place).end()  # type: ignore[union-attr]
        try:
            value, end = parser.raw_decode(text, place)
        except (ValueError, RecursionError):
            more = next(texts, "") if len(text) - place < _LONGEST_ITEM else ""
            if more:
                text, place = text[place:] + more, 0
                continue
            if is_whole and not re.fullmatch(ending, text[place:]):
                raise StsError(
                    f"the JSON in {name} is broken, cut short or more than one array, "
                    f"after item {number:,}.\n"
                    "Mend it, or save it as JSON Lines, where a broken row does no harm."
                ) from None
            return
        number += 1
        yield number, text[place:end], _fields(value, text[place:end])
        place = end


def _type_of(values: Iterable[Any]) -> pa.DataType:
    filled = [value for value in values if value is not None]
    kinds = (pa.bool_(), pa.int64(), pa.float64()) if filled else ()
    return next(
        (kind for kind in kinds if all(_fits(value, kind) for value in filled)), pa.string()
    )


def _fits(value: Any, kind: pa.DataType) -> bool:
    if type(value) is int:
        return kind.bit_width == 64 and abs(value) < (2**63 if pa.types.is_integer(kind) else 2**53)
    return bool(
        pa.types.is_floating(kind)
        if type(value) is float
        else type(value) is bool and kind.bit_width == 1
    )
