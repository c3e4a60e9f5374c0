"""Looks at a sample of the input, to refuse or to warn of what would waste a run."""

import logging
from collections import Counter
from collections.abc import Sequence

import pyarrow.compute as pc

from stslib.corpus.inputs import CommonSchema, limited, open_quote_warning
from stslib.corpus.reader import Reader
from stslib.models.foreign import warn_if_foreign
from stslib.models.protocol import ColumnMaker
from stslib.pipeline.parts import Part
from stslib.pipeline.summary import Summary, count_errors

log = logging.getLogger(__name__)

_CHECKED_ROWS = 5_000
_CHECKED_BYTES = 100_000  # smaller files are judged together, as their rows are scored
_MUCH = 0.3
_FEWEST = 10


def refuse_if_broken(
    readers: Sequence[Reader], common: CommonSchema, maker: ColumnMaker, max_error_rate: float
) -> None:
    """By each large file's first rows, before any work is done."""
    for reader in readers:
        if reader.source.size > _CHECKED_BYTES:
            head = Summary("")
            for batch in limited(common.read(reader), _CHECKED_ROWS):
                errors = pc.coalesce(batch["sts_error"], maker.errors(*common.sides(batch)))
                head.counts += count_errors(errors, batch["sts_raw"])
            head.check(max_error_rate, f"the start of {reader.source.base_name}")


def warn_if_unfamiliar(counts: Counter[str], rows: int) -> list[str]:
    """Logs the warnings that a model's `inspect` calls for, and returns them."""
    warnings = warn_if_foreign(counts, rows)
    if counts["sampled"] >= _FEWEST and counts["unfamiliar"] > _MUCH * counts["sampled"]:
        warnings.append(
            f"about {counts['unfamiliar'] / counts['sampled']:.0%} of the pairs are unlike the "
            "training data. Check some scores, or adapt with `sts train`."
        )
        log.warning(warnings[-1])
    return warnings


def warn_of_open_quotes(parts: list[Part], unwarned: dict[str, Reader]) -> list[str]:
    """Once for each input."""
    warnings = [
        open_quote_warning(unwarned.pop(name), position)
        for part in parts
        for name, position in part.open_quotes.items()
        if name in unwarned
    ]
    for warning in warnings:
        log.warning(warning)
    return warnings
