"""A Delta table that stslib writes, and the record of what is in it.

Each commit carries a transaction version, and the file _stslib/<that version>.json holds the
record. So rows and record change together, and neither OPTIMIZE nor VACUUM touches the record.
"""

import contextlib
import logging
import re
import secrets
import uuid
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.formats.delta import is_delta, open_delta
from stslib.corpus.sources.locations import CATALOG
from stslib.pipeline.commit import APPLICATION, Commit, another_run
from stslib.pipeline.engine import Engine
from stslib.pipeline.parts import Part
from stslib.pipeline.record import Record

log = logging.getLogger(__name__)

_TOKENS = 1 << 24  # a transaction version is the step's number times this, plus a random token


class Table:
    """A path, a URI, or table:catalog.schema.name."""

    def __init__(self, name: str, engine: Engine) -> None:
        self.name, self._engine = name, engine
        self.location = engine.locate(name) if name.startswith(CATALOG) else _files.absolute(name)
        self._run, self._step = uuid.uuid4().hex[:12], 0
        self.transaction: int | None = None
        self.record = Record()
        if self.exists:
            self.transaction = open_delta(self.location).transaction_version(APPLICATION)
        if self.transaction is not None and _files.exists(self._record_path(self.transaction)):
            self.record = Record.parse(_files.read_bytes(self._record_path(self.transaction)), name)

    @property
    def exists(self) -> bool:
        return bool(self.location) and is_delta(self.location)

    @property
    def is_written(self) -> bool:
        """A catalog's table exists as soon as it is claimed."""
        return self.transaction is not None

    @property
    def work_folder(self) -> str:
        return f"{self.location}/_stslib/work/{self._run}"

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
        if not self.location or self.record != Record():
            return
        if re.search(r"\.([ct]sv|jsonl?|xlsx|parquet)(\.\w+)?$", self.name.lower()):
            log.warning("%s will be a Delta table, which is a folder, despite its name.", self.name)
        if self.transaction is not None:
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
    def claimed(self, schema: pa.Schema) -> Iterator[None]:
        """Keeps other runs out, and tidies up afterwards. `schema` is for a new catalog table."""
        self.location = self.location or self._engine.locate(self.name, create=schema)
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
    ) -> None:
        schema = pa.schema(field.remove_metadata() for field in schema)
        commit, parts = self._committer, [part for part in parts if part.rows]
        step = (self.transaction or 0) // _TOKENS + 1
        transaction = step * _TOKENS + secrets.randbelow(_TOKENS)
        self.record = record
        _files.write_bytes(self._record_path(transaction), record.to_json())
        self._step += 1  # from here on the table may hold the parts, even if this run fails
        commit(
            Commit(self.location, parts, schema, self.transaction, transaction, overwrite, history)
        )
        if self.transaction is not None:
            _files.remove(self._record_path(self.transaction))
        self.transaction = transaction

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
