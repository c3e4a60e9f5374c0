"""The matcher's kernels, beside plain versions."""

import random
from functools import cache

import numpy as np
import pytest

from stslib.judge.matcher import counterparts
from stslib.judge.matcher.likeness import likenesses
from stslib.judge.matcher.matcher import Matcher
from stslib.judge.matcher.rarities import WEIGHS, Rarities
from stslib.judge.words import WORD
from stslib.model import scorer_of
from stslib.text.arrays import decoded
from stslib.text.pairs import as_texts

WORDS = (
    "steel Steel steal stele company Co corporation the of not 12 2020 doctor physician "
    "northfield northfeild J John Zoë river stream"
).split()


@pytest.fixture(scope="module")
def matcher(default):
    return Matcher.of(scorer_of(default))


def texts(seed, count=30):
    draw = random.Random(seed)
    return as_texts([" ".join(draw.choices(WORDS, k=draw.randint(0, 5))) for _ in range(count)])


def signals(matcher, a, b, pairs):
    vocabulary = matcher.judge.vocabulary
    rarities = Rarities.of(vocabulary, a, b)
    tokens, words = vocabulary.read(as_texts([*a.to_pylist(), *b.to_pylist()]))
    own = rarities.of_words(words)
    return (
        counterparts.signals_of(tokens.sentences, words, own, pairs),
        tokens.sentences,
        words,
        own,
    )


@cache
def common(a, b):
    if not (a and b):
        return 0
    return 1 + common(a[1:], b[1:]) if a[0] == b[0] else max(common(a[1:], b), common(a, b[1:]))


def spelling(a, b):
    share, shorter = 2 * common(a, b) / len(a + b), min(len(a), len(b))
    if a[0] == b[0] and common(a, b) == shorter:
        return max(share, 0.7 if shorter == 1 else 0.8)
    return share * (share >= 0.7 and (a[0] == b[0] or (a[-1] == b[-1] and shorter > 3)))


@pytest.mark.parametrize("seed", range(3))
def test_likenesses(matcher, seed):
    left, right = matcher.side(texts(seed)), matcher.side(texts(seed + 10))
    weights = Rarities.of(matcher.judge.vocabulary, left.plain, right.plain).trigrams
    pairs = np.random.default_rng(seed).integers(30, size=(100, 2))
    for (i, j), found in zip(pairs, likenesses(left, right, pairs, weights), strict=True):
        a, b = set(left.trigrams.row(i)), set(right.trigrams.row(j))
        own, theirs, both = (1e-12 + sum(weights[n] ** 2 for n in each) for each in (a, b, a & b))
        spelt = np.array([both / (own * theirs) ** 0.5, both / own, both / theirs]) * bool(a & b)
        vectors = matcher.scorer.vectors(as_texts([left.plain[i].as_py(), right.plain[j].as_py()]))
        np.testing.assert_allclose(found, [*spelt, vectors[0] @ vectors[1]], atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_counterparts(matcher, seed):
    pairs = np.random.default_rng(seed).integers(30, size=(100, 2)) + np.array([0, 30])
    found, rows, words, rarities = signals(matcher, texts(seed), texts(seed + 10), pairs)
    letters, units = decoded(words.letters), words.vectors * words.scales[:, None]

    def plain(own, other):
        sums = np.zeros(counterparts.LOST + 1)
        spare = [
            f for f in other if words.keys[f] not in words.keys[own] and words.kinds[f] == WORD
        ]
        for form in own:
            same = float(words.keys[form] in words.keys[other])
            others = spare * bool(words.kinds[form] == WORD)
            spelt = max([same, *(spelling(letters[form], letters[f]) for f in others)])
            cosines = (units[form] @ units[f] for f in others if words.is_content[[form, f]].all())
            meant, weight = (
                max([spelt, *((c - 0.25) / 0.75 for c in cosines)]),
                rarities[form, WEIGHS],
            )
            lost = [not spelt, (not spelt) * weight * (1 - meant)]
            sums += [*(weight * each for each in (same, spelt, meant, 1)), 1, *lost]
        return sums

    for (a, b), own in zip(pairs, found, strict=True):
        expected = [plain(rows.row(a), rows.row(b)), plain(rows.row(b), rows.row(a))]
        np.testing.assert_allclose(own[:, : counterparts.LOST + 1], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("a", "b", "leftovers"),
    [
        ("RSPB", "Royal Society for the Protection of Birds", [0, 0]),
        ("northwest", "north west", [0, 0]),
        ("RSPX", "Royal Society Protection Birds", [1, 4]),
    ],
)
def test_a_word_may_stand_for_several(matcher, a, b, leftovers):
    found = signals(matcher, as_texts([a]), as_texts([b]), np.array([[0, 1]]))[0]
    assert found[0, :, counterparts.LEFTOVERS].tolist() == leftovers
