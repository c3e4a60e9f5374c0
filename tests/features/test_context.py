"""What en-2 adds, against plain references."""

import numpy as np
import pytest

from stslib.features.context import UNITS
from stslib.features.families import Matrix
from stslib.lexicon.learned import LearnedTable
from stslib.text.arrays import decoded
from stslib.text.pairs import as_texts
from tests import reference
from tests.features.test_learned_features import A, B


def distinct_words(text, lexicon, table):
    tokens = lexicon.tokeniser(as_texts([text]))
    forms = tokens.sentences.values
    forms = forms[tokens.forms.is_word[forms]] if tokens.forms.is_word[forms].any() else forms
    found = table.embed(reference.forms(decoded(tokens.forms.spelt.take(forms))))
    firsts = np.sort(np.unique(found.keys, return_index=True)[1])
    return type(found)(*(column[firsts] for column in found))


def plain_sums(own, other, head):
    grid = (own.vectors.astype(float) @ other.vectors.T) * np.outer(own.scales, other.scales)
    best, partners = grid.max(axis=1).clip(0, 1), grid.argmax(axis=1)
    codes, opposite = (
        head["step"] * head["codes"][side.rows].reshape(-1, 4, UNITS) for side in (own, other)
    )
    n, m, total = len(best), grid.shape[1], np.zeros(UNITS)
    around, neighbours = [-1, *partners, m], [1, *best, 1]
    for i, p in enumerate(partners):
        signals = [1, best[i], own.keys[i] in other.keys, max(best[i] - 0.6, 0)]
        signals += [neighbours[i], neighbours[i + 2], around[i] == p - 1, around[i + 2] == p + 1]
        signals += [around[i] > p, grid[:, p].argmax() == i, abs(i / n - p / m)]
        signals += [own.traits[i, 1] * (1 - best[i])]
        unit = np.array(signals, float) @ head["mixer"] + codes[i, 0] + opposite[p, 3]
        unit += (codes[i - 1, 1] if i else 0) + (codes[i + 1, 2] if i + 1 < n else 0)
        total += unit.clip(0)
    return total


def test_the_head_and_the_network_equal_their_plain_references(default):
    lexicon, network = default._inner.lexicon, default._inner.predictor.general
    table, features = LearnedTable(lexicon.parts["learned"]), default.features(A, B)
    for a, b, found in zip(A, B, features.filter(like="context_").to_numpy(), strict=True):
        sides = [distinct_words(text, lexicon, table) for text in (a, b)]
        one, other = (plain_sums(*pair, lexicon.parts["context"]) for pair in (sides, sides[::-1]))
        np.testing.assert_allclose(
            found, np.log1p([*(one + other), *np.minimum(one, other)]), atol=1e-3
        )
    x = features.to_numpy()
    expected = (
        network.intercept
        + x @ network.linear
        + (x @ network.hidden + network.bias).clip(0) @ network.out
    )
    np.testing.assert_allclose(network.predict(Matrix(x)), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("a", "b", "agree"),
    [
        ("It is 3 km away", "It is 3,000 metres away", True),
        ("Take 250mg", "Take 0.25 g", True),
        ("It cost $2m", "It cost 2,000,000 dollars", True),
        ("It fell to -4", "It fell to minus four", True),
        ("Wait 2 hours", "Wait 120 minutes", True),
        ("Pages 3-4", "Pages 3 to 4", True),
        ("It fell to -4", "It fell to 4", False),
        ("Take 7 mg", "Take 7 kg", False),
    ],
)
def test_quantities(default, a, b, agree):
    row = default.features([a], [b]).iloc[0]
    assert (row["quantities_shared"] > 0, row["quantities_clashing"] == 0) == (agree, agree)
