"""What the commands that compare texts share."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import ending, options
from stslib.cli.engine_choice import EngineOptions
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.model import load, scorer_of
from stslib.models.scorer import Scorer
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.job import Job, Result
from stslib.tasks.skeleton.runner import run_job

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
    reading: ReadOptions,
    text: list[str] | None,
    roles: list[str] | None,
    takes_any: bool = False,
    **more: Any,
) -> TextOptions:
    """`takes_any` holds unless the user has said which texts to take. `more` are other fields."""
    if reading.a:
        raise StsError("this command reads texts, so it has no --a or --b. Name them with --text.")
    chosen = TextOptions(
        **asdict(reading), text=tuple(text or ()), roles=tuple(roles or ()), **more
    )
    return replace(chosen, verbatim=True, takes_any=takes_any and not (text or roles))


def scorer_for(model: str | None) -> Scorer:
    return scorer_of(load(model or "default"))


def run(
    job: Job, call: Call, running: EngineOptions, describe: Callable[[Result], str], as_json: bool
) -> None:
    call = replace(call, summary=ending.summary)
    output = call.writing.names[0]
    inputs = [*call.inputs, *call.against]
    result, is_written = running.run(
        job.name, inputs, call.writing.names, partial(run_job, job=job, call=call)
    )
    if is_written:
        options.announce(result, describe(result), output, as_json)
    else:
        options.announce(result, f"Nothing to do: {output} is up to date.", "", as_json)


def not_compared(result: dict[str, Any], what: str = "Not compared") -> str:
    listed = ", ".join(f"{count:,} {error}" for error, count in result["errors"].items())
    return f" {what}: {listed}." if listed else ""


def divided(result: dict[str, Any]) -> str:
    return f"Kept {result['kept']:,} of {result['rows']:,} rows, and removed {result['removed']:,}"
