"""What a scoring table already holds: by which model and options, and from which files."""

import base64
import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.columns import Naming
from stslib.corpus.corpus import Shape
from stslib.corpus.layout import Layout
from stslib.corpus.pieces import Piece
from stslib.corpus.sources import Source, file_source

log = logging.getLogger(__name__)

_LARGEST_DIGESTED = 256 << 20


@dataclass
class Ledger:
    signature: dict[str, Any]
    a: str = ""
    b: str = ""
    columns: str = ""
    # By file: its size, time and digest, its companion, and whether it is finished.
    files: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By input of an unfinished file: the byte or row to go on from, or None if that input is done.
    progress: dict[str, int | None] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)

    @classmethod
    def resume(cls, record: dict[str, Any], signature: dict[str, Any], table: str) -> "Ledger":
        if "filter" in record:
            raise changed(table, "it was written by `sts filter`")
        before = record["signature"]
        differences = [
            f"{_called(key)} was {_shown(before.get(key))}, and is now {_shown(signature.get(key))}"
            for key in before | signature
            if before.get(key) != signature.get(key)
        ]
        if differences:
            raise changed(table, "; ".join(differences))
        return cls(**{key: value for key, value in record.items() if key != "version"})

    @property
    def record(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def shape(self) -> Shape | None:
        if not self.columns:
            return None
        return Shape(
            pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.columns))),
            self.a,
            self.b,
            Naming.IN_TABLE,
        )

    def fix(self, shape: Shape) -> None:
        self.a, self.b, self.columns = (
            shape.a,
            shape.b,
            base64.b64encode(shape.columns.serialize()).decode(),
        )

    def had(self, given: str) -> bool:
        """Whether this path, folder or glob gave files that are finished, and may be archived."""
        stem = re.split(r"[*?[]", given)[0]
        matches = (
            entry
            for name, entry in self.files.items()
            if name == given or name.startswith(stem if stem != given else f"{given}/")
        )
        return any(entry["finished"] for entry in matches)

    def unfinished(self, sources: Sequence[Source], table: str) -> list[Source]:
        present = {source.name for source in sources}
        gone = {
            name: entry
            for name, entry in self.files.items()
            if entry["finished"] and name not in present
        }
        by_size: dict[int, list[str]] = {}
        for name, entry in gone.items():
            by_size.setdefault(entry["size"], []).append(name)
        left = []
        for source in sources:
            if source.name in self.files:
                entry = self.files[source.name]
                companions = [
                    file_source(name)
                    for name in [entry["companion"]]
                    if name and _files.exists(name)
                ]
                for file in (source, *companions):
                    if not _is_same(file, self.files[file.name]):
                        raise changed(table, f"{file.name} has changed since it was scored")
                left += [] if entry["finished"] else [source]
                continue
            packed = [
                name for name in [re.sub(r"\.(gz|bz2|zst|zip)$", "", source.name)] if name in gone
            ]
            moved = [
                name
                for name in by_size.get(source.size, [])
                if _is_same(source, gone[name], moved=True)
            ]
            if was := next((name for name in packed + moved if not _files.exists(name)), None):
                log.info("Skipping %s, which is the finished %s, archived.", source.name, was)
            else:
                left.append(source)
        return left

    def advance(self, pieces: Sequence[Piece], last_of_file: dict[str, Layout]) -> None:
        for piece in pieces:
            source = piece.layout.source
            if source.kind == "table":
                self.tables = list(dict.fromkeys([*self.tables, source.name]))
                continue
            self.progress[source.name] = piece.stop
            is_finished = piece.stop is None and last_of_file[source.location] is piece.layout
            for file in (source, *([file_source(source.companion)] if source.companion else [])):
                name = file.alias or file.location
                if name not in self.files:
                    self.files[name] = {
                        "size": file.size,
                        "modified": file.modified,
                        "digest": digest(file),
                        "companion": file.companion,
                    }
                self.files[name]["finished"] = is_finished
            if is_finished:
                del self.progress[source.name]


def changed(table: str, how: str) -> StsError:
    return StsError(
        f"{table} cannot be continued: {how}.\n"
        "Add --overwrite to score everything again (time travel keeps the old version), "
        "or choose another table."
    )


def digest(source: Source) -> str:
    """Empty for a file too large or too far away to be read an extra time."""
    if _files.is_uri(source.location) or (source.size > _LARGEST_DIGESTED and not source.alias):
        return ""
    with open(source.location, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()[:20]


def _is_same(source: Source, entry: dict[str, Any], moved: bool = False) -> bool:
    if source.size != entry["size"]:
        return False
    is_untouched = source.modified == entry["modified"]
    if entry["digest"] and (moved or not is_untouched):
        return bool(digest(source) == entry["digest"])
    return bool(is_untouched)


def _called(key: str) -> str:
    return "the model" if key == "model" else f"the option --{key.replace('_', '-')}"


def _shown(value: Any) -> str:
    return "not set" if value is None else str(value)
