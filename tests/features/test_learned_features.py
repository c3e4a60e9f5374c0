"""The features of `en-1` and `sri-plus`, against plain references."""

import math
import random
from itertools import permutations

import numpy as np
import pytest

import stslib
from stslib.features.families import FAMILIES
from stslib.lexicon.frequency import Frequency
from stslib.lexicon.learned import LearnedTable
from stslib.lexicon.lexicon import TAGGER, word_tables
from stslib.models.lexical.extractor import Extractor
from stslib.text.arrays import encoded
from stslib.text.hashing import keys_of
from tests import reference
from tests.conftest import WORDS, random_pairs

A, B = random_pairs(200, seed=3)
# Kernels take sixteen words at a time, so some sentences need more distinct words than that.
_draw, _more = random.Random(0), [*WORDS, *(f"word{number}" for number in range(40))]
for side in (A, B):
    side += [" ".join(_draw.sample(_more, _draw.randint(1, 70))) for _ in range(40)]


def words_of(text):
    tokens = [token.lower() for token in reference.tokens_of([text])[0]]
    return [token for token in tokens if any(map(str.isalnum, token))] or tokens


class Side:
    def __init__(self, text, table):
        found = table.embed(reference.forms(words_of(text)))
        self.running = found.keys.tolist()
        self.keys = list(dict.fromkeys(self.running))
        firsts = [self.running.index(key) for key in self.keys]
        self.unit = (found.vectors * found.scales[:, None].astype(float))[firsts]
        self.summing, self.matching, self.name_share = found.traits[firsts].T


def plain_features(a, b):
    grid = a.unit @ b.unit.T
    sides = [(a, b, grid.max(axis=1).clip(0, 1)), (b, a, grid.max(axis=0).clip(0, 1))]
    whole = [own.summing @ own.unit for own, _, _ in sides]
    rest = [
        (own.summing * [key not in other.keys for key in own.keys]) @ own.unit
        for own, other, _ in sides
    ]
    vectors = [
        dict(zip(other.keys, other.matching * opposite, strict=True))
        | dict(zip(own.keys, own.matching, strict=True))
        for (own, other, _), (_, _, opposite) in zip(sides, reversed(sides), strict=True)
    ]
    features = {
        "sum_cosine": whole[0] @ whole[1] / math.prod(map(np.linalg.norm, whole)),
        "unmatched_cosine": (rest[0] @ rest[1] + 0.05)
        / math.sqrt(math.prod(v @ v + 0.05 for v in rest)),
        "matrix_learned": min(2, grid[grid >= 0.6].sum() / math.sqrt(grid.size)),
        "learned_vectors": reference.cosine(*vectors),
        "bigram_overlap": reference.dice(*(reference.ngrams(side.running, 2) for side in (a, b))),
    }
    for name, hinge in (("loosely", 0.3), ("closely", 0.6), ("exactly", 0.85)):
        excess = sum(own.matching @ (best - hinge).clip(0) for own, _, best in sides) / (1 - hinge)
        features[f"aligned_{name}"] = excess / (a.matching.sum() + b.matching.sum())
    for name, formula in {
        "aligned": lambda side, best: side.matching @ best / side.matching.sum(),
        "unaligned": lambda side, best: math.log1p(side.matching @ (1 - best)),
        "worst_miss": lambda side, best: max(side.matching * (1 - best)),
        "content": lambda side, _: math.log1p(side.matching.sum()),
        "names_missed": lambda side, best: math.log1p(side.name_share @ (1 - best)),
    }.items():
        features[f"{name}_low"], features[f"{name}_high"] = sorted(
            formula(own, best) for own, _, best in sides
        )
    mutual = [
        (i, j)
        for i, j in enumerate(grid.argmax(axis=1))
        if grid[:, j].argmax() == i and grid[i, j] >= 0.6
    ]
    couples = [
        (min(a.matching[i], b.matching[j]) * min(a.matching[k], b.matching[m]), (i < k) != (j < m))
        for (i, j), (k, m) in permutations(mutual, 2)
    ]
    features["disorder"] = sum(weight for weight, crosses in couples if crosses) / (
        sum(w for w, _ in couples) + 1e-9
    )
    return features


def test_alignment_equals_the_plain_reference(en_1):
    table = LearnedTable(en_1._inner.lexicon.parts["learned"])
    for a, b, row in zip(A, B, en_1.features(A, B).to_dict("records"), strict=True):
        expected = plain_features(Side(a, table), Side(b, table))
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=2e-4), (a, b)


def test_spelling_and_rarity_equal_the_plain_reference():
    model = stslib.load("sri-plus")
    frequency = Frequency(model._inner.lexicon.parts["frequency"])
    for a, b, row in zip(A, B, model.features(A, B).to_dict("records"), strict=True):
        spelt = ["".join(f"{word} " for word in words_of(text)) for text in (a, b)]
        assert row["characters_3"] == pytest.approx(
            reference.dice(*(reference.ngrams(text, 3) for text in spelt)), abs=1e-5
        )
        content = [
            reference.content([word for word, _ in reference.analysed(tokens)])
            for tokens in reference.tokens_of([a, b])
        ]
        weights = [
            dict(zip(words, frequency.rarity(keys_of(encoded(words))).tolist(), strict=True))
            for words in content
        ]
        assert row["rare_cosine"] == pytest.approx(reference.cosine(*weights), abs=1e-5)


def test_every_feature_is_symmetric_and_finite():
    parts = {part for family in FAMILIES.values() for part in family.parts}
    assert TAGGER in parts
    extract = Extractor(list(FAMILIES), word_tables(parts))
    one_way, other_way = extract(A, B)[0].to_array(), extract(B, A)[0].to_array()
    assert np.isfinite(one_way).all()
    np.testing.assert_allclose(one_way, other_way, atol=1e-5)
    assert extract([], [])[0].to_array().shape == (0, len(extract.names))


@pytest.mark.parametrize(
    ("a", "b", "shared", "clashing"),
    [
        ("3 cats", "three cats", 2, 0),
        ("10 cats", "900 cats", 0, 1),
        ("twenty-five and 2.5 million", "2,500,000 and 25", 4, 0),
        ("two hundred thousand", "200000", 2, 0),
        ("a 3.5mm plug from 1999", "a 3.5 mm plug from 2001", 2, 1),
        ("9" * 400, "no number", 0, 0),
    ],
)
def test_numbers(en_1, a, b, shared, clashing):
    row = en_1.features([a], [b]).iloc[0]
    assert (row["numbers_shared"], row["numbers_clashing"]) == pytest.approx(
        np.log1p([shared, clashing])
    )


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("The lamp works.", "The lamp never works.", {"negated"}),
        ("The box is heavy.", "The box is light.", {"antonym"}),
        ("The box isn't heavy.", "The box is light.", {"negated_antonym"}),
        ("The nurse thanked the pilot.", "The pilot thanked the nurse.", {"roles_swapped"}),
        ("The nurse thanked the pilot.", "The pilot was thanked by the nurse.", set()),
        ("Bring apples and pears.", "Bring pears and apples.", set()),
    ],
)
def test_contrasts(en_1, a, b, expected):
    row = en_1.features([a], [b]).iloc[0]
    assert {
        name for name in ("negated", "antonym", "negated_antonym", "roles_swapped") if row[name]
    } == expected
