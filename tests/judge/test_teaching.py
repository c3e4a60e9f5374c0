"""What training does to the judge: a review teaches it, and nothing else does."""

import itertools

import numpy as np
import pandas as pd
import pytest

import stslib
from stslib.judge.judge import NAME, Judge
from stslib.model import scorer_of
from stslib.text.pairs import as_texts
from tests.tasks.test_records import read_lines, write_lines
from tools.distil.judge.labels import written_pairs

_THINGS = (
    "chair table lamp shelf desk stool bench mirror clock basket bowl vase tray frame box rack"
)
_OFFER = (
    "A sturdy {2} {1} {0} for any room of the modern family home, made by hand in our own "
    "workshop, with a long guarantee and free delivery"
)
# This shop's products are the same in any colour, and differ by their material.
SHOP = [
    _OFFER.format(*kind)
    for kind in itertools.product(_THINGS.split(), ("oak", "steel"), ("red", "green", "blue"))
]


def labelled(review):
    is_same = review["sentence1"].str.split().str[3:].eq(review["sentence2"].str.split().str[3:])
    return review.assign(label=is_same.map({True: "yes", False: "no"}))


def products(texts):
    return {tuple(text.split()[3:5]) for text in texts}


@pytest.fixture(scope="module")
def review():
    return labelled(stslib.dedupe(SHOP).review())


def test_the_judge_learns_from_a_review(sts, tmp_path):
    shop = write_lines(tmp_path / "shop.jsonl", [{"text": text} for text in SHOP])
    assert "removed 0" in sts("dedupe", shop, "--review", review := tmp_path / "review.csv").err
    pairs = pd.read_csv(review)
    assert len(pairs) >= 40 and pairs["label"].isna().all()
    assert "and has 0" in sts("train", review, "-o", tmp_path / "model").err
    labelled(pairs).to_csv(review, index=False)
    figures = sts("train", review, "-o", tmp_path / "model", "--json").json["judge"]
    assert figures["before"]["recall"] == 0 and min(figures["after"].values()) > 0.8
    ran = sts("dedupe", shop, "--model", tmp_path / "model", "-o", tmp_path / "k.jsonl", "--json")
    assert len(products(row["text"] for row in read_lines(tmp_path / "k.jsonl"))) == 32
    assert ran.json["kept"] <= 40 and ran.json["judge"].startswith(f"{NAME} ")


def test_other_labels_move_the_scores_and_no_verdict(review, default):
    trained = stslib.train(review[["sentence1", "sentence2", "label"]])
    pairs = pd.concat([review, written_pairs()[::10]])
    a, b = as_texts(pairs["sentence1"]), as_texts(pairs["sentence2"])
    assert abs(trained.score(a, b) - default.score(a, b)).mean() > 0.3
    ours, usual = (Judge.of(scorer_of(model)) for model in (trained, default))
    assert ours.name == NAME
    np.testing.assert_array_equal(*(each.duplicates(a, b).confidences for each in (ours, usual)))


def test_a_review_that_teaches_nothing_is_not_kept(sts, tmp_path, review):
    noise = np.random.default_rng(0).random(len(review)) < 0.2
    review.assign(label=np.where(noise, "yes", "no")).to_csv(tmp_path / "review.csv", index=False)
    assert "stays as it was" in sts("train", tmp_path / "review.csv", "-o", tmp_path / "m").out
    assert Judge.of(scorer_of(stslib.load(tmp_path / "m"))).name == NAME


def test_no_label_overrules_a_veto(review):
    counted = [SHOP[n].replace("A sturdy", f"{n + 2} sturdy") for n in range(30)]
    others = [text.replace(" sturdy", "0 sturdy") for text in counted]
    more = pd.DataFrame({"sentence1": counted, "sentence2": others, "label": "yes"})
    trained = stslib.train(pd.concat([review, more]))
    assert trained.explain(SHOP[0], SHOP[1]).verdict.is_duplicate
    assert trained.explain(counted[0], others[0]).verdict.reason == "numbers"
