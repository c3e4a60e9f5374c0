"""Inputs that hold both sentences in one field."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.detection.columns import distinct_names
from stslib.corpus.detection.sentences import PAIR, Sentences, two_parts
from stslib.corpus.errors import NOT_TWO
from stslib.corpus.reader import Reader


@dataclass
class Joined(Reader):
    """Adds a column for each sentence, and keeps the field as it was."""

    whole: Reader

    def __post_init__(self) -> None:
        self.counts_rows = self.whole.counts_rows

    @property
    def extent(self) -> int | None:
        return self.whole.extent

    def place(self, position: int) -> str:
        return self.whole.place(position)

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        width = len(self.whole.schema)
        for batch in self.whole.read(start, stop):
            pairs = [two_parts(cell) for cell in batch[self.whole.sentences.a].to_pylist()]
            sides = [[pair[n] if pair else None for pair in pairs] for n in range(2)]
            unsplit = pa.array([None if pair else NOT_TWO for pair in pairs], pa.string())
            yield self.batch(
                [*batch.columns[:width], *(pa.array(side, pa.string()) for side in sides)],
                batch["sts_position"],
                batch["sts_raw"],
                pc.coalesce(batch["sts_error"], unsplit),
                batch["sts_open_quote"],
            )


def split_in_two(whole: Reader) -> Joined:
    a, b = distinct_names([*whole.schema.names, *PAIR])[-2:]
    return Joined(
        whole.source,
        f"{whole.description}, {whole.sentences.a} split in two",
        pa.schema([*whole.schema, (a, pa.string()), (b, pa.string())]),
        Sentences(a, b),
        whole,
        warnings=whole.warnings,
    )
