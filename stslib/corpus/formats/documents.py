"""Text and Markdown files, each of which is one row."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.errors import BAD_BYTES
from stslib.corpus.reader import Reader, ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source, file_source
from stslib.corpus.sources.streams import LONGEST_ROW, Stream, row_too_long

log = logging.getLogger(__name__)

SCHEMA = pa.schema([("path", pa.string()), ("text", pa.string())])
_SAMPLED = 20  # files
_PARAGRAPHS = re.compile(rb"\S[ \r]*\n[ \r]*\n\s*\S|[a-z,][ \r]*\n[a-z][^\n]*[a-z][.!?] [A-Z]")


@dataclass
class Documents(Reader):
    files: list[Source]
    encoding: str | None

    counts_rows = True

    @property
    def extent(self) -> int:
        return len(self.files)

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        for number, file in enumerate(self.files[start:stop], start):
            text = _text_of(file, self.encoding)
            error = BAD_BYTES if text is None else None
            cells = (pa.array([cell], pa.string()) for cell in (file.name, text, None, error))
            path, texts, *notes = cells
            yield self.batch([path, texts], [number], *notes)


def read_document(name: str) -> str:
    if not _files.is_file(name):
        raise StsError(f"{name} is not a file. Check its path.")
    if (text := _text_of(file_source(_files.absolute(name)), None)) is None:
        raise StsError(f"{name} has {BAD_BYTES}. Save it as UTF-8.")
    return text


def _text_of(file: Source, encoding: str | None) -> str | None:
    if file.size > LONGEST_ROW:
        raise row_too_long(file, "its start")
    (stream := Stream(file, encoding)).open()
    try:
        return b"".join(stream.chunks()).decode(stream.fallback or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError:
        return None


def are_documents(sources: Sequence[Source], options: ReadOptions) -> bool:
    """Several .txt files may as well have a text on each line, so their paragraphs decide."""
    if options.layout or not isinstance(options, TextOptions):
        return options.layout == "documents"
    endings = [source.location.lower().rpartition(".")[2] for source in sources]
    if len(sources) < 2 or not set(endings) <= {"txt", "md"} or options.delimiter:
        return False
    heads = [Stream(source, options.encoding).open() for source in sources[:_SAMPLED]]
    if "md" in endings or 2 * sum(bool(_PARAGRAPHS.search(head)) for head in heads) >= len(heads):
        return True
    if not any(b"\t" in head for head in heads):
        log.info("Reading a text from each line. If each file is one, add --layout documents.")
    return False


def documents_reader(sources: Sequence[Source], options: ReadOptions) -> Documents:
    size, modified = sum(s.size for s in sources), sum(s.modified for s in sources)
    folder = sources[0].location.rpartition("/")[0]
    whole = replace(sources[0], alias=folder, size=size, modified=modified)
    texts = Sentences("text", "", is_pair=False)
    description = f"{len(sources):,} documents"
    return Documents(whole, description, SCHEMA, texts, list(sources), options.encoding)
