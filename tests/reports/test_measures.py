import numpy as np
import pandas as pd
import pytest
import scipy.stats
from sklearn import metrics

import stslib
from stslib.reports import measures
from tests.conftest import EXAMPLE

DRAW = np.random.default_rng(0)
GOLD = DRAW.integers(0, 6, 400).astype(float)
GOOD, POOR = GOLD + DRAW.normal(0, 1, 400), GOLD + DRAW.normal(0, 3, 400)


def test_correlations_and_their_intervals():
    found, expected = measures.correlations(GOOD, GOLD), scipy.stats.pearsonr(GOOD, GOLD)
    assert found["pearson"] == pytest.approx(expected.statistic)
    assert found["spearman"] == pytest.approx(scipy.stats.spearmanr(GOOD, GOLD).statistic)
    assert found["pearson_interval"] == pytest.approx(expected.confidence_interval(), abs=0.01)


def test_the_paired_test_tells_better_from_equal():
    assert measures.paired_test(GOOD, POOR, GOLD)["p_value"] < 0.01
    assert measures.paired_test(GOOD, GOOD, GOLD)["p_value"] == 1


def test_semevals_totals():
    found = measures.totals([(GOLD[:100] + 9, GOLD[:100]), (GOOD[100:], GOLD[100:])])
    assert found["mean"] == pytest.approx((1 + 3 * np.corrcoef(GOOD[100:], GOLD[100:])[0, 1]) / 4)
    assert found["all"] < 0.5 < 0.88 < found["all_norm"]


def test_binary_measures():
    predicted, truth = GOOD > 2.5, GOLD > 2.5
    expected = (
        metrics.accuracy_score(truth, predicted),
        metrics.f1_score(truth, predicted),
        metrics.roc_auc_score(truth, GOOD.round()),
    )
    assert tuple(
        measures.binary_measures(predicted, GOOD.round(), truth).values()
    ) == pytest.approx(expected)


def test_evaluate(sts, default):
    result = sts("evaluate", EXAMPLE, "--against", "sri3", "--json").json
    assert (result["model"], result["hash"], result["datasets"]["pairs"]["n"]) == (
        "en-2",
        default.hash,
        31,
    )
    assert result["against"]["difference"] > 0
    assert result["all"] == stslib.evaluate(default, stslib.read(EXAMPLE))["all"]
    assert "from \\ sent to" in sts("evaluate", EXAMPLE, "--model", "sri3").out


def test_a_constant_output_is_explained(sts, tmp_path):
    pd.DataFrame(
        {"s1": ["a b", "c d", "e"], "s2": ["a b", "c d", "e"], "score": ["1,5", 2, 3]}
    ).to_csv(tmp_path / "p.csv", index=False)
    ran = sts("evaluate", tmp_path / "p.csv", "--json")
    assert ran.json["all"] is None
    assert "every score is 5.00" in ran.err


def test_with_binary_labels_both_models_get_an_accuracy(default):
    pairs = stslib.read(EXAMPLE).dropna(subset="label")
    pairs["label"] = (pairs["label"] >= 4).astype(int)
    (found,) = stslib.evaluate(default, pairs, against="polyu")["datasets"].values()
    (alone,) = stslib.evaluate("polyu", pairs)["datasets"].values()
    assert found["against"]["accuracy"] == alone["accuracy"]
    assert found["against"]["auc"] == alone["auc"] != found["auc"]


def test_the_label_column_is_named(sts, tmp_path):
    rows = [("A cat sat.", "A cat sits.", "1", "5"), ("A cat sat.", "Tax rose.", "0", "0")] * 2
    (tmp_path / "two.tsv").write_text(
        "\n".join(map("\t".join, [("s1", "s2", "quality", "score"), *rows]))
    )
    assert "labels from quality, not score" in sts("evaluate", tmp_path / "two.tsv").err
    sparse = [f"{n}\t{row[3] * (n < 3)}\t{row[0]}\t{row[1]}\n" for n, row in enumerate(rows * 3)]
    (tmp_path / "sparse.tsv").write_text("".join(sparse))
    ran = sts("evaluate", tmp_path / "sparse.tsv", "--json")
    assert "labels from column2" in ran.err and ran.json["datasets"]["sparse"]["n"] == 3
