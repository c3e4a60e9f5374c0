import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from stslib.lexicon.learned import DIMENSIONS, LearnedTable, Vocabulary, compile_learned
from stslib.text.arrays import encoded
from tests.reference import forms

KNOWN = ["abbaabb", "babbabab", "abab", "ba", "a", "aaaaaab", "3", "three", "12000"]


def without_one(word):
    return {word[:gap] + word[gap + 1 :] for gap in range(1, len(word))}


def plain_pieces(word):
    spellings = {word, *without_one(word)} if 6 <= len(word) <= 20 else set()
    for known in KNOWN:
        if spellings & {known, *(without_one(known) if len(known) >= 6 else ())}:
            return [known]
    pieces = []
    while word:
        piece = max((known for known in KNOWN if word.startswith(known)), key=len, default="")
        pieces += [piece] if piece else []
        word = word[len(piece) or 1 :]
    return pieces


@given(st.lists(st.text("abc", min_size=1, max_size=12), min_size=1))
def test_pieces_equal_the_plain_search(words):
    pieces, _ = Vocabulary(encoded(KNOWN)).pieces(encoded(words))
    assert [[KNOWN[row] for row in pieces.row(n)] for n in range(len(words))] == list(
        map(plain_pieces, words)
    )


def test_unknown_words_are_like_their_pieces_and_unlike_each_other():
    vectors = np.random.default_rng(0).normal(size=(len(KNOWN), DIMENSIONS))
    table = LearnedTable(compile_learned(KNOWN, vectors, np.ones((len(KNOWN) + 1, 3))))
    found = table.embed(forms(["abbaabb", "abbaacb", "雨", "雪", "three", "3", "12,000", "12000"]))
    unit = found.vectors * found.scales[:, None]
    np.testing.assert_allclose(np.linalg.norm(unit, axis=1), 1, atol=1e-5)
    assert unit[0] @ vectors[0] / np.linalg.norm(vectors[0]) > 0.998
    assert 0.7 < unit[0] @ unit[1] < 0.9
    assert abs(unit[2] @ unit[3]) < 0.25
    assert found.keys[4] == found.keys[5] != found.keys[6] == found.keys[7]
