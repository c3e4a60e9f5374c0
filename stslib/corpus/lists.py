"""Every sentence of some inputs, whether they hold pairs or one sentence a line."""

import logging
from collections.abc import Iterator, Sequence

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detect import Lines, detect_each
from stslib.corpus.detection.columns import Naming
from stslib.corpus.formats.delimited.reader import Delimited
from stslib.corpus.inputs import announce, common_schema
from stslib.corpus.reader import Reader, ReadOptions
from stslib.corpus.sources.locations import Source, find_sources
from stslib.corpus.sources.records import read_records, whole_lines
from stslib.corpus.types import is_list

log = logging.getLogger(__name__)


def sentences_in(inputs: Sequence[str]) -> pa.ChunkedArray:
    found = (each for source in find_sources(inputs) for each in _detect(source))
    columns = (texts for each in found for texts in _columns(each))
    return pa.chunked_array([texts.drop_null() for texts in columns], pa.string())


def _detect(source: Source) -> list[Reader | Lines]:
    """Without a header, commas may part two sentences or lie within one, so both readings count."""
    lines = ReadOptions(layout="aligned")
    try:
        found = detect_each([source], ReadOptions())
    except StsError:
        if ".txt" not in source.base_name.lower():
            raise
        found = detect_each([source], lines)
        if any(isinstance(each, Lines) and b"\t" in each.head for each in found):
            raise
        return found
    may_be_lines = all(
        isinstance(each, Delimited)
        and each.stream.sheet is None
        and not each.has_header
        and bytes(each.dialect.delimiter) in (b",", b";")
        for each in found
    )
    return (
        [*found, *detect_each([source], lines)] if may_be_lines and source.kind == "file" else found
    )


def _columns(found: Reader | Lines) -> Iterator[pa.Array]:
    if isinstance(found, Lines):
        log.info("%s: one sentence a line", found.stream.source.base_name)
        for records in read_records(found.stream, whole_lines(found.head), found.top):
            yield records.columns[0]
        return
    announce([found])
    common = common_schema([found], Naming.AS_GIVEN)
    for batch in common.read(found):
        yield from (side.flatten() if is_list(side.type) else side for side in common.sides(batch))
