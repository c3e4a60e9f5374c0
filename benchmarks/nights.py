"""A Delta table of a million rows, of which a night changes 1% in a few files.

--only takes score or dedupe.
"""

import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.growth import STS, lines_for

_FILES, _TOUCHED, _SHARE, _NIGHTS = 50, 2, 0.01, 3
_OPTIONS = {"score": ("--a", "text", "--b", "other"), "dedupe": ("--text", "text")}


def changed(table: Path, rows: int, night: int, texts: list[str]) -> None:
    """Of the changes, half are updates, a quarter deletes and a quarter new rows."""
    size, quarter = _TOUCHED * rows // _FILES, int(_SHARE * rows / 4)
    ids = night * size + np.random.default_rng(night).permutation(size)[: 3 * quarter]
    ids = np.append(ids, rows + night * quarter + np.arange(quarter))
    some = texts[night * len(ids) :][: len(ids)]
    changes = pa.table({"id": ids, "text": some, "other": some[::-1]})
    DeltaTable(table).delete(f"id IN ({', '.join(map(str, ids[:quarter]))})")
    within = f"old.id = new.id AND old.id BETWEEN {night * size} AND {(night + 1) * size - 1}"
    merging = DeltaTable(table).merge(changes[quarter:], within, "new", "old")
    merging.when_matched_update_all().when_not_matched_insert_all().execute()


def nights(job: str, lines: list[str], rows: int) -> list[str]:
    shutil.rmtree(folder := RESULTS / "nights", ignore_errors=True)
    whole = pa.table({"id": range(rows), "text": lines[:rows], "other": lines[1 : rows + 1]})
    write_deltalake(folder / "few", whole[:32])
    for start in range(0, rows, rows // _FILES):
        write_deltalake(folder / "all", whole[start : start + rows // _FILES], mode="append")

    def run(name: str) -> float:
        removed = ("--removed", folder / f"{name}-removed") if job == "dedupe" else ()
        options = *_OPTIONS[job], "--id", "id", "-o", folder / f"{name}-out", *removed
        return measured([*STS, job, folder / name, *options])["seconds"]

    start_up, first, later = run("few"), run("all"), []
    for night in range(_NIGHTS):
        changed(folder / "all", rows, night, lines[rows:])
        later.append(run("all"))
    night = float(np.median(later))
    seconds = (f"{each:.1f}" for each in (start_up, first, night, run("all")))
    return [job, *seconds, f"{(night - start_up) / (first - start_up):.2f}"]


if __name__ == "__main__":
    given = arguments(__doc__, rows=1_000_000)
    texts = lines_for(given.data, int(given.rows * (1 + _NIGHTS * _SHARE)))
    markdown(
        ["", "start-up", "first run", "a night", "no change", "a night's share, past start-up"],
        [nights(job, texts, given.rows) for job in given.only or _OPTIONS],
    )
