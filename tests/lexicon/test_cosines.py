import numpy as np
import pytest

from stslib.lexicon.cosines import word_vectors
from stslib.lexicon.lexicon import lexicon_folder
from stslib.lexicon.table import Entries, in_process
from stslib.lexicon.thesaurus import thesaurus_vectors
from tests import reference


@pytest.mark.parametrize("threshold", [0.5, 0.75, 0.9])
@pytest.mark.parametrize("seed", range(3))
def test_prefix_filtering_finds_every_pair(seed, threshold):
    draw = np.random.default_rng(seed)
    dense = draw.random((200, 12)) ** 4 * (draw.random((200, 12)) < 0.5)
    dense[:, 0] += 0.01
    rows, columns = np.nonzero(dense)
    found = word_vectors(["w"] * 200, Entries(rows, columns, dense[rows, columns])).entries(
        threshold, in_process
    )
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    expected, table = np.triu(dense @ dense.T, 1), np.zeros((200, 200))
    table[found.rows, found.columns] = found.values
    assert len(found.rows) > 20
    np.testing.assert_allclose(table, expected * (expected >= threshold), atol=1e-5)


@pytest.mark.slow
def test_the_shipped_thesaurus_table_is_the_cosine_of_200_neighbours():
    vectors = thesaurus_vectors()
    rows = {word: row for row, word in enumerate(vectors.words)}
    table = reference.as_dict(lexicon_folder()["thesaurus"])
    assert vectors.dimensions.lengths.max() == 200
    assert ("monday", "tuesday") in table
    for (one, other), value in list(table.items())[::10]:
        assert vectors.similarity(rows[one], rows[other]) == pytest.approx(value, abs=1e-5)
