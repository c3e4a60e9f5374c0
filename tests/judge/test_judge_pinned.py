"""The judge's name stands for its verdicts. If these fail, fit it again and give it a new name."""

import numpy as np
import pandas as pd
import pytest

import stslib
from stslib._home import SHIPPED
from stslib._store import Folder
from stslib.judge.judge import NAME, Judge
from stslib.judge.verdict import STRICT
from stslib.model import scorer_of
from stslib.text.pairs import as_texts
from tools.distil.judge.labels import written_pairs

# On the written pairs: different ones merged, same ones found, and a weighted sum of confidences.
PINNED = {"judge-2": {"default": (24, 1092, 3137.25), "multi": (20, 836, 2658.18)}}
CHECKSUMS = {"judge-2": "06604d2537ea88b9"}
MANIFEST = Folder(SHIPPED / "judge", "judge").manifest


def judged(model, pairs):
    sides = as_texts(pairs["sentence1"]), as_texts(pairs["sentence2"])
    confidences = Judge.of(scorer_of(stslib.load(model))).duplicates(*sides).confidences
    return pairs.assign(confidence=confidences, is_merged=confidences >= STRICT)


def test_the_weights_are_those_of_its_name():
    assert (MANIFEST["name"], MANIFEST["checksum"]) == (NAME, CHECKSUMS[NAME])


@pytest.mark.parametrize("model", ["default", "multi"])
def test_the_verdicts_are_those_of_its_name(model):
    pairs = judged(model, written_pairs())
    merged = pairs["verdict"][pairs["is_merged"]].value_counts()
    weighted = pairs["confidence"] @ np.random.default_rng(0).uniform(1, 2, len(pairs))
    *counts, total = PINNED[NAME][model]
    # Another processor may round a pair across the cut.
    assert [merged.get("different", 0), merged["same"]] == pytest.approx(counts, abs=1)
    assert weighted == pytest.approx(total, abs=0.1)


@pytest.mark.parametrize(("model", "found"), [("en-2", 0.3), ("accurate-3", 0.4), ("multi-1", 0.2)])
def test_the_fit_met_its_error_rate_on_corpora_that_it_had_not_seen(model, found):
    figures = MANIFEST["measured"][model]["judged"]
    assert figures["merged_but_different"] <= 0.03 and figures["same_and_found"] >= found


@pytest.mark.parametrize(("model", "found"), [("default", 0.3), ("multi", 0.2)])
def test_the_error_rates_on_what_a_search_proposes(shared, model, found):
    pairs = judged(model, pd.read_parquet(shared / "data/open/judged/look_alikes.parquet"))
    is_merged, differs = pairs["is_merged"], pairs["verdict"] == "different"
    assert differs[is_merged].mean() <= 0.03
    assert is_merged[pairs["verdict"] == "same"].mean() >= found
    assert is_merged[differs].groupby(pairs["corpus"][differs]).mean().max() <= 0.02
