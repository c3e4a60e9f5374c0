"""Labelled pairs from any input, a catalog's tables included."""

import pandas as pd

from stslib.corpus.reader import ReadOptions
from stslib.corpus.sources.locations import CATALOG
from stslib.models.labelled import Labelled, concatenated, from_frame, read_labelled
from stslib.pipeline.engine import Engine


def collect_labelled(
    engine: Engine, inputs: list[str], options: ReadOptions, label: str | None
) -> Labelled:
    """Files are read on the driver. Only a catalog table needs the engine."""
    files = [name for name in inputs if not name.startswith(CATALOG)]
    parts = [read_labelled(files, options, label)] if files else []
    for name in (name for name in inputs if name.startswith(CATALOG)):
        with engine.database() as database:
            view = database.open(name)
            limit = f" LIMIT {options.limit}" if options.limit else ""
            rows = database.rows(f"SELECT * FROM {view.name}{limit}")
        frame = pd.DataFrame(rows, columns=view.schema.names)
        dataset = name.rpartition(".")[2].removeprefix(CATALOG)
        parts.append(from_frame(frame.assign(sts_source=dataset), options, label))
    return concatenated(parts)
