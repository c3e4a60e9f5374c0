"""What a run did, and when its errors are too many to go on."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.errors import BAD_BYTES

QUOTING = ("set_aside", "warnings", "by")  # the parts of a result that may quote a row
MAX_ERROR_RATE = 0.5
_LARGE = 1_000  # rows
SCORED, KEPT_RAW = "", "kept raw"


def count_errors(errors: Any, raw: Any) -> Counter[str]:
    """Counts rows by their sts_error, or else as SCORED or KEPT_RAW."""
    import pyarrow.compute as pc  # `sts --help` need not wait for it

    kinds = pc.coalesce(errors, pc.if_else(raw.is_null(), SCORED, KEPT_RAW))
    return Counter({row["values"]: row["counts"] for row in kinds.value_counts().to_pylist()})


def score_total(rows: Any) -> float:
    import pyarrow.compute as pc

    return (
        (pc.sum(rows["sts_score"]).as_py() or 0) if "sts_score" in rows.schema.names else math.nan
    )


@dataclass
class Summary:
    model: str = ""
    counts: Counter[str] = field(default_factory=Counter)  # as `count_errors` gives them
    warnings: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    total: float = math.nan  # of the scores, if the job gives any

    @property
    def rows(self) -> int:
        return self.counts.total()

    @property
    def scored(self) -> int:
        return self.rows - sum(self.errors.values())

    @property
    def has_mean(self) -> bool:
        return bool(self.scored) and not math.isnan(self.total)

    @property
    def errors(self) -> dict[str, int]:
        return {
            error: count
            for error, count in self.counts.most_common()
            if count and error not in (SCORED, KEPT_RAW)
        }

    def check(self, max_error_rate: float, where: str, is_whole: bool = False) -> None:
        """A small run is refused only once it is whole, and only if no row has a score."""
        failed = sum(self.errors.values())
        is_judged = self.rows >= _LARGE or (is_whole and failed == self.rows)
        if is_judged and failed > max_error_rate * self.rows:
            raise StsError(
                f"{failed:,} of {self.rows:,} rows of {where} cannot be scored ({self.listed})."
                f"{self._hint}\nCheck the detected layout, or raise --max-error-rate to keep such "
                "rows and go on."
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "scored": self.scored,
            "errors": self.errors,
            **({"mean": self.total / self.scored} if self.has_mean else {}),
            "kept_raw": self.counts[KEPT_RAW],
            "model": self.model,
            "warnings": self.warnings,
            **self.details,
        }

    def __str__(self) -> str:
        text = f"Scored {self.scored:,} of {self.rows:,} rows with {self.model}."
        if self.has_mean:
            text += f" Their mean is {self.total / self.scored:.2f}."
        if self.errors:
            text += f" Kept without a score: {self.listed}.{self._hint}"
        if kept := self.counts[KEPT_RAW]:
            text += (
                f" {kept:,} rows have a field that fits no column, and keep their text in sts_raw."
            )
        return text

    @property
    def listed(self) -> str:
        return ", ".join(f"{count:,} {error}" for error, count in self.errors.items())

    @property
    def _hint(self) -> str:
        return " State the encoding with --encoding." * (BAD_BYTES in self.errors)


def is_summary(path: str) -> bool:
    """Whether a file is one that --summary wrote, or is empty."""
    size = _files.info(path).size
    is_small = size is not None and size < 1 << 24
    return is_small and bool(re.match(rb'\{\n  "status": \d+,\n|$', _files.read_bytes(path)))
