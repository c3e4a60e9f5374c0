"""Benchmarks made from the open data, and rows with their items planted in articles and chats."""

import random
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import pandas as pd

PROMPTS = (
    "{}",
    "Answer the following question. Think step by step.\n\nQuestion: {}\nAnswer:",
    "Hi! I am stuck on my homework. {} Thanks a lot.",
)
# Model-written. Each is in two wordings, and is filled with numbers and a name.
_PROBLEMS = (
    (
        "{n} buys {a} boxes of pencils. Each box holds {b} pencils. {n} gives {c} pencils to a "
        "classmate and keeps the rest. How many pencils does {n} keep?",
        "After purchasing {a} boxes with {b} pencils in each, {n} hands {c} of them to a "
        "classmate. What is the number of pencils that {n} has left?",
    ),
    (
        "A train travels at {a} miles per hour for {b} hours. It then stops for {c} minutes, while "
        "{n} gets off. How far has the train travelled in total?",
        "For {b} hours a train moves at a speed of {a} miles an hour, before halting {c} minutes "
        "to let {n} leave. What total distance did it cover?",
    ),
    (
        "{n} earns ${a} an hour at a bakery and works {b} hours a week. The rent is ${c} a week. "
        "How much money is left each week after paying the rent?",
        "Working {b} hours weekly in a bakery, {n} is paid ${a} per hour. Weekly rent costs ${c}. "
        "Once the rent is paid, what amount remains per week?",
    ),
    (
        "A farmer named {n} has {a} hens. Every hen lays {b} eggs a month. The farmer sells the "
        "eggs for {c} cents each. What does the farmer earn in a month?",
        "Farmer {n} owns {a} hens, each producing {b} eggs monthly. If an egg is sold at {c} "
        "cents, how much does the farmer make per month?",
    ),
)
_NAMES = "Ann Omar Priya Jack Lucia Chen Tom Fatima".split()


class Benchmark(NamedTuple):
    items: list[str]
    reworded: list[str]  # of the first items
    others: list[str]  # questions of the same kind


def benchmarks(data: Path, split: str) -> dict[str, Benchmark]:
    """`dev` and `test` have no item in common. Each one's innocent questions are the other's."""

    def divided(pairs: pd.DataFrame, count: int = 1_000) -> Benchmark:
        pairs = pairs.set_axis(["item", "reworded"], axis=1).drop_duplicates("item")
        pairs = pairs[pairs["item"].str.lower() != pairs["reworded"].str.lower()]
        pairs = pairs.sample(frac=1, random_state=0)
        is_own = pairs["item"].map(lambda t: zlib.crc32(t.encode()) % 2 == (split == "dev"))
        own, rest = pairs[is_own][:count], pairs[~is_own][: count // 2]
        return Benchmark([*own["item"]], [*own["reworded"]], [*rest["item"], *rest["reworded"]])

    def pairs_of(name: str) -> pd.DataFrame:
        return pd.read_parquet(data / f"open/pairs/{name}.parquet")[["sentence1", "sentence2"]]

    mmlu = pd.read_parquet(data / "open/long/mmlu_rephrased.parquet")
    draw, problems = random.Random(0), []
    for _ in range(1_000):
        values = dict(zip("abc", draw.sample(range(2, 100), 3), strict=True), n=draw.choice(_NAMES))
        problems.append([wording.format(**values) for wording in draw.choice(_PROBLEMS)])
    return {
        "MMLU": divided(mmlu[["question", "rephrased"]]),
        "Stack Exchange": divided(pairs_of("stackexchange_rewrites")),
        "SQuAD, spoken": divided(pairs_of("disfl_qa")),
        "word problems": divided(pd.DataFrame(problems)),
    }


class Planter:
    def __init__(self, data: Path) -> None:
        articles = pd.read_parquet(data / "wikipedia/schools-2007", columns=["text"])["text"]
        cut = (" ".join(text.split()[:600]) for text in articles[::3])
        self.articles = [re.split(r"(?<=[a-z]\.) ", text) for text in cut]
        self.turns = list(pd.read_parquet(data / "open/sentences/sgd_dialogue.parquet")["text"])

    def rows(self, questions: list[str]) -> list[dict]:
        """In turn, within an article and within a chat."""
        draw, rows = random.Random(0), []
        for number, question in enumerate(questions):
            if number % 2:
                said = draw.sample(self.turns, 6)
                said[2] = draw.choice(PROMPTS).format(question)
                turns = zip(["user", "assistant"] * 3, said, strict=True)
                rows.append(
                    {"text": None, "messages": [{"role": r, "content": t} for r, t in turns]}
                )
            else:
                sentences = list(draw.choice(self.articles))
                sentences.insert(draw.randrange(len(sentences)), question)
                rows.append({"text": " ".join(sentences), "messages": None})
        return rows


def text_of(row: dict) -> str:
    return row["text"] or "\n".join(turn["content"] for turn in row["messages"])
