"""sts join"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.tasks.join import MOST_K, Join
from stslib.tasks.skeleton.call import Call


@options.command
def join(
    inputs: options.Inputs,
    reading: Any,
    reading_against: Any,
    writing: Any,
    running: Any,
    against: Annotated[
        list[str], Option(metavar="RIGHT", help="The table to find matches in. Repeatable.")
    ],
    on: Annotated[
        list[str] | None,
        Option(
            "--on",
            "--text",
            metavar="COL",
            help="What to match. Repeatable. [default: the columns that both have, but for keys]",
        ),
    ] = None,
    right_on: Annotated[
        list[str] | None,
        Option(
            metavar="COL", help="The same, in the right table. [default: by name, or by its values]"
        ),
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(
            metavar="COL",
            help="Must be equal in both rows. zip=postcode pairs two names. Repeatable.",
        ),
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

    job = Join(
        searching.scorer_for(model),
        how,
        min_confidence,
        top_k,
        one_to_one,
        right_on or (),
        group or (),
    )
    texts = searching.text_options(reading, on, roles, against=reading_against, takes_fields=True)
    call = Call(inputs, texts, writing, against, report=report, review=review)
    searching.run(job, call, running, describe, as_json)
