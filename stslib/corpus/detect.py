"""Decides what kind of input each source is."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

from stslib._errors import StsError
from stslib.corpus.detection.sentences import by_values, names_sentences, one_column
from stslib.corpus.formats import aligned
from stslib.corpus.formats.delimited.reader import Delimited
from stslib.corpus.formats.delta import delta_reader
from stslib.corpus.formats.documents import are_documents, documents_reader
from stslib.corpus.formats.joined import split_in_two
from stslib.corpus.formats.nested import with_paths
from stslib.corpus.reader import Reader, ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source, is_data, is_gold, note_skipped
from stslib.corpus.sources.sheets import sheet_names
from stslib.corpus.sources.streams import Stream, open_file, reading

# Modules of `formats`. The first whose `reader` gives one has the file. It is called with
# (source, its first four bytes, options) or with (stream, its first megabyte, options).
_BINARY_FORMATS = ("parquet", "arrow")
_TEXT_FORMATS = ("aligned", "json.reader", "tmx", "gettext", "delimited.lines", "delimited.reader")


class Lines(NamedTuple):
    """A file of one column, which may be one of two that are line-aligned."""

    stream: Stream
    head: bytes

    @property
    def sample(self) -> list[str]:
        return self.head[: 1 << 16].decode(errors="replace").splitlines()[:200]


def detect(sources: Sequence[Source], options: ReadOptions) -> list[Reader]:
    """An empty file gives no reader."""
    if sources and are_documents(sources, options):
        if not isinstance(options, TextOptions):
            raise one_column("a set of documents")
        return [documents_reader(sources, options)]
    found = [_detect_one(member, options) for source in sources for member in _members(source)]
    readers = [with_texts(each, options) for each in found if isinstance(each, Reader)]
    halves = [each for each in found if isinstance(each, Lines)]
    if len(halves) == 2 and not readers:
        sample = {f"{n}": half.sample for n, half in enumerate(halves)}
        if not options.layout and len(by_values(sample)) != 2:
            shown = [f"{half.stream.source.base_name} ({half.sample[0][:60]!r})" for half in halves]
            raise StsError(
                f"{' and '.join(shown)} do not both look like sentences.\n"
                "If they are a corpus's two sides, add --layout aligned."
            )
        return [aligned.two_files(*halves)]
    if options.layout == "aligned":
        raise StsError(
            f"--layout aligned takes two text files, not {len(halves)}. Give the two sides."
        )
    if halves:
        raise one_column(halves[0].stream.source.base_name)
    return readers


def with_texts(reader: Reader, options: ReadOptions) -> Reader:
    """The reader with a column for each text that its input keeps inside a field."""
    if reader.sentences.is_joined:
        return split_in_two(reader)
    return with_paths(reader, options.roles if isinstance(options, TextOptions) else ())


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
        files = {name for name in names if not name.endswith("/")}
        wanted = {name for name in files if is_data(name) and not is_gold(name)}
        note_skipped(files - wanted, source.name)
        yield from (replace(source, member=name) for name in sorted(wanted))


def _signature(source: Source) -> bytes:
    if source.kind != "file":
        return b""
    with reading(source), open_file(source) as file:
        return bytes((zipfile.ZipFile(file).open(source.member) if source.member else file).read(4))


def _detect_one(source: Source, options: ReadOptions) -> Reader | Lines | None:
    if source.kind == "catalog":
        raise StsError(f"{source.name} needs Spark's catalog. Score it into a table with -o.")
    if source.kind == "delta":
        return delta_reader(source, options)
    if source.kind == "xlsx":
        return _workbook(source, options)
    found = _first_reader(_BINARY_FORMATS, source, _signature(source), options)
    return found or _text(Stream(source, options.encoding), options)


def _text(stream: Stream, options: ReadOptions) -> Reader | Lines | None:
    head = stream.open()
    if options.layout == "aligned" and not isinstance(options, TextOptions):
        return Lines(stream, head)
    if not head.strip(b"\xef\xbb\xbf \t\r\n"):
        return None
    return _first_reader(_TEXT_FORMATS, stream, head, options) or Lines(stream, head)


def _first_reader(formats: Sequence[str], *given: Any) -> Reader | None:
    readers = (import_module(f"stslib.corpus.formats.{name}").reader(*given) for name in formats)
    return next(filter(None, readers), None)


def _workbook(source: Source, options: ReadOptions) -> Reader | None:
    """The named sheet, or else the first with usual column names, or the first with any pairs."""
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
    found = {}
    failures = []
    as_csv = replace(options, delimiter=",", quoting="csv")
    for sheet in [options.sheet] if options.sheet else sheets:
        try:
            reader = _text(Stream(source, "utf-8", sheet), as_csv)
        except StsError as error:
            failures.append(error)
            continue
        if isinstance(reader, Delimited):
            found[sheet] = reader
            if reader.has_header and names_sentences(reader.schema.names, options.sentences):
                found = {sheet: reader}
                break
    if not found and failures:
        raise failures[0]
    for sheet, reader in found.items():
        if len(sheets) > 1 and not options.sheet:
            listed = f"{source.base_name} has the sheets {', '.join(sheets)}"
            reader.warnings.append(f"{listed}. Reading only {sheet}; --sheet picks another.")
        return reader
    return None
