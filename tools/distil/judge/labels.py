"""The model-labelled pairs that the judge is fitted to and measured on.

`labels.tsv` has no text. A pair is its two texts' digests, which are looked up in its corpus.
`written/` has model-written pairs, of kinds that the open corpora lack. To mend a wrong verdict,
add the pair there, and fit the judge again.
"""

import csv
import hashlib
import logging
from pathlib import Path

import pandas as pd

from tools.distil.judge.corpora import corpora
from tools.distil.sources import Sources

log = logging.getLogger(__name__)

HERE = Path(__file__).parent
VERDICTS = {"S": "same", "D": "different", "U": "arguable"}
_DIGEST = 10  # hexadecimal digits for each text
_COLUMNS = ["corpus", "sentence1", "sentence2", "verdict"]


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST]


def labelled_pairs(sources: Sources) -> pd.DataFrame:
    """`origin` is "judged" for those of open/judged, "near" for ours, or "written"."""
    judged = pd.read_parquet(sources.folder / "open/judged/look_alikes.parquet")
    parts = {"judged": judged, "near": _looked_up(sources), "written": written_pairs()}
    return pd.concat([p[_COLUMNS].assign(origin=n) for n, p in parts.items()], ignore_index=True)


def written_pairs() -> pd.DataFrame:
    parts = [
        pd.read_table(path, names=["verdict", *_COLUMNS[1:3]], quoting=csv.QUOTE_NONE, dtype=str)
        .replace("⏎", "\n", regex=True)
        .assign(corpus=path.stem)
        for path in sorted(HERE.glob("written/*.tsv"))
    ]
    return pd.concat(parts).replace({"verdict": VERDICTS})


def _looked_up(sources: Sources) -> pd.DataFrame:
    labels = pd.read_table(HERE / "labels.tsv", dtype=str)
    texts = {digest_of(text): text for some in corpora(sources).values() for text in some}
    labels["sentence1"] = labels["pair"].str[:_DIGEST].map(texts)
    labels["sentence2"] = labels["pair"].str[_DIGEST:].map(texts)
    if lost := len(labels) - len(labels.dropna()):
        log.warning("%d labelled pairs are in none of the corpora, and are left out", lost)
    return labels.dropna().replace({"verdict": VERDICTS})
