"""The page of `sts report`, about a table of scored pairs."""

from typing import Any

from stslib.reports import plots
from stslib.reports.findings import Findings
from stslib.reports.groups import MOST_PAIRED
from stslib.reports.marking import Marking
from stslib.reports.page import rendered
from stslib.tables.record import Record

_BANDS = ("unrelated", "same topic", "some details shared", "roughly equivalent", "equivalent")
_LISTED_INPUTS = 10


def render(findings: Findings) -> str:
    marking = Marking.of(findings.record.languages)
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
        "scores_page.html",
        found=findings,
        aligner=marking.aligner.name,
        bands=bands,
        cuts=cuts,
        marked=marking,
        most_paired=MOST_PAIRED,
        plots=plots,
        origin=_origin(findings.record),
    )


def _origin(record: Record) -> dict[str, str]:
    inputs = [*record.files, *record.tables]
    filtered = record.results.get("filter", {})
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
