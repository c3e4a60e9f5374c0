"""Pairs of tables to learn from, made from open sets. Some left rows have no match."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import stslib
from tools.distil.sources import INTENTS, Sources

NO_MATCH = -1
SIZES = (3, 10, 30, 100, 300, 300, 1_000, 1_000, 3_000)  # of a right table
_REWORDED = (
    "stackexchange_rewrites disfl_qa tatoeba_paraphrases sgdx_descriptions onestop_news "
    "medical_rqe products_magellan products_wdc"
).split()
_JOINS, _MOST_LEFT = 18, 400  # from one set, and rows in each
_IN_PARAGRAPHS = ("onestop_news", "sgdx_descriptions", "tatoeba_paraphrases")
_LOOK_ALIKES = ("wiki_nli", "snli", "medical_rqe", "products_magellan")
_SAME, _ALIKE = 3.6, (0.6, 2.6)  # labels of the STS Benchmark


class Join(NamedTuple):
    kind: str
    left: list[str]
    right: list[str]
    answers: np.ndarray  # by left row: its place in `right`, or NO_MATCH


def sentence_joins(sources: Sources, draw: random.Random) -> Iterator[Join]:
    things = {name: _linked(sources.pairs[name].query("label == 1")) for name in _REWORDED}
    things["benchmark"] = _linked(sources.gold.query(f"label >= {_SAME}"))
    for name in INTENTS:
        things[name] = list(sources.intents(name, "train").groupby("group")["text"].agg(list))
    for name, each in things.items():
        yield from _joins(name, each, draw, _JOINS // 2)
    for name in _IN_PARAGRAPHS:
        yield from _joins(
            f"{name} in paragraphs", _paragraphs(things[name], draw), draw, _JOINS // 3
        )
    yield from _unrelated(list(sources.sentences.values()), draw)
    graded = sources.gold.query(f"label >= {_SAME} or {_ALIKE[0]} <= label <= {_ALIKE[1]}")
    labelled = {name: sources.pairs[name] for name in _LOOK_ALIKES}
    for name, pairs in (
        labelled | {"benchmark": graded.assign(label=graded["label"] // _SAME)}
    ).items():
        yield from _with_look_alikes(f"{name} alike", pairs, draw)


def translated_joins(sources: Sources, draw: random.Random) -> Iterator[Join]:
    for language, rows in sources.translations("train").groupby("language"):
        rows = rows.drop_duplicates("english").sample(6_000, random_state=0)
        things = rows[["english", "text"]].to_numpy().tolist()
        yield from _joins(f"en-{language}", things, draw, _JOINS // 3)


def _linked(pairs: pd.DataFrame) -> list[list[str]]:
    """The sets of texts that say one thing."""
    numbers, texts = pd.factorize(pd.concat([pairs["sentence1"], pairs["sentence2"]]))
    links = coo_array((np.ones(len(pairs)), tuple(numbers.reshape(2, -1))), (len(texts),) * 2)
    sets = pd.Series(texts).groupby(connected_components(links)[1]).agg(list)
    return [each for each in sets if 2 <= len(each) <= 30]


def _paragraphs(things: list[list[str]], draw: random.Random) -> list[list[str]]:
    """Each wording has most of the same things to say."""
    drawn = (draw.sample(things, draw.choice((3, 8, 25))) for _ in range(700))
    return [
        [" ".join(texts[side] for texts in some if draw.random() < 0.8) or "-" for side in range(2)]
        for some in drawn
    ]


def _unrelated(domains: list[list[str]], draw: random.Random) -> Iterator[Join]:
    """Tables from two domains, in which nothing matches."""
    for turn in range(2 * _JOINS):
        ours, theirs = draw.sample(domains, 2)
        left, right = (
            draw.sample(ours, _MOST_LEFT),
            draw.sample(theirs, SIZES[turn % len(SIZES)] // 2 + 1),
        )
        yield Join("unrelated", left, right, np.full(len(left), NO_MATCH))


def _with_look_alikes(kind: str, pairs: pd.DataFrame, draw: random.Random) -> Iterator[Join]:
    """A left row without a match was written about a right row, but says something else."""
    for turn in range(_JOINS):
        size = SIZES[turn % len(SIZES)]
        drawn = pairs.groupby(pairs["label"] == 1).sample(
            size, replace=True, random_state=draw.randrange(1 << 30)
        )
        drawn = drawn.sample(frac=1, random_state=0).drop_duplicates("sentence1")
        places, right = pd.factorize(drawn["sentence2"])
        answers = np.where(drawn["label"] == 1, places, NO_MATCH)[:_MOST_LEFT]
        yield Join(kind, list(drawn["sentence1"][:_MOST_LEFT]), list(right), answers)


def _joins(kind: str, things: list[list[str]], draw: random.Random, count: int) -> Iterator[Join]:
    """Most of the rows without a match are about whatever is nearest to a right row."""
    vectors = stslib.load().encode([texts[0] for texts in things])
    for turn in range(count):
        order = np.array(draw.sample(range(len(things)), len(things)))
        size = min(SIZES[turn % len(SIZES)], len(things) // 2)
        listed, absent = order[:size], order[size:]
        wordings = {thing: draw.sample(things[thing], len(things[thing])) for thing in listed}
        left = []
        for place in draw.choices(range(size), k=min(_MOST_LEFT, 4 * size)):
            lot, thing = draw.random(), listed[place]
            if lot < 0.55:
                left.append((draw.choice(wordings[thing][1:]), place))
                continue
            some = absent[: 4_000 if lot < 0.9 else 1]
            nearest = some[np.argmax(vectors[some] @ vectors[thing])]
            left.append((draw.choice(things[nearest]), NO_MATCH))
            absent = np.roll(absent, 1)
        texts, answers = zip(*dict(left).items(), strict=True)
        yield Join(kind, list(texts), [wordings[thing][0] for thing in listed], np.array(answers))
