"""Renders the report. The template escapes all text."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

from stslib._errors import StsError
from stslib.evaluation import plots
from stslib.evaluation.findings import Example, Findings
from stslib.evaluation.templates import brief, rendered
from stslib.models.explanation import marked_up
from stslib.models.loading import load
from stslib.models.protocol import AlignedWords
from stslib.pipeline.record import Record

_BANDS = ("unrelated", "same topic", "some details shared", "roughly equivalent", "equivalent")
_LISTED_INPUTS = 10
_LONGEST_MARKED = 1_500  # characters


def render(findings: Findings) -> str:
    aligner = load("default" if findings.record.languages in ([], ["en"]) else "multi")

    def marked(example: Example) -> list[Markup]:
        if max(len(example.a), len(example.b)) > _LONGEST_MARKED:
            return [Markup.escape(brief(text)) for text in (example.a, example.b)]
        try:
            found = aligner.explain(example.a, example.b)
        except StsError:
            return [Markup.escape(example.a), Markup.escape(example.b)]
        words = AlignedWords(found.aligned, found.unaligned_a, found.unaligned_b)
        return [Markup(html) for html in marked_up(example.a, example.b, words)]

    in_band = findings.counts.reshape(len(_BANDS), -1).sum(axis=1)
    bands = [
        (
            f"{low} to {low + 1}: {name}",
            in_band[low],
            [e for e in findings.samples if min(int(e.score), 4) == low],
        )
        for low, name in reversed(list(enumerate(_BANDS)))
    ]
    cuts = [
        (edge, kept, findings.gold.at_cut(number) if findings.gold else ())
        for number, (edge, kept) in enumerate(zip(findings.edges, findings.kept, strict=False))
        if edge >= 2.5 or edge % 1 == 0
    ]
    return rendered(
        Path(__file__).with_suffix(".html"),
        found=findings,
        aligner=aligner.name,
        bands=bands,
        cuts=cuts,
        marked=marked,
        plots=plots,
        origin=_origin(findings.record),
    )


def _origin(record: Record) -> dict[str, str]:
    inputs, filtered = [*record.files, *record.tables], record.results.get("filter", {})
    more = [f"and {len(inputs) - _LISTED_INPUTS:,} more"] * (len(inputs) > _LISTED_INPUTS)
    options = dict(record.signature)
    lines = {
        "Model": options.pop("model", "not recorded"),
        "Inputs": ", ".join(inputs[:_LISTED_INPUTS] + more),
        "Sentences": " and ".join(record.sentences.names),
        "Options": _settings(options),
        "Filtered from": filtered.get("table", ""),
        "Filter": _settings(filtered.get("rules", {})),
    }
    return {name: text for name, text in lines.items() if text}


def _settings(given: dict[str, Any]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in given.items() if value)
