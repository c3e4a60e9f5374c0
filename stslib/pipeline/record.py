"""What a table holds: by which model and options, and from which files."""

import base64
import hashlib
import json
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.detection.columns import Naming
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import CATALOG, Source, file_source
from stslib.corpus.sources.streams import packed_bytes
from stslib.models.lexical.recipe import read_recipe
from stslib.models.names import ModelId
from stslib.pipeline.history import Followed
from stslib.pipeline.pieces import Piece

log = logging.getLogger(__name__)

_LARGEST_DIGESTED = 256 << 20
_DIGEST_LENGTH = 20
# 1 had no languages; 2 had no judges or notes, and followed no table; 3 had no commits' digests.
VERSION = 4
_NEVER_FILES = ("pipe:", CATALOG)
_NEWER = (
    "ignore",
    "min_confidence",
    "against_commits",
)  # a table from before them may take them up
_JOBS = ("filter", "mine", "dedupe")  # whose results version 1 had under their own names


@dataclass
class FileState:
    size: int = 0
    modified: int = 0
    digest: str = ""
    companion: str = ""
    finished: bool = False

    @classmethod
    def of(cls, file: Source, finished: bool = False) -> "FileState":
        return cls(file.size, file.modified, digest(file), file.companion, finished)


@dataclass
class Record:
    signature: dict[str, Any] = field(default_factory=dict)  # the model, and the options
    languages: list[str] = field(default_factory=list)  # the model's, if they are known
    a: str = ""
    b: str = ""
    more: list[str] = field(default_factory=list)  # further columns of references
    columns: str = ""
    files: dict[str, FileState] = field(default_factory=dict)
    # By input of an unfinished file: the byte or row to go on from, or None if that input is done.
    progress: dict[str, int | None] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)  # the inputs that are tables
    followed: dict[str, Sequence[Any]] = field(default_factory=dict)  # some, each as Followed
    key: str | None = None  # as --id and --order-by last gave them
    order_by: str | None = None
    results: dict[str, dict[str, Any]] = field(default_factory=dict)  # by job, but for `score`
    # Of a table of kept or removed rows: its columns of texts, whether each file was one row, and
    # where its index is.
    texts: list[str] = field(default_factory=list)
    are_documents: bool = False
    index: dict[str, Any] = field(default_factory=dict)
    notes: list[str] | None = None  # the columns that look like notes, if all content counted
    judges: list[str] = field(default_factory=list)  # that have decided its rows, the latest last
    generation: str = ""  # the kept and the removed rows have the same, until they start again
    turn: str = ""  # they and the index have the same, unless an edit of them was interrupted
    outputs: list[str] = field(default_factory=list)  # where the two were, if both are tables
    quoting: list[str] = field(default_factory=list)  # other outputs, which no erasure reaches

    @classmethod
    def parse(cls, text: bytes, table: str) -> "Record":
        stored = json.loads(text)
        if (version := stored.pop("version")) > VERSION:
            raise StsError(f"{table} was written by a newer stslib. Upgrade stslib.")
        files = {name: FileState(**state) for name, state in stored.pop("files", {}).items()}
        results = {job: stored.pop(job) for job in _JOBS if job in stored}
        record = cls(**{"results": results} | stored, files=files)
        if version == 1 and (name := record.model.name) and not name.startswith("st:"):
            is_multi = name.startswith("multi-1")
            record.languages = read_recipe("multi-1").languages if is_multi else ["en"]
        return record

    def to_json(self) -> bytes:
        return json.dumps({"version": VERSION, **asdict(self)}).encode()

    def after(self, earlier: "Record") -> "Record":
        """Not even --overwrite forgets the other outputs that were written beside the table."""
        places = {*self.quoting, *earlier.quoting, *earlier.outputs[1:]} - set(self.outputs)
        return replace(self, quoting=sorted(places))

    @property
    def model(self) -> ModelId:
        return ModelId.of(self.signature)

    @property
    def sentences(self) -> Sentences:
        return Sentences(self.a, self.b, tuple(self.more))

    def since(self, table: str) -> Followed | None:
        return Followed(*self.followed[table]) if table in self.followed else None

    def check_resumable(self, signature: dict[str, Any], table: str, job: str = "score") -> None:
        if (writer := next(iter(self.results), "score")) != job:
            raise changed(table, f"it was written by `sts {writer}`")
        before = self.signature
        if self.model.hash == ModelId.of(signature).hash:
            before = before | {"model": signature["model"]}  # one hash, under two names
        differences = [
            f"{_called(key)} was {_shown(before.get(key))}, and is now {_shown(signature.get(key))}"
            for key in before | signature
            if before.get(key) != signature.get(key) and (key in before or key not in _NEWER)
        ]
        if differences:
            raise changed(table, "; ".join(differences))

    @property
    def common(self) -> CommonSchema | None:
        if not self.columns:
            return None
        columns = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.columns)))
        return CommonSchema(columns, self.sentences, Naming.IN_TABLE)

    def fix(self, common: CommonSchema) -> None:
        self.a, self.b, *self.more = common.sentences.names
        self.fix_columns(common.columns)

    def fix_columns(self, columns: pa.Schema) -> None:
        self.columns = base64.b64encode(columns.serialize()).decode()

    def had(self, given: str) -> bool:
        """Whether this path, folder or glob gave files that are finished, and may be archived."""
        stem = re.split(r"[*?[]", given)[0]
        matches = (
            entry
            for name, entry in self.files.items()
            if name == given or name.startswith(stem if stem != given else f"{given}/")
        )
        return any(entry.finished for entry in matches)

    def check_not_archived(self, sources: Sequence[Source], table: str) -> None:
        """Before --overwrite. The rows of a file that is gone could not be read again."""
        gone = [
            name
            for name, entry in self.files.items()
            if entry.finished and not name.startswith(_NEVER_FILES)
            if not _files.exists(name) and not _files.exists(name.rpartition("!")[0] or name)
        ]
        if lost := set(gone) - {self._archived_from(source, gone) for source in sources if gone}:
            more = (
                f" and {len(lost) - 1:,} more files, which are" if len(lost) > 1 else ", which is"
            )
            raise StsError(
                f"{table} has the rows of {min(lost)}{more} gone, so --overwrite would lose them.\n"
                "Put the files back, or add --discard-archived."
            )

    def unfinished(self, sources: Sequence[Source], table: str) -> list[Source]:
        present, gone_by_size = {source.name for source in sources}, defaultdict(list)
        for name, entry in self.files.items():
            if entry.finished and name not in present:
                gone_by_size[entry.size].append(name)
        left = []
        for source in sources:
            if source.name in self.files:
                self._check_unchanged(source, table)
                left += [] if self.files[source.name].finished else [source]
            elif was := self._archived_from(source, gone_by_size[source.size]):
                log.info("Skipping %s, which is the finished %s, archived.", source.name, was)
            else:
                left.append(source)
        return left

    def _check_unchanged(self, source: Source, table: str) -> None:
        companion = self.files[source.name].companion
        others = [file_source(companion)] if companion and _files.exists(companion) else []
        for file in (source, *others):
            if not _is_same(file, self.files[file.name]):
                raise changed(table, f"{file.name} has changed since it was read")

    def _archived_from(self, source: Source, of_its_size: list[str]) -> str | None:
        """The finished file that was compressed or moved to make this one."""
        plain = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", source.name)
        entry = self.files.get(plain)
        if entry and entry.finished and not _files.exists(plain):
            is_same = not entry.digest or _unpacked_digest(source) == entry.digest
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
                    self.files[name] = FileState.of(file)
                self.files[name].finished = is_finished
            if is_finished:
                del self.progress[source.name]


def changed(table: str, how: str, remedy: str = "") -> StsError:
    return StsError(
        f"{table} cannot be continued: {how}.\n{f'{remedy}. Or add' if remedy else 'Add'} "
        "--overwrite to start again (time travel keeps the old version), "
        "or choose another table."
    )


def digest(source: Source) -> str:
    """Empty for a file too large or too far away to be read an extra time."""
    is_large = source.size > _LARGEST_DIGESTED and not source.alias
    if is_large or source.kind in ("delta", "catalog") or _files.is_uri(source.location):
        return ""
    with open(source.location, "rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()[:_DIGEST_LENGTH]


def _unpacked_digest(source: Source) -> str:
    found = hashlib.sha1()
    for chunk in packed_bytes(source):
        found.update(chunk)
    return found.hexdigest()[:_DIGEST_LENGTH]


def _is_same(source: Source, entry: FileState, moved: bool = False) -> bool:
    if source.size != entry.size:
        return False
    is_untouched = source.modified == entry.modified
    if entry.digest and (moved or not is_untouched):
        return bool(digest(source) == entry.digest)
    return bool(is_untouched)


def _called(key: str) -> str:
    names = {"model": "the model", "against_commits": "the last commit of --against"}
    return names.get(key) or f"the option --{key.replace('_', '-')}"


def _shown(value: Any) -> str:
    return "not set" if value is None else str(value)
