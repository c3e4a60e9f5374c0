"""Divides what is left of the inputs into steps, each of which becomes one commit."""

import hashlib
from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyspark.sql import SparkSession

from stslib import _files
from stslib._progress import Progress
from stslib.corpus.layout import Layout
from stslib.corpus.pieces import Piece, cut, needs_unpacking, unpack, unpacked, weight_of
from stslib.spark._workers import cores, one_task_each

# Bytes of text for each core. Steps start small, so that a mistake shows early, and then double.
_FIRST_STEP, _LARGEST_STEP = 8 << 20, 64 << 20
_PIECES_IN_A_TASK = 8


class Steps:
    def __init__(
        self,
        spark: SparkSession,
        layouts: Sequence[Layout],
        starts: dict[str, int | None],
        work_folder: str,
        step_bytes: int | None,
    ) -> None:
        self._spark, self._work_folder, self._cores = spark, work_folder, cores(spark)
        self._starts = [
            (layout, start)
            for layout in layouts
            if (start := starts.get(layout.source.name, 0)) is not None
        ]
        self._first = step_bytes or _FIRST_STEP * self._cores
        self._largest = step_bytes or _LARGEST_STEP * self._cores
        self._grain = max(1, min(self._first // self._cores, _FIRST_STEP) // _PIECES_IN_A_TASK)
        self.progress = Progress(sum(_expected_weight(*each) for each in self._starts))

    def __iter__(self) -> Iterator[list[Piece]]:
        step: list[Piece] = []
        size, filled = self._first, 0
        for piece in self._pieces():
            left = self.progress.total - self.progress.done - filled
            if filled >= size and left > size / 4:  # a small remainder is not worth a commit
                yield step
                step, size, filled = [], min(2 * size, self._largest), 0
            step.append(piece)
            filled += piece.weight
        yield step

    def tidy(self, step: Sequence[Piece]) -> None:
        """Once the step is committed."""
        for piece in step:
            if piece.part and piece.stop is None:
                _files.remove(self._folder(piece.layout))

    def _pieces(self) -> Iterator[Piece]:
        packed = [(layout, start) for layout, start in self._starts if needs_unpacking(layout)]
        count = 0
        for layout, start in self._starts:
            if not needs_unpacking(layout):
                yield from cut(layout, start, self._grain)
                continue
            if count % self._cores == 0:
                self._unpack(packed[count : count + self._cores])
            count += 1
            pieces = unpacked(layout, self._folder(layout), start)
            self.progress.total += weight_of(pieces) - _expected_weight(layout, start)
            yield from pieces

    def _unpack(self, inputs: list[tuple[Layout, int]]) -> None:
        jobs = [(layout, self._folder(layout), start) for layout, start in inputs]
        for job in jobs:
            if job[0].source.is_piped:  # only the driver has its copy
                unpack(*job)

        def run(job: tuple[Layout, str, int]) -> list[pa.RecordBatch]:
            unpack(*job)
            return []

        one_task_each(self._spark, jobs, run, pa.schema([("nothing", pa.bool_())])).collect()

    def _folder(self, layout: Layout) -> str:
        """Named by all that decides its rows."""
        identity = repr(
            (layout.source, layout.description, layout.schema.names, getattr(layout, "rows", 0))
        )
        return f"{self._work_folder}/{hashlib.sha1(identity.encode()).hexdigest()[:16]}"


def _expected_weight(layout: Layout, start: int) -> int:
    return weight_of(cut(layout, 0 if needs_unpacking(layout) else start, 1 << 40))
