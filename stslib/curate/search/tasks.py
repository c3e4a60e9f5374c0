"""What workers do in a search. Texts travel between steps: vectors are larger, and cheap."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.curate.comparing import BEFORE_LABEL
from stslib.curate.search import boilerplate
from stslib.curate.search.cells import NONE, Cells, cells_for, one_thread
from stslib.curate.search.criteria import Column, Criteria
from stslib.curate.search.matches import SCHEMA, Matches
from stslib.curate.search.shard import Shard
from stslib.models.foreign import foreign_counts
from stslib.pipeline.engine import Sent
from stslib.text.pairs import as_texts
from stslib.text.wording import word_keys

SURVEY = pa.schema([("centres", pa.binary()), ("notes", pa.string())])
KEYS = pa.schema([("number", pa.int64()), ("wanted", pa.bool_()), ("word", pa.int64())])
CROWDED = -1  # in place of the earlier row, for a row with more near neighbours than were judged
_SPACE = pa.scalar(" ", pa.large_string())
_INSPECTED = 1_000  # rows, and characters of each, for their languages


class Survey(NamedTuple):
    """What a sample of the texts shows."""

    cells: Cells
    shared: list[str]
    languages: Counter[str]

    @property
    def identity(self) -> str:
        notes = json.dumps([self.cells.shards.tolist(), self.shared])
        return hashlib.sha256(self.cells.centres.tobytes() + notes.encode()).hexdigest()

    def with_shared(self, other: "Survey | None") -> "Survey":
        """A prompt that was set aside once stays so."""
        shared = [*self.shared, *(other.shared if other else [])]
        return self._replace(shared=list(dict.fromkeys(shared)))

    @classmethod
    def of(cls, centres: bytes, notes: str) -> "Survey":
        shards, shared, languages = json.loads(notes)
        cells = Cells(np.frombuffer(centres, np.uint8).copy(), np.array(shards))
        return cls(cells, shared, Counter(languages))


def survey(sent: Sent, counts: tuple[int, int], inspected: int, sample: pa.Table) -> pa.Table:
    """`counts` are of the cells and shards. A sample in any order gives the same result."""
    criteria: Criteria = sent.open()
    sample = sample.sort_by([(name, "ascending") for name in [*_text_names(sample), "wanted"]])
    sample = sample.take(np.random.default_rng(0).permutation(len(sample)))
    texts = [as_texts(sample[name]) for name in _text_names(sample)]
    shared = boilerplate.shared_sentences(pa.concat_arrays([t[:inspected] for t in texts]))
    with one_thread():
        cells = cells_for(lambda: criteria.vectors([Column.of(t, shared) for t in texts]), *counts)
    own = texts[0].filter(pc.invert(sample["wanted"].combine_chunks()))[:_INSPECTED]
    own = pc.utf8_slice_codeunits(own, 0, _INSPECTED)
    notes = [cells.shards.tolist(), shared, foreign_counts(criteria.scorer.languages, own, own)]
    return pa.table([[cells.centres.tobytes()], [json.dumps(notes)]], schema=SURVEY)


@dataclass(frozen=True)
class Tasks:
    criteria: Sent
    survey: Sent
    is_between: bool
    is_to_index: (
        bool  # the second corpus is large, so only the crowded part of it is searched again
    )

    def place(self, rows: pa.Table) -> pa.Table:
        """A row for each text and shard that it visits."""
        cells = self.survey.open().cells
        with one_thread():
            probes = cells.probes(self.criteria.open().vectors(self._columns(rows)))
        shards, width = np.where(probes == NONE, NONE, cells.shards[probes]), probes.shape[1]
        ordered = np.sort(shards, axis=1)
        owners, ranks = np.nonzero(np.diff(ordered, axis=1, prepend=NONE))
        visited = ordered[owners, ranks]
        own = np.where(shards[owners] == visited[:, None], probes[owners], NONE)
        offsets = np.arange(0, own.size + 1, width, dtype=np.int32)
        lists = pa.ListArray.from_arrays(offsets, own.ravel())
        return rows.take(owners).append_column("shard", [visited]).append_column("probes", lists)

    def search_cells(self, rows: pa.Table) -> pa.Table:
        rows = rows.sort_by([("wanted", "ascending"), ("number", "ascending")])
        lengths = np.asarray(pc.list_value_length(rows["probes"]))  # an index has only homes
        probes = np.full((len(rows), lengths.max()), NONE)
        probes[np.arange(lengths.max()) < lengths[:, None]] = pc.list_flatten(rows["probes"])
        matches, crowded = self._search(rows, probes)
        marks = crowded, np.full(len(crowded), CROWDED), *np.zeros((2, len(crowded)))
        return pa.table(list(Matches.joined([matches, marks])), schema=SCHEMA)

    def search_words(self, rows: pa.Table) -> pa.Table:
        """The rows that have a word in common are a cell."""
        rows = rows.sort_by([(name, "ascending") for name in ("wanted", "number", "word")])
        cells = np.unique(rows["word"], return_inverse=True)[1]
        return pa.table(list(self._search(rows, cells[:, None])[0]), schema=SCHEMA)

    def words(self, rows: pa.Table) -> pa.Table:
        """Each row's distinct words, as keys that differ between groups."""
        own = (column.own for column in self._columns(rows))
        owners, keys = word_keys(
            pc.binary_join_element_wise(*own, _SPACE), _without_labels(rows["scope"])
        )
        return rows.select(["number", "wanted"]).take(owners).append_column("word", [keys])

    def _columns(self, rows: pa.Table) -> list[Column]:
        shared = self.survey.open().shared
        return [Column.of(as_texts(rows[name]), shared) for name in _text_names(rows)]

    def _search(self, rows: pa.Table, probes: np.ndarray) -> tuple[Matches, np.ndarray]:
        scopes: Any = _without_labels(rows["scope"]).dictionary_encode()
        shard = Shard(
            np.asarray(rows["number"]),
            self._columns(rows),
            np.asarray(scopes.indices) if len(scopes.dictionary) > 1 else None,
            np.asarray(rows["wanted"]) if self.is_between else None,
            probes,
            np.asarray(as_texts(rows["scope"]).dictionary_encode().indices),
            self.is_to_index,
        )
        with one_thread():
            return shard.matches(self.criteria.open())


def _without_labels(scopes: pa.ChunkedArray) -> pa.Array:
    """Rows with different labels are compared too, so that they can be listed."""
    return pc.list_element(pc.split_pattern(as_texts(scopes), BEFORE_LABEL, max_splits=1), 0)


def _text_names(rows: pa.Table) -> list[str]:
    return [name for name in rows.column_names if name.startswith("text")]
