"""A corpus that rows are compared with. Its layout is its own, and each of its texts is a row."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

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

TEXT, GROUP, KEY = "text", "group", "key"


@dataclass
class EachText(Wrapper):
    carried: list[str]  # the columns that each text keeps beside it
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
        added = [texts.take(order), *(own[name] for name in self.carried)]
        return pa.record_batch(
            [*added, *own.columns[-len(NOTES) :]], [*self.schema.names, *NOTES.names]
        )


def open_others(
    sources: Sequence[Source],
    open_readers: Callable[[Sequence[Source], ReadOptions], list[Reader]],
    options: TextOptions,
    group: str | None,
    key: str | None = None,
) -> list[Reader]:
    """`options.text` helps to pick the columns, but any of sentences will do."""
    readers = open_readers(sources, replace(options, takes_any=True))
    guesses = [guess for reader in readers for guess in other_readings(reader, options)]
    carried = {new: name for new, name in ((GROUP, group), (KEY, key)) if name}
    return [
        *(_each_text(reader, carried, False) for reader in readers),
        *(_each_text(reader, {}, True) for reader in guesses if not carried),
    ]


def options_for_others(options: TextOptions, names: Sequence[str]) -> TextOptions:
    """How to read the other corpus. It has its own options, but a row is the same kind of thing."""
    kind = options.layout if options.layout in ("lines", "documents") else None
    own: dict[str, Any] = asdict(options.against) | {"layout": options.against.layout or kind}
    return TextOptions(
        **own, text=tuple(names), roles=options.roles, takes_fields=options.takes_fields
    )


def _each_text(whole: Reader, carried: dict[str, str], is_guess: bool) -> Reader:
    names = [find_column(n, whole.schema.names, whole.source.base_name) for n in carried.values()]
    fields = map(pa.Field.with_name, map(whole.schema.field, names), carried)
    schema = pa.schema([(TEXT, pa.string()), *fields])
    texts = Sentences(TEXT, "", is_pair=False)
    return EachText(whole.source, whole.description, schema, texts, whole, names, is_guess)


def other_readings(reader: Reader, options: TextOptions) -> list[Reader]:
    """Other ways to read a file. A field may hold a pair, and a comma may lie within a text."""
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
