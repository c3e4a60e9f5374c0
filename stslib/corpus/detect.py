"""Decides what kind of input each source is."""

import logging
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from stslib._errors import StsError
from stslib.corpus import aligned
from stslib.corpus.columns import one_column
from stslib.corpus.delimited import delimited_layout
from stslib.corpus.json_rows import json_layout
from stslib.corpus.layout import Layout, ReadOptions
from stslib.corpus.sniff import sniff
from stslib.corpus.sources import Source, is_data
from stslib.corpus.streams import Stream, open_file, reading
from stslib.corpus.tables import delta_layout, parquet_layout
from stslib.corpus.xlsx import sheet_names

log = logging.getLogger(__name__)


class _Lines(NamedTuple):
    """A file of one column, which may be one of two that are line-aligned."""

    stream: Stream
    head: bytes


def detect(sources: Sequence[Source], options: ReadOptions) -> list[Layout]:
    """An empty file gives no layout."""
    found = [_detect_one(member, options) for source in sources for member in _members(source)]
    layouts = [each for each in found if isinstance(each, Layout)]
    halves = [each for each in found if isinstance(each, _Lines)]
    if len(halves) == 2 and not layouts:
        return [aligned.two_files(*halves)]
    if options.layout == "aligned":
        raise StsError(
            f"--layout aligned takes two text files, not {len(halves)}. Give the two sides."
        )
    if halves:
        raise one_column(halves[0].stream.source.base_name)
    return layouts


def _members(source: Source) -> Iterator[Source]:
    """The files in a zip file, or else the source itself."""
    if _signature(source) != b"PK\x03\x04":
        yield source
        return
    with reading(source), open_file(source) as file:
        names = zipfile.ZipFile(file).namelist()
    if "xl/workbook.xml" in names:
        yield replace(source, kind="xlsx")
    elif {"[Content_Types].xml", "mimetype"} & set(names):
        raise StsError(
            f"{source.base_name} is a kind of document that stslib cannot read. "
            "Save it as xlsx or CSV."
        )
    else:
        for name in sorted(name for name in names if not name.endswith("/")):
            if is_data(name):
                yield replace(source, member=name)
            else:
                log.debug("Skipping %s in %s", name, source.name)


def _signature(source: Source) -> bytes:
    if source.kind != "file":
        return b""
    with reading(source), open_file(source) as file:
        return bytes((zipfile.ZipFile(file).open(source.member) if source.member else file).read(4))


def _detect_one(source: Source, options: ReadOptions) -> Layout | _Lines | None:
    if source.kind == "catalog":
        raise StsError(f"{source.name} needs Spark's catalog. Score it into a table with -o.")
    if source.kind == "delta":
        return delta_layout(source, options)
    if source.kind == "xlsx":
        return _workbook(source, options)
    if _signature(source) == b"PAR1":
        return parquet_layout(source, options)
    return _text(Stream(source, options.encoding), options)


def _text(stream: Stream, options: ReadOptions) -> Layout | _Lines | None:
    head = stream.open()
    if options.layout == "aligned":
        return _Lines(stream, head)
    if not head.strip(b"\xef\xbb\xbf \t\r\n"):
        return None
    layout: Layout | None = None if options.layout else aligned.semeval(stream, head, options)
    if options.layout in (None, "json", "jsonl") and not options.delimiter:
        layout = layout or json_layout(stream, head, options)
    if layout:
        return layout
    sniffed = sniff(head, options, stream.source.base_name)
    if not sniffed.delimiter:
        return _Lines(stream, head)
    return delimited_layout(stream, head, sniffed, options)


def _workbook(source: Source, options: ReadOptions) -> Layout | None:
    """The named sheet, or else the first that holds pairs."""
    if options.layout == "aligned":
        raise StsError(
            f"--layout aligned takes text files, and {source.base_name} is a workbook. "
            "Put both sentences in one sheet."
        )
    with reading(source), open_file(source) as file:
        sheets = sheet_names(file)
    if options.sheet and options.sheet not in sheets:
        raise StsError(
            f"{source.base_name} has no sheet {options.sheet}. Choose from: {', '.join(sheets)}."
        )
    failures, as_csv = [], replace(options, delimiter=",", quoting="csv")
    for sheet in [options.sheet] if options.sheet else sheets:
        try:
            layout = _text(Stream(source, "utf-8", sheet), as_csv)
        except StsError as error:
            failures.append(error)
            continue
        if isinstance(layout, Layout):
            if len(sheets) > 1 and not options.sheet:
                listed = f"{source.base_name} has the sheets {', '.join(sheets)}"
                log.warning("%s. Reading only %s; --sheet picks another.", listed, sheet)
            return layout
    if failures:
        raise failures[0]
    return None
