"""A Delta table that stslib writes, and the record of what is in it.

Each commit carries a transaction version, and the file _stslib/<that version>.json holds the
record. So rows and record change together, and neither OPTIMIZE nor VACUUM touches the record.
"""

import contextlib
import json
import logging
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.sources import CATALOG
from stslib.corpus.tables import open_delta
from stslib.corpus.types import storable_schema
from stslib.spark import _committers
from stslib.spark._committers import APPLICATION, Commit, for_spark, has_delta_spark, is_delta
from stslib.spark._workers import column, cores, one_task_each

log = logging.getLogger(__name__)

RECORD_VERSION = 1
_TOKENS = 1 << 24  # a transaction version is the step's number times this, plus a random token

SparkSource = Callable[[], SparkSession]  # starts Spark only when it is first needed


class Table:
    """A path, a URI, or table:catalog.schema.name."""

    def __init__(self, name: str, spark: SparkSource, committer: str | None = None) -> None:
        if committer and committer not in _committers.COMMITTERS:
            raise StsError(
                f"there is no committer {committer}. Choose {' or '.join(_committers.COMMITTERS)}."
            )
        self.name, self._spark, self._committer = name, spark, committer
        self.location = self._locate()
        self._transaction: int | None = None
        self.record: dict[str, Any] | None = None
        if self.exists:
            self._transaction = open_delta(self.location).transaction_version(APPLICATION)
        if self._transaction is not None and _files.exists(self._record_path(self._transaction)):
            self.record = json.loads(_files.read_bytes(self._record_path(self._transaction)))
            if self.record and self.record["version"] > RECORD_VERSION:
                raise StsError(f"{name} was written by a newer stslib. Upgrade stslib.")

    @property
    def exists(self) -> bool:
        return bool(self.location) and is_delta(self.location)

    @property
    def work_folder(self) -> str:
        return f"{self.location}/_stslib/work"

    def check_own(self, overwrite: bool) -> None:
        if not self.location or self.record:
            return
        if self._transaction is not None:
            if overwrite:
                return
            raise StsError(
                f"{self.name} has lost its _stslib folder, which says what it holds.\n"
                "Restore that, or start again with --overwrite."
            )
        names = {child.base_name for child in _files.children(self.location)}
        is_begun = "_stslib" in names and (self.name.startswith(CATALOG) or not self.exists)
        if _files.is_file(self.location) or (names and not is_begun):
            raise StsError(
                f"{self.name} exists, and is not a table that stslib wrote, "
                "so it is left as it is.\nChoose another place with -o."
            )

    @contextlib.contextmanager
    def claimed(self, schema: Any) -> Iterator[None]:
        """Keeps other runs out, where the store has locks. `schema` is for a new catalog table."""
        if not self.location:
            self._spark().createDataFrame([], schema).write.format("delta").saveAsTable(
                self.name.removeprefix(CATALOG)
            )
            self.location = self._locate()
        _files.make_folder(f"{self.location}/_stslib")
        lock = f"{self.location}/_stslib/lock"
        with contextlib.ExitStack() as stack:
            if _files.is_uri(self.location):
                _files.write_bytes(lock, b"")
            else:
                import fcntl

                try:
                    fcntl.flock(stack.enter_context(open(lock, "w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise _committers.another_run(self.name) from None
            yield

    def commit(
        self,
        frame: DataFrame,
        record: dict[str, Any],
        describe: Callable[[Counter[str]], dict[str, Any]],
        overwrite: bool,
    ) -> None:
        step = (self._transaction or 0) // _TOKENS + 1
        transaction = step * _TOKENS + secrets.randbelow(_TOKENS)
        self.record = {"version": RECORD_VERSION, **record}
        _files.write_bytes(self._record_path(transaction), json.dumps(self.record).encode())
        self._commit(
            frame, Commit(self.location, self._transaction, transaction, overwrite, describe)
        )
        if self._transaction is not None:
            _files.remove(self._record_path(self._transaction))
        self._transaction = transaction

    @cached_property
    def _commit(self) -> Callable[[DataFrame, Commit], None]:
        if self._committer == "deltalake":
            return _committers.commit_with_deltalake
        if has_delta_spark(self._spark(), "" if self._committer else self.location):
            return _committers.commit_with_delta_spark
        if self._committer == "delta-spark":
            raise StsError(
                "this Spark has no delta-spark JARs. Add them with --packages, "
                "or use --committer deltalake."
            )
        if not self.location.startswith("s3://"):
            log.info(
                "This Spark has no delta-spark JARs, so executors write the Parquet and deltalake "
                "commits it."
            )
        return _committers.commit_with_deltalake

    def _record_path(self, transaction: int) -> str:
        return f"{self.location}/_stslib/{transaction}.json"

    def _locate(self) -> str:
        """Empty for a catalog table that does not exist yet."""
        if not self.name.startswith(CATALOG):
            return _files.absolute(self.name)
        spark, name = self._spark(), self.name.removeprefix(CATALOG)
        if not has_delta_spark(spark, ""):
            raise StsError(
                f"{self.name} needs the delta-spark JARs. Add them with --packages, or give a path."
            )
        if not spark.catalog.tableExists(name):
            return ""
        quoted = ".".join(column(part.strip("`")) for part in name.split("."))
        details = dict(row[:2] for row in spark.sql(f"DESCRIBE TABLE EXTENDED {quoted}").collect())
        if details.get("Provider") != "delta":
            raise StsError(f"{self.name} is not a Delta table. Name another.")
        return _files.absolute(details["Location"])


def read_table(spark: SparkSession, name: str) -> DataFrame:
    if name.startswith(CATALOG):
        if not spark.catalog.tableExists(name.removeprefix(CATALOG)):
            raise StsError(f"the catalog has no {name}. Check the name.")
        return spark.table(name.removeprefix(CATALOG))
    location = _files.absolute(name)
    if has_delta_spark(spark, location):
        return spark.read.format("delta").load(for_spark(location))
    from deltalake.exceptions import DeltaProtocolError

    try:
        dataset = open_delta(location).to_pyarrow_dataset()
    except DeltaProtocolError as error:
        raise StsError(
            f"reading {name} on Spark needs the delta-spark JARs ({error}). "
            "Add them with --packages."
        ) from None
    stored, files = dataset.schema, list(dataset.get_fragments())
    schema = storable_schema(stored)
    tasks = min(len(files), 4 * cores(spark))

    def read(some: list[Any]) -> Iterator[pa.RecordBatch]:
        return (
            batch.cast(schema)
            for file in some
            for batch in file.to_batches(stored, batch_size=16384)
        )

    return one_task_each(spark, [files[n::tasks] for n in range(tasks)], read, schema)
