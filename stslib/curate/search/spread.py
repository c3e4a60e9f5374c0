"""The search on an engine. No task holds more than a shard.

Texts travel between the stages, and vectors do not: they are larger, and quick to make again.
"""

import hashlib
import io
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib import _files
from stslib._progress import Progress
from stslib.curate.search.cells import NONE, SHARD, Cells, cells_for, sample_size
from stslib.curate.search.judge import Judge
from stslib.curate.search.matches import SCHEMA, Matches
from stslib.curate.search.shard import Shard
from stslib.curate.search.stages import Stages
from stslib.pipeline.engine import Database, Sent
from stslib.pipeline.parts import Part, Span, read_spans, spans_of, write_part
from stslib.text.pairs import as_texts

_ROUTING = [("shard", pa.int32()), ("probes", pa.list_(pa.int32()))]


@dataclass(frozen=True)
class Search:
    stages: Stages
    database: Database
    judge: Judge
    progress: Progress

    def matches(self, query: str, columns: int, is_between: bool) -> list[Part]:
        """A pair may come twice. The query gives distinct rows, in the columns of `_schema`."""
        stages, schema = self.stages, _schema(columns)
        self.progress.begin("collapsing copies")
        # In order of a hash, so that the first rows are a fair sample.
        mixed = f"SELECT * FROM ({query}) AS texts (n, wanted, g, {_names(columns)}) "
        mixed += "ORDER BY md5(CAST(n AS STRING))"
        texts = stages.once("texts", lambda: self.database.write(mixed, schema, stages.prefix))
        if not (count := sum(part.rows for part in texts)):
            return []
        self.progress.begin(f"placing {count:,} distinct texts in cells")
        cells = self._cells(texts, count)
        judge = stages.engine.send(self.judge, self.judge.signature)
        sent = stages.engine.send(cells, hashlib.sha256(b"".join(map(bytes, cells))).hexdigest())
        tasks = _Tasks(judge, sent, is_between, stages.prefix)
        shares = spans_of(texts, [*range(0, count, SHARD), count])
        placed = self.database.parts(stages.each("placed", tasks.place, shares), _placed(schema))
        order = f"{placed.column('shard')}, {placed.column('number')}"
        ordered = f"SELECT * FROM {placed.name} ORDER BY {order}"
        routed = stages.once(
            "routed", lambda: self.database.write(ordered, placed.schema, stages.prefix)
        )
        sizes = self.database.rows(
            f"SELECT {placed.column('shard')}, count(*) FROM {placed.name} GROUP BY 1 ORDER BY 1"
        )
        self.progress.begin(f"searching {len(sizes):,} shards")
        bounds = np.cumsum([0, *(size for _, size in sizes)]).tolist()
        return stages.each("matches", tasks.search, spans_of(routed, bounds))

    def _cells(self, texts: list[Part], count: int) -> Cells:
        if not _files.exists(path := f"{self.stages.folder}/cells.npz"):
            (first,) = spans_of(texts, [0, sample_size(count)])
            cells = cells_for(self.judge.vectors(_texts_of(read_spans(first))), count)
            np.savez(stored := io.BytesIO(), *cells)
            _files.write_bytes(path, stored.getvalue())
        return Cells(*np.load(io.BytesIO(_files.read_bytes(path))).values())


@dataclass(frozen=True)
class _Tasks:
    judge: Sent
    cells: Sent
    is_between: bool
    prefix: str

    def place(self, spans: list[Span]) -> Part:
        """A row for each text and shard that it visits."""
        rows, cells = read_spans(spans), self.cells.open()
        vectors = self.judge.open().vectors(_texts_of(rows))
        probes = cells.probes(vectors)
        shards, width = np.where(probes == NONE, NONE, cells.shards[probes]), probes.shape[1]
        ordered = np.sort(shards, axis=1)
        owners, ranks = np.nonzero(np.diff(ordered, axis=1, prepend=NONE))
        visited = ordered[owners, ranks]
        own = np.where(shards[owners] == visited[:, None], probes[owners], NONE)
        lists = pa.ListArray.from_arrays(
            np.arange(0, own.size + 1, width, dtype=np.int32), own.ravel()
        )
        placed = rows.take(owners).append_column("shard", [visited]).append_column("probes", lists)
        return write_part(placed.to_batches(), _placed(rows.schema), self.prefix)

    def search(self, spans: list[Span]) -> Part:
        rows = read_spans(spans)
        groups = rows["group"].combine_chunks().dictionary_encode()
        shard = Shard(
            np.asarray(rows["number"]),
            _texts_of(rows),
            np.asarray(groups.indices) if len(groups.dictionary) > 1 else None,
            np.asarray(rows["wanted"]) if self.is_between else None,
            np.asarray(pc.list_flatten(rows["probes"])).reshape(len(rows), -1),
        )
        return write_part([shard.matches(self.judge.open()).batch], SCHEMA, self.prefix)


def read_matches(parts: list[Part]) -> Matches:
    return Matches.joined(map(np.asarray, b.columns) for part in parts for b in part.read())


def _schema(columns: int) -> pa.Schema:
    texts = ((f"text{n}", pa.string()) for n in range(columns))
    return pa.schema(
        [("number", pa.int64()), ("wanted", pa.bool_()), ("group", pa.string()), *texts]
    )


def _placed(schema: pa.Schema) -> pa.Schema:
    return pa.schema([*schema, *_ROUTING])


def _names(columns: int) -> str:
    return ", ".join(f"t{n}" for n in range(columns))


def _texts_of(rows: pa.Table) -> list[pa.Array]:
    return [as_texts(rows[name]) for name in rows.column_names if name.startswith("text")]
