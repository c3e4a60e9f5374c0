"""Chooses en-2's words and phrases, and gives each the teachers' vector."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stslib.features.numbers import UNITS
from stslib.text import nltk_data
from stslib.text.arrays import encoded
from tools.distil import teachers
from tools.distil.sources import Sources
from tools.distil.vocabulary import Vocabulary, on_main_axes

_WORDS, _CANDIDATE_PHRASES = 64_000, 10_000
_WORD = re.compile(r"[a-z]+|\d{1,4}")
_SENTENCE_WEIGHT = 3  # the open sets are smaller than the encyclopaedia, but nearer to users' text
_DICTIONARY_WEIGHT = 4
_UNUSUAL = [*"'s n't 'll 're 'm 've 'd / * @ # ^ ~ | \\".split()]
_PARTICLES = set("on off up down out over away back in by for after along around through".split())
_SAME = ["metre meter metres meters", "gram grams", "litre liter litres liters", "dollars dollar"]


@dataclass
class EnglishWords:
    sources: Sources
    with_phrases: bool = True

    @cached_property
    def counts(self) -> dict[str, float]:
        """The bi-encoder's word pieces, the commonest other words, and phrases: commonest first."""
        words, bigrams = self._counted
        pieces = {piece.removeprefix("##") for piece in teachers.word_pieces()}
        required = set(filter(_WORD.fullmatch, pieces))

        def priority(word: str) -> tuple[bool, int, str]:
            weight = _DICTIONARY_WEIGHT if word in self._dictionary else 1
            return word not in required, -words[word] * weight, word

        chosen: dict[str, float] = {
            word: words[word] for word in sorted(required | set(words), key=priority)[:_WORDS]
        }
        chosen |= dict.fromkeys(_UNUSUAL, words["with"])
        phrases = [pair for pair, n in bigrams.most_common() if n > 1 and self._is_listed(*pair)]
        for pair in phrases[:_CANDIDATE_PHRASES] if self.with_phrases else []:
            chosen |= {" ".join(pair): bigrams[pair]} if self._is_phrase(*pair) else {}
        return dict(sorted(chosen.items(), key=lambda item: (-item[1], item[0])))

    @cached_property
    def words(self) -> list[str]:
        return list(self.counts)

    @cached_property
    def same_as(self) -> np.ndarray:
        """Pairs of rows: a unit's spelling, and its first."""
        rows = {word: row for row, word in enumerate(self.words)}
        groups = ([w + s for w in each.split() for s in ("", "s")] for each in [*UNITS, *_SAME])
        found = ([rows[word] for word in group if word in rows] for group in groups)
        return np.array([(row, group[0]) for group in found for row in group[1:]], np.int32)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        taught = teachers.embed_words(teachers.WORD_TEACHERS, self.words)
        vectors = self._towards_synonyms(on_main_axes(taught, self.counts))
        phrases = encoded(word for word in self.words if " " in word).stored("phrases")
        return Vocabulary(self.counts, sum(self.counts.values()), vectors, self.same_as, phrases)

    @cached_property
    def _dictionary(self) -> set[str]:
        return set(nltk_data.wordnet().all_lemma_names())

    @cached_property
    def _counted(self) -> tuple[Counter[str], Counter[tuple[str, str]]]:
        sources = self.sources
        own = [
            t for name, some in sources.sentences.items() if name != "encyclopaedia" for t in some
        ]
        for pairs in sources.pairs.values():
            own += sorted({*pairs["sentence1"], *pairs["sentence2"]})
        seconds = {lemma.split("_")[1] for lemma in self._dictionary if lemma.count("_") == 1}
        words, bigrams = Counter[str](), Counter[tuple[str, str]]()
        for texts, weight in ((own, _SENTENCE_WEIGHT), (sources.articles, 1)):
            running = _WORD.findall(" 0 ".join(texts).lower())
            pairs_of_words = (
                pair for pair in zip(running, running[1:], strict=False) if pair[1] in seconds
            )
            words.update({word: weight * n for word, n in Counter(running).items()})
            bigrams.update({pair: weight * n for pair, n in Counter(pairs_of_words).items()})
        return words, bigrams

    def _towards_synonyms(self, vectors: np.ndarray) -> np.ndarray:
        """A teacher hears little more in "called off" than "called". WordNet says "cancel"."""
        rows, moved = {word: row for row, word in enumerate(self.words)}, vectors.copy()
        for phrase in (word for word in self.words if " " in word):
            shares = {w: n for w, n in self._synonyms(*phrase.split()).items() if w in rows}
            if shares:
                mean = np.average(vectors[[rows[word] for word in shares]], 0, [*shares.values()])
                moved[rows[phrase]] = (vectors[rows[phrase]] + mean) / 2
        return moved

    def _synonyms(self, first: str, second: str) -> dict[str, float]:
        """Of a phrase's commonest sense, each by how often it has that sense and not another."""
        wordnet, found = nltk_data.wordnet(), {}
        names = [f"{base}_{second}" for base in [first, *wordnet._morphy(first, "v")]]
        own = max((x for name in names for x in wordnet.lemmas(name)), key=lambda x: x.count())
        for other in own.synset().lemmas():
            if other != own:
                uses = sum(lemma.count() + 1 for lemma in wordnet.lemmas(other.name()))
                found[other.name().lower().replace("_", " ")] = (other.count() + 1) ** 2 / uses
        return found

    def _is_listed(self, first: str, second: str) -> bool:
        bases = [first, *nltk_data.wordnet()._morphy(first, "v")]
        return any(f"{base}_{second}" in self._dictionary for base in bases)

    def _is_phrase(self, first: str, second: str) -> bool:
        """WordNet also lists "is on" and "go to", which are seldom more than their parts."""
        stop_words = self._stop_words
        is_light = first in stop_words or (second in stop_words and second not in _PARTICLES)
        return not is_light and first.isalpha() and second.isalpha()

    @cached_property
    def _stop_words(self) -> set[str]:
        return set(nltk_data.stop_words())
