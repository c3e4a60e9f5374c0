"""Pairs from the open sets that no model learns from: `dev` to choose by, and `test` to report."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from tools.distil.sources import COLUMNS, INTENTS, Sources


def held_out_sets(sources: Sources, split: str) -> dict[str, pd.DataFrame]:
    products = [sources.held_out_pairs(f"products_{name}", split) for name in ("magellan", "wdc")]
    return {
        "intents": pd.concat(intent_pairs(sources.intents(name, split), 1_000) for name in INTENTS),
        "medical_rqe": sources.held_out_pairs("medical_rqe", split),
        "products": pd.concat(products),
        "PAWS": sources.held_out_pairs("paws_wiki", split),
    }


def translated_benchmark(sources: Sources, split: str) -> dict[str, pd.DataFrame]:
    """Machine-translated. "de" is within German, and "en-de" has its first side in English."""
    english, sets = sources.benchmark(split), {}
    for path in sorted(sources.folder.glob(f"open/eval/stsb-*-{split}.parquet")):
        language, pairs = path.stem.split("-")[1], pd.read_parquet(path)
        sets[language] = pairs
        if len(pairs) == len(english):  # or its rows do not line up
            sets[f"en-{language}"] = pairs.assign(sentence1=english["sentence1"])
    return sets


def intent_pairs(questions: pd.DataFrame, count: int) -> pd.DataFrame:
    """Questions with another of their intent (1), and with one of the nearest other intent (0).

    Nearness goes by TF-IDF, so that it favours none of the models that are compared.
    """
    by_intent = questions.groupby("group")["text"].agg(list)
    profiles = TfidfVectorizer(sublinear_tf=True).fit_transform(by_intent.map(" ".join))
    nearest = ((profiles @ profiles.T).toarray() - 2 * np.eye(len(by_intent))).argmax(axis=1)
    draw, rows = np.random.default_rng(0), []
    for intent in draw.integers(len(by_intent), size=count):
        own, near = by_intent.iloc[intent], by_intent.iloc[nearest[intent]]
        one, other = (own[n] for n in draw.permutation(len(own))[[0, -1]])
        rows += [(one, other, 1.0), (one, near[draw.integers(len(near))], 0.0)]
    return pd.DataFrame(rows, columns=COLUMNS)
