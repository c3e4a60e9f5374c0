"""sts filter"""

import functools
import logging
from typing import Annotated, Any

from typer import Option

from stslib.cli import options
from stslib.filters.cut import Questions
from stslib.filters.presets import settings_from
from stslib.filters.rules import OPTIONS
from stslib.models.training.labelled import read_labelled
from stslib.reports.plain_text import cut_text
from stslib.tasks.filter import Review, filter_pairs

log = logging.getLogger(__name__)

_RULES: dict[str, Any] = {
    name: Annotated[
        kind if kind is bool else kind | None,
        Option(f"--{name.replace('_', '-')}", help=text, min=least, max=most, metavar=metavar),
    ]
    for name, kind, text, least, most, metavar in OPTIONS.values()
}


@functools.partial(options.command, rules=_RULES)
def filter(
    inputs: options.Inputs,
    rules: Any,
    reading: Any,
    writing: Any,
    running: Any,
    preset: Annotated[
        str | None,
        Option(help="paraphrases, clean or translations. docs/filter.md has their rules."),
    ] = None,
    precision: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            help="Choose the cut so that this share of --sample's kept pairs is good.",
        ),
    ] = None,
    sample: Annotated[
        str | None, Option(metavar="INPUT", help="Labelled pairs, to measure the cut on.")
    ] = None,
    review: Annotated[
        str | None, Option(metavar="FILE", help="Draw 300 rows to label, for --sample and train.")
    ] = None,
    seed: Annotated[int, Option(help="Another number draws other rows for --review.")] = 0,
    by: Annotated[
        str | None, Option(metavar="COL", help="Count each rule's removals in these groups.")
    ] = None,
    label: options.Label = None,
    good_from: Annotated[
        float | None, Option(help="The lowest good label. [default: the scale's top fifth]")
    ] = None,
    model: Annotated[
        str | None,
        Option(
            "--model",
            "-m",
            help="The model that gave the scores, or is to. [default: the table's own]",
        ),
    ] = None,
    columns: Annotated[str | None, Option(help="Write only these, separated by commas.")] = None,
    removed: Annotated[
        str | None, Option(help="Also write the removed rows here, with the rule in sts_removed.")
    ] = None,
    as_json: options.Summary = False,
) -> None:
    """Keep the pairs that meet the given rules. Pairs that have no sts_score are scored first.

    Example: sts filter scored --preset paraphrases --exclude test.tsv -o train.tsv
    """
    settings = settings_from(rules, preset)
    labelled = read_labelled([sample], label=label) if sample else None
    asked = Questions(preset, labelled, precision, good_from, by)
    asked.check(settings)
    (output,) = writing.names
    writing = writing.also_to(removed)
    job = functools.partial(
        filter_pairs,
        inputs=inputs,
        options=reading,
        writing=writing,
        settings=settings,
        asked=asked,
        sample=sample,
        model=model,
        columns=columns.split(",") if columns else [],
        review=Review(review, seed) if review else None,
    )
    result = running.run("filter", [*inputs, *(rules["exclude"] or [])], writing.names, job)
    if review and not output:
        options.show(result, cut_text(result, by), as_json)
    elif output:
        log.info("Wrote %s", f"{output} and {removed}" if removed else output)
        options.show(result, cut_text(result, by), as_json)
    else:
        options.announce(result, cut_text(result, by), None, as_json)
