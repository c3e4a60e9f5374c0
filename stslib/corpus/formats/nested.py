"""Inputs whose texts lie inside objects and lists."""

from dataclasses import dataclass

import pyarrow as pa

from stslib.corpus.detection.paths import joined, split_path, text_at
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.reader import Reader, Wrapper
from stslib.corpus.types import DERIVED, TEXTS, values_of


@dataclass
class Nested(Wrapper):
    """Adds a column for each path, under the path's own name."""

    roles: tuple[str, ...]

    def changed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        added, own = [], self.whole.schema
        for field in list(self.schema)[len(own) :]:
            name, steps = split_path(field.name, own.names) or ("", [])
            cells = values_of(batch[name], own.field(name))
            found = [text_at(cell, steps, self.roles) for cell in cells]
            if field.type == TEXTS:
                added.append(pa.array([[t] if isinstance(t, str) else t for t in found], TEXTS))
            else:
                added.append(pa.array(map(joined, found), pa.string()))
        return self.extended(batch, added)


def with_paths(whole: Reader, roles: tuple[str, ...], sentences: Sentences | None = None) -> Reader:
    sentences = sentences or whole.sentences
    if not (paths := [name for name in sentences.names if name not in whole.schema.names]):
        return whole
    kinds = (TEXTS if sentences.is_listed and p == sentences.b else pa.string() for p in paths)
    added = (pa.field(path, kind, True, DERIVED) for path, kind in zip(paths, kinds, strict=True))
    schema = pa.schema([*whole.schema, *added])
    return Nested(whole.source, whole.description, schema, sentences, whole, roles)
