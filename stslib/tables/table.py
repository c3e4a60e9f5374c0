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
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import Busy, Stopped, StsError, cannot_continue
from stslib.corpus.formats.delta import (
    DataFile,
    Snapshot,
    count_rows,
    is_delta,
    open_delta,
    schema_of,
    snapshot,
)
from stslib.corpus.sources.locations import CATALOG
from stslib.corpus.types import storable, storable_schema, widens
from stslib.pipeline.engine import Engine
from stslib.pipeline.parts import Part
from stslib.tables.delta.commit import Commit, Committer, Edit, another_run, demands, is_on
from stslib.tables.delta.compaction import joined
from stslib.tables.delta.deltalake_committer import deltalake_committer
from stslib.tables.delta.foreign import ForeignEdits, foreign_edits
from stslib.tables.delta.layout import Layout, partition_columns, warn_of_empty_partitions
from stslib.tables.delta.log import last_transaction, recorded_transactions
from stslib.tables.delta.odd_paths import give_plain_paths
from stslib.tables.locks import locked
from stslib.tables.record import Record

log = logging.getLogger(__name__)

_TOKENS = 1 << 24  # a transaction version is the commit's number times this, plus a random token
_COMPACTED_AFTER = 16  # commits


class Table:
    """A path, a URI, or table:catalog.schema.name."""

    def __init__(self, name: str, engine: Engine, partition_by: Sequence[str] = ()) -> None:
        self.name = name
        self.partition_by = list(partition_by)
        self.location = engine.locate(name) if name.startswith(CATALOG) else _files.absolute(name)
        self.transaction = self._latest_transaction()
        self.foreign = ForeignEdits()  # since our last commit
        self.record = Record()
        self._engine = engine
        self._run = uuid.uuid4().hex[:12]
        self._commits = 0
        if self.transaction is not None:
            self.foreign = foreign_edits(self.location, self.transaction)
            with contextlib.suppress(FileNotFoundError):  # `check_own` says why
                stored = _files.read_bytes(self._record_path(self.transaction))
                # Our next commit hides those edits, so what they have spoilt must not be in it.
                self.record = Record.parse(stored, name).despite(self.foreign)

    @property
    def exists(self) -> bool:
        return bool(self.location) and is_delta(self.location)

    @property
    def is_written(self) -> bool:
        """Whether we have committed to it. A catalog's table exists as soon as it is claimed."""
        return self.transaction is not None

    @property
    def takes_parts(self) -> bool:
        """Whether the claimed table's committer adds and removes files as they are."""
        return self._committer.takes_parts

    @property
    def work_folder(self) -> str:
        return f"{self.location}/_stslib/work/{self._run}"

    @property
    def search_folder(self) -> str:
        """The folder of a search's work, which a killed run leaves for the next."""
        return f"{self.location}/_stslib/search"

    @property
    def prefix(self) -> str:
        """How the locations of the next commit's parts begin."""
        return f"{self.location}/part-{self._run}-{self._commits:05}-"

    def check_own(self, overwrite: bool) -> None:
        """Refuses a place that holds anything but our own table, or one that we cannot write."""
        if re.search(r"%[0-9a-fA-F]{2}", self.location):
            raise StsError(
                f"{self.location} has a % that Delta's log would read as an escape. "
                "Choose a path without one."
            )
        if not self.name.startswith(CATALOG):
            _files.check_not_in_a_table(self.name)
        if self.exists:
            self._choose_committer()
        if overwrite and self.is_written:
            self.check_removable()
        if not overwrite:
            self.check_not_restored()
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
        is_empty = self.exists and not count_rows(self.location)
        if _files.is_file(self.location) or (names and not (is_begun or is_empty)):
            self._check_no_other_run()
            raise StsError(
                f"{self.name} exists, and is neither empty nor a table that stslib wrote, "
                "so it is left as it is.\nChoose another place with -o."
            )

    def _choose_committer(self) -> Committer:
        """deltalake, unless the user or the table asks for more. It cannot commit to s3a://."""
        demand = demands(self.location)
        is_needed = (
            bool(demand) or self.name.startswith(CATALOG) or self.location.startswith("s3a://")
        )
        if spark := self._engine.delta_spark(is_needed):
            from stslib.tables.delta.spark_committer import delta_spark_committer

            return delta_spark_committer(spark)
        if demand:
            raise StsError(
                f"{self.location} has {demand}, which only delta-spark honours.\n"
                "Use --committer delta-spark on a Spark that has its JARs, or write to a new table."
            )
        return deltalake_committer()

    def _latest_transaction(self) -> int | None:
        return last_transaction(self.location) if self.exists else None

    def _check_no_other_run(self) -> None:
        """Refuses if another run has committed since, which would make the table look damaged."""
        if self._latest_transaction() != self.transaction:
            raise another_run(self.name)

    def check_not_restored(self) -> None:
        """Refuses a restored table that has rows from files, since a file is read only once."""
        if self.foreign.is_restored and self.record.files:
            ours = self.foreign.our_version
            raise cannot_continue(
                self.name,
                "it was restored, so rows may be lost, or erased ones may be back",
                "" if ours is None else f"RESTORE it to version {ours}, where stslib left it",
            )

    def check_removable(self) -> None:
        if is_on(self.location, "delta.appendOnly"):
            raise StsError(
                f"{self.name} is append-only, and this run would have to remove rows from it.\n"
                "Set its delta.appendOnly to false, or choose another table."
            )

    @contextlib.contextmanager
    def claimed(self, schema: pa.Schema) -> Iterator[None]:
        """Keeps other runs out, and tidies up afterwards. `schema` is for a new catalog table."""
        self.partition_by = self._partitions(schema)
        self.location = self.location or self._engine.locate(self.name, schema, self.partition_by)
        self._committer = self._choose_committer()
        with locked(f"{self.location}/_stslib", self.name):
            _files.make_folder(self.work_folder)
            began = self.transaction
            try:
                if self.is_written and not _files.is_uri(self.location):
                    self._remove_stale_records()
                yield
                if (
                    began
                    and self.transaction
                    and _compactions_due(self.transaction) > _compactions_due(began)
                ):
                    self._committer.compact(self.location, self._rewritten)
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
        """Adds the parts, applies any edit, and stores the record.

        Then it checks the count of rows.
        """
        edit = edit if edit and edit.changes_rows else None
        if overwrite:
            self._make_removable()
        elif self.transaction is not None:
            self._check_not_restored_meanwhile(self.transaction)
        left = count_rows(self.location) - edit.lost if edit else 0
        schema = pa.schema(field.remove_metadata() for field in schema)
        whole = self._schema_after(schema, overwrite)
        warn_of_empty_partitions(parts, self.partition_by)
        parts = self._fitted([*parts, *(edit.coming if edit else ())], schema, whole)
        if edit:
            staying, leaving = (
                self._fitted(p, schema, whole) for p in (edit.staying, edit.leaving)
            )
            edit = edit._replace(staying=staying, leaving=leaving)
        number = (self.transaction or 0) // _TOKENS + 1
        transaction = number * _TOKENS + secrets.randbelow(_TOKENS)
        self.record = record.after(self.record)
        _files.write_bytes(self._record_path(transaction), self.record.to_json())
        self._commits += 1  # from here on the table may hold the parts, even if this run fails
        commit = Commit(
            self.location,
            parts,
            whole,
            self.transaction,
            transaction,
            overwrite,
            history,
            self.partition_by,
            edit,
        )
        self._committer.commit(commit)
        if self.transaction is not None:
            _files.remove(self._record_path(self.transaction))
        self.transaction = transaction
        self.foreign = ForeignEdits()
        if edit or overwrite:
            self._check_count(left + sum(part.rows for part in parts))

    def editable(self) -> Snapshot:
        """The claimed table as it is now, with files that its committer can remove."""
        self._make_removable()
        return snapshot(self.location)

    def _make_removable(self) -> None:
        if self.takes_parts and self.exists and not _files.is_uri(self.location):
            give_plain_paths(self.location)

    def widen(self, schema: pa.Schema) -> None:
        """Writes the table again, if an input table's column has come to need a wider type."""
        before = self.record.common.columns if self.record.common else []
        wider = {f.name.lower(): f.type for f in storable_schema(schema)}
        wider = {n: wider[n] for f in before if wider.get(n := f.name.lower(), f.type) != f.type}
        own = schema_of(open_delta(self.location)) if wider else pa.schema([])
        fields = (
            f.with_type(kind) if widens(f.type, kind := wider.get(f.name.lower(), f.type)) else f
            for f in own
        )
        if (widened := pa.schema(fields)).types == own.types:
            return
        self.check_removable()
        if (files := self.editable().files) is None:
            raise cannot_continue(self.name, f"its input has a wider type for {min(wider)}")
        log.info("Writing %s again, with a wider type for %s.", self.name, ", ".join(wider))
        widened = storable_schema(widened)
        parts = self._engine.map(partial(joined, widened, self.prefix), [[f] for f in files])
        # A wider type may spell a value otherwise, in the index and in a row's digest.
        record = replace(self.record, followed={}, index={})
        self.commit(parts, widened, record, {"widened": list(wider)}, True)

    def _check_not_restored_meanwhile(self, transaction: int) -> None:
        """Our commit would hide a RESTORE from every later run."""
        if foreign_edits(self.location, transaction).is_restored > self.foreign.is_restored:
            self._check_no_other_run()
            raise Busy(f"{self.name} was restored during this run. Run it again.")

    def _check_count(self, expected: int) -> None:
        if (found := count_rows(self.location)) != expected:
            raise Stopped(
                f"{self.name} has {found:,} rows after this run's commit, and should have "
                f"{expected:,}.\nUnless another writer was at work, this is a fault. "
                "Do not use the table, and run the job again with --overwrite."
            )

    def _remove_stale_records(self) -> None:
        """Removes the records that killed runs left.

        Only a store with locks can tell which those are.
        """
        self._check_no_other_run()
        for transaction in set(recorded_transactions(self.location)) - {self.transaction}:
            _files.remove(self._record_path(transaction))

    def _rewritten(self, groups: list[list[DataFile]]) -> list[Part]:
        whole = schema_of(open_delta(self.location))
        schema = storable_schema(whole)
        parts = self._fitted(
            self._engine.map(partial(joined, schema, self.prefix), groups), schema, whole
        )
        self._commits += 1
        return parts

    def _partitions(self, schema: pa.Schema) -> list[str]:
        """The columns to partition by. A table that exists keeps its own."""
        wanted = partition_columns(self.partition_by, schema, self.name) if schema else []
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

    def _schema_after(self, schema: pa.Schema, overwrite: bool) -> pa.Schema:
        kept = schema_of(open_delta(self.location)) if self.exists and not overwrite else []
        theirs = {field.name.lower() for field in kept}
        return pa.schema([*kept, *(f for f in schema if f.name.lower() not in theirs)])

    def _fitted(self, parts: Sequence[Part], schema: pa.Schema, whole: pa.Schema) -> list[Part]:
        """Parts of this schema, as a table of the `whole` one must have them."""
        parts = [part for part in parts if part.rows]
        stored = {(field.name, storable(field.type)) for field in whole}
        layout = Layout(whole, self.partition_by if self.takes_parts else [], self.prefix)
        if parts and (layout.partition_by or not stored >= {(f.name, f.type) for f in schema}):
            fitted = self._engine.map(layout.fitted, parts, sum(part.size for part in parts))
            parts = [part for some in fitted for part in some]
        return parts

    def _remove_uncommitted(self) -> None:
        """Removes this run's files. On a store without locks, another run's must stay."""
        is_alone = not _files.is_uri(self.location)
        with contextlib.suppress(OSError):  # it must not hide why the run failed
            _files.remove(f"{self.location}/_stslib/work" if is_alone else self.work_folder)
            for child in _files.children(self.location):
                if (file := f"{self.location}/{child.base_name}").startswith(self.prefix):
                    _files.remove(file)

    def _record_path(self, transaction: int) -> str:
        return f"{self.location}/_stslib/{transaction}.json"


def _compactions_due(transaction: int) -> int:
    return transaction // _TOKENS // _COMPACTED_AFTER
