"""An input's bytes: unpacked, and in UTF-8 unless they are in a one-byte encoding."""

import codecs
import contextlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.sources import Source, open_pipe
from stslib.corpus.xlsx import sheet_as_csv

_CHUNK = 1 << 20
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY|\x17rE)": "bz2",
    rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18": "zstd",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_FAILURES = (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException, RuntimeError)
_BINARY = (b"%PDF", b"\x89PNG", b"PK\x03\x04")
_CONTROL = bytes([*range(9), *range(14, 26), *range(28, 32)])
# Keeps undecodable input as a byte that UTF-8 never has, so that its row is marked.
codecs.register_error("stslib-mark", lambda error: ("\udcff", error.end))


def open_file(source: Source) -> Any:
    system, path = _files.filesystem(source.location)
    return system.open_input_file(path)


@contextlib.contextmanager
def reading(source: Source) -> Iterator[None]:
    """Turns a failure to read into an error that names the file."""
    try:
        yield
    except _FAILURES as error:
        raise StsError(
            f"cannot read {source.name}: {error}.\nIf it is damaged or cut short, fetch it again."
        ) from None


@dataclass
class Stream:
    """Finds the compression and the encoding on opening."""

    source: Source
    encoding: str | None = None
    sheet: str | None = None
    compression: str | None = None
    _rest_of_pipe: Any = field(default=None, repr=False)

    def open(self) -> bytes:
        """The first chunk, which is all that detection sees."""
        chunks = self._unpacked(0)
        head = next(chunks, b"")
        self.encoding = _known(self.encoding) or _encoding_of(head)
        if self.source.kind == "pipe":
            self._rest_of_pipe = chain([head], chunks)
        text = next(self._recoded(iter([head])), b"")
        if head[257:262] == b"ustar":
            raise StsError(
                f"{self.source.base_name} is a tar archive. Unpack it, and give the folder."
            )
        controls = len(text) - len(text.translate(None, _CONTROL))
        if controls > max(2, len(text) // 100) or text.startswith(_BINARY):
            raise StsError(
                f"{self.source.base_name} is not a text file, "
                "or not in an encoding that can be told.\n"
                "Give CSV, TSV or JSON, or the path of an xlsx, "
                "zip or Parquet file; or state --encoding."
            )
        return text

    @property
    def is_seekable(self) -> bool:
        is_packed = self.compression or self.source.member or self.sheet
        return self.source.kind == "file" and not is_packed and self.encoding in (None, "utf-8")

    @property
    def description(self) -> list[str]:
        return [
            part for part in (self.compression, self.encoding and self.encoding.upper()) if part
        ]

    def chunks(self, start: int = 0) -> Iterator[bytes]:
        """From this byte of the text."""
        if self.is_seekable:
            yield from self._unpacked(start)
            return
        for chunk in self._recoded(self._rest_of_pipe or self._unpacked(0)):
            if start < len(chunk):
                yield chunk[start:]
            start = max(0, start - len(chunk))

    def _unpacked(self, start: int) -> Iterator[bytes]:
        source = self.source
        with reading(source), contextlib.ExitStack() as stack:
            if source.kind == "pipe":
                file: Any = stack.enter_context(open_pipe(source))
            else:
                file = stack.enter_context(open_file(source))
                file.seek(start)
            if source.member:
                file = stack.enter_context(zipfile.ZipFile(file).open(source.member))
            if self.sheet is not None:
                yield from sheet_as_csv(file, self.sheet)
                return
            chunk = file.read(_CHUNK)
            if not start:
                self.compression = next(
                    (name for magic, name in _COMPRESSIONS.items() if re.match(magic, chunk)), None
                )
            if self.compression:
                file = pa.CompressedInputStream(
                    io.BufferedReader(_Rejoined(chunk, file)), self.compression
                )
                chunk = file.read(_CHUNK)
            while chunk:
                yield chunk
                chunk = file.read(_CHUNK)

    def _recoded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if self.encoding in (None, "utf-8"):
            yield from chunks
            return
        decoder = codecs.getincrementaldecoder(str(self.encoding))("stslib-mark")
        for chunk in chain(chunks, [b""]):
            yield decoder.decode(chunk, final=not chunk).encode(errors="surrogateescape")


def packed_bytes(source: Source) -> Iterator[bytes]:
    """What went into a compressed or zip file, even if that was compressed itself."""
    with reading(source), open_file(source) as file:
        if not source.location.endswith(".zip"):
            yield from Stream(source).chunks()
            return
        archive = zipfile.ZipFile(file)
        for member in map(archive.open, archive.namelist()):
            yield from iter(partial(member.read, _CHUNK), b"")


class _Rejoined(io.RawIOBase):
    """A file whose first bytes have been read already."""

    def __init__(self, first: bytes, rest: Any) -> None:
        self._first, self._rest = io.BytesIO(first), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._first.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _known(encoding: str | None) -> str | None:
    try:
        return encoding and codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise StsError(f"there is no encoding {encoding}. Try utf-8, utf-16 or cp1252.") from None


def _encoding_of(head: bytes) -> str | None:
    """None leaves it to each row: UTF-8 if that is valid, and otherwise Windows-1252."""
    if marked := next((name for mark, name in _MARKS.items() if head.startswith(mark)), None):
        return marked
    even, odd = head[0:4000:2].count(0), head[1:4000:2].count(0)
    if max(even, odd) > len(head[:4000]) / 6 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    if head.isascii():
        return None
    text = head.decode(errors="replace")
    invalid = text.count("\ufffd")
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return "utf-8" if head.startswith(codecs.BOM_UTF8) or valid >= invalid else None
