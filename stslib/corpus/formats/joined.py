"""Inputs that hold both sentences in one field."""

import pyarrow as pa

from stslib.corpus.detection.columns import distinct_names
from stslib.corpus.detection.sentences import PAIR, Sentences, two_parts
from stslib.corpus.errors import NOT_TWO
from stslib.corpus.reader import Reader, Wrapper
from stslib.corpus.types import DERIVED


class Joined(Wrapper):
    """Adds a column for each sentence, and keeps the field as it was."""

    def changed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        pairs = [two_parts(cell) for cell in batch[self.whole.sentences.a].to_pylist()]
        sides = [pa.array([pair and pair[n] for pair in pairs], pa.string()) for n in range(2)]
        unsplit = pa.array([None if pair else NOT_TWO for pair in pairs], pa.string())
        return self.extended(batch, sides, unsplit)


def split_in_two(whole: Reader) -> Joined:
    names = distinct_names([*whole.schema.names, *PAIR])[-2:]
    schema = pa.schema([*whole.schema, *(pa.field(n, pa.string(), True, DERIVED) for n in names)])
    description = f"{whole.description}, {whole.sentences.a} split in two"
    return Joined(whole.source, description, schema, Sentences(names[0], names[1]), whole)
