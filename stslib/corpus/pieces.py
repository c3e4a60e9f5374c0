"""Cuts inputs into pieces that any worker can read by itself."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import pyarrow as pa
import pyarrow.parquet as pq

from stslib import _files
from stslib.corpus.corpus import Shape, limited
from stslib.corpus.layout import Layout
from stslib.corpus.tables import Parquet

_PART_BYTES = 4 << 20
_SMALL = 1 << 20  # an input up to this size is not worth unpacking
_PACKING = 3  # how much larger than its file a packed input's text tends to be
_INDEX = "parts.json"


@dataclass(frozen=True)
class Piece:
    """A range of an input's bytes or rows; or one Parquet part of an unpacked input."""

    layout: Layout
    start: int
    stop: int | None  # None at the input's end
    weight: int  # roughly, its bytes of text
    part: str = ""

    def read(self, shape: Shape) -> Iterator[pa.RecordBatch]:
        if not self.part:
            yield from shape.read(self.layout, self.start, self.stop)
            return
        system, path = _files.filesystem(self.part)
        for batch in pq.ParquetFile(path, filesystem=system).iter_batches(16384, use_threads=False):
            yield shape.conform(batch, self.layout)


@dataclass
class _Head(Layout):
    """The first rows of an input."""

    whole: Layout
    rows: int

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        return limited(self.whole.read(), self.rows)


def first_rows(layouts: Sequence[Layout], limit: int) -> Iterator[Layout]:
    for layout in layouts:
        if limit > 0:
            head = _Head(
                layout.source, layout.description, layout.schema, layout.a, layout.b, layout, limit
            )
            limit -= sum(map(len, head.read()))
            yield head


def needs_unpacking(layout: Layout) -> bool:
    return layout.source.is_piped or (layout.extent is None and layout.source.size > _SMALL)


def cut(layout: Layout, start: int, weight: int) -> list[Piece]:
    """Pieces of about this weight, from `start` on."""
    extent, size = layout.extent, layout.source.size
    if not extent:
        return [Piece(layout, 0, None, _PACKING * size)]
    per_unit = _PACKING * size / extent if isinstance(layout, Parquet) else 1
    length = max(1, int(weight / per_unit))
    starts = range(start, extent, length)
    return [
        Piece(layout, at, stop, int(per_unit * ((stop or extent) - at)))
        for at, stop in zip_longest(starts, starts[1:])
    ]


def unpack(layout: Layout, folder: str, start: int) -> None:
    """Writes the rows from `start` on as Parquet parts, unless an earlier run has."""
    if any(piece.start == start for piece in unpacked(layout, folder, start)):
        return
    _files.make_folder(folder)
    system, path = _files.filesystem(folder)
    parts = []
    for table in regrouped(layout.read(), _PART_BYTES, start):
        pq.write_table(
            table,
            f"{path}/{start}.parquet",
            filesystem=system,
            use_dictionary=False,
            write_statistics=False,
        )
        parts.append((start, table.nbytes))
        start += len(table)
    _files.write_bytes(f"{folder}/{_INDEX}", json.dumps(parts).encode())


def unpacked(layout: Layout, folder: str, start: int) -> list[Piece]:
    index = f"{folder}/{_INDEX}"
    parts = json.loads(_files.read_bytes(index)) if _files.exists(index) else []
    stops = [*(first for first, _ in parts[1:]), None]
    return [
        Piece(layout, first, stop, size, f"{folder}/{first}.parquet")
        for (first, size), stop in zip(parts, stops, strict=False)
        if first >= start
    ]


def weight_of(pieces: Iterable[Piece]) -> int:
    return sum(piece.weight for piece in pieces)


def shares(pieces: Sequence[Piece], count: int) -> list[list[Piece]]:
    """Up to `count` runs of about equal weight, with neighbouring ranges joined."""
    total, so_far = sum(piece.weight + 1 for piece in pieces), 0
    runs: dict[int, list[Piece]] = {}
    for piece in pieces:
        run = runs.setdefault(int((so_far + piece.weight / 2) * count / total), [])
        so_far += piece.weight + 1
        if run and run[-1].layout is piece.layout and not piece.part:
            last = run.pop()
            piece = Piece(piece.layout, last.start, piece.stop, last.weight + piece.weight)
        run.append(piece)
    return list(runs.values())


def regrouped(batches: Iterable[pa.RecordBatch], size: int, skipped: int = 0) -> Iterator[pa.Table]:
    """Tables of about this many bytes, none of them empty, after some rows are skipped."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held += [batch[skipped:]] if skipped < len(batch) else []
        skipped = max(0, skipped - len(batch))
        if sum(each.nbytes for each in held) >= size:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)
