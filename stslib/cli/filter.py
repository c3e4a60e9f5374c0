"""sts filter"""

import functools
import logging
from typing import Annotated, Any

from typer import Option

from stslib._errors import StsError
from stslib.cli import options
from stslib.filters.presets import settings_from
from stslib.filters.rules import OPTIONS
from stslib.reports.plain_text import table
from stslib.tasks.filter import Calibration, filter_pairs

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
            help="Choose --min-score so that this share of --sample's kept pairs is good.",
        ),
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
    calibration = None
    if precision is not None and sample is not None and rules["min_score"] is None:
        calibration = Calibration(precision, sample, label, good_from)
    elif precision is not None or sample is not None:
        raise StsError(
            "--precision and --sample go together, in place of --min-score. Give both, "
            "and no --min-score."
        )
    (output,) = writing.names
    writing = writing.also_to(removed)
    job = functools.partial(
        filter_pairs,
        inputs=inputs,
        options=reading,
        writing=writing,
        settings=settings_from(rules, preset),
        preset=preset,
        model=model,
        columns=columns.split(",") if columns else [],
        calibration=calibration,
    )
    result = running.run("filter", [*inputs, *(rules["exclude"] or [])], writing.names, job)
    if output:
        log.info("Wrote %s", f"{output} and {removed}" if removed else output)
        options.show(result, _as_text(result), as_json)
    else:
        options.announce(result, _as_text(result), None, as_json)


def _as_text(result: dict[str, Any]) -> str:
    rows = [
        ("read", result["rows"]),
        *((f"removed: {rule}", count) for rule, count in result["removed"].items()),
        ("kept", result["kept"]),
    ]
    text = table(["", "rows"], [(name, f"{count:,}") for name, count in rows])
    if chosen := result.get("sample"):
        return (
            f"Scores from {chosen['threshold']:.3f} keep {chosen['kept']:,} of the sample, "
            f"with precision {chosen['precision']:.3f} and recall {chosen['recall']:.3f}."
            f"\n\n{text}"
        )
    return text
