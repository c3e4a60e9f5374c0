"""Builds multi-1 and its intervals."""

import pandas as pd

from stslib.models.lexical.recipe import read_recipe
from tools.distil import teachers
from tools.distil.held_out import translated_benchmark
from tools.distil.multi_lessons import MultiLessons
from tools.distil.multi_words import multi_vocabulary
from tools.distil.sources import Sources
from tools.distil.trained import (
    features_of,
    fixed_families,
    ship,
    trained,
    untuned_lexicon,
    with_shares,
)
from tools.distil.tuning import Curriculum, Settings
from tools.distil.vocabulary import Vocabulary

RECIPE = read_recipe("multi-1")
SHARES = {"gold": 0.2, "near": 0.48, "edited": 0.15, "translation": 0.1, "english": 0.07}
SETTINGS = Settings(
    steps=6_000,
    pairs=256,
    sentences=768,
    table_rate=6e-3,
    sentence_loss=20,
    twin_loss=1.0,
    penalty=2e-5,
    levels=15,
)
_DEV_STEP = 7  # the dev pairs are the same in every language, so each gives a different seventh


def course_of(lessons: MultiLessons, vocabulary: Vocabulary) -> Curriculum:
    pairs, twins = with_shares(lessons.kinds, SHARES), lessons.twins
    lexicon = untuned_lexicon(RECIPE, vocabulary)
    return Curriculum(
        pairs,
        features_of(lexicon, pairs, fixed_families(RECIPE)).dense,
        list(twins["text"]),
        twins["language"].to_numpy(),
        twins["row"].to_numpy(),
        lessons.embeddings,
        list(twins["twin"]),
    )


def rebuild_multi(sources: Sources) -> None:
    lessons = MultiLessons(sources)
    english = [text for some in sources.sentences.values() for text in some[::4]]
    counted = pd.concat([lessons.versions, pd.DataFrame({"text": english, "language": "en"})])
    vocabulary = multi_vocabulary(counted)
    about = {
        "kinds": {kind: len(some) for kind, some in lessons.kinds.items()},
        "teachers": ["en-2", *teachers.MULTI_WORD_TEACHERS],
        "languages": sorted(set(lessons.versions["language"])),
    }
    model = trained(RECIPE, vocabulary, course_of(lessons, vocabulary), SETTINGS, about)
    sets = translated_benchmark(sources, "dev")
    dev = pd.concat(
        pairs[n % _DEV_STEP :: _DEV_STEP].assign(is_across="-" in name)
        for n, (name, pairs) in enumerate(sets.items())
    )
    ship(model, dev, dev["is_across"].to_numpy())
