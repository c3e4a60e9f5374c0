"""A Delta table that stslib writes, and the record of what is in it.

Each commit carries a transaction version, and the file _stslib/<that version>.json holds the
record. So rows and record change together, and neither OPTIMIZE nor VACUUM touches the record.
"""

import contextlib
import logging
import re
import secrets
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import is_delta, open_delta, scan_delta, schema_of
from stslib.corpus.sources.locations import CATALOG
from stslib.corpus.types import storable
from stslib.pipeline.commit import APPLICATION, Commit, Edit, another_run
from stslib.pipeline.engine import Engine
from stslib.pipeline.layout import Layout, partition_columns
from stslib.pipeline.parts import Part
from stslib.pipeline.record import Record

log = logging.getLogger(__name__)

_TOKENS = 1 << 24  # a transaction version is the step's number times this, plus a random token


class Table:
    """A path, a URI, or table:catalog.schema.name."""

    def __init__(self, name: str, engine: Engine, partition_by: Sequence[str] = ()) -> None:
        self.name, self._engine = name, engine
        self._partition_by = list(partition_by)
        self.location = engine.locate(name) if name.startswith(CATALOG) else _files.absolute(name)
        self._run, self._step = uuid.uuid4().hex[:12], 0
        self.transaction = self._latest_transaction()
        self.record = Record()
        if self.transaction is not None:
            with contextlib.suppress(FileNotFoundError):  # `check_own` says why
                stored = _files.read_bytes(self._record_path(self.transaction))
                self.record = Record.parse(stored, name)

    @property
    def exists(self) -> bool:
        return bool(self.location) and is_delta(self.location)

    @property
    def is_written(self) -> bool:
        """A catalog's table exists as soon as it is claimed."""
        return self.transaction is not None

    @property
    def removes_files(self) -> bool:
        """Whether an edit of the claimed table can leave most of its files as they are."""
        return self._committer.takes_parts

    @property
    def work_folder(self) -> str:
        return f"{self.location}/_stslib/work/{self._run}"

    @property
    def search_folder(self) -> str:
        """For work that outlasts a run that is killed."""
        return f"{self.location}/_stslib/search"

    @property
    def prefix(self) -> str:
        """How the locations of the next commit's parts begin."""
        return f"{self.location}/part-{self._run}-{self._step:05}-"

    def check_own(self, overwrite: bool) -> None:
        if re.search(r"%[0-9a-fA-F]{2}", self.location):
            raise StsError(
                f"{self.location} has a % that Delta's log would read as an escape. "
                "Choose a path without one."
            )
        if not self.name.startswith(CATALOG):
            _files.check_not_in_a_table(self.name)
        if self.exists:
            self._engine.committer(self.location, self.name.startswith(CATALOG))
        if overwrite and self.is_written:
            self.check_removable()
        if not self.location or self.record != Record():
            return
        if re.search(r"\.([ct]sv|jsonl?|xlsx|parquet)(\.\w+)?$", self.name.lower()):
            log.warning("%s will be a Delta table, which is a folder, despite its name.", self.name)
        if self.transaction is not None:
            self._check_no_other_run()
            if overwrite:
                return
            raise StsError(
                f"{self.name} has lost its _stslib folder, which says what it holds.\n"
                "Restore that, or start again with --overwrite."
            )
        names = {child.base_name for child in _files.children(self.location)}
        is_begun = "_stslib" in names and not self.exists
        is_empty = self.exists and not any(map(len, scan_delta(self.location, "limit 1")))
        if _files.is_file(self.location) or (names and not (is_begun or is_empty)):
            self._check_no_other_run()
            raise StsError(
                f"{self.name} exists, and is neither empty nor a table that stslib wrote, "
                "so it is left as it is.\nChoose another place with -o."
            )

    def _latest_transaction(self) -> int | None:
        return open_delta(self.location).transaction_version(APPLICATION) if self.exists else None

    def _check_no_other_run(self) -> None:
        """One that has committed since this was opened makes it look foreign or damaged."""
        if self._latest_transaction() != self.transaction:
            raise another_run(self.name)

    def check_removable(self) -> None:
        settings = open_delta(self.location).metadata().configuration
        if settings.get("delta.appendOnly", "").lower() == "true":
            raise StsError(
                f"{self.name} is append-only, and this run would have to remove rows from it.\n"
                "Set its delta.appendOnly to false, or choose another table."
            )

    @contextlib.contextmanager
    def claimed(self, schema: pa.Schema) -> Iterator[None]:
        """Keeps other runs out, and tidies up afterwards. `schema` is for a new catalog table."""
        self._partition_by = self._partitions(schema)
        self.location = self.location or self._engine.locate(self.name, schema, self._partition_by)
        self._committer = self._engine.committer(self.location, self.name.startswith(CATALOG))
        with locked(f"{self.location}/_stslib", self.name):
            _files.make_folder(self.work_folder)
            try:
                yield
            except BaseException:
                self._remove_uncommitted()
                raise
            _files.remove(f"{self.location}/_stslib/work")  # with whatever a killed run left

    def commit(
        self,
        parts: list[Part],
        schema: pa.Schema,
        record: Record,
        history: dict[str, Any],
        overwrite: bool,
        edit: Edit | None = None,
    ) -> None:
        schema = pa.schema(field.remove_metadata() for field in schema)
        parts = [part for part in [*parts, *(edit.parts if edit else ())] if part.rows]
        parts, schema = self._fitted(parts, schema, overwrite)
        step = (self.transaction or 0) // _TOKENS + 1
        transaction = step * _TOKENS + secrets.randbelow(_TOKENS)
        self.record = record
        _files.write_bytes(self._record_path(transaction), record.to_json())
        self._step += 1  # from here on the table may hold the parts, even if this run fails
        place = self.location, parts, schema, self.transaction, transaction
        self._committer.commit(Commit(*place, overwrite, history, self._partition_by, edit))
        if self.transaction is not None:
            _files.remove(self._record_path(self.transaction))
        self.transaction = transaction

    def _partitions(self, schema: pa.Schema) -> list[str]:
        """A table keeps those that it has."""
        wanted = partition_columns(self._partition_by, schema, self.name) if schema else []
        if not self.exists:
            return wanted
        own = open_delta(self.location).metadata().partition_columns
        if wanted and list(map(str.lower, wanted)) != list(map(str.lower, own)):
            raise StsError(
                f"{self.name} is partitioned by {', '.join(own) or 'nothing'}, and keeps that.\n"
                "Leave out --partition-by, or choose a new table."
            )
        if schema and (lost := {n.lower() for n in own} - {n.lower() for n in schema.names}):
            raise StsError(
                f"{self.name} is partitioned by {min(lost)}, which these rows lack.\n"
                "Give them that column, or choose a new table."
            )
        return list(own)

    def _fitted(
        self, parts: list[Part], schema: pa.Schema, overwrite: bool
    ) -> tuple[list[Part], pa.Schema]:
        """The parts as the table must have them, and its schema after the commit."""
        kept = schema_of(open_delta(self.location)) if self.exists and not overwrite else []
        theirs = {field.name.lower(): field for field in kept}
        whole = pa.schema([*kept, *(f for f in schema if f.name.lower() not in theirs)])
        stored = {(field.name, storable(field.type)) for field in whole}
        layout = Layout(whole, self._partition_by if self.removes_files else [], self.prefix)
        if layout.partition_by or not stored.issuperset((f.name, f.type) for f in schema):
            fitted = self._engine.map(layout.fitted, parts, sum(part.size for part in parts))
            parts = [part for some in fitted for part in some]
        return parts, whole

    def _remove_uncommitted(self) -> None:
        """On a store without locks, another run may be at work in a folder of its own."""
        is_alone = not _files.is_uri(self.location)
        with contextlib.suppress(OSError):  # it must not hide why the run failed
            _files.remove(f"{self.location}/_stslib/work" if is_alone else self.work_folder)
            for child in _files.children(self.location):
                if (file := f"{self.location}/{child.base_name}").startswith(self.prefix):
                    _files.remove(file)

    def _record_path(self, transaction: int) -> str:
        return f"{self.location}/_stslib/{transaction}.json"


@contextlib.contextmanager
def locked(folder: str, output: str) -> Iterator[None]:
    """An object store has no locks. There the file only marks the folder as ours."""
    _files.make_folder(folder)
    if _files.is_uri(folder):
        _files.write_bytes(f"{folder}/lock", b"")
        yield
        return
    import fcntl

    with open(f"{folder}/lock", "w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise another_run(output) from None
        yield
