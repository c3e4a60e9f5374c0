"""What a run did, and when its errors are too many to go on."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from stslib._errors import StsError

MAX_ERROR_RATE = 0.5
_LARGE = 1_000  # rows; a smaller input is never refused for its errors
SCORED, KEPT_RAW = "", "kept raw"


def counted(values: Any) -> Counter[str]:
    """Of an Arrow array."""
    return Counter({row["values"]: row["counts"] for row in values.value_counts().to_pylist()})


@dataclass
class Summary:
    """`outcomes` counts rows by error, or by SCORED or KEPT_RAW if they have none."""

    model: str
    outcomes: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.outcomes.total()

    @property
    def errors(self) -> dict[str, int]:
        return {
            reason: count
            for reason, count in self.outcomes.most_common()
            if count and reason not in (SCORED, KEPT_RAW)
        }

    def check(self, max_error_rate: float, where: str) -> None:
        failed = sum(self.errors.values())
        if self.rows >= _LARGE and failed > max_error_rate * self.rows:
            raise StsError(
                f"{failed:,} of {self.rows:,} rows of {where} cannot be scored ({self._reasons}).\n"
                "Check the detected layout, or raise --max-error-rate to keep such rows and go on."
            )

    def to_dict(self) -> dict[str, Any]:
        counts = {
            "rows": self.rows,
            "scored": self.rows - sum(self.errors.values()),
            "errors": self.errors,
        }
        return {
            **counts,
            "kept_raw": self.outcomes[KEPT_RAW],
            "model": self.model,
            "warnings": self.warnings,
            **self.details,
        }

    def __str__(self) -> str:
        text = f"Scored {self.to_dict()['scored']:,} of {self.rows:,} rows with {self.model}."
        if self.errors:
            text += f" Kept without a score: {self._reasons}."
        if kept := self.outcomes[KEPT_RAW]:
            text += f" {kept:,} rows have JSON that fits no column, and keep their text in sts_raw."
        return text

    @property
    def _reasons(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.errors.items())
