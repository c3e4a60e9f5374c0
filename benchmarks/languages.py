"""`multi` and `accurate-multi` beside the multilingual MiniLM, on the translated Benchmark.

`multi` and MiniLM also find Tatoeba's translations.

MiniLM takes up to an hour of a core; --pairs and --sentences measure both on a sample.
"""

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import arguments, markdown
from stslib.models.training.labels import pearson
from tools.distil import teachers
from tools.distil.held_out import translated_benchmark
from tools.distil.sources import Sources


def by_mining(pairs: pd.DataFrame) -> float:
    """The share of sentences whose English `mine --top-k 1` finds."""
    found = stslib.mine(pairs["sentence2"], pairs["sentence1"], 0, top_k=1, model="multi")
    right = pairs["sentence1"].to_numpy()[found["sts_position"]]
    return float((found["sentence2"] == right).sum() / len(pairs))


def by_cosine(pairs: pd.DataFrame) -> float:
    nearest = (embed(pairs["sentence2"]) @ embed(pairs["sentence1"]).T).argmax(axis=1)
    return float(np.mean(pairs["sentence1"].to_numpy()[nearest] == pairs["sentence1"]))


def embed(texts: pd.Series) -> np.ndarray:
    """Cached, since the English sides come again and again."""
    return teachers.embed(teachers.MULTILINGUAL, list(texts))


def measures(name: str):
    if name != "MiniLM":
        return stslib.load(name).score, by_mining if name == "multi" else None
    return lambda a, b: np.einsum("ij,ij->i", embed(a), embed(b)), by_cosine


if __name__ == "__main__":
    given = arguments(__doc__, pairs=1_379, sentences=1_000)
    sources, found = Sources(given.data), {}
    sets = translated_benchmark(sources, "test")
    for name in given.only or ["multi", "accurate-multi", "MiniLM"]:
        score, retrieval = measures(name)
        for key, pairs in (sets | {"en": sources.benchmark("test")}).items():
            pairs = pairs.sample(given.pairs, random_state=0)
            column = f"{name}, {'with English' if '-' in key else 'within'}"
            scores = score(pairs["sentence1"], pairs["sentence2"])
            found.setdefault(column, {})[key[-2:]] = pearson(scores, pairs["label"].to_numpy())
        for path in (
            sorted(given.data.glob("open/eval/tatoeba-*")) if given.sentences and retrieval else []
        ):
            pairs = pd.read_parquet(path).head(given.sentences)
            found.setdefault(f"{name}, Tatoeba", {})[path.stem[-2:]] = retrieval(pairs)
    table = pd.DataFrame(found).sort_index()
    table.loc["mean, without English"] = table.drop("en").mean()
    rows = table.astype(object).where(table.notna(), None).reset_index().to_numpy().tolist()
    markdown(["", *table], rows)
