"""`mine`, `dedupe` and `encode` beside SemHash, on labelled pairs planted among other sentences.

--only takes mine, dedupe, templates, encode, transformer or spark. --beside COMMIT also times
that commit's `dedupe`, whose libraries must be installed.
"""

import os
import random
import re
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import RESULTS, arguments, checked_out, markdown, measured
from benchmarks.peers import MINILM, static_model
from benchmarks.reported import reported_sets
from tools.distil.held_out import held_out_sets
from tools.distil.sources import Sources

STS = [sys.executable, "-m", "stslib"]
SEMHASH = """
import sys
from semhash import SemHash
from benchmarks.peers import static_model
SemHash.from_records(open(sys.argv[1]).read().splitlines(), model=static_model()).self_deduplicate()
"""
_SAMPLED_PAIRS = 1_000


def planted_pairs(data: Path) -> pd.DataFrame:
    """Test pairs. On the Benchmark, a paraphrase has 4 or more, and one that is not 3 or less."""
    sets = reported_sets(data)
    tables = {
        name: pd.DataFrame({"sentence1": sets[name].a, "sentence2": sets[name].b}).assign(
            label=sets[name].labels
        )
        for name in ("STSb", "MRPC")
    }
    graded = tables["STSb"]["label"]
    tables["STSb"]["label"] = np.select([graded >= 4, graded <= 3], [1, 0], np.nan)
    tables["PAWS"] = held_out_sets(Sources(data), "test")["PAWS"]
    pairs = pd.concat((t.assign(set=name) for name, t in tables.items()), ignore_index=True)
    pairs[["sentence1", "sentence2"]] = pairs[["sentence1", "sentence2"]].map(_tidy)
    return pairs[pairs["sentence1"] != pairs["sentence2"]]


def corpus(data: Path, pairs: pd.DataFrame, count: int) -> Path:
    """Distinct sentences of the encyclopaedia and the open data, and the planted ones."""
    if not (path := RESULTS / f"sentences-{count}.txt").exists():
        articles = " ".join(Sources(data).articles)
        texts = [t for t in re.split(r"(?<=[a-z)][.!?])\s+|\n", articles) if 25 < len(t) < 300]
        for file in sorted(data.glob("open/[sp][ea][nr]*/*.parquet")):
            table = pd.read_parquet(file)
            texts += [] if "stsb" in file.name else list(table.get("text", table.get("sentence1")))
        own = {*pairs["sentence1"], *pairs["sentence2"]}
        others = sorted(set(map(_tidy, texts)) - own - {""})
        lines = [*random.Random(0).sample(others, count), *sorted(own)]
        random.Random(0).shuffle(lines)
        RESULTS.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n")
    return path


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _cost(took: dict[str, float]) -> str:
    return f"{took['seconds']:.0f} s, {took['cores']:.0f} s of cores, {took['all']:,.0f} MB"


def mined(
    path: Path, *launcher: str, model: str = "default"
) -> tuple[set[frozenset[str]], dict[str, float]]:
    shutil.rmtree(table := RESULTS / "mined", ignore_errors=True)
    took = measured([*(launcher or STS), "mine", path, "--model", model, "-o", table])
    found = stslib.read(table)
    return set(map(frozenset, zip(found["sentence1"], found["sentence2"], strict=True))), took


def among(pairs: pd.DataFrame, found) -> list:
    return [frozenset(p) in found for p in zip(pairs["sentence1"], pairs["sentence2"], strict=True)]


def at_equal_recall(pairs: pd.DataFrame, peer: str) -> None:
    """`found` is ours. The peer's cut on `cosine` is the one that finds as many paraphrases."""
    rows = []
    for name, some in [*pairs.groupby("set"), ("all", pairs)]:
        true, false = some[some["label"] == 1], some[some["label"] == 0]
        cut = np.sort(true["cosine"])[-true["found"].sum()]
        accepted = false["found"].sum(), (false["cosine"] >= cut).sum()
        rows.append([name, true["found"].mean(), len(false), *map(int, accepted)])
    markdown(["", "recall", "non-paraphrases", "mine accepts", f"{peer} accepts"], rows)


def mine(path: Path, pairs: pd.DataFrame) -> None:
    found, took = mined(path)
    sides, static = [list(pairs[side]) for side in ("sentence1", "sentence2")], static_model()
    cosines = np.einsum("ij,ij->i", *map(static.encode, sides))
    pairs = pairs.assign(found=among(pairs, found), cosine=cosines)
    scores = stslib.load().score(*sides)
    wanted = pairs[scores >= 4]
    print(f"mine: {len(found):,} pairs, {_cost(took)}")
    print(f"found {wanted['found'].mean():.4f} of the {len(wanted):,} that score 4 or more\n")
    for cut in (4, 4.5):
        print(f"From a score of {cut}:")
        at_equal_recall(pairs.assign(found=pairs["found"] & (scores >= cut)), "SemHash")


def dedupe(whole: Path, tenth: Path, pairs: pd.DataFrame, commit: str) -> None:
    """A planted pair is merged if one of its sentences is removed for the other."""
    removed, table = RESULTS.absolute() / "removed.jsonl", []
    outputs = "-o", RESULTS.absolute() / "deduped.txt", "--removed", removed, "--overwrite"
    runs = [("dedupe", ".", ()), ("dedupe --by-score-alone", ".", ("--by-score-alone",))]
    if commit:
        runs += [(f"{commit} dedupe", folder := checked_out(commit), ())]
        runs += [(f"{commit} dedupe --min-score 4.3", folder, ("--min-score", 4.3))]
    for path, some in ((tenth, runs[::2]), (whole, runs)):  # the tenth also compiles the kernels
        for name, folder, options in some:
            command = [*STS, "dedupe", path.absolute(), *options, *outputs]
            took = measured(command, cwd=folder, env=os.environ | {"PYTHONPATH": "."})
            gone = pd.read_json(removed, lines=True, dtype=False)
            found = set(map(frozenset, zip(gone["text"], gone["sts_match"], strict=True)))
            labels = pairs["label"][among(pairs, found)]
            merged = (int((labels == label).sum()) for label in (1, 0))
            table.append([name, path.stem, _cost(took), len(gone), *merged])
    took = measured([sys.executable, "-c", SEMHASH, tenth])
    table.append(["SemHash", tenth.stem, _cost(took), None, None, None])
    markdown(["", "", "cost", "removed", "planted paraphrases merged", "others merged"], table)


def templates(data: Path) -> None:
    """Order notices, each once in either wording; and notices that differ only in a title."""
    wordings = (
        "Your order number {} has been shipped and will arrive soon.",
        "Your order number {} has shipped and should arrive shortly.",
    )
    rows, path, kept = [], RESULTS / "notices.txt", RESULTS / "notices-kept.txt"
    for count in (1_000, 5_000, 50_000):
        numbers = random.Random(0).sample(range(100_000, 999_999), count)
        path.write_text("".join(f"{each.format(n)}\n" for each in wordings for n in numbers))
        took = measured([*STS, "dedupe", path, "-o", kept, "--overwrite"])
        left = [text.split()[3] for text in kept.read_text().splitlines()]
        rows.append([2 * count, 2 - len(left) / count, count - len(set(left)), _cost(took)])
    markdown(["rows", "twins found", "orders lost", "cost"], rows)
    titles = pd.read_parquet(data / "wikipedia/schools-2007", columns=["title"])["title"]
    for count in (300, len(titles)):
        notice = "Your order for {} has been shipped and will arrive within three working days."
        notices = [
            notice.format(title.replace("_", " ")) for title in titles.sample(count, random_state=0)
        ]
        removed = stslib.dedupe(notices).removed
        print(f"Of {count:,} notices with different titles, {len(removed)} are removed.")
        print(
            removed.head(8)[["text", "sts_match"]].map(lambda t: t[15:-60]).to_string(header=False)
        )


def encode(path: Path) -> None:
    """In turns, on fresh texts. Both are warmed up first."""
    texts, model, static = path.read_text().splitlines(), stslib.load(), static_model()
    encoders = {
        "stslib": model.encode,
        "model2vec": lambda t: static.encode(t, use_multiprocessing=False),
    }
    times: dict[str, list[float]] = {name: [] for name in encoders}
    for turn in range(6):
        for name, run in encoders.items():
            started = time.process_time()
            run(some := texts[turn::6][:15_000])
            times[name] += [1e6 * (time.process_time() - started) / len(some)] * (turn > 0)
    markdown(
        ["", "µs of a core for a text"], [[n, f"{np.median(t):.1f}"] for n, t in times.items()]
    )


def transformer(pairs: pd.DataFrame) -> None:
    from sentence_transformers import SentenceTransformer, util

    pairs = pairs.sample(_SAMPLED_PAIRS, random_state=0)
    texts, model = sorted({*pairs["sentence1"], *pairs["sentence2"]}), SentenceTransformer(MINILM)
    stslib.mine(texts[:100])
    started = time.process_time()
    ours = stslib.mine(texts)
    between = time.process_time()
    theirs = {
        frozenset((texts[i], texts[j])): c for c, i, j in util.paraphrase_mining(model, texts)
    }
    print(f"{len(texts):,} texts: mine {between - started:.2f} s of a core, ", end="")
    print(f"paraphrase_mining {time.process_time() - between:.0f}\n")
    found = set(map(frozenset, zip(ours["sentence1"], ours["sentence2"], strict=True)))
    keys = map(frozenset, zip(pairs["sentence1"], pairs["sentence2"], strict=True))
    cosines = [theirs.get(key, 0) for key in keys]
    at_equal_recall(pairs.assign(found=among(pairs, found), cosine=cosines), "paraphrase_mining")


def spark(path: Path) -> None:
    local, _ = mined(path)
    on_spark, took = mined(path, "./spark-submit.sh", "--master", "local-cluster[2,1,1536]")
    share = len(local & on_spark) / len(local)
    print(f"Spark found {share:.4f} of {len(local):,} pairs, in {took['seconds']:.0f} s")


if __name__ == "__main__":
    given = arguments(__doc__, rows=1_000_000, beside="")
    static_model()  # distilled once, before anything is timed
    planted = planted_pairs(given.data)
    whole, tenth = (corpus(given.data, planted, n) for n in (given.rows, given.rows // 10))
    parts = {
        "mine": lambda: mine(whole, planted),
        "dedupe": lambda: dedupe(whole, tenth, planted, given.beside),
        "templates": lambda: templates(given.data),
        "encode": lambda: encode(tenth),
        "transformer": lambda: transformer(planted),
        "spark": lambda: spark(tenth),
    }
    for part in given.only or parts:
        parts[part]()
