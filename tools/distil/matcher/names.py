"""Registers of names from Wikipedia, and the same names as another table might write them."""

import bz2
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

import stslib
from stslib.lexicon.wikitext import parse_page
from tools.distil.matcher.joins import NO_MATCH, SIZES, Join
from tools.distil.sources import Sources, sentence_key

_NAME = re.compile(
    r"(?<=[a-z,] )(?:\d{4} )?[A-Z][\w'-]+(?:(?: of| of the| and| de| for)? [A-Z][\w'-]+){1,5}"
)
_YEAR = re.compile(r"\b(1[6-9]|20)\d\d\b")
_JOINS, _MOST_LEFT = 220, 400
_SMALL_JOINS = 900  # in which any candidate is far ahead of the rest, so that this says little
_GRIDS = 11  # two in so many registers
_COMMON = 60  # words of a register that say what kind of thing a name is


def name_joins(sources: Sources, draw: random.Random) -> Iterator[Join]:
    """A register is the names on one topic, so that each has close relatives."""
    titles = _titles(sources)
    found = Counter(name for text in sources.articles for name in _NAME.findall(text))
    pools = [titles, _without_parts([name for name in found if len(name) < 60])]
    vectors = [stslib.load().encode(pool) for pool in pools]
    qualifiers = [each for title in titles for each in re.findall(r" \(.+\)$|, [^,]+$", title)]
    for turn in range(_JOINS + _SMALL_JOINS):
        pool, own = pools[turn % 2], vectors[turn % 2]
        size = SIZES[turn % len(SIZES)] * 3 // 2 if turn < _JOINS else draw.randint(5, 25)
        breadth = draw.choice((1, 3) if turn < _JOINS else (3, 30, 300))
        nearest = np.argsort(-(own @ own[draw.randrange(len(pool))]))[: size * breadth]
        names = _with_series([pool[n] for n in draw.sample(list(nearest), size)], draw)
        is_grid = turn % _GRIDS < 2
        names = _grid(names, draw) if is_grid else names
        right = names[: len(names) * 2 // 3]
        respelling = _Respelling(names, qualifiers, draw, is_grid)
        asked = draw.sample(range(len(names)), min(len(names), draw.choice((30, _MOST_LEFT))))
        left = [respelling.of(names[place]) for place in asked]
        for place, text in zip(asked, left, strict=True):  # either table may have the longer form
            if place < len(right) and draw.random() < 0.3 and text not in right:
                right[place], left[asked.index(place)] = text, right[place]
        places = {sentence_key(name): place for place, name in enumerate(right)}
        answers = (place if place < len(right) else NO_MATCH for place in asked)
        known = [places.get(sentence_key(t), a) for t, a in zip(left, answers, strict=True)]
        yield Join("names", left, right, np.array(known))


def _titles(sources: Sources) -> list[str]:
    (dump,) = sources.folder.glob("wikipedia/*.xml.bz2")
    pages = map(parse_page, bz2.decompress(dump.read_bytes()).decode().split("</page>"))
    links = {sentence_key(link): link for page in pages if page for link in page.links}
    return [link for key, link in links.items() if key]


def _without_parts(names: list[str]) -> list[str]:
    """In running text, a name that is another with a word more is often the same thing."""
    known = set(names)
    parts = ((name, name.partition(" ")[2], name.rpartition(" ")[0]) for name in names)
    return list({sentence_key(n): n for n, *rest in parts if known.isdisjoint(rest)}.values())


def _with_series(names: list[str], draw: random.Random) -> list[str]:
    """Some registers have an entry for each year."""
    share, series = draw.choice((0, 0, 0, 0.1)), defaultdict[str, str](str)
    for name in names:
        if draw.random() < share or _YEAR.search(name):
            form = _YEAR.sub("\0", name) if _YEAR.search(name) else f"\0 {name}"
            first = draw.randrange(1900, 2015)
            for year in range(first, first + draw.randint(1, 12)):
                series[sentence_key(f"{name}{year}")] = form.replace("\0", str(year))
        else:
            series[sentence_key(name)] = name
    listed = list(dict.fromkeys(series.values()))
    return draw.sample(listed, min(len(listed), len(names)))


def _grid(names: list[str], draw: random.Random) -> list[str]:
    """As addresses are: a few parts, each from a short list, so that every part counts."""
    words = sorted({word for name in names for word in name.split() if word.isalpha()})
    lists = [draw.choices(words, k=draw.choice((3, 6, 20))) for _ in range(draw.randint(2, 4))]
    lists.insert(draw.randint(0, len(lists)), draw.choice((words[:40], list(map(str, range(60))))))
    return list(dict.fromkeys(" ".join(map(draw.choice, lists)) for _ in names))


class _Respelling:
    """One table's ways of writing names. Each table has its own favourites."""

    def __init__(
        self, names: list[str], qualifiers: list[str], draw: random.Random, keeps_words: bool
    ) -> None:
        counts = Counter(word for name in names for word in name.split() if word.isalpha())
        self._common = [word for word, count in counts.most_common(_COMMON) if count > 2]
        self._words = list(counts) or ["the"]
        self._habits = [draw.choice(self._common or self._words) for _ in range(3)]
        self._qualifiers, self._draw = qualifiers, draw
        self._edits = [
            *(self._recase, self._mistype, self._inflect, self._reorder, self._shorten),
            *(self._initials, self._qualify, self._add, self._drop, self._replace),
        ]
        self._weights = [draw.random() ** 2 * share for share in (2, 1, 1, 1, 1, 0.5, 3, 3, 3, 3)]
        if keeps_words:
            self._weights[-2:] = 0, 0

    def of(self, name: str) -> str:
        for edit in self._draw.choices(self._edits, self._weights, k=self._draw.choice((1, 1, 2))):
            name = " ".join(edit(name.split())) or name
        return name

    def _place(self, words: list[str]) -> int:
        """Of a word without digits, if there is one. More often than not it is a common one."""
        places = [place for place, word in enumerate(words) if not re.search(r"\d", word)]
        common = [place for place in places if words[place] in self._common]
        return self._draw.choice((self._draw.random() < 0.85 and common) or places or [len(words)])

    def _recase(self, words: list[str]) -> list[str]:
        return list(map(self._draw.choice((str.lower, str.upper, str.title)), words))

    def _mistype(self, words: list[str]) -> list[str]:
        place = self._draw.randrange(len(words))
        word, letter = words[place], self._draw.choice("aeiouhlnrsty")
        if len(word) > 3 and word.isalpha():
            at = self._draw.randrange(1, len(word) - 1)
            slip = self._draw.choice((letter, "", word[at] + letter, word[at] * 2))
            words[place] = word[:at] + slip + word[at + 1 :]
        return words

    def _inflect(self, words: list[str]) -> list[str]:
        return [*words[:-1], words[-1][:-1] if words[-1][-1] == "s" else f"{words[-1]}s"]

    def _reorder(self, words: list[str]) -> list[str]:
        cut = self._draw.randrange(len(words))
        return [word for word in (*words[cut:], *words[:cut]) if word not in ("of", "the")]

    def _shorten(self, words: list[str]) -> list[str]:
        if (place := self._place(words)) < len(words) > 1:
            word = words[place]
            short = word[:1], word[:2], word[:4], word[:3] + word[3:][-1:]
            words[place] = f"{self._draw.choice(short)}."
        return words

    def _initials(self, words: list[str]) -> list[str]:
        start = self._draw.randrange(max(1, len(words) - 2))
        run = words[start : start + self._draw.randint(2, 4)]
        if len(words) < 3 or not all(word.isalpha() for word in run):
            return words
        letters = "".join(word[0] for word in run if word[0].isupper())
        return [*words[:start], letters, *words[start + len(run) :]]

    def _qualify(self, words: list[str]) -> list[str]:
        name = re.sub(r" \(.+\)$|, [^,\d]+$", "", " ".join(words))
        is_added = name.count(" ") + 1 == len(words) or self._draw.random() < 0.3
        return (name + self._draw.choice(self._qualifiers) * is_added).split()

    def _add(self, words: list[str]) -> list[str]:
        word = self._draw.choice(self._draw.choice((self._habits, self._habits, self._words)))
        words.insert(self._draw.randint(0, len(words)), word)
        return words

    def _drop(self, words: list[str]) -> list[str]:
        place = self._place(words)
        return [*words[:place], *words[place + 1 :]] if len(words) > 2 else words

    def _replace(self, words: list[str]) -> list[str]:
        """A thing is renamed, as from Oval to Stadium. What is its own stays."""
        places = [place for place, word in enumerate(words) if word in self._common]
        if places and len(places) < len(words):
            others = self._draw.choice((self._common, self._words))
            words[self._draw.choice(places)] = self._draw.choice(others)
        return words
