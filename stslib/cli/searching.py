"""What the commands that compare texts share."""

import contextlib
import logging
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import ending, options
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.curate.curating import Call, Outcome, Run
from stslib.engines.choice import EngineOptions
from stslib.models.loading import load
from stslib.models.model import scorer_of
from stslib.models.scorer import Scorer
from stslib.pipeline.changes import described
from stslib.pipeline.engine import Engine

log = logging.getLogger(__name__)

# Over the passes of a run.
_ADDED_UP = ("rows", "scored", "kept", "removed", "copies", "verbatim", "likely")

Removed = Annotated[
    str | None, Option(help="Also write the removed rows here, each with what it matched.")
]
MinScore = Annotated[
    float | None,
    Option(min=0, max=5, help="A match must also score this much. [default: the judge decides]"),
]
ByScoreAlone = Annotated[
    bool,
    Option(
        "--by-score-alone",
        help="Do not ask the judge. --min-score is then 4.3 by default.",
    ),
]


def confidence_option(what: str, usual: float) -> Any:
    return Option(metavar="P", help=f"How sure the judge must be to {what}. [default: {usual:g}]")


def text_options(
    reading: ReadOptions, text: list[str] | None, roles: list[str] | None, takes_any: bool = False
) -> TextOptions:
    """`takes_any` holds unless the user has said which texts to take."""
    if reading.a:
        raise StsError("this command reads texts, so it has no --a or --b. Name them with --text.")
    chosen = TextOptions(**asdict(reading), text=tuple(text or ()), roles=tuple(roles or ()))
    return replace(chosen, verbatim=True, takes_any=takes_any and not (text or roles))


def scorer_for(model: str | None) -> Scorer:
    return scorer_of(load(model or "default"))


def run(
    job: Callable[[Run], Outcome],
    call: Call,
    running: EngineOptions,
    describe: Callable[[dict[str, Any]], str],
    as_json: bool,
) -> None:
    call = replace(call, summary=ending.summary)

    def on(engine: Engine) -> None:
        earlier: dict[str, Any] = {}
        is_behind = True
        while is_behind:
            with contextlib.ExitStack() as stack:
                result, is_written, is_behind = job(Run(call, engine, stack))
            if "changes" in result:
                log.info(described(result["changes"]))
            counted = (name for name in _ADDED_UP if name in earlier)
            earlier |= result | {name: earlier[name] + result[name] for name in counted}
        if is_written:
            options.announce(earlier, describe(earlier), call.writing.names[0], as_json)
        else:
            options.announce(
                earlier, f"Nothing to do: {call.writing.names[0]} is up to date.", "", as_json
            )

    running.run(call.job, [*call.inputs, *call.against], call.writing.names, on)


def not_compared(result: dict[str, Any], what: str = "Not compared") -> str:
    listed = ", ".join(f"{count:,} {error}" for error, count in result["errors"].items())
    return f" {what}: {listed}." if listed else ""


def divided(result: dict[str, Any]) -> str:
    return f"Kept {result['kept']:,} of {result['rows']:,} rows, and removed {result['removed']:,}"
