"""Where a pair's time goes, stage by stage."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import stslib
from benchmarks.common import LENGTHS, arguments, markdown, pairs_file
from stslib.features.alignment import alignment
from stslib.features.batch import Batch
from stslib.features.embedding import embedded_words
from stslib.features.families import FAMILIES, compute
from stslib.text.pairs import batches, tokenise_pairs


def stages(model: stslib.Model, a: list[str], b: list[str]) -> Counter[str]:
    spent: Counter[str] = Counter()

    def timed(stage: str, work: Callable[..., Any], *given: Any) -> Any:
        started = time.perf_counter()
        result = work(*given)
        spent[stage] += 1e6 * (time.perf_counter() - started) / len(a)
        return result

    families, lexicon = model._inner.recipe.features, model._inner.lexicon
    for some in timed("to Arrow", list, batches(a, b)):
        batch = Batch(timed("tokens", tokenise_pairs, *some, lexicon.tokeniser)[0], lexicon)
        if "learned" in lexicon.parts:
            timed("word look-up", batch.view, embedded_words)
            timed("word-by-word cosines", batch.view, alignment)
        else:
            timed("tags and lemmas", getattr, batch, "lemmas")
        for family in families:
            timed(f"`{family}`", FAMILIES[family].compute, batch)
        timed("regressor", model._inner.predictor.predict, compute(batch, families))
    return spent


if __name__ == "__main__":
    given = arguments(__doc__, pairs=200_000)
    for name in given.only or ["default", "sri2", "polyu"]:
        found = {}
        for variety in LENGTHS:
            model = stslib.load(name)
            pairs = stslib.read(pairs_file(given.data, variety, given.pairs))
            a, b = list(pairs["sentence1"]), list(pairs["sentence2"])
            model.score(a[:500], b[:500])
            found[variety] = stages(model, a, b)
        rows = [[stage, *(f"{found[v][stage]:.1f}" for v in LENGTHS)] for stage in found["short"]]
        markdown(
            [f"{name}, µs a pair", *LENGTHS],
            [*rows, ["total", *(f"{found[v].total():.1f}" for v in LENGTHS)]],
        )
