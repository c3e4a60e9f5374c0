"""Divides what is left of the inputs into batches, one for each commit, and those into tasks.

Sizes follow the input, and never the cores at hand, so that a cluster can grow to meet a job.
"""

from collections.abc import Iterator, Sequence

from stslib._progress import Progress
from stslib.corpus.reader import Reader
from stslib.pipeline.engine import Engine
from stslib.pipeline.pieces import Piece, Unpacking, cut, least_weight, needs_unpacking, weight_of

_TASKS = 64  # in a job, unless they would be smaller or larger than these bytes of text
_SMALLEST_TASK, _LARGEST_TASK = 1 << 19, 32 << 20
# Batches start small, so that a mistake shows early, and then double.
_FIRST_BATCH, _LARGEST_BATCH = 64 << 20, 256 << 20
_FEWEST_BATCHES = 16  # of a job so large that its batches would otherwise be many more


class Schedule:
    def __init__(
        self,
        engine: Engine,
        readers: Sequence[Reader],
        starts: dict[str, int | None],
        work_folder: str,
        batch_bytes: int | None,
    ) -> None:
        self._engine = engine
        self._work_folder = work_folder
        self._starts = [
            (reader, start)
            for reader in readers
            if (start := starts.get(reader.source.name, 0)) is not None
        ]
        total = self._left = sum(_expected_weight(*each) for each in self._starts)
        least = max((least_weight(reader) for reader, _ in self._starts), default=0)
        self._largest = batch_bytes or max(_LARGEST_BATCH, total // _FEWEST_BATCHES, 16 * least)
        self._first = batch_bytes or max(_FIRST_BATCH, self._largest // 8, 4 * least)
        usual = max(min(total // _TASKS, _LARGEST_TASK), _SMALLEST_TASK, least)
        self._task = min(usual, max(1, self._first // 4))
        self.progress = Progress(total)
        self.is_finished = False  # whether the last batch has been given

    def batches(self) -> Iterator[list[Piece]]:
        batch: list[Piece] = []
        size = self._first
        filled = 0
        for piece in self._pieces():
            if filled >= size and self._left > size / 4:  # a small remainder is not worth a commit
                yield batch
                batch = []
                size = min(2 * size, self._largest)
                filled = 0
            batch.append(piece)
            filled, self._left = filled + piece.weight, self._left - piece.weight
        self.is_finished = True
        yield batch

    def tasks(self, batch: Sequence[Piece]) -> list[list[Piece]]:
        """Each task's pieces. Small files go together."""
        tasks: list[list[Piece]] = []
        filled = self._task
        for piece in batch:
            if filled + piece.weight / 2 >= self._task:
                tasks.append([])
                filled = 0
            tasks[-1].append(piece)
            filled += piece.weight
        return tasks

    def _pieces(self) -> Iterator[Piece]:
        waiting = [
            Unpacking(reader, start, self._task, f"{self._work_folder}/")
            for reader, start in self._starts
            if needs_unpacking(reader)
        ]
        unpacked: list[list[Piece]] = []
        for reader, start in self._starts:
            if needs_unpacking(reader):
                unpacked = unpacked or self._unpack_some(waiting)
                yield from unpacked.pop(0)
            else:
                yield from cut(reader, start, self._task)

    def _unpack_some(self, waiting: list[Unpacking]) -> list[list[Piece]]:
        """About a batch's worth at a time, and at least a few files, each in a task of its own."""
        some = list[Unpacking]()
        expected = 0
        while waiting and (len(some) < 8 or expected < self._largest):
            some.append(waiting.pop(0))
            expected += _expected_weight(some[-1].reader, 0)
        self.progress.begin(f"unpacking {some[0].reader.source.base_name}")
        if any(each.reader.source.is_piped for each in some):  # only the driver has its copy
            parts = list(map(Unpacking.run, some))
        else:
            parts = self._engine.map(Unpacking.run, some)
        pieces = [list(each.pieces(own)) for each, own in zip(some, parts, strict=True)]
        surprise = sum(map(weight_of, pieces)) - expected
        self._left, self.progress.total = self._left + surprise, self.progress.total + surprise
        return pieces


def _expected_weight(reader: Reader, start: int) -> int:
    return weight_of(cut(reader, 0 if needs_unpacking(reader) else start, 1 << 60))
