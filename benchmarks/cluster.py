"""The whole Spark job, start-up included: against its floor, on one core, and at scale.

--only takes any of: floor, cores, scale, minilm; and short or long.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import stslib
from benchmarks.common import LENGTHS, arguments, markdown, measured, pairs_file


def job(scorer: str, path: Path, *prefix: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        found = measured(
            [*prefix, sys.executable, "-m", "benchmarks.job", scorer, path, f"{folder}/t"]
        )
    print(
        scorer,
        path.name,
        *prefix,
        {name: round(value, 1) for name, value in found.items()},
        file=sys.stderr,
    )
    return found


def bare_seconds(path: Path, count: int, cores: int) -> float:
    """Of Model.score alone, shared between the cores. Timed on the first 200,000 pairs."""
    model, pairs = stslib.load(), stslib.read(path, limit=200_000)
    model.score(pairs["sentence1"][:999], pairs["sentence2"][:999])
    started = time.perf_counter()
    model.score(pairs["sentence1"], pairs["sentence2"])
    return (time.perf_counter() - started) * count / len(pairs) / cores


if __name__ == "__main__":
    given = arguments(__doc__, pairs=5_000_000)
    varieties = [name for name in LENGTHS if name in (given.only or [])] or list(LENGTHS)
    parts = set(given.only or []) - set(LENGTHS) or {"floor", "cores", "scale", "minilm"}
    cores, rows = sorted(os.sched_getaffinity(0)), []
    for variety in varieties if parts & {"floor", "cores"} else []:
        path = pairs_file(given.data, variety, given.pairs)
        whole = job("default", path)
        rows.append(
            [
                f"{variety}: the job",
                f"{whole['seconds']:.0f} s; largest worker {whole['worker']:.0f} MB",
            ]
        )
        if "floor" in parts:
            floor = job("constant", path)["seconds"]
            bare = bare_seconds(path, given.pairs, len(cores))
            rows.append(
                [
                    f"{variety}: against floor + scorer",
                    f"{floor:.0f} s + {bare:.0f} s; {whole['seconds'] / (floor + bare):.2f} times",
                ]
            )
        if "cores" in parts:
            one = job("default", path, "taskset", "-c", str(cores[0]))["seconds"]
            rows.append(
                [f"{variety}: on one core", f"{one:.0f} s; {one / whole['seconds']:.2f} times"]
            )
    if "scale" in parts:
        small, large = (
            job("default", pairs_file(given.data, "short", count))
            for count in (1_000_000, 10_000_000)
        )
        for key, unit in (("seconds", "s"), ("all", "MB")):
            rows.append(
                [
                    "1 and 10 million short pairs",
                    f"{small[key]:.0f} and {large[key]:.0f} {unit}; {large[key] / small[key]:.2f} "
                    "times",
                ]
            )
    if "minilm" in parts:
        rows.append(
            [
                "MiniLM in the same job, 10,000 short pairs",
                f"{job('MiniLM', pairs_file(given.data, 'short', 10_000))['seconds']:.0f} s",
            ]
        )
    markdown(["", "measured"], rows)
