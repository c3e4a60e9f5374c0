"""The files of a deduplicated table's index, in _stslib/index. The record names those in force.

They are Parquet parts, which hold the entries, and the search's codebook as an .npz.
"""

import uuid
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.pipeline.parts import Part
from stslib.pipeline.workspace import Checkpoints
from stslib.tables.delta.compaction import groups_to_join, joined
from stslib.tables.table import Table

VERSION = 3  # 1 had no codes, and in 2 dates and the like were no part of a scope
_MOST_SMALL_PARTS = 16


class IndexFiles(NamedTuple):
    table: Table

    @property
    def folder(self) -> str:
        return f"{self.table.location}/_stslib/index"

    @property
    def about(self) -> dict[str, Any]:
        """What the record says of it."""
        return self.table.record.index

    @property
    def parts(self) -> list[Part]:
        files = self.about["files"].items()
        return [Part(f"{self.folder}/{name}", size, rows) for name, (size, rows) in files if rows]

    def codebook(self) -> bytes:
        return _files.read_bytes(f"{self.folder}/{self.about['survey']}")

    def is_whole(self) -> bool:
        """Whether it is of this version, and has all its files."""
        if self.about.get("version", VERSION) > VERSION:
            raise StsError(f"{self.table.name} was written by a newer stslib. Upgrade stslib.")
        if self.about.get("version") != VERSION:
            return False
        sizes = {child.base_name: child.size for child in _files.children(self.folder)}
        return all(sizes.get(name) == size for name, (size, _) in self.about["files"].items())

    def written(
        self, work: Checkpoints, entries: str, schema: pa.Schema, staying: list[Part]
    ) -> list[Part]:
        """Adds a query's entries to the parts that are staying, and joins small parts if many."""
        _files.make_folder(self.folder)
        parts = [*staying, *work.database.write(entries, schema, f"{self.folder}/")]
        groups = groups_to_join(parts, lambda part: part.size)
        small = {part.name for group in groups for part in group}
        if len(small) < _MOST_SMALL_PARTS:
            return parts
        larger = work.engine.map(partial(joined, schema, f"{self.folder}/"), groups)
        return [*(part for part in parts if part.name not in small), *larger]

    def saved(self, parts: list[Part], codebook: bytes) -> dict[str, Any]:
        """Writes the codebook. Gives what the next record must say, to put these files in force."""
        name = f"{uuid.uuid4().hex}.npz"
        _files.write_bytes(f"{self.folder}/{name}", codebook)
        files = {name: [len(codebook), 0]} | {part.name: [part.size, part.rows] for part in parts}
        return {"version": VERSION, "files": files, "survey": name}

    def tidy(self) -> None:
        """Removes the files that the committed record does not name."""
        for child in _files.children(self.folder):
            if child.base_name not in self.about.get("files", ()):
                _files.remove(f"{self.folder}/{child.base_name}")
