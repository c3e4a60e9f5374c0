"""Picks the engine for a command."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import hides_rows, is_delta, open_delta
from stslib.corpus.sources.locations import CATALOG
from stslib.engines.local.engine import LocalEngine, all_cores
from stslib.pipeline.engine import Engine, NeedsSpark
from stslib.tables.delta.commit import checked_committer, demands

log = logging.getLogger(__name__)

Result = TypeVar("Result")

ENGINES = ("local", "spark")


@dataclass(frozen=True)
class EngineOptions:
    engine: str | None = None
    cores: int | None = None
    committer: str | None = None

    def __post_init__(self) -> None:
        if self.engine and self.engine not in ENGINES:
            raise StsError(f"there is no engine {self.engine}. Choose {' or '.join(ENGINES)}.")
        checked_committer(self.committer)

    @property
    def threads(self) -> int:
        return self.cores or all_cores()

    def run(
        self,
        name: str,
        inputs: Sequence[str],
        outputs: Sequence[str | None],
        job: Callable[[Engine], Result],
    ) -> Result:
        """An output of None is standard output, which streams from this machine if it can."""
        asked = self.engine if None not in outputs else "local"
        written = [place for place in outputs if place]
        reason = self._needs_delta_spark(inputs, written)
        if reason and self.engine == "local":
            raise StsError(f"{reason}, so it needs Spark. Leave out --engine local.")
        needs_jars = bool(reason)
        if asked is None:
            reason = reason or _submitted()
        if not reason and asked != "spark":
            try:
                with LocalEngine(self.threads) as engine:
                    return job(engine)
            except NeedsSpark as error:
                reason = str(error)
        if reason and asked != "spark":
            log.info("Running on Spark, because %s.", reason)
        from stslib.engines.spark.engine import own_spark

        needs_jars = needs_jars or any(map(_is_beyond_workers, [*inputs, *written]))
        with own_spark(name, needs_jars, self.committer, self.cores) as spark:
            return job(spark)

    def _needs_delta_spark(self, inputs: Sequence[str], outputs: list[str]) -> str | None:
        for place in (*inputs, *outputs):
            if place.startswith(CATALOG):
                return f"{place} is in Spark's catalog"
            if place.startswith("s3a://"):
                return f"{place} is a path of Hadoop's"
        for place in outputs if self.committer is None else []:
            if demand := demands(_files.absolute(place)):
                return f"{place} has {demand}"
        return "the committer is delta-spark" if self.committer == "delta-spark" else None


def _is_beyond_workers(place: str) -> bool:
    return is_delta(location := _files.absolute(place)) and hides_rows(open_delta(location))


def _submitted() -> str | None:
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return "spark-submit started this job"
    return "PYSPARK_SUBMIT_ARGS is set" if os.environ.get("PYSPARK_SUBMIT_ARGS") else None
