"""sts evaluate"""

from typing import Annotated, Any

from typer import Option

from stslib.cli import options


@options.command
def evaluate(
    inputs: options.Inputs,
    reading: Any,
    running: Any,
    model: options.ModelName = "default",
    label: options.Label = None,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="Test whether this model does better or worse.")
    ] = None,
    papers: Annotated[
        bool,
        Option(
            "--papers", help="On SemEval-2012's test sets: the shipped systems beside their papers."
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Measure a model against labelled pairs. Each file is one data set.

    Example: sts evaluate sts2012/test --model sri2 --against sri1
    """
    from stslib.evaluation import published, tables
    from stslib.evaluation.evaluate import evaluate_pairs
    from stslib.models.loading import load
    from stslib.pipeline.labelled import collect_labelled

    if papers:
        rows = published.beside_the_papers(inputs)
        options.show(
            [dict(zip(published.COLUMNS, row, strict=True)) for row in rows],
            tables.table(published.COLUMNS, rows),
            as_json,
        )
        return
    loaded, other = load(model or "default"), load(against) if against else None
    pairs = running.run(
        "evaluate", inputs, [], lambda engine: collect_labelled(engine, inputs, reading, label)
    )
    result = evaluate_pairs(loaded, pairs, other)
    options.show(result, tables.evaluation_text(result), as_json)
