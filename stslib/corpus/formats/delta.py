"""Delta tables, without a JVM."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.parquet import (
    described,
    first_values,
    open_parquet,
    read_rows,
    row_group_of,
)
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.sources.locations import CATALOG, Source
from stslib.corpus.sources.streams import reading

# With these features, a table's files can still be read one by one.
_READABLE = {"columnMapping", "deletionVectors", "timestampNtz", "variantType"}
_READABLE |= {"v2Checkpoint", "vacuumProtocolCheck", "typeWidening", "typeWidening-preview"}
_SAMPLED = 200  # rows


class DataFile(NamedTuple):
    source: Source
    rows: int  # with those that are deleted
    constants: dict[str, Any]  # columns with one value, such as its partition's
    path: str = ""  # as the log spells it
    live: bytes | None = None  # a bit for each row, if it has a deletion vector

    def with_constants(self, **constants: Any) -> "DataFile":
        return self._replace(constants=self.constants | constants)

    def read(
        self, schema: pa.Schema, start: int = 0, stop: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        """A column that the file lacks was added to the table later, and is null."""
        constants = {name.lower(): value for name, value in self.constants.items()}
        wanted = {name.lower() for name in schema.names} - constants.keys()
        bits = np.frombuffer(self.live or b"", np.uint8)
        is_live = np.unpackbits(bits).view(bool)
        with reading(self.source):
            file = open_parquet(self.source)
            own = {name.lower(): name for name in file.schema_arrow.names if name.lower() in wanted}
            for place, batch in read_rows(file, start, stop or self.rows, list(own.values())):
                columns = [
                    batch[own[name]].cast(kind)
                    if name in own
                    else pa.repeat(pa.scalar(constants.get(name)), len(batch)).cast(kind)
                    for name, kind in zip(map(str.lower, schema.names), schema.types, strict=True)
                ]
                rows = pa.record_batch(columns, schema=schema)
                yield rows.filter(is_live[place : place + len(rows)]) if self.live else rows


class Snapshot(NamedTuple):
    """A table at one version."""

    identity: str  # a table that is made again in the same place has another
    version: int
    schema: pa.Schema
    files: list[DataFile] | None  # None if only a scan of the whole table gives its rows


@dataclass
class Delta(Reader):
    snapshot: Snapshot

    counts_rows = True

    @property
    def extent(self) -> int | None:
        files = self.snapshot.files
        return None if files is None else sum(file.rows for file in files)

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        is_whole = self.snapshot.files is None
        for batch in scan_delta(self.source.location) if is_whole else self._range(start, stop):
            columns = map(pa.Array.cast, batch.columns, self.schema.types)
            yield self.batch(list(columns), np.arange(start, start := start + len(batch)))

    def _range(self, start: int, stop: int | None) -> Iterator[pa.RecordBatch]:
        first = 0
        for file in self.snapshot.files or []:
            end = file.rows if stop is None else min(file.rows, stop - first)
            if end > max(0, start - first):
                yield from file.read(self.snapshot.schema, max(0, start - first), end)
            first += file.rows


def delta_reader(source: Source, options: ReadOptions) -> Delta:
    now = snapshot(source.location)
    newest = (file for file in reversed(now.files or []) if file.rows)
    with reading(source):
        group = row_group_of(open_parquet(file.source)) if (file := next(newest, None)) else 0
    sized = replace(source, size=sum(file.source.size for file in now.files or []))
    columns = described(source, now.schema, first_values(_sample(source.location, now)), options)
    return Delta(sized, "Delta table", *columns, now, row_group=group)


def _sample(location: str, now: Snapshot) -> pa.Table | pa.RecordBatch | None:
    """Some rows of the newest files, which a run that follows the table reads anyway."""
    if now.files is None:
        return next(iter(scan_delta(location, f"limit {_SAMPLED}")), None)
    batches = list[pa.RecordBatch]()
    for batch in (batch for file in reversed(now.files) for batch in file.read(now.schema)):
        batches.append(batch[:_SAMPLED])
        if sum(map(len, batches)) >= _SAMPLED:
            break
    return pa.Table.from_batches(batches[::-1], now.schema)


def snapshot(location: str, version: int | None = None) -> Snapshot:
    table = open_delta(location, version)
    files = None if hides_rows(table) else _files_of(table, location)
    return Snapshot(table.metadata().id, table.version(), schema_of(table), files)


def schema_of(table: Any) -> pa.Schema:
    return pa.schema(table.schema().to_arrow())


def place_of(path: str, location: str) -> str:
    """The location of a file that the table's log names."""
    path = unquote(path)
    return _files.absolute(path) if ":/" in path else f"{location}/{path}"


def live_files(table: Any) -> list[dict[str, Any]]:
    """The table's present files as the log has them, without their statistics."""
    actions = pa.table(table.get_add_actions(flatten=False))
    statistics = {"min", "max", "null_count"} & set(actions.column_names)
    return list(actions.drop_columns(statistics).to_pylist())


def count_rows(location: str) -> int:
    return sum(
        _file_of(added, location).rows - (added.get("deletion_vector") or {}).get("cardinality", 0)
        for added in live_files(open_delta(location))
    )


def _file_of(added: dict[str, Any], location: str) -> DataFile:
    place = place_of(added["path"], location)
    source = Source(place, size=added["size_bytes"], modified=added["modification_time"])
    rows = added["num_records"] or open_parquet(source).metadata.num_rows
    return DataFile(source, rows, added.get("partition") or {}, added["path"])


def _files_of(table: Any, location: str) -> list[DataFile]:
    listed = live_files(table)
    files = []
    with _read_by_deltalake(location):
        masks = _masks(table) if any(added.get("deletion_vector") for added in listed) else {}
    for added in listed:
        file = _file_of(added, location)
        if added.get("deletion_vector"):
            mask = masks[_last_steps(file.source.location)]  # it may end at the last deleted row
            live = np.packbits(np.append(mask, np.ones(max(0, file.rows - len(mask)), bool)))
            file = file._replace(live=live.tobytes())
        files.append(file)
    return sorted(files, key=lambda file: (file.source.modified, file.source.location))


def _masks(table: Any) -> dict[str, np.ndarray]:
    vectors = pa.RecordBatchReader.from_stream(table.deletion_vectors())
    return {
        _last_steps(path.as_py()): np.asarray(mask.values)
        for batch in vectors
        for path, mask in zip(*batch.columns, strict=True)
    }


def _last_steps(place: str) -> str:
    """A file's name and its partitions' folders, however often they have been escaped."""
    *folders, name = unquote(unquote(unquote(place))).split("/")
    return "/".join([*(folder for folder in folders if "=" in folder), name])


def hides_rows(table: Any) -> bool:
    """Whether its files have their columns under other names, or need an unknown feature."""
    mapping = table.metadata().configuration.get("delta.columnMapping.mode", "none")
    return mapping != "none" or not _READABLE.issuperset(table.protocol().reader_features or ())


def is_delta(location: str) -> bool:
    return any(
        child.extension in ("json", "parquet")
        for child in _files.children(f"{location}/_delta_log")
    )


def open_delta(location: str, version: int | None = None) -> Any:
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    try:
        return DeltaTable(location, version)
    except (DeltaError, OSError) as error:
        raise StsError(
            f"cannot open the Delta table {location}: {error}\nCheck the path and its _delta_log."
        ) from None


def scan_delta(location: str, clause: str = "") -> pa.RecordBatchReader:
    """Through deltalake's SQL engine, which honours deletion vectors, unlike its pyarrow reader."""
    from deltalake import QueryBuilder

    with _read_by_deltalake(location):
        query = QueryBuilder().register("t", open_delta(location))
        return pa.RecordBatchReader.from_stream(query.execute(f"select * from t {clause}"))


@contextlib.contextmanager
def _read_by_deltalake(location: str) -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except (DeltaError, pa.ArrowException, FileNotFoundError) as error:
        raise StsError(
            f"deltalake cannot read {location}: {str(error).splitlines()[0]}\n"
            f"If Spark can, give it as {CATALOG}delta.`{location}`."
        ) from error
