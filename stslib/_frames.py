"""The Python interface to pandas DataFrames. None of it needs a JVM."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from stslib.corpus.columns import Naming, guess_label, is_number
from stslib.corpus.corpus import open_layouts, read_all, shape_of
from stslib.corpus.layout import ReadOptions, read_options
from stslib.corpus.sources import as_inputs
from stslib.evaluation.evaluate import evaluate_pairs
from stslib.models.labelled import from_frame, parse_labels
from stslib.models.model import Model, as_model
from stslib.models.trainer import Trainer


def read(inputs: str | Path | Sequence[str | Path], **options: Any) -> pd.DataFrame:
    """Reads whatever `sts score` reads, with its options: a, b, delimiter, limit and so on.

    Text stays text, except that a label column of numbers becomes numbers. The sentence columns'
    names are in `attrs["sentences"]`. A broken row has its reason in sts_error.
    """
    chosen = read_options(options)
    layouts = open_layouts(as_inputs(inputs), chosen)
    shape = shape_of(layouts, Naming.AS_GIVEN)
    rows = pa.Table.from_batches(read_all(layouts, shape, chosen.limit), shape.schema)
    # A scored table has its own notes on each row.
    notes = [
        n
        for n, name in enumerate(rows.column_names)
        if n >= len(shape.columns) and name in shape.columns.names
    ]
    frame = rows.select([n for n in range(rows.num_columns) if n not in notes]).to_pandas()
    if (label := guess_label(shape.columns.names)) and all(
        is_number(cell) for cell in frame[label].dropna() if cell != ""
    ):
        frame[label] = parse_labels(frame[label].tolist(), label)
    frame.attrs["sentences"] = (shape.a, shape.b)
    return frame


def train(
    pairs: pd.DataFrame,
    system: str | Path = "default",
    *,
    a: str | None = None,
    b: str | None = None,
    label: str | None = None,
    label_range: tuple[float, float] | None = None,
    lexicon: str | Path | None = None,
) -> Model:
    """Adapts `default` to these labels, or trains another system or a recipe file on them."""
    return Trainer(system, lexicon).train(from_frame(pairs, ReadOptions(a, b), label), label_range)


def evaluate(
    model: Model | str | Path,
    pairs: pd.DataFrame,
    *,
    a: str | None = None,
    b: str | None = None,
    label: str | None = None,
    against: Model | str | Path | None = None,
) -> dict[str, Any]:
    """What `sts evaluate --json` prints. `against` adds a paired test with a second model."""
    other = None if against is None else as_model(against)
    return evaluate_pairs(as_model(model), from_frame(pairs, ReadOptions(a, b), label), other)
