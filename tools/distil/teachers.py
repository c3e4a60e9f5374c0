"""The teachers' outputs, cached on disk so that an interrupted rebuild carries on."""

import hashlib
import logging
import uuid
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from stslib._home import cache_folder

log = logging.getLogger(__name__)

Pair = tuple[str, str]

BI_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CROSS_ENCODER = "cross-encoder/stsb-distilroberta-base"
ENTAILMENT = "cross-encoder/nli-MiniLM2-L6-H768"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Each embeds every word by itself. The table starts from their vectors, weighted and joined.
WORD_TEACHERS = {
    BI_ENCODER: 1.0,
    MULTILINGUAL: 1.0,
    "sentence-transformers/all-mpnet-base-v2": 1.0,
}
MULTI_WORD_TEACHERS = {"sentence-transformers/LaBSE": 1.0, MULTILINGUAL: 0.6}
_CHUNK = 2000


def word_pieces() -> list[str]:
    from transformers import AutoTokenizer

    pieces = AutoTokenizer.from_pretrained(BI_ENCODER).get_vocab()
    return [piece for piece in pieces if not piece.startswith("[")]


def embed(name: str, texts: Sequence[str]) -> np.ndarray:
    """A bi-encoder's unit vectors."""

    def encode(some: list[str]) -> np.ndarray:
        return _teacher(name).encode(some, batch_size=len(some), normalize_embeddings=True)

    return _cached(name, texts, encode, batch=100)


def embed_words(weights: dict[str, float], words: Sequence[str]) -> np.ndarray:
    return np.hstack([weight * embed(name, words) for name, weight in weights.items()])


def similarity(pairs: Sequence[Pair]) -> np.ndarray:
    """The cross-encoder's scores, from 0 to 5."""
    return 5 * _cached(CROSS_ENCODER, pairs, lambda some: _teacher(CROSS_ENCODER).predict(some))


def entailment(pairs: Sequence[Pair]) -> np.ndarray:
    """By pair and direction: the chances of contradiction, entailment and neither."""

    def predict(some: list[Pair]) -> np.ndarray:
        return _teacher(ENTAILMENT).predict(some, apply_softmax=True)

    both_ways = [each for a, b in pairs for each in ((a, b), (b, a))]
    return _cached(ENTAILMENT, both_ways, predict).reshape(-1, 2, 3)


@lru_cache(maxsize=2)
def _teacher(name: str) -> Any:
    import torch
    from sentence_transformers import CrossEncoder, SentenceTransformer

    kind = CrossEncoder if name in (CROSS_ENCODER, ENTAILMENT) else SentenceTransformer
    # Where the processor has bfloat16 it is several times as fast, and near enough for a teacher.
    is_native = torch.cpu._is_avx512_bf16_supported()
    return kind(name, device="cpu").to(torch.bfloat16 if is_native else torch.float32)


def _cached(
    name: str, items: Sequence[Any], compute: Callable[[list[Any]], Any], batch: int = 32
) -> np.ndarray:
    folder = cache_folder("teachers", name.replace("/", "--"))
    known: dict[bytes, np.ndarray] = {}
    for file in sorted(folder.glob("*.npz")):
        with np.load(file) as stored:
            known.update(zip(stored["keys"].tolist(), stored["values"], strict=True))
    keys = [hashlib.sha1(repr(item).encode()).hexdigest().encode() for item in items]
    missing = list({k: item for k, item in zip(keys, items, strict=True) if k not in known}.items())
    for start in range(0, len(missing), _CHUNK):
        log.info("%s: %d of %d", name, start, len(missing))
        chunk = _by_length(name, missing[start : start + _CHUNK])
        new_keys, new_items = map(list, zip(*chunk, strict=True))
        results = [compute(new_items[at : at + batch]) for at in range(0, len(chunk), batch)]
        values = np.concatenate(results).astype(np.float16)
        staged = folder / f"{uuid.uuid4().hex}.partial"
        with staged.open("wb") as output:
            np.savez(output, keys=np.array(new_keys), values=values)
        staged.rename(staged.with_suffix(".npz"))
        known.update(zip(new_keys, values, strict=True))
    return np.array([known[key] for key in keys], np.float32)


def _by_length(name: str, chunk: list[tuple[bytes, Any]]) -> list[tuple[bytes, Any]]:
    """Batches of even length waste no time on padding."""
    texts = [item if isinstance(item, str) else " ".join(item) for _, item in chunk]
    lengths = list(map(len, _teacher(name).tokenizer(texts).input_ids))
    return [chunk[place] for place in np.argsort(lengths)]
