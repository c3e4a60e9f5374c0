"""sts filter"""

import logging
from dataclasses import replace
from typing import Annotated, Any

from typer import Option

from stslib.cli import options

log = logging.getLogger(__name__)


def _bound(text: str, most: float | None = None) -> Any:
    return Option(min=0, max=most, help=text)


@options.command
def filter(
    table: options.ScoredTable,
    running: Any,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            help="A Delta table, or a file: .tsv, .csv, .jsonl (each also .gz), .parquet or .xlsx.",
        ),
    ],
    min_score: Annotated[float | None, _bound("Keep scores from this.", 5)] = None,
    max_score: Annotated[float | None, _bound("Keep scores up to this.", 5)] = None,
    top: Annotated[
        float | None, _bound("Keep this fraction of what the other rules leave, best first.", 1)
    ] = None,
    min_words: Annotated[int | None, _bound("In each sentence, counted between spaces.")] = None,
    max_words: Annotated[int | None, _bound("In each sentence.")] = None,
    max_overlap: Annotated[
        float | None, _bound("Drop near copies: pairs with a larger share of words in common.", 1)
    ] = None,
    where: Annotated[str | None, Option(help="A Spark SQL condition on any column.")] = None,
    exclude: Annotated[
        list[str] | None,
        Option(
            metavar="INPUT",
            help="Drop pairs that share a sentence with this file of pairs or lines. Repeatable.",
        ),
    ] = None,
    dedupe: Annotated[
        bool, Option("--dedupe", help="Keep one of each pair and its copies and mirror images.")
    ] = False,
    preset: Annotated[
        str | None, Option(help="paraphrases: --min-score 3.5 --max-overlap 0.85 --dedupe.")
    ] = None,
    precision: Annotated[
        float | None,
        _bound("Choose --min-score so that this share of --sample's kept pairs is good.", 1),
    ] = None,
    sample: Annotated[
        str | None, Option(metavar="INPUT", help="Labelled pairs, for --precision.")
    ] = None,
    label: options.Label = None,
    good_from: Annotated[
        float | None, Option(help="The lowest good label. [default: the scale's top fifth]")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            help="The table's model, to score --sample. [default: "
            "the shipped one that the table names]"
        ),
    ] = None,
    columns: Annotated[str | None, Option(help="Write only these, separated by commas.")] = None,
    form: Annotated[
        str | None,
        Option(
            "--format", help="delta, parquet, tsv, csv, jsonl or xlsx. [default: by the ending]"
        ),
    ] = None,
    removed: Annotated[
        str | None, Option(help="Also write the removed rows here, with the rule in sts_removed.")
    ] = None,
    overwrite: options.Overwrite = False,
    guard: options.Guard = True,
    as_json: options.Json = False,
) -> None:
    """Keep the pairs that meet the given rules, without scoring them again.

    Example: sts filter scored --preset paraphrases --exclude test.tsv -o train.tsv
    """
    from stslib.curate.export import Target
    from stslib.curate.filter import filter_table
    from stslib.curate.rules import Rules
    from stslib.evaluation.tables import table as as_text
    from stslib.pipeline.scored import Scored, check_exists
    from stslib.pipeline.table import Table

    rules = Rules(
        min_score, max_score, min_words, max_words, where, exclude or [], max_overlap, dedupe, top
    ).with_preset(preset)

    def job(engine: Any) -> dict[str, Any]:
        check_exists(source := Table(table, engine))
        names = [name for name in (output, removed) if name]
        targets = [Target(name, form, source, engine, overwrite, guard) for name in names]
        applied, chosen = rules, {}
        if precision is not None or sample is not None:
            from stslib.curate.threshold import choose_threshold

            cut = choose_threshold(source, precision, sample, label, good_from, model, min_score)
            applied, chosen = replace(rules, min_score=cut["threshold"]), {"sample": cut}
        with engine.database() as database:
            wanted = columns.split(",") if columns else None
            return filter_table(Scored(source, database), applied, targets, wanted) | chosen

    result = running.run("filter", [table, output, removed], job)
    log.info("Wrote %s", f"{output} and {removed}" if removed else output)
    rows = [
        ("read", result["rows"]),
        *((f"removed: {rule}", count) for rule, count in result["removed"].items()),
        ("kept", result["kept"]),
    ]
    text = as_text(["", "rows"], [(name, f"{count:,}") for name, count in rows])
    if chosen := result.get("sample"):
        text = (
            f"Scores from {chosen['threshold']:.3f} keep {chosen['kept']:,} of the sample, "
            f"with precision {chosen['precision']:.3f} and recall {chosen['recall']:.3f}."
            f"\n\n{text}"
        )
    options.show(result, text, as_json)
