"""Jobs from thirty rows to ten million, beside an earlier commit.

--only takes small, looking, million, semhash or growth. For growth, --millions has the sizes.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import stslib
from benchmarks.common import RESULTS, arguments, checked_out, markdown, measured, pairs_file
from benchmarks.growth import STS, lines_for
from benchmarks.search import SEMHASH, corpus, planted_pairs
from stslib.text.pairs import as_texts

_COPIES = 3_000
_OUT = (RESULTS / "sizes").resolve()


def in_turns(commands: dict[str, list], commit: str, times: int) -> None:
    """Times each command here and at the commit. It ends in an output of this name."""
    folders = {"now": Path("."), commit: checked_out(commit)}
    seconds = {(name, side): [] for name in commands for side in folders}
    for _ in range(times):
        for side, folder in folders.items():
            shutil.rmtree(_OUT, ignore_errors=True)
            _OUT.mkdir()
            for name, (*command, output) in commands.items():
                options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": "."}}
                given = *STS, *command, "-o", _OUT / output
                cost = measured(given, stderr=subprocess.DEVNULL, **options)
                seconds[name, side].append(cost["seconds"])
    medians = ([statistics.median(seconds[name, side]) for side in folders] for name in commands)
    rows = [
        [name, now, then, now / then] for name, (now, then) in zip(commands, medians, strict=True)
    ]
    markdown(["seconds", *folders, "ratio"], rows)


def small(commit: str) -> None:
    pairs = Path("examples/pairs.tsv").resolve()
    commands = {
        "score": ["score", pairs, "scored"],
        "dedupe": ["dedupe", pairs, "--text", "sentence1", "kept"],
    }
    in_turns(commands, commit, 7)


def looking(data: Path, commit: str) -> None:
    commands = {
        "score": ["score", pairs_file(data, "short", 2_000_000).resolve(), "scored"],
        "filter --preset clean": ["filter", _OUT / "scored", "--preset", "clean", "kept"],
        "report": ["report", _OUT / "scored", "report.html"],
    }
    in_turns(commands, commit, 3)


def million(data: Path, commit: str) -> None:
    path = corpus(data, planted_pairs(data), 1_000_000).resolve()
    in_turns({"dedupe": ["dedupe", path, "kept.txt"]}, commit, 3)


def semhash(data: Path, count: int) -> None:
    cost = measured([sys.executable, "-c", SEMHASH, corpus(data, planted_pairs(data), count)], 600)
    print(f"SemHash on {count:,}: {cost['seconds']:.0f} s, {cost['all']:,.0f} MB")


def spliced(lines: list[str], count: int, draw: np.random.Generator) -> pa.Array:
    """Rows made of the quarters of four sentences, since there are not so many real ones.

    They come in threes that differ in one quarter. More rows from the same sentences also share
    more quarters by chance, and so each has more candidates.
    """
    words = [line.split() for line in lines]
    sources = draw.integers(len(lines), size=(count // 3 + 1, 4)).repeat(3, axis=0)[:count]
    sources[np.arange(count), np.arange(count) // 3 % 4] = draw.integers(len(lines), size=count)
    quarters = (
        as_texts([" ".join(w[len(w) * n // 4 : len(w) * (n + 1) // 4]) for w in words]).take(rows)
        for n, rows in enumerate(sources.T)
    )
    return pc.binary_join_element_wise(*quarters, pa.scalar(" ", pa.large_string()))


def planted(data: Path, lines: list[str]) -> pd.DataFrame:
    """Pairs that the judge calls duplicates, so that only the search can miss one."""
    slipped = [(text, text[:-4] + text[-3] + text[-4] + text[-2:]) for text in lines[:_COPIES]]
    copies = pd.DataFrame(slipped, columns=["sentence1", "sentence2"]).assign(kind="copies")
    reworded = planted_pairs(data)[["sentence1", "sentence2"]].assign(kind="rewordings")
    pairs = pd.concat([copies, reworded]).query("sentence1 != sentence2")
    explain = stslib.load().explain
    return pairs[[explain(a, b).verdict.is_duplicate for a, b, _ in pairs.to_numpy()]]


def growth(data: Path, millions: list[float]) -> None:
    lines = [line for line in lines_for(data, 1_000_000) if line.count(" ") >= 7]
    pairs = planted(data, lines)
    sides = pa.array([*pairs["sentence1"], *pairs["sentence2"]], pa.large_string())
    path, kept, removed, log = (
        RESULTS / name
        for name in ("spliced.parquet", "unique.parquet", "gone.parquet", "growth.log")
    )
    table = []
    smallest = min(millions)  # it runs twice: the second time with as much reuse as the largest has
    for size, share in [
        (smallest, 1),
        (smallest, smallest / max(millions)),
        *((m, 1) for m in millions if m > smallest),
    ]:
        draw = np.random.default_rng(0)
        sources = lines[: int(share * len(lines))]
        texts = pa.concat_arrays([spliced(sources, int(1e6 * size), draw), sides])
        pq.write_table(pa.table({"text": texts.take(draw.permutation(len(texts)))}), path, 100_000)
        del texts
        with log.open("w") as said:
            outputs = "-o", kept, "--removed", removed, "--overwrite"
            cost = measured([*STS, "dedupe", path, *outputs, "--verbose"], stderr=said)
        candidates = re.findall(r"^candidates: (\S+)", log.read_text(), re.MULTILINE)[0]
        gone = pd.read_parquet(removed)["text"]
        is_found = pairs["sentence1"].isin(gone) | pairs["sentence2"].isin(gone)
        found = is_found.groupby(pairs["kind"].to_numpy()).mean()
        table.append([f"{size:g}", len(sources), candidates, cost["seconds"], cost["all"], *found])
    print(pairs["kind"].value_counts().to_dict())
    markdown(
        ["millions", "sources", "candidates", "seconds", "peak MB", "copies found", "rewordings"],
        table,
    )


if __name__ == "__main__":
    given = arguments(__doc__, millions="1,10", beside="7f8de39", semhash=1_000_000)
    parts = {
        "small": lambda: small(given.beside),
        "looking": lambda: looking(given.data, given.beside),
        "million": lambda: million(given.data, given.beside),
        "semhash": lambda: semhash(given.data, given.semhash),
        "growth": lambda: growth(given.data, list(map(float, given.millions.split(",")))),
    }
    for part in given.only or parts:
        parts[part]()
