"""Joins small files, so that a night's cost does not grow with the number of nights."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import pyarrow as pa

from stslib.pipeline.parts import Part, Readable, write_part

SMALL_FILE, COMPACTED_FILE = 4 << 20, 32 << 20  # bytes

File = TypeVar("File")


def groups_to_join(files: Iterable[File], size_of: Callable[[File], int]) -> list[list[File]]:
    groups = list[list[File]]()
    filled = COMPACTED_FILE
    for file in (file for file in files if size_of(file) < SMALL_FILE):
        if filled >= COMPACTED_FILE:
            groups.append([])
            filled = 0
        groups[-1].append(file)
        filled += size_of(file)
    return [group for group in groups if len(group) > 1]


def joined(schema: pa.Schema, prefix: str, files: Sequence[Readable]) -> Part:
    return write_part((batch for file in files for batch in file.read(schema)), schema, prefix)
