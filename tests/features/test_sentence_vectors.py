import numpy as np
import pytest

import stslib
from stslib.lexicon.learned import SUM_WEIGHT, LearnedTable
from stslib.text.pairs import as_texts
from tests.conftest import random_pairs


def plain_vector(model, text):
    lexicon = model._inner.lexicon
    tokens = lexicon.tokeniser(as_texts([text]))
    table = tokens.by_form(lexicon.open("learned", LearnedTable).embed)
    forms = tokens.sentences.row(0).tolist()
    words = {table.keys[n]: n for n in [n for n in forms if tokens.forms.is_word[n]] or forms}
    total = sum(
        table.vectors[n] * table.scales[n] * table.traits[n, SUM_WEIGHT] for n in words.values()
    )
    return total / np.linalg.norm(total)


@pytest.mark.parametrize("name", ["default", "multi"])
def test_vectors_equal_the_plain_reference_and_give_the_sum_cosine(name):
    model, (a, b) = stslib.load(name), random_pairs(200)
    one, other = model.encode(a, batch_size=8), model.encode(iter(b))
    assert one.dtype == np.float32
    np.testing.assert_allclose(one, [plain_vector(model, text) for text in a], atol=1e-5)
    np.testing.assert_allclose(
        (one * other).sum(axis=1), model.features(a, b)["sum_cosine"], atol=1e-4
    )


def test_shapes(default):
    assert default.encode("A dog.").shape == (256,) and default.encode([]).shape == (0, 256)
    lengths = np.linalg.norm(default.encode(["", None, "word " * 30_000]), axis=1)
    assert lengths.tolist() == pytest.approx([0, 0, 1])
