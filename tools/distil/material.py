"""The sentences and pairs that the teachers are asked about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tools.distil import manufacture, teachers
from tools.distil.sources import Sources, sampled
from tools.distil.teachers import Pair

_SENTENCES, _PAIRS = 6_000, 3_500  # of each set, for the bi-encoder
_LONGEST, _SHORT = 170, 100  # characters. A teacher's time grows with the length
# Of each set, for the cross-encoders: real pairs, nearest neighbours, and edits.
_REAL, _NEAR, _EDITED = 1_000, 800, 450
# Sets count for more where they have much to teach about wording, or are what users bring most.
_WEIGHTS = {
    "benchmark": 5,
    "everyday": 3,
    "mlqe_pe": 3,
    "sgdx_descriptions": 2,
    "stackexchange_rewrites": 2,
    "tatoeba_paraphrases": 2,
    "wikianswers_questions": 2,
    "world_news": 2,
    "disfl_qa": 0.3,
    "products_magellan": 0.4,
    "products_wdc": 0.3,
    "wikisplit": 0.2,
}


@dataclass
class Material:
    sources: Sources

    @cached_property
    def real_pairs(self) -> dict[str, list[Pair]]:
        found = {}
        for name, table in self.sources.pairs.items():
            pairs = zip(table["sentence1"], table["sentence2"], strict=True)
            fitting = [(a, b) for a, b in pairs if a != b and max(len(a), len(b)) <= _LONGEST]
            found[name] = sampled(fitting, int(_PAIRS * min(_WEIGHTS.get(name, 1), 1.5)))
        return found

    @cached_property
    def sentences(self) -> dict[str, list[str]]:
        """By domain. The bi-encoder embeds them all."""
        found = {
            name: sampled(
                [text for text in texts if len(text) <= _LONGEST],
                int(_SENTENCES * _WEIGHTS.get(name, 1)),
            )
            for name, texts in self.sources.sentences.items()
        }
        for name, pairs in self.real_pairs.items():
            found[name] = sorted({*found.get(name, []), *(text for pair in pairs for text in pair)})
        return found

    @cached_property
    def vectors(self) -> dict[str, np.ndarray]:
        texts = [text for some in self.sentences.values() for text in some]
        bounds = np.cumsum(list(map(len, self.sentences.values())))[:-1]
        vectors = np.split(teachers.embed(teachers.BI_ENCODER, texts), bounds)
        return dict(zip(self.sentences, vectors, strict=True))

    @cached_property
    def unlabelled(self) -> list[tuple[Pair, str]]:
        """Pairs for the cross-encoders, with their domains, in random order."""
        made: dict[Pair, str] = {}
        for name, texts in self.sentences.items():
            weight, real = _WEIGHTS.get(name, 1), self.real_pairs.get(name, [])
            real = sorted(real, key=lambda pair: len("".join(pair)) > 2 * _SHORT)
            short = [n for n, text in enumerate(texts) if len(text) <= _SHORT]
            texts, vectors = [texts[n] for n in short], self.vectors[name][short]
            near = manufacture.neighbours(texts, vectors, int(_NEAR * weight), farthest=20, seed=0)
            to_edit = [*near[::2], *((text, text) for text, _ in near), *real[: len(near) // 2]]
            edited = manufacture.perturbed(to_edit, int(_EDITED * weight), seed=1)
            pairs = [*real[: int(_REAL * weight)], *near[:: 3 if real else 1], *edited]
            made |= {(min(pair), max(pair)): name for pair in pairs if pair[0] != pair[1]}
        free = [item for item in made.items() if all(map(self.sources.is_free, item[0]))]
        return sampled(free, len(free))
