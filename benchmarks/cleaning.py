"""The presets, on corpora that a seeded script has made noisy.

--only takes clean or translations; add `dev` for the pairs that settings may be chosen on.
"""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from benchmarks.common import RESULTS, arguments, markdown
from tools.distil.sources import Sources, split_of

PARAPHRASES = ("tatoeba_paraphrases", "sgdx_descriptions", "stackexchange_rewrites", "onestop_news")
_OF_A_SET = 1_500
_JUNK = (
    "<p>{}</p>",
    '<a href="/item?id=7">{}</a>',
    "{}&nbsp;<br>",
    "{} https://example.org/a/1",
    "{0} {0} {0}",
)
_NOISE = {"misaligned": 0.3, "copy": 0.2, "truncated": 0.2, "junk": 0.2, "foreign": 0.1}


def truncated(text: str, draw: random.Random) -> str:
    words, share = text.split(), draw.uniform(0.3, 0.8)
    if len(words) < 3:
        return text[: max(1, int(share * len(text)))]
    return " ".join(words[: max(1, int(share * len(words)))])


def noisy_paraphrases(sources: Sources, split: str) -> pd.DataFrame:
    """Paraphrases by people, and as many rows of noise."""
    tables = (pd.read_parquet(sources.folder / f"open/pairs/{n}.parquet") for n in PARAPHRASES)
    own = (t[[split_of(a, 1) == split for a in t["sentence1"]]].head(_OF_A_SET) for t in tables)
    pairs = [pair for t in own for pair in zip(t["sentence1"], t["sentence2"], strict=True)]
    translated = pd.concat(
        map(pd.read_parquet, sorted(sources.folder.glob(f"open/eval/stsb-*-{split}*")))
    )
    foreign, draw = (
        translated[translated["label"] >= 4].to_numpy()[:, :2].tolist(),
        random.Random(0),
    )
    rows = [(a, b, "true") for a, b in pairs]
    for n, (a, b) in enumerate(pairs):
        marks = ["".join(draw.choices("!?.-*#", k=draw.randint(3, 9))) for _ in "ab"]
        noise = {
            "misaligned": (a, pairs[n - draw.randint(5, 9)][1]),  # nearer rows may mean the same
            "copy": (a, draw.choice([a, a.lower(), a.rstrip(".?")])),
            "truncated": (a, truncated(draw.choice([a, b]), draw)),
            "junk": marks if draw.random() < 0.3 else (a, draw.choice(_JUNK).format(b)),
            "foreign": draw.choice(foreign),
        }
        (kind,) = draw.choices(list(_NOISE), list(_NOISE.values()))
        rows.append((*noise[kind], kind))
    draw.shuffle(rows)
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "kind"])


def noisy_translations(translations: pd.DataFrame) -> pd.DataFrame:
    """A quarter each of translations, misaligned neighbours, copies and truncations."""
    pairs, draw, rows = (
        translations.drop_duplicates("english").to_dict("records"),
        random.Random(0),
        [],
    )
    for n, pair in enumerate(pairs):
        a, b = pair["english"], pair["text"]
        cut = (a, truncated(b, draw)) if draw.random() < 0.5 else (truncated(a, draw), b)
        rows += [(a, b, "true"), (a, pairs[n - 1]["text"], "misaligned")]
        rows += [(*[draw.choice([a, b])] * 2, "copy"), (*cut, "truncated")]
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "kind"])


def sts(*words: object) -> None:
    subprocess.run(
        [sys.executable, "-m", "stslib", *map(str, words)], check=True, capture_output=True
    )


def scored(rows: pd.DataFrame, model: str) -> Path:
    shutil.rmtree(table := RESULTS / f"noisy-{model}", ignore_errors=True)
    RESULTS.mkdir(parents=True, exist_ok=True)
    rows.to_parquet(path := RESULTS / "noisy.parquet")
    sts("score", path, "--model", model, "-o", table)
    return table


def kept(table: Path, *rules: str) -> pd.Series:
    sts("filter", table, *rules, "-o", path := RESULTS / "kept.parquet", "--overwrite")
    return pd.read_parquet(path)["kind"].value_counts()


def clean(sources: Sources, split: str) -> None:
    rows = noisy_paraphrases(sources, split)
    table, kinds = scored(rows, "default"), ["true", *_NOISE]
    found = {"all": rows["kind"].value_counts()}
    found |= {preset: kept(table, "--preset", preset) for preset in ("paraphrases", "clean")}
    markdown(
        ["", *kinds, "precision"],
        [[n, *(int(c.get(k, 0)) for k in kinds), c["true"] / c.sum()] for n, c in found.items()],
    )


def translations(sources: Sources, split: str) -> None:
    languages = dict(list(sources.translations(split).groupby("language")))
    rows = pd.concat(noisy_translations(t).assign(language=code) for code, t in languages.items())
    table, found = scored(rows, "multi"), {}
    for code in languages:
        only = "--where", f"language = '{code}'"
        found[code] = kept(table, "--preset", "translations", "--languages", f"en,{code}", *only)
    found["all"], true = pd.DataFrame(found).sum(axis=1), rows[rows["kind"] == "true"]
    sizes = dict(true["language"].value_counts()) | {"all": len(true)}
    markdown(
        ["", "translations", "precision", "recall"],
        [[n, int(sizes[n]), c["true"] / c.sum(), c["true"] / sizes[n]] for n, c in found.items()],
    )
    print(found["all"].astype(int).to_dict())


if __name__ == "__main__":
    given = arguments(__doc__)
    parts = [part for part in given.only or [] if part != "dev"] or ["clean", "translations"]
    for part in parts:
        split = "dev" if "dev" in (given.only or []) else "test"
        {"clean": clean, "translations": translations}[part](Sources(given.data), split)
