"""Whole jobs on both engines, start-up included, beside an earlier commit and the bare scorer.

--only takes any of: small, local, scale, spark.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.common import arguments, markdown, measured, pairs_file

ROOT = Path(__file__).parent.parent
EARLIER = "ad49173"  # the last commit with Spark as its only engine
_BARE = """
import sys, time, stslib, pyarrow.csv as csv
part, parts = map(int, sys.argv[2:])
rows = csv.read_csv(sys.argv[1], parse_options=csv.ParseOptions(delimiter="\\t", quote_char=False))
size, model = len(rows) // parts, stslib.load(%r)
a, b = (side.cast("large_string").combine_chunks() for side in rows.slice(part * size, size))
model.score(a[:999], b[:999])
print(flush=True), input()
started = time.perf_counter()
model.score(a, b)
print(time.perf_counter() - started)
"""
MODEL = "en-1"  # the one that both commits have

Row = tuple[str, str]


class Jobs:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self._earlier = scratch, scratch / "earlier"
        self._earlier.mkdir()
        code = subprocess.check_output(["git", "archive", EARLIER], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=code, cwd=self._earlier, check=True)

    def run(self, *given: Any, earlier: bool = False) -> dict[str, float]:
        """The last argument names the output, which is removed first."""
        output, code = self.scratch / given[-1], self._earlier if earlier else ROOT
        shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
        model = ["--model", MODEL] if given[0] == "score" and not earlier else []
        command = [sys.executable, "-P", "-m", "stslib", *given[:-1], *model, "-o", output]
        found = measured(command, cwd=self.scratch, env=os.environ | {"PYTHONPATH": str(code)})
        print(
            *given, "earlier" * earlier, {k: round(v, 1) for k, v in found.items()}, file=sys.stderr
        )
        return found


def small(jobs: Jobs) -> Iterator[Row]:
    """The README's first three commands, warm."""
    score = ("score", ROOT / "examples/pairs.tsv", "--show", 5, "t")
    jobs.run(*score, earlier=True)
    for command in (
        score,
        ("filter", "t", "--preset", "paraphrases", "k.tsv"),
        ("report", "t", "r.html"),
    ):
        before = jobs.run(*command, earlier=True)["seconds"]
        now = statistics.median([jobs.run(*command)["seconds"] for _ in range(4)][1:])
        yield f"`{command[0]}`, 32 rows", f"{now:.1f} s against {before:.0f} s; {now / before:.3f}"


def bare_seconds(path: Path) -> float:
    """Of Model.score alone, in one process for each core, on text that is in memory already."""
    cores = len(os.sched_getaffinity(0))
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    commands = (
        [sys.executable, "-c", _BARE % MODEL, path, str(n), str(cores)] for n in range(cores)
    )
    workers: list[Any] = [subprocess.Popen(command, **pipes) for command in commands]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        print(file=worker.stdin, flush=True)
    return max(float(worker.communicate()[0]) for worker in workers)


def local(jobs: Jobs, path: Path) -> Iterator[Row]:
    bare, whole = bare_seconds(path), jobs.run("score", path, "t")
    yield "the bare scorer", f"{bare:.0f} s"
    yield "`score`", f"{_cost(whole)}; {whole['seconds'] / bare:.2f} times the bare scorer"
    for command in (("filter", "t", "--preset", "paraphrases", "k"), ("report", "t", "r.html")):
        found = jobs.run(*command)
        yield (
            f"`{command[0]}`",
            f"{_cost(found)}; {found['seconds'] / whole['seconds']:.2f} of `score`",
        )


def scale(jobs: Jobs, paths: list[Path]) -> Iterator[Row]:
    few, many = (jobs.run("score", path, "t") for path in paths)
    ratios = f"{many['seconds'] / few['seconds']:.1f} and {many['all'] / few['all']:.2f} times"
    yield "1 and 10 million pairs", f"{_cost(few)} and {_cost(many)}; {ratios}"


def spark(jobs: Jobs, path: Path) -> Iterator[Row]:
    before = jobs.run("score", path, "t", earlier=True)
    yield f"{EARLIER} on Spark", _cost(before)
    for committer in ("delta-spark", "deltalake"):
        found = jobs.run("score", path, "--engine", "spark", "--committer", committer, "t")
        speed = f"{before['seconds'] / found['seconds']:.2f} times as fast"
        yield (
            f"Spark, {committer}",
            f"{_cost(found)}, largest worker {found['worker']:.0f} MB; {speed}",
        )


def _cost(found: dict[str, float]) -> str:
    return f"{found['seconds']:.0f} s, {found['all']:,.0f} MB"


if __name__ == "__main__":
    given = arguments(__doc__, pairs=5_000_000)

    def file(count: int) -> Path:
        return pairs_file(given.data, "short", count).resolve()

    with tempfile.TemporaryDirectory() as folder:
        jobs = Jobs(Path(folder))
        parts = {
            "small": lambda: small(jobs),
            "local": lambda: local(jobs, file(given.pairs)),
            "scale": lambda: scale(jobs, [file(1_000_000), file(10_000_000)]),
            "spark": lambda: spark(jobs, file(given.pairs)),
        }
        markdown(["", "measured"], [row for name in given.only or parts for row in parts[name]()])
