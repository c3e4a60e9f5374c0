"""`stslib.spark.dedupe`, `mine` and `join` beside the local engine, and what they cost a cluster.

--only takes agreement, driver, engines or skew.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.search import STS, corpus, planted_pairs
from benchmarks.sizes import spliced

# Writes its results, and then the heap that the JVM holds while they are still in use.
_ON_SPARK = """
import os, sys, stslib.spark
from stslib.engines.spark.session import session
job, source, folder = sys.argv[1:]
os.environ["PYSPARK_SUBMIT_ARGS"] = (
    f"--master local-cluster[2,1,2048] --executor-memory 2g --conf spark.eventLog.enabled=true "
    f"--conf spark.eventLog.dir={folder} --conf spark.eventLog.compress=false"
)
with session(job) as spark:
    found = getattr(stslib.spark, job)(spark.read.parquet(source), order_by="id")
    (found.removed if job == "dedupe" else found).write.parquet(f"{folder}/found")
    spark._jvm.System.gc()
    heap = spark._jvm.Runtime.getRuntime()
    open(f"{folder}/heap", "w").write(str((heap.totalMemory() - heap.freeMemory()) / 1e6))
"""
# Prints what a job costs past start-up. Only stages of over two seconds count for skew.
_TIMED = """
import json, os, sys, time, urllib.request, stslib.spark
from stslib.engines.spark.session import session
job, *sources = sys.argv[1:]
os.environ["PYSPARK_SUBMIT_ARGS"] = "--driver-memory 4g --conf spark.ui.enabled=true"
def run(*frames):
    found = getattr(stslib.spark, job)(*frames)
    (found.kept if job == "dedupe" else found).write.format("noop").mode("append").save()
def asked(path):
    context = spark.sparkContext
    url = f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/{path}"
    return json.load(urllib.request.urlopen(url))
with session(job) as spark:
    frames = list(map(spark.read.parquet, sources))
    run(*(frame.limit(3000).repartition(2) for frame in frames))
    jobs, first, started = len(asked("jobs")), asked("stages")[0]["stageId"], time.perf_counter()
    run(*frames)
    seconds = time.perf_counter() - started
    stages = [s for s in asked("stages?status=complete") if s["stageId"] > first]
    tasks = [
        asked(f"stages/{s['stageId']}/0/taskSummary?quantiles=0.5,1")["executorRunTime"]
        for s in stages if s["executorRunTime"] > 2000
    ]
    print(json.dumps({
        "seconds": round(seconds), "jobs": len(asked("jobs")) - jobs,
        "seconds of tasks": sum(s["executorRunTime"] for s in stages) // 1000,
        "shuffle, MB": sum(s["shuffleWriteBytes"] for s in stages) // 10**6,
        "slowest task over its stage's median": round(max(most / mid for mid, most in tasks), 1),
    }))
"""


def on_both_engines(job: str, *sides: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{n}.parquet") for n in range(len(sides))]
        for path, texts in zip(paths, sides, strict=True):
            pd.DataFrame({"text": texts}).to_parquet(path, row_group_size=50_000)
        others = ("--against", paths[1]) if paths[1:] else ()
        local = measured([*STS, job, paths[0], *others, "-o", Path(scratch, "out.parquet")])
        print(f"{job}, {len(sides[0]):,} rows: {local['seconds']:.0f} s locally", flush=True)
        subprocess.run([sys.executable, "-c", _TIMED, job, *paths], check=True)


def engines(data: Path, texts: list[str], count: int) -> None:
    """`join` has articles' titles on the right, and on the left those with a word more."""
    draw = np.random.default_rng(0)
    on_both_engines("dedupe", spliced([t for t in texts if t.count(" ") > 6], count, draw).tolist())
    titles = pd.read_parquet(data / "wikipedia/schools-2007", columns=["title"])["title"]
    titles = titles.str.replace("_", " ").tolist()
    places = draw.integers((len(titles), len(texts)), size=(count, 2))
    names = [f"{titles[title]} {texts[text].split()[-1]}" for title, text in places]
    on_both_engines("join", names, titles)


def skew(texts: list[str]) -> None:
    """One template has a third of the rows."""
    draw = random.Random(0)
    numbers = draw.sample(range(10**7, 10**8), len(texts) // 2)
    rows = texts + [
        f"Your order number {n} has been shipped and will arrive soon." for n in numbers
    ]
    draw.shuffle(rows)
    on_both_engines("dedupe", rows)


def on_spark(job: str, texts: list[str]) -> tuple[pd.DataFrame, dict[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pd.DataFrame({"id": range(len(texts)), "text": texts}).to_parquet(
            folder / "in", row_group_size=50_000
        )
        took = measured(
            [sys.executable, "-c", _ON_SPARK, job, folder / "in", folder], stderr=subprocess.DEVNULL
        )
        lines = (line for log in folder.glob("eventlog*/events*") for line in log.open())
        tasks = [json.loads(line)["Task Metrics"] for line in lines if '"Task Metrics"' in line]
        took["shuffle"] = (
            sum(t["Shuffle Write Metrics"]["Shuffle Bytes Written"] for t in tasks) / 1e6
        )
        took["tasks"] = sum(t["Executor Run Time"] for t in tasks) / 1e3
        return pd.read_parquet(folder / "found"), took | {
            "heap": float((folder / "heap").read_text())
        }


def agreement(texts: list[str]) -> None:
    places = ["sts_position", "sts_match_position"]
    both = {
        "dedupe": (
            set(stslib.dedupe(texts).removed.index),
            set(on_spark("dedupe", texts)[0]["id"]),
        ),
        "mine": [
            set(map(tuple, x[places].values))
            for x in (stslib.mine(texts), on_spark("mine", texts)[0])
        ],
    }
    rows = [
        [job, len(here), len(there), len(here & there) / len(here | there)]
        for job, (here, there) in both.items()
    ]
    markdown([f"{len(texts):,} texts", "local", "Spark", "both, of either"], rows)


def driver(texts: list[str]) -> None:
    """Half of the rows are near copies, so the matches grow with the rows."""
    rows = []
    for count in (len(texts) // 20, len(texts) // 2):
        doubled = [*texts[:count], *(f"{text.lower()} " for text in texts[:count])]
        random.Random(0).shuffle(doubled)
        removed, took = on_spark("dedupe", doubled)
        figures = (
            took[name] for name in ("driver", "heap", "worker", "shuffle", "tasks", "seconds")
        )
        rows.append([len(doubled), len(removed), *map(round, figures)])
    header = [
        "driver's Python, MB",
        "its JVM's heap, MB",
        "a worker, MB",
        "shuffle, MB",
        "tasks, s",
        "s",
    ]
    markdown(["rows", "removed", *header], rows)


if __name__ == "__main__":
    given = arguments(__doc__, rows=1_000_000)
    RESULTS.mkdir(parents=True, exist_ok=True)
    lines = corpus(given.data, planted_pairs(given.data), given.rows).read_text().splitlines()
    parts = {
        "agreement": lambda: agreement(lines[: given.rows // 10]),
        "driver": lambda: driver(lines[: given.rows]),
        "engines": lambda: engines(given.data, lines, 2 * given.rows),
        "skew": lambda: skew(lines[: 2 * given.rows // 3]),
    }
    for part in given.only or parts:
        parts[part]()
