"""A list of pairs for people to read or label, beside a job's outputs: --review or --conflicts."""

import logging
from typing import Any

from stslib import _files
from stslib._errors import StsError
from stslib.pipeline.engine import Engine
from stslib.tables.outputs import Outputs, Reads
from stslib.tables.receipt import Receipt
from stslib.tables.record import Record
from stslib.tables.target import OutputOptions, Rows

log = logging.getLogger(__name__)


class Listing(Outputs):
    """Each run replaces the last one's list. If that has been edited, not even --overwrite does."""

    def __init__(self, engine: Engine, name: str, job: OutputOptions, reads: Reads) -> None:
        options = OutputOptions([name], None, job.overwrite, job.guard)
        (target,) = options.targets(engine)
        self._written = Receipt(target.receipt, "")
        if _files.exists(self._written.path) and _files.exists(target.location or name):
            if not self._written.is_for([target.state]):
                raise StsError(
                    f"{name} has changed since it was written, and may hold your labels.\n"
                    "Move it, or give this run's list another name."
                )
            options = options._replace(overwrite=True)
        super().__init__(engine, options, [target], reads)
        self._state_at_start = target.state

    def write_pairs(self, pairs: Rows, signature: dict[str, Any]) -> None:
        (target,) = self.targets
        if target.state != self._state_at_start:
            log.warning("%s was saved during this run, so it is left as it is.", target.name)
            return
        record = Record(signature, a="sentence1", b="sentence2", results={"mine": {}})
        self.write([pairs], [record], {})
        self._sign(self._written)
        log.info("Wrote %s pairs to %s.", f"{pairs.size:,}", target.name)
