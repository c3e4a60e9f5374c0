"""Rows that come as objects with keys, as in JSON and TMX."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple

import pyarrow as pa

from stslib.corpus.detection.columns import check_width, distinct_names
from stslib.corpus.detection.sentences import PAIR, Sentences, find_sentences
from stslib.corpus.errors import NOT_TEXT
from stslib.corpus.reader import Reader
from stslib.corpus.types import JSON, TEXTS, parsed

_BATCH_ROWS = 8192
_BATCH_CHARACTERS = 1 << 22
_SAMPLED = 200

Key = str | int  # a number for a row that is a list


class Repeating(dict[str, Any]):
    """An object that has some key twice. Only the last value is here, so its text is kept too."""


class Item(NamedTuple):
    position: int
    text: str
    fields: dict[Any, Any] | str  # or its error


@dataclass
class ObjectRows(Reader):
    keys: list[Key]

    def batches(self, items: Iterable[Item]) -> Iterator[pa.RecordBatch]:
        some = []
        size = 0
        for item in items:
            some.append(item)
            size += len(item.text) + len(self.keys)
            if len(some) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
                yield self._batch_of(some)
                some = []
                size = 0
        if some:
            yield self._batch_of(some)

    def _batch_of(self, items: list[Item]) -> pa.RecordBatch:
        """A row with a key or a value that fits no column keeps its whole text as well."""
        rows = [{} if isinstance(item.fields, str) else item.fields for item in items]
        errors = [item.fields if isinstance(item.fields, str) else None for item in items]
        known = set(self.keys)
        columns = []
        keep = {n for n, row in enumerate(rows) if errors[n] or not known.issuperset(row)}
        keep |= {n for n, row in enumerate(rows) if isinstance(row, Repeating)}
        for key, field in zip(self.keys, self.schema, strict=True):
            values = [row.get(key) for row in rows]
            is_sentence = field.name in self.sentences.names
            for n in _misfits(values, field.type, is_sentence):
                values[n] = None
                errors[n] = errors[n] or (NOT_TEXT if is_sentence else None)
                keep.add(n)
            if field.type == pa.string() and not is_sentence:
                keep.update(_disguised(values, field.metadata == JSON))
            convert = {pa.string(): _as_text, TEXTS: _as_texts}.get(field.type)
            columns.append(pa.array(list(map(convert, values)) if convert else values, field.type))
        raw = [
            item.text.encode(errors="backslashreplace").decode() if n in keep else None
            for n, item in enumerate(items)
        ]
        notes = (pa.array(note, pa.string()) for note in (raw, errors))
        texts = self.form and (item.text.encode(errors="surrogateescape") for item in items)
        verbatim = texts and pa.array(texts, pa.binary())
        return self.batch(columns, [item.position for item in items], *notes, verbatim=verbatim)


def first_objects(items: Iterable[Item]) -> list[dict[Any, Any]]:
    """The sound rows of the first megabyte."""
    rows = []
    size = 0
    for item in items:
        rows += [] if isinstance(item.fields, str) else [item.fields]
        if (size := size + len(item.text)) > 1 << 20:
            break
    return rows


def describe_objects(
    rows: Sequence[dict[Any, Any]], given: Sequence[str], source: str
) -> tuple[pa.Schema, Sentences, list[Key]]:
    """Infers the schema, the sentences and the keys from an input's first rows."""
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    check_width(len(keys), source)
    is_named = bool(given) and not all(map(str.isdigit, given))
    names = distinct_names([_name(key, is_named) for key in keys])
    values = {name: [row.get(key) for row in rows] for key, name in zip(keys, names, strict=True)}
    sample = {name: cells[:_SAMPLED] for name, cells in values.items()}
    sentences = find_sentences(sample, given, source)
    types = [
        _sentence_type(cells, name == sentences.names[-1] and not sentences.more)
        if name in sentences.names
        else _type_of(cells)
        for name, cells in values.items()
    ]
    if all(isinstance(key, int) for key in keys) and sentences.has_two and not is_named:
        renamed = dict(zip(sentences.names, PAIR, strict=False))
        names = [renamed.get(name, name) for name in names]
        sentences = sentences.renamed(renamed)
    marks = (
        JSON
        if kind == pa.string() and name not in sentences.names and _may_be_json(cells)
        else None
        for name, kind, cells in zip(names, types, values.values(), strict=True)
    )
    return pa.schema(map(pa.field, names, types, repeat(True), marks)), sentences, keys


def _may_be_json(values: list[Any]) -> bool:
    return set(map(type, values)) - {type(None)} != {str}


def _disguised(values: list[Any], is_json: bool) -> list[int]:
    """The values whose text, in such a column, would be read back as something else."""
    if is_json:
        return [n for n, v in enumerate(values) if type(v) is str and parsed(v) is not v]
    return [n for n, value in enumerate(values) if value is not None and type(value) is not str]


def _name(key: Key, is_named: bool) -> str:
    if isinstance(key, str):
        return key
    return PAIR[key] if is_named and key < 2 else f"column{key + 1}"


def _sentence_type(values: list[Any], may_hold_lists: bool) -> pa.DataType:
    return TEXTS if may_hold_lists and list in set(map(type, values)) else pa.string()


def _type_of(values: Iterable[Any]) -> pa.DataType:
    filled = [value for value in values if value is not None]
    kinds = (pa.bool_(), pa.int64(), pa.float64()) if filled else ()
    return next(
        (kind for kind in kinds if all(_fits(value, kind) for value in filled)), pa.string()
    )


def _misfits(values: list[Any], kind: pa.DataType, is_sentence: bool) -> list[int]:
    if is_sentence:
        listed = (value if kind == TEXTS and type(value) is list else [value] for value in values)
        return [n for n, each in enumerate(listed) if {list, dict} & set(map(type, each))]
    if kind == pa.string():
        return []
    return [n for n, value in enumerate(values) if value is not None and not _fits(value, kind)]


def _fits(value: Any, kind: pa.DataType) -> bool:
    if type(value) is int:
        return kind.bit_width == 64 and abs(value) < (2**63 if pa.types.is_integer(kind) else 2**53)
    return bool(
        pa.types.is_floating(kind)
        if type(value) is float
        else type(value) is bool and kind.bit_width == 1
    )


def _as_text(value: Any) -> str | None:
    return value if value is None or type(value) is str else json.dumps(value, ensure_ascii=False)


def _as_texts(value: Any) -> list[str | None] | None:
    return None if value is None else list(map(_as_text, value if type(value) is list else [value]))
