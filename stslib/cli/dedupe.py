"""sts dedupe"""

from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import options, searching
from stslib.judge.verdict import STRICT
from stslib.reports.plain_text import losses_text
from stslib.search.criteria import Cuts
from stslib.search.rows import ColumnOptions
from stslib.tasks.dedupe import Dedupe, check_options
from stslib.tasks.skeleton.call import Call


@options.command
def dedupe(
    inputs: options.Inputs,
    reading: Any,
    reading_against: Any,
    writing: Any,
    running: Any,
    removed: searching.Removed = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="OTHER", help="Remove only the rows that match this corpus. Repeatable."),
    ] = None,
    text: Annotated[
        list[str] | None,
        Option(
            metavar="COL",
            help="The column of texts, or a path such as meta.question. "
            "Repeat it if several must all match. [default: all of a row's content]",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column that need not match, such as a date. Repeatable."),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Compare only rows with the same value here.")
    ] = None,
    min_confidence: Annotated[
        float | None, searching.confidence_option("remove a row", STRICT)
    ] = None,
    min_score: searching.MinScore = None,
    by_score_alone: searching.ByScoreAlone = False,
    keep: Annotated[
        str, Option(metavar="WHICH", help="The survivor: first, longest, max:COL or min:COL.")
    ] = "first",
    key: options.Key = None,
    order_by: Annotated[
        str | None,
        Option(metavar="COL", help="Says which row is first. [default: the files' order, or --id]"),
    ] = None,
    label: Annotated[
        str | None, Option(metavar="COL", help="Never merge rows that differ here, and list them.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Show what each value of this column has lost.")
    ] = None,
    conflicts: Annotated[
        str | None, Option(metavar="FILE", help="With --label: write all of that list here.")
    ] = None,
    review: Annotated[
        str | None,
        Option(
            metavar="FILE", help="List the likely duplicates that stay, to label for `sts train`."
        ),
    ] = None,
    report: Annotated[
        str | None,
        Option(
            metavar="PAGE", help="Write a page of thresholds, near misses and the largest clusters."
        ),
    ] = None,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Keep one of each set of rows that are the same item, or remove leaks.

    The same command again finishes an interrupted run, or brings a table up to date.

    Example: sts dedupe train.csv --against test.csv -o clean.csv --removed leaks.csv
    """

    def describe(result: dict[str, Any]) -> str:
        copies = "" if against else f", of which {result['copies']:,} were exact copies"
        whole = f"{searching.divided(result)}{copies}.{searching.not_compared(result)}"
        return f"{losses_text(by, result['by'])}\n{whole}" if by and "by" in result else whole

    texts = searching.text_options(reading, text, roles)
    texts = replace(texts, against=reading_against, takes_content=not (text or roles or against))
    columns = ColumnOptions([group] if group else [], label, keep, ignore or (), by)
    check_options(columns, bool(against), texts.takes_content)
    if conflicts and not label:
        raise StsError("--conflicts lists duplicates whose labels differ. Name those with --label.")
    job = Dedupe(searching.scorer_for(model), Cuts(min_score, min_confidence, by_score_alone))
    call = Call(
        inputs,
        texts,
        writing.also_to(removed),
        against or (),
        columns,
        key,
        order_by,
        report,
        review,
        conflicts,
    )
    searching.run(job, call, running, describe, as_json)
