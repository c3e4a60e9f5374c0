"""Keeps each finished task's result in a folder, so that a killed search carries on."""

import functools
import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from typing import Any

from stslib import _files
from stslib.pipeline.engine import Engine, Item
from stslib.pipeline.parts import Part

log = logging.getLogger(__name__)


class Stages:
    """Whatever is in `parent` for other settings is removed."""

    def __init__(self, engine: Engine, parent: str, settings: Any) -> None:
        name = hashlib.sha256(repr(settings).encode()).hexdigest()[:16]
        self.engine, self.folder = engine, f"{parent}/{name}"
        for child in _files.children(parent):
            if child.base_name == name:
                log.info("Going on with the search that was interrupted.")
            else:
                _files.remove(f"{parent}/{child.base_name}")
        _files.make_folder(self.folder)

    @property
    def prefix(self) -> str:
        return f"{self.folder}/"

    def once(self, name: str, make: Callable[[], list[Part]]) -> list[Part]:
        if not _files.exists(path := f"{self.folder}/{name}.json"):
            _note(path, make())
        return _noted(path)

    def each(self, name: str, task: Callable[[Item], Part], items: Sequence[Item]) -> list[Part]:
        paths = [f"{self.folder}/{name}-{number}.json" for number in range(len(items))]
        done = {self.prefix + child.base_name for child in _files.children(self.folder)}
        if left := [both for both in zip(paths, items, strict=True) if both[0] not in done]:
            self.engine.map(functools.partial(_run, task), left)
        return [part for path in paths for part in _noted(path)]


def _run(task: Callable[[Item], Part], noted_in: tuple[str, Item]) -> None:
    _note(noted_in[0], [task(noted_in[1])])


def _note(path: str, parts: list[Part]) -> None:
    listed = [(part.location, part.size, part.rows) for part in parts if part.rows]
    _files.write_bytes(path, json.dumps(listed).encode())


def _noted(path: str) -> list[Part]:
    return [Part(*each) for each in json.loads(_files.read_bytes(path))]
