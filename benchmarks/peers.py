"""Every scorer in the benchmarks, from raw text to scores, each set up as its own docs advise."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import stslib
from stslib._home import cache_folder

Score = Callable[[list[str], list[str]], np.ndarray]

CROSS_ENCODER = "cross-encoder/stsb-distilroberta-base"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def cosines(embed: Callable[[list[str]], np.ndarray]) -> Score:
    """Sorts by length, which spares a batch its padding."""

    def score(a: list[str], b: list[str]) -> np.ndarray:
        texts = a + b
        order = np.argsort([len(text) for text in texts])
        vectors = embed([texts[place] for place in order])
        left, right = np.split(vectors[np.argsort(order)], 2)
        return np.einsum("ij,ij->i", left, right)

    return score


def minilm(int8: bool = False, name: str = MINILM) -> Score:
    import torch
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(name, device="cpu")
    if int8:
        model = torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, torch.qint8)
    return cosines(partial(model.encode, batch_size=64, normalize_embeddings=True))


def cross_encoder() -> Score:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(CROSS_ENCODER, device="cpu")  # it sorts by length itself
    return lambda a, b: 5 * model.predict([sorted(pair) for pair in zip(a, b, strict=True)])


def wordllama() -> Score:
    import wordllama as package

    # Its wheel holds its tokenizer, but under another folder's name than its loader looks in.
    folder = cache_folder("wordllama")
    shutil.copytree(
        Path(package.__file__).parent / "tokenizers", folder / "tokenizers", dirs_exist_ok=True
    )
    return cosines(partial(package.WordLlama.load(cache_dir=folder).embed, norm=True))


def static_model() -> Any:
    from model2vec import StaticModel

    folder = cache_folder("model2vec") / "minilm"
    if not folder.exists():
        from model2vec.distill import distill

        distill(MINILM, pca_dims=256, device="cpu").save_pretrained(folder)
    return StaticModel.from_pretrained(str(folder), normalize=True, quantize_to="float32")


def model2vec() -> Score:
    model = static_model()
    # It pads nothing, so sorting would only slow it down.
    return lambda a, b: np.einsum("ij,ij->i", model.encode(a), model.encode(b))


def tfidf() -> Score:
    from sklearn.feature_extraction.text import TfidfVectorizer

    def score(a: list[str], b: list[str]) -> np.ndarray:
        vectors = TfidfVectorizer(dtype=np.float32).fit_transform(a + b)
        return np.asarray(vectors[: len(a)].multiply(vectors[len(a) :]).sum(axis=1)).ravel()

    return score


def nltk_reference() -> Score:
    """The tests' plain sri2 features, with WordNet's three measures and no regressor."""
    from tests import reference

    def thresholded(measure: str, x: str, y: str) -> float:
        value = reference.word_similarity(measure, x, y)
        return value if value >= 0.9 else 0.0

    measures = {name: partial(thresholded, name) for name in ("lch", "lin", "wup")}

    def one(*texts: str) -> Any:
        sides = (reference.analysed(re.findall(r"\w+|\S", text)) for text in texts)
        return reference.sri_features(*sides, measures)["matrix_wup"]

    return lambda a, b: np.array(list(map(one, a, b)))


def ours(name: str) -> Score:
    return stslib.load(name).score


# By name: how to load it, and what share of the pairs it is timed on.
SCORERS: dict[str, tuple[Callable[[], Score], float]] = {
    "default": (partial(ours, "default"), 1),
    "multi": (partial(ours, "multi"), 0.5),
    "sri2": (partial(ours, "sri2"), 0.25),
    "polyu": (partial(ours, "polyu"), 0.25),
    "sri-plus": (partial(ours, "sri-plus"), 0.1),
    "WordLlama": (wordllama, 0.1),
    "model2vec": (model2vec, 0.1),
    "TF-IDF": (tfidf, 0.25),
    "MiniLM": (minilm, 0.01),
    "MiniLM int8": (partial(minilm, int8=True), 0.001),
    "multilingual MiniLM": (partial(minilm, name=MULTILINGUAL), 0.003),
    "NLTK reference": (nltk_reference, 0.00002),
    "accurate": (partial(ours, "accurate"), 0.01),
    "accurate-multi": (partial(ours, "accurate-multi"), 0.005),
    "cross-encoder": (cross_encoder, 0.003),
    "cross-encoder as st:": (partial(ours, f"st:{CROSS_ENCODER}"), 0.003),
}
