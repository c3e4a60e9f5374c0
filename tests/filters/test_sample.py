"""Measuring a cut: reviews, labelled samples, a trained model's cuts, and groups."""

import random

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import stslib
from stslib.filters.sample import Sample

NOUNS = "baker doctor farmer pilot teacher tailor miner judge nurse poet".split()
THINGS = "boat horse piano house garden lamp bicycle clock map kettle".split()
TOWNS = "Leeds Oslo Porto Quito Derby Turin".split()


def corpus(count, seed=0):
    """Made-up scores, of which the higher are more often good. Long pairs never are."""
    draw = random.Random(seed)
    rows = []
    for number in range(count):
        score, is_long = draw.choice([1, 1, 2, 5]) * draw.random(), number % 5 == 0
        a = f"Row {number} is here" + " and there" * 5 * is_long
        rows.append((a, "Here is the row", score, int(not is_long and 5 * draw.random() < score)))
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "sts_score", "label"])


def labelled(review, pairs):
    return review.drop(columns="label").merge(pairs.drop(columns="sts_score").drop_duplicates())


def test_the_figures_are_those_after_all_the_rules():
    pairs = corpus(400)
    found = stslib.clean(pairs, min_score=2, max_words=6, sample=pairs)
    by_score = pairs["label"][pairs["sts_score"] >= 2]
    kept = found.kept["label"]
    assert found.sample["precision"] == pytest.approx(kept.mean())
    assert found.sample["recall"] == pytest.approx(kept.sum() / pairs["label"].sum())
    wilson = binomtest(kept.sum(), len(kept)).proportion_ci(method="wilson")
    assert found.sample["precision_interval"] == pytest.approx(wilson, abs=1e-4)
    assert found.sample["rules"]["max-words"] == pytest.approx(
        {"precision_gained": kept.mean() - by_score.mean(), "recall_lost": 0}
    )


def test_a_precision_that_only_the_other_rules_reach(on, tmp_path):
    pairs = corpus(400).assign(label=lambda t: (t["sentence1"].str.len() < 20).astype(int))
    pairs.loc[pairs["sts_score"].idxmax(), ["sentence1", "label"]] = "so very long " * 9, 0
    pairs.to_parquet(path := tmp_path / "scored.parquet")
    command = ["filter", path, "--precision", 1, "--sample", path, "-o", tmp_path / "kept.tsv"]
    assert "no cut reaches a precision of 1" in on(*command).err
    found = on(*command, "--max-words", 6, "--json").json
    assert (found["kept"], found["sample"]["recall"]) == (pairs["label"].sum(), 1)


def test_a_cut_never_splits_a_tie():
    scores, is_good = np.array([5, 4, 3, 3, 1.0]), np.array([1, 1, 1, 0, 0], bool)
    sample = Sample(is_good, 1, np.ones(5), {"min_score": scores}, {})
    assert sample.cut_for(0.9, ["min_score"]) == {"min_score": 4}


def test_the_cut_that_keeps_most_is_moved():
    measures = {"min_score": np.array([5, 4.5, 4]), "min_confidence": np.array([0.9, 0.3, 0.8])}
    sample = Sample(np.array([True, False, True]), 1, np.ones(3), measures, {})
    assert sample.cut_for(1, list(measures)) == {"min_confidence": 0.8}


def test_a_review_speaks_for_the_whole_table():
    """Copies of a few bad pairs fill the table, and a third of each review is skipped."""
    pairs = corpus(3_000)
    pairs = pd.concat([pairs, *[pairs.query("sts_score > 3 and label == 0")[:10]] * 30])
    pairs = pairs.reset_index(drop=True).assign(part=lambda t: t["sentence1"].str.len() % 2)
    rules = {"min_score": 1.5, "dedupe": True, "where": "part = 0"}
    true = stslib.clean(pairs, **rules).kept["label"].mean()
    estimates = []
    for seed in range(12):
        review = labelled(stslib.review(pairs, seed=seed), pairs)
        assert len(review) == 300 and review["sts_weight"].sum() == pytest.approx(len(pairs), 1e-3)
        review.loc[::3, "label"] = None
        estimates.append(stslib.clean(pairs, sample=review, **rules).sample)
    assert np.mean([each["precision"] for each in estimates]) == pytest.approx(true, abs=0.06)
    intervals = (each["precision_interval"] for each in estimates)
    assert sum(low <= true <= high for low, high in intervals) >= 10


def test_a_review_as_a_file(on, tmp_path):
    (pairs := corpus(1_000)).to_parquet(path := tmp_path / "scored.parquet")
    review = tmp_path / "review.csv"
    assert "Row" not in on("filter", path, "--review", review).out
    drawn = pd.read_csv(review)
    assert drawn["label"].isna().all() and (drawn["sts_score"] >= 3).mean() > 0.25
    filled = labelled(drawn, pairs).replace({"label": {0: "No", 1: "yes"}})
    filled.rename(columns=str.upper).to_csv(review, index=False, sep=";", decimal=",")
    assert "may hold your labels" in on("filter", path, "--review", review).err
    ran = on("filter", path, "--min-score", 1, "--sample", review, "-o", tmp_path / "kept.tsv")
    weights = filled["sts_weight"][filled["sts_score"] >= 1]
    assert (
        f"precision {weights[filled['label'] == 'yes'].sum() / weights.sum():.3f} (95%" in ran.out
    )

    filled.assign(sts_weight=["", *filled["sts_weight"][1:]]).to_csv(review, index=False)
    assert "sts_weight has ''" in on("filter", path, "--sample", review).err


def test_a_trained_model_carries_its_cuts(sts, tmp_path):
    """Its user calls any two sentences about one purchase good."""
    draw = random.Random(0)
    rows = []
    for _ in range(200):
        (who, other), (what, thing) = draw.sample(NOUNS, 2), draw.sample(THINGS, 2)
        a = f"The {who} bought a {what} in {draw.choice(TOWNS)} last spring."
        rows += [(a, f"A {who} has a {what}.", 1), (a, f"A {other} has a {thing}.", 0)]
    pairs = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"]).drop_duplicates()
    pairs.to_csv(path := tmp_path / "pairs.csv", index=False)
    assert "presets of `filter` cut at" in sts("train", path, "-o", model := tmp_path / "m").out
    pairs[40:].to_csv(rest := tmp_path / "rest.csv", index=False)
    sts("score", rest, "--model", model, "-o", table := tmp_path / "scored")

    command = ["filter", table, "--preset", "paraphrases", "--json", "--overwrite"]
    found = sts(*command, "--sample", path, "-o", tmp_path / "kept.tsv").json
    assert min(found["sample"]["precision"], found["sample"]["recall"]) > 0.9
    assert len(stslib.clean(stslib.read(table), "paraphrases").kept) == found["kept"]
    model.rename(tmp_path / "moved")
    assert sts(*command, "-o", tmp_path / "kept.tsv").json["kept"] == found["kept"]
    assert "--model" in sts(*command, "--sample", path, "-o", tmp_path / "kept.tsv").err


def test_removals_by_group(on, tmp_path):
    pairs = corpus(500)
    pairs["source"] = np.select([pairs.index % 5 == 0, pairs.index % 2 == 0], ["long", "b"], None)
    pairs.to_parquet(path := tmp_path / "scored.parquet")
    rules = ["--min-score", 0.5, "--max-words", 6, "--by", "Source", "--json"]
    ran = on("filter", path, *rules, "-o", tmp_path / "kept.tsv")
    low = pairs["sts_score"].lt(0.5).groupby(pairs["source"].fillna("")).sum()
    assert ran.json["by"][0]["value"] == "long"
    assert {group["value"]: group["rules"] for group in ran.json["by"]} == {
        name: {"min-score": count, "max-words": (100 - count) * (name == "long")}
        for name, count in low.items()
    }
    assert ran.err.count("lost") == 1 and "'long' lost 100% of its rows" in ran.err


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.slow)])
def test_a_notebook_sees_every_reason_and_every_picture(engine, request):
    pairs = corpus(200).assign(source=lambda t: np.where(t.index % 2, "<b>one</b>", "$two$"))
    api, given = stslib, pairs
    if engine == "spark":
        api, given = pytest.importorskip("stslib.spark"), request.getfixturevalue("spark")
        given = given.createDataFrame(pairs)
    review = labelled(api.review(given, 50), pairs)
    found = api.clean(given, min_score=1, max_words=6, top=0.5, by="source", sample=review)
    page = found._repr_html_()
    assert all(page.count(f'start">{rule}</td>') >= 3 for rule in ("min-score", "max-words", "top"))
    assert "<b>" not in page and "95% interval" in page and "not aligned" in page
    assert found.by["removed"].sum() == sum(found.counts.values())
    widths = [bar.get_width() for bar in found.plot_groups().patches]
    assert sum(widths) == pytest.approx(100 * found.by["share"].sum())

    report = api.report(given, by="source")
    assert sum(bar.get_height() for bar in report.plot_scores().patches) == 200
    assert report.plot_wording().collections[0].get_array().sum() == 200
    kept, precision, _ = (line.get_ydata() for line in report.plot_thresholds().lines)
    assert (kept[0], precision[0]) == pytest.approx((100, 100 * pairs["label"].mean()))
    assert sum(bar.get_width() for bar in report.plot_languages().patches) == pytest.approx(100)
    assert len(report.plot_groups().patches) == 2 and report.plot_junk().patches
