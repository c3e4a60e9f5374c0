"""The text that the default model learns from, and the text that it must never see."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from benchmarks.overlap import pair_key, sentence_key
from stslib.models.labelled import Labelled, read_labelled
from tools.distil import manufacture, teachers
from tools.distil.manufacture import Pair

_HELD_OUT = (
    "stsb/stsb-en-test.csv",
    "stsb/stsb-en-dev.csv",
    "sts2012/test",
    "mrpc/msr-para-test.tsv",
)
# The STS Benchmark's train split is in order of genre.
_DOMAINS = {"captions": range(2000), "forum": range(2000, 2450), "news": range(2450, 5749)}
_SENTENCE = re.compile(r"(?<=[.!?] )[A-Z][^.!?\n()]{20,110}[a-z][.!?](?= [A-Z]|\n)")
# Short, plain clauses, as in subtitles and questions. The training pairs have almost none.
_TALK = re.compile(
    r"(?:\b(?:[Yy]ou|[Ww]e|It|[Tt]here|This|That|What|How|Why)|(?<![a-z] )\bI)(?:'[a-z]+)?"
    r" (?:[a-z']+ ){1,8}[a-z]+(?=[.,;!?])"
)
_ENCYCLOPAEDIA_SENTENCES = 40_000
_LABELLED = 40_000  # accuracy on the dev split levels off from about 20,000
_CONTRASTS = 400


@dataclass
class Material:
    """Reads the public data folder: stsb/, sts2012/, mrpc/ and wikipedia/schools-2007/."""

    folder: Path

    def read(self, name: str) -> Labelled:
        return read_labelled([str(self.folder / name)])

    @cached_property
    def held_out(self) -> list[Pair]:
        return [pair for name in _HELD_OUT for pair in self.read(name).pairs]

    @cached_property
    def gold(self) -> Labelled:
        """The STS Benchmark's train split by domain, less the pairs that its dev or test has."""
        train = self.read("stsb/stsb-en-train.csv")
        domains = [name for name, rows in _DOMAINS.items() for _ in rows]
        repeated = {pair_key(*pair) for name in _HELD_OUT[:2] for pair in self.read(name).pairs}
        by_domain = Labelled(train.a, train.b, train.labels, np.array(domains))
        return by_domain.take(np.array([pair_key(*pair) not in repeated for pair in train.pairs]))

    @cached_property
    def natural_pairs(self) -> dict[str, list[Pair]]:
        """Real pairs by domain, with no held-out sentence on either side."""
        found = {name: self.gold.take(self.gold.datasets == name).pairs for name in _DOMAINS}
        found["news"] += self.read("mrpc/msr-para-train.tsv").pairs
        return {
            name: [(a.strip(), b.strip()) for a, b in pairs if self._is_free(a, b)]
            for name, pairs in found.items()
        }

    @cached_property
    def articles(self) -> list[str]:
        parts = sorted((self.folder / "wikipedia" / "schools-2007").glob("*.parquet"))
        return [text for part in parts for text in pq.read_table(part)["text"].to_pylist()]

    @cached_property
    def sentences(self) -> dict[str, list[str]]:
        """The sentences to distil over, by domain."""
        found = {
            name: sorted({text for pair in pairs for text in pair})
            for name, pairs in self.natural_pairs.items()
        }
        texts = (re.sub(r"\s+", " ", text) for text in self.articles)
        short = sorted({found for text in texts for found in _SENTENCE.findall(text)})
        random.Random(0).shuffle(short)
        found["encyclopaedia"] = list(filter(self._is_free, short))[:_ENCYCLOPAEDIA_SENTENCES]
        spoken = (
            clause
            for text in [*found["forum"], *found["news"], *self.articles]
            for clause in _TALK.findall(text)
        )
        found["talk"] = sorted(
            filter(self._is_free, {f"{clause[0].upper()}{clause[1:]}." for clause in spoken})
        )
        return found

    @cached_property
    def manufactured(self) -> Labelled:
        """Model-labelled pairs, with their domain as the data set."""
        made = [(pair, name) for name, pairs in self._unlabelled().items() for pair in pairs]
        random.Random(0).shuffle(made)
        made = made[:_LABELLED] + [(pair, "talk") for pair in self._talk_pairs()]
        pairs, domains = zip(*made, strict=True)
        return _labelled(pairs, teachers.label(pairs), domains)

    @cached_property
    def contrasts(self) -> Labelled:
        """Rule-labelled pairs."""
        made = manufacture.contrasts(self.sentences["encyclopaedia"], _CONTRASTS)
        free = [pair for pair in made if self._is_free(*pair)]
        return _labelled(free, [made[pair] for pair in free], ["encyclopaedia"] * len(free))

    def _talk_pairs(self) -> list[Pair]:
        texts = self.sentences["talk"]
        vectors = teachers.embed(teachers.SENTENCE_TEACHER, texts)
        close = manufacture.neighbours(texts, vectors, 6_000, farthest=20, seed=0)
        edited = manufacture.perturbed([(text, text) for text in texts], 2_000, seed=1)
        return list(
            {pair_key(*pair): pair for pair in close + edited if self._is_free(*pair)}.values()
        )

    def _unlabelled(self) -> dict[str, list[Pair]]:
        """By domain. No pair mixes domains, so that one can be left out."""
        counts = {  # nearest neighbours, edited real pairs, edited copies
            "captions": (14_000, 7_000, 4_000),
            "forum": (2_000, 1_500, 1_500),
            "news": (9_000, 6_000, 4_000),
            "encyclopaedia": (14_000, 3_000, 6_000),
        }
        made = {}
        for name, (near, edited, copied) in counts.items():
            texts = self.sentences[name]
            vectors = teachers.embed(teachers.SENTENCE_TEACHER, texts)
            close = manufacture.neighbours(texts, vectors, near, farthest=40, seed=0)
            real = self.natural_pairs.get(name, close)
            copies = [(text, text) for text in texts if len(text) < 110]
            pairs = [
                *(real if name == "news" else []),
                *close,
                *manufacture.perturbed([p for p in real if len(p[0]) < 130], edited, seed=1),
                *manufacture.perturbed(copies, copied, seed=2),
            ]
            taken = {pair_key(*pair) for pair in self.gold.pairs}
            distinct = {pair_key(*pair): pair for pair in pairs if self._is_free(*pair)}
            made[name] = [pair for key, pair in distinct.items() if key not in taken]
        return made

    @cached_property
    def _held_out_sentences(self) -> set[str]:
        return {sentence_key(text) for pair in self.held_out for text in pair}

    def _is_free(self, *texts: str) -> bool:
        return not any(sentence_key(text) in self._held_out_sentences for text in texts)


def _labelled(pairs: Sequence[Pair], labels: Any, domains: Sequence[str]) -> Labelled:
    return Labelled(
        [a for a, _ in pairs], [b for _, b in pairs], np.array(labels), np.array(domains)
    )
