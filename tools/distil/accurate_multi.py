"""Builds accurate-multi-1: a head on the multilingual encoder, blended with multi-1's score."""

from dataclasses import replace
from typing import Any

import pandas as pd

from stslib._home import SHIPPED
from stslib.model import Model, write_model
from stslib.models.contextual.encoder import Published, fetched
from stslib.models.contextual.model import ContextualModel, Settings
from stslib.models.lexical.model import open_model
from stslib.models.names import shipped_folder
from tools.distil import teachers
from tools.distil.accurate import fitted_settings
from tools.distil.head_training import Schedule, examples_of, trained_head
from tools.distil.held_out import translated_benchmark
from tools.distil.parallel_lessons import UNSEEN, ParallelLessons
from tools.distil.sources import COLUMNS, Sources
from tools.distil.trained import with_shares

NAME = "accurate-multi-1"
ENCODER = Published(
    teachers.MULTILINGUAL,
    {
        "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    },
    {
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "vocab_size": 250037,
        "layer_norm_eps": 1e-12,
    },
)
SHARES = {
    "gold": 0.12,
    "english": 0.05,
    "near": 0.2,
    "edited": 0.1,
    "translation": 0.27,
    "faulty": 0.26,
}
SCHEDULE = Schedule(steps=9_000, decay=0.1)
_NEIGHBOURS, _DEV_NEIGHBOURS, _DEV_OF_A_SET = 32_000, 1_500, 400


def lessons_of(sources: Sources) -> dict[str, pd.DataFrame]:
    parallel = sources.translations("train")
    made = ParallelLessons(sources, parallel[~parallel["source"].isin(UNSEEN)], _NEIGHBOURS)
    kinds = {"gold": made.gold(), "english": made.english(), **made.kinds()}
    # Near misses are marked down, since a filter must tell them from loose translations.
    labels = kinds["faulty"]["label"]
    kinds["faulty"] = kinds["faulty"].assign(label=labels.clip(upper=1.2 + labels / 2))
    return {kind: pairs[COLUMNS].assign(domain=kind) for kind, pairs in kinds.items()}


def dev_pairs(sources: Sources) -> pd.DataFrame:
    """The Benchmark's translations flatter multi-1, so the unseen sources have a say too."""
    parallel = sources.translations("dev")
    made = ParallelLessons(sources, parallel[parallel["source"].isin(UNSEEN)], _DEV_NEIGHBOURS)
    sets = {
        name: pairs.sample(_DEV_OF_A_SET, random_state=0)
        for name, pairs in translated_benchmark(sources, "dev").items()
    }
    return pd.concat(
        pairs[COLUMNS].assign(domain=name) for name, pairs in (sets | made.kinds()).items()
    )


def rebuild_accurate_multi(sources: Sources) -> None:
    first, encoder = open_model(shipped_folder("multi-1")), fetched(ENCODER)
    kinds = lessons_of(sources)
    examples = examples_of(with_shares(kinds, SHARES), encoder, first)
    training: dict[str, Any] = {
        "pairs": len(examples.pairs),
        "kinds": {kind: len(pairs) for kind, pairs in kinds.items()},
        "teachers": ["accurate-3"],
    }
    head, unblended = trained_head(examples, SCHEDULE), Settings(NAME, 0, [], 1)
    model = ContextualModel(first, ENCODER, encoder, head, unblended, training)
    model = replace(model, settings=fitted_settings(model, dev_pairs(sources)))
    write_model(Model(model), SHIPPED / "models" / NAME, {*first.recipe.parts, "encoder"})
