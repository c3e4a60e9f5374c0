"""Stored folders: a JSON manifest, and one compressed file of arrays for each part."""

import contextlib
import hashlib
import io
import json
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stslib import _files
from stslib._errors import StsError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

Arrays = dict[str, np.ndarray]


class Folder(Mapping[str, Arrays]):
    """A stored model or lexicon. Each part is checked against its checksum as it is read."""

    def __init__(self, location: str | Path, kind: str) -> None:
        self.location = str(location).rstrip("/")
        self.kind = kind
        try:
            text = _files.read_bytes(f"{self.location}/{MANIFEST}")
        except OSError:
            job = "train" if kind == "model" else "prepare"
            raise StsError(
                f"{location} is not a {kind} folder: it has no readable {MANIFEST}.\n"
                f"Give the folder that `sts {job}` wrote."
            ) from None
        try:
            self.manifest: dict[str, Any] = json.loads(text)
            found = self.manifest["format"]
            version = int(self.manifest["version"])
            self.checksums: dict[str, str] = dict(self.manifest["parts"])
        except (ValueError, KeyError, TypeError):
            raise self.damaged(f"{MANIFEST} is not a valid manifest") from None
        if found != f"stslib-{kind}":
            raise StsError(f"{location} holds a {found}, not a {kind}. Give a {kind}'s folder.")
        if version > FORMAT_VERSION:
            raise StsError(
                f"{location} has format version {version}, and this stslib reads up to "
                f"{FORMAT_VERSION}. Upgrade stslib."
            )
        if self.manifest.get("checksum") != _checksum(self.manifest):
            raise self.damaged(f"{MANIFEST} does not match its checksum")

    def __getitem__(self, part: str) -> Arrays:
        checksum = self.checksums[part]
        try:
            data = _files.read_bytes(f"{self.location}/{part}.npz")
        except OSError:
            raise self.damaged(f"{part}.npz is missing") from None
        if hashlib.sha256(data).hexdigest() != checksum:
            raise self.damaged(f"{part}.npz does not match its checksum")
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            return dict(arrays)

    def __contains__(self, part: object) -> bool:
        return part in self.checksums

    def __iter__(self) -> Iterator[str]:
        return iter(self.checksums)

    def __len__(self) -> int:
        return len(self.checksums)

    def damaged(self, how: str) -> StsError:
        return StsError(
            f"the {self.kind} in {self.location} is damaged: {how}.\n"
            "Copy the folder again, or rebuild it."
        )


def content_hash(description: Any, parts: Mapping[str, Arrays]) -> str:
    """Names what the arrays hold, however they were compressed."""
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for part in sorted(parts):
        for name, array in sorted(parts[part].items()):
            digest.update(f"{part}/{name}/{array.dtype}/{array.shape}".encode())
            digest.update(array.tobytes())
    return digest.hexdigest()[:16]


def check_target(location: str | Path, kind: str) -> None:
    """Refuses a place that holds anything but an earlier folder of the same kind."""
    _files.check_not_in_a_table(str(location))
    names = {child.base_name for child in _files.children(str(location))}
    with contextlib.suppress(StsError):
        names -= {MANIFEST, *(f"{part}.npz" for part in Folder(location, kind))}
    if names or _files.is_file(str(location)):
        raise StsError(
            f"{location} exists, and is not just a {kind} folder, so it is left as it is.\n"
            "Choose another place with -o."
        )


def write(
    location: str | Path, kind: str, about: Mapping[str, Any], parts: Mapping[str, Arrays]
) -> None:
    """Writes under a temporary name, then renames, so that nobody sees half a folder."""
    check_target(location, kind)
    remote = _files.is_uri(str(location))
    target = Path(tempfile.gettempdir(), kind) if remote else Path(location).resolve()
    staged = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    staged.mkdir(parents=True)
    try:
        checksums = {
            name: _write_part(staged / f"{name}.npz", parts[name]) for name in sorted(parts)
        }
        manifest = {
            "format": f"stslib-{kind}",
            "version": FORMAT_VERSION,
            **about,
            "parts": checksums,
        }
        manifest["checksum"] = _checksum(manifest)
        (staged / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        if remote:
            for name in [*(f"{part}.npz" for part in checksums), MANIFEST]:
                _files.write_bytes(
                    f"{str(location).rstrip('/')}/{name}", (staged / name).read_bytes()
                )
        else:
            _swap(staged, target)
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def _checksum(manifest: Mapping[str, Any]) -> str:
    content = {key: value for key, value in manifest.items() if key != "checksum"}
    return content_hash(json.loads(json.dumps(content)), {})


def _write_part(path: Path, arrays: Arrays) -> str:
    np.savez_compressed(path, **arrays)  # type: ignore[arg-type]
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _swap(staged: Path, target: Path) -> None:
    previous = staged.with_name(f"{staged.name}.previous")
    if target.exists():
        target.rename(previous)
    staged.rename(target)
    shutil.rmtree(previous, ignore_errors=True)
