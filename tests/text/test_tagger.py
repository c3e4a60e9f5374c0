import pytest

import stslib
from stslib.features.batch import Batch
from stslib.text.arrays import encoded
from stslib.text.hashing import keys_of
from stslib.text.pairs import as_texts
from stslib.text.tagger import TAGS, Tagger, fetch_tagger
from stslib.text.tokens import tokenise
from tests import reference
from tests.conftest import random_pairs


def agreement(texts):
    ours = Tagger(fetch_tagger()).tag(tokenise(as_texts(texts)))
    theirs = [
        tag for tokens in reference.tokens_of(texts) for _, tag in reference.tagger().tag(tokens)
    ]
    return sum(TAGS[own] == tag for own, tag in zip(ours, theirs, strict=True)) / len(theirs)


def test_agrees_with_nltk_on_random_text():
    assert agreement([*next(random_pairs(400)), "Привет мир 今天 ßxyz", "1984 19845 3rd"]) >= 0.999


@pytest.mark.slow
def test_agrees_with_nltk_on_semeval(shared):
    pairs = stslib.read([shared / "data/sts2012/train", shared / "data/sts2012/test"])
    assert agreement([*pairs["sentence1"], *pairs["sentence2"]]) >= 0.999


def test_lemmas_are_wordnets():
    texts = [
        *next(random_pairs(200)),
        "The geese were flying over better, larger churches and wolves.",
    ]
    sentences, keys = Batch(tokenise(as_texts(texts)), stslib.load("sri1")._inner.lexicon).lemmas
    expected = [
        lemma for tokens in reference.tokens_of(texts) for lemma, _ in reference.analysed(tokens)
    ]
    assert keys[sentences.values].tolist() == keys_of(encoded(expected)).tolist()
    assert {"be", "fly", "large", "church", "wolf"} <= set(expected)
