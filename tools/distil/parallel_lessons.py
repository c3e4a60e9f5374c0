"""The pairs that accurate-multi's head learns from. accurate-3 labels a pair in English, and the
parallel text carries that label into the other languages."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

import stslib
from stslib.text import negation
from stslib.text.pairs import as_texts
from tools.distil.manufacture import Editor, perturbed
from tools.distil.multi_lessons import neighbours_among, one_side_translated, translated
from tools.distil.sources import COLUMNS, Sources

UNSEEN = ("flores", "tico19", "libreoffice")  # sources that only choose settings, and measure
_TRANSLATION, _NEGATED, _RENUMBERED = 4.9, 2.4, 2.8  # labels
_LONGEST = 220  # characters of an English sentence
_GOLD_LANGUAGES = 3  # for each pair
_STOPS = ".?!。？！।؟"


@dataclass
class ParallelLessons:
    sources: Sources
    parallel: pd.DataFrame  # with english, text, language and source
    size: int  # about so many pairs of neighbours. The other kinds follow it

    def kinds(self) -> dict[str, pd.DataFrame]:
        near = translated(self._neighbours, self._versions, 1)
        met = self._versions[self._versions["text"].isin(near["sentence1"])]
        edits = self._labelled(self._english_edits(met))
        twins = met.assign(sentence1=met["english"], sentence2=met["text"], label=_TRANSLATION)
        return {
            "near": pd.concat([near, self._neighbours[::3]]),
            "edited": pd.concat([one_side_translated(edits, met, 1), edits[::4]]),
            "translation": pd.concat([twins, self._unpunctuated(twins)]),
            "faulty": self._faulty(met),
        }

    def gold(self) -> pd.DataFrame:
        gold = self.sources.gold
        return pd.concat([gold, translated(gold, self.sources.translated_gold, _GOLD_LANGUAGES)])

    def english(self) -> pd.DataFrame:
        """Real pairs, in more domains than the parallel text has."""
        count = self.size // 3 // len(self.sources.pairs)
        pairs = pd.concat(
            each.sample(count, random_state=0) for each in self.sources.pairs.values()
        )
        return self._labelled(pairs[COLUMNS[:2]].to_numpy().tolist())

    @cached_property
    def _versions(self) -> pd.DataFrame:
        return self.parallel[self.parallel["english"].str.len() <= _LONGEST]

    @cached_property
    def _neighbours(self) -> pd.DataFrame:
        """Each source has a share that grows more slowly than its size, so that news counts too."""
        groups = [some for _, some in self._versions.groupby(["language", "source"])]
        shares = np.array([len(some) for some in groups]) ** 0.3
        pairs: list[tuple[str, str]] = []
        for some, count in zip(groups, self.size * shares / shares.sum(), strict=True):
            texts = some["english"].unique()
            pairs += neighbours_among(texts, stslib.load().encode(texts), int(count), len(pairs))
        return self._labelled(pairs)

    def _english_edits(self, met: pd.DataFrame) -> list[tuple[str, str]]:
        texts = list(met["english"].unique())
        editor = Editor(texts, random.Random(0))
        is_negated = negation.is_plainly_negated(as_texts(texts), "en")
        negated = [text for n, text in enumerate(texts) if is_negated[n] or n % 12 == 0]
        edits = perturbed([(text, text) for text in texts], self.size // 3, seed=0)
        return [(a, b) for a, b in [*edits, *((t, editor.negate(t)) for t in negated)] if a != b]

    def _faulty(self, met: pd.DataFrame) -> pd.DataFrame:
        """One side loses or gains a clause, loses its negation, or has another number."""
        draw, rows = random.Random(0), []
        for language, some in met.groupby("language"):
            pairs = some[["english", "text"]].to_numpy().tolist()
            is_negated = negation.is_plainly_negated(as_texts(some["text"]), str(language))
            for (english, text), has_negation in zip(pairs, is_negated, strict=True):
                side = draw.randrange(2)
                whole, twin = (english, text) if side else (text, english)
                shortened, share = _shortened(whole, draw)
                longer = f"{whole} {draw.choice(pairs)[1 - side]}"
                faults = [(twin, shortened, 0.6 + 3.6 * share)] * (share < 0.85)
                faults += [(twin, longer, 0.8 + 3.4 * len(whole) / len(longer))] * (
                    draw.random() < 0.15
                )
                if has_negation and (affirmed := _affirmed(text, str(language))) != text:
                    faults.append((english, affirmed, _NEGATED))
                other = re.sub(
                    r"\d+", lambda n: str(int(n[0]) + draw.randint(1, 9)), whole, count=1
                )
                faults += [(twin, other, _RENUMBERED + min(len(english) / 300, 0.7))] * (
                    other != whole
                )
                rows += faults
                # The same fault within one language.
                rows += [
                    (whole, b, label)
                    for a, b, label in faults[:1]
                    if a == twin and draw.random() < 0.2
                ]
        return pd.DataFrame(rows, columns=COLUMNS).query("sentence2.str.strip() != ''")

    @staticmethod
    def _unpunctuated(twins: pd.DataFrame) -> pd.DataFrame:
        """Or it would learn that a missing full stop is all there is to a truncation."""
        some = twins.sample(frac=0.15, random_state=0)
        return some.assign(sentence2=some["sentence2"].str.rstrip(_STOPS)).query("sentence2 != ''")

    @staticmethod
    def _labelled(pairs: list[tuple[str, str]]) -> pd.DataFrame:
        table = pd.DataFrame(pairs, columns=COLUMNS[:2]).drop_duplicates(ignore_index=True)

        def scored(half: pd.DataFrame) -> np.ndarray:
            return stslib.load("accurate-3").score(half["sentence1"], half["sentence2"])

        with ThreadPoolExecutor(2) as pool:
            halves = table[: len(table) // 2], table[len(table) // 2 :]
            return table.assign(label=np.concatenate(list(pool.map(scored, halves)))).dropna()


def _shortened(text: str, draw: random.Random) -> tuple[str, float]:
    """Without its end, or now and then another stretch; and the share that is left."""
    parts, space = (text.split(), " ") if text.count(" ") > 1 else (list(text), "")
    kept = max(1, int(len(parts) * draw.uniform(0.3, 0.85)))
    before = kept if draw.random() < 0.75 else draw.randrange(kept)
    left = space.join([*parts[:before], *parts[len(parts) - kept + before :]])
    stop = text[-1] if text[-1] in _STOPS and left[-1] not in _STOPS and draw.random() < 0.4 else ""
    return left + stop, len(left) / len(text)


def _affirmed(text: str, language: str) -> str:
    """Where a negation is a word of its own, the sentence stands without it."""
    words = text.split()
    is_negation = negation.is_negated(as_texts(words), [language])
    is_alone = language not in ("ja", "zh", "ko", "tr") and is_negation.sum() <= 1 + (
        language == "fr"
    )
    if language == "zh":
        return re.sub("[不没沒]", "", text, count=1)
    return " ".join(np.array(words)[~is_negation]) if is_alone else text
