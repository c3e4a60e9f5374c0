"""A model with a run's options. The command line and the UDFs both wrap this."""

from __future__ import annotations

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib._jit import kernel
from stslib.models.extractor import scattered
from stslib.models.familiarity import inspect
from stslib.text.arrays import Ragged
from stslib.text.pairs import REASONS, batches

if TYPE_CHECKING:
    from stslib.models.model import Model


@dataclass(frozen=True)
class Scorer:
    model: Model
    dataset: str | None = None
    intervals: bool = False
    threshold: float | None = None

    def __post_init__(self) -> None:
        known = self.model._predictor.by_dataset
        if self.dataset is not None and self.dataset not in known:
            remedy = (
                f"Choose from {', '.join(known)}"
                if known
                else "It has just one, so name no dataset"
            )
            raise StsError(f"{self.model.name} has no regressor for {self.dataset}. {remedy}.")
        if self.threshold is not None and not self.model._cascade:
            raise StsError(
                "a threshold only steers the model `accurate`. Add --model accurate, "
                "or cut with `sts filter`."
            )

    @property
    def signature(self) -> dict[str, Any]:
        """Everything that decides the added columns."""
        options = {
            "dataset": self.dataset,
            "intervals": self.intervals,
            "threshold": self.threshold,
        }
        return {"model": f"{self.model.name} {self.model.hash}", **options}

    @property
    def schema(self) -> pa.Schema:
        numbers = ["sts_score"]
        numbers += ["sts_label"] if self.model._label_range else []
        numbers += ["sts_low", "sts_high"] if self.intervals else []
        marks = [("sts_escalated", pa.bool_())] if self.model._cascade else []
        return pa.schema(
            [*((name, pa.float64()) for name in numbers), *marks, ("sts_error", pa.string())]
        )

    def score(self, a: Any, b: Any, threads: int = 1) -> pa.Table:
        if threads == 1:
            return pa.Table.from_batches([self._one_batch(*some) for some in batches(a, b)])
        with ThreadPoolExecutor(threads) as pool:
            return pa.Table.from_batches(
                list(pool.map(lambda some: self._one_batch(*some), batches(a, b)))
            )

    def inspect(self, a: Any, b: Any) -> Counter[str]:
        """Counts for `familiarity.warn`."""
        return inspect(self.model._extractor, self.model._predictor.domain, a, b)

    def _one_batch(self, a: pa.Array, b: pa.Array) -> pa.RecordBatch:
        model = self.model
        batch, features, problems = model._extractor.one_batch(a, b)
        scores = model._predictor.predict(features, self.dataset)
        added = {"sts_score": scores}
        needs_widths = self.intervals or model._cascade
        half_widths = model._predictor.half_widths(features, scores) if needs_widths else scores * 0
        is_settled = _identical(batch.words, batch.tokens.forms.lower_keys)
        is_settled &= model._recipe.identical_is_5
        scores[is_settled] = 5
        if model._cascade:
            unsure = model._cascade.is_unsure(scores, half_widths, self.threshold) & ~is_settled
            added["sts_escalated"] = unsure
            rows = np.flatnonzero(problems == 0)[unsure]
            scores[unsure] = model._cascade.rescore(a.take(rows), b.take(rows), scores[unsure])
            half_widths[unsure] *= model._cascade.narrowing
        added |= {
            "sts_low": (scores - half_widths).clip(0, 5),
            "sts_high": (scores + half_widths).clip(0, 5),
        }
        if model._label_range:
            added["sts_label"] = np.interp(scores, (0, 5), model._label_range)
        filled = (scattered(added[name].astype(float), problems) for name in self.schema.names[:-1])
        columns = [*(pa.array(each, mask=problems > 0) for each in filled), REASONS.take(problems)]
        return pa.record_batch(columns, self.schema.names).cast(self.schema)


@kernel
def _identical(words: Ragged, keys: np.ndarray) -> np.ndarray:
    offsets, forms = words
    pairs = (len(offsets) - 1) // 2
    same = np.empty(pairs, np.bool_)
    for pair in range(pairs):
        a, b, length = offsets[pair], offsets[pair + pairs], offsets[pair + 1] - offsets[pair]
        same[pair] = length == offsets[pair + pairs + 1] - b
        for i in range(length if same[pair] else 0):
            same[pair] &= keys[forms[a + i]] == keys[forms[b + i]]
    return same
