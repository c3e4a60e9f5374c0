"""What a scoring table already holds: by which model and options, and from which files."""

import base64
import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source, file_source
from stslib.corpus.sources.streams import packed_bytes
from stslib.pipeline.pieces import Piece

log = logging.getLogger(__name__)

_LARGEST_DIGESTED = 256 << 20
_DIGEST_LENGTH = 20


@dataclass
class Record:
    signature: dict[str, Any]
    a: str = ""
    b: str = ""
    more: list[str] = field(default_factory=list)  # further columns of references
    columns: str = ""
    # By file: its size, time and digest, its companion, and whether it is finished.
    files: dict[str, dict[str, Any]] = field(default_factory=dict)
    # By input of an unfinished file: the byte or row to go on from, or None if that input is done.
    progress: dict[str, int | None] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)

    @classmethod
    def resume(cls, record: dict[str, Any], signature: dict[str, Any], table: str) -> "Record":
        for job in ("filter", "mine", "dedupe"):
            if job in record:
                raise changed(table, f"it was written by `sts {job}`")
        before = record["signature"]
        if len({each["model"].rpartition(" ")[2] for each in (before, signature)}) == 1:
            before = before | {"model": signature["model"]}  # one hash, under two names
        differences = [
            f"{_called(key)} was {_shown(before.get(key))}, and is now {_shown(signature.get(key))}"
            for key in before | signature
            if before.get(key) != signature.get(key)
        ]
        if differences:
            raise changed(table, "; ".join(differences))
        return cls(**{key: value for key, value in record.items() if key != "version"})

    @property
    def stored(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value or key != "more"}

    @property
    def common(self) -> CommonSchema | None:
        if not self.columns:
            return None
        columns = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.columns)))
        return CommonSchema(columns, Sentences(self.a, self.b, tuple(self.more)), Naming.IN_TABLE)

    def fix(self, common: CommonSchema) -> None:
        self.a, self.b, *self.more = common.sentences.names
        self.columns = base64.b64encode(common.columns.serialize()).decode()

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
        present, gone_by_size = {source.name for source in sources}, defaultdict(list)
        for name, entry in self.files.items():
            if entry["finished"] and name not in present:
                gone_by_size[entry["size"]].append(name)
        left = []
        for source in sources:
            if source.name in self.files:
                self._check_unchanged(source, table)
                left += [] if self.files[source.name]["finished"] else [source]
            elif was := self._archived_from(source, gone_by_size[source.size]):
                log.info("Skipping %s, which is the finished %s, archived.", source.name, was)
            else:
                left.append(source)
        return left

    def _check_unchanged(self, source: Source, table: str) -> None:
        companion = self.files[source.name]["companion"]
        others = [file_source(companion)] if companion and _files.exists(companion) else []
        for file in (source, *others):
            if not _is_same(file, self.files[file.name]):
                raise changed(table, f"{file.name} has changed since it was scored")

    def _archived_from(self, source: Source, of_its_size: list[str]) -> str | None:
        """The finished file that was compressed or moved to make this one."""
        plain = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", source.name)
        entry = self.files.get(plain)
        if entry and entry["finished"] and not _files.exists(plain):
            is_same = not entry["digest"] or _unpacked_digest(source) == entry["digest"]
            return plain if is_same else None
        moved = (name for name in of_its_size if _is_same(source, self.files[name], moved=True))
        return next((name for name in moved if not _files.exists(name)), None)

    def advance(self, pieces: Sequence[Piece], last_of_file: dict[str, Reader]) -> None:
        for piece in pieces:
            source = piece.reader.source
            if source.kind == "table":
                self.tables = list(dict.fromkeys([*self.tables, source.name]))
                continue
            self.progress[source.name] = piece.stop
            is_finished = piece.stop is None and last_of_file[source.location] is piece.reader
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
        return hashlib.file_digest(file, "sha1").hexdigest()[:_DIGEST_LENGTH]


def _unpacked_digest(source: Source) -> str:
    found = hashlib.sha1()
    for chunk in packed_bytes(source):
        found.update(chunk)
    return found.hexdigest()[:_DIGEST_LENGTH]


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
