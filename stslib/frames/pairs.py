"""The Python interface to pandas DataFrames. None of it needs a JVM."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from stslib.corpus.detection.columns import Naming, usual_labels
from stslib.corpus.detection.sentences import Ambiguous
from stslib.corpus.detection.values import is_number
from stslib.corpus.inputs import common_schema, open_here, read_all
from stslib.corpus.reader import TextOptions, read_options
from stslib.corpus.sources.locations import as_inputs
from stslib.engines.local.engine import LocalEngine
from stslib.frames.containers import as_pandas, listed
from stslib.model import Model, as_model
from stslib.models.training.labelled import from_frame
from stslib.models.training.labels import parse_labels
from stslib.reports.evaluate import evaluate_pairs
from stslib.tables.table import Table
from stslib.tasks.train import Trainer


def read(inputs: str | Path | Sequence[str | Path], **options: Any) -> pd.DataFrame:
    """Reads whatever the commands read or write, with their options: a, b, text, limit and so on.

    Text stays text, except that a label column of numbers becomes numbers. The sentence columns'
    names are in `attrs["sentences"]`, and a table's model in `attrs["model"]`. A broken row has
    its reason in sts_error.
    """
    text = listed(options.pop("text", None))
    chosen = read_options(options)
    as_texts = TextOptions(**asdict(chosen), text=tuple(text), takes_any=not text)
    try:
        readers = open_here(as_inputs(inputs), as_texts if text else chosen)
    except Ambiguous:
        readers = open_here(as_inputs(inputs), as_texts)
    common = common_schema(readers, Naming.AS_GIVEN)
    rows = pa.Table.from_batches(read_all(readers, common, chosen.limit), common.schema)
    unwanted = {
        *common.columns.names,
        "sts_open_quote",
        "sts_verbatim",
    }  # a scored table has its own notes
    kept = [
        n
        for n, name in enumerate(rows.column_names)
        if n < len(common.columns) or name not in unwanted
    ]
    frame = rows.select(kept).to_pandas()
    for label in usual_labels(common.columns.names)[:1]:
        if all(is_number(cell) for cell in frame[label].dropna() if cell != ""):
            frame[label] = parse_labels(frame[label].tolist(), label)
    frame.attrs["sentences"] = tuple(common.sentences.names)
    if len(readers) == 1 and readers[0].source.kind == "delta":
        with LocalEngine(1, has_processes=False) as engine:
            frame.attrs["model"] = Table(readers[0].source.location, engine).record.model_location
    return frame


def train(
    pairs: Any,
    system: str | Path = "default",
    *,
    a: str | None = None,
    b: str | None = None,
    label: str | None = None,
    label_range: tuple[float, float] | None = None,
    lexicon: str | Path | None = None,
) -> Model:
    """Adapts `default` to these labels, or trains another system or a recipe file on them."""
    return Trainer(system, lexicon).train(
        from_frame(as_pandas(pairs), read_options({"a": a, "b": b}), label), label_range
    )


def evaluate(
    model: Model | str | Path,
    pairs: Any,
    *,
    a: str | None = None,
    b: str | Sequence[str] | None = None,
    label: str | None = None,
    against: Model | str | Path | None = None,
) -> dict[str, Any]:
    """What `sts evaluate --json` prints. `against` adds a paired test with a second model."""
    other = None if against is None else as_model(against)
    return evaluate_pairs(
        as_model(model), from_frame(as_pandas(pairs), read_options({"a": a, "b": b}), label), other
    )
