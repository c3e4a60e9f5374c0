"""The settings of `filter`: the user's, and a preset's for whatever those leave open."""

import logging
from numbers import Real
from typing import Any

import numpy as np

from stslib._errors import StsError
from stslib.filters.rules import OPTIONS
from stslib.filters.rules.rule import RISE, SIDES, Settings
from stslib.judge.paraphrases import ParaphraseJudge
from stslib.models.scorer import Scorer
from stslib.models.training.labelled import Labelled
from stslib.models.training.labels import best_cut
from stslib.tables.record import Record
from stslib.text.languages import parse_languages
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

_PARAPHRASES = {"max_overlap": 0.85, "dedupe": True}
_PRESETS: dict[str, Settings] = {
    "paraphrases": _PARAPHRASES,
    "clean": _PARAPHRASES | {"drop_junk": True, "drop_truncated": True, "max_length_ratio": 2.0},
    "translations": {
        "max_overlap": 0.85,
        "drop_truncated": True,
        "max_length_ratio": 2.0,
    },
}
CUTS: Settings = {"min_score": 3.5, "min_confidence": 0.22}
_TRANSLATION_CUTS: Settings = {"min_score": 3.0, "min_confidence": 0.05}
# A fault costs a long pair less of its score, and this model's scores are fine enough to show it.
_RISING_CUTS: dict[str, Settings] = {"accurate-multi-1": {"min_score": 3.2, RISE: 0.4}}
_TRIED_CONFIDENCES = 0, 0.1, 0.5, 0.75
_TRIED_PAIRS = 5_000


def settings_from(given: dict[str, Any], preset: str | None) -> Settings:
    """The rules that are given, over those of a preset. One that is not set is left out."""
    if preset is not None and preset not in _PRESETS:
        raise StsError(f"there is no preset {preset}. Choose from: {', '.join(_PRESETS)}.")
    own = {name: value for name, value in given.items() if not _is_unset(value)}
    for name, value in own.items():
        _check(name, value)
    settings = _PRESETS.get(preset or "", {}) | own
    if "languages" in own:
        listed = own["languages"]
        settings["languages"] = parse_languages(
            listed if isinstance(listed, str) else ",".join(listed)
        )
    if "exclude_score" in settings and "exclude" not in settings:
        raise StsError("--exclude-score needs a file to compare with. Add --exclude FILE.")
    if preset == "translations":
        settings[SIDES] = list(dict.fromkeys(settings.get("languages", [])))
        if len(settings[SIDES]) != 2:
            raise StsError("the preset translations needs two languages. Add --languages en,de.")
    return settings


def for_model(settings: Settings, preset: str | None, record: Record) -> Settings:
    """Adds the settings of a preset that hang on the model which gave the scores."""
    if preset == "translations" and record.languages == ["en"]:
        raise StsError(
            "these pairs were scored by a model that knows only English. "
            "Score them again with --model multi."
        )
    if preset:
        cuts = _TRANSLATION_CUTS if preset == "translations" else CUTS
        if preset == "translations" and "min_score" not in settings:
            cuts = cuts | _RISING_CUTS.get(record.model.name, {})
        if trained := record.trained.get("cuts"):
            cuts = {"min_confidence": cuts["min_confidence"]} | trained
        settings = cuts | settings
    if preset == "clean" and "languages" not in settings:
        if not record.languages:
            log.warning("the model's languages are not known, so none is removed. Add --languages.")
        settings = settings | ({"languages": record.languages} if record.languages else {})
    for what in ("score", "words"):
        if (low := settings.get(f"min_{what}", 0)) > settings.get(f"max_{what}", low):
            raise StsError(
                f"--min-{what} is {low:g}, above --max-{what}, so nothing would be kept. "
                "Change one."
            )
    return settings


def trained_cuts(scorer: Scorer, pairs: Labelled, held_out: np.ndarray | None) -> Settings:
    """The cuts that part two labels best. Graded labels keep the usual scale, and need none.

    `held_out` has the model's score of each pair from when it had not seen that pair.
    """
    if len(np.unique(pairs.labels)) != 2:
        return {}
    rows = np.random.default_rng(0).permutation(len(pairs.a))[:_TRIED_PAIRS]
    is_good = (pairs.labels == pairs.labels.max())[rows]
    a, b = (as_texts(side).take(rows) for side in (pairs.a, pairs.b))
    scores = scorer.scores(a, b) if held_out is None else held_out[rows]
    confidences = ParaphraseJudge.of(scorer.languages).confidences(a, b)

    def tried(least: float) -> tuple[Settings, np.ndarray]:
        passing = np.where(confidences < least, -0.5, scores)
        cut = max(0.0, best_cut(passing, is_good)["best_threshold"])
        return {"min_score": cut, "min_confidence": least}, (passing >= cut) == is_good

    usual, are_right = tried(CUTS["min_confidence"])
    best, theirs = max(map(tried, _TRIED_CONFIDENCES), key=lambda trial: trial[1].sum())
    by_chance = np.sqrt((theirs != are_right).sum())
    return best if theirs.sum() - are_right.sum() > by_chance else usual


def _is_unset(value: Any) -> bool:
    return value is None or value is False or (isinstance(value, str | list) and not value)


def _check(name: str, value: Any) -> None:
    if name not in OPTIONS:
        raise StsError(f"there is no rule {name}. Choose from: {', '.join(OPTIONS)}.")
    least = OPTIONS[name].least
    most = OPTIONS[name].most or float("inf")
    if least is not None and not (isinstance(value, Real) and least <= float(value) <= most):
        raise StsError(f"{name} is {value!r}. Give a number from {least:g} to {most:g}.")
