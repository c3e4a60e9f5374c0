import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stslib
from stslib import StsError
from stslib._home import SHIPPED
from stslib.model import scorer_of
from stslib.models.lexical.recipe import RECIPES
from stslib.text.pairs import MAX_WORDS
from tests.conftest import WORDS, random_pairs

A, B = random_pairs(300, seed=4)
TEXTS = st.one_of(st.text(), st.lists(st.sampled_from(WORDS)).map(" ".join))


@pytest.fixture(scope="module", params=RECIPES)
def model(request):
    return stslib.load(request.param)


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=5))
def test_scores_are_symmetric_and_in_range(model, pairs):
    a, b = zip(*pairs, strict=True)
    scores = model.score(a, b)
    np.testing.assert_allclose(scores, model.score(b, a), atol=1e-4)
    assert not ((scores < 0) | (scores > 5)).any()
    assert (
        np.isnan(scores).tolist()
        == scorer_of(model).columns(a, b)["sts_error"].is_valid().to_pylist()
    )


@given(st.text(st.characters(categories=["L", "N", "P", "So"]), min_size=1).map("x{}".format))
def test_identical_texts_get_5(default, text):
    assert default.score([text], [text])[0] == 5


def test_a_score_depends_on_its_pair_alone(model):
    together = model.score(A, B)
    np.testing.assert_allclose(
        [model.score([a], [b])[0] for a, b in zip(A[:40], B, strict=False)],
        together[:40],
        atol=1e-4,
    )
    np.testing.assert_allclose(
        scorer_of(model).columns(A * 20, B * 20, threads=2)["sts_score"],
        np.tile(together, 20),
        atol=1e-4,
    )


def test_threads_share_a_memory_that_fills_up(model, monkeypatch):
    a = [f"{text} item{n}" for n, text in enumerate(A)]
    expected = model.score(a, B)
    monkeypatch.setattr("stslib.text.tokens.MAX_FORMS", 60)
    monkeypatch.setattr("stslib.text.pairs._BATCH_PAIRS", 7)
    assert scorer_of(model).columns(a, B, threads=4)["sts_score"].to_pylist() == pytest.approx(
        expected, abs=1e-4
    )


def test_another_pairs_capitals_do_not_hide_an_antonym(default):
    a, b = ["It is hot.", "HOT"], ["It is cold.", "COLD"]
    assert default.features(a, b)["antonym"][0] == default.features(a[:1], b[:1])["antonym"][0] > 0


def test_odd_and_long_texts_get_a_score(model):
    longest = " ".join(np.random.default_rng(0).choice(WORDS[:-4], MAX_WORDS))
    long_word = "x" * 50_000
    if model.name == "multi-1":  # each piece of a word counts
        longest, long_word = (
            " ".join(["horse", "man"] * (MAX_WORDS // 2 - 1)),
            long_word[:MAX_WORDS],
        )
    a = ["Zxqv", "?!", "🙂", "今天下雨", "the of", "horse", "<b>=SUM(1)", longest, long_word]
    assert np.isfinite(model.score(a, a[::-1])).all()
    assert np.isfinite(model.score([longest], [longest[:-3]])).all()
    assert np.isnan(model.score([None, "", " ", float("nan")], ["x"] * 4)).all()
    assert model.score([], []).shape == (0,)


def test_saving_and_pickling_keep_the_scores(model, tmp_path):
    model.save(tmp_path / "m")
    for copy in (stslib.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert copy.score(A, B).tolist() == model.score(A, B).tolist()
        del copy.hash
        assert copy.hash == model.hash
    assert not (tmp_path / "m/tagger.npz").exists()


def test_explanations(model):
    explained = model.explain("The <i>doctor</i> bought a sofa.", "A doctor purchased a boat.")
    assert explained.score == model.score([explained.a], [explained.b])[0]
    assert explained.low <= explained.score <= explained.high
    assert ("doctor", "doctor", 1.0) in explained.aligned
    assert "boat" in explained.unaligned_b
    assert explained.effects
    assert "<i>" not in explained._repr_html_()


def test_wrong_calls(default):
    for call, message in (
        (lambda: default.score("one", "two"), "list of sentences"),
        (lambda: default.score({"k": "a"}, {"k": "b"}), "not a dict"),
        (lambda: default.score(["a"], {"b"}), "not a set"),
        (lambda: default.score(["a"], pd.DataFrame({"x": ["b"], "y": ["c"]})), "one column"),
        (lambda: default.score(["a"], []), "same length"),
        (lambda: stslib.load("sri2").score(["a"], ["b"], dataset="OnWN"), "MSRpar, MSRvid"),
        (lambda: stslib.load("nothing"), "no model nothing"),
    ):
        with pytest.raises(StsError, match=message):
            call()


def test_one_text_against_many_and_the_best_of_several(default):
    each = default.score([A[0]] * 9, B[:9])
    assert default.score(A[0], B[:9]).tolist() == each.tolist()
    assert default.score(A[0], pd.DataFrame({"texts": B[:9]})).tolist() == each.tolist()
    best = default.score([A[0]] * 4, [B[:9], [None, B[1]], [], None])
    np.testing.assert_array_equal(best, [each.max(), each[1], np.nan, np.nan])


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "general.npz").write_bytes(b"cut"), "general.npz does not match"),
        (lambda folder: (folder / "links.npz").unlink(), "links.npz is missing"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "not a valid manifest"),
        (lambda folder: edit_manifest(folder, datasets=[]), "manifest.json does not match"),
        (lambda folder: edit_manifest(folder, version=99), "Upgrade stslib"),
        (
            lambda folder: shutil.copytree(SHIPPED / "lexicon", folder, dirs_exist_ok=True),
            "not a model",
        ),
    ],
)
def test_a_damaged_folder_is_refused(tmp_path, damage, message):
    stslib.load("polyu").save(tmp_path)
    damage(tmp_path)
    with pytest.raises(StsError, match=message):
        stslib.load(tmp_path)


def test_saving_replaces_only_a_model(tmp_path):
    model = stslib.load("polyu")
    model.save(tmp_path)
    model.save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(StsError, match="left as it is"):
        model.save(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_shipped_data_is_small():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 70e6
