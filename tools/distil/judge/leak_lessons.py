"""Passages that hold a benchmark's item, and passages that only look as if they did.

Rewordings are planted in articles and chats, among other questions of their kind. The lessons are
the passages that `decontaminate` then puts to the judge.
"""

import ast
import builtins
import random
import re
import sysconfig
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.planted import Planter, text_of
from stslib.judge.leaks import LOWEST
from stslib.leaks.reworded import proposals
from stslib.leaks.windows import indexed
from stslib.models.scorer import Scorer
from stslib.text import mood
from stslib.text.pairs import as_texts
from tools.distil.judge.lessons import Pair, rewordings
from tools.distil.sources import Sources

_REWORDED = "stackexchange_rewrites", "disfl_qa", "onestop_news"
_UNPAIRED = "medquad", "squad_questions", "nq_questions", "stackoverflow_titles", "software_help"
_NAMES = "data value items result list given each input number string the all that".split()
_ITEMS, _LONGEST_FUNCTION = 1_500, 900
_ARTICLES = 200  # at once


def leak_lessons(sources: Sources, scorer: Scorer, labelled: pd.DataFrame) -> pd.DataFrame:
    """With item, passage, context, score, same and corpus."""
    planter, draw = Planter(sources.folder), random.Random(0)
    is_written = labelled["origin"] == "written"
    parts = [_as_leaks(labelled[is_written], scorer).assign(corpus="written")]
    parts += [_as_leaks(labelled[~is_written], scorer)]
    parts += [_answers(sources, scorer).assign(corpus="answers")]
    for corpus, pairs in _benchmarks(sources, scorer.languages != ["en"]):
        for turn in range(2 if len(pairs) > _ITEMS else 4):
            some = draw.sample(pairs, min(len(pairs), 2 * _ITEMS))
            own, others = some[::2], [text for pair in some[1::2] for text in pair if text]
            planted = [text for _, text in own if text]
            texts = [*planted, *others]
            rows = texts if turn % 2 else list(map(text_of, planter.rows(texts)))
            found = _proposed(scorer, [item for item, _ in own], rows, len(planted))
            parts.append(found.assign(corpus=corpus))
    return pd.concat(parts).drop_duplicates(["item", "context"], ignore_index=True)


def _answers(sources: Sources, scorer: Scorer) -> pd.DataFrame:
    """What every second article of an encyclopaedia states, beside questions on the same things."""
    asked = [*sources.sentences["squad_questions"], *sources.sentences["nq_questions"]]
    articles = sources.articles[1::2]
    found = pd.concat(
        _proposed(scorer, asked, articles[start : start + _ARTICLES], 0)
        for start in range(0, len(articles), _ARTICLES)
    )
    return found[~mood.ask(as_texts(found["passage"]))].groupby("item").head(3)


def _benchmarks(sources: Sources, translates: bool) -> Iterator[tuple[str, list[Pair]]]:
    """Items with their rewordings, or with none. No item is one that benchmarks/leaks.py has."""
    mmlu = pd.read_parquet(sources.folder / "open/long/mmlu_rephrased.parquet")
    mmlu = mmlu[[zlib.crc32(text.encode()) % 2 == 1 for text in mmlu["question"]]]
    yield "mmlu", list(dict(zip(mmlu["question"], mmlu["rephrased"], strict=True)).items())
    yield from ((name, list(dict(rewordings(sources, name)).items())) for name in _REWORDED)
    yield from ((name, [(text, "") for text in sources.sentences[name]]) for name in _UNPAIRED)
    yield "functions", list(dict(_functions()).items())
    if translates:
        even = mmlu[mmlu.index % 2 == 0]
        yield "mmlu", list(dict(zip(even["question"], even["chinese"], strict=True)).items())
        rows = sources.translations("train").sample(frac=1, random_state=0)
        rows = rows[rows["english"].str.len() > 30].drop_duplicates("english")
        for _, some in rows.groupby(rows["english"].str.endswith("?")):
            yield "translations", list(zip(some["english"], some["text"], strict=True))


def _functions() -> Iterator[Pair]:
    """Of Python's standard library, each beside a copy with other names and fewer words."""
    draw = random.Random(0)
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.FunctionDef) and (about := ast.get_docstring(node)):
                code, words = ast.unparse(node), about.split()
                kept = (w if draw.random() < 0.6 else draw.choice(_NAMES) for w in words)
                node.body[0] = ast.Expr(ast.Constant(" ".join(kept)))
                names = {node.name, *(each.arg for each in node.args.args)}
                names |= {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
                reworded = ast.unparse(node)
                for name in sorted(names - set(dir(builtins))):
                    reworded = re.sub(rf"\b{name}\b", "_".join(draw.sample(_NAMES, 2)), reworded)
                if len(code) <= _LONGEST_FUNCTION:
                    yield code, reworded


def _proposed(scorer: Scorer, items: list[str], rows: list[str], planted: int) -> pd.DataFrame:
    """The first rows hold the items of their own numbers. Of each, the best passage is a lesson."""
    texts = as_texts(items)
    found = proposals(scorer, texts, indexed(texts, scorer.vectors), as_texts(rows))
    sides = texts.take(found.items), found.passages, found.contexts
    lessons = pd.DataFrame(dict(zip(("item", "passage", "context"), sides, strict=True)))
    lessons["score"] = scorer.scores(*sides[:2])
    lessons["same"] = (found.rows == found.items) & (found.rows < planted)
    lessons = lessons[lessons["score"] >= LOWEST].sort_values("score", ascending=False)
    return lessons[~(lessons["same"] & lessons.duplicated(["item", "same"]))].astype(
        {"same": float}
    )


def _as_leaks(labelled: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """The longer text is the item, since a passage that only says more is a leak."""
    a, b = labelled["sentence1"], labelled["sentence2"]
    is_turned = (a.str.len() < b.str.len()) & (labelled["same"] < 1)
    item, passage = np.where(is_turned, b, a), np.where(is_turned, a, b)
    columns = {"item": item, "passage": passage, "context": passage, "score": scorer.scores(a, b)}
    lessons = labelled[["same", "corpus"]].assign(**columns)
    # To miss a leak is worse than to lose a row, so an arguable pair counts as one.
    lessons = lessons.assign(same=np.ceil(lessons["same"]), corpus="labelled")
    return lessons[lessons["score"] >= LOWEST]
