"""The public data, split into what a model may learn from, be tuned on, and be tested on."""

import csv
import random
import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

COLUMNS = ["sentence1", "sentence2", "label"]
HELD_OUT_PAIRS = ("medical_rqe", "products_magellan", "products_wdc", "paws_wiki")
INTENTS = ("banking77", "clinc150", "hwu64")
_MOST_HELD_OUT, _LARGEST_SHARE = 3_000, 0.2  # pairs of a set, for dev and test together
_HELD_OUT_INTENTS, _HELD_OUT_TRANSLATIONS = 0.3, 0.03
_LEFT_OUT = {"wordnet_examples"}  # too near to OnWN, which is drawn from WordNet's glosses
_SENTENCE = re.compile(r"(?<=[.!?] )[A-Z][^.!?\n()]{20,110}[a-z][.!?](?= [A-Z]|\n)")


def sentence_key(text: str) -> str:
    """Recognises a sentence again in another data set, however it was respelt."""
    return re.sub(r"[\W_]+", "", text.lower())


def split_of(name: str, held_out_share: float) -> str:
    """By a hash, so that a sentence or an intent is always in the same split."""
    lot = zlib.crc32(sentence_key(name).encode()) / 2**32 / held_out_share
    return "dev" if lot < 0.5 else "test" if lot < 1 else "train"


def sampled(items: list, count: int) -> list:
    """A larger count only adds to a smaller one's sample, so cached labels stay of use."""
    return random.Random(0).sample(items, len(items))[:count]


@dataclass
class Sources:
    """Reads stsb/, sts2012/, open/ and wikipedia/. From mrpc/ it takes only what to avoid."""

    folder: Path

    def benchmark(self, split: str) -> pd.DataFrame:
        with (self.folder / f"stsb/stsb-en-{split}.csv").open(encoding="utf-8") as file:
            return pd.DataFrame(csv.reader(file), columns=COLUMNS).astype({"label": float})

    def held_out_pairs(self, name: str, split: str) -> pd.DataFrame:
        pairs = self._open("pairs", name)
        share = min(_LARGEST_SHARE, _MOST_HELD_OUT / len(pairs))
        return pairs[[split_of(text, share) == split for text in pairs["sentence1"]]]

    def intents(self, name: str, split: str) -> pd.DataFrame:
        """Whole intents are held out."""
        texts = self._open("sentences", name).dropna()
        return texts[[split_of(group, _HELD_OUT_INTENTS) == split for group in texts["group"]]]

    @cached_property
    def gold(self) -> pd.DataFrame:
        """The STS Benchmark's train split, less the pairs that its dev or test split has."""

        def keys(pairs: pd.DataFrame) -> list[frozenset[str]]:
            sides = (pairs[side].map(sentence_key) for side in COLUMNS[:2])
            return list(map(frozenset, zip(*sides, strict=True)))

        train = self.benchmark("train")
        repeated = {key for split in ("dev", "test") for key in keys(self.benchmark(split))}
        return train[[key not in repeated for key in keys(train)]]

    @cached_property
    def pairs(self) -> dict[str, pd.DataFrame]:
        """The open sets' pairs that have no held-out sentence."""
        found = {name: self._open("pairs", name) for name in self._names("pairs")}
        return {
            name: pairs[pairs["sentence1"].map(self.is_free) & pairs["sentence2"].map(self.is_free)]
            for name, pairs in found.items()
        }

    @cached_property
    def sentences(self) -> dict[str, list[str]]:
        """Unpaired sentences by domain, none of them held out."""
        found = {
            name: list(self._open("sentences", name)["text"]) for name in self._names("sentences")
        }
        articles = (re.sub(r"\s+", " ", text) for text in self.articles)
        found["encyclopaedia"] = [each for text in articles for each in _SENTENCE.findall(text)]
        found["benchmark"] = [*self.gold["sentence1"], *self.gold["sentence2"]]
        english = pd.concat(map(pd.read_parquet, sorted(self.folder.glob("open/parallel/en-*"))))
        for name, kinds in (("everyday", "tatoeba"), ("world_news", ("ntrex", "flores", "tico"))):
            found[name] = list(english["sentence1"][english["source"].str.startswith(kinds)])
        return {name: sorted(filter(self.is_free, set(texts))) for name, texts in found.items()}

    def translations(self, split: str) -> pd.DataFrame:
        """With english, text, language and source. A sentence has one split in every language."""
        return self._parallel[self._parallel["split"] == split].drop(columns="split")

    @cached_property
    def translated_gold(self) -> pd.DataFrame:
        """The sentences of `gold`, machine-translated, in the columns of `translations`."""
        rows = self._open("parallel", "stsb-train")
        rows = rows[rows["row"].isin(self.gold.index)]
        return pd.concat(
            rows[["language"]].assign(
                english=self.gold[side][rows["row"]].to_numpy(), text=rows[side], source="benchmark"
            )
            for side in COLUMNS[:2]
        )

    @cached_property
    def _parallel(self) -> pd.DataFrame:
        names = (name for name in self._names("parallel") if name.startswith("en-"))
        rows = pd.concat(self._open("parallel", n).assign(language=n[3:]) for n in names)
        rows = rows.rename(columns={"sentence1": "english", "sentence2": "text"})
        free = filter(self.is_free, set(rows["english"]))
        splits = {text: split_of(text, _HELD_OUT_TRANSLATIONS) for text in free}
        return rows.assign(split=rows["english"].map(splits)).reset_index(drop=True)

    @cached_property
    def articles(self) -> list[str]:
        return list(pd.read_parquet(self.folder / "wikipedia/schools-2007")["text"])

    def is_free(self, text: str) -> bool:
        return sentence_key(text) not in self._held_out

    @cached_property
    def _held_out(self) -> set[str]:
        texts: list[str] = []
        for split in ("dev", "test"):
            held = [self.benchmark(split), *(self.held_out_pairs(n, split) for n in HELD_OUT_PAIRS)]
            texts += [text for pairs in held for side in COLUMNS[:2] for text in pairs[side]]
            texts += [text for name in INTENTS for text in self.intents(name, split)["text"]]
        for path in [
            *self.folder.glob("sts2012/test/STS.input.*"),
            *self.folder.glob("mrpc/*test.tsv"),
        ]:
            texts += re.split(r"[\t\n]", path.read_text(encoding="utf-8"))
        return {"", *map(sentence_key, texts)}

    def _names(self, kind: str) -> list[str]:
        return sorted({path.stem for path in self.folder.glob(f"open/{kind}/*")} - _LEFT_OUT)

    def _open(self, kind: str, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "open" / kind / f"{name}.parquet")
