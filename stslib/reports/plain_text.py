"""Results as plain-text tables."""

import logging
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
    """The groups that lost most, and those that lost least."""
    rows = [
        [
            " ".join(g["value"].split())[:40] or "(empty)",
            f"{g['rows']:,}",
            f"{g['removed']:,}",
            f"{g['share']:.1%}",
        ]
        for g in losses
    ]
    if len(rows) > 2 * _AT_EACH_END:
        rows[_AT_EACH_END:-_AT_EACH_END] = [["...", "", "", ""]]
    return table([column, "rows", "removed", "share"], rows)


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
