"""A recipe's features as columns of a table."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._store import content_hash
from stslib.features.families import FAMILIES, columns
from stslib.models.extractor import Extractor
from stslib.text.pairs import REASONS


@dataclass(frozen=True)
class FeatureColumns:
    """One column for each dense feature, and the sparse ones that are not zero in one map."""

    system: str
    extractor: Extractor

    @cached_property
    def signature(self) -> dict[str, Any]:
        made_by = content_hash(self.extractor.families, self.extractor.lexicon.stored_parts)
        return {"model": f"the features of {self.system} {made_by}"}

    @cached_property
    def schema(self) -> pa.Schema:
        dense = [
            name for family, name in columns(self.extractor.families) if not FAMILIES[family].sparse
        ]
        sparse = [("sts_sparse", pa.map_(pa.string(), pa.float32()))] * (
            len(dense) < len(self.extractor.names)
        )
        return pa.schema(
            [
                *((f"sts_{name}", pa.float32()) for name in dense),
                *sparse,
                ("sts_error", pa.string()),
            ]
        )

    def score(self, a: Any, b: Any, threads: int = 1) -> pa.Table:
        features, problems = self.extractor(a, b)
        added = [pa.array(column) for column in features.dense.T]
        if (sparse := features.sparse) is not None:
            names = pa.array(self.extractor.names[len(added) :]).take(sparse.indices)
            added.append(pa.MapArray.from_arrays(sparse.indptr, names, sparse.data))
        rows = pa.array(np.cumsum(problems == 0) - 1, mask=problems > 0)
        return pa.table(
            [*(column.take(rows) for column in added), REASONS.take(problems)], schema=self.schema
        )

    def inspect(self, a: Any, b: Any) -> Counter[str]:
        return Counter()
