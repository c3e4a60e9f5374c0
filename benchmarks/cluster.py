"""The whole Spark job, start-up included: against its floor, on one core, and at scale.

--only takes any of: floor, cores, scale, minilm; and short or long.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import stslib
from benchmarks.common import LENGTHS, arguments, markdown, measured, pairs_file

_FOR_MINILM = 10_000  # pairs
Row = tuple[str, str]


def job(scorer: str, path: Path, *prefix: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks.job", scorer, path, f"{folder}/t"]
        found = measured([*prefix, *command])
    print(scorer, path.name, *prefix, {key: round(found[key]) for key in found}, file=sys.stderr)
    return found


def bare_seconds(path: Path, count: int) -> float:
    """Of Model.score alone, on one core. Timed on the first 500,000 pairs."""
    model, pairs = stslib.load(), stslib.read(path, limit=500_000)
    model.score(pairs["sentence1"][:999], pairs["sentence2"][:999])
    started = time.perf_counter()
    model.score(pairs["sentence1"], pairs["sentence2"])
    return (time.perf_counter() - started) * count / len(pairs)


def one_variety(path: Path, count: int, parts: set[str]) -> Iterator[Row]:
    cores, whole = sorted(os.sched_getaffinity(0)), job("default", path)
    seconds = whole["seconds"]
    yield "the job", f"{seconds:.0f} s; largest worker {whole['worker']:.0f} MB"
    if "floor" in parts:
        floor, bare = job("constant", path)["seconds"], bare_seconds(path, count) / len(cores)
        ratio = seconds / (floor + bare)
        yield "against floor + scorer", f"{floor:.0f} s + {bare:.0f} s; {ratio:.2f} times"
    if "cores" in parts:
        one = job("default", path, "taskset", "-c", str(cores[0]))["seconds"]
        yield "on one core", f"{one:.0f} s; {one / seconds:.2f} times"


def scale(data: Path) -> Iterator[Row]:
    small, large = (job("default", pairs_file(data, "short", n)) for n in (1_000_000, 10_000_000))
    for key, unit in (("seconds", "s"), ("all", "MB")):
        both = f"{small[key]:.0f} and {large[key]:.0f} {unit}"
        yield "1 and 10 million short pairs", f"{both}; {large[key] / small[key]:.2f} times"


if __name__ == "__main__":
    given = arguments(__doc__, pairs=5_000_000)
    varieties = [name for name in LENGTHS if name in (given.only or [])] or list(LENGTHS)
    parts = set(given.only or []) - set(LENGTHS) or {"floor", "cores", "scale", "minilm"}
    rows: list[Row] = []
    for variety in varieties:
        if parts & {"floor", "cores"}:
            found = one_variety(pairs_file(given.data, variety, given.pairs), given.pairs, parts)
            rows += [(f"{variety}: {name}", figures) for name, figures in found]
        if "minilm" in parts:
            seconds = job("MiniLM", pairs_file(given.data, variety, _FOR_MINILM))["seconds"]
            rows.append((f"{variety}: MiniLM on {_FOR_MINILM:,} pairs", f"{seconds:.0f} s"))
    if "scale" in parts:
        rows += scale(given.data)
    markdown(["", "measured"], rows)
