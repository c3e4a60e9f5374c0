"""Labelled pairs, from files or from a DataFrame."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming, label_column, plain
from stslib.corpus.detection.sentences import Sentences, cells_at, find_sentences, two_parts
from stslib.corpus.detection.values import is_number
from stslib.corpus.inputs import common_schema, open_here, read_all
from stslib.corpus.reader import ReadOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import is_list
from stslib.models.training.labels import parse_labels
from stslib.text.pairs import as_array, as_texts

log = logging.getLogger(__name__)

WEIGHT = "sts_weight"
_SAMPLED = 2_000  # rows in which a column of labels must show itself


@dataclass(frozen=True)
class Labelled:
    a: list[str]
    b: list[Any]  # sentences, or lists of references
    labels: np.ndarray
    datasets: np.ndarray
    are_reviewed: np.ndarray  # by pair: it is from a review, and so may teach the judge
    weights: np.ndarray  # how many rows of a larger table each pair stands for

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
            self.are_reviewed[rows],
            self.weights[rows],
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
        np.concatenate([part.are_reviewed for part in parts]),
        np.concatenate([part.weights for part in parts]),
    )


def read_labelled(
    inputs: Sequence[str], options: ReadOptions | None = None, label: str | None = None
) -> Labelled:
    """Each file is one data set, and may have its own layout."""
    options = options or ReadOptions()
    parts = []
    readers = open_here(inputs, options)
    names = _dataset_names([reader.source for reader in readers])
    for reader, name in zip(readers, names, strict=True):
        common = common_schema([reader], Naming.AS_GIVEN)
        source = reader.source.base_name
        batches = list(read_all([reader], common, options.limit))
        sides = list(map(common.sides, batches))
        a, b = ([text for pair in sides for text in pair[n].to_pylist()] for n in range(2))
        rows = pa.Table.from_batches(batches, common.schema).select(range(len(reader.schema)))
        column = label_column(rows[:_SAMPLED].to_pydict(), label, source)
        labels = parse_labels(rows[column].to_pylist(), f"the column {column} of {source}")
        are_reviewed = np.full(len(a), is_review(reader.schema.names))
        weights = _weights(rows.schema.names, rows.column, len(a))
        parts.append(Labelled(a, b, labels, np.full(len(a), name), are_reviewed, weights))
    return concatenated(parts)


def from_frame(frame: Any, options: ReadOptions, label: str | None) -> Labelled:
    """Rows from different files, as `stslib.read` marks them, are different data sets."""
    if isinstance(frame, pa.Table | pa.RecordBatch):
        frame = frame.to_pandas()
    if not hasattr(frame, "iloc"):
        raise StsError("expected a frame of labelled pairs. Get one from stslib.read(path).")
    frame = frame.rename(columns=str)
    known = frame.attrs.get("sentences", ())
    given = options.sentences or (
        known if len(known) > 1 and set(known) <= set(frame.columns) else ()
    )
    sample = {
        name: [cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in values.dropna()]
        for name, values in frame.head(_SAMPLED).items()
    }
    a, b = _sides(frame, find_sentences(sample, given, "the DataFrame"))
    column = label_column(sample, label, "the DataFrame")
    datasets = np.full(len(frame), "pairs")
    if "sts_source" in frame:
        files, places = np.unique(frame["sts_source"].astype(str), return_inverse=True)
        datasets = np.array(_dataset_names([Source(file) for file in files]))[places]
    labels = parse_labels(frame[column].tolist(), f"the column {column}")
    are_reviewed = np.full(len(a), is_review(frame.columns))
    weights = _weights(frame.columns, frame.get, len(a))
    return Labelled(a, b, labels, datasets, are_reviewed, weights)


def is_review(columns: Iterable[str]) -> bool:
    """Whether a file has the columns that `dedupe` and `join` write beside each pair."""
    names = set(map(plain, columns))
    is_own = plain("sts_confidence") in names and plain("sts_reason") not in names
    return is_own or plain("sts_verdict") in names


def _weights(names: Iterable[str], column: Callable[[str], Any], count: int) -> np.ndarray:
    if not (named := [name for name in names if plain(name) == plain(WEIGHT)]):
        return np.ones(count)
    texts = [str(cell).strip() for cell in column(named[0])]
    for text in texts:
        if not is_number(text) or float(text.replace(",", ".")) <= 0:
            raise StsError(
                f"the column {WEIGHT} has {text!r}, which is no number above 0. "
                "Restore it, or delete that row."
            )
    return parse_labels(texts, WEIGHT)


def _sides(frame: Any, sentences: Sentences) -> tuple[list[Any], list[Any]]:
    columns = [as_array(cells_at(name, frame)) for name in sentences.names]
    a, *others = ((each if is_list(each.type) else as_texts(each)).to_pylist() for each in columns)
    if sentences.is_joined:
        pairs = [two_parts(cell) or [None, None] for cell in a]
        return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    return a, list(map(list, zip(*others, strict=True))) if sentences.more else others[0]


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
