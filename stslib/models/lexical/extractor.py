"""From raw text to a recipe's features."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib.features.batch import Batch
from stslib.features.families import Matrix, columns, compute, stack
from stslib.lexicon.lexicon import Lexicon, word_tables
from stslib.models.lexical.recipe import Recipe
from stslib.text.pairs import ERRORS, batches, tokenise_pairs


class Extracted(NamedTuple):
    batch: Batch
    features: Matrix  # of the scorable pairs alone
    errors: np.ndarray  # by pair: its place in ERRORS, or 0


@dataclass(frozen=True)
class Extractor:
    families: list[str]
    lexicon: Lexicon

    @property
    def names(self) -> list[str]:
        return [name for _, name in columns(self.families)]

    def one_batch(self, a: pa.Array, b: pa.Array) -> Extracted:
        tokens, errors = tokenise_pairs(a, b, self.lexicon.tokeniser)
        batch = Batch(tokens, self.lexicon)
        return Extracted(batch, compute(batch, self.families), errors)

    def errors(self, a: pa.Array, b: pa.Array) -> pa.Array:
        return ERRORS.take(tokenise_pairs(a, b, self.lexicon.tokeniser)[1])

    def __call__(self, a: Any, b: Any) -> tuple[Matrix, np.ndarray]:
        """The scorable pairs' features, and every pair's place in ERRORS."""
        features, errors = zip(*(self.one_batch(*some)[1:] for some in batches(a, b)), strict=True)
        return stack(features), np.concatenate(errors)


def extractor_for(recipe: Recipe, lexicon: str | Path | None = None) -> Extractor:
    return Extractor(recipe.features, word_tables(recipe.parts, lexicon, recipe.owner))


def scattered(values: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The scorable pairs' values in their places, with NaN in the others."""
    result = np.full((len(errors), *values.shape[1:]), np.nan, values.dtype)
    result[errors == 0] = values
    return result
