"""The page of `decontaminate --report`: benchmarks' items beside the passages that hold them."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from stslib.leaks.finder import LEAK, NEAR_MISS, Finder
from stslib.pipeline.staged import ROWS_A_PART, Staged
from stslib.reports.page import Quoted, Section, Share, rendered

_SHOWN = 100  # of each kind


def leaks_page(
    inputs: Sequence[str], staged: Staged, noted: str, finder: Finder, result: dict[str, Any]
) -> str:
    """`noted` is a query of every row's number and source, and of what the finder noted of it."""

    def listed(columns: pa.Schema, condition: str, order: str) -> list[tuple[Any, ...]]:
        return staged.work.database.rows(
            f"SELECT {', '.join(columns.names)}, coalesce(sts_known_row, sts_number + to_row), "
            f"sts_source FROM {noted} JOIN {staged.shifts} ON sts_number DIV {ROWS_A_PART} = part "
            f"AND sts_source = shifted_source WHERE {condition} "
            f"ORDER BY {order}, sts_number LIMIT {_SHOWN}"
        )

    def leaks(name: str, title: str, total: int, condition: str, order: str) -> Section:
        rows = [
            (score, confidence, Quoted.of(item, item_row, benchmark), Quoted.of(passage, *place))
            for item, benchmark, item_row, passage, score, confidence, *place in listed(
                LEAK, condition, order
            )
        ]
        note = f"{len(rows)} of {total:,} are shown. `--removed` writes them all." * (
            len(rows) < total
        )
        return Section(
            name, title, note, ("Score", "Confidence", "The benchmark's item", "The passage"), rows
        )

    shares = [
        (name.rpartition("/")[2], found["items"], found["leaked"], Share(found["share"]))
        for name, found in result["benchmarks"].items()
    ]
    sections = [
        Section(
            "benchmarks",
            "How much of each benchmark leaked",
            "",
            ("", "Items", "Leaked", "Share"),
            shares,
        ),
        leaks(
            "reworded",
            "In other words, the least certain first",
            result["removed"] - result["verbatim"],
            "NOT sts_is_verbatim",
            "sts_confidence, sts_score",
        ),
    ]
    if finder.criteria.judge:
        near = listed(NEAR_MISS, "sts_score IS NULL AND sts_near_score > 0", "sts_near_score DESC")
        misses = [
            (score, item, Quoted.of(passage, *place), finder.why_not(item, passage))
            for item, passage, score, *place in near
        ]
        headings = "Score", "The benchmark's item", "The passage", "Why it stays"
        sections.append(Section("misses", "Near misses: alike, but kept", "", headings, misses))
    sections.append(
        leaks("verbatim", "Word for word", result["verbatim"], "sts_is_verbatim", "sts_score")
    )
    lead = (
        f"{result['removed']:,} of {result['rows']:,} rows were removed, with {result['model']} "
        f"and {result['judge']}. Rows are counted from 0, in their files."
    )
    return rendered(title=f"Leaks in {', '.join(inputs)}", lead=lead, sections=sections)
