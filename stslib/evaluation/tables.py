"""Results as plain-text tables."""

from collections.abc import Sequence
from typing import Any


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


def evaluation_text(result: dict[str, Any]) -> str:
    datasets = result["datasets"]
    headings = {
        "n": "n",
        "pearson": "Pearson",
        "pearson_interval": "95%",
        "spearman": "Spearman",
        "spearman_interval": "95%",
    }
    if any("accuracy" in found for found in datasets.values()):
        headings |= {"threshold": "cut at", "accuracy": "accuracy", "f1": "F1", "auc": "AUC"}
    headings["regressor"] = "regressor"
    parts = [
        f"model {result['model']} {result['hash']}",
        table(
            ["dataset", *headings.values()],
            [[name, *map(found.get, headings)] for name, found in datasets.items()],
        ),
        f"ALL {figure(result['all'])}  ALLnrm {figure(result['all_norm'])}  Mean "
        f"{figure(result['mean'])}",
    ]
    if other := result.get("against"):
        tests = {name: found["against"] for name, found in datasets.items()} | {"ALL": other}
        rows = [
            [name, test["difference"], test["interval"], test["p_value"]]
            for name, test in tests.items()
        ]
        parts.append(
            f"Pearson, minus that of {other['model']} {other['hash']}:\n"
            + table(["dataset", "difference", "95%", "p"], rows)
        )
    return "\n\n".join(parts + _gater_text(result))


def training_text(name: str, training: dict[str, Any]) -> str:
    scale = "{:g} to {:g}".format(*training["label_range"] or (0, 5))
    parts = [
        f"model {name}: {training['pairs']:,} pairs, labels from {scale}\n"
        "Five-fold cross-validation:"
    ]
    if candidates := training.get("candidates"):
        columns = list(candidates["unchanged"])
        parts.append(
            table(
                ["model", *columns], [[kind, *found.values()] for kind, found in candidates.items()]
            )
        )
        helped = training["kept"] != "unchanged"
        parts.append(
            f"Kept the {training['kept']} model."
            if helped
            else "Adapting does not help, so the model is unchanged."
        )
    else:
        rows = [
            [dataset, found["n"], found["pearson"]]
            for dataset, found in training["cross_validated"].items()
        ]
        parts.append(
            table(
                ["dataset", "n", "Pearson"],
                [*rows, ["ALL", sum(row[1] for row in rows), training["all"]]],
            )
        )
    return "\n\n".join(parts + _gater_text(training))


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
