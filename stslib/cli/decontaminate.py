"""sts decontaminate"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options, searching
from stslib.search.criteria import GENEROUS, Cuts
from stslib.tasks.decontaminate import Decontaminate
from stslib.tasks.skeleton.call import Call


@options.command
def decontaminate(
    inputs: options.Inputs,
    reading: Any,
    reading_against: Any,
    writing: Any,
    running: Any,
    against: Annotated[
        list[str], Option(metavar="BENCHMARK", help="Its items are looked for. Repeatable.")
    ],
    removed: searching.Removed = None,
    text: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Look only in this field. Repeatable. [default: in all]"),
    ] = None,
    item: Annotated[
        list[str] | None,
        Option(
            metavar="PATH", help="The benchmarks' field of items. Repeatable. [default: detected]"
        ),
    ] = None,
    min_confidence: Annotated[
        float | None, searching.confidence_option("remove a row", GENEROUS)
    ] = None,
    min_score: searching.MinScore = None,
    by_score_alone: searching.ByScoreAlone = False,
    report: Annotated[
        str | None, Option(metavar="PAGE", help="Write a page of items beside their passages.")
    ] = None,
    key: options.Key = None,
    roles: options.Roles = None,
    model: options.ModelName = "default",
    as_json: options.Summary = False,
) -> None:
    """Remove the rows that hold a benchmark's item anywhere, even reworded.

    The same command again finishes an interrupted run, or brings a table up to date.

    Example: sts decontaminate train.jsonl --against test.jsonl -o clean.jsonl --removed leaks.jsonl
    """
    job = Decontaminate(
        searching.scorer_for(model), Cuts(min_score, min_confidence, by_score_alone), item or ()
    )
    texts = searching.text_options(reading, text, roles, takes_any=True, against=reading_against)
    call = Call(inputs, texts, writing.also_to(removed), against, key=key, report=report)
    searching.run(job, call, running, _described, as_json)


def _described(result: dict[str, Any]) -> str:
    shares = [
        f"{name}: {found['leaked']:,} of {found['items']:,} items leaked ({found['share']:.1%}).\n"
        for name, found in result["benchmarks"].items()
    ]
    verbatim = f", of which {result['verbatim']:,} held an item word for word."
    broken = searching.not_compared(result, "Searched only as raw text")
    return "".join([*shares, searching.divided(result), verbatim, broken])
