"""Pairs with weaker labels, which teach the judge what the labelled ones are too few for.

Each has sentence1, sentence2 and `same`, which is 1 or 0. None is made from a corpus that
open/judged has, so those can be left out whole.
"""

import random
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator

import pandas as pd

from tools.distil.judge.edits import Edits
from tools.distil.sources import Sources

Pair = tuple[str, str]
Lesson = tuple[str, str, float]

_COLUMNS = ["sentence1", "sentence2", "same"]
_PARAPHRASES = "tatoeba_paraphrases sgdx_descriptions stackexchange_rewrites onestop_news".split()
_DOMAINS = "everyday encyclopaedia world_news onestop_news benchmark".split()
_MOST = 6_000  # pairs of one set, or texts of one domain
_EDITED, _EDITED_IN_A_LANGUAGE = 20_000, 1_000  # texts


def english_lessons(sources: Sources) -> pd.DataFrame:
    draw, same = random.Random(0), _paraphrases(sources)
    domains = [*map(sources.sentences.get, _DOMAINS), [text for _, text in same]]
    texts = [text for some in domains if some for text in draw.sample(some, min(_MOST, len(some)))]
    edits = Edits(texts, draw)
    made = [
        *((a, b, 1.0) for a, b in same),
        *_labelled(sources),
        *_about_one_thing(same, texts, edits),
        *_edited([(text, text) for text in draw.sample(texts, _EDITED)], edits),
        *_edited(draw.sample(same, _EDITED // 4), edits),
        *_edited(list(_joined(same, _EDITED // 5, draw)), edits),
        *_edited(list(_joined([(text, text) for text in texts], _EDITED // 5, draw)), edits),
        *((*draw.sample(texts, 2), 0.0) for _ in range(_EDITED // 4)),
    ]
    return pd.DataFrame(made, columns=_COLUMNS)


def translated_lessons(sources: Sources) -> pd.DataFrame:
    """Within each language, and against English."""
    draw, made = random.Random(1), list[Lesson]()
    for _, rows in sources.translations("train").groupby("language"):
        pairs = list(zip(rows["text"], rows["english"], strict=True))
        some = draw.sample(pairs, _EDITED_IN_A_LANGUAGE)
        made += _edited([(a, a) for a, _ in some], Edits([a for a, _ in pairs[::4]], draw))
        made += _edited(some, Edits([b for _, b in pairs[::8]], draw))
        variants = rows.drop_duplicates("text").groupby("english")["text"].agg(list)
        same = [(texts[0], texts[1], 1.0) for texts in variants if len(texts) > 1]
        made += same[:_EDITED_IN_A_LANGUAGE]
    return pd.DataFrame(made, columns=_COLUMNS)


def typo_lessons(sources: Sources) -> pd.DataFrame:
    """Copies with a slip that makes no usual word. The rule for typos misses some of them."""
    draw, words = random.Random(2), re.compile(r"\w+").findall
    domains = [sources.sentences[name] for name in _DOMAINS]
    texts = [text for some in domains for text in draw.sample(some, min(_MOST, len(some)))]
    uses, edits, made = Counter(words(" ".join(texts).lower())), Edits(texts[::20], draw), []
    for text in texts * 2:
        new = set(words((slipped := edits.typo(text)).lower())) - set(words(text.lower()))
        if all(uses[word] < 2 for word in new):
            made.append((text, slipped, 1.0))
    return pd.DataFrame(made, columns=_COLUMNS)


def rewordings(sources: Sources, name: str) -> list[Pair]:
    """Without the half of the set that benchmarks/leaks.py reports on."""
    pairs = sources.pairs[name].sample(frac=1, random_state=0)
    pairs = pairs[[zlib.crc32(text.encode()) % 2 == 1 for text in pairs["sentence1"]]]
    return list(zip(pairs["sentence1"][:_MOST], pairs["sentence2"], strict=False))


def _paraphrases(sources: Sources) -> list[Pair]:
    gold = sources.gold[sources.gold["label"] >= 4.2]
    found = (pair for name in _PARAPHRASES for pair in rewordings(sources, name))
    return [*found, *zip(gold["sentence1"], gold["sentence2"], strict=True)]


def _labelled(sources: Sources) -> Iterator[Lesson]:
    """From the sets whose labels people gave."""
    for a, b, label in sources.gold.itertuples(index=False):
        if 2 <= label <= 3.2:
            yield a, b, 0
    yield from sources.pairs["paws_wiki"][:_MOST].itertuples(index=False)
    for name in ("snli", "snli_counterfactual", "wiki_nli"):
        for a, b, label in sources.pairs[name].itertuples(index=False):
            if label == 0:
                yield a, b, 0


def _about_one_thing(same: list[Pair], texts: list[str], edits: Edits) -> Iterator[Lesson]:
    """Short texts with one long name put in. They say the same of it, or other things."""
    draw = edits.draw
    short = [text for text in texts if len(text.split()) <= 8 and edits.subject(text)]
    questions = [text for text in short if text.endswith("?")]
    for _ in range(_EDITED // 2):
        name, pool = edits.long_name(), draw.choice([short, questions, questions])
        one, other = (t.replace(edits.subject(t), name) for t in draw.sample(pool, 2))
        yield one, other, 0
    for a, b in same:
        if len(a.split()) <= 12 and (subject := edits.subject(a)) and subject in b:
            name = edits.long_name()
            yield a.replace(subject, name), b.replace(subject, name), 1


def _joined(pairs: list[Pair], count: int, draw: random.Random) -> Iterator[Pair]:
    """Texts of several sentences."""
    for _ in range(count):
        a, b = zip(*draw.sample(pairs, draw.randint(2, 5)), strict=True)
        yield " ".join(a), " ".join(b)


def _edited(pairs: list[Pair], edits: Edits) -> Iterator[Lesson]:
    """From pairs that say the same: each with B changed harmlessly, and as a near miss."""
    draw = edits.draw
    misses: list[Callable[[str], str]] = [
        *[edits.replace] * 10,
        *[edits.refill, edits.drop, edits.drop_sentence] * 3,
        *[edits.shuffle, edits.as_statement] * 2,
    ]
    for a, b in pairs:
        yield a, edits.harmless(b), 1
        for _ in range(draw.choice((0, 0, 0, 1, 2))):  # so that noise is no sign of a copy
            b = edits.harmless(b)
        yield a, b, 1
        for miss in draw.sample(misses, 2):
            if (changed := miss(b)).lower() != b.lower():
                yield a, changed, 0
