"""Builds the learned word table, the default model and the cascade's settings."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from stslib import _store
from stslib._home import SHIPPED
from stslib._store import Arrays
from stslib.features.families import Matrix, stack
from stslib.lexicon.lexicon import Lexicon, lexicon_folder, load_parts
from stslib.models.cascade.model import Cascade, Escalation
from stslib.models.labelled import Labelled, concatenated
from stslib.models.labels import pearson
from stslib.models.lexical.extractor import Extractor
from stslib.models.lexical.fitting import fit_regressor
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.predictor import Domain, Predictor
from stslib.models.lexical.recipe import read_recipe
from stslib.models.lexical.training import COVERAGE, fit_spread, stretched
from stslib.models.model import Model, write_model
from stslib.text.arrays import decoded, restored
from tools.distil import teachers, vocabulary
from tools.distil.material import Material
from tools.distil.tuning import Source, averaged, tune

log = logging.getLogger(__name__)

RECIPE = read_recipe("default")
_FIXED_FAMILIES = ["polarity", "order", "numbers", "lengths"]
_FOLDS = 3
_ESCALATED_SHARE = 0.42  # at most, of both the dev and the train split


@dataclass
class Workshop:
    material: Material

    @cached_property
    def base(self) -> dict[str, Arrays]:
        return load_parts(RECIPE.parts - {"learned"}, lexicon_folder()).parts

    @cached_property
    def source(self) -> Source:
        material = self.material
        sentences = [
            text
            for name, texts in material.sentences.items()
            if name in material.gold.names
            for text in texts
        ]
        dictionary = set(decoded(restored(self.base["wordnet"], "words")))
        counts = vocabulary.choose_words(
            material.articles, sentences, dictionary, teachers.word_pieces()
        )
        words = list(counts)
        vectors = np.hstack(
            [
                weight * teachers.embed(name, words)
                for name, weight in teachers.WORD_TEACHERS.items()
            ]
        )
        return Source(
            words,
            np.array(list(counts.values())),
            vocabulary.name_shares(words, material.articles),
            vectors,
        )

    @cached_property
    def untuned(self) -> Arrays:
        nothing = np.zeros((0, 0))
        return tune(self.source, self.material.gold, nothing, [], nothing, epochs=0)

    def features(
        self, table: Arrays, pairs: Labelled, families: list[str] = RECIPE.features
    ) -> Matrix:
        return Extractor(families, Lexicon(self.base | {"learned": table}))(pairs.a, pairs.b)[0]

    def tuned(self, pairs: Labelled) -> Arrays:
        """Distils over the sentences of these pairs' domains."""
        sentences = [text for name in pairs.names for text in self.material.sentences[name]]
        embeddings = teachers.embed(teachers.SENTENCE_TEACHER, sentences)
        fixed = self.features(self.untuned, pairs, _FIXED_FAMILIES).dense
        return tune(self.source, pairs, fixed, sentences, embeddings)


def rebuild_default(data: Path) -> None:
    """Each fold's table gives features for the pairs it has not seen. Their mean is shipped."""
    material = Material(data)
    workshop, gold = Workshop(material), material.gold
    pairs = concatenated([gold, material.manufactured, material.contrasts])
    folds = np.random.default_rng(0).integers(_FOLDS, size=len(pairs.a))
    tables = [workshop.tuned(pairs.take(folds != fold)) for fold in range(_FOLDS)]
    unseen = stack(
        [workshop.features(table, pairs.take(folds == fold)) for fold, table in enumerate(tables)]
    )
    features = unseen.take(np.argsort(np.argsort(folds, kind="stable")))
    is_gold = np.arange(len(pairs.a)) < len(gold.a)
    regressor = fit_regressor(features, pairs.labels, RECIPE.regressor)
    predictor = Predictor(RECIPE.routing, regressor, Domain.around(features))

    table, dev = averaged(tables), material.read("stsb/stsb-en-dev.csv")
    on_gold, on_dev = features.take(is_gold), workshop.features(table, dev)
    scores = predictor.predict(on_dev)
    predictor = replace(
        predictor, spread=fit_spread(on_gold, predictor.predict(on_gold), gold.labels)
    )
    assert predictor.spread
    spread = stretched(
        predictor.spread, predictor.half_widths(on_dev, scores), abs(scores - dev.labels)
    )
    predictor = replace(predictor, spread=spread)
    training = {
        "pairs": len(pairs.a),
        "labelled_by": {
            "people": len(gold.a),
            "model": len(material.manufactured.a),
            "rule": len(material.contrasts.a),
        },
        "teachers": [*teachers.WORD_TEACHERS, teachers.PAIR_TEACHER],
        "dev_pearson": pearson(scores, dev.labels),
    }
    log.info("Pearson on the dev split: %.4f", training["dev_pearson"])

    shipped, lexicon = lexicon_folder(), Lexicon(workshop.base | {"learned": table})
    about = {"built_from": shipped.manifest["built_from"]}
    _store.write(shipped.location, "lexicon", about, {**shipped, "learned": table})
    widths = [predictor.half_widths(x, predictor.predict(x)) for x in (on_dev, on_gold)]
    widest_kept = max(float(np.quantile(each, 1 - _ESCALATED_SHARE)) for each in widths)
    cascade = _fit_cascade(dev, scores, widths[0], widest_kept)
    first = LexicalModel(RECIPE, lexicon, predictor, training)
    for model in (Model(first), Model(Cascade(first, cascade))):
        write_model(model, SHIPPED / "models" / model.name, with_word_tables=False)


def _fit_cascade(
    dev: Labelled, scores: np.ndarray, half_widths: np.ndarray, widest_kept: float
) -> Escalation:
    unsure = half_widths > widest_kept
    pairs, own = dev.take(unsure), scores[unsure]
    gaps = teachers.label([(min(pair), max(pair)) for pair in pairs.pairs]) - own
    trust = float(gaps @ (pairs.labels - own) / (gaps @ gaps))
    narrowing = np.quantile(abs(own + trust * gaps - pairs.labels) / half_widths[unsure], COVERAGE)
    return Escalation(
        teachers.PAIR_TEACHER, round(widest_kept, 3), round(trust, 2), round(float(narrowing), 2)
    )
