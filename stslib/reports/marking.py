"""Shows how two texts differ, as HTML in which they are escaped."""

from typing import NamedTuple

from markupsafe import Markup

from stslib._errors import StsError
from stslib.judge.explanation import marked_up
from stslib.model import Model, load
from stslib.models.protocol import AlignedWords
from stslib.reports.page import brief

_LONGEST = 1_500  # characters of a text whose words are marked


class Marking(NamedTuple):
    aligner: Model

    @classmethod
    def of(cls, languages: list[str]) -> "Marking":
        return cls(load("default" if languages in ([], ["en"]) else "multi"))

    def __call__(self, a: str, b: str) -> list[Markup]:
        if max(len(a), len(b)) > _LONGEST:
            return [Markup.escape(brief(text)) for text in (a, b)]
        try:
            found = self.aligner.explain(a, b)
        except StsError:
            return [Markup.escape(a), Markup.escape(b)]
        words = AlignedWords(found.aligned, found.unaligned_a, found.unaligned_b)
        return [Markup(html) for html in marked_up(a, b, words)]
