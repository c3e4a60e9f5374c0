"""sts join"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.search.rows import ColumnOptions
from stslib.tasks.join import MOST_K, Join
from stslib.tasks.skeleton.call import Call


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

    job = Join(searching.scorer_for(model), how, min_confidence, top_k, one_to_one, right_on or ())
    texts = searching.text_options(reading, on, roles)
    call = Call(
        inputs, texts, writing, against, ColumnOptions(group or ()), report=report, review=review
    )
    searching.run(job, call, running, describe, as_json)
