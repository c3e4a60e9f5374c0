"""What the commands that compare texts share."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from stslib._errors import StsError
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.curate.corpora import Searching
from stslib.curate.export import Writing
from stslib.curate.search.criteria import Criteria
from stslib.engines.choice import EngineOptions
from stslib.pipeline.engine import Engine


def text_options(
    reading: ReadOptions, text: list[str] | None, roles: list[str] | None
) -> TextOptions:
    if reading.a:
        raise StsError("this command reads texts, so it has no --a or --b. Name them with --text.")
    options = TextOptions(**asdict(reading), text=tuple(text or ()), roles=tuple(roles or ()))
    return replace(options, verbatim=True)


def run(
    job: Callable[[Searching], dict[str, Any]],
    running: EngineOptions,
    criteria: Criteria,
    inputs: list[str],
    *,
    against: list[str] | None,
    options: TextOptions,
    writing: Writing,
    group: str | None = None,
) -> dict[str, Any]:
    def on(engine: Engine) -> dict[str, Any]:
        with Searching(engine, criteria) as searching:
            return job(searching.open(inputs, against or [], options, group, writing))

    return running.run(job.__name__, [*inputs, *(against or [])], writing.names, on)


def not_compared(result: dict[str, Any]) -> str:
    listed = ", ".join(f"{count:,} {error}" for error, count in result["errors"].items())
    return f" Not compared: {listed}." if listed else ""
