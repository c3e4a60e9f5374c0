"""The papers' formulas in plain Python over NLTK. The kernels must agree with these."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np
import pyarrow as pa
from nltk.corpus.reader.wordnet import WordNetICCorpusReader
from nltk.tag.perceptron import PerceptronTagger

from stslib.lexicon.table import SimilarityTable
from stslib.text import nltk_data
from stslib.text.arrays import decoded, encoded
from stslib.text.tokens import forms_of, tokenise


@cache
def wordnet():
    reader = nltk_data.wordnet()
    reader.get_version = cache(reader.get_version)  # else it reads a file for every similarity
    return reader


@cache
def tagger():
    made = PerceptronTagger(load=False)
    made.model.weights, made.tagdict, tags = nltk_data.tagger_parameters()
    made.classes = made.model.classes = set(tags)
    return made


@cache
def brown():
    wordnet()  # puts the data on NLTK's path
    return WordNetICCorpusReader(str(nltk_data.locate("corpora/wordnet_ic")), ".*").ic(
        "ic-brown.dat"
    )


def as_dict(arrays):
    """A stored table's entries, by pair of words."""
    table = SimilarityTable(arrays)
    words = decoded(table.words)
    places = zip(table.neighbours.owners.tolist(), table.neighbours.values.tolist(), strict=True)
    pairs = ((words[row], words[column]) for row, column in places)
    return dict(zip(pairs, table.values.tolist(), strict=True))


def forms(words):
    return forms_of(encoded(words), np.ones(len(words), bool))


def tokens_of(texts, tokenise=tokenise):
    tokens = tokenise(pa.array(texts, pa.large_string()))
    spelt = decoded(tokens.forms.spelt)
    return [[spelt[number] for number in tokens.sentences.row(row)] for row in range(len(texts))]


@cache
def lemma(word, tag):
    part = {"V": "v", "J": "a", "R": "r"}.get(tag[0], "n")
    return min(wordnet()._morphy(word, part), key=len, default=word)


def analysed(tokens):
    """(lemma, tag) for each token that is not punctuation."""
    tagged = [(lemma(token.lower(), tag), tag) for token, tag in tagger().tag(tokens)]
    return [pair for pair in tagged if any(map(str.isalnum, pair[0]))] or tagged


def content(lemmas):
    return [word for word in lemmas if word not in stop_words()] or lemmas


@cache
def stop_words():
    return set(nltk_data.stop_words())


def synset_pairs(one, other):
    pairs = product(set(wordnet().synsets(one)), set(wordnet().synsets(other)))
    return [(x, y) for x, y in pairs if x.pos() == y.pos() and x.pos() in "nv"]


def of_synsets(measure, x, y):
    if measure == "lch":
        return x.lch_similarity(y) / x.lch_similarity(x)
    if measure == "lin":
        return 1.0 if x == y else x.lin_similarity(y, brown())
    return (x.wup_similarity(y) + y.wup_similarity(x)) / 2


@cache
def word_similarity(measure, one, other, pooling="mean"):
    values = [of_synsets(measure, *pair) for pair in synset_pairs(one, other)]
    return (max(values) if pooling == "max" else sum(values) / len(values)) if values else 0.0


@cache
def path_similarity(one, other):
    if not (wordnet().lemmas(one) and wordnet().lemmas(other)):
        return 0.0  # a mistagged form is its own lemma, and so is unknown
    if set(wordnet().synsets(one)) & set(wordnet().synsets(other)):
        return 1.0
    return max((x.path_similarity(y) for x, y in synset_pairs(one, other)), default=0.0)


def link_measure(a, b, total):
    if not a & b:
        return 0.0
    sizes = len(a), len(b)
    distance = (math.log(max(sizes)) - math.log(len(a & b))) / (
        math.log(total) - math.log(min(sizes))
    )
    return min(1, max(0, 1 - distance))


def cosine(a, b):
    norms = math.sqrt(sum(v * v for v in a.values()) * sum(v * v for v in b.values()))
    return sum(value * b.get(key, 0) for key, value in a.items()) / norms if norms else 0.0


def semantic_matrix(a, b, similarity):
    a, b = set(a), set(b)
    return sum(1 if x == y else similarity(x, y) for x in a for y in b) / math.sqrt(len(a) * len(b))


def ngrams(items, order):
    return list(zip(*(items[start:] for start in range(order)), strict=False))


def precision(own, other):
    return ((Counter(own) & Counter(other)).total() + 1) / (len(own) + 1)


def bleu(a, b, order):
    def one_way(own, other):
        return math.prod(
            precision(ngrams(own, n), ngrams(other, n)) for n in range(1, order + 1)
        ) ** (1 / order)

    return (one_way(a, b) + one_way(b, a)) / 2


def skip_bigrams(items):
    return [(x, y) for i, x in enumerate(items) for y in items[i + 1 : i + 4]]


def sri_features(a, b, similarities):
    """From (lemma, tag) lists. Tag features are keyed by tuples, and are left out when zero."""
    lemmas = [[word for word, _ in side] for side in (a, b)]
    features = Counter(
        {f"matrix_{name}": semantic_matrix(*lemmas, f) for name, f in similarities.items()}
    )
    features["lemma_cosine"] = cosine(*map(Counter, lemmas))
    features.update({f"bleu_{order}": bleu(*lemmas, order) for order in (1, 2, 3, 4)})
    for tagged, own, other in ((a, *lemmas), (b, *reversed(lemmas))):
        opposite = skip_bigrams(other)
        features["skip_bigram_overlap"] += precision(skip_bigrams(own), opposite) / 2
        for word, tag in tagged:
            features["pos_match" if word in other else "pos_miss", tag] += 0.5 / len(own)
        for (x, x_tag), (y, y_tag) in skip_bigrams(tagged) if max(len(a), len(b)) <= 10 else []:
            if (x, y) in opposite:
                features["skip", x_tag, y_tag] += 0.5 / len(own)
    return features


def semantic_vector(own, joint, similarity):
    return {
        word: 1 if word in own else max(similarity(word, held) for held in own) for word in joint
    }


def semantic_vector_cosine(a, b, similarity):
    return cosine(*(semantic_vector(side, {*a, *b}, similarity) for side in (a, b)))


def decayed_weights(words, decay):
    weights = Counter()
    for (i, x), (j, y) in combinations(enumerate(words), 2):
        weights[x, y] += decay ** (j - i + 1)
    return weights


def dice(a, b):
    return 2 * (Counter(a) & Counter(b)).total() / (len(a) + len(b)) if a or b else 1.0
