"""A cross-encoder that says whether each text of a pair follows from the other.

It sees what word vectors miss, such as a condition that only one text has. The judge of `accurate`
asks it about the pairs that are in doubt.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.special import log_softmax

from stslib.models.contextual.encoder import Encoder, Published

PUBLISHED = Published(
    "cross-encoder/nli-MiniLM2-L6-H768",
    {
        "model.safetensors": "ec9c5b6a08b60d7a01b465c7ed44b496244dfd1bed3274c95875a74cea89ab35",
        "tokenizer.json": "82139106e603ee4e1d5bc99d056ccbed5a92bc24848b1b5a7137c26e00d0dbf6",
    },
    {
        "model_type": "roberta",
        "num_hidden_layers": 6,
        "num_attention_heads": 12,
        "layer_norm_eps": 1e-5,
        "vocab_size": 50_265,
    },
)


class Entailment(NamedTuple):
    encoder: Encoder

    def read(self, a: pa.Array, b: pa.Array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Gives those of the pairs that it can read, and six log probabilities for each.

        They are of contradiction, entailment and neither: the lower direction's, then the higher's.
        """
        pairs = list(zip(a.take(rows).to_pylist(), b.take(rows).to_pylist(), strict=True))
        tokens = self.encoder.tokens([each for pair in pairs for each in (pair, pair[::-1])])
        is_read = self.encoder.can_read(tokens).reshape(-1, 2).all(axis=1)
        read = [each for each, wanted in zip(tokens, is_read.repeat(2), strict=True) if wanted]
        chances = log_softmax(self.encoder.classified(read), axis=1).reshape(-1, 2, 3)
        return rows[is_read], np.hstack([chances.min(axis=1), chances.max(axis=1)]).clip(-9)
