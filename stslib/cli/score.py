"""sts score"""

import json
import logging
import sys
import textwrap
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import ending, options
from stslib.pipeline.summary import MAX_ERROR_RATE, Summary

log = logging.getLogger(__name__)

_SHOWN_CHARACTERS = 48
_SHOWN_NUMBERS = ("sts_score", "sts_label", "sts_low", "sts_high", "sts_confidence")


@options.command
def score(
    inputs: options.Inputs,
    reading: Any,
    running: Any,
    output: options.OutputTable = None,
    model: options.ModelName = None,
    dataset: options.Dataset = None,
    intervals: Annotated[
        bool, Option("--intervals", help="Add sts_low and sts_high, a 90% interval.")
    ] = False,
    verdict: Annotated[
        bool,
        Option("--verdict", help="Add sts_confidence that a pair says the same, and sts_reason."),
    ] = False,
    threshold: Annotated[
        float | None,
        Option(
            min=0, max=5, help="With `accurate`: re-examine only pairs whose interval spans this."
        ),
    ] = None,
    form: Annotated[str, Option("--format", help="On standard output: tsv, csv or jsonl.")] = "tsv",
    show: Annotated[
        int, Option(min=0, help="Afterwards, print this many of the table's rows.")
    ] = 0,
    key: options.Key = None,
    partition_by: options.PartitionBy = None,
    overwrite: options.Overwrite = False,
    discard_archived: options.DiscardArchived = False,
    max_error_rate: options.MaxErrorRate = MAX_ERROR_RATE,
    guard: options.Guard = True,
    step_mb: Annotated[
        float | None,
        Option(min=0.001, help="Megabytes of input in each commit. [default: by the input's size]"),
    ] = None,
    as_json: options.Summary = False,
) -> None:
    """Score sentence pairs into a Delta table, or without -o to standard output.

    The same command again finishes an interrupted run, or scores only what has changed.

    Example: sts score pairs.tsv.gz -o scored --intervals
    """
    from stslib.corpus.writing.writers import TEXT_FORMATS
    from stslib.model import load, scorer_of
    from stslib.models.names import ModelId, model_to_go_on_with
    from stslib.tables.table import Table
    from stslib.tasks.score import CorpusJob, with_verdict

    if form not in TEXT_FORMATS or (output and form != "tsv"):
        raise StsError(
            "--format is tsv, csv or jsonl, and is for standard output. "
            "Export a table with `sts filter`."
        )

    def scorer(began: ModelId) -> Any:
        chosen = load(model_to_go_on_with(model, began))
        return with_verdict(scorer_of(chosen, dataset, intervals, threshold), verdict)

    if output is None:
        check_has_output(key, partition_by)
        stream(inputs, reading, running, scorer(ModelId()), (form, guard), max_error_rate, as_json)
        return

    def job(engine: Any) -> None:
        table = Table(output, engine, partition_by or ())
        batch_bytes = int(step_mb * 2**20) if step_mb else None
        maker = scorer(ModelId() if overwrite else table.record.model)
        scoring = CorpusJob(
            engine, maker, reading, overwrite, max_error_rate, batch_bytes, key, discard_archived
        )
        announce(scoring.run(inputs, table), as_json)
        if show:
            print(_first_rows(table, show))

    running.run("score", inputs, [output], job)


def check_has_output(key: str | None, partition_by: list[str] | None) -> None:
    if key or partition_by:
        raise StsError("--id and --partition-by are for a table that is written. Name it with -o.")


def stream(
    inputs: list[str],
    reading: Any,
    running: Any,
    maker: Any,
    writing: tuple[str, bool],
    max_error_rate: float,
    as_json: bool,
) -> None:
    """`writing` is the format, and whether to guard cells."""
    from stslib._progress import Progress
    from stslib.corpus.writing.writers import writer_for
    from stslib.tasks.score import stream_scores

    summary = stream_scores(
        inputs,
        reading,
        maker,
        lambda schema: writer_for(sys.stdout.buffer, writing[0], schema, writing[1]),
        max_error_rate,
        running.threads,
        Progress(bar=not sys.stdout.isatty()),
    )
    sys.stdout.flush()
    ending.result.update(summary.to_dict())
    log.info(json.dumps(summary.to_dict()) if as_json else str(summary))


def announce(summary: Summary, as_json: bool) -> None:
    table = summary.details["table"]
    ending.result.update(summary.to_dict())
    log.info(
        f"{summary} The table is {table}."
        if summary.details["commits"]
        else f"Nothing to do: {table} is up to date."
    )
    if as_json:
        print(json.dumps(summary.to_dict()))


def _first_rows(written: Any, count: int) -> str:
    from stslib.corpus.formats.delta import scan_delta
    from stslib.reports.plain_text import table

    texts = [*written.record.sentences.names, "sts_error"]
    rows = scan_delta(written.location, f"order by sts_source, sts_position limit {count}")
    numbers = [name for name in _SHOWN_NUMBERS if name in rows.schema.names]
    cells = [
        ["-" if row[name] is None else f"{row[name]:.2f}" for name in numbers]
        + [
            textwrap.shorten(str(row[name] or ""), _SHOWN_CHARACTERS, placeholder="...")
            for name in texts
        ]
        for row in rows.read_all().to_pylist()
    ]
    return table([*numbers, *texts], cells)
