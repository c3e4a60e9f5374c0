from dataclasses import dataclass

import pytest

from stslib.corpus.formats.parquet import Parquet
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source
from stslib.pipeline.schedule import Schedule


@dataclass
class Sized(Reader):
    @property
    def extent(self):
        return self.source.size


@pytest.mark.parametrize(
    ("size", "batches", "widest"),
    [(10**4, 1, 1), (10**7, 1, 15), (10**9, 6, 15), (10**12, 20, 1500)],
)
def test_batches_and_tasks_follow_the_size_of_the_input(size, batches, widest):
    schedule = Schedule(None, [Sized(Source("in", size=size), "", None, None)], {}, "", None)
    planned = [schedule.tasks(batch) for batch in schedule.batches()]
    assert len(planned) <= batches and widest <= max(map(len, planned)) <= 2 * widest
    pieces = [piece for tasks in planned for task in tasks for piece in task]
    assert [piece.start for piece in pieces] == [0, *(piece.stop for piece in pieces[:-1])]
    assert pieces[-1].stop is None


@pytest.mark.parametrize(("group", "fewest", "most"), [(10_000, 64, 80), (1_000_000, 16, 21)])
def test_a_large_row_group_is_cut_into_few_pieces(group, fewest, most):
    reader = Parquet(Source("in", size=4 * 10**8), "", None, None, 4_000_000, row_group=group)
    schedule = Schedule(None, [reader], {}, "", None)
    widths = [len(schedule.tasks(batch)) for batch in schedule.batches()]
    assert fewest <= sum(widths) <= most and min(widths) >= 4
