"""Looks at a sample of the input, to refuse or to warn of what would waste a run."""

from collections import Counter
from collections.abc import Sequence

import pyarrow.compute as pc

from stslib._warnings import warn
from stslib.corpus.inputs import CommonSchema, limited, open_quote_warning
from stslib.corpus.reader import Reader
from stslib.models.foreign import warn_if_foreign
from stslib.models.protocol import ColumnMaker
from stslib.pipeline.engine import Database
from stslib.pipeline.parts import Part
from stslib.pipeline.summary import Summary, count_errors

_CHECKED_ROWS = 5_000
_CHECKED_BYTES = 100_000  # smaller files are judged together, as their rows are scored
_MUCH = 0.3
_FEWEST = 10
_TIMES_LONGER = 3
_LONG_ROW = 200  # characters
_MEASURED_ROWS = 100_000


def refuse_if_broken(
    readers: Sequence[Reader], common: CommonSchema, maker: ColumnMaker, max_error_rate: float
) -> None:
    """Refuses a large file whose first rows are mostly broken, before any work is done."""
    for reader in readers:
        if reader.source.size > _CHECKED_BYTES:
            head = Summary()
            for batch in limited(common.read(reader), _CHECKED_ROWS):
                errors = pc.coalesce(batch["sts_error"], maker.errors(*common.sides(batch)))
                head.counts += count_errors(errors, batch["sts_raw"])
            head.check(max_error_rate, f"the start of {reader.source.base_name}")


def warn_if_unfamiliar(counts: Counter[str], rows: int) -> None:
    """`counts` are what a model's `inspect` found in a sample of these rows."""
    warn_if_foreign(counts, rows)
    if counts["sampled"] >= _FEWEST and counts["unfamiliar"] > _MUCH * counts["sampled"]:
        warn(
            f"about {counts['unfamiliar'] / counts['sampled']:.0%} of the pairs are unlike the "
            "training data. Check some scores, or adapt with `sts train`."
        )


def warn_of_open_quotes(parts: list[Part], unwarned: dict[str, Reader]) -> None:
    """Warns once for each input, and takes it out of `unwarned`."""
    for part in parts:
        for name, position in part.open_quotes.items():
            if name in unwarned:
                warn(open_quote_warning(unwarned.pop(name), position))


def warn_if_unread(counts: Counter[str]) -> None:
    """Warns of rows of --against that were not read, and so may hide a leak."""
    against = Summary(counts=counts)
    if not against.rows:
        warn("the corpus of --against is empty, so nothing can match.")
    elif against.errors.keys() - {"missing sentence", "empty sentence"}:
        warn(f"some rows of --against were not compared in full ({against.listed}).")


def warn_if_longer(database: Database, rows: str, items: str) -> None:
    """Whole texts cannot find an item in a long row. Both are queries of lengths, as `size`."""
    row, item = (
        database.rows(f"SELECT avg(size) FROM (SELECT size FROM {each} LIMIT {_MEASURED_ROWS})")[0][
            0
        ]
        for each in (rows, items)
    )
    if row and item and row >= max(_TIMES_LONGER * item, _LONG_ROW):
        warn(
            f"these rows are {row / item:,.0f} times as long as the texts that they are compared "
            "with, and only whole texts match. To find one inside a row, use `sts decontaminate`."
        )
