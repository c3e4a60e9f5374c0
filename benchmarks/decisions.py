"""What the commands' defaults call the same item, and what they keep apart.

--only takes judged, distinct, pairs, copies, medical, code or learning. --model names the model.
"""

import contextlib
import io
import json
import random
import re
import string
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import arguments, markdown
from stslib.cli.main import main

_GREETINGS = (
    *("Hi, {}", "Hello! {} Thanks.", "Good morning. {}", "{} Thank you in advance!"),
    *("hey {}", "{} Thanks", "Hi there, {} Cheers", "Dear team,\n{}\nBest regards"),
)
_CORPORA = ("banking77", "stackoverflow_titles", "squad_questions", "onestop_news", "goemotions")


def removed(
    command: str, rows: pd.DataFrame, model: str, *options: str, **files: pd.DataFrame
) -> pd.DataFrame:
    """By the command line. `files` are those of further options, such as `against`."""
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in (files | {"rows": rows}).items():
            frame.to_json(f"{folder}/{name}.jsonl", orient="records", lines=True)
        given = [word for name in files for word in (f"--{name}", f"{folder}/{name}.jsonl")]
        outputs = ["-o", f"{folder}/kept.jsonl", "--removed", f"{folder}/removed.jsonl"]
        with contextlib.suppress(SystemExit), contextlib.redirect_stderr(io.StringIO()):
            main(command, [f"{folder}/rows.jsonl", *outputs, "--model", model, *given, *options])
        lines = Path(folder, "removed.jsonl").read_text().split("\n")[:-1]
    return pd.DataFrame(
        map(json.loads, lines), columns=None if lines else ["sts_row", "sts_match_row"]
    )


def judged(data: Path, model: str) -> None:
    """The shipped judge was fitted to these pairs. Its manifest has the figures without that."""
    rows = pd.read_parquet(data / "open/judged/look_alikes.parquet")
    found = pd.Series(merged([*rows["sentence1"]], [*rows["sentence2"]], model))
    is_same, differs = (rows["verdict"] == each for each in ("same", "different"))
    worst = found[differs].groupby(rows["corpus"]).mean().max()
    figures = differs[found].mean(), found[is_same].mean(), worst
    markdown(["merged, but different", "same, and found", "worst corpus"], [list(figures)])


def distinct(data: Path, model: str) -> None:
    """Rows that go for a row with another answer, and innocent rows that go as leaks."""
    table = []
    for task, rows in pd.read_parquet(data / "open/decisions/distinct_items.parquet").groupby(
        "task"
    ):
        answers, texts = rows["answer"].to_numpy(), rows[["text"]]
        gone = removed("dedupe", texts, model)
        wrong = sum(
            answers[a] != answers[b] for a, b in gone[["sts_row", "sts_match_row"]].to_numpy()
        )
        leaks = removed("decontaminate", texts[1::2], model, against=texts[::2])
        table.append([task, len(rows), len(gone), int(wrong), len(texts[1::2]), len(leaks)])
    table.append(["all", *np.sum([row[1:] for row in table], axis=0).tolist()])
    markdown(["", "rows", "removed", "with another answer", "odd rows", "removed as leaks"], table)


def merged(a: list[str], b: list[str], model: str) -> np.ndarray:
    """Whether `dedupe` removes one of each pair, when every pair is a group of its own."""
    rows = pd.DataFrame({"text": [*a, *b], "pair": [*range(len(a))] * 2})
    gone = removed("dedupe", rows, model, "--text", "text", "--group", "pair")
    return np.isin(np.arange(len(a)), gone["sts_row"] % len(a))


def pairs(data: Path, model: str) -> None:
    table = []
    for name in ("problem_variants", "medical_questions"):
        rows = pd.read_parquet(data / f"open/decisions/{name}.parquet")
        found = merged([*rows["sentence1"]], [*rows["sentence2"]], model)
        table.append([name, *(found[rows["label"] == label].mean() for label in (1, 0))])
    markdown(["", "rewordings found", "others merged"], table)


def copies(data: Path, model: str) -> None:
    """The share of planted copies that are removed, among 2,000 rows of each of five corpora."""
    draw, words = random.Random(0), re.compile(r"[a-z]+").findall
    corpora = {n: pd.read_parquet(data / f"open/sentences/{n}.parquet")["text"] for n in _CORPORA}
    uses = Counter(words(" ".join(pd.concat(corpora.values())).lower()))

    def slip(text: str) -> str:
        at = draw.randrange(*draw.choice(list(re.finditer(r"[A-Za-z]{4,}", text))).span())
        two, letter = text[at : at + 2], draw.choice(string.ascii_lowercase)
        slips = two[1:], two[::-1], two[0] + two, letter + two[1:]
        return text[:at] + draw.choice(slips) + text[at + 2 :]

    def typo(text: str) -> str:
        """A slip that makes no word of these corpora, as "car" for "card" does."""
        while True:
            new = set(words((slipped := slip(text)).lower())) - set(words(text.lower()))
            if new and all(uses[word] < 2 for word in new):
                return slipped

    kinds = {
        "any slip": slip,
        "typo": typo,
        "case": lambda text: draw.choice([str.upper, str.lower, str.title])(text),
        "spacing": lambda text: re.sub(
            r" |(?=[?!.,]( |$))", lambda _: draw.choice([" ", "  ", "\n", " "]), text
        ),
        "greeting": lambda text: draw.choice(_GREETINGS).format(text),
    }
    table = []
    for name, texts in corpora.items():
        texts = [*texts[texts.str.contains(r"[A-Za-z]{4}")].sample(2_000, random_state=0)]
        table.append([name])
        for change in kinds.values():
            rows = pd.DataFrame({"text": [*texts, *map(change, texts[:1_000])]})
            table[-1].append(
                (removed("dedupe", rows, model)["sts_row"] >= len(texts)).sum() / 1_000
            )
    markdown(["", *kinds], [*table, ["all", *np.mean([row[1:] for row in table], axis=0)]])


def medical(data: Path, model: str) -> None:
    """Templated questions: half of them are a benchmark, and the other half are innocent."""
    texts = pd.read_parquet(data / "open/sentences/medquad.parquet")["text"]
    texts = texts[texts.str.endswith("?")]
    texts = texts[~texts.str.lower().str.replace(r"\W", "", regex=True).duplicated()]
    questions = texts.sample(4_000, random_state=0).to_frame()
    gone = removed("decontaminate", questions[1::2], model, against=questions[::2])
    print(f"{len(gone) / len(questions[1::2]):.1%} of the innocent medical questions are removed\n")


def code(data: Path, model: str) -> None:
    """Half of HumanEval's tasks are the benchmark. Then the other half are."""
    tasks = pd.read_parquet(data / "open/decisions/code_tasks.parquet")
    tasks["whole"] = tasks["prompt"] + tasks["canonical_solution"]
    kinds, table = ("description", "rephrased", "whole"), []
    for half in (0, 1):
        against = tasks[half::2][["task_id", "prompt", "canonical_solution"]]
        rows = pd.DataFrame({"text": [text for kind in kinds for text in tasks[kind]]})
        gone = np.isin(
            rows.index, removed("decontaminate", rows, model, against=against)["sts_row"]
        )
        by_kind = gone.reshape(len(kinds), -1)
        table.append([*by_kind[:, half::2].mean(axis=1), by_kind[:, 1 - half :: 2].mean()])
    markdown([*kinds, "other tasks"], [np.mean(table, axis=0).tolist()])


def learning(data: Path, model: str) -> None:
    """A review of each corpus is labelled by its intents, and the judge is trained on it."""
    table = []
    for name in ("banking77", "clinc150", "hwu64"):
        rows = pd.read_parquet(data / f"open/sentences/{name}.parquet").dropna()
        intents, before = (
            rows.set_index("text")["group"].to_dict(),
            stslib.dedupe(rows, "text", model=model),
        )
        review = before.review()
        review["label"] = review["sentence1"].map(intents) == review["sentence2"].map(intents)
        trained = stslib.train(review, model)
        after = stslib.dedupe(rows, "text", model=trained)
        for when, result in {"before": before, "after": after}.items():
            gone = result.removed
            table.append(
                [name, when, len(gone), (gone["sts_match"].map(intents) == gone["group"]).mean()]
            )
    markdown(["", "", "removed", "of the same intent"], table)


if __name__ == "__main__":
    given = arguments(__doc__, model="default")
    for part in (judged, distinct, pairs, copies, medical, code, learning):
        if part.__name__ in (given.only or [part.__name__]):
            part(given.data, given.model)
