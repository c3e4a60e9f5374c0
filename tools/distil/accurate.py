"""Builds accurate-3: a head on the encoder, blended with the default's score."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stslib._home import SHIPPED
from stslib.model import Model, write_model
from stslib.models.contextual.encoder import Published, fetched
from stslib.models.contextual.model import ContextualModel, Settings
from stslib.models.lexical.model import open_model
from stslib.models.names import shipped_folder
from stslib.models.protocol import Request
from stslib.models.training.labels import pearson
from stslib.text.pairs import as_texts
from tools.distil import teachers
from tools.distil.head_training import Schedule, examples_of, trained_head
from tools.distil.lessons import Lessons
from tools.distil.material import Material
from tools.distil.sources import Sources
from tools.distil.trained import with_shares

log = logging.getLogger(__name__)

ENCODER = Published(
    teachers.BI_ENCODER,
    {
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    {
        "num_hidden_layers": 6,
        "num_attention_heads": 12,
        "vocab_size": 30522,
        "layer_norm_eps": 1e-12,
    },
)
SHARES = {"gold": 0.13, "blended": 0.6, "by_rule": 0.12, "binary": 0.15}
# Intents, medical questions and MRPC score as well, or better, if the head never sees their labels.
_BINARY_SETS, _MOST_OF_A_SET = ("paws_wiki", "products_magellan", "products_wdc"), 6_000
_SURE_BELOW = 0.5
_DEV_COVERAGE = 0.95  # errors are larger on text that is unlike the dev split


def lessons_of(sources: Sources) -> dict[str, pd.DataFrame]:
    made = Lessons(Material(sources), blended_pairs=10**6)
    binary = made.binary[made.binary["domain"].isin(_BINARY_SETS)]
    return {
        "gold": made.gold,
        "blended": made.blended,
        "by_rule": pd.concat([made.by_rule.sample(frac=0.6, random_state=0), made.contrasting]),
        "binary": binary.groupby("domain").head(_MOST_OF_A_SET),
    }


def rebuild_accurate(sources: Sources) -> None:
    """The default has learned its training pairs by heart, so the blend is fitted on dev pairs."""
    first, encoder, kinds = (
        open_model(shipped_folder("en-2")),
        fetched(ENCODER),
        lessons_of(sources),
    )
    examples = examples_of(with_shares(kinds, SHARES), encoder, first)
    training: dict[str, Any] = {
        "pairs": len(examples.pairs),
        "kinds": {kind: len(pairs) for kind, pairs in kinds.items()},
        "teachers": [teachers.BI_ENCODER, teachers.CROSS_ENCODER, teachers.ENTAILMENT],
    }
    head, unblended = trained_head(examples, Schedule()), Settings("accurate-3", 0, [], 1)
    model = ContextualModel(first, ENCODER, encoder, head, unblended, training)
    model = replace(model, settings=fitted_settings(model, sources.benchmark("dev")))
    write_model(Model(model), SHIPPED / "models" / "accurate-3", {*first.recipe.parts, "encoder"})


def fitted_settings(model: ContextualModel, dev: pd.DataFrame) -> Settings:
    a, b = as_texts(dev["sentence1"]), as_texts(dev["sentence2"])
    found, labels = model.first.predict(a, b, Request(intervals=True)), dev["label"].to_numpy()
    rows, reading = model.read(a, b, np.flatnonzero(found.scores >= _SURE_BELOW))
    opinions = reading.opinions(found.scores[rows])
    blend = np.linalg.lstsq(opinions, labels[rows], rcond=None)[0].round(3)
    found.scores[rows] = (opinions @ blend).clip(0, 5)
    model.training["dev_pearson"] = pearson(found.scores, labels)
    log.info("The blend: %s. Pearson on the dev split: %.4f", blend, model.training["dev_pearson"])
    narrowing = np.quantile((abs(found.scores - labels) / found.half_widths)[rows], _DEV_COVERAGE)
    return Settings(model.settings.name, _SURE_BELOW, blend.tolist(), round(float(narrowing), 2))
