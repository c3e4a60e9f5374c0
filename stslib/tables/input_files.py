"""The files that a table has rows of, and whether a file at hand is one of them."""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from stslib import _files
from stslib._errors import StsError, cannot_continue
from stslib.corpus.sources.locations import CATALOG, Source, file_source
from stslib.corpus.sources.streams import packed_bytes

log = logging.getLogger(__name__)

_LARGEST_DIGESTED = 256 << 20
_DIGEST_LENGTH = 20
_NEVER_FILES = ("pipe:", CATALOG)


@dataclass
class FileState:
    """A file as it was when it was read."""

    size: int = 0
    modified: int = 0
    digest: str = ""
    companion: str = ""
    finished: bool = False

    @classmethod
    def of(cls, file: Source, finished: bool = False) -> "FileState":
        return cls(file.size, file.modified, digest(file), file.companion, finished)


class InputFiles(dict[str, FileState]):
    """The state of each file that a table has rows of, by its name."""

    def had(self, given: str) -> bool:
        """Whether this path, folder or glob gave files that are finished, and may be archived."""
        stem = re.split(r"[*?[]", given)[0]
        matches = (
            entry
            for name, entry in self.items()
            if name == given or name.startswith(stem if stem != given else f"{given}/")
        )
        return any(entry.finished for entry in matches)

    def check_not_archived(self, sources: Sequence[Source], table: str) -> None:
        """Refuses an --overwrite that would lose the rows of files which are gone."""
        gone = [
            name
            for name, entry in self.items()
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
        """The sources that are new, or not read to their end. One that has changed is refused."""
        present = {source.name for source in sources}
        gone_by_size = defaultdict(list)
        for name, entry in self.items():
            if entry.finished and name not in present:
                gone_by_size[entry.size].append(name)
        left = []
        for source in sources:
            if source.name in self:
                self._check_unchanged(source, table)
                left += [] if self[source.name].finished else [source]
            elif was := self._archived_from(source, gone_by_size[source.size]):
                log.info("Skipping %s, which is the finished %s, archived.", source.name, was)
            else:
                left.append(source)
        return left

    def _check_unchanged(self, source: Source, table: str) -> None:
        companion = self[source.name].companion
        others = [file_source(companion)] if companion and _files.exists(companion) else []
        for file in (source, *others):
            if not _is_same(file, self[file.name]):
                raise cannot_continue(table, f"{file.name} has changed since it was read")

    def _archived_from(self, source: Source, of_its_size: list[str]) -> str | None:
        """The finished file that was compressed or moved to make this one."""
        plain = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", source.name)
        entry = self.get(plain)
        if entry and entry.finished and not _files.exists(plain):
            is_same = not entry.digest or _unpacked_digest(source) == entry.digest
            return plain if is_same else None
        moved = (name for name in of_its_size if _is_same(source, self[name], moved=True))
        return next((name for name in moved if not _files.exists(name)), None)


def digest(source: Source) -> str:
    """A digest of a file. Empty if it is too large or too far away to be read once more."""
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
