"""A list of pairs for people to read or label, beside a job's outputs: --review or --conflicts."""

import logging
from collections.abc import Sequence
from typing import Any

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.sources.locations import Source
from stslib.curate.export import Outputs, Rows, Target, Writing
from stslib.curate.receipt import Receipt
from stslib.pipeline.engine import Engine
from stslib.pipeline.record import Record

log = logging.getLogger(__name__)


class Listing(Outputs):
    """Each run replaces the last one's list. If that has been edited, not even --overwrite does."""

    def __init__(
        self,
        engine: Engine,
        name: str,
        job: Writing,
        inputs: Sequence[str],
        sources: Sequence[Source],
    ) -> None:
        writing = Writing([name], None, job.overwrite, job.guard)
        target = Target(name, writing, engine)
        self._written = Receipt(target.receipt, "")
        if _files.exists(self._written.path) and _files.exists(target.location or name):
            if not self._written.is_for([target.state]):
                raise StsError(
                    f"{name} has changed since it was written, and may hold your labels.\n"
                    "Move it, or give this run's list another name."
                )
            writing = writing._replace(overwrite=True)
        super().__init__(engine, writing, inputs, sources)
        self._found = target.state

    def write_pairs(self, pairs: Rows, signature: dict[str, Any]) -> bool:
        """Whether it did."""
        (target,) = self.targets
        if target.state != self._found:
            log.warning("%s was saved during this run, so it is left as it is.", target.name)
            return False
        record = Record(signature, a="sentence1", b="sentence2", results={"mine": {}})
        self.write([pairs], [record], {})
        self._sign(self._written)
        return True
