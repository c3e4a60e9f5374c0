"""sts filter"""

import logging
from typing import Annotated, Any

from typer import Option

from stslib.cli import options

log = logging.getLogger(__name__)


def _bound(text: str, most: float | None = None) -> Any:
    return Option(min=0, max=most, help=text)


@options.command
def filter(
    table: options.ScoredTable,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            help="A Delta table, or a file ending in .tsv, .jsonl (either with .gz) or .parquet.",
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
            help="Drop pairs that share a sentence with this file. May be repeated.",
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
        float | None, Option(help="The lowest good label. [default: the higher of two, else 4]")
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
        Option("--format", help="delta, parquet, tsv or jsonl. [default: by the ending]"),
    ] = None,
    removed: Annotated[
        str | None, Option(help="Also write the removed rows here, with the rule in sts_removed.")
    ] = None,
    overwrite: options.Overwrite = False,
    committer: options.Committer = None,
    as_json: options.Json = False,
) -> None:
    """Keep the pairs that meet the given rules, without scoring them again.

    Example: sts filter scored --preset paraphrases --exclude test.tsv -o train.tsv
    """
    from stslib.evaluation.tables import table as as_text
    from stslib.spark._export import Target
    from stslib.spark._filter import filter_table
    from stslib.spark._rules import Rules
    from stslib.spark._scored import Scored
    from stslib.spark._threshold import choose_threshold

    with options.lazy_spark("filter", delta=committer != "deltalake") as spark:
        scored = Scored(table, spark)
        targets = [
            Target(name, form, scored, overwrite, committer) for name in (output, removed) if name
        ]
        chosen = choose_threshold(scored, precision, sample, label, good_from, model, min_score)
        lowest = chosen["threshold"] if chosen else min_score
        rules = Rules(
            lowest, max_score, min_words, max_words, where, exclude or [], max_overlap, dedupe, top
        ).with_preset(preset)
        result = filter_table(scored, rules, targets, columns.split(",") if columns else None)
    log.info("Wrote %s", f"{output} and {removed}" if removed else output)
    rows = [
        ("read", result["rows"]),
        *((f"removed: {rule}", count) for rule, count in result["removed"].items()),
        ("kept", result["kept"]),
    ]
    text = as_text(["", "rows"], [(name, f"{count:,}") for name, count in rows])
    if chosen:
        text = (
            f"Scores from {lowest:.3f} keep {chosen['kept']:,} of the sample, with precision "
            f"{chosen['precision']:.3f} and recall {chosen['recall']:.3f}.\n\n{text}"
        )
    options.show(result | ({"sample": chosen} if chosen else {}), text, as_json)
