"""sts score"""

import json
import logging
import sys
import textwrap
from collections import Counter
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import options
from stslib.corpus.summary import MAX_ERROR_RATE, Summary

log = logging.getLogger(__name__)

_SHOWN_CHARACTERS = 48
_SHOWN_NUMBERS = ("sts_score", "sts_label", "sts_low", "sts_high")


@options.command
def score(
    inputs: options.Inputs,
    reading: Any,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="TABLE", help="A path, a URI, or table:NAME.")
    ] = None,
    model: options.ModelName = "default",
    dataset: options.Dataset = None,
    intervals: Annotated[
        bool, Option("--intervals", help="Add sts_low and sts_high, a 90% interval.")
    ] = False,
    threshold: Annotated[
        float | None,
        Option(
            min=0, max=5, help="With `accurate`: re-examine only pairs whose interval spans this."
        ),
    ] = None,
    form: Annotated[str, Option("--format", help="On standard output: tsv or jsonl.")] = "tsv",
    show: Annotated[
        int, Option(min=0, help="Afterwards, print this many of the table's rows.")
    ] = 0,
    overwrite: options.Overwrite = False,
    max_error_rate: options.MaxErrorRate = MAX_ERROR_RATE,
    committer: options.Committer = None,
    step_mb: Annotated[
        float | None,
        Option(min=0.001, help="Megabytes of input in each commit. [default: 8 to 64 a core]"),
    ] = None,
    as_json: Annotated[
        bool,
        Option(
            "--json", help="Print the summary as JSON; without -o, as standard error's last line."
        ),
    ] = False,
) -> None:
    """Score sentence pairs: on Spark into a Delta table, or without -o to standard output.

    The same command again finishes an interrupted run, or scores only what is new.

    Example: sts score pairs.tsv.gz -o scored --intervals
    """
    from stslib.corpus.output import FORMATS
    from stslib.models.model import load
    from stslib.models.scorer import Scorer

    if form not in FORMATS or (output and form != "tsv"):
        raise StsError(
            "--format is tsv or jsonl, and is for standard output. "
            "Export a table with `sts filter`."
        )
    scorer = Scorer(load(model), dataset, intervals, threshold)
    if output is None:
        summary = _to_standard_output(inputs, reading, scorer, form, max_error_rate)
        log.info(json.dumps(summary.to_dict()) if as_json else str(summary))
        return
    from stslib.spark._corpus_job import CorpusJob

    with options.lazy_spark("score", delta=committer != "deltalake") as spark:
        step_bytes = int(step_mb * 2**20) if step_mb else None
        job = CorpusJob(spark, scorer, reading, overwrite, max_error_rate, committer, step_bytes)
        announce(job.run(inputs, output), as_json)
        if show:
            print(_first_rows(output, spark, show))


def announce(summary: Summary, as_json: bool) -> None:
    table = summary.details["table"]
    log.info(
        f"{summary} The table is {table}."
        if summary.details["commits"]
        else f"Nothing to do: {table} is up to date."
    )
    if as_json:
        print(json.dumps(summary.to_dict()))


def _to_standard_output(
    inputs: list[str], reading: Any, scorer: Any, form: str, max_error_rate: float
) -> Summary:
    from stslib._progress import Progress
    from stslib.corpus.columns import Naming
    from stslib.corpus.corpus import open_layouts, read_all, shape_of
    from stslib.corpus.output import TextWriter
    from stslib.models import familiarity, rows

    layouts = open_layouts(inputs, reading)
    shape = shape_of(layouts, Naming.BESIDE_SCORES)
    rows.refuse_if_broken(layouts, shape, max_error_rate)
    summary, seen = Summary(scorer.signature["model"]), Counter[str]()
    writer = TextWriter(sys.stdout.buffer, form, rows.scored_names(shape, scorer))
    with Progress(0, bar=not sys.stdout.isatty()) as progress:
        for table in rows.scored(read_all(layouts, shape, reading.limit), shape, scorer):
            summary.outcomes += rows.outcomes(table["sts_error"], table["sts_raw"])
            summary.check(max_error_rate, "this run")
            seen += scorer.inspect(table[shape.a], table[shape.b])
            writer.write(table)
            progress.advance(0, len(table))
    sys.stdout.flush()
    summary.warnings = familiarity.warn(seen)
    return summary


def _first_rows(output: str, spark: Any, count: int) -> str:
    from stslib.corpus.tables import scan_delta
    from stslib.evaluation.tables import table
    from stslib.spark._table import Table

    written = Table(output, spark)
    texts = [(written.record or {})[side] for side in "ab"] + ["sts_error"]
    rows = scan_delta(written.location, f"order by sts_source, sts_position limit {count}")
    numbers = [name for name in _SHOWN_NUMBERS if name in rows.schema.names]
    cells = [
        ["-" if row[name] is None else f"{row[name]:.2f}" for name in numbers]
        + [
            textwrap.shorten(row[name] or "", _SHOWN_CHARACTERS, placeholder="...")
            for name in texts
        ]
        for row in rows.read_all().to_pylist()
    ]
    return table([*numbers, *texts], cells)
