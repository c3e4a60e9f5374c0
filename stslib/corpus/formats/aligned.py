"""Two files whose lines belong together: two sides of a corpus, or SemEval's pairs and gold."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.sentences import PAIR, Sentences
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.sources.locations import Source, file_source
from stslib.corpus.sources.records import dialect_of, is_blank, read_records, whole_lines
from stslib.corpus.sources.splitter import MINIMAL, Dialect
from stslib.corpus.sources.streams import Stream


@dataclass
class _Side:
    stream: Stream
    dialect: Dialect
    top: int

    def tables(self) -> Iterator[pa.Table]:
        for records in read_records(self.stream, self.dialect, self.top):
            columns = [*records.columns, records.raw, records.errors]
            yield pa.table(columns, [str(number) for number in range(len(columns))])


@dataclass
class Aligned(Reader):
    left: _Side
    right: _Side

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        readers = (self.left.tables(), self.right.tables())
        done = 0
        buffered = [next(reader, None) for reader in readers]
        while buffered[0] is not None and buffered[1] is not None:
            count = min(len(buffered[0]), len(buffered[1]))
            (*left, raw, error), (right, other_raw, other_error) = (
                [column.combine_chunks() for column in table[:count].columns]
                for table in (buffered[0], buffered[1])
            )
            notes = pc.coalesce(raw, other_raw), pc.coalesce(error, other_error)
            yield self.batch([*left, right], np.arange(done, done + count) + 1, *notes)
            done += count
            buffered = [
                next(r, None) if len(t) == count else t[count:]
                for t, r in zip((buffered[0], buffered[1]), readers, strict=True)
            ]
        extra = [
            [] if table is None else [table, *reader]
            for table, reader in zip(buffered, readers, strict=True)
        ]
        if any(not _is_empty(table) for tables in extra for table in tables):
            left_lines, right_lines = (done + sum(map(len, tables)) for tables in extra)
            raise StsError(
                f"{self.left.stream.source.base_name} has {left_lines:,} lines, but "
                f"{self.right.stream.source.base_name} has {right_lines:,}.\n"
                "They must match line for line. Mend the one that is wrong."
            )


def two_files(*opened: tuple[Stream, bytes]) -> Aligned:
    """A reader of two line-aligned files, from each one's stream and first chunk."""
    left, right = (_side(stream, head, whole_lines(head, True)) for stream, head in opened)
    source = _joined(left.stream.source, right.stream.source)
    description = f"line-aligned with {right.stream.source.base_name}"
    schema = pa.schema((name, pa.string()) for name in PAIR)
    return Aligned(source, description, schema, Sentences(*PAIR), left, right)


def reader(pairs: Stream, head: bytes, options: ReadOptions) -> Aligned | None:
    """A reader of STS.input.X.txt with its labels, if STS.gs.X.txt was found."""
    if options.layout or not pairs.source.companion:
        return None
    gold = Stream(file_source(pairs.source.companion), options.encoding)
    gold_head = gold.open()
    # From 2016, a pair has two more fields that name its sources.
    width = 4 if head.partition(b"\n")[0].count(b"\t") == 3 else 2
    left = _side(pairs, head, dialect_of("\t", MINIMAL, 2, width, head, keeps_empty_rows=True))
    names = [*[*PAIR, "source1", "source2"][:width], "score"]
    schema = pa.schema((name, pa.string()) for name in names)
    right = _side(gold, gold_head, whole_lines(gold_head, keeps_empty_rows=True))
    source = _joined(pairs.source, gold.source)
    return Aligned(source, "SemEval layout, with gold", schema, Sentences(*PAIR), left, right)


def _side(stream: Stream, head: bytes, dialect: Dialect) -> _Side:
    return _Side(stream, dialect, len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8))


def _joined(first: Source, second: Source) -> Source:
    return replace(first, companion=second.location)


def _is_empty(table: pa.Table) -> bool:
    return all(is_blank(column).all() for column in table.columns[:-1])
