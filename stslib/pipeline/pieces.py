"""Cuts inputs into pieces that any worker can read by itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pyarrow as pa

from stslib.corpus.inputs import CommonSchema, limited
from stslib.corpus.reader import Reader
from stslib.pipeline.parts import Part, regrouped, write_part

_SMALL = 1 << 20  # an input up to this size is not worth unpacking
_PACKING = 3  # how much larger than its file a packed input's text tends to be
_LARGE_GROUP, _PIECES_OF_A_GROUP = 1 << 18, 5  # rows of a row group; and the most pieces of one
_HEAVY_GROUP = 32 << 20  # bytes, as a few thousand documents have


@dataclass(frozen=True)
class Piece:
    """A range of an input's bytes or rows; or one Parquet part of an unpacked input."""

    reader: Reader
    start: int
    stop: int | None  # None at the input's end
    weight: int  # roughly, its bytes of text
    part: Part | None = None

    def read(self, common: CommonSchema) -> Iterator[pa.RecordBatch]:
        if self.part is None:
            return common.read(self.reader, self.start, self.stop)
        return (common.conform(batch, self.reader) for batch in self.part.read())


@dataclass
class _FirstRows(Reader):
    """The first rows of an input."""

    whole: Reader
    rows: int

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        return limited(self.whole.read(), self.rows)

    def place(self, position: int) -> str:
        return self.whole.place(position)


def first_rows(readers: Sequence[Reader], limit: int) -> Iterator[Reader]:
    for reader in readers:
        if limit > 0:
            head = _FirstRows(reader.source, "", reader.schema, reader.sentences, reader, limit)
            limit -= sum(map(len, head.read()))
            yield head


def needs_unpacking(reader: Reader) -> bool:
    return reader.source.is_piped or (reader.extent is None and reader.source.size > _SMALL)


def least_weight(reader: Reader) -> int:
    """The smallest useful piece. Each decodes its row group from the top, so few are cut."""
    group = _PACKING * reader.source.size * reader.row_group // (reader.extent or 1 << 60)
    is_large = reader.row_group >= _LARGE_GROUP or group >= _HEAVY_GROUP
    return is_large * group // _PIECES_OF_A_GROUP


def cut(reader: Reader, start: int, weight: int) -> list[Piece]:
    """Pieces of about this weight, from `start` on."""
    extent = reader.extent
    size = reader.source.size
    if not extent:
        return [Piece(reader, 0, None, _PACKING * size)]
    per_unit = _PACKING * size / extent if reader.counts_rows else 1
    length = max(1, int(weight / per_unit))
    starts = range(start, extent, length)
    return [
        Piece(reader, at, stop, int(per_unit * ((stop or extent) - at)))
        for at, stop in zip_longest(starts, starts[1:])
    ]


@dataclass(frozen=True)
class Unpacking:
    """Writes an input that cannot be split as Parquet parts, from its row `start` on."""

    reader: Reader
    start: int
    weight: int  # of a part
    prefix: str

    def run(self) -> list[Part]:
        parts = []
        for table in regrouped(self.reader.read(), self.weight, self.start):
            parts.append(write_part(table.to_batches(), table.schema, self.prefix))
            parts[-1].weight = table.nbytes
        return parts

    def pieces(self, parts: list[Part]) -> Iterator[Piece]:
        start = self.start
        for part in parts:
            stop = None if part is parts[-1] else start + part.rows
            yield Piece(self.reader, start, stop, part.weight, part)
            start += part.rows


def weight_of(pieces: Iterable[Piece]) -> int:
    return sum(piece.weight for piece in pieces)
