"""Runs a cross-encoder without the work that cannot change its scores."""

from typing import Any

import numpy as np

_BATCH_PAIRS = 16  # on a CPU, larger batches only add padding
_READ_THE_FIRST_TOKEN = {"bert", "roberta", "xlm-roberta"}


def cross_encoded(encoder: Any, pairs: list[list[str]]) -> np.ndarray:
    """Scores from 0 to 1. It sorts pairs by tokens, which are padded, and not by characters."""
    import torch

    tokens = encoder.tokenizer(*map(list, zip(*pairs, strict=True)), truncation=True)["input_ids"]
    order = np.argsort(list(map(len, tokens)))
    scores = np.zeros(len(pairs))
    for rows in np.split(order, range(_BATCH_PAIRS, len(order), _BATCH_PAIRS)):
        scores[rows] = encoder.predict(
            [pairs[row] for row in rows], show_progress_bar=False, activation_fn=torch.nn.Sigmoid()
        )
    return scores


def skip_unread_tokens(encoder: Any) -> None:
    """Drops all but the first token after the last attention, as only that is scored."""
    if encoder.model.config.model_type in _READ_THE_FIRST_TOKEN:
        rest = encoder.model.base_model.encoder.layer[-1].attention.output
        rest.register_forward_pre_hook(lambda _, states: tuple(each[:, :1] for each in states))
