"""`dedupe` at several sizes: its time, its memory, and the planted duplicates that it finds.

There are not so many real sentences, so each row is the first half of one and the rest of another.
--millions takes the sizes, such as 1,10.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.growth import STS, lines_for
from benchmarks.search import planted_pairs

_COPIES = 3_000


def spliced(lines: list[str], count: int, draw: np.random.Generator) -> pa.Array:
    words = [line.split() for line in lines]
    heads = pa.array([" ".join(w[: len(w) // 2]) for w in words], pa.large_string())
    tails = pa.array([" ".join(w[len(w) // 2 :]) for w in words], pa.large_string())
    one, other = draw.integers(len(lines), size=(2, count))
    space = pa.scalar(" ", pa.large_string())
    return pc.binary_join_element_wise(heads.take(one), tails.take(other), space)


def planted(data: Path, lines: list[str]) -> pd.DataFrame:
    """Pairs that the judge calls duplicates, so that only the search can miss one."""
    slipped = [(text, text[:-4] + text[-3] + text[-4] + text[-2:]) for text in lines[:_COPIES]]
    copies = pd.DataFrame(slipped, columns=["sentence1", "sentence2"]).assign(kind="copies")
    reworded = planted_pairs(data)[["sentence1", "sentence2"]].assign(kind="rewordings")
    pairs = pd.concat([copies, reworded]).query("sentence1 != sentence2")
    explain = stslib.load().explain
    return pairs[[explain(a, b).verdict.is_duplicate for a, b, _ in pairs.to_numpy()]]


def main(data: Path, millions: list[float]) -> None:
    lines = [line for line in lines_for(data, 1_000_000) if line.count(" ") >= 7]
    pairs = planted(data, lines)
    sides = pa.array([*pairs["sentence1"], *pairs["sentence2"]], pa.large_string())
    path, kept, removed = (RESULTS / name for name in ("spliced.parquet", "unique", "gone.parquet"))
    table = []
    for size in millions:
        draw = np.random.default_rng(0)
        texts = pa.concat_arrays([spliced(lines, int(1e6 * size), draw), sides])
        pq.write_table(pa.table({"text": texts.take(draw.permutation(len(texts)))}), path, 100_000)
        del texts
        shutil.rmtree(kept, ignore_errors=True)
        cost = measured([*STS, "dedupe", path, "-o", kept, "--removed", removed, "--overwrite"])
        gone = pd.read_parquet(removed)["text"]
        is_found = pairs["sentence1"].isin(gone) | pairs["sentence2"].isin(gone)
        found = is_found.groupby(pairs["kind"].to_numpy()).mean()
        table.append([f"{size:g}", cost["seconds"], cost["all"], len(gone), *found])
    print(pairs["kind"].value_counts().to_dict())
    markdown(["millions", "seconds", "peak MB", "removed", "copies found", "rewordings"], table)


if __name__ == "__main__":
    given = arguments(__doc__, millions="1,10")
    main(given.data, list(map(float, given.millions.split(","))))
