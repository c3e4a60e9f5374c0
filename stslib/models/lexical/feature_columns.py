"""A recipe's features as columns of a table."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib._store import content_hash
from stslib.features.families import FAMILIES, columns
from stslib.models.lexical.extractor import Extractor
from stslib.text.pairs import ERRORS, as_texts


@dataclass(frozen=True)
class FeatureColumns:
    """One column for each dense feature, and the sparse ones that are not zero in one map."""

    name: str  # of the recipe
    extractor: Extractor
    languages: list[str] = field(default_factory=list)
    trained: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def signature(self) -> dict[str, Any]:
        made_by = content_hash(self.extractor.families, self.extractor.lexicon.stored_parts)
        return {"model": f"the features of {self.name} {made_by}"}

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

    def columns(self, a: Any, b: Any, threads: int = 1) -> pa.Table:
        features, errors = self.extractor(a, b)
        added = [pa.array(column) for column in features.dense.T]
        if (sparse := features.sparse) is not None:
            names = pa.array(self.extractor.names[len(added) :]).take(sparse.indices)
            added.append(pa.MapArray.from_arrays(sparse.indptr, names, sparse.data))
        rows = pa.array(np.cumsum(errors == 0) - 1, mask=errors > 0)
        return pa.table(
            [*(column.take(rows) for column in added), ERRORS.take(errors)], schema=self.schema
        )

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return self.extractor.errors(as_texts(a), as_texts(b))

    def inspect(self, a: pa.Array, b: pa.Array) -> Counter[str]:
        return Counter()

    def for_references(self) -> NoReturn:
        raise StsError("features are of one pair, and the rows have several references. Give one.")
