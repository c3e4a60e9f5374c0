"""Packs stslib and the libraries that it needs, for executors that have only Python."""

import contextlib
import hashlib
import logging
import os
import sys
import tarfile
import time
import uuid
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from stslib._home import PACKAGE, cache_folder
from stslib.engines.spark.options import Options

log = logging.getLogger(__name__)

_FOLDER = "stslib-environment"
_KEPT_SECONDS = 30 * 24 * 3600  # since its last use; a running job may still hand it out
# Spark brings its own. All else is packed: in cluster deploy mode, the driver runs from it too.
_LEFT_OUT = {"pyspark"}


def add_environment(options: Options) -> None:
    """The executors need the driver's platform and minor version of Python."""
    options.extend("spark.archives", f"{_pack()}#{_FOLDER}")
    options.default(
        {"spark.pyspark.python": f"python{sys.version_info.major}.{sys.version_info.minor}"}
    )
    for setting in ("spark.executorEnv.PYTHONPATH", "spark.yarn.appMasterEnv.PYTHONPATH"):
        options.given[setting] = ":".join(filter(None, [_FOLDER, options.get(setting)]))


def _pack() -> Path:
    libraries = _needed_by("stslib", {})
    own = sorted(
        path for path in PACKAGE.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    identity = [
        sys.version,
        {name: found.version for name, found in libraries.items()},
        [(path, path.stat().st_mtime) for path in own],
    ]
    name = hashlib.sha1(repr(identity).encode()).hexdigest()[:12]
    archive = cache_folder("environments") / f"{name}.tar"
    if not archive.exists():
        log.info("Packing stslib and %d libraries into %s", len(libraries), archive)
        partial = archive.with_suffix(f".{uuid.uuid4().hex}")
        with tarfile.open(partial, "w", dereference=True) as tar:
            for path in own:
                tar.add(path, path.relative_to(PACKAGE.parent))
            for file in (file for library in libraries.values() for file in library.files or []):
                if not {"..", "tests"} & set(file.parts) and Path(file.locate()).is_file():
                    tar.add(file.locate(), str(file))
        partial.rename(archive)
    os.utime(archive)
    for other in archive.parent.iterdir():  # each is most of a gigabyte
        with contextlib.suppress(FileNotFoundError):  # another launch was quicker
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    return archive


def _needed_by(
    name: str, found: dict[str, metadata.Distribution]
) -> dict[str, metadata.Distribution]:
    for requirement in map(Requirement, metadata.requires(name) or []):
        applies = not requirement.marker or requirement.marker.evaluate({"extra": ""})
        if applies and requirement.name not in {*found, *_LEFT_OUT}:
            found[requirement.name] = metadata.distribution(requirement.name)
            _needed_by(requirement.name, found)
    return found
