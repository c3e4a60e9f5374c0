"""The rules of `filter`. A row is removed by the first that it fails."""

from importlib import import_module

from stslib.filters.rules.rule import Rule

_IN_ORDER = """
    scores.UNSCORED scores.MIN_SCORE scores.MAX_SCORE wording.MIN_WORDS wording.MAX_WORDS
    where.WHERE leaks.EXCLUDE flaws.JUNK flaws.PLACEHOLDER flaws.STRAY_LINE
    translations.GARBLED translations.REPETITION flaws.TRUNCATED translations.TRUNCATED
    wording.LENGTH_RATIO wording.NEAR_COPY translations.UNTRANSLATED flaws.LANGUAGE
    translations.NUMBERS translations.NEGATION translations.ADDED_SENTENCE
    confidence.MIN_CONFIDENCE leaks.EXCLUDE_SCORE copies.DEDUPE scores.TOP
"""
RULES: list[Rule] = [
    getattr(import_module(f"{__name__}.{module}"), name)
    for module, name in (each.split(".") for each in _IN_ORDER.split())
]
OPTIONS = {rule.option.name: rule.option for rule in RULES if rule.option}
