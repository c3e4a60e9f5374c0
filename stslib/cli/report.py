"""sts report"""

import logging
from typing import Annotated

from typer import Option

from stslib._errors import StsError
from stslib.cli import options

log = logging.getLogger(__name__)


@options.command
def report(
    table: options.ScoredTable,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE.html", help="The page to write.")
    ],
    label: options.Label = None,
) -> None:
    """Write one offline HTML page about a scored table of any size.

    Example: sts report scored -o report.html
    """
    from stslib import _files
    from stslib.evaluation.page import render
    from stslib.spark._report import gather
    from stslib.spark._scored import Scored

    if _files.exists(output) and not (
        _files.is_file(output) and output.endswith((".html", ".htm"))
    ):
        raise StsError(f"{output} exists, and is not a web page. Give a name that ends in .html.")
    with options.lazy_spark("report", delta=True) as spark:
        findings = gather(Scored(table, spark), label)
    _files.write_bytes(output, render(findings).encode())
    log.info("Wrote %s", output)
