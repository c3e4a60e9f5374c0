"""What the commands `mine` and `dedupe` share."""

import json
import logging
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError

log = logging.getLogger(__name__)

Output = Annotated[
    str | None,
    Option(
        "--output", "-o", help="A Delta table or a file, as for filter. [default: standard output]"
    ),
]
Format = Annotated[
    str | None,
    Option(
        "--format", help="delta, parquet, tsv, csv, jsonl, xlsx or txt. [default: by the ending]"
    ),
]
Summary = Annotated[
    bool,
    Option("--json", help="Print the summary as JSON; without -o, as standard error's last line."),
]


def run(
    name: str,
    running: Any,
    reading: Any,
    inputs: list[str],
    against: list[str],
    text: list[str],
    group: str | None,
    outputs: list[str | None],
    writing: tuple[str | None, bool, bool],
    job: Callable[[Any, Any, list[Any]], dict[str, Any]],
) -> dict[str, Any]:
    """`writing` is the format, --overwrite and --guard. The job gets the inputs and targets."""
    from stslib import _files
    from stslib.corpus.detection.columns import Naming
    from stslib.corpus.reader import TextOptions
    from stslib.curate.export import Target
    from stslib.curate.search.job import opened

    if reading.a:
        raise StsError(f"{name} reads one column, so it has no --a or --b. Name it with --text.")
    options, (form, overwrite, guard) = TextOptions(**asdict(reading), text=tuple(text)), writing

    def on(engine: Any) -> dict[str, Any]:
        read = [p if p.startswith("table:") else _files.absolute(p) for p in (*inputs, *against)]
        targets = [Target(place, form, read, engine, overwrite, guard) for place in outputs]
        in_table = any(target.is_table for target in targets)
        naming = Naming.IN_TABLE if in_table else Naming.BESIDE_SCORES
        with opened(engine, inputs, against, options, group, naming) as corpora:
            return job(engine, corpora, targets)

    if not outputs[0]:  # as `score` does, it streams from this machine
        running = type(running)("local", running.cores)
    result: dict[str, Any] = running.run(name, [*inputs, *against], outputs, on)
    return result


def announce(result: dict[str, Any], text: str, output: str | None, as_json: bool) -> None:
    if errors := result["errors"]:
        listed = ", ".join(f"{count:,} {error}" for error, count in errors.items())
        text += f" Not compared: {listed}."
    log.info(text + (f" Wrote {output}." if output else ""))
    if as_json:
        (print if output else log.info)(json.dumps(result))
