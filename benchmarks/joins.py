"""`join` beside trigrams and skrub; and `select` and the paired test.

--only takes accuracy, large, learning, speed, select or paired. --model names the model.
"""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import stslib
from benchmarks.common import RESULTS, arguments, markdown, measured
from benchmarks.growth import STS, lines_for

NO_MATCH = -1
_SEEDS, _SELECTED, _SHUFFLES = 5, 1_000, 1_000


class Tables(NamedTuple):
    left: list[str]
    right: list[str]
    answers: np.ndarray  # by left row: its place in `right`, or NO_MATCH

    def figures(self, places: np.ndarray, rows: np.ndarray | slice = slice(None)) -> list[float]:
        """Precision, recall and F1."""
        places, answers = places[rows], self.answers[rows]
        right = np.sum((places == answers) & (answers != NO_MATCH))
        made, wanted = np.sum(places != NO_MATCH), np.sum(answers != NO_MATCH)
        return [right / max(made, 1), right / max(wanted, 1), 2 * right / max(made + wanted, 1)]


def names(data: Path) -> Iterator[Tables]:
    """By topic. A third of the answers are taken out of the reference."""
    queries, references = (
        pd.read_parquet(data / f"open/decisions/join_{name}.parquet")
        for name in ("queries", "references")
    )
    for topic, asked in queries.groupby("topic"):
        answers = asked["answer"].dropna().unique()
        gone = np.random.default_rng(0).permutation(answers)[: len(answers) // 3]
        listed = references[(references["topic"] == topic) & ~references["id"].isin(gone)]
        places = pd.Index(listed["id"]).get_indexer(asked["answer"].fillna(NO_MATCH))
        yield Tables(list(asked["title"]), list(listed["title"]), places)


def questions(data: Path) -> Iterator[Tables]:
    pairs = pd.read_parquet(data / "open/decisions/medical_questions.parquet")
    places, right = pd.factorize(pairs["sentence1"])
    yield Tables(list(pairs["sentence2"]), list(right), np.where(pairs["label"], places, NO_MATCH))


def intents(data: Path) -> Iterator[Tables]:
    """Many requests to one example of each intent. A third of the intents have none."""
    for name in ("banking77", "clinc150"):
        rows = pd.read_parquet(data / f"open/sentences/{name}.parquet").dropna()
        rows = rows.sample(frac=1, random_state=0)
        examples = rows.groupby("group").head(1)
        asked, listed = rows.drop(examples.index)[:3_000], examples[: len(examples) * 2 // 3]
        places = pd.Index(listed["group"]).get_indexer(asked["group"])
        yield Tables(list(asked["text"]), list(listed["text"]), places)


def joined(tables: Tables, **options: object) -> pd.DataFrame:
    right = pd.DataFrame({"text": tables.right, "place": range(len(tables.right))})
    found = stslib.join(pd.DataFrame({"text": tables.left}), right, "text", **options)  # type: ignore[arg-type]
    return found.fillna({"place": NO_MATCH})


def by_join(tables: Tables, **options: object) -> np.ndarray:
    return joined(tables, **options)["place"].to_numpy(int)


def by_trigrams(tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest, and its cosine plus its margin over the next."""
    weighing = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
    weighing.fit(tables.left + tables.right)
    cosines = (weighing.transform(tables.left) @ weighing.transform(tables.right).T).toarray()
    second, first = np.partition(cosines, -2)[:, -2:].T
    return cosines.argmax(axis=1), 2 * first - second


def by_skrub(tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    from skrub import fuzzy_join

    right = pd.DataFrame({"text": tables.right, "place": range(len(tables.right))})
    left = pd.DataFrame({"text": tables.left})
    found = fuzzy_join(left, right, on="text", suffix="_", add_match_info=True)
    return found["place_"].to_numpy(int), -found["skrub_Joiner_rescaled_distance"].to_numpy()


def at_best_cut(sets: list[Tables], method: Callable[[Tables], tuple]) -> np.ndarray:
    found = list(map(method, sets))
    cuts = np.quantile(np.concatenate([sureness for _, sureness in found]), np.arange(100) / 100)
    means = [
        np.mean(
            [
                t.figures(np.where(s >= cut, p, NO_MATCH))
                for t, (p, s) in zip(sets, found, strict=True)
            ],
            axis=0,
        )
        for cut in cuts
    ]
    return max(means, key=lambda figures: figures[-1])


def accuracy(data: Path, model: str) -> None:
    table = []
    for read in (names, questions, intents):
        sets = list(read(data))
        rows = {
            "join": np.mean([t.figures(by_join(t, model=model)) for t in sets], axis=0),
            "join --one-to-one": np.mean(
                [t.figures(by_join(t, model=model, one_to_one=True)) for t in sets], axis=0
            ),
            "trigrams with a margin, at their best cut": at_best_cut(sets, by_trigrams),
            "skrub, at its best cut": at_best_cut(sets, by_skrub),
        }
        table += [[read.__name__, name, *figures.tolist()] for name, figures in rows.items()]
    markdown(["", "", "precision", "recall", "F1"], table)


def large(data: Path, model: str) -> None:
    """All topics in one table, which is searched by cells; broadcast, and then in shards."""
    from stslib.search.join import contenders

    sets = list(names(data))
    right = list(dict.fromkeys(name for each in sets for name in each.right))
    answers = [each.right[n] if n != NO_MATCH else None for each in sets for n in each.answers]
    whole = Tables(
        [n for each in sets for n in each.left], right, pd.Index(right).get_indexer(answers)
    )
    table = [["broadcast", *whole.figures(by_join(whole, model=model))]]
    contenders.BROADCAST = 0
    table.append(["sharded", *whole.figures(by_join(whole, model=model))])
    markdown([f"{len(right):,} names", "precision", "recall", "F1"], table)


def learning(data: Path, model: str) -> None:
    """The sets' own labels answer a review of half of the rows. The figures are on the others."""
    table = []
    for tables in [*(t for t in names(data) if len(t.left) > 600), *questions(data)]:
        rows = np.random.default_rng(0).permutation(len(tables.left))
        seen, unseen = np.array_split(rows, 2)
        best = joined(tables, model=model, min_confidence=0)
        best = best.assign(label=(best["place"] == tables.answers).astype(int)).iloc[seen]
        doubtful = best.loc[abs(best["sts_confidence"] - 0.5).nsmallest(300).index]
        taught = stslib.train(doubtful, model, a="text", b="text_right")
        table.append([tables.figures(by_join(tables, model=m), unseen) for m in (model, taught)])
    means = np.mean(table, axis=0).tolist()
    markdown(
        [f"{len(table)} sets", "precision", "recall", "F1"],
        [["before", *means[0]], ["after", *means[1]]],
    )


def speed(data: Path, model: str) -> None:
    """A tenth of the right rows are among the left ones."""
    lines, folder = lines_for(data, 1_090_000), RESULTS / "joins"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, texts in {"left": lines[:1_000_000], "right": lines[-100_000:]}.items():
        pd.DataFrame({"id": range(len(texts)), "text": texts}).to_parquet(
            folder / f"{name}.parquet"
        )
    left, right = folder / "left.parquet", folder / "right.parquet"
    table = []
    for job, *options in (("join", "--against", right), ("dedupe",), ("select", "--rows", 10_000)):
        found = measured(
            [*STS, job, left, *options, "--text", "text", "-m", model, "-o", folder / job]
        )
        table.append([job, *(round(found[name]) for name in ("seconds", "cores", "all"))])
    markdown(["", "seconds", "seconds of a core", "peak MB"], table)


def select(data: Path, model: str) -> None:
    """The classifier is TF-IDF and logistic regression, so it shares nothing with the selection."""
    rows = pd.read_parquet(data / "open/sentences/clinc150.parquet").dropna()
    table = []
    for seed in range(_SEEDS):
        test = rows.sample(4_500, random_state=seed)
        pool = rows.drop(test.index)
        subsets = (
            stslib.select(pool, "text", rows=_SELECTED, seed=seed, model=model),
            pool.sample(_SELECTED, random_state=seed),
        )
        fitted = (
            make_pipeline(TfidfVectorizer(), LogisticRegression(C=30, max_iter=1_000)).fit(
                each["text"], each["group"]
            )
            for each in subsets
        )
        table.append([seed, *(each.score(test["text"], test["group"]) for each in fitted)])
    markdown(
        ["seed", "selected", "random"], [*table, ["mean", *np.mean(table, axis=0)[1:].tolist()]]
    )


def paired(data: Path, model: str) -> None:
    """Each item has two real scores, which are dealt to two systems at random."""
    from stslib.engines.local.engine import LocalEngine
    from stslib.reports.groups import compared

    pairs = pd.read_parquet(data / "open/pairs/mlqe_pe.parquet").head(6_000)
    scores = np.nan_to_num(stslib.load(model).score(pairs["sentence1"], pairs["sentence2"]))
    draw, table = np.random.default_rng(0), []
    with LocalEngine(1) as engine, engine.database() as database:
        for items in (30, 300, 3_000):
            alarms = 0
            for _ in range(_SHUFFLES):
                dealt = draw.permuted(draw.choice(scores, (items, 2)), axis=1)
                columns = {
                    "name": ["a", "b"] * items,
                    "item": np.arange(items).repeat(2).astype(str),
                }
                rows = pa.table(columns | {"score": dealt.ravel(), "error": [""] * 2 * items})
                (found,) = compared(database, database.load(rows).named, "", "item").differences
                alarms += found.p < 0.05
            table.append([items, alarms / _SHUFFLES])
    markdown(["items", "share with p under .05"], table)


if __name__ == "__main__":
    given = arguments(__doc__, model="default")
    for part in (accuracy, large, learning, speed, select, paired):
        if not given.only or part.__name__ in given.only:
            part(given.data, given.model)
