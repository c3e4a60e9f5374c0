"""sts link"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.search.rows import ColumnOptions
from stslib.tasks.link import Link
from stslib.tasks.skeleton.call import Call


@options.command
def link(
    inputs: options.Inputs,
    reading: Any,
    writing: Any,
    running: Any,
    on: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A field to compare. Repeatable. [default: all but the keys]"),
    ] = None,
    group: Annotated[
        list[str] | None, Option(metavar="COL", help="Must be equal in linked rows. Repeatable.")
    ] = None,
    min_confidence: Annotated[
        float | None, Option(metavar="P", help="How sure a link must be. [default: 0.5]")
    ] = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Give each row an sts_entity, which the rows that describe one thing share.

    The same command again finishes an interrupted run.

    Example: sts link customers.csv --on name --on address --on phone -o linked.csv
    """
    job = Link(searching.scorer_for(model), min_confidence)
    texts = searching.text_options(reading, on, None, takes_fields=True)
    call = Call(inputs, texts, writing, columns=ColumnOptions(group or ()))
    searching.run(job, call, running, _described, as_json)


def _described(result: dict[str, Any]) -> str:
    entities = f"{result['entities']:,} entities, and the largest has {result['largest_entity']:,}"
    return f"Linked {result['rows']:,} rows into {entities}.{searching.not_compared(result)}"
