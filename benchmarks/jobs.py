"""Whole jobs on both engines with the default model, beside the bare scorer and a bare Spark job.

--only takes any of: score, clean, profile.
"""

import contextlib
import cProfile
import os
import pstats
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deltalake import write_deltalake
from pyarrow import csv

from benchmarks.common import arguments, markdown, measured, pairs_file
from stslib.cli.main import main

ROOT = Path(__file__).parent.parent
EXAMPLE, LOCAL, SPARK = ROOT / "examples/pairs.tsv", ROOT / "sts", ROOT / "spark-submit.sh"
_BARE = """
import sys, time, stslib, pyarrow.csv as csv
part, parts = map(int, sys.argv[2:])
rows = csv.read_csv(sys.argv[1], parse_options=csv.ParseOptions(delimiter="\\t", quote_char=False))
size, model = len(rows) // parts, stslib.load()
a, b = (side.cast("large_string").combine_chunks() for side in rows.slice(part * size, size))
model.score(a[:999], b[:999])
print(flush=True), input()
started = time.perf_counter()
model.score(a, b)
print(time.perf_counter() - started)
"""
_BARE_SPARK = """
import sys, pandas as pd
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()
def half(x: pd.Series) -> pd.Series:
    return x / 2
spark.range(30).select(F.pandas_udf(half, "double")("id")).write.parquet(sys.argv[1])
spark.stop()
"""
# By stage: the module and the function whose time it is.
_STAGES = {
    "Opening the model": ("loading", "load"),
    "Detecting and sampling the input": ("job", "_unfinished", "_inspect"),
    "Reading and splitting rows": ("inputs", "<genexpr>"),
    "Scoring": ("task", "with_added"),
    "Writing Parquet": ("core", "write_table"),
    "Committing": ("table", "commit"),
}

Row = tuple[str, str]


class Jobs:
    def __init__(self, scratch: Path, data: Path) -> None:
        self.scratch, self._data = scratch, data
        self._environment = os.environ | {
            "SPARK_LOCAL_IP": "127.0.0.1",
            "STSLIB_PYTHON": sys.executable,
        }

    def file(self, count: int) -> Path:
        return pairs_file(self._data, "short", count).resolve()

    def table(self, count: int) -> Path:
        options = csv.ParseOptions(delimiter="\t", quote_char=False)
        write_deltalake(
            path := self.scratch / f"in-{count}",
            csv.open_csv(self.file(count), parse_options=options),
        )
        return path

    def run(self, *command: Any, times: int = 1) -> dict[str, float]:
        """The median. The last argument names the output, which is removed first."""
        output, runs = self.scratch / command[-1], []
        for _ in range(times):
            shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
            runs.append(
                measured(
                    command, cwd=self.scratch, env=self._environment, stderr=subprocess.DEVNULL
                )
            )
        print(*map(str, command[1:]), [round(run["seconds"], 1) for run in runs], file=sys.stderr)
        return {name: statistics.median(run[name] for run in runs) for name in runs[0]}

    def score(self, launcher: Path, source: Path, times: int = 1) -> dict[str, float]:
        return self.run(launcher, "score", source, "-o", "t", times=times)


def bare_seconds(path: Path) -> float:
    """Of Model.score alone, in one process for each core, on text that is in memory already."""
    cores = len(os.sched_getaffinity(0))
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    commands = ([sys.executable, "-c", _BARE, path, str(n), str(cores)] for n in range(cores))
    workers: list[Any] = [subprocess.Popen(command, **pipes) for command in commands]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        print(file=worker.stdin, flush=True)
    return max(float(worker.communicate()[0]) for worker in workers)


def score(jobs: Jobs, few: int, many: int) -> Iterator[Row]:
    tiny, half = (jobs.score(LOCAL, path, 3)["seconds"] for path in (EXAMPLE, jobs.file(500_000)))
    bare = statistics.median(bare_seconds(jobs.file(500_000)) for _ in range(3))
    yield "32 rows, local", f"{tiny:.1f} s"
    yield (
        "half a million, local",
        f"{half:.1f} s; {half / (tiny + bare):.2f} times 32 rows and {bare:.1f} s of scorer",
    )
    floor = jobs.run(sys.executable, "-c", _BARE_SPARK, "t", times=3)["seconds"]
    tiny = jobs.score(SPARK, EXAMPLE, 3)["seconds"]
    yield "32 rows, Spark", f"{tiny:.1f} s; {tiny / floor:.2f} times a bare job's {floor:.1f} s"
    millions = (many - few) / 1e6
    slopes = {"bare": (bare_seconds(jobs.file(many)) - bare_seconds(jobs.file(few))) / millions}
    yield "each further million, bare", f"{slopes['bare']:.1f} s"
    for name, launcher, source, peer in (
        ("local", LOCAL, jobs.file, "bare"),
        ("Spark", SPARK, jobs.file, "local"),
        ("Spark, from Delta", SPARK, jobs.table, "local"),
    ):
        small, large = (jobs.score(launcher, source(count)) for count in (few, many))
        slopes[name] = (large["seconds"] - small["seconds"]) / millions
        whole = f"{many:,} take {large['seconds']:.0f} s and {large['all']:,.0f} MB"
        yield (
            f"each further million, {name}",
            f"{slopes[name]:.1f} s; {slopes[name] / slopes[peer]:.2f} times {peer}; {whole}",
        )
    files = list(jobs.scratch.glob("t/*.parquet"))
    yield (
        "the table",
        f"{len(files)} files, {sum(f.stat().st_size for f in files) / many:.0f} bytes a pair",
    )


def clean(jobs: Jobs, count: int) -> Iterator[Row]:
    whole = jobs.score(LOCAL, jobs.file(count))["seconds"]
    yield f"`score`, {count:,} pairs", f"{whole:.1f} s"
    for command in (
        ("filter", "t", "--preset", "clean", "-o", "k"),
        ("report", "t", "-o", "r.html"),
    ):
        found = jobs.run(LOCAL, *command, times=3)
        yield (
            f"`{command[0]}`",
            f"{found['seconds']:.1f} s, {found['all']:,.0f} MB; "
            f"{found['seconds'] / whole:.2f} of `score`",
        )


def profile(jobs: Jobs, count: int) -> Iterator[Row]:
    """On one core, in this process."""
    command = ["score", str(jobs.file(count)), "-o", str(jobs.scratch / "profiled"), "--cores", "1"]
    with cProfile.Profile() as profiler, contextlib.suppress(SystemExit):
        main(arguments=command)
    stats: Any = pstats.Stats(profiler)
    for name, (module, *functions) in _STAGES.items():
        seconds = sum(
            times[3]
            for (file, _, function), times in stats.stats.items()
            if Path(file).stem == module and function in functions
        )
        yield name, f"{seconds:.1f} s, {seconds / stats.total_tt:.0%}"
    yield "All", f"{stats.total_tt:.1f} s"


if __name__ == "__main__":
    given = arguments(__doc__, few=2_000_000, many=10_000_000)
    with tempfile.TemporaryDirectory() as folder:
        jobs = Jobs(Path(folder), given.data)
        jobs.score(LOCAL, EXAMPLE)  # compiles
        parts = {
            "score": lambda: score(jobs, given.few, given.many),
            "clean": lambda: clean(jobs, given.few),
            "profile": lambda: profile(jobs, given.few),
        }
        markdown(["", "measured"], [row for name in given.only or parts for row in parts[name]()])
