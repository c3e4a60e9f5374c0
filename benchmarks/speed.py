"""Everything side by side, from raw text to scores, on one pinned core.

Each scorer has a process of its own, and they take turns, so a slow spell falls on all alike.
Every round has fresh pairs. Warm-up is apart. With --only multi ..., the pairs are translations.
"""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

from benchmarks.common import LENGTHS, arguments, load, markdown, pairs_file, save
from benchmarks.peers import MINILM, SCORERS

THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
)


def serve(name: str, line: Connection) -> None:
    score = SCORERS[name][0]()
    while pairs := line.recv():
        started = time.perf_counter()
        score(*pairs)
        seconds = time.perf_counter() - started
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        line.send((1e6 * seconds / len(pairs[0]), megabytes))


def time_scorers(names: list[str], files: dict[str, Path], rounds: int) -> dict[str, dict]:
    lines, context = {}, multiprocessing.get_context("forkserver")
    for name in names:
        lines[name], theirs = context.Pipe()
        context.Process(target=serve, args=(name, theirs), daemon=True).start()
    results: dict[str, dict] = {name: {} for name in names}
    for variety, path in files.items():
        rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
        size = len(rows) // rounds
        for turn in range(-1, rounds):
            for name, line in lines.items():
                count = max(4, int(len(rows) * SCORERS[name][1] / rounds))
                some = rows[turn * size :][:count] if turn >= 0 else rows[-max(4, count // 10) :]
                line.send([list(side) for side in zip(*some, strict=True)])
                microseconds, results[name]["megabytes"] = line.recv()
                if turn >= 0:
                    results[name].setdefault(variety, []).append(microseconds)
    for line in lines.values():
        line.send(None)
    return results


def shown(value: float) -> str:
    return f"{value:,.1f}" if value < 1000 else f"{value:,.0f}"


def start_up(rounds: int) -> dict[str, float]:
    commands = {
        "sts compare": ["-m", "stslib", "compare", "A man sings.", "A guy is singing."],
        "loading MiniLM": [
            "-c",
            f"import sentence_transformers as s; s.SentenceTransformer({MINILM!r})",
        ],
    }

    def seconds(words: list[str]) -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *words], check=True, capture_output=True)
        return time.perf_counter() - started

    turns = [{name: seconds(words) for name, words in commands.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(turn[name] for turn in turns[1:]) for name in commands}


if __name__ == "__main__":
    given = arguments(__doc__, pairs=200_000, rounds=5)
    first = (given.only or ["default"])[0]
    varieties = ["translated"] if first == "multi" else list(LENGTHS)
    files = {variety: pairs_file(given.data, variety, given.pairs) for variety in varieties}
    os.environ |= dict.fromkeys(THREAD_SETTINGS, "1") | {"TOKENIZERS_PARALLELISM": "false"}
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    results = time_scorers(given.only or list(SCORERS), files, given.rounds)
    save("speed-multi" if first == "multi" else "speed", results)
    from benchmarks.reported import COMMON  # late, to keep it out of the scorers' memory

    accuracy, rows = load("accuracy"), []
    for name, found in results.items():
        row = [name]
        for variety in varieties:
            times, base = found[variety], statistics.median(results[first][variety])
            median = statistics.median(times)
            row += [
                f"{shown(median)} ({shown(min(times))} to {shown(max(times))})",
                shown(median / base),
            ]
        rows.append([*row, round(found["megabytes"]), accuracy.get(name, {}).get(COMMON)])
    columns = [name for each in varieties for name in (f"{each}, µs a pair", f"÷ {first}")]
    markdown(["", *columns, "peak MB", "Pearson"], rows)
    if not given.only:
        seconds = start_up(given.rounds)
        markdown(["", "seconds"], [[name, f"{seconds[name]:.2f}"] for name in seconds])
