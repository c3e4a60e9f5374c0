"""sts report"""

import contextlib
import logging
import sys
from typing import Annotated, Any

from typer import Option

from stslib import _files
from stslib._progress import Progress
from stslib.cli import ending, options
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import find_inputs
from stslib.reports.findings import Findings
from stslib.reports.gather import gather
from stslib.reports.page import check_page
from stslib.reports.scores_page import render
from stslib.tables.locks import hidden_folder, workplace
from stslib.tasks.skeleton.scored_inputs import ScoredInputs

log = logging.getLogger(__name__)


@options.command
def report(
    inputs: options.Inputs,
    reading: Any,
    running: Any,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="FILE.html", help="The page. [default: standard output]"),
    ] = None,
    label: options.Label = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Compare this column's groups, such as systems.")
    ] = None,
    paired_on: Annotated[
        str | None,
        Option(metavar="COL", help="With --by: test each difference, on the items of this column."),
    ] = None,
    model: options.ModelName = None,
    as_json: Annotated[
        bool, Option("--json", help="Print the figures as JSON. Without -o, no page is written.")
    ] = False,
) -> None:
    """Write one offline HTML page about any number of pairs. Those without scores get them first.

    Example: sts report scored -o report.html
    """
    if output:
        check_page(output)

    def job(engine: Engine) -> Findings:
        with contextlib.ExitStack() as stack:
            pairs = ScoredInputs(stack, engine, find_inputs(stack, inputs, reading), reading, model)
            place = workplace(output and hidden_folder(output), str(output))
            scored = pairs.open(lambda: stack.enter_context(place))
            return gather(scored, label, by, paired_on, stack.enter_context(Progress()))

    findings = running.run("report", inputs, [] if output else [None], job)
    if output:
        _files.write_bytes(output, render(findings).encode())
        log.info("Wrote %s", output)
    ending.result.update(findings.to_dict())
    if as_json:
        options.show(ending.result, "", as_json)
    elif not output:
        sys.stdout.buffer.write(render(findings).encode())
