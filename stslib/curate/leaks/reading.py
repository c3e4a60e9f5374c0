"""Reads benchmarks on the driver."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib.corpus.detection.sentences import cells_at
from stslib.corpus.others import EachText, open_others
from stslib.corpus.reader import Reader, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.corpus.types import values_of
from stslib.curate.corpora import options_for_others, warn_if_unread
from stslib.curate.leaks.items import MOST_ITEMS, check_size, checked, items_of
from stslib.pipeline.engine import Engine
from stslib.pipeline.inputs import open_inputs
from stslib.pipeline.scored import first_texts
from stslib.pipeline.summary import Summary, count_errors


def read_items(
    engine: Engine, sources: Sequence[Source], options: TextOptions, named: Sequence[str]
) -> tuple[pa.Table, list[str]]:
    """And the warnings. Of a chat, the item is what the user says."""
    theirs = replace(options_for_others(options, named), roles=() if named else ("user",))
    if named:
        readings = [(reader, False) for reader in open_inputs(engine, sources, theirs)]
    else:
        each = open_others(sources, functools.partial(open_inputs, engine), theirs, None)
        readings = [(e.whole, e.is_guess) for e in each if isinstance(e, EachText)]
        readings = [
            (r, is_guess) for r, is_guess in readings if not (is_guess and r.sentences.is_pair)
        ]
    tables, read = [], Summary("")
    for reader, is_guess in readings:
        columns, counts = _columns(engine, reader)
        read.counts += Counter() if is_guess else counts
        tables.append(items_of(columns, reader.sentences.names, reader.source.name, bool(named)))
        check_size(sum(map(len, tables)), sum(table["text"].nbytes for table in tables))
    return checked(tables), warn_if_unread(read)


def _columns(engine: Engine, reader: Reader) -> tuple[dict[str, Any], Counter[str]]:
    if reader.source.kind == "catalog":
        with engine.database() as database:
            found = first_texts(database, database.open(reader.source.location), MOST_ITEMS + 1)
        columns = {name: cells for name, cells in found.items() if cells}
        columns |= {name: list(cells_at(name, found)) for name in reader.sentences.names}
        return columns, Counter({"": max(map(len, columns.values()))})
    columns, counts, size = {name: [] for name in reader.schema.names}, Counter[str](), 0
    for batch in reader.read():
        counts += count_errors(batch["sts_error"], batch["sts_raw"])
        size += sum(batch[name].nbytes for name in reader.sentences.names)
        check_size(counts.total(), size)
        for field in reader.schema:
            columns[field.name] += values_of(batch[field.name], field)
    return columns, counts
