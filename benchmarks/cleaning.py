"""The presets, on corpora that a seeded script has made noisy.

--only takes clean, informal, translations or weights. Add `dev` for the pairs that settings may be
chosen on. --model names the model for translations.
"""

import functools
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import stslib
from benchmarks.common import RESULTS, arguments, markdown
from stslib.text.mistranslation import Coverage
from stslib.text.pairs import as_texts
from tools.distil.parallel_lessons import UNSEEN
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


def noisy_translations(translations: pd.DataFrame, language: str) -> pd.DataFrame:
    """For each translation: a misaligned neighbour, a copy, a truncation, and one other fault.

    Every translation that has a number or an English negation also comes with that changed.
    """
    pairs = translations.drop_duplicates("english").to_dict("records")
    draw, more, rows = random.Random(0), random.Random(1), []
    sources: list[str] = []
    for n, pair in enumerate(pairs):
        a, b = pair["english"], pair["text"]
        cut = (a, truncated(b, draw)) if draw.random() < 0.5 else (truncated(a, draw), b)
        rows += [(a, b, "true"), (a, pairs[n - 1]["text"], "misaligned")]
        rows += [(*[draw.choice([a, b])] * 2, "copy"), (*cut, "truncated")]
        other, space = (
            more.choice(pairs[: n - 1] or pairs[n + 1 :]),
            " " * (language not in ("ja", "zh")),
        )
        faults = {
            "added": more.choice([(a, b + space + other["text"]), (f"{a} {other['english']}", b)]),
            "garbled": (a, b.encode().decode("cp1252", "replace")),
            "repeat": (a, b + space + more.choice([b, b[b.find(" ", len(b) // 3) + 1 :]])),
        }
        kind = more.choice(list(faults))
        changed = {
            kind: faults[kind],
            "number": (
                a,
                re.sub(r"\d+", lambda x: str(int(x[0]) + more.randint(1, 9)), b, count=1),
            ),
            "negation": (without_negation(a), b),
        }
        rows += [(*sides, kind) for kind, sides in changed.items() if sides != (a, b)]
        sources += [pair["source"]] * (len(rows) - len(sources))
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "kind"]).assign(source=sources)


def without_negation(text: str) -> str:
    whole = (
        text.replace("can't", "can not").replace("won't", "will not").replace("cannot", "can not")
    )
    return re.sub(r" not\b|n't\b| never\b", "", whole, count=1)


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


def informal(sources: Sources, split: str) -> None:
    """Good paraphrases that are no tidy sentences, and the share that each step removes."""
    glosses = stslib.read(next(sources.folder.glob("sts2012/test/STS.input.*OnWN*")))
    forums = pd.read_csv(sources.folder / f"stsb/stsb-en-{split}.csv", header=None)
    edits = pd.read_parquet(sources.folder / "open/pairs/mlqe_pe.parquet").query("label >= 0.7")
    kinds = {
        "glosses": glosses[int(split == "test") :: 2].loc[glosses.iloc[:, 2] >= 4],  # no dev set
        "forum posts": forums[625 : 879 if split == "test" else 1000].loc[forums[2] >= 4],
        "post-edits": edits[[split_of(a, 1) == split for a in edits["sentence1"]]],
    }
    sides = (t.iloc[:, :2].set_axis(["sentence1", "sentence2"], axis=1) for t in kinds.values())
    rows = pd.concat(t.assign(kind=kind) for kind, t in zip(kinds, sides, strict=True))
    table, every = scored(rows.reset_index(drop=True), "default"), rows["kind"].value_counts()
    by_score, first, second = (
        kept(table, *rules)
        for rules in (("--min-score", "3.5"), ("--preset", "paraphrases"), ("--preset", "clean"))
    )
    shares = [every - by_score, by_score - first, first - second]
    markdown(
        ["", "pairs", "score under 3.5", "near copies, or doubted", "the further rules of `clean`"],
        [[kind, count, *(each[kind] / count for each in shares)] for kind, count in every.items()],
    )


def translations(sources: Sources, split: str, model: str = "multi") -> None:
    languages = dict(list(sources.translations(split).groupby("language")))
    rows = pd.concat(
        noisy_translations(t, code).assign(language=code) for code, t in languages.items()
    )
    table, found = scored(rows, model), []
    for code in languages:
        rules = (
            "--preset",
            "translations",
            "--languages",
            f"en,{code}",
            "--where",
            f"language = '{code}'",
        )
        kept(table, *rules, "--removed", str(removed := RESULTS / "removed.parquet"))
        found += [pd.read_parquet(removed).query("sts_removed != 'where' and language == @code")]
        found += [pd.read_parquet(RESULTS / "kept.parquet").assign(sts_removed="kept")]
    rows = pd.concat(found).assign(
        is_true=lambda t: t["kind"] == "true", is_kept=lambda t: t["sts_removed"] == "kept"
    )
    markdown(
        ["", "translations", "precision", "recall"],
        [
            [
                name,
                int(t["is_true"].sum()),
                t[t["is_kept"]]["is_true"].mean(),
                t[t["is_true"]]["is_kept"].mean(),
            ]
            for name, t in [
                *rows.groupby("language"),
                ("all", rows),
                (", ".join(UNSEEN), rows[rows["source"].isin(UNSEEN)]),
            ]
        ],
    )
    print(pd.crosstab(rows["sts_removed"], rows["kind"], margins=True).to_string())


def weights(sources: Sources, split: str) -> None:
    """Of the rule against truncated translations. They are always fitted to the dev pairs."""
    score, features, labels = stslib.load("multi-1").score, [], []
    for code, some in sources.translations("dev").groupby("language"):
        rows = noisy_translations(some, code).query("kind in ('true', 'truncated')")
        sides = as_texts(rows["sentence1"]), as_texts(rows["sentence2"])
        found = Coverage(*sides, ["en", code], score).features()
        features.append(found[found[:, 0] >= 3])
        labels.append(rows["kind"][found[:, 0] >= 3] == "truncated")
    fitted = LogisticRegression(fit_intercept=False, C=100, max_iter=1000)
    print(fitted.fit(np.vstack(features), np.concatenate(labels)).coef_[0].round(2).tolist())


if __name__ == "__main__":
    given = arguments(__doc__, model="multi")
    parts = [part for part in given.only or [] if part != "dev"] or [
        "clean",
        "informal",
        "translations",
    ]
    for part in parts:
        split = "dev" if "dev" in (given.only or []) else "test"
        by_name = {each.__name__: each for each in (clean, informal, translations, weights)}
        by_name["translations"] = functools.partial(translations, model=given.model)
        by_name[part](Sources(given.data), split)
