"""`decontaminate`, and `dedupe` on documents, beside n-gram matching and MinHash.

--only takes found, translated, speed or documents.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from datasketch import MinHash, MinHashLSH

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.planted import Planter, benchmarks, text_of

STS = [sys.executable, "-m", "stslib"]
_SHINGLE, _JACCARD = 5, 0.8  # as is usual for web text


def grams(text: str, size: int) -> set[bytes]:
    words = re.findall(r"\w+", text.lower())
    return {" ".join(words[n : n + size]).encode() for n in range(len(words) - size + 1)}


def sketches(texts: list[str]) -> list[MinHash]:
    return MinHash.bulk((grams(text, _SHINGLE) or {text.encode()} for text in texts), num_perm=128)


def by_grams(size: int) -> Callable[[list[str], list[dict]], float]:
    def removed(items: list[str], rows: list[dict]) -> float:
        known = set().union(*(grams(item, size) for item in items))
        return np.mean([not known.isdisjoint(grams(text_of(row), size)) for row in rows])

    return removed


def by_minhash(items: list[str], rows: list[dict]) -> float:
    index = MinHashLSH(_JACCARD, 128)
    for number, sketch in enumerate(sketches(items)):
        index.insert(number, sketch)
    return np.mean([bool(index.query(each)) for each in sketches(list(map(text_of, rows)))])


def by_model(model: str) -> Callable[[list[str], list[dict]], float]:
    def removed(items: list[str], rows: list[dict]) -> float:
        return len(stslib.decontaminate(pd.DataFrame(rows), items, model=model).removed) / len(rows)

    return removed


def found(data: Path, model: str = "default") -> None:
    """The share of rows that each removes."""
    methods = {"decontaminate": by_model(model), "8-grams": by_grams(8), "13-grams": by_grams(13)}
    methods["MinHash"] = by_minhash
    planter, table = Planter(data), []
    for name, benchmark in benchmarks(data, "test").items():
        for kind, questions in zip(("verbatim", "reworded", "innocent"), benchmark, strict=True):
            rows = planter.rows(questions)
            shares = (f"{method(benchmark.items, rows):.1%}" for method in methods.values())
            table.append([name, kind, len(rows), *shares])
    markdown(["", "", "rows", *methods], table)


def translated(data: Path) -> None:
    mmlu, planter = pd.read_parquet(data / "open/long/mmlu_rephrased.parquet"), Planter(data)
    for kind, questions in (("translated", mmlu[1::2]), ("innocent", mmlu[::2])):
        share = by_model("multi")([*mmlu["question"][1::2]], planter.rows([*questions["chinese"]]))
        print(f"MMLU in Chinese, {kind}: {share:.1%} of {len(questions)} rows removed")


def on_one_core(*command: object) -> dict[str, float]:
    core = {min(os.sched_getaffinity(0))}
    return measured(
        [*STS, *command, "--cores", 1], preexec_fn=lambda: os.sched_setaffinity(0, core)
    )


def speed(data: Path) -> None:
    """All of Wikipedia for Schools against 10,000 questions; and ten shuffled copies of it."""
    sets = (data / f"open/sentences/{name}_questions.parquet" for name in ("squad", "nq"))
    questions = pd.concat(map(pd.read_parquet, sets)).sample(10_000, random_state=0)
    questions[["text"]].to_parquet(against := RESULTS / "questions.parquet")
    articles, rows = pd.read_parquet(data / "wikipedia/schools-2007", columns=["text"]), []
    for times in (1, 10):
        with (path := RESULTS / "articles.jsonl").open("w") as file:
            for seed in range(times):
                shuffled = articles["text"].sample(frac=1, random_state=seed)
                file.writelines(
                    json.dumps({"text": t}, ensure_ascii=False) + "\n" for t in shuffled
                )
        output = "-o", (kept := RESULTS / "clean.jsonl"), "--overwrite"
        took, size = (
            on_one_core("decontaminate", path, "--against", against, *output),
            path.stat().st_size,
        )
        removed = times * len(articles) - sum(1 for _ in kept.open("rb"))
        rows.append(
            [size // 10**6, f"{took['seconds']:.1f}", f"{size / 1e6 / took['seconds']:.1f}"]
        )
        rows[-1] += [round(took["all"]), removed]
    markdown(["MB", "seconds", "MB a second", "peak MB", "rows removed"], rows)


def minhash_kept(path: Path) -> list[int]:
    index, kept = MinHashLSH(_JACCARD, 128), []
    for number, sketch in enumerate(sketches(list(pd.read_parquet(path)["text"]))):
        if not index.query(sketch):
            index.insert(number, sketch)
            kept.append(number)
    return kept


def documents(data: Path) -> None:
    """Rewritten news articles, shuffled among the encyclopaedia's. Both use one core."""
    news = pd.read_parquet(data / "open/long/onestop_articles.parquet")[["article", "text"]]
    wikipedia = pd.read_parquet(data / "wikipedia/schools-2007", columns=["text"])
    articles = pd.concat([news, wikipedia]).sample(frac=1, random_state=0, ignore_index=True)
    articles.reset_index().to_parquet(path := RESULTS / "documents.parquet")
    output = RESULTS / "documents-kept.parquet"
    seconds = on_one_core("dedupe", path, "--text", "text", "-o", output, "--overwrite")["seconds"]
    results, started = {"dedupe": (pd.read_parquet(output)["index"], seconds)}, time.perf_counter()
    results["MinHash"] = minhash_kept(path), time.perf_counter() - started
    rows, stories = [], news["article"].nunique()
    for name, (kept, seconds) in results.items():
        left = articles["article"][kept]
        share = (len(news) - left.count()) / (len(news) - stories)
        lost = stories - left.nunique(), len(wikipedia) - int(left.isna().sum())
        rows.append([name, f"{share:.1%}", *lost, f"{seconds:.1f}"])
    markdown(
        ["", "rewrites removed", "stories lost", "Wikipedia articles removed", "seconds"], rows
    )


if __name__ == "__main__":
    given, parts = arguments(__doc__), (found, translated, speed, documents)
    RESULTS.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if part.__name__ in (given.only or [part.__name__]):
            part(given.data)
