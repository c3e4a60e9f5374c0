"""The teachers' outputs, cached on disk so that an interrupted rebuild carries on."""

import json
import logging
import uuid
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from tokenizers import Tokenizer

from stslib._home import cache_folder
from stslib.models.contextual.conversion import CLASSIFIER, converted
from stslib.models.contextual.runtime import Runtime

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
_CHUNK, _BATCH_TOKENS = 2_000, 1_000
_MOST_TOKENS = 256


def word_pieces() -> list[str]:
    return [piece for piece in _tokeniser(BI_ENCODER).get_vocab() if not piece.startswith("[")]


def embed(name: str, texts: Sequence[str]) -> np.ndarray:
    """A bi-encoder's unit vectors."""

    def encode(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        if name == BI_ENCODER:
            return torch.nn.functional.normalize(_states(name, inputs).mean(dim=1))
        return torch.nn.functional.normalize(_teacher(name)(inputs)["sentence_embedding"].float())

    return _cached(name, texts, encode)


def embed_words(weights: dict[str, float], words: Sequence[str]) -> np.ndarray:
    return np.hstack([weight * embed(name, words) for name, weight in weights.items()])


def similarity(pairs: Sequence[Pair]) -> np.ndarray:
    """The cross-encoder's scores, from 0 to 5."""

    def predict(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        return _logits(CROSS_ENCODER, inputs)[:, 0].sigmoid()

    return 5 * _cached(CROSS_ENCODER, pairs, predict)


def entailment(pairs: Sequence[Pair]) -> np.ndarray:
    """By pair and direction: the chances of contradiction, entailment and neither."""

    def predict(inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        return _logits(ENTAILMENT, inputs).softmax(dim=1)

    both_ways = [each for a, b in pairs for each in ((a, b), (b, a))]
    return _cached(ENTAILMENT, both_ways, predict).reshape(-1, 2, 3)


def _states(name: str, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
    batches = _in_int8(name)[0].states(inputs["input_ids"].tolist())
    return torch.from_numpy(np.concatenate([states for _, states in batches]))


def _logits(name: str, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
    head, linear = _in_int8(name)[1], torch.nn.functional.linear
    hidden = linear(_states(name, inputs)[:, 0], head["dense.weight"], head["dense.bias"]).tanh()
    return linear(hidden, head["out_proj.weight"], head["out_proj.bias"])


@lru_cache(maxsize=2)
def _in_int8(name: str) -> tuple[Runtime, dict[str, torch.Tensor]]:
    """A BERT or a RoBERTa, three times as fast as in PyTorch; and its classifier, if any."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load, load_file

    config = json.loads(Path(hf_hub_download(name, "config.json")).read_text())
    files = converted(load_file(hf_hub_download(name, "model.safetensors")), config)
    head = (
        {k: torch.tensor(v) for k, v in load(files[CLASSIFIER]).items()}
        if CLASSIFIER in files
        else {}
    )
    return Runtime(files), head


@lru_cache(maxsize=2)
def _teacher(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    # Where the processor has bfloat16 it is several times as fast, and near enough for a teacher.
    is_native = torch.cpu._is_avx512_bf16_supported()
    return (
        SentenceTransformer(name).to("cpu", torch.bfloat16 if is_native else torch.float32).eval()
    )


@lru_cache(maxsize=2)
def _tokeniser(name: str) -> Tokenizer:
    from huggingface_hub import hf_hub_download

    tokeniser = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokeniser.no_padding()
    tokeniser.enable_truncation(_MOST_TOKENS)
    return tokeniser


def _cached(name: str, items: Sequence[Any], compute: Callable[[Any], torch.Tensor]) -> np.ndarray:
    folder = cache_folder("teachers", name.replace("/", "--"))
    keys = pd.util.hash_array(np.array(list(map(repr, items)), object), categorize=False)
    chunks = [dict(np.load(file)) for file in sorted(folder.glob("*.npz"))]
    distinct, firsts = np.unique(keys, return_index=True)
    known = np.concatenate([distinct[:0], *(chunk["hashes"] for chunk in chunks)])
    missing = np.sort(firsts[~pd.Index(distinct).isin(known)])
    for start in range(0, len(missing), _CHUNK):
        log.info("%s: %d of %d", name, start, len(missing))
        some = missing[start : start + _CHUNK]
        values = _by_length(name, [items[n] for n in some.tolist()], compute)
        chunks.append({"hashes": keys[some], "values": values})
        staged = folder / f"{uuid.uuid4().hex}.partial"
        with staged.open("wb") as output:
            np.savez(output, **chunks[-1])
        staged.rename(staged.with_suffix(".npz"))
    hashes, values = (np.concatenate([c[part] for c in chunks]) for part in ("hashes", "values"))
    hashes, rows = np.unique(hashes, return_index=True)
    return values[rows[np.searchsorted(hashes, keys)]].astype(np.float32)


@torch.inference_mode()
def _by_length(name: str, items: list[Any], compute: Callable[[Any], torch.Tensor]) -> np.ndarray:
    """Batches of one length need no padding."""
    tokens = [each.ids for each in _tokeniser(name).encode_batch_fast(items)]
    lengths, results = np.array(list(map(len, tokens))), []
    for length in np.unique(lengths):
        rows = np.array([tokens[n] for n in np.flatnonzero(lengths == length).tolist()])
        for batch in torch.tensor(rows).split(max(1, _BATCH_TOKENS // int(length))):
            results.append(compute({"input_ids": batch, "attention_mask": torch.ones_like(batch)}))
    places = np.argsort(np.argsort(lengths, kind="stable"))
    return torch.cat(results).half().numpy()[places]
