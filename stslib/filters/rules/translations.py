"""The rules that only the preset translations has."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from stslib.filters.rules.rule import MODEL, SIDES, Settings, TextRule
from stslib.filters.rules.wording import NEAR_COPY
from stslib.text import flaws, mistranslation

_ByLanguages = Callable[[pa.Array, pa.Array, Sequence[str]], np.ndarray]


def _rule(reason: str, fails: _ByLanguages) -> TextRule:
    return TextRule(None, reason, partial(_by_languages, fails), True)


def _by_languages(fails: _ByLanguages, a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return fails(a, b, settings[SIDES])


def _coverage(a: pa.Array, b: pa.Array, settings: Settings) -> mistranslation.Coverage | None:
    """How much of each side the other says. None for languages that the model cannot judge."""
    scorer = settings[MODEL].open()
    is_known = set(settings[SIDES]) <= set(scorer.languages)
    return mistranslation.Coverage(a, b, settings[SIDES], scorer.scores) if is_known else None


def _is_truncated(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    return (
        found.is_truncated() if (found := _coverage(a, b, settings)) else flaws.is_truncated(a, b)
    )


def _has_added_sentence(a: pa.Array, b: pa.Array, settings: Settings) -> np.ndarray:
    found = _coverage(a, b, settings)
    return found.has_added_sentence() if found else np.zeros(len(a), bool)


TRUNCATED = TextRule(None, "truncated", _is_truncated, True)
GARBLED = _rule("garbled", mistranslation.is_garbled)
REPETITION = _rule("repetition", mistranslation.has_repeat)
UNTRANSLATED = replace(NEAR_COPY, reason="untranslated", for_translations=True)
NUMBERS = _rule("numbers", mistranslation.numbers_differ)
NEGATION = _rule("negation", mistranslation.loses_negation)
ADDED_SENTENCE = TextRule(None, "added-sentence", _has_added_sentence, True)
