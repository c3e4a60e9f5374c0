"""A long stream through `dedupe_into`, which is killed twice, and what its driver holds meanwhile.

Each kill comes after a batch's commit, and before Spark has noted it.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.common import RESULTS, arguments, markdown, natural_pairs
from stslib.corpus.formats.delta import scan_delta

FOLDER = (RESULTS / "stream").resolve()
_NEW, _REPEATED = 40, 10  # rows of a batch
_KILLED = 9


def megabytes_in(folder: Path) -> float:
    used = subprocess.run(["du", "-sk", folder], capture_output=True, text=True).stdout
    return int(used.split()[0]) / 1e3


def drive(last: int) -> None:
    """Runs the stream in this process, which dies after the last batch's commit."""
    import stslib.spark
    from stslib.engines.spark.session import session

    add = stslib.spark.dedupe_into(FOLDER / "kept", "text", id="id", removed=FOLDER / "removed")

    def noted(batch, number):
        started = time.perf_counter()
        add(batch, number)
        seconds = time.perf_counter() - started
        spark._jvm.System.gc()
        heap = spark._jvm.Runtime.getRuntime()
        figures = {
            "batch": number,
            "seconds": seconds,
            "Python, MB": psutil.Process().memory_info().rss / 1e6,
            "heap, MB": (heap.totalMemory() - heap.freeMemory()) / 1e6,
            "temporary files, MB": megabytes_in(Path(os.environ["TMPDIR"])),
        }
        with (FOLDER / "figures.jsonl").open("a") as file:
            print(json.dumps(figures), file=file)
        if number == last:
            spark.sparkContext._gateway.proc.kill()
            os._exit(_KILLED)

    with session("stream", delta=True) as spark:
        reader = spark.readStream.option("maxFilesPerTrigger", 1)
        rows = reader.json(str(FOLDER / "in"), "id long, text string")
        writer = rows.writeStream.foreachBatch(noted).trigger(availableNow=True)
        writer.start(checkpointLocation=str(FOLDER / "checkpoint")).awaitTermination()


def main(data: Path, batches: int) -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "in").mkdir(parents=True)
    texts = [text for text, _ in natural_pairs(data, "long", batches * _NEW)]
    size = _NEW + _REPEATED
    for n in range(batches):
        again = [text.lower() for text in texts[n * _REPEATED :][:_REPEATED]]
        rows = {"id": range(n * size, (n + 1) * size), "text": texts[n * _NEW :][:_NEW] + again}
        pd.DataFrame(rows).to_json(FOLDER / f"in/{n:04}.json", orient="records", lines=True)
    for last in (batches // 10, batches // 5, -1):  # early, so that the last life is long
        (temporary := FOLDER / f"temporary {last}").mkdir()
        places = dict.fromkeys(["TMPDIR", "SPARK_LOCAL_DIRS"], str(temporary))
        command = sys.executable, "-c", f"from benchmarks.stream import drive; drive({last})"
        status = subprocess.run(command, env=os.environ | places).returncode
        assert status == (0 if last < 0 else _KILLED)
    kept, removed = (scan_delta(str(FOLDER / n)).read_all()["id"] for n in ("kept", "removed"))
    is_whole = sorted([*kept.to_pylist(), *removed.to_pylist()]) == list(range(batches * size))
    print(f"kept {len(kept):,} and removed {len(removed):,}; each row is there once: {is_whole}")
    figures = pd.read_json(FOLDER / "figures.jsonl", lines=True)
    medians = figures.groupby(figures["batch"] * 10 // batches).median()
    markdown(medians.columns.tolist(), medians.round().astype(int).to_numpy().tolist())


if __name__ == "__main__":
    given = arguments(__doc__, batches=200)
    main(given.data, given.batches)
