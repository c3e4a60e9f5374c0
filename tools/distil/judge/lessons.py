"""The pairs that the judge learns from.

Each has a and b, and `in_a` and `in_b`: the chance that the side says something that the other
lacks. Where it is not known which side does, both are NaN, and the texts differ.
"""

import random
import zlib
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from tools.distil.judge.edits import Edits
from tools.distil.judge.neighbours import labelled_neighbours
from tools.distil.sources import Sources
from tools.distil.teachers import Pair

Lesson = tuple[str, str, float, float]

_COLUMNS = ["a", "b", "in_a", "in_b"]
_PARAPHRASES = "tatoeba_paraphrases sgdx_descriptions stackexchange_rewrites onestop_news".split()
_MOST = 6_000  # pairs of one set
_EDITED, _EDITED_IN_A_LANGUAGE = 40_000, 1_500  # texts


def english_lessons(sources: Sources) -> pd.DataFrame:
    draw, same = random.Random(0), _paraphrases(sources)
    domains = (texts for name, texts in sources.sentences.items() if name != "medquad")
    texts = [text for texts in domains for text in draw.sample(texts, min(4_000, len(texts)))]
    edits = Edits(texts, draw)
    made = [
        *((a, b, 0.0, 0.0) for a, b in same),
        *_labelled(sources),
        *_about_one_thing(same, texts, edits),
        *_edited([(text, text) for text in draw.sample(texts, _EDITED)], edits),
        *_edited(draw.sample(same, _EDITED // 4), edits),
        *_edited(list(_joined(same, _EDITED // 5, draw)), edits),
        *_edited(list(_joined([(text, text) for text in texts], _EDITED // 4, draw)), edits),
    ]
    return pd.concat([pd.DataFrame(made, columns=_COLUMNS), labelled_neighbours(sources)])


def translated_lessons(sources: Sources) -> pd.DataFrame:
    """Within each language, and against English."""
    draw, made = random.Random(1), list[Lesson]()
    for _, rows in sources.translations("train").groupby("language"):
        pairs = list(zip(rows["text"], rows["english"], strict=True))
        some = draw.sample(pairs, _EDITED_IN_A_LANGUAGE)
        made += _edited([(a, a) for a, _ in some], Edits([a for a, _ in pairs[::4]], draw))
        made += _edited(some, Edits([b for _, b in pairs[::8]], draw))
        variants = rows.drop_duplicates("text").groupby("english")["text"].agg(list)
        same = [(texts[0], texts[1], 0.0, 0.0) for texts in variants if len(texts) > 1]
        made += same[:_EDITED_IN_A_LANGUAGE]
    return pd.DataFrame(made, columns=_COLUMNS)


def _paraphrases(sources: Sources) -> list[Pair]:
    """Without the half of each set that benchmarks/leaks.py reports on."""
    found: list[Pair] = []
    for name in _PARAPHRASES:
        pairs = sources.pairs[name].sample(frac=1, random_state=0)
        pairs = pairs[[zlib.crc32(text.encode()) % 2 == 1 for text in pairs["sentence1"]]]
        found += zip(pairs["sentence1"][:_MOST], pairs["sentence2"], strict=False)
    gold = sources.gold[sources.gold["label"] >= 4.2]
    return [*found, *zip(gold["sentence1"], gold["sentence2"], strict=True)]


def _labelled(sources: Sources) -> Iterator[Lesson]:
    """From the sets whose labels people gave."""
    for a, b, label in sources.gold.itertuples(index=False):
        if 2 <= label <= 3.2:
            yield a, b, np.nan, np.nan
    for a, b, label in sources.pairs["paws_wiki"][:_MOST].itertuples(index=False):
        yield (a, b, 0, 0) if label else (a, b, np.nan, np.nan)
    for name in ("snli", "snli_counterfactual", "wiki_nli"):
        for a, b, label in sources.pairs[name].itertuples(index=False):
            if label == 0:
                yield a, b, np.nan, np.nan


def _about_one_thing(same: list[Pair], texts: list[str], edits: Edits) -> Iterator[Lesson]:
    """Short texts with one long name put in. They say the same of it, or other things."""
    draw = edits.draw
    short = [text for text in texts if len(text.split()) <= 8 and edits.subject(text)]
    questions = [text for text in short if text.endswith("?")]
    for _ in range(_EDITED // 2):
        name, pool = edits.long_name(), draw.choice([short, questions, questions])
        one, other = (t.replace(edits.subject(t), name) for t in draw.sample(pool, 2))
        yield one, other, 1, 1
    for a, b in same:
        if len(a.split()) <= 12 and (subject := edits.subject(a)) and subject in b:
            name = edits.long_name()
            yield a.replace(subject, name), b.replace(subject, name), 0, 0


def _joined(pairs: list[Pair], count: int, draw: random.Random) -> Iterator[Pair]:
    """Texts of several sentences."""
    for _ in range(count):
        a, b = zip(*draw.sample(pairs, draw.randint(2, 5)), strict=True)
        yield " ".join(a), " ".join(b)


def _edited(pairs: list[Pair], edits: Edits) -> Iterator[Lesson]:
    """From pairs that say the same: each with B changed harmlessly, and as a near miss."""
    draw = edits.draw
    misses: list[tuple[Callable[[str], str], float, float]] = [
        *[(edits.replace, 1, 1)] * 8,
        *[(edits.refill, 1, 1)] * 3,
        *[(edits.drop, 1, 0)] * 3,
        *[(edits.drop_sentence, 1, 0)] * 3,
        (edits.shuffle, 1, 1),
        (edits.negate, np.nan, np.nan),
        *[(edits.as_statement, 1, 0.5)] * 2,
    ]
    for a, b in pairs:
        yield a, edits.harmless(b), 0, 0
        for _ in range(draw.choice((0, 0, 0, 1, 2))):  # so that noise is no sign of a copy
            b = edits.harmless(b)
        yield a, b, 0, 0
        for miss, in_a, in_b in draw.sample(misses, 2):
            if (changed := miss(b)).lower() != b.lower():
                yield a, changed, in_a, in_b
