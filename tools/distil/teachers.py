"""The teachers' outputs, cached on disk so that an interrupted rebuild carries on."""

import hashlib
import logging
import uuid
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from stslib._home import cache_folder

log = logging.getLogger(__name__)

SENTENCE_TEACHER = "sentence-transformers/paraphrase-MiniLM-L6-v2"
# Each embeds every word by itself. The table starts from their vectors, weighted and joined.
WORD_TEACHERS = {
    SENTENCE_TEACHER: 1.0,
    "sentence-transformers/all-MiniLM-L6-v2": 1.0,
    "sentence-transformers/paraphrase-mpnet-base-v2": 1.6,
}
PAIR_TEACHER = "cross-encoder/stsb-distilroberta-base"
_CHUNK = 4000


def word_pieces() -> list[str]:
    from transformers import AutoTokenizer

    pieces = AutoTokenizer.from_pretrained(SENTENCE_TEACHER).get_vocab()
    return [piece for piece in pieces if not piece.startswith("[")]


def embed(name: str, texts: Sequence[str]) -> np.ndarray:
    """A sentence model's unit vectors."""

    def encode(chunk: list[str]) -> np.ndarray:
        model = _teacher(name)
        run = partial(model.encode, batch_size=100, normalize_embeddings=True)
        return _by_length(run, chunk, model.tokenizer(chunk), 100)

    return _cached(name, texts, encode)


def label(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
    """The cross-encoder's scores, from 0 to 5."""

    def predict(chunk: list[tuple[str, str]]) -> np.ndarray:
        model = _teacher(PAIR_TEACHER)
        return 5 * _by_length(model.predict, chunk, model.tokenizer(list(map(" ".join, chunk))), 32)

    return _cached(PAIR_TEACHER, pairs, predict)


@lru_cache(maxsize=1)
def _teacher(name: str) -> Any:
    from sentence_transformers import CrossEncoder, SentenceTransformer

    return (CrossEncoder if name == PAIR_TEACHER else SentenceTransformer)(name, device="cpu")


def _by_length(
    run: Callable[[list[Any]], Any], items: list[Any], tokens: Any, size: int
) -> np.ndarray:
    """Batches of even length waste no time on padding."""
    order = np.argsort([len(ids) for ids in tokens.input_ids])
    results = [run([items[i] for i in order[at : at + size]]) for at in range(0, len(order), size)]
    return np.concatenate(results)[np.argsort(order)]


def _cached(name: str, items: Sequence[Any], compute: Callable[[list[Any]], Any]) -> np.ndarray:
    folder = cache_folder("teachers", name.replace("/", "--"))
    known: dict[bytes, np.ndarray] = {}
    for file in sorted(folder.glob("*.npz")):
        with np.load(file) as stored:
            known.update(zip(stored["keys"].tolist(), stored["values"], strict=True))
    keys = [hashlib.sha1(repr(item).encode()).hexdigest().encode() for item in items]
    missing = list(
        {key: item for key, item in zip(keys, items, strict=True) if key not in known}.items()
    )
    for start in range(0, len(missing), _CHUNK):
        log.info("%s: %d of %d", name, start, len(missing))
        new_keys, chunk = zip(*missing[start : start + _CHUNK], strict=True)
        values = np.asarray(compute(list(chunk)), np.float16)
        staged = folder / f"{uuid.uuid4().hex}.partial"
        with staged.open("wb") as output:
            np.savez(output, keys=np.array(new_keys), values=values)
        staged.rename(staged.with_suffix(".npz"))
        known.update(zip(new_keys, values, strict=True))
    return np.array([known[key] for key in keys], np.float32)
