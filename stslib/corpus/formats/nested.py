"""Inputs whose texts lie inside objects and lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.paths import joined, split_path, text_at
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.reader import Reader, Wrapper
from stslib.corpus.types import DERIVED, TEXTS, is_list, values_of


@dataclass
class Nested(Wrapper):
    """Adds a column for each path, under the path's own name."""

    roles: tuple[str, ...]

    def changed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        added = [
            _lists_at(batch, field.name)
            if field.type == TEXTS
            else texts_at(batch, field.name, self.roles).cast(field.type)
            for field in list(self.schema)[len(self.whole.schema) :]
        ]
        return self.extended(batch, added)


def texts_at(batch: pa.RecordBatch, name: str, roles: Sequence[str] = ()) -> pa.Array:
    """A column of texts, or the text at a path. A list of texts, or a chat, is one."""
    if name in batch.schema.names and not is_list(batch.field(name).type):
        return batch[name].cast(pa.large_string())
    return pa.array(map(joined, _found_at(batch, name, roles)), pa.large_string())


def _lists_at(batch: pa.RecordBatch, path: str) -> pa.Array:
    return pa.array(([t] if isinstance(t, str) else t for t in _found_at(batch, path, ())), TEXTS)


def _found_at(batch: pa.RecordBatch, path: str, roles: Sequence[str]) -> list[Any]:
    """A batch that lacks the path's column has nothing there."""
    names = batch.schema.names
    if not (found := (path, []) if path in names else split_path(path, names)):
        return [None] * len(batch)
    column, steps = found
    return [text_at(cell, steps, roles) for cell in values_of(batch[column], batch.field(column))]


def with_paths(reader: Reader, roles: tuple[str, ...]) -> Reader:
    """The reader with a column for each of its sentences that lies at a path."""
    is_flat = set(reader.sentences.names) <= set(reader.schema.names)
    return reader if is_flat else _nested(reader, reader.sentences, roles)


def with_sentences(reader: Reader, sentences: Sentences) -> Reader:
    """The reader with these texts in place of those that were detected."""
    if isinstance(reader, Nested):
        return _nested(reader.whole, sentences, reader.roles)
    return _nested(reader, sentences, ())


def _nested(whole: Reader, sentences: Sentences, roles: tuple[str, ...]) -> Reader:
    paths = [name for name in sentences.names if name not in whole.schema.names]
    kinds = (TEXTS if sentences.is_listed and p == sentences.b else pa.string() for p in paths)
    added = (pa.field(path, kind, True, DERIVED) for path, kind in zip(paths, kinds, strict=True))
    schema = pa.schema([*whole.schema, *added])
    return Nested(whole.source, whole.description, schema, sentences, whole, roles)
