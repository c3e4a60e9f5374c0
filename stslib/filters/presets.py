"""The settings of `filter`: the user's, and a preset's for whatever those leave open."""

import logging
from numbers import Real
from typing import Any

from stslib._errors import StsError
from stslib.filters.rules import OPTIONS
from stslib.filters.rules.rule import RISE, SIDES, Settings
from stslib.text.languages import parse_languages

log = logging.getLogger(__name__)

_PARAPHRASES = {"min_score": 3.5, "max_overlap": 0.85, "dedupe": True}
_PRESETS: dict[str, Settings] = {
    "paraphrases": _PARAPHRASES,
    "clean": _PARAPHRASES | {"drop_junk": True, "drop_truncated": True, "max_length_ratio": 2.0},
    "translations": {
        "max_overlap": 0.85,
        "drop_truncated": True,
        "max_length_ratio": 2.0,
    },
}
# A fault costs a long pair less of its score, and this model's scores are fine enough to show it.
_TRANSLATION_CUTS: dict[str, Settings] = {"accurate-multi-1": {"min_score": 3.2, RISE: 0.4}}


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
    for what in ("score", "words"):
        if (low := settings.get(f"min_{what}", 0)) > settings.get(f"max_{what}", low):
            raise StsError(
                f"--min-{what} is {low:g}, above --max-{what}, so nothing would be kept. "
                "Change one."
            )
    if "exclude_score" in settings and "exclude" not in settings:
        raise StsError("--exclude-score needs a file to compare with. Add --exclude FILE.")
    if preset == "translations":
        settings[SIDES] = list(dict.fromkeys(settings.get("languages", [])))
        if len(settings[SIDES]) != 2:
            raise StsError("the preset translations needs two languages. Add --languages en,de.")
    return settings


def for_model(settings: Settings, preset: str | None, name: str, known: list[str]) -> Settings:
    """Fits the settings to the model that gave the scores, by its name and any languages."""
    if preset == "translations" and known == ["en"]:
        raise StsError(
            "these pairs were scored by a model that knows only English. "
            "Score them again with --model multi."
        )
    if preset == "translations" and "min_score" not in settings:
        return _TRANSLATION_CUTS.get(name, {"min_score": 3.0}) | settings
    if preset != "clean" or "languages" in settings:
        return settings
    if not known:
        log.warning("the model's languages are not known, so none is removed. Add --languages.")
    return settings | ({"languages": known} if known else {})


def _is_unset(value: Any) -> bool:
    return value is None or value is False or (isinstance(value, str | list) and not value)


def _check(name: str, value: Any) -> None:
    if name not in OPTIONS:
        raise StsError(f"there is no rule {name}. Choose from: {', '.join(OPTIONS)}.")
    least = OPTIONS[name].least
    most = OPTIONS[name].most or float("inf")
    if least is not None and not (isinstance(value, Real) and least <= float(value) <= most):
        raise StsError(f"{name} is {value!r}. Give a number from {least:g} to {most:g}.")
