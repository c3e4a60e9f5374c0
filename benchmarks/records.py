"""`join` on several columns and `link`, beside Splink.

--only takes join, link or speed. Splink compares the columns as its tutorial advises, learns
without labels. It links from a probability of 0.5, and joins at the cut that is best for it.
"""

import logging
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.growth import STS, lines_for

Pairs = set[tuple[int, int]]

# By set: the comparison of each column, the rules that block, and the two that EM trains on.
_NAME, _EXACT, _EDITS, _JARO = (
    "NameComparison",
    "ExactMatch",
    "DamerauLevenshteinAtThresholds",
    "JaroWinklerAtThresholds",
)
SPLINK = {
    "abt_buy": (
        {"name": _JARO, "description": _JARO, "price": _EXACT},
        [["substr(name, 1, 4)"], ["price"]],
    ),
    "dblp_acm": (
        {"title": _JARO, "authors": _JARO, "venue": _EXACT, "year": _EXACT},
        [["substr(title, 1, 12)"], ["year", "substr(authors, 1, 2)"]],
    ),
    "restaurants": (
        {"name": _NAME, "addr": _JARO, "city": _EXACT, "phone": _EDITS, "type": _EXACT},
        [["substr(name, 1, 3)"], ["substr(phone, -4)"], ["city"]],
    ),
    "people": (
        {"surname": _NAME, "given_name": _NAME, "street_number": _EXACT, "address_1": _EDITS}
        | {"suburb": _EDITS, "postcode": _EDITS, "state": _EXACT, "date_of_birth": _EDITS},
        [["date_of_birth"], ["postcode"], ["surname"], ["given_name"], ["address_1"]],
    ),
    "sites": (
        {"name": _JARO, "address": _JARO, "zip": _EXACT, "phone": _EXACT},
        [["phone"], ["substr(address, 1, 4)"], ["substr(name, 1, 6)"]],
    ),
    "million": (
        {
            "first": _NAME,
            "last": _NAME,
            "street": _EDITS,
            "town": _EXACT,
            "zip": _EDITS,
            "born": _EDITS,
        },
        [
            ["first", "last"],
            ["zip", "born"],
            ["street", "town"],
            ["last", "born"],
            ["first", "zip"],
        ],
    ),
}


def tables(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame, Pairs]:
    left, right, matches = (
        pd.read_parquet(data / f"open/records/{name}-{part}.parquet")
        for part in ("left", "right", "matches")
    )
    places = (
        pd.Index(left["id"]).get_indexer(matches["id"]),
        pd.Index(right["id"]).get_indexer(matches["id_right"]),
    )
    return left.drop(columns="id"), right.drop(columns="id"), set(zip(*places, strict=True))


def entities(data: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    rows = pd.read_parquet(data / f"open/records/{name}-entities.parquet")
    return rows.drop(columns=["id", "entity"]), rows["entity"]


def figures(right: float, made: float, wanted: float) -> list[float]:
    """Precision, recall and F1."""
    return [right / max(made, 1), right / wanted, 2 * right / (made + wanted)]


def pair_figures(found: Any, true: Any) -> list[float]:
    """Of the pairs of rows that share an entity."""

    def pairs(*labels: Any) -> float:
        sizes = pd.DataFrame(dict(enumerate(map(np.asarray, labels)))).value_counts()
        return float((sizes * (sizes - 1)).sum() / 2)

    return figures(pairs(found, true), pairs(found), pairs(true))


def joined(left: pd.DataFrame, right: pd.DataFrame, truth: Pairs, **options: Any) -> pd.DataFrame:
    found = stslib.join(left, right.assign(place=range(len(right))), how="inner", **options)
    return found.assign(is_true=[pair in truth for pair in found["place"].items()])


def join_figures(
    left: pd.DataFrame, right: pd.DataFrame, truth: Pairs, **options: Any
) -> list[float]:
    are_true = joined(left, right, truth, **options)["is_true"]
    return figures(are_true.sum(), len(are_true), len(truth))


def calibration_error(left: pd.DataFrame, right: pd.DataFrame, truth: Pairs) -> float:
    """The mean gap between confidence and precision, in ten bins, over each row's best match."""
    found = joined(left, right, truth, min_confidence=0)
    gaps = (found["sts_confidence"] - found["is_true"]).groupby(
        (10 * found["sts_confidence"]).clip(0, 9).astype(int)
    )
    return float(gaps.sum().abs().sum() / len(found))


def by_splink(name: str, *frames: pd.DataFrame) -> tuple[Any, Any]:
    """Gives its linker, and the pairs that it predicts."""
    import splink
    import splink.comparison_library as comparisons

    columns, rules = SPLINK[name]
    blocks = [splink.block_on(*rule) for rule in rules]
    settings = splink.SettingsCreator(
        link_type="link_only" if len(frames) > 1 else "dedupe_only",
        comparisons=[
            getattr(comparisons, kind)(column).configure(
                term_frequency_adjustments=kind in (_NAME, _EXACT)
            )
            for column, kind in columns.items()
        ],
        blocking_rules_to_generate_predictions=blocks,
    )
    cleaned = [
        rows[list(columns)]
        .apply(lambda cells: cells.str.lower().str.strip())
        .replace("", None)
        .assign(unique_id=range(len(rows)))
        for rows in frames
    ]
    linker = splink.Linker(
        cleaned, settings, splink.DuckDBAPI(), input_table_aliases=["a", "b"][: len(frames)]
    )
    logging.getLogger("splink").setLevel(logging.ERROR)
    first, second, *_ = columns
    linker.training.estimate_probability_two_random_records_match(
        [
            splink.block_on(first, second)
            if name in ("people", "million", "sites")
            else splink.block_on(first)
        ],
        recall=0.5 if name != "abt_buy" else 0.01,
    )
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for rule in blocks[:2]:
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    return linker, linker.inference.predict(
        threshold_match_probability=0.5 if len(frames) == 1 else 1e-4
    )


def splinks_entities(name: str, rows: pd.DataFrame) -> pd.Series:
    linker, pairs = by_splink(name, rows)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.5)
    return clusters.as_pandas_dataframe().sort_values("unique_id")["cluster_id"]


def join(data: Path) -> None:
    table = []
    for name in ("abt_buy", "dblp_acm", "restaurants", "people"):
        left, right, truth = given = tables(data, name)
        columns = list(left)
        growing = [
            join_figures(*given, on=columns[:count])[2] for count in range(1, len(columns) + 1)
        ]
        best = (
            by_splink(name, left, right)[1]
            .as_pandas_dataframe()
            .sort_values("match_weight")
            .groupby("unique_id_l")
            .tail(1)
        )
        pairs = zip(best["unique_id_l"], best["unique_id_r"], strict=True)
        right_so_far = np.cumsum([pair in truth for pair in pairs][::-1])
        theirs = max(2 * right_so_far / (np.arange(1, len(best) + 1) + len(truth)))
        table.append(
            [
                name,
                growing[0],
                growing[-1],
                min(np.diff(growing)),
                calibration_error(*given),
                theirs,
            ]
        )
    markdown(
        ["F1", "the first column", "all", "least gain of a column", "calibration error", "Splink"],
        table,
    )


def link(data: Path) -> None:
    table = []
    for name in ("sites", "people"):
        rows, true = entities(data, name)
        ours, theirs = stslib.link(rows)["sts_entity"], splinks_entities(name, rows)
        table.append([name, *pair_figures(ours, true), pair_figures(theirs, true)[2]])
    markdown(["", "precision", "recall", "F1", "Splink's F1"], table)


def speed(data: Path) -> None:
    from tests.people import with_repeats

    RESULTS.mkdir(exist_ok=True)
    records, sentences, output = (
        RESULTS / f"{name}.parquet" for name in ("records", "sentences", "linked")
    )
    (rows := with_repeats(1_000_000)).drop(columns="who").to_parquet(records)
    pd.DataFrame({"text": lines_for(data, 1_000_000)}).to_parquet(sentences)
    splink = (
        "import pandas as pd; from benchmarks.records import splinks_entities as link; "
        "link('million', "
        f"pd.read_parquet('{records}')).to_frame('sts_entity').to_parquet('{output}')"
    )
    commands = {
        "dedupe of sentences": [*STS, "dedupe", sentences, "-o", output, "--overwrite"],
        "link": [*STS, "link", records, "-o", output, "--overwrite"],
        "Splink": [sys.executable, "-c", splink],
    }
    table = []
    for name, command in commands.items():
        cost = measured(command)
        found = pd.read_parquet(output).get("sts_entity")
        f1 = "" if found is None else pair_figures(found, rows["who"])[2]
        table.append([name, cost["seconds"], cost["all"], f1])
    markdown(["a million", "seconds", "peak MB", "F1"], table)


if __name__ == "__main__":
    given = arguments(__doc__)
    for part in (join, link, speed):
        if not given.only or part.__name__ in given.only:
            part(given.data)
