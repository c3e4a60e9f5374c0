"""A deduplicated table that grows by 2% a day, and leak-free splits.

--only takes days or split.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured, natural_pairs
from benchmarks.search import corpus, planted_pairs
from stslib.corpus.formats.delta import scan_delta

STS = [sys.executable, "-m", "stslib"]
SHARE = 0.02


def lines_for(data: Path, count: int) -> list[str]:
    """The search's corpus, with the other sides of open paraphrases, and then runs of words."""
    lines = corpus(data, planted_pairs(data), min(count, 1_000_000)).read_text().splitlines()
    if count > len(lines):
        files = [*data.glob("open/pairs/*"), *data.glob("open/parallel/en-*")]
        sides = (
            pd.read_parquet(f)["sentence2" if "pairs" in f.parts else "sentence1"]
            for f in sorted(files)
        )
        lines += sorted({" ".join(text.split()) for side in sides for text in side} - {""})
    more = natural_pairs(data, "long", max(0, count - len(lines)))
    lines += [text for text, _ in more]
    return [lines[n] for n in np.random.default_rng(0).permutation(len(lines))[:count]]


def removed_in(table: Path) -> set[tuple[str, int]]:
    rows = scan_delta(str(table)).read_all()
    return set(zip(rows["sts_source"].to_pylist(), rows["sts_row"].to_pylist(), strict=True))


def days(data: Path, first: int, count: int) -> None:
    daily = int(SHARE * first)
    lines, folder = lines_for(data, first + count * daily), RESULTS / "growth"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "days").mkdir(parents=True)

    def run(name: str) -> float:
        outputs = "-o", folder / name, "--removed", folder / f"{name}-removed"
        return measured([*STS, "dedupe", folder / "days", *outputs])["seconds"]

    seconds = []
    for day, stop in enumerate(range(first, len(lines) + 1, daily)):
        rows = (
            json.dumps({"text": text}) + "\n" for text in lines[(stop - daily) * bool(day) : stop]
        )
        (folder / f"days/{day:02}.jsonl").write_text("".join(rows))
        seconds.append(run("daily"))
    print("seconds:", *(f"{each:.1f}" for each in seconds))
    print(
        f"the median day took {np.median(seconds[1:]) / seconds[0]:.3f} of the first run",
        flush=True,
    )
    print(f"one run over everything: {run('whole'):.0f} s")
    ours, whole = (
        {row for row in removed_in(folder / f"{name}-removed") if not row[0].endswith("00.jsonl")}
        for name in ("daily", "whole")
    )
    print(f"of the {count} days' rows, the days removed {len(ours):,} and one run {len(whole):,}")
    print(f"both removed {len(ours & whole) / len(ours | whole):.1%} of those that either did")


def split(data: Path) -> None:
    """Beside a split of rows at random."""
    table = []
    for name in ("banking77", "clinc150", "bitext_support", "pairs/stackexchange_rewrites"):
        rows = pd.read_parquet(data / f"open/{'' if '/' in name else 'sentences/'}{name}.parquet")
        texts = ["text"] if "text" in rows else ["sentence1", "sentence2"]
        found = stslib.split(rows, texts, test=0.2, stratify="group" if "group" in rows else None)
        shares = []
        for is_test in (
            found["sts_split"] == "test",
            np.random.default_rng(0).random(len(rows)) < 0.2,
        ):
            test, train = rows[is_test], rows[~is_test][texts]
            leaked = (stslib.dedupe(test, text, against=train).removed.index for text in texts)
            shares += [is_test.mean(), len(set().union(*leaked)) / len(test)]
        largest = found["sts_cluster"].value_counts().max() / len(rows)
        table.append([name, len(rows), *(f"{s:.2%}" for s in (largest, *shares[:2], shares[3]))])
    markdown(["", "rows", "largest cluster", "test", "of those, leaked", "at random"], table)


if __name__ == "__main__":
    given = arguments(__doc__, rows=1_000_000, days=30)
    parts = {
        "split": lambda: split(given.data),
        "days": lambda: days(given.data, given.rows, given.days),
    }
    for part in given.only or parts:
        parts[part]()
