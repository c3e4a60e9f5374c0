"""What the judge of paraphrases keeps, what a review's intervals are worth, and what both cost.

--only takes presets, junk, coverage or speed. Add `dev` for the pairs that cuts may be chosen on.
"""

import random
import shutil

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.growth import STS
from tools.distil.judge.rewordings import REWORDINGS, SIDES, open_pairs
from tools.distil.sources import Sources

_TRIALS = 200
_JUNK = {
    "<unk> in one side": lambda a, b, draw: (a, _in_place_of_a_word("<unk>", b, draw)),
    "UNK in one side": lambda a, b, draw: (a, _in_place_of_a_word("UNK", b, draw)),
    "a line after one side": lambda a, b, draw: (a, f"{b} Click here to subscribe."),
    "a line before both": lambda a, b, draw: (f"Share this story. {a}", f"Share this story. {b}"),
}


def _in_place_of_a_word(mark: str, text: str, draw: random.Random) -> str:
    words = text.split()
    words[draw.randrange(len(words))] = mark
    return " ".join(words)


def held_out(sources: Sources, split: str) -> pd.DataFrame:
    """And MRPC's pairs, of which no part was learned from."""
    pairs = open_pairs(sources)
    news = stslib.read(next(sources.folder.glob(f"mrpc/*{split.replace('dev', 'train')}*")))
    news = news.iloc[:, [0, 3, 4]].set_axis(["same", *SIDES], axis=1).assign(corpus="mrpc")
    return pd.concat([pairs[pairs["split"] == split], news], ignore_index=True)


def presets(sources: Sources, split: str) -> None:
    pairs = held_out(sources, split)
    before, after = (
        pairs.index.isin(stslib.clean(pairs[SIDES], "paraphrases", **rules).kept.index)
        for rules in ({"min_confidence": 0}, {})
    )
    rows = [
        [name, "yes" if same else "no", len(t), t["before"].mean(), t["after"].mean()]
        for (same, name), t in pairs.assign(before=before, after=after).groupby(["same", "corpus"])
    ]
    header = ["", "paraphrases", "pairs", "kept without the judge", "with it", "the judge takes"]
    markdown(header, [[*row, 1 - row[4] / row[3]] for row in rows])


def junk(sources: Sources, split: str) -> None:
    """Each kind goes into 2% of the good pairs. The others show what the rules cost."""
    pairs, draw = held_out(sources, split), random.Random(0)
    pairs = pairs[pairs["corpus"].isin(REWORDINGS)]
    kinds = draw.choices(["none", *_JUNK], [50 - len(_JUNK), *[1] * len(_JUNK)], k=len(pairs))
    rows = [
        _JUNK[kind](a, b, draw) if kind in _JUNK else (a, b)
        for kind, (a, b) in zip(kinds, pairs[SIDES].to_numpy(), strict=True)
    ]
    frame = pd.DataFrame(rows, columns=SIDES).assign(kind=kinds)
    print(stslib.clean(frame, drop_junk=True, by="kind").by.to_string(), end="\n\n")


def coverage(sources: Sources, split: str) -> None:
    """The sets' own labels answer each review."""
    pairs = held_out(sources, split)[[*SIDES, "same"]].drop_duplicates(SIDES)
    pairs = pairs.assign(sts_score=stslib.load().score(*(pairs[side] for side in SIDES)))
    truth = stslib.clean(pairs, "paraphrases").kept["same"]
    true = {"precision": truth.mean(), "recall": truth.sum() / pairs["same"].sum()}
    intervals = {name: [] for name in true}
    judged = pairs.assign(sts_confidence=1.0, sts_reason="")  # spares judging the table again
    for seed in range(_TRIALS):
        review = stslib.review(pairs, seed=seed).drop(columns="label")
        review = review.merge(pairs[[*SIDES, "same"]])
        found = stslib.clean(judged, "paraphrases", sample=review, label="same").sample
        for name in true:
            intervals[name].append(found[f"{name}_interval"])
    rows = []
    for name, ends in intervals.items():
        low, high = np.array(ends).T
        covers = (low <= true[name]) & (true[name] <= high)
        rows.append([name, true[name], covers.mean(), (high - low).mean()])
    markdown(["", "true", "covered", "mean width"], rows)


def speed(sources: Sources, split: str, count: int = 1_000_000, rounds: int = 3) -> None:
    """A quarter of the pairs are rewordings that score 3.5 or more. The rest are mismatched."""
    good = open_pairs(sources).query("corpus in @REWORDINGS")[SIDES]
    good = good[stslib.load().score(*(good[side] for side in SIDES)) >= 3.5]
    pairs = good.sample(count, replace=True, random_state=0, ignore_index=True)
    pairs["sentence2"] = np.where(pairs.index % 4, np.roll(pairs[SIDES[1]], 1), pairs[SIDES[1]])
    RESULTS.mkdir(parents=True, exist_ok=True)
    pairs.to_parquet(path := RESULTS / "quarter.parquet")
    plain, judged, kept = (RESULTS / f"quarter-{name}" for name in ("plain", "judged", "kept"))
    commands = {
        "score": ["score", path, "-o", plain],
        "score --verdict": ["score", path, "--verdict", "-o", judged],
        "filter --preset clean": ["filter", plain, "--preset", "clean", "-o", kept],
        "the same, after --verdict": ["filter", judged, "--preset", "clean", "-o", kept],
        "report": ["report", plain, "-o", RESULTS / "quarter.html"],
    }
    seconds = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            shutil.rmtree(command[-1], ignore_errors=True)
            seconds[name].append(measured([*STS, *command])["seconds"])
    least = {name: min(each) for name, each in seconds.items()}
    markdown(["", "seconds", "of score's"], [[n, s, s / least["score"]] for n, s in least.items()])


if __name__ == "__main__":
    given = arguments(__doc__)
    wanted = set(given.only or []) - {"dev"}
    for part in (presets, junk, coverage, speed):
        if not wanted or part.__name__ in wanted:
            part(Sources(given.data), "dev" if "dev" in (given.only or []) else "test")
