"""sts dedupe"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.curate.curating import Call
from stslib.curate.dedupe import dedupe as job
from stslib.curate.search.criteria import Criteria


@options.command
def dedupe(
    inputs: options.Inputs,
    reading: Any,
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
            "Repeat it if several must all match.",
        ),
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="Compare only rows with the same value here.")
    ] = None,
    min_score: searching.DuplicateScore = None,
    report: Annotated[
        str | None,
        Option(
            metavar="PAGE", help="Write a page of thresholds, samples and the largest clusters."
        ),
    ] = None,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Keep the first of each set of rows that say the same, or remove leaks.

    The same command again finishes an interrupted run, or adds what is new to a table.

    Example: sts dedupe train.csv --against test.csv -o clean.csv --removed leaks.csv
    """

    def describe(result: dict[str, Any]) -> str:
        copies = "" if against else f", of which {result['copies']:,} were exact copies"
        return f"{searching.divided(result)}{copies}.{searching.not_compared(result)}"

    scorer, texts = searching.scorer_for(model), searching.text_options(reading, text, roles)
    call = Call(
        "dedupe", scorer, inputs, texts, writing.also_to(removed), against or (), group, report
    )
    criteria = Criteria.of_duplicates(scorer, min_score)
    searching.run(lambda each: job(each, criteria), call, running, describe, as_json)
