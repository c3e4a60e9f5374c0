"""Sets of rules under one name. A rule that the user gives stands in place of the preset's."""

from dataclasses import replace
from typing import Any

from stslib._errors import StsError
from stslib.curate.rules import Rules

_PARAPHRASES = {"min_score": 3.5, "max_overlap": 0.85, "dedupe": True}
_PRESETS: dict[str, dict[str, Any]] = {
    "paraphrases": _PARAPHRASES,
    "clean": _PARAPHRASES | {"drop_junk": True, "drop_truncated": True, "max_length_ratio": 2.0},
    "translations": {
        "min_score": 3.0,
        "max_overlap": 0.85,
        "max_length_ratio": 2.0,
        "one_language_a_side": True,
    },
}


def check_preset(rules: Rules, preset: str | None) -> None:
    if preset is not None and preset not in _PRESETS:
        raise StsError(f"there is no preset {preset}. Choose from: {', '.join(_PRESETS)}.")
    if preset == "translations" and len(set(rules.languages)) != 2:
        raise StsError("the preset translations needs two languages. Add --languages en,de.")


def with_preset(rules: Rules, preset: str | None, known: list[str]) -> Rules:
    if preset == "translations" and known == ["en"]:
        raise StsError(
            "this table was scored by a model that knows only English. "
            "Score it again with --model multi."
        )
    changes = {
        rule: value
        for rule, value in _PRESETS.get(preset or "", {}).items()
        if value is True or getattr(rules, rule) is None
    }
    changes |= {"languages": rules.languages or known} if preset == "clean" else {}
    return replace(rules, **changes)
