"""The corpora whose look-alike pairs were labelled. A label finds its texts here, by digest."""

import re
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from tools.distil.sources import Sources

LANGUAGES = "ar de es fr hi it ja ko nl pl pt ru tr zh".split()
_NAME = re.compile(
    r"(?<=[a-z,] )[A-Z][a-z]+(?: (?:of |de |von |van )?(?:[A-Z]\.|[A-Z][a-z]+|[IVX]+\b)){1,4}"
)
_PARAGRAPH, _CODE = (200, 1_000), (25, 400)  # characters


def corpora(sources: Sources) -> dict[str, list[str]]:
    """Distinct texts, in order, by the corpus's name. A language's code names its translations."""

    def table(name: str) -> pd.DataFrame:
        return pd.read_parquet(sources.folder / f"open/{name}.parquet")

    def sides(*names: str) -> list[str]:
        pairs = pd.concat(table(f"pairs/{name}") for name in names)
        return [*pairs["sentence1"], *pairs["sentence2"]]

    found: dict[str, Iterable[str]] = {
        path.stem: pd.read_parquet(path)["text"]
        for path in sorted(sources.folder.glob("open/sentences/*"))
    }
    lines = [line.strip() for article in sources.articles for line in article.splitlines()]
    found |= {
        "products": sides("products_wdc"),
        "captions": sides("snli", "snli_counterfactual"),
        "api_descriptions": sides("sgdx_descriptions"),
        "clinical_questions": sides("medical_rqe"),
        "post_edits": sides("mlqe_pe"),
        "wiki_edits": sides("wikisplit", "wiki_nli"),
        "swapped_words": sides("paws_wiki"),
        "everyday": [*sides("tatoeba_paraphrases"), *sources.sentences["everyday"]],
        "encyclopaedia": sources.sentences["encyclopaedia"],
        "paragraphs": (line for line in lines if _PARAGRAPH[0] <= len(line) <= _PARAGRAPH[1]),
        "names": (name for line in lines for name in _NAME.findall(line)),
        "code": _code(),
    }
    found |= {code: table(f"parallel/en-{code}")["sentence2"] for code in LANGUAGES}
    return {name: sorted(set(texts)) for name, texts in found.items()}


def _code() -> Iterator[str]:
    """Lines and short blocks of Python's standard library. The labels are of release 3.11.7."""
    for path in Path(sysconfig.get_path("stdlib")).glob("*.py"):
        source = path.read_text(encoding="utf-8")
        for piece in map(str.strip, [*source.splitlines(), *source.split("\n\n")]):
            if _CODE[0] <= len(piece) <= _CODE[1]:
                yield piece
