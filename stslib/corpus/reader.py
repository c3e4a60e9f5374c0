"""What every reader is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from stslib._errors import StsError
from stslib.corpus.detection.sentences import Sentences, TextColumns
from stslib.corpus.sources.locations import Source

LAYOUTS = (
    "delimited",
    "jsonl",
    "json",
    "aligned",
    "parabank",
    "ppdb",
    "stsb",
    "lines",
    "documents",
)
QUOTINGS = ("none", "minimal", "spreadsheet", "csv")
# After its own columns, a reader's batch has these.
NOTES = pa.schema(
    [
        ("sts_position", pa.int64()),
        ("sts_raw", pa.string()),
        ("sts_error", pa.string()),
        ("sts_open_quote", pa.bool_()),  # one that stays open too long. Warned of, and not stored
        ("sts_verbatim", pa.binary()),  # the record as its file has it, if the reader has a `form`
    ]
)


@dataclass(frozen=True)
class ReadOptions:
    """Each one that is set overrides what would be detected."""

    a: str | None = None
    b: str | list[str] | None = None  # a list for several references
    layout: str | None = None
    delimiter: str | None = None
    quoting: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    encoding: str | None = None
    sheet: str | None = None
    limit: int | None = None
    verbatim: bool | None = None  # for jobs that write rows again. Not the user's to set

    def __post_init__(self) -> None:
        for value, choices in ((self.layout, LAYOUTS), (self.quoting, QUOTINGS)):
            if value and value not in choices:
                raise StsError(
                    f"there is no such choice as {value}. Choose from: {', '.join(choices)}."
                )
        for name, count in (("limit", self.limit), ("skip_rows", self.skip_rows)):
            if count is not None and not (isinstance(count, Integral) and int(count) >= 0):
                raise StsError(f"{name} is {count!r}. Give a whole number that is not negative.")
        if bool(self.a) != bool(self.b):
            raise StsError("only one of the sentence columns is named. Give both --a and --b.")

    @property
    def sentences(self) -> list[str]:
        """The columns that `a` and `b` name."""
        others = [self.b] if isinstance(self.b, str) else self.b or []
        return [self.a, *others] if self.a else []


@dataclass(frozen=True)
class TextOptions(ReadOptions):
    """How to read rows of texts that are not pairs."""

    text: tuple[str, ...] = ()
    takes_any: bool = False  # every column of sentences, besides or in place of `text`
    roles: tuple[str, ...] = ()  # of a chat's turns
    takes_content: bool = False  # every text of a row, in place of `text`
    takes_fields: bool = False  # the columns of `text` may hold numbers or dates too
    against: ReadOptions = ReadOptions()  # for a corpus that the rows are compared with

    @property
    def sentences(self) -> list[str]:
        return TextColumns(self.text, self.takes_any, self.roles, self.takes_content)


def read_options(given: dict[str, Any]) -> ReadOptions:
    """Makes options from keyword arguments or flags. A column may be given by its number."""
    known = [option.name for option in fields(ReadOptions) if option.name != "verbatim"]
    if unknown := sorted(set(given) - set(known)):
        raise StsError(f"there is no option {unknown[0]}. Choose from: {', '.join(known)}.")
    a, b = given.get("a"), given.get("b")
    others = [str(name) for name in (b if isinstance(b, list | tuple) else [b]) if name is not None]
    b = others if len(others) > 1 else next(iter(others), None)
    columns: dict[str, Any] = {"a": None if a is None else str(a), "b": b}
    return ReadOptions(**given | columns)


class Form(NamedTuple):
    """How a file holds its records, so that they can be written again as they were."""

    endings: frozenset[str]  # the formats of output that take them
    delimiter: str = ""
    encoding: str = "utf-8"
    is_recoded: bool = False  # from that to UTF-8
    has_header: bool = False
    schema: pa.Schema | None = None
    line_end: bytes = b"\n"  # these two may differ between files of one form
    preamble: bytes = b""


@dataclass
class Reader:
    """An input whose format, columns and sentences have been detected."""

    source: Source
    description: str
    schema: pa.Schema
    sentences: Sentences
    warnings: list[str] = field(default_factory=list, kw_only=True)
    form: Form | None = field(default=None, kw_only=True)
    row_group: int = field(default=0, kw_only=True)  # rows that are decoded from their first on

    counts_rows = False  # whether `extent` is in rows, not bytes

    @property
    def extent(self) -> int | None:
        """The bytes or rows that `read` can take any range of. None if it must start at the top."""
        return None

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError

    def place(self, position: int) -> str:
        """A row's position, as a person would look for it."""
        return f"row {position:,}"

    def batch(
        self, columns: Sequence[Any], positions: Any, *notes: pa.Array, verbatim: Any = None
    ) -> pa.RecordBatch:
        """`notes` are as many of NOTES, after the position, as this kind of input has."""
        nulls = [pa.nulls(len(positions), kind) for kind in NOTES.types[1 + len(notes) :]]
        every = [*columns, pa.array(positions, pa.int64()), *notes, *nulls]
        every[-1] = every[-1] if verbatim is None else verbatim
        return pa.record_batch(every, schema=pa.schema([*self.schema, *NOTES]))


@dataclass
class Wrapper(Reader):
    """Another reader's rows, with columns that are made from them."""

    whole: Reader

    def __post_init__(self) -> None:
        self.counts_rows, self.warnings = self.whole.counts_rows, self.whole.warnings
        self.form, self.row_group = self.whole.form, self.whole.row_group

    @property
    def extent(self) -> int | None:
        return self.whole.extent

    def place(self, position: int) -> str:
        return self.whole.place(position)

    def read(self, start: int = 0, stop: int | None = None) -> Iterator[pa.RecordBatch]:
        return map(self.changed, self.whole.read(start, stop))

    def changed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        raise NotImplementedError

    def around(self, whole: Reader) -> "Wrapper":
        return replace(self, source=whole.source, whole=whole)

    def extended(
        self, batch: pa.RecordBatch, added: Sequence[pa.Array], errors: Any = None
    ) -> pa.RecordBatch:
        *own, positions, raw, failures, is_open, verbatim = batch.columns
        failures = failures if errors is None else pc.coalesce(failures, errors)
        return self.batch([*own, *added], positions, raw, failures, is_open, verbatim)
