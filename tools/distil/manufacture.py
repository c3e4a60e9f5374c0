"""Makes unlabelled training pairs: nearest neighbours, and small edits of real sentences."""

import random
import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from stslib.text import nltk_data

Pair = tuple[str, str]

_AUXILIARY = re.compile(r"\b(is|are|was|were|will|can|could|should|would|has|have|had|did|does)\b")
_NUMBER = re.compile(r"\b(\d[\d,]*|one|two|three|four|five|six|seven|eight|nine|ten)\b", re.I)
_NUMBER_WORDS = "one two three four five six seven eight nine ten".split()
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_NOUN_PHRASE = re.compile(r"(?:(?<=\b[Aa] )|(?<=\b[Tt]he ))[a-z]{3,}|(?<=[a-z,] )[A-Z][a-z]{2,}")
_WORD = re.compile(r"\b[a-z]{3,}\b")
# Small words that change a sentence's sense when one takes the place of another.
_CLOSED_CLASSES = [
    words.split()
    for words in (
        "when where why how",
        "who what which",
        "may must can should will might",
        "on off up down out over away back",
        "before after during",
        "to from for against with without",
        "all some no most few every",
        "always never often sometimes",
        "more less",
        "i you he she we they",
        "my your his her our their",
        "and or but because if",
    )
]


def neighbours(
    sentences: Sequence[str], vectors: np.ndarray, count: int, farthest: int, seed: int
) -> list[Pair]:
    """Pairs sentences with one of their nearest neighbours, nearer ranks being likelier."""
    draw = np.random.default_rng(seed)
    anchors = draw.permutation(np.resize(draw.permutation(len(sentences)), count))
    farthest = min(farthest, len(sentences) - 1)
    pairs = []
    for block in np.array_split(anchors, max(1, count // 500)):
        distances = -(vectors[block] @ vectors.T)
        ranks = (farthest ** (draw.random(len(block)) ** 2)).astype(int)
        for anchor, row, rank in zip(block, distances, ranks, strict=True):
            pairs.append((sentences[anchor], sentences[np.argpartition(row, rank)[rank]]))
    return pairs


def perturbed(pairs: Sequence[Pair], count: int, seed: int) -> list[Pair]:
    """Edits the second sentence of sampled pairs, in one or two ways."""
    editor = Editor([second for _, second in pairs], random.Random(seed))
    made: list[Pair] = []
    for _ in range(count * 3):
        first, second = editor.draw.choice(pairs)
        edited = second
        for _ in range(editor.draw.choice((1, 1, 2))):
            edited = editor.edit(edited)
        if edited != second:
            made.append((first, edited))
    return made[:count]


class Editor:
    """The edits. Each returns the sentence unchanged when it does not apply."""

    def __init__(self, sentences: Sequence[str], draw: random.Random) -> None:
        self.draw = draw
        self.stop_words = set(nltk_data.stop_words())
        self.names = [name for text in sentences for name in _NAME.findall(text)] or ["Ada"]
        self.words = [word for text in sentences for word in self._content(text)]

    def edit(self, text: str) -> str:
        edits: dict[Callable[[str], str], int] = {
            self.synonym: 6,
            self.sibling: 3,
            self.antonym: 4,
            self.unrelated: 2,
            self.negate: 2,
            self.number: 4,
            self.name: 3,
            self.swap_roles: 1,
            self.shorten: 2,
            self.small_word: 7,
        }
        return self.draw.choices(list(edits), list(edits.values()))[0](text)

    def synonym(self, text: str) -> str:
        return self._replace_word(text, lambda word: related(word)[0])

    def sibling(self, text: str) -> str:
        return self._replace_word(text, lambda word: related(word)[1])

    def antonym(self, text: str) -> str:
        return self._replace_word(text, lambda word: related(word)[2])

    def unrelated(self, text: str) -> str:
        return self._replace_word(text, lambda _: [self.draw.choice(self.words)])

    def negate(self, text: str) -> str:
        if " not " in text:
            return text.replace(" not ", " ", 1)
        return _AUXILIARY.sub(rf"\1 {self.draw.choice(('not', 'not', 'never'))}", text, count=1)

    def negate_opposite(self, text: str) -> str:
        found = re.search(r"\b(?:is|are|was|were) ([a-z]{3,})\b(?<!ing)", text)
        opposites = related(found[1])[2] if found and not found[1].endswith("ed") else []
        if not (found and opposites) or " not " in text:
            return text
        return f"{text[: found.start(1)]}not {opposites[0]}{text[found.end(1) :]}"

    def number(self, text: str) -> str:
        def other(found: re.Match[str]) -> str:
            old = found.group().lower()
            if old in _NUMBER_WORDS:
                return self.draw.choice([str(_NUMBER_WORDS.index(old) + 1), *_NUMBER_WORDS[1:4]])
            return str(self.draw.randrange(1, 10 ** self.draw.randint(1, len(old) + 1)))

        return _NUMBER.sub(other, text, count=1)

    def name(self, text: str) -> str:
        return _NAME.sub(self.draw.choice(self.names), text, count=1)

    def swap_roles(self, text: str) -> str:
        found = list(_NOUN_PHRASE.finditer(text))
        if len(found) < 2:
            return text
        one, two = found[:2]
        between = text[one.end() : two.start()]
        return text[: one.start()] + two.group() + between + one.group() + text[two.end() :]

    def small_word(self, text: str) -> str:
        places = [
            (found, words)
            for found in re.finditer(r"[A-Za-z']+", text)
            for words in _CLOSED_CLASSES
            if found[0].lower() in words
        ]
        if not places:
            return text
        found, words = self.draw.choice(places)
        other = self.draw.choice(words)
        other = other.capitalize() if other == "i" or not found.start() else other
        return text[: found.start()] + other + text[found.end() :]

    def shorten(self, text: str) -> str:
        words = text.split()
        if len(words) < 7:
            return text
        return " ".join(words[: self.draw.randrange(len(words) // 2, len(words))])

    def _content(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text) if word not in self.stop_words]

    def _replace_word(self, text: str, options: Callable[[str], Sequence[str]]) -> str:
        choices = [(word, found) for word in self._content(text) if (found := options(word))]
        if not choices:
            return text
        word, found = self.draw.choice(choices)
        return re.sub(rf"\b{word}\b", self.draw.choice(found), text, count=1)


@cache
def related(word: str) -> tuple[list[str], list[str], list[str]]:
    """A word's synonyms, siblings and antonyms, in its commonest sense."""
    wordnet = nltk_data.wordnet()
    lemmas = [
        lemma
        for synset in wordnet.synsets(word)
        for lemma in synset.lemmas()
        if lemma.name() == wordnet.morphy(word, synset.pos().replace("s", "a"))
    ]
    if not lemmas:
        return [], [], []
    lemma = max(lemmas, key=lambda lemma: lemma.count())
    synset = lemma.synset()
    siblings = [other for parent in synset.hypernyms() for other in parent.hyponyms()]
    synonyms, cousins, antonyms = (
        sorted({other.name().replace("_", " ") for other in group} - {word, lemma.name()})
        for group in (
            [other for other in synset.lemmas() if other.count() or not lemma.count()],
            [other.lemmas()[0] for other in siblings if other.lemmas()[0].count()],
            lemma.antonyms(),
        )
    )
    return synonyms, cousins, antonyms
