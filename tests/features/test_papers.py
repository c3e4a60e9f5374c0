"""The two papers' features against their plain references, and their worked examples."""

from collections import Counter

import numpy as np
import pytest

import stslib
from stslib.features.decayed_bigrams import DECAYS, decayed_cosines
from stslib.features.pos import TAG_NAMES
from stslib.features.semantic_matrix import TABLES
from stslib.features.semantic_vectors import joint_cosine
from stslib.lexicon.links import Links
from stslib.text.arrays import decoded, ragged
from stslib.text.tagger import TAGS
from tests import reference
from tests.conftest import random_pairs

A, B = random_pairs(250)
A += ["Monday albuterol aardvark", "?!", "the of and", "horse"]
B += ["Tuesday ventolin anteater", "...", "a to in", "sing"]


@pytest.fixture(scope="module")
def analysed():
    return [
        list(map(reference.analysed, pair))
        for pair in zip(*map(reference.tokens_of, (A, B)), strict=True)
    ]


def test_sri_features(analysed):
    model = stslib.load("sri2")
    tables = {name: reference.as_dict(model._inner.lexicon.parts[name]) for name in TABLES}
    similarities = {
        name: lambda x, y, t=table: t.get((x, y)) or t.get((y, x), 0)
        for name, table in tables.items()
    }
    spelt = dict(zip(TAGS, TAG_NAMES, strict=True))
    found = model.features(A, B)
    for (a, b), row in zip(analysed, found.to_dict("records"), strict=True):
        expected = {
            key if isinstance(key, str) else "_".join([key[0], *map(spelt.get, key[1:])]): value
            for key, value in reference.sri_features(a, b, similarities).items()
            if value
        }
        assert {name: value for name, value in row.items() if value} == pytest.approx(
            expected, abs=1e-5
        )
    assert all(
        (found[f"matrix_{name}"] != found["matrix_esa"]).any() for name in TABLES if name != "esa"
    )


def test_polyu_features(analysed):
    model = stslib.load("polyu")
    links = Links(model._inner.lexicon.parts["links"])
    articles = {
        word: [set(links.in_links.row(article).tolist()) for article in links.candidates.row(row)]
        for row, word in enumerate(decoded(links.words))
    }

    def by_links(x, y):
        return max(
            (
                reference.link_measure(p, q, links.total)
                for p in articles.get(x, [])
                for q in articles.get(y, [])
            ),
            default=0,
        )

    assert by_links("france", "germany") > by_links("gold", "water") > 0
    for pair, row in zip(analysed, model.features(A, B).to_numpy(), strict=True):
        a, b = (reference.content([lemma for lemma, _ in side]) for side in pair)
        expected = [
            reference.semantic_vector_cosine(a, b, f) for f in (reference.path_similarity, by_links)
        ]
        expected += [
            reference.cosine(*(reference.decayed_weights(side, decay) for side in (a, b)))
            for decay in DECAYS
        ]
        assert row.tolist() == pytest.approx(expected, abs=1e-5), (a, b)


def test_the_cat_ate_fish_has_six_skip_bigrams():
    (tokens,) = reference.tokens_of(["The cat ate fish."])
    assert len(reference.skip_bigrams(reference.analysed(tokens))) == 6
    overlap = stslib.load("sri2").features(["The cat ate fish."], ["The cat."])[
        "skip_bigram_overlap"
    ]
    assert overlap[0] == pytest.approx(((1 + 1) / (6 + 1) + (1 + 1) / (1 + 1)) / 2)


def test_polyus_semantic_vectors():
    first = "chairman michael powell fcc colleagues wednesday hearing".split()
    second = "fcc chief michael powell presides hearing monday".split()
    given = {frozenset(("chairman", "chief")): 0.25, frozenset(("monday", "wednesday")): 0.33}
    joint = sorted({*first, *second})
    one, two = (
        reference.semantic_vector(side, joint, lambda *pair: given.get(frozenset(pair), 0))
        for side in (first, second)
    )
    assert list(one.values()) == [1, 0.25, 1, 1, 1, 1, 0.33, 1, 0, 1]
    assert list(two.values()) == [0.25, 1, 0, 1, 1, 1, 1, 1, 1, 0.33]
    best = np.array([*map(two.get, first), *map(one.get, second)], np.float32)
    assert joint_cosine(np.array([0, 7, 14]), best == 1, best, np.ones_like(best)) == pytest.approx(
        reference.cosine(one, two)
    )


def test_polyus_decayed_weights():
    weights = reference.decayed_weights([1, 2, 1, 3, 4], 0.25)
    assert (weights[1, 2], weights[1, 3]) == pytest.approx((0.0625, 0.0664), abs=5e-5)
    cosines = decayed_cosines(ragged([[1, 2, 1, 3, 4], [1, 3]]), np.array([0.25]))
    assert cosines[0, 0] == pytest.approx(reference.cosine(weights, Counter({(1, 3): 1})))


def test_a_decay_above_one_does_not_overflow():
    assert decayed_cosines(ragged([range(2000), range(2000)]), np.array([2.0]))[
        0, 0
    ] == pytest.approx(1)
