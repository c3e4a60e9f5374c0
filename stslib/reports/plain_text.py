"""Results as plain-text tables."""

import logging
import math
from collections.abc import Sequence
from typing import Any

log = logging.getLogger(__name__)

_CORRELATIONS = {"n": "n", "pearson": "Pearson", "pearson_interval": "95%"}
_CORRELATIONS |= {"spearman": "Spearman", "spearman_interval": "95%"}
_BINARY = {"threshold": "cut at", "accuracy": "accuracy", "f1": "F1", "auc": "AUC"}
_BINARY |= {"best_threshold": "best cut", "best_accuracy": "accuracy there"}
_TOTALS = {"all": "ALL", "all_norm": "ALLnrm", "mean": "Mean"}
_TEST = {"difference": "difference", "interval": "95%", "p_value": "p"}
_AT_EACH_END = 8  # groups
_BY_ERROR = "The choice goes by a clear gain in rmse, which is in points of score, from 0 to 5."
_KEPT = {
    "unchanged": f"Adapting does not clearly help, so the model is unchanged.\n{_BY_ERROR}",
    "recalibrated": "Adapting changed no ranking: the recalibrated model only moves the scores.\n"
    f"{_BY_ERROR} To change the order, give more labels, or adapt `accurate`.",
    "refitted": f"Kept the refitted model.\n{_BY_ERROR}",
    "reweighted": f"Kept the refitted model with its own word weights.\n{_BY_ERROR}",
}


def table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    cells = [list(header), *([figure(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    )


def figure(value: Any) -> str:
    if isinstance(value, list):
        return f"{value[0]:.3f} to {value[1]:.3f}"
    return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def losses_text(column: str, losses: Sequence[dict[str, Any]]) -> str:
    return table(*losses_by_group(column, losses))


def losses_by_group(
    column: str, losses: Sequence[dict[str, Any]]
) -> tuple[list[str], list[list[str]]]:
    """A header, and rows for the groups that lost most and for those that lost least."""
    header = [column, "rows", "removed", "share", *(losses[0].get("rules", ()) if losses else ())]
    rows = [
        [
            " ".join(group["value"].split())[:40] or "(empty)",
            f"{group['rows']:,}",
            f"{group['removed']:,}",
            f"{group['share']:.1%}",
            *(f"{count:,}" for count in group.get("rules", {}).values()),
        ]
        for group in losses
    ]
    if len(rows) > 2 * _AT_EACH_END:
        rows[_AT_EACH_END:-_AT_EACH_END] = [["...", *[""] * (len(header) - 1)]]
    return header, rows


def cut_text(result: dict[str, Any], by: str | None) -> str:
    """What `filter` did."""
    removed = ((f"removed: {rule}", count) for rule, count in result["removed"].items())
    counts = [("read", result["rows"]), *removed, ("kept", result["kept"])]
    parts = [table(["", "rows"], [(name, f"{count:,}") for name, count in counts])]
    if by:
        parts.append(losses_text(by, result["by"]))
    if sample := result.get("sample"):
        parts += [sample_text(sample), table(*rule_effects(sample))][: 1 + bool(sample["rules"])]
    return "\n\n".join(parts)


def sample_text(sample: dict[str, Any]) -> str:
    cuts = cuts_text({"min_score": sample["threshold"], "min_confidence": sample["confidence"]})
    measures = (
        f"{name} {sample[name]:.3f} (95% interval {figure(sample[f'{name}_interval'])})"
        for name in ("precision", "recall")
        if sample[name] is not None
    )
    return (
        f"The rules{f', with {cuts},' if cuts else ''} keep {sample['kept']:,} of "
        f"{sample['labelled']:,} labelled pairs.\n"
        f"They have {' and '.join(measures) or 'no figures'}."
    )


def rule_effects(sample: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """A header, and a row for each rule."""
    rows = [
        [rule, *("-" if value is None else f"{value:z.3f}" for value in effects.values())]
        for rule, effects in sample["rules"].items()
    ]
    return ["rule", "precision gained", "recall lost"], rows


def cuts_text(cuts: dict[str, float | None]) -> str:
    """As options. A cut is rounded down, so that typing it keeps the same rows."""
    return " ".join(
        f"--{name.replace('_', '-')} {math.floor(round(1000 * least, 6)) / 1000:g}"
        for name, least in cuts.items()
        if least is not None
    )


def evaluation_text(result: dict[str, Any]) -> str:
    datasets = result["datasets"]
    is_binary = any("accuracy" in found for found in datasets.values())
    headings = _CORRELATIONS | (_BINARY if is_binary else {}) | {"regressor": "regressor"}
    totals = (f"{name} {figure(result[key])}" for key, name in _TOTALS.items())
    parts = [f"model {result['model']} {result['hash']}", _by_dataset(datasets, headings)]
    parts.append("  ".join(totals))
    if other := result.get("against"):
        name = f"{other['model']} {other['hash']}"
        tests = {dataset: found["against"] for dataset, found in datasets.items()}
        if is_binary:
            parts.append(f"For comparison, {name}:\n{_by_dataset(tests, _BINARY)}")
        parts.append(
            f"Pearson, minus that of {name}:\n{_by_dataset(tests | {'ALL': other}, _TEST)}"
        )
    return "\n\n".join(parts + _gater_text(result))


def training_text(name: str, training: dict[str, Any]) -> str:
    scale = "{:g} to {:g}".format(*training["label_range"] or (0, 5))
    heading = f"model {name}: {training['pairs']:,} pairs, labels from {scale}"
    parts = [f"{heading}\nFive-fold cross-validation:"]
    if candidates := training.get("candidates"):
        rows = [[kind, *found.values()] for kind, found in candidates.items()]
        parts += [table(["model", *candidates["unchanged"]], rows)]
        parts += ["Each accuracy is at that model's best cut."] * ("cut" in candidates["unchanged"])
        parts += [_KEPT[training["kept"]]]
    else:
        datasets = training["cross_validated"]
        total = {"n": sum(found["n"] for found in datasets.values()), "pearson": training["all"]}
        parts.append(_by_dataset(datasets | {"ALL": total}, {"n": "n", "pearson": "Pearson"}))
    if cuts := training.get("cuts"):
        parts.append(f"With this model, the presets of `filter` cut at {cuts_text(cuts)}.")
    return "\n\n".join(parts + _gater_text(training) + _judge_text(training.get("judge")))


def _judge_text(judge: dict[str, Any] | None) -> list[str]:
    if not judge:
        return []
    rows = [[when, *judge[when].values()] for when in ("before", "after")]
    outcome = (
        "The judge of `dedupe`, `split` and `join` now follows your labels."
        if judge["is_taught"]
        else "Your labels did not make the judge better, so it stays as it was."
    )
    vetoed = (
        f"{judge['vetoed']:,} pairs that you labelled yes differ in a number, a negation, code or "
        "order. No label overrules that."
    )
    figures = table(["judge", "precision", "recall"], rows)
    return [f"{outcome} Cross-validated:\n{figures}", *[vetoed] * bool(judge["vetoed"])]


def _by_dataset(datasets: dict[str, Any], headings: dict[str, str]) -> str:
    rows = [[name, *map(found.get, headings)] for name, found in datasets.items()]
    return table(["dataset", *headings.values()], rows)


def _gater_text(result: dict[str, Any]) -> list[str]:
    if not (gater := result.get("gater")):
        return []
    names, counts = gater["datasets"], gater["confusion"]
    rows = [
        [name, *row, 2 * row[n] / (sum(row) + sum(other[n] for other in counts))]
        for n, (name, row) in enumerate(zip(names, counts, strict=True))
    ]
    return [
        f"The gater's cross-validated accuracy is {gater['accuracy']:.2%}:\n"
        + table(["from \\ sent to", *names, "F1"], rows)
    ]


def log_weights(fields: Sequence[dict[str, Any]]) -> None:
    """Shows what each field gives to a match, at some levels of agreement.

    The main one has none.
    """
    shown = ("same", "close", "unlike")
    rows = [
        [each["field"], each["kind"], *(f"{each['weights'][level]:+.1f}" for level in shown)]
        if each["weights"]
        else [each["field"], f"{each['kind']}, the main field", "", "", ""]
        for each in fields
    ]
    if len(rows) > 1:
        log.info(
            "What each field gives to a match, in log odds:\n%s",
            table(["field", "kind", *shown], rows),
        )
