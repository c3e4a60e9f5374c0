"""`accurate` as the judge of a search, and what 500 labels add to it.

--only takes accepted, dedupe, leaks or adapting.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import stslib
from benchmarks import leaks, search
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.peers import static_model
from benchmarks.reported import reported_sets
from tools.distil.held_out import held_out_sets
from tools.distil.sources import Sources, split_of

_LABELS, _SPLITS, _MOST = 500, 3, 1_700


def accepted(data: Path, rows: int) -> None:
    pairs = search.planted_pairs(data)
    found, _ = search.mined(search.corpus(data, pairs, rows // 10), model="accurate")
    sides = (static_model().encode(list(pairs[side])) for side in ("sentence1", "sentence2"))
    pairs = pairs.assign(found=search.among(pairs, found), cosine=np.einsum("ij,ij->i", *sides))
    search.at_equal_recall(pairs, "SemHash")


def dedupe(data: Path, rows: int) -> None:
    path, table = search.corpus(data, search.planted_pairs(data), rows), []
    for model in ("default", "accurate"):
        output = "-o", RESULTS / "deduped.txt", "--overwrite"
        took = measured([*search.STS, "dedupe", path, "--model", model, *output])
        table.append([model, *(round(took[name]) for name in ("seconds", "cores", "all"))])
    markdown(["", "seconds", "seconds of a core", "peak MB"], table)


def adapting(data: Path, _: int) -> None:
    """The model has seen no label of these sets. It learned from other texts of the last three."""
    sources, mrpc = Sources(data), reported_sets(data)["MRPC"]
    sets = {"MRPC": pd.DataFrame({"sentence1": mrpc.a, "sentence2": mrpc.b, "label": mrpc.labels})}
    for name, file in {"entailment": "wiki_nli", "translation quality": "mlqe_pe"}.items():
        pairs = pd.read_parquet(data / f"open/pairs/{file}.parquet").dropna()
        pairs = pairs[[split_of(text, 1) == "test" for text in pairs["sentence1"]]]
        is_high = (
            pairs["label"] == 1 if file == "wiki_nli" else pairs["label"] > pairs["label"].median()
        )
        sets[name] = pairs.assign(label=is_high.astype(float))
    sets["intents"], table = held_out_sets(sources, "test")["intents"], []
    for name, pairs in sets.items():
        areas = []
        for seed in range(_SPLITS):
            shuffled = pairs.sample(frac=1, random_state=seed)[:_MOST]
            labelled, rest = shuffled[:_LABELS], shuffled[_LABELS:]
            models = stslib.load("accurate"), stslib.train(labelled, "accurate")
            scores = (model.score(rest["sentence1"], rest["sentence2"]) for model in models)
            areas.append([roc_auc_score(rest["label"], each) for each in scores])
        before, after = np.transpose(areas)
        table.append([name, before.mean(), after.mean(), (after - before).min()])
    markdown(["AUC", "before", "after", "the least gain"], table)


if __name__ == "__main__":
    given = arguments(__doc__, rows=1_000_000)
    parts = {"accepted": accepted, "dedupe": dedupe, "adapting": adapting}
    parts["leaks"] = lambda data, _: leaks.found(data, "accurate")
    for part in given.only or parts:
        parts[part](given.data, given.rows)
