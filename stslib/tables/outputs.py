"""A job's outputs together: checks them before any work, locks them, and writes them in order."""

import contextlib
from collections.abc import Sequence
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import Finished, StsError
from stslib.corpus.sources.locations import CATALOG, Source
from stslib.corpus.types import storable_schema
from stslib.corpus.writing.writers import check_fits
from stslib.pipeline.engine import Engine
from stslib.tables.delta.commit import Edit
from stslib.tables.locks import workplace
from stslib.tables.receipt import Receipt
from stslib.tables.record import Record
from stslib.tables.target import OutputOptions, Rows, Target

_BEING_WRITTEN = ["being written"]  # in a receipt, until the outputs have their states


class Reads(NamedTuple):
    """What a job reads, and so must not write to."""

    names: Sequence[str]  # as the user gave them
    sources: Sequence[Source]

    def places(self, engine: Engine) -> list[str]:
        named = (
            (engine.locate(name) or name) if name.startswith(CATALOG) else _files.absolute(name)
            for name in self.names
        )
        files = (place for each in self.sources for place in (each.location, each.companion))
        return [*named, *filter(None, files)]


class Outputs(contextlib.ExitStack):
    """Checked on creation, so that a mistake shows before any work. Leave it once written."""

    def __init__(
        self,
        engine: Engine,
        options: OutputOptions,
        targets: list[Target],
        reads: Reads,
        appends: bool = False,
    ) -> None:
        """It `appends` if it goes on with the tables of an earlier run, which keep their rows."""
        super().__init__()
        self.targets = targets
        self._appends = appends
        self._overwrites = options.overwrite
        self._folders: list[str] = []
        self._receipt: Receipt | None = None
        check_apart([target.location for target in targets if target.location])
        if options.partition_by and not self.has_table:
            raise StsError(
                "--partition-by is for a Delta table. Name one with -o, or leave it out."
            )
        first = targets[0]
        places = reads.places(engine)
        if options.command and first.location:
            receipt = self._receipt = Receipt.of(first.receipt, options.command, reads.sources)
            has_foreign_rows = any(t.table.foreign.adds_rows for t in targets if t.table)
            if not (options.overwrite or has_foreign_rows) and receipt.is_for(self._states):
                raise Finished(first.name)
            if receipt.is_for(_BEING_WRITTEN):  # this very command was killed at its end
                options = options._replace(overwrite=True, discards_archived=True)
            self.push(partial(self._end, receipt, first.state))
        for target in targets:
            if target.location:
                target.check(places, options.overwrite, appends, first)
        if first.table and options.overwrite and not options.discards_archived:
            first.table.record.files.check_not_archived(reads.sources, first.name)

    @property
    def has_table(self) -> bool:
        return any(target.table for target in self.targets)

    def claim(self, schemas: Sequence[pa.Schema], is_resumable: bool = False) -> str:
        """Keeps other runs out, and gives the folder for work. A catalog needs the schemas."""
        if not self._folders:
            for target, schema in zip(self.targets, schemas, strict=False):
                if target.table:
                    self.enter_context(target.table.claimed(storable_schema(schema)))
                place = target.folder if target.location else None
                self._folders.append(
                    self.enter_context(workplace(place, target.name, is_resumable))
                )
        return self._folders[0]

    def write(
        self,
        rows: Sequence[Rows],
        records: Sequence[Record],
        history: Any,
        edits: Sequence[Edit] = (),
    ) -> dict[str, int]:
        """Gives each output its rows, record and edit.

        Returns the count of guarded cells, if any.
        """
        for target, own in zip(self.targets, rows, strict=False):
            check_fits(target.format, own.size, own.schema.names, own.origin)
        self.claim([own.schema for own in rows])
        guarded: list[int] = []

        def write_output(n: int) -> None:
            edit = edits[n] if n < len(edits) else None
            counts = self.targets[n].write(
                rows[n], self._folders[n], records[n], history, edit, self._appends
            )
            guarded.extend(counts.values())

        first, *others = self.targets
        if edits and others and others[0].table:
            # Rows move from the second table to the first, so a kill leaves them in one or both.
            write_output(0)
            write_output(1)
        else:
            # The first output comes last, so that its record says when a run is whole.
            if others:
                others[0].begin(first, records[1], self._overwrites)
                write_output(1)
            if self._receipt:
                self._receipt._replace(path=first.receipt).write(_BEING_WRITTEN)
            write_output(0)
        return {"guarded": sum(guarded)} if guarded else {}

    @property
    def _states(self) -> list[str]:
        return [target.state for target in self.targets]

    def _end(self, receipt: Receipt, state_before: str, failure: Any, *_: Any) -> None:
        first = self.targets[0]
        if not failure:
            self._sign(receipt)
        elif first.state == state_before and receipt.is_for(_BEING_WRITTEN):
            _files.remove(receipt.path)

    def _sign(self, receipt: Receipt) -> None:
        """Writes the receipt of the finished outputs.

        A catalog's table has a place for it only now.
        """
        receipt._replace(path=self.targets[0].receipt).write(self._states)


def check_apart(outputs: Sequence[str]) -> None:
    places = (name if name.startswith(CATALOG) else _files.absolute(name) for name in outputs)
    for outer, inner in permutations(places, 2):
        if inner == outer:
            raise StsError("two outputs have the same place. Give each its own.")
        if inner.startswith(f"{outer}/"):
            raise StsError(
                f"{inner} is inside {outer}, where VACUUM would delete it. Put it beside."
            )
