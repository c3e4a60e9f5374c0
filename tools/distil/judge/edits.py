"""Edits of real texts: near misses, which change the item, and harmless ones, which do not."""

import random
import re
import string
from collections import Counter
from collections.abc import Sequence
from functools import cache

import faiss
import numpy as np

import stslib
from stslib.text import nltk_data
from tools.distil.manufacture import Editor, related
from tools.distil.minimal_pairs import member_of, other_verb

_WORD = re.compile(r"[^\W\d_]{3,}")
_SETS = (
    "monday tuesday wednesday thursday friday saturday sunday",
    "first second third fourth last",
    "left right",
    "he she",
    "his her",
    "i he they",
    "before after",
    "above below",
    "from to",
    "all some",
    "and or",
    "more less",
    "most least",
    "when where why who how",
    "with without",
    "on off",
    "up down",
    "true false",
    "yes no",
    "today tomorrow yesterday",
)
_ASIDES = "hi,hello,hey,hey there,hi team,ok,so,well,um,please,sorry,yo,good morning".split(",")
_TAILS = "please,pls,thanks,thank you,thx,cheers,ty,thanks so much,many thanks".split(",")
_SAME_SENSE = [
    each.split("/")
    for each in (
        "how do i/how can i/how to/how should i,can you/could you/would you/please,what is/what's,"
        "i want to/i'd like to/i would like to/i need to,is there a way to/is it possible to,"
        "do not/don't,i am/i'm,it is/it's,has been/was,will/is going to,which/that,the/a,"
        "what/which,about/approximately/around,have to/must/need to,big/large,begin/start,"
        "also/too,show me/display/give me,i have/i've/i've got,because/since,but/however,"
        "very/really"
    ).split(",")
]


class Edits:
    """Each gives the text unchanged if it does not apply."""

    def __init__(self, texts: Sequence[str], draw: random.Random) -> None:
        self.draw, self._editor = draw, Editor(texts, draw)
        self._stop_words = set(nltk_data.stop_words())
        self._counts = Counter(word for text in texts for word in self._content(text.lower()))
        self._words = sorted(self._counts)
        vectors = stslib.load("multi-1").encode(self._words)
        cosines, near = faiss.knn(vectors, vectors, 30, faiss.METRIC_INNER_PRODUCT)
        self._near = {
            word: [self._words[n] for n in row[(own > 0.25) & (own < 0.55)]]
            for word, own, row in zip(self._words, cosines, np.asarray(near), strict=True)
        }
        self._member = member_of(_SETS)

    def replace(self, text: str) -> str:
        """One thing gives way to another."""
        editor = self._editor
        edits = {
            self.other_word: 8,
            editor.antonym: 4,
            editor.name: 2,
            editor.swap_roles: 1,
            self._word_from_elsewhere: 2,
            self._other_letter: 2,
            self._look_alike: 3,
            lambda text: self._member(editor, text): 4,
            lambda text: other_verb(editor, text): 1,
        }
        return self.draw.choices(list(edits), list(edits.values()))[0](text)

    def other_word(self, text: str) -> str:
        return self._with_others(text, 1, 1)

    def refill(self, text: str) -> str:
        """As another row of the same template: several things are others, wherever they stand."""
        count = self.draw.randint(2, max(2, len(set(self._content(text))) // 2))
        return self._with_others(text, count, 0)

    def drop(self, text: str) -> str:
        """It loses a content word, with some of its neighbours."""
        words = text.split()
        places = [n for n, word in enumerate(words) if self._content(word)]
        if len(places) < 3:
            return text
        place = self.draw.choice(places)
        before, after = (self.draw.choice((0, 0, 1, 2, 3)) for _ in "12")
        return " ".join([*words[: max(0, place - before)], *words[place + 1 + after :]])

    def shuffle(self, text: str) -> str:
        """Its own words trade places, as in another puzzle about the same things."""
        for _ in range(self.draw.randint(2, 5)):
            text = self._word_from_elsewhere(text)
        return text

    def drop_sentence(self, text: str) -> str:
        sentences = re.split(r"(?<=[a-z][.?!]) ", text)
        if len(sentences) > 1:
            sentences.pop(self.draw.randrange(len(sentences)))
        return " ".join(sentences)

    def as_statement(self, text: str) -> str:
        """A question's words, stated with an answer, or as a title."""
        found = re.match(
            r"(?i)(wh\w+|how( many| much)?) (is|are|was|were|did|does|do) (.*)\?", text
        )
        answer = f" {self.draw.choice(['is', 'was', 'in'])} {self.draw.choice(self._words)}."
        return found[4] + self.draw.choice(["", answer]) if found else text

    def subject(self, text: str) -> str:
        """Its rarest word, which is likely to be what it is about."""
        return min(self._content(text), key=lambda word: self._counts[word.lower()], default="")

    def long_name(self) -> str:
        """Such as the name of a product or a disease, which outweighs the words around it."""
        return " ".join(self.draw.sample(self._words, self.draw.randint(1, 4)))

    def harmless(self, text: str) -> str:
        edits = {self.typo: 2, self._aside: 3, self._same_sense: 4, self._synonym: 3}
        return self.draw.choices(list(edits), list(edits.values()))[0](text)

    def typo(self, text: str) -> str:
        if not (words := [found for found in _WORD.finditer(text) if len(found[0]) > 3]):
            return text
        at = self.draw.randrange(*self.draw.choice(words).span())
        letter = self.draw.choice(string.ascii_lowercase if text[at].isascii() else text)
        two = text[at : at + 2]
        slip = self.draw.choice([two[1:], two[::-1], two[0] + two, letter + two[1:], letter + two])
        return text[:at] + slip + text[at + 2 :]

    def _aside(self, text: str) -> str:
        if self.draw.random() < 0.5:
            return f"{self.draw.choice(_ASIDES)} {text}"
        return f"{text.rstrip('.?!')} {self.draw.choice(_TAILS)}"

    def _same_sense(self, text: str) -> str:
        found = [
            (at, ways)
            for ways in _SAME_SENSE
            if (at := re.search(rf"(?i)\b({'|'.join(ways)})\b", text))
        ]
        if not found:
            return text
        at, ways = self.draw.choice(found)
        return text[: at.start()] + self.draw.choice(ways) + text[at.end() :]

    def _synonym(self, text: str) -> str:
        found = [(w, others) for w in self._content(text) if (others := _true_synonyms(w))]
        if not found:
            return text
        word, others = self.draw.choice(found)
        return re.sub(rf"\b{word}\b", self.draw.choice(others), text, count=1)

    def _with_others(self, text: str, count: int, times: int) -> str:
        words = sorted(set(self._content(text)))
        for word in self.draw.sample(words, min(count, len(words))):
            synonyms, siblings, _ = related(word.lower())
            kinds = [siblings, self._near.get(word.lower()), [self.draw.choice(self._words)]]
            other = self.draw.choice(self.draw.choice([kind for kind in kinds if kind]))
            if other not in synonyms and other[:4] != word.lower()[:4]:
                other = other.capitalize() if word[0].isupper() else other
                text = re.sub(rf"\b{word}\b", other, text, count=times)
        return text

    def _word_from_elsewhere(self, text: str) -> str:
        words = [found for found in _WORD.finditer(text) if self._content(found[0])]
        if len(words) < 3:
            return text
        old, new = self.draw.sample(words, 2)
        return text[: old.start()] + new[0] + text[old.end() :]

    def _other_letter(self, text: str) -> str:
        """Such as a variable, or the name of a type."""
        letter = self.draw.choice("BCDEFGXYZbcdknxyz")
        return re.sub(r"(?<=\w )[B-HJ-Zb-z](?![\w'.])", letter, text, count=1)

    def _look_alike(self, text: str) -> str:
        """Another word or name, one letter away."""
        words = self._content(text)
        for word in self.draw.sample(words, len(words)):
            stem, synonyms = word.lower().removesuffix("s"), related(word.lower())[0]
            others = {
                each for blank in _blanks(word.lower()) for each in _spelt_like().get(blank, ())
            }
            others = {each for each in others if stem not in each and each not in stem}
            if others := others - set(synonyms):
                other = self.draw.choice(sorted(others))
                return text.replace(word, other.capitalize() if word[0].isupper() else other, 1)
        return text

    def _content(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text) if word.lower() not in self._stop_words]


@cache
def _true_synonyms(word: str) -> list[str]:
    """Those of the word's commonest sense, for which that is the commonest too."""
    return [other for other in related(word)[0] if word in related(other)[0]]


@cache
def _spelt_like() -> dict[str, list[str]]:
    """WordNet's words, by each way of blanking one letter."""
    found: dict[str, list[str]] = {}
    for word in filter(str.isalpha, nltk_data.wordnet().all_lemma_names()):
        for blank in _blanks(word):
            found.setdefault(blank, []).append(word)
    return found


def _blanks(word: str) -> list[str]:
    return [f"{word[:at]}_{word[at + 1 :]}" for at in range(len(word))]
