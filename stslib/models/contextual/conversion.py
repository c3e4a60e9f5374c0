"""Turns a BERT's safetensors into CTranslate2's int8 format. Its own converter needs PyTorch."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

CLASSIFIER = "classifier.safetensors"


def converted(stored: Mapping[str, np.ndarray], config: Mapping[str, Any]) -> dict[str, bytes]:
    """A BERT or RoBERTa as CTranslate2's files, by name. Any classifier stays as it is."""
    from ctranslate2 import specs

    weights = {name.removeprefix("roberta."): values for name, values in stored.items()}
    first_position = 2 if config.get("model_type") == "roberta" else 0
    head = {n.removeprefix("classifier."): v for n, v in stored.items() if "classifier." in n}

    def linear(spec: Any, *names: str) -> None:
        spec.weight, spec.bias = (
            np.concatenate([weights[f"{name}.{kind}"] for name in names])
            for kind in ("weight", "bias")
        )

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = (weights[f"{name}.LayerNorm.{kind}"] for kind in ("weight", "bias"))

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every token is of the first type, so that embedding is one more part of its position's.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"][first_position:]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        attention = layer.self_attention
        linear(
            attention.linear[0],
            *(f"{name}.attention.self.{each}" for each in ("query", "key", "value")),
        )
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    model = specs.TransformerEncoderModelSpec(encoder)
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.config.unk_token = "0"
    model.register_vocabulary(list(map(str, range(config["vocab_size"]))))  # it is given numbers
    model.validate()
    model.optimize(quantization="int8")
    with tempfile.TemporaryDirectory(prefix="stslib-") as folder:
        model.save(folder)
        files = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
    return files | ({CLASSIFIER: save(head)} if head else {})
