"""Where a job of several stages works: SQL picks rows, and a Python function transforms them."""

import functools
import hashlib
import json
import logging
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from stslib import _files
from stslib.pipeline.engine import Broadcast, Database, Engine, Item, Route, logged
from stslib.pipeline.parts import Part, Span, read_spans, spans_of, write_part

log = logging.getLogger(__name__)

ALL = 1 << 62  # rows
_LAYOUT = 8  # of the folder. Work in another is done again


class Transform(NamedTuple):
    """A Python function from one table to another, with the schema of each."""

    name: str  # no other transform of the job has it
    run: Callable[[pa.Table], pa.Table]
    given: pa.Schema
    result: pa.Schema
    effort: float = 8  # how much longer it takes than scoring as many bytes of Parquet
    route: Route | None = None  # makes the rows that it is given, if it goes by a column


class Workspace(Protocol):
    @property
    def database(self) -> Database: ...

    def broadcast(self, value: Any, identity: Any) -> Broadcast: ...

    def map(self, transform: Transform, query: str, by: str | int) -> str:
        """Transforms the rows that share a column's number, or about so many at a time.

        Gives a query of all the results.
        """


class Within(NamedTuple):
    """A workspace that adds a prefix to names, so that a stage can run twice in one job."""

    whole: Workspace
    name: str

    @property
    def database(self) -> Database:
        return self.whole.database

    def broadcast(self, value: Any, identity: Any) -> Broadcast:
        return self.whole.broadcast(value, identity)

    def map(self, transform: Transform, query: str, by: str | int) -> str:
        return self.whole.map(transform._replace(name=f"{self.name}-{transform.name}"), query, by)


class Checkpoints:
    """Keeps each finished task's result in a folder, so that a killed job carries on.

    Whatever is in `parent` for other settings is removed.
    """

    def __init__(self, engine: Engine, database: Database, parent: str, settings: Any) -> None:
        name = hashlib.sha256(repr((_LAYOUT, settings)).encode()).hexdigest()[:16]
        self.engine = engine
        self.database = database
        self.broadcast = engine.broadcast
        self.folder, self.prefix = f"{parent}/{name}", f"{parent}/{name}/"
        for child in _files.children(parent):
            if child.base_name == name:
                log.info("Going on with the run that was interrupted.")
            elif not child.is_file:
                _files.remove(f"{parent}/{child.base_name}")
        _files.make_folder(self.folder)

    def map(self, transform: Transform, query: str, by: str | int) -> str:
        if not _files.exists(path := f"{self.prefix}{transform.name}.json"):
            with logged(f"input of {transform.name}", lambda: sum(p.rows for p in _load(path)[0])):
                _save_tasks(path, self._laid_out(transform, query, by))
        parts, places = _load(path)
        tasks = [[Span(parts[n], start, stop) for n, start, stop in each] for each in places]
        task = functools.partial(_run_transform, transform, self.prefix)
        weight = transform.effort * sum(part.size for part in parts)
        with logged(transform.name, lambda: sum(part.rows for part in results)):
            results: list[Part] = self.each(transform.name, task, tasks, weight)
        for part in parts:  # a run that goes on from here finds every task done
            _files.remove(part.location)
        return self.database.parts(results, transform.result).named

    def once(self, name: str, make: Callable[[], list[Part]]) -> list[Part]:
        if not _files.exists(path := f"{self.prefix}{name}.json"):
            _save(path, make())
        return _load(path)[0]

    def each(
        self,
        name: str,
        task: Callable[[Item], Part],
        items: Sequence[Item],
        weight: float = math.inf,
    ) -> list[Part]:
        paths = [f"{self.prefix}{name}-{number}.json" for number in range(len(items))]
        done = {self.prefix + child.base_name for child in _files.children(self.folder)}
        if left := [both for both in zip(paths, items, strict=True) if both[0] not in done]:
            self.engine.map(functools.partial(_run_and_save, task), left, weight)
        return [part for path in paths for part in _load(path)[0]]

    def _laid_out(self, transform: Transform, query: str, by: str | int) -> list[list[Span]]:
        """Writes the rows to files, and gives each task's."""
        if isinstance(by, str):
            return self.database.write_by(query, transform.given, self.prefix, by, transform.route)
        parts = self.database.write(query, transform.given, self.prefix, is_work=True)
        count = sum(part.rows for part in parts)
        return spans_of(parts, [*range(0, count, by), count])


def _run_transform(transform: Transform, prefix: str, spans: list[Span]) -> Part:
    result = transform.run(read_spans(spans, transform.given))
    pa.default_memory_pool().release_unused()  # or the next task adds to what this thread keeps
    return write_part(result.to_batches(), transform.result, prefix, is_work=True)


def _run_and_save(task: Callable[[Item], Part], saved_in: tuple[str, Item]) -> None:
    _save(saved_in[0], [task(saved_in[1])])


def _save_tasks(path: str, tasks: list[list[Span]]) -> None:
    parts = {span.part.location: span.part for spans in tasks for span in spans}
    numbers = {location: number for number, location in enumerate(parts)}
    places = [[(numbers[part.location], *rows) for part, *rows in spans] for spans in tasks]
    _save(path, list(parts.values()), places)


def _save(path: str, parts: list[Part], places: Sequence[Any] = ()) -> None:
    listed = [vars(replace(part, statistics={})) for part in parts]
    _files.write_bytes(path, json.dumps([listed, places]).encode())


def _load(path: str) -> tuple[list[Part], list[Any]]:
    listed, places = json.loads(_files.read_bytes(path))
    return [Part(**each | {"errors": Counter(each["errors"])}) for each in listed], places
