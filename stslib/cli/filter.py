"""sts filter"""

import contextlib
import logging
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from typer import Argument, Option

from stslib.cli import options

log = logging.getLogger(__name__)


def _bound(text: str, most: float | None = None) -> Any:
    return Option(min=0, max=most, help=text)


@options.command
def filter(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="TABLE",
            help="A table that `sts score -o` wrote. With --preset translations, files will do.",
        ),
    ],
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
    exclude_score: Annotated[
        float | None, _bound("With --exclude: also drop what scores this against any of it.", 5)
    ] = None,
    languages: Annotated[
        str | None, Option(metavar="en,de", help="Drop pairs with a sentence in another language.")
    ] = None,
    drop_junk: Annotated[
        bool,
        Option("--drop-junk", help="Drop markup, URLs, garbled text, few letters, repetition."),
    ] = False,
    drop_truncated: Annotated[
        bool, Option("--drop-truncated", help="Drop pairs in which one side stops short.")
    ] = False,
    max_length_ratio: Annotated[
        float | None, Option(min=1, help="Of the longer sentence to the shorter.")
    ] = None,
    dedupe: Annotated[
        bool, Option("--dedupe", help="Keep one of each pair and its copies and mirror images.")
    ] = False,
    preset: Annotated[
        str | None,
        Option(help="paraphrases, clean or translations. docs/commands.md has their rules."),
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
            help="The table's model, for --sample and --exclude-score. [default: "
            "the shipped one that the table names]"
        ),
    ] = None,
    columns: Annotated[str | None, Option(help="Write only these, separated by commas.")] = None,
    form: Annotated[
        str | None,
        Option(
            "--format",
            help="delta, parquet, tsv, csv, jsonl, xlsx or txt. [default: by the ending]",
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
    from stslib.curate.presets import check_preset, with_preset
    from stslib.curate.rules import Rules
    from stslib.curate.threshold import choose_threshold
    from stslib.evaluation.tables import table as as_text
    from stslib.pipeline.scored import Scored
    from stslib.pipeline.table import Table
    from stslib.text.languages import parse_languages

    codes = parse_languages(languages) if languages else []
    rules = Rules(
        *(
            min_score,
            max_score,
            min_words,
            max_words,
            where,
            exclude or [],
            max_overlap,
            dedupe,
            top,
        ),
        *(codes, drop_junk, drop_truncated, max_length_ratio, exclude_score),
    )
    check_preset(rules, preset)

    def job(engine: Any) -> dict[str, Any]:
        tables = [Table(name, engine) for name in inputs]
        read = [table.location or table.name for table in tables]
        names = [name for name in (output, removed) if name]
        targets = [Target(name, form, read, engine, overwrite, guard) for name in names]
        with contextlib.ExitStack() as stack:
            source = _source(engine, tables, preset, model, lambda: _folder(stack, targets[0]))
            applied, chosen, leaks = with_preset(rules, preset, source.record.languages), {}, None
            if precision is not None or sample is not None:
                cut = choose_threshold(
                    source, precision, sample, label, good_from, model, min_score
                )
                applied, chosen = replace(applied, min_score=cut["threshold"]), {"sample": cut}
            if exclude_score is not None:
                leaks = _leaks(engine, source, model, exclude_score, _folder(stack, targets[0]))
            scored = Scored(source, stack.enter_context(engine.database()))
            wanted = columns.split(",") if columns else None
            return filter_table(scored, applied, targets, wanted, leaks) | chosen

    result = running.run("filter", inputs, [output, removed], job)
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


def _folder(stack: contextlib.ExitStack, target: Any) -> str:
    return str(stack.enter_context(target.workplace()))


def _source(
    engine: Any, tables: list[Any], preset: str | None, model: str | None, folder: Callable[[], str]
) -> Any:
    """The scored table. Files of translations are scored first, into one that does not last."""
    from stslib._errors import StsError
    from stslib.models.loading import load
    from stslib.models.model import scorer_of
    from stslib.pipeline.job import CorpusJob
    from stslib.pipeline.scored import check_exists
    from stslib.pipeline.table import Table

    if preset == "translations" and not tables[0].exists:
        scratch = Table(f"{folder()}/scored", engine)
        scoring = CorpusJob(engine, scorer_of(load(model or "multi")), overwrite=True)
        scoring.run([table.name for table in tables], scratch)
        return scratch
    if len(tables) > 1:
        raise StsError(f"filter takes one table, not {len(tables)}. Score the inputs into one.")
    check_exists(tables[0])
    return tables[0]


def _leaks(engine: Any, source: Any, model: str | None, min_score: float, folder: str) -> Any:
    from stslib.curate.leaks import Leaks
    from stslib.curate.search.judge import Judge
    from stslib.curate.search.stages import Stages
    from stslib.curate.threshold import own_model
    from stslib.models.model import scorer_of

    judge = Judge(scorer_of(own_model(source, model)), min_score, top_k=1)
    return Leaks(Stages(engine, f"{folder}/leaks", uuid.uuid4()), judge)
