"""sts report"""

import logging
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import options

log = logging.getLogger(__name__)


@options.command
def report(
    table: options.ScoredTable,
    running: Any,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ],
    label: options.Label = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Compare this column's groups, such as systems.")
    ] = None,
) -> None:
    """Write one offline HTML page about a scored table of any size.

    Example: sts report scored -o report.html
    """
    from stslib import _files
    from stslib._progress import Progress
    from stslib.evaluation.gather import gather
    from stslib.evaluation.page import render
    from stslib.pipeline.scored import Scored, check_exists
    from stslib.pipeline.table import Table

    if _files.exists(output) and not (
        _files.is_file(output) and output.endswith((".html", ".htm"))
    ):
        raise StsError(f"{output} exists, and is not a web page. Give a name that ends in .html.")

    def job(engine: Any) -> str:
        check_exists(source := Table(table, engine))
        with engine.database() as database, Progress() as progress:
            findings = gather(Scored(source, database), label, by, progress)
            progress.begin("drawing the page")
            return render(findings)

    _files.write_bytes(output, running.run("report", [table], [], job).encode())
    log.info("Wrote %s", output)
