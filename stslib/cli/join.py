"""sts join"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.curate.curating import Call
from stslib.curate.join import join as job
from stslib.curate.search.joining import MOST_K, Joining


@options.command
def join(
    inputs: options.Inputs,
    reading: Any,
    writing: Any,
    running: Any,
    against: Annotated[
        list[str], Option(metavar="RIGHT", help="The table to find matches in. Repeatable.")
    ],
    on: Annotated[
        list[str] | None,
        Option(
            "--on", "--text", metavar="COL", help="What to match. Repeatable. [default: detected]"
        ),
    ] = None,
    right_on: Annotated[
        list[str] | None,
        Option(metavar="COL", help="The same, in the right table. [default: as --on, or detected]"),
    ] = None,
    group: Annotated[
        list[str] | None, Option(metavar="COL", help="Must be equal in both rows. Repeatable.")
    ] = None,
    how: Annotated[
        str, Option(help="left keeps every row, inner those with a match, and anti the others.")
    ] = "left",
    min_confidence: Annotated[
        float | None,
        Option(min=0, max=1, help="The lowest of a match. [default: 0.5, or 0.05 with --top-k]"),
    ] = None,
    top_k: Annotated[
        int, Option(min=1, max=MOST_K, help="Give each left row up to so many matches.")
    ] = 1,
    one_to_one: Annotated[
        bool, Option("--one-to-one", help="Use each right row once, for its surest match.")
    ] = False,
    review: Annotated[
        str | None,
        Option(metavar="FILE", help="Write the most doubtful matches, to label for `sts train`."),
    ] = None,
    report: Annotated[
        str | None,
        Option(metavar="PAGE", help="Write a page of matches near the cut, and unmatched rows."),
    ] = None,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Give each row its match in another table, by meaning and spelling, or nulls.

    The same command again finishes an interrupted run.

    Example: sts join tickets.csv --against answers.csv --on body --right-on question -o joined.csv
    """

    def describe(result: dict[str, Any]) -> str:
        matched = f"Matched {result['matched']:,} of {result['rows']:,} rows."
        return matched + searching.not_compared(result)

    scorer, texts = searching.scorer_for(model), searching.text_options(reading, on, roles)
    joining = Joining(scorer, how, min_confidence, top_k, one_to_one)
    call = Call("join", scorer, inputs, texts, writing, against, report=report, review=review)
    given = joining, right_on or [], group or []
    searching.run(lambda each: job(each, *given), call, running, describe, as_json)
