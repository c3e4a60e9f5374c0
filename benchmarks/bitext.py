"""`mine --one-to-one` on held-out translations, among nine times as many unrelated lines."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import stslib
from benchmarks.common import arguments, markdown
from tools.distil.sources import Sources, sentence_key

PAIRS, UNRELATED = 500, 9


def corpora(data: Path, split: str) -> Iterator[tuple[str, list[str], list[str], set]]:
    """Each language, its lines, the English ones, and the true pairs."""
    sources = Sources(data)
    held_out, others = sources.translations(split), sources.translations("train")
    for language, true in held_out.groupby("language"):
        rows = pd.concat(
            some.sample(frac=1, random_state=0).assign(is_true=some is true)
            for some in (true, others[others["language"] == language])
        )
        for side in ("english", "text"):
            rows = rows[~rows[side].map(sentence_key).duplicated()]
        true, rest = rows[rows["is_true"]][:PAIRS], rows[~rows["is_true"]]
        count = UNRELATED * len(true)
        foreign = [*true["text"], *rest["text"][:count]]
        english = [*true["english"], *rest["english"][count : 2 * count]]
        yield (
            language,
            sorted(foreign),
            sorted(english),
            set(zip(true["text"], true["english"], strict=True)),
        )


def figures(found: pd.DataFrame, true: set) -> list[float]:
    right = len(true & set(zip(found["sentence1"], found["sentence2"], strict=True)))
    return [right / max(1, len(found)), right / len(true), 2 * right / (len(found) + len(true))]


if __name__ == "__main__":
    given, rows = arguments(__doc__, model="multi"), []
    for language, foreign, english, true in corpora(given.data, "test"):
        plain = stslib.mine(foreign, english, 3, top_k=1, model="multi")
        found = stslib.mine(foreign, english, one_to_one=True, model=given.model)
        rows.append([language, len(true), *figures(found, true), figures(plain, true)[-1]])
    rows.append(["mean", "", *np.mean([row[2:] for row in rows], axis=0).tolist()])
    markdown(
        ["", "pairs", "precision", "recall", "F1", "F1 of multi, --top-k 1 --min-score 3"], rows
    )
