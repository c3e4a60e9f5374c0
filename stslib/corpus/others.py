"""A corpus that rows are compared with. Its layout is its own, and each of its texts is a row."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detect import detect
from stslib.corpus.detection.columns import find_column
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.formats.delimited.reader import Delimited
from stslib.corpus.reader import NOTES, Reader, ReadOptions, TextOptions, Wrapper
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import is_list

TEXT, GROUP = "text", "group"


@dataclass
class EachText(Wrapper):
    group: str | None
    is_guess: bool  # a second reading of the file, whose broken rows mean nothing

    def changed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        batch = batch.filter(batch["sts_error"].is_null()) if self.is_guess else batch
        columns = [batch[name] for name in self.whole.sentences.names]
        rows = np.concatenate(
            [pc.list_parent_indices(c) if is_list(c.type) else np.arange(len(c)) for c in columns]
        ).astype(np.int64)
        texts = pa.concat_arrays(
            [(c.flatten() if is_list(c.type) else c).cast("string") for c in columns]
        )
        order = np.argsort(rows, kind="stable")
        own = batch.take(rows[order])
        added = [texts.take(order), *([own[self.group]] if self.group else [])]
        return pa.record_batch(
            [*added, *own.columns[-len(NOTES) :]], [*self.schema.names, *NOTES.names]
        )


def open_others(
    sources: Sequence[Source],
    open_readers: Callable[[Sequence[Source], ReadOptions], list[Reader]],
    options: TextOptions,
    group: str | None,
) -> list[Reader]:
    """`options.text` helps to pick the columns, but any of sentences will do."""
    readers = open_readers(sources, replace(options, takes_any=True))
    guesses = [guess for reader in readers for guess in other_readings(reader, options)]
    return [
        *(_each_text(reader, group, False) for reader in readers),
        *(_each_text(reader, None, True) for reader in guesses if not group),
    ]


def _each_text(whole: Reader, group: str | None, is_guess: bool) -> Reader:
    group = group and find_column(group, whole.schema.names, whole.source.base_name)
    grouping = [whole.schema.field(group).with_name(GROUP)] if group else []
    schema, texts = pa.schema([(TEXT, pa.string()), *grouping]), Sentences(TEXT, "", is_pair=False)
    return EachText(whole.source, whole.description, schema, texts, whole, group, is_guess)


def other_readings(reader: Reader, options: TextOptions) -> list[Reader]:
    """One field may hold a pair. Without a header, a comma may part two texts or lie within one."""
    found: list[Reader] = []
    if reader.source.kind != "file" or reader.source.member or options.layout:
        return found
    if len(reader.sentences.names) == 1:
        with contextlib.suppress(StsError):
            found += detect([reader.source], ReadOptions(encoding=options.encoding))
    has_commas = isinstance(reader, Delimited) and bytes(reader.dialect.delimiter) in (b",", b";")
    if has_commas and not getattr(reader, "has_header", True):
        lines = TextOptions(layout="lines", quoting="none", encoding=options.encoding)
        found += detect([reader.source], lines)
    return found
