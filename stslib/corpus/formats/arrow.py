"""Arrow's own files and streams, as `save_to_disk` writes them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.formats.parquet import described, first_values
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.sources.streams import open_file, reading

_BATCH = 16384


class Arrow(Reader):
    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        for batch in _batches(self.source):
            yield self.batch(batch.columns, np.arange(start, start := start + len(batch)))


def reader(source: Source, signature: bytes, options: ReadOptions) -> Arrow | None:
    if signature not in (b"ARRO", b"\xff\xff\xff\xff") or source.member:
        return None
    if signature == b"ARRO" and open_file(source).read(6) != b"ARROW1":
        return None
    if (first := next(_batches(source), None)) is None:
        raise StsError(f"{source.name} has no rows. Leave it out.")
    return Arrow(
        source, "Arrow", *described(source, first.schema, first_values(first[:200]), options)
    )


def _batches(source: Source) -> Iterator[pa.RecordBatch]:
    with reading(source), open_file(source) as file:
        is_stream = file.read(4) != b"ARRO"
        file.seek(0)
        if is_stream:
            batches = iter(pa.ipc.open_stream(file))
        else:
            whole = pa.ipc.open_file(file)
            batches = map(whole.get_batch, range(whole.num_record_batches))
        for batch in batches:
            yield from (batch[start : start + _BATCH] for start in range(0, len(batch), _BATCH))
