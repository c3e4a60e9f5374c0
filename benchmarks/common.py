"""The benchmarks' pairs, and how they report."""

import argparse
import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil
import pyarrow.parquet as pq

from stslib.reports.plain_text import figure

LENGTHS = {"short": 10, "long": 25}
RESULTS = Path("out", "benchmarks")


def arguments(description: str | None, **defaults: int | str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data", type=Path, help="holds sts2012/, stsb/, mrpc/, wikipedia/, wordsim/"
    )
    parser.add_argument("--only", nargs="+", help="run just these parts")
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


def natural_pairs(data: Path, variety: str, count: int) -> Iterator[tuple[str, str]]:
    """Runs of words from random places in Wikipedia, sharing from none to most of their words."""
    parts = sorted((data / "wikipedia" / "schools-2007").glob("*.parquet"))
    text = " ".join(text for part in parts for text in pq.read_table(part)["text"].to_pylist())
    words, length, draw = text.split(), LENGTHS[variety], random.Random(0)
    spread = length // 3
    for start in draw.sample(range(len(words) - 3 * length), count):
        other = start + draw.randint(1, length)
        ends = (at + length + draw.randint(-spread, spread) for at in (start, other))
        yield " ".join(words[start : next(ends)]), " ".join(words[other : next(ends)])


def translated_pairs(data: Path, count: int) -> Iterator[tuple[str, str]]:
    """English beside its translations, in all fourteen languages at once."""
    paths = sorted(data.glob("open/parallel/en-*"))
    rows = [row for path in paths for row in pq.read_table(path).to_pylist()]
    for row in random.Random(0).sample(rows, count):
        yield " ".join(row["sentence1"].split()), " ".join(row["sentence2"].split())


def pairs_file(data: Path, variety: str, count: int) -> Path:
    path = RESULTS / f"{variety}-{count}.tsv"
    if not path.exists():
        RESULTS.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".partial").open("w") as file:
            file.write("sentence1\tsentence2\n")
            is_english = variety in LENGTHS
            pairs = (
                natural_pairs(data, variety, count) if is_english else translated_pairs(data, count)
            )
            file.writelines(f"{a}\t{b}\n" for a, b in pairs)
        path.with_suffix(".partial").rename(path)
    return path


def measured(command: Sequence[Any], limit: float = math.inf, **options: Any) -> dict[str, float]:
    """Seconds, cores' seconds, and peak megabytes: of all processes, the first, and any worker.

    A command is stopped when it has run for `limit` seconds.
    """
    started, before = time.perf_counter(), sum(os.times()[2:4])
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    peaks = {"all": 0.0, "driver": 0.0, "worker": 0.0}
    while True:
        try:
            status = process.wait(0.25)
            break
        except psutil.TimeoutExpired:
            if time.perf_counter() - started > limit:
                process.kill()
        try:
            own, *others = [
                (p.memory_info().rss / 1e6, " ".join(p.cmdline()))
                for p in (process, *process.children(recursive=True))
            ]
        except psutil.Error:
            continue
        workers = [size for size, line in others if "pyspark.daemon" in line]
        now = {
            "all": own[0] + sum(size for size, _ in others),
            "driver": own[0],
            "worker": max(workers, default=0),
        }
        peaks = {name: max(peaks[name], size) for name, size in now.items()}
    seconds, cores = time.perf_counter() - started, sum(os.times()[2:4]) - before
    if status and seconds < limit:
        sys.exit(f"{command} failed")
    return {"seconds": seconds, "cores": cores, **peaks}


def checked_out(commit: str) -> Path:
    (folder := RESULTS / commit).mkdir(exist_ok=True)
    subprocess.run(["git", "archive", "-o", folder / "code.tar", commit], check=True)
    shutil.unpack_archive(folder / "code.tar", folder, filter="data")
    return folder


def markdown(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| "
            + " | ".join(re.sub(r"^(-?)0\.(\d{4})$", r"\1.\2", figure(cell)) for cell in row)
            + " |"
        )
    print(flush=True)


def save(name: str, results: Any) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(load(name) | results, indent=1))


def load(name: str) -> dict[str, Any]:
    path = RESULTS / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}
