import random
from collections import defaultdict
from functools import cache

import numpy as np
import pytest
import scipy.sparse

from stslib.lexicon.lexicon import lexicon_folder
from stslib.lexicon.measures import MEASURES, Measure
from stslib.lexicon.pagerank import DAMPING, pagerank_vectors, relation_graph
from stslib.lexicon.table import in_process
from stslib.lexicon.taxonomy import build_taxonomy
from stslib.lexicon.wordnet import read_wordnet
from tests import reference


@cache
def shipped(name):
    return reference.as_dict(lexicon_folder()[name])


@pytest.fixture(scope="module")
def wordnet():
    return read_wordnet()


@pytest.fixture(scope="module")
def senses(wordnet):
    return wordnet.word_senses()


@pytest.fixture(scope="module")
def taxonomy(wordnet):
    return build_taxonomy(wordnet)


def relatives(word, draw):
    """Words up to two steps up and two down: where high similarities are."""
    synsets = set(reference.wordnet().synsets(word))
    for step in ("hypernyms", "hypernyms", "hyponyms", "hyponyms"):
        synsets |= {
            found
            for s in synsets
            for kind in ("", "instance_")
            for found in getattr(s, kind + step)()
        }
        synsets = set(draw.sample(sorted(synsets), min(len(synsets), 25)))
    return sorted(
        {name.lower() for s in synsets for name in s.lemma_names() if "_" not in name} - {word}
    )


@pytest.mark.slow
@pytest.mark.parametrize("measure", MEASURES)
def test_entries_equal_nltk(measure):
    for pair, value in random.Random(0).sample(sorted(shipped(measure).items()), 2000):
        assert value == pytest.approx(reference.word_similarity(measure, *pair), abs=1e-6), pair
        assert value >= 0.9 - 1e-6


@pytest.mark.slow
@pytest.mark.parametrize("measure", MEASURES)
def test_no_entry_is_missing(measure, wordnet):
    draw = random.Random(1)
    pairs = {
        tuple(sorted((word, other)))
        for word in draw.sample(wordnet.words, 400)
        for other in relatives(word, draw)
    }
    high = {pair for pair in pairs if reference.word_similarity(measure, *pair) >= 0.9}
    assert len(high) > 40
    assert high <= shipped(measure).keys()


@pytest.mark.slow
@pytest.mark.parametrize("measure", MEASURES)
def test_the_search_finds_what_trying_every_word_does(measure, wordnet, senses, taxonomy):
    """At another threshold and pooling than the shipped ones."""
    source, first = Measure(measure, senses, taxonomy, "max"), wordnet.words.index("couch")
    rows, columns, values = source.entries(0.7, lambda work, _: [work(first, first + 2)])
    for word in (first, first + 1):
        every = {other: source.similarity(word, other) for other in range(word + 1, senses.size)}
        assert set(columns[rows == word]) == {
            other for other, value in every.items() if value >= 0.7 - 1e-9
        }
    for row, column, value in list(zip(rows, columns, values, strict=True))[:50]:
        assert value == pytest.approx(
            reference.word_similarity(measure, wordnet.words[row], wordnet.words[column], "max")
        )


@pytest.mark.slow
def test_pagerank_is_close_to_the_exact_walk(wordnet, senses):
    pairs = random.Random(2).sample(sorted(shipped("ppr")), 15) + [
        ("car", "truck"),
        ("run", "walk"),
        ("cat", "tax"),
    ]
    words = [word for pair in pairs for word in pair]
    chosen = senses.take(np.array([wordnet.words.index(word) for word in words]))
    graph = relation_graph(wordnet)
    step = scipy.sparse.csr_matrix((1 / graph.lengths[graph.owners], (graph.values, graph.owners)))
    restart = np.zeros((graph.size, len(words)))
    restart[chosen.values, chosen.owners] = 1 / chosen.lengths[chosen.owners]
    exact = restart
    for _ in range(60):
        exact = DAMPING * (step @ exact) + (1 - DAMPING) * restart
    exact /= np.linalg.norm(exact, axis=0)
    pushed = pagerank_vectors(words, chosen, graph, in_process)
    for n, pair in enumerate(pairs):
        cosine = exact[:, 2 * n] @ exact[:, 2 * n + 1]
        assert pushed.similarity(2 * n, 2 * n + 1) == pytest.approx(cosine, abs=0.05)
        assert shipped("ppr").get(pair, 0) == pytest.approx(cosine if n < 15 else 0, abs=0.02)


def test_antonyms_cover_inflected_forms():
    opposites = defaultdict(set)
    for one, other in shipped("antonyms"):
        opposites[one].add(other)
        opposites[other].add(one)
    assert {"fell", "falls"} <= opposites["rose"]
    assert "colder" in opposites["hot"]
    assert "warm" not in opposites["hot"]
