"""Opens a job's inputs on an engine, so that a mistake shows before any work is done."""

import contextlib
import functools
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from stslib._scratch import scratch_folder
from stslib.corpus.formats.delta import open_delta
from stslib.corpus.formats.parquet import described
from stslib.corpus.inputs import open_readers
from stslib.corpus.reader import Reader, ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source, find_sources, spooled
from stslib.pipeline.engine import Engine
from stslib.pipeline.input_tables import parquet_readers
from stslib.pipeline.log import digest_of
from stslib.pipeline.pieces import first_rows
from stslib.pipeline.record import digest
from stslib.pipeline.scored import first_texts
from stslib.pipeline.table_rows import dumped


def find_inputs(
    stack: contextlib.ExitStack,
    names: Sequence[str],
    options: ReadOptions,
    may_be_gone: Callable[[str], bool] = lambda _: False,
    skip: str = "",
) -> list[Source]:
    """A pipe becomes a file, which lasts as long as the stack."""
    return [
        spooled(source, stack.enter_context(scratch_folder())) if source.kind == "pipe" else source
        for source in find_sources(names, may_be_gone, skip, isinstance(options, TextOptions))
    ]


def open_inputs(engine: Engine, sources: Sequence[Source], options: ReadOptions) -> list[Reader]:
    return open_readers(sources, options, functools.partial(_catalog_reader, engine))


def as_files(
    engine: Engine, readers: Sequence[Reader], folder: str, limit: int | None
) -> list[Reader]:
    """What workers can read. A catalog's table becomes Parquet files in `folder`."""
    files = []
    for reader in readers:
        if reader.source.kind == "catalog":
            with engine.database() as database:
                parts = dumped(database, reader.source.location, folder, limit)
            files += parquet_readers(reader, parts)
        else:
            files.append(reader)
    return files if limit is None else list(first_rows(files, limit))


def identity(source: Source) -> Any:
    """Changes whenever its rows may have."""
    commit = last_commit(source)
    return (*edition(source), commit) if commit else edition(source)


def last_commit(source: Source) -> str:
    """A digest, for a Delta table."""
    is_table = source.kind == "delta"
    return digest_of(source.location, open_delta(source.location).version()) if is_table else ""


def edition(source: Source) -> Any:
    """Its name, with its version or its size and time."""
    if source.kind == "catalog":
        return uuid.uuid4()  # nothing says whether it has changed
    if source.kind == "delta":
        return source.name, open_delta(source.location).version()
    return digest(source) if source.is_piped else (source.name, source.size, source.modified)


def _catalog_reader(engine: Engine, source: Source, options: ReadOptions) -> Reader:
    with engine.database() as database:
        view = database.open(source.location)
        first = list(first_texts(database, view).values())
    return Reader(source, "catalog table", *described(source, view.schema, first, options))
