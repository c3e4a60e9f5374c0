"""sts select"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.search.rows import ColumnOptions
from stslib.tasks.select import Select
from stslib.tasks.skeleton.call import Call


@options.command
def select(
    inputs: options.Inputs,
    reading: Any,
    writing: Any,
    running: Any,
    rows: Annotated[int, Option(min=1, metavar="N", help="How many to pick.")],
    stratify: Annotated[
        str | None, Option(metavar="COL", help="Give each value of this column its share.")
    ] = None,
    seed: Annotated[int, Option(help="Another gives another subset.")] = 0,
    text: Annotated[
        list[str] | None,
        Option(
            metavar="COL", help="The column of texts, or a path. Repeatable. [default: detected]"
        ),
    ] = None,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Pick a subset that covers the corpus. sts_weight says how many rows each stands for.

    Example: sts select questions.csv --rows 1000 -o subset.csv
    """

    def describe(result: dict[str, Any]) -> str:
        picked = f"Selected {result['selected']:,} of {result['rows']:,} rows."
        return picked + searching.not_compared(result)

    job = Select(searching.scorer_for(model), rows, seed)
    texts = searching.text_options(reading, text, roles)
    call = Call(inputs, texts, writing, columns=ColumnOptions([stratify] if stratify else []))
    searching.run(job, call, running, describe, as_json)
