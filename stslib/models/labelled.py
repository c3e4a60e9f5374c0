"""Labelled pairs, from files or from a DataFrame."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.columns import Naming, is_number, label_column, sentence_columns
from stslib.corpus.corpus import open_layouts, read_all, shape_of
from stslib.corpus.layout import ReadOptions
from stslib.corpus.sources import Source
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_UNLABELLED = {"", "na", "n/a", "nan", "null", "none", "-", "<na>"}


@dataclass(frozen=True)
class Labelled:
    a: list[str]
    b: list[str]
    labels: np.ndarray
    datasets: np.ndarray

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.a, self.b, strict=True))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.datasets.tolist()))

    def take(self, wanted: np.ndarray) -> "Labelled":
        rows = np.arange(len(self.a))[wanted]
        return Labelled(
            [self.a[n] for n in rows],
            [self.b[n] for n in rows],
            self.labels[rows],
            self.datasets[rows],
        )

    def usable(self, is_scorable: np.ndarray) -> np.ndarray:
        """Marks the pairs with a score and a label, and says how many lack either."""
        usable = is_scorable & ~np.isnan(self.labels)
        if not usable.all():
            counts = (~is_scorable).sum(), (is_scorable & ~usable).sum()
            log.warning(
                "leaving out %d rows that cannot be scored, and %d without a label.", *counts
            )
        return np.asarray(usable)


def concatenated(parts: Sequence[Labelled]) -> Labelled:
    a, b = [text for part in parts for text in part.a], [text for part in parts for text in part.b]
    return Labelled(
        a,
        b,
        np.concatenate([part.labels for part in parts]),
        np.concatenate([part.datasets for part in parts]),
    )


def read_labelled(
    inputs: Sequence[str], options: ReadOptions | None = None, label: str | None = None
) -> Labelled:
    """Each file is one data set, and may have its own layout."""
    options, parts = options or ReadOptions(), []
    layouts = open_layouts(inputs, options)
    names = _dataset_names([layout.source for layout in layouts])
    for layout, name in zip(layouts, names, strict=True):
        shape = shape_of([layout], Naming.AS_GIVEN)
        column = label_column(layout.schema.names, label, layout.source.base_name)
        rows = pa.Table.from_batches(read_all([layout], shape, options.limit), shape.schema)
        labels = parse_labels(
            rows.column(layout.schema.names.index(column)).to_pylist(),
            f"the column {column} of {layout.source.base_name}",
        )
        parts.append(
            Labelled(
                rows[shape.a].to_pylist(),
                rows[shape.b].to_pylist(),
                labels,
                np.full(len(rows), name),
            )
        )
    return concatenated(parts)


def from_frame(frame: Any, options: ReadOptions, label: str | None) -> Labelled:
    """Rows from different files, as `stslib.read` marks them, are different data sets."""
    if not hasattr(frame, "columns"):
        raise StsError(
            "expected a pandas DataFrame of labelled pairs. Get one from stslib.read(path)."
        )
    frame = frame.rename(columns=str)
    a, b, known = options.a, options.b, frame.attrs.get("sentences", ())
    if not a and known and set(known) <= set(frame.columns):
        a, b = known
    sample = {name: values.dropna().tolist() for name, values in frame.head(200).items()}
    a, b = sentence_columns(sample, a, b, "the DataFrame")
    column = label_column(list(frame.columns), label, "the DataFrame")
    datasets = np.full(len(frame), "pairs")
    if "sts_source" in frame:
        files, places = np.unique(frame["sts_source"].astype(str), return_inverse=True)
        datasets = np.array(_dataset_names([Source(file) for file in files]))[places]
    labels = parse_labels(frame[column].tolist(), f"the column {column}")
    return Labelled(
        as_texts(frame[a]).to_pylist(), as_texts(frame[b]).to_pylist(), labels, datasets
    )


def parse_labels(values: Sequence[Any], where: str) -> np.ndarray:
    """Numbers, with a decimal point or comma, or yes and no. NaN where there is none."""

    def parse(value: Any) -> float:
        text = str(value).strip().lower()
        if is_number(text):
            return float(text.replace(",", "."))
        if text in _TRUTHS or text in _UNLABELLED:
            return _TRUTHS.get(text, np.nan)
        raise StsError(
            f"{where} has the label {value!r}, which is not a number.\n"
            "Mend it, or name another column with --label."
        )

    return np.array([parse(value) for value in values], float)


def _dataset_names(sources: Sequence[Source]) -> list[str]:
    """Files with one name, in different folders, get the folder's name too."""
    names = [source.dataset for source in sources]
    longer = [
        f"{source.location.split('/')[-2:][0]}/{name}"
        for source, name in zip(sources, names, strict=True)
    ]
    return [
        name if names.count(name) == 1 else long if longer.count(long) == 1 else source.name
        for name, long, source in zip(names, longer, sources, strict=True)
    ]
