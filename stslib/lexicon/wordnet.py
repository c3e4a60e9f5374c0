"""Reads WordNet 3.0's database files, and compiles its words and morphology into arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stslib._store import Arrays
from stslib.text import nltk_data
from stslib.text.arrays import Ragged, encoded, ragged

_FILES = ("noun", "verb", "adj", "adv")
_PART_OF_LETTER = {"n": 0, "v": 1, "a": 2, "s": 2, "r": 3}
# An inflected ending, and what the lemma has in its place.
_ENDINGS = (
    "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "er: est: er:e est:e",
    "",
)
_RULES = [[rule.split(":") for rule in rules.split()] for rules in _ENDINGS]


class Pointer(NamedTuple):
    symbol: str
    target: int
    lemmas: tuple[int, int]  # counted from 1; zeros if it joins whole synsets


class Synset(NamedTuple):
    part: int
    offset: int
    name: str
    lemmas: list[str]
    pointers: list[Pointer]

    def related(self, *symbols: str) -> list[int]:
        return [pointer.target for pointer in self.pointers if pointer.symbol in symbols]


@dataclass
class WordNet:
    synsets: list[Synset]
    senses: list[dict[str, list[int]]]  # by part of speech, then by lemma
    exceptions: list[dict[str, list[str]]]
    words: list[str]

    def base_forms(self, form: str, part: int) -> list[str]:
        """What WordNet's morphy gives."""
        bases = self.exceptions[part].get(form) or [
            form.removesuffix(ending) + base
            for ending, base in _RULES[part]
            if form.endswith(ending)
        ]
        return [base for base in (form, *bases) if base in self.senses[part]]

    def word_senses(self) -> Ragged:
        """Each word's synsets, those of its base forms included."""
        return ragged(
            sorted(
                {
                    synset
                    for part, senses in enumerate(self.senses)
                    for base in self.base_forms(word, part)
                    for synset in senses[base]
                }
            )
            for word in self.words
        )


def read_wordnet() -> WordNet:
    folder = nltk_data.locate("corpora/wordnet")
    records = [(p, row) for p, name in enumerate(_FILES) for row in _rows(folder / f"data.{name}")]
    numbers = {(part, row[0]): number for number, (part, row) in enumerate(records)}
    senses = [
        {
            row[0]: [numbers[part, offset] for offset in row[-int(row[2]) :]]
            for row in _rows(folder / f"index.{name}")
        }
        for part, name in enumerate(_FILES)
    ]
    synsets = []
    for number, (part, row) in enumerate(records):
        end = 4 + 2 * int(row[3], 16)
        lemmas = [lemma.partition("(")[0].lower() for lemma in row[4:end:2]]
        fields = [row[at : at + 4] for at in range(end + 1, end + 1 + 4 * int(row[end]), 4)]
        pointers = [
            Pointer(symbol, numbers[_PART_OF_LETTER[letter], offset], divmod(int(ends, 16), 256))
            for symbol, offset, letter, ends in fields
        ]
        name = f"{lemmas[0]}.{row[2]}.{senses[part][lemmas[0]].index(number) + 1:02}"
        synsets.append(Synset(part, int(row[0]), name, lemmas, pointers))
    exceptions = [{row[0]: row[1:] for row in _rows(folder / f"{name}.exc")} for name in _FILES]
    words = sorted({lemma for part in senses for lemma in part if "_" not in lemma})
    return WordNet(synsets, senses, exceptions, words)


def compile_morphology(wordnet: WordNet) -> Arrays:
    """Runs the rules backwards to list every form that has a lemma. The shortest lemma wins."""
    forms = {form for exceptions in wordnet.exceptions for form in exceptions}
    for senses, rules in zip(wordnet.senses, _RULES, strict=True):
        for ending, base in rules:
            forms.update(w.removesuffix(base) + ending for w in senses if w.endswith(base))
    # The tokeniser splits at these marks, so such forms are never looked up.
    inflected = sorted(form for form in forms - set(wordnet.words) if not set(form) & set("_-"))
    words = wordnet.words + inflected
    rows = {word: row for row, word in enumerate(wordnet.words)}
    lemmas = [
        [
            rows.get(min(wordnet.base_forms(word, part), key=len, default=""), -1)
            for part in range(4)
        ]
        for word in words
    ]
    return {
        **encoded(words).stored("words"),
        **encoded(nltk_data.stop_words()).stored("stop_words"),
        "lemmas": np.asfortranarray(lemmas, np.int32),
    }


def _rows(path: Path) -> Iterator[list[str]]:
    """Each line's fields, without the licence header and the glosses."""
    with path.open(encoding="utf-8") as lines:
        yield from (line.partition("|")[0].split() for line in lines if not line.startswith(" "))
