"""An input's bytes: unpacked, and in UTF-8 unless they are in a one-byte encoding."""

import codecs
import contextlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from stslib import _files
from stslib._errors import StsError
from stslib.corpus.sources.locations import Source, open_pipe
from stslib.corpus.sources.sheets import sheet_as_csv

LONGEST_ROW = 64 << 20
WINDOWS = "cp1252"
_CHUNK = 1 << 20
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY|\x17rE)": "bz2",
    rb"\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18": "zstd",
    rb"\xfd7zXZ\x00": "xz",
}
_UNSUPPORTED = {
    rb"(?s).{257}ustar(  )?\x00": "a tar archive. Unpack it, and give the folder",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it, and give the folder",
    rb"\xd0\xcf\x11\xe0": "an old or a locked Office file. Save it as xlsx or CSV",
    rb"version https://git-lfs": "a Git LFS pointer, not the data. Fetch that: git lfs pull",
    rb"%PDF-": "a PDF. Give the pairs as CSV, TSV or JSON",
    rb"SQLite format|Obj\x01": "an SQLite or Avro file. Export it as Parquet",
    rb"ARROW1": "an Arrow file in a pipe or an archive. Give its own path",
}
_SUBTITLES = re.compile(rb"(\xef\xbb\xbf)?\s*(WEBVTT|\d+\s+\d+:\d\d:\d\d[,.]\d+ +--> )")
# With few accented letters to go by, chardet often picks a rare encoding. Then it has only these.
_USUAL_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be "
    "cp1250 cp1251 cp1252 "
    "cp1253 cp1254 cp1255 cp1256 iso8859-2 cp874 mac-roman koi8-r cp932 euc-jp gb18030 big5 cp949"
).split()
_ENOUGH_ACCENTS = 100  # bytes
_FAILURES = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pa.ArrowException,
    RuntimeError,
)
_BINARY = (b"\x89PNG", b"PK\x03\x04")
_CONTROL = bytes([*range(9), *range(14, 26), *range(28, 32)])
# Keeps undecodable input as a byte that UTF-8 never has, so that its row is marked.
codecs.register_error("stslib-mark", lambda error: ("\udcff", error.end))


def open_file(source: Source) -> Any:
    system, path = _files.filesystem(source.location)
    file = system.open_input_file(path)
    if file.size() < source.size:
        raise _shrank(source)
    return file


def row_too_long(source: Source, where: str) -> StsError:
    return StsError(
        f"{source.base_name} has a row over the limit of {LONGEST_ROW >> 20} MB, at {where}.\n"
        "Check that the file has line breaks, or take that row out."
    )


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
    fallback: str | None = None  # the encoding of any row that is not valid UTF-8
    _rest_of_pipe: Any = field(default=None, repr=False)

    def open(self) -> bytes:
        """The first megabyte, and at least a row. That is all that detection sees."""
        chunks = self._unpacked(0)
        head = self._head(chunks)
        if self.source.kind == "pipe":
            self._rest_of_pipe = chain([head], chunks)
        for magic, what in _UNSUPPORTED.items():
            if re.match(magic, head):
                raise StsError(f"{self.source.base_name} is {what}.")
        self.encoding = _known(self.encoding)
        if not self.encoding:
            self.encoding, self.fallback = _encodings_of(head)
        text = next(self._recoded(iter([head])), b"")
        if _SUBTITLES.match(text):
            raise StsError(
                f"{self.source.base_name} is a subtitle file (SRT or WebVTT). "
                "Save its cues as one text a line."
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

    def description(self, head: bytes) -> list[str]:
        encoding = None if head.isascii() and self.fallback else self.encoding or self.fallback
        name = encoding and re.sub("^CP125", "Windows-125", encoding.upper())
        return [part for part in (self.compression, name) if part]

    def replayable(self) -> "Stream":
        """A stream whose start can be looked at, even if it is a pipe."""
        if self._rest_of_pipe is None:
            return self
        seen: list[bytes] = []
        rest = self._rest_of_pipe
        self._rest_of_pipe = chain(seen, self._rest_of_pipe)
        return replace(self, _rest_of_pipe=(seen.append(chunk) or chunk for chunk in rest))  # type: ignore[func-returns-value]

    def texts(self, declared: str | None = None) -> Iterator[str]:
        """Decodes JSON or XML, as UTF-8 unless declared. A bad byte becomes a lone surrogate."""
        encoding = _known(declared) if declared and not self.encoding else None
        return codecs.iterdecode(self.chunks(), encoding or "utf-8", "surrogateescape")

    def line_at(self, position: int) -> str:
        if self.source.kind == "pipe":  # what has gone by cannot be counted
            return f"byte {position:,}"
        lines = 1
        for chunk in self.chunks():
            lines += chunk.count(b"\n", 0, position)
            if (position := position - len(chunk)) <= 0:
                break
        return f"line {lines:,}"

    def chunks(self, start: int = 0) -> Iterator[bytes]:
        """The text's bytes in chunks, from this one on."""
        if self.is_seekable:
            yield from self._unpacked(start)
            return
        for chunk in self._recoded(self._rest_of_pipe or self._unpacked(0)):
            if start < len(chunk):
                yield chunk[start:]
            start = max(0, start - len(chunk))

    def _head(self, chunks: Iterator[bytes]) -> bytes:
        parts = list[bytes]()
        has_row = False
        has_begun = False
        while not has_row and (chunk := next(chunks, None)) is not None:
            if len(parts) * _CHUNK > LONGEST_ROW:
                raise row_too_long(self.source, "its start")
            parts.append(chunk)
            text = chunk if has_begun else chunk.lstrip(b"\xef\xbb\xbf \t\r\n")
            is_structured = not has_begun and text.startswith((b"[", b"{", b"<"))  # has no lines
            has_row = is_structured or b"\n" in text or b"\r" in text
            has_begun = bool(text)
        return b"".join(parts)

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
            is_plain = source.kind == "file" and not (self.compression or source.member)
            if self.compression:
                file = _decompressed(io.BufferedReader(_Rejoined(chunk, file)), self.compression)
                chunk = file.read(_CHUNK)
            while chunk:
                yield chunk
                chunk = file.read(_CHUNK)
            if is_plain and file.tell() < source.size:
                raise _shrank(source)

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
        self._first = io.BytesIO(first)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._first.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _decompressed(file: Any, compression: str) -> Any:
    return lzma.open(file) if compression == "xz" else pa.CompressedInputStream(file, compression)


def _shrank(source: Source) -> StsError:
    return StsError(
        f"{source.name} became shorter while it was being read.\n"
        "Wait until nothing is writing to it, then run this again."
    )


def _known(encoding: str | None) -> str | None:
    try:
        "a".encode(encoding or "ascii")  # unlike a look-up, this refuses base64 and the like
        return encoding and codecs.lookup(encoding).name.removesuffix("-sig")
    except LookupError:
        raise StsError(f"there is no encoding {encoding}. Try utf-8, utf-16 or cp1252.") from None


def _encodings_of(head: bytes) -> tuple[str | None, str | None]:
    """The whole text's encoding if it is Unicode's, or else that of rows that are not UTF-8."""
    import chardet

    # What a cell says of its own encoding is not true of the file.
    plain = re.sub(rb"(?i)charset|coding", b"", head)
    among = (
        None
        if len(plain.translate(None, bytes(range(128)))) >= _ENOUGH_ACCENTS
        else _USUAL_ENCODINGS
    )
    found = chardet.detect(plain, max_bytes=_CHUNK, include_encodings=among, prefer_superset=True)[
        "encoding"
    ]
    name = _known(found) or "ascii"
    if name.startswith("utf"):
        return name, None
    if _is_damaged_utf8(head):
        return "utf-8", None
    if _is_wide(name):  # a character may hold a byte like |
        return name, None
    return None, WINDOWS if name == "ascii" else name


def _is_wide(encoding: str) -> bool:
    """Whether an encoding has wide characters, or is unlike ASCII in its first half."""
    is_multibyte = hasattr(codecs.getincrementaldecoder(encoding), "codec")
    return is_multibyte or b"a,".decode(encoding, "replace") != "a,"


def _is_damaged_utf8(head: bytes) -> bool:
    """Whether text is UTF-8 but for a few bytes, which would make chardet rule it out."""
    text = head.decode(errors="replace")
    invalid = text.count("\ufffd")
    return 0 < invalid <= len(text) - len(text.encode("ascii", "ignore")) - invalid
