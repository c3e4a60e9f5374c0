"""Opens a job's inputs on an engine, so that a mistake shows before any work is done."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from stslib._errors import StsError
from stslib._scratch import scratch_folder
from stslib.corpus.detect import detect
from stslib.corpus.formats.parquet import Parquet, described
from stslib.corpus.inputs import limited, open_readers
from stslib.corpus.reader import Reader, ReadOptions, TextOptions, Wrapper
from stslib.corpus.sources.locations import Source, file_source, find_sources, spooled
from stslib.corpus.types import DERIVED, storable_schema, values_of
from stslib.pipeline.engine import Database, Engine, first_cells, first_texts
from stslib.pipeline.parts import Part
from stslib.pipeline.pieces import first_rows


def find_inputs(
    stack: contextlib.ExitStack,
    names: Sequence[str],
    options: ReadOptions,
    may_be_gone: Callable[[str], bool] = lambda _: False,
    skip: str = "",
) -> list[Source]:
    """The files and tables that the names mean. A pipe is copied to a temporary file."""
    return [
        spooled(source, stack.enter_context(scratch_folder())) if source.kind == "pipe" else source
        for source in find_sources(names, may_be_gone, skip, isinstance(options, TextOptions))
    ]


def open_inputs(engine: Engine, sources: Sequence[Source], options: ReadOptions) -> list[Reader]:
    return open_readers(sources, options, partial(_catalog_reader, engine))


def as_files(
    engine: Engine, readers: Sequence[Reader], folder: str, limit: int | None
) -> list[Reader]:
    """Readers that workers can use. A catalog's table becomes Parquet files in `folder`."""
    files = []
    for reader in readers:
        if reader.source.kind == "catalog":
            with engine.database() as database:
                parts = dumped(database, reader.source.location, folder, limit)
            files += parquet_readers(reader, parts)
        else:
            files.append(reader)
    return files if limit is None else list(first_rows(files, limit))


def _catalog_reader(engine: Engine, source: Source, options: ReadOptions) -> Reader:
    with engine.database() as database:
        view = database.open(source.location)
        first = list(first_texts(database, view).values())
    return Reader(source, "catalog table", *described(source, view.schema, first, options))


def dumped(database: Database, table: str, folder: str, limit: int | None = None) -> list[Part]:
    """Writes a table that only an engine can read as Parquet files, which workers can."""
    view = database.open(table)
    query = f"SELECT * FROM {view.name}" + ("" if limit is None else f" LIMIT {limit}")
    return database.write(query, storable_schema(view.schema), f"{folder}/")


def parquet_readers(reader: Reader, parts: Sequence[Part]) -> list[Reader]:
    """Readers of Parquet files that hold some rows of `reader`'s table, and stand for it."""
    whole = unwrapped(reader)
    readers = list[Reader]()
    for part in parts:
        source = replace(file_source(part.location), kind="table", alias=whole.source.name)
        file = Parquet(source, "", storable_schema(whole.schema), whole.sentences, part.rows)
        readers.append(_in_place_of(reader, file))
    return readers


def unwrapped(reader: Reader) -> Reader:
    return unwrapped(reader.whole) if isinstance(reader, Wrapper) else reader


def _in_place_of(reader: Reader, file: Reader) -> Reader:
    return reader.around(_in_place_of(reader.whole, file)) if isinstance(reader, Wrapper) else file


def sample_of_input(
    engine: Engine, sources: Sequence[Source], options: TextOptions, count: int
) -> dict[str, list[Any]]:
    """The first input's first values, by column. Empty if it is no table of plain records."""
    if sources and sources[0].kind == "catalog":
        with engine.database() as database:
            return first_cells(database, database.open(sources[0].location), count)
    # Any column will do for the text, unless the named ones are needed to tell the header.
    for text in dict.fromkeys([options.text or ("1",), ("1",)]):
        with contextlib.suppress(StsError):
            for reader in detect(sources[:1], replace(options, text=text, roles=()))[:1]:
                own = [column for column in reader.schema if column.metadata != DERIVED]
                batches = list(limited(reader.read(), count))
                return {c.name: [v for b in batches for v in values_of(b[c.name], c)] for c in own}
    return {}
