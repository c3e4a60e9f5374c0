"""Reads benchmarks on the driver."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib.corpus.formats.documents import Documents
from stslib.corpus.others import options_for_others, other_readings
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import DERIVED, values_of
from stslib.leaks.items import MOST_ITEMS, Columns, check_size, checked, items_of, no_items
from stslib.leaks.layouts import fields_of, is_multiple_choice
from stslib.pipeline.checks import warn_if_unread
from stslib.pipeline.engine import Engine, first_texts
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.summary import count_errors


def read_items(
    engine: Engine, sources: Sequence[Source], options: TextOptions, named: Sequence[str]
) -> pa.Table:
    """The items of these benchmarks, from the `named` fields, or else from detected ones."""
    theirs = replace(options_for_others(options, named), roles=(), takes_any=not named)
    readers = open_inputs(engine, sources, theirs)
    opened = {place for r in readers for place in (r.source.location, r.source.companion)}
    empty = [source for source in sources if source.location not in opened]
    if empty and not any(isinstance(reader, Documents) for reader in readers):
        raise no_items(empty[0].base_name)
    tables = []
    read = Counter[str]()
    for reader in readers:
        columns, counts = _columns(engine, reader)
        read += counts
        name = reader.source.name
        tables.append(items_in(columns, reader.sentences.names if named else (), name))
        if not (named or is_multiple_choice(columns) or _spans_lines(columns)):
            lines = (r for r in other_readings(reader, theirs) if not r.sentences.is_pair)
            tables += [items_in(_columns(engine, each)[0], (), name) for each in lines]
        check_size(sum(map(len, tables)), sum(table["text"].nbytes for table in tables))
    items = checked(tables)
    warn_if_unread(read)
    return items


def items_in(columns: Columns, named: Sequence[str], source: str) -> pa.Table:
    """One benchmark's items, from the named fields, or else from those that are detected."""
    if not any(map(len, columns.values())):
        raise no_items(source.rpartition("/")[2])
    return items_of(*((columns, named, []) if named else fields_of(columns, source)), source)


def _spans_lines(columns: Columns) -> bool:
    """Whether a cell has several lines, so that the file cannot be one of plain sentences."""
    return any(
        "\n" in cell for cells in columns.values() for cell in cells if isinstance(cell, str)
    )


def _columns(engine: Engine, reader: Reader) -> tuple[Columns, Counter[str]]:
    if reader.source.kind == "catalog":
        with engine.database() as database:
            found = first_texts(database, database.open(reader.source.location), MOST_ITEMS + 1)
        columns = {name: cells for name, cells in found.items() if cells}
        return columns, Counter({"": max(map(len, columns.values()), default=0)})
    own = [field for field in reader.schema if field.metadata != DERIVED]
    cells: dict[str, list[Any]] = {field.name: [] for field in own}
    counts = Counter[str]()
    size = 0
    for batch in reader.read():
        counts += count_errors(batch["sts_error"], batch["sts_raw"])
        size += sum(batch[name].nbytes for name in reader.sentences.names)
        check_size(counts.total(), size)
        for field in own:
            cells[field.name] += values_of(batch[field.name], field)
    return cells, counts
