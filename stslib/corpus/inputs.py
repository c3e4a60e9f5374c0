"""Several inputs as one stream of rows, with one schema."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib._warnings import warn
from stslib.corpus.detect import detect, with_texts
from stslib.corpus.detection.columns import Naming, kept_names
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.reader import NOTES, Form, Reader, ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source, find_sources
from stslib.corpus.sources.splitter import LONGEST_SPAN
from stslib.corpus.types import TEXTS, common_type, converted, is_list, storable, widens

log = logging.getLogger(__name__)

PROVENANCE = pa.schema([("sts_source", pa.string()), *NOTES])


@dataclass(frozen=True)
class CommonSchema:
    """The columns that all inputs are brought to."""

    columns: pa.Schema
    sentences: Sentences
    naming: Naming

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*self.columns, *PROVENANCE])

    @property
    def has_references(self) -> bool:
        return bool(self.sentences.more) or is_list(self.columns.field(self.sentences.b).type)

    def sides(self, rows: pa.RecordBatch) -> tuple[pa.Array, pa.Array]:
        """The first sentences, and the second ones or the lists of references."""
        a, *others = (rows[name] for name in self.sentences.names)
        if len(others) == 1:
            return a, others[0]
        others = [texts.cast(pa.string()) for texts in others]
        by_row = np.arange(len(others) * len(a)).reshape(len(others), -1).T.ravel()
        offsets = np.arange(len(a) + 1, dtype=np.int32) * len(others)
        return a, pa.ListArray.from_arrays(offsets, pa.concat_arrays(others).take(by_row))

    def read(
        self, reader: Reader, start: int = 0, stop: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        batches = reader.read(start, stop)
        is_conformed = reader.source.kind == "sorted"
        return batches if is_conformed else (self.conform(batch, reader) for batch in batches)

    def conform(self, batch: pa.RecordBatch, reader: Reader) -> pa.RecordBatch:
        places = {
            name.lower(): n for n, name in enumerate(kept_names(reader.schema.names, self.naming))
        }
        columns = [
            converted(batch.column(places[field.name.lower()]), field, reader.source.name)
            if field.name.lower() in places
            else pa.nulls(len(batch), field.type)
            for field in self.columns
        ]
        source = pa.repeat(reader.source.name, len(batch))
        positions, *notes = batch.columns[-len(NOTES) :]
        if reader.source.kind == "table":  # its rows have no order
            positions = pa.nulls(len(batch), pa.int64())
        return pa.record_batch([*columns, source, positions, *notes], schema=self.schema)


def common_schema(
    readers: Sequence[Reader],
    naming: Naming,
    fixed: CommonSchema | None = None,
    keeps_types: bool = False,
    says_renamed: bool = True,
) -> CommonSchema:
    """Columns are matched by name, in any order and case. `fixed` is an existing table's.

    They get types that Delta has, unless `keeps_types` and all the inputs agree.
    """
    fields = {field.name.lower(): field for field in fixed.columns} if fixed else {}
    keeps_types = keeps_types and all(each.schema == readers[0].schema for each in readers)
    sentences = fixed.sentences if fixed else None
    first = "the table" if fixed else readers[0].source.name
    renamed: dict[str, str] = {}
    for reader in readers:
        names = dict(zip(reader.schema.names, kept_names(reader.schema.names, naming), strict=True))
        renamed |= {old: new for old, new in names.items() if old != new}
        own = reader.sentences.renamed(names)
        sentences = sentences or own
        if {name.lower() for name in own.names} != {name.lower() for name in sentences.names}:
            raise _mismatch(
                reader,
                f"its sentences are in {' and '.join(own.names) or 'every field'}, "
                f"but in {first} they are in {' and '.join(sentences.names) or 'every field'}",
            )
        for name, given in zip(names.values(), reader.schema, strict=True):
            text = TEXTS if is_list(given.type) else pa.string()
            kind = (
                given.type if keeps_types else text if name in own.names else storable(given.type)
            )
            is_table = reader.source.kind in ("delta", "catalog")  # whose new columns are meant
            if fixed and name.lower() not in fields and not is_table:
                raise _mismatch(reader, f"the table has no column {name}")
            known = fields.setdefault(name.lower(), pa.field(name, kind, True, given.metadata))
            if fixed and is_table and widens(known.type, kind):
                known = known.with_type(kind)
            is_narrower = fixed and widens(kind, known.type)
            common = known.type if is_narrower else common_type(known.type, kind)
            if common is None or (fixed and common != known.type and kind != pa.string()):
                raise _mismatch(
                    reader, f"its column {name} holds {kind}, but {known.type} in {first}"
                )
            fields[name.lower()] = known if fixed else known.with_type(common)
    if renamed and says_renamed:
        log.info(
            "Renaming columns: %s", ", ".join(f"{old!r} to {new}" for old, new in renamed.items())
        )
    assert sentences
    return CommonSchema(pa.schema(fields.values()), sentences, naming)


def open_readers(
    sources: Sequence[Source],
    options: ReadOptions,
    open_catalog: Callable[[Source, ReadOptions], Reader] | None = None,
) -> list[Reader]:
    """Every command's inputs come through here. Without an engine, there is no catalog."""
    tables = [source for source in sources if source.kind == "catalog" and open_catalog]
    readers = detect([source for source in sources if source not in tables], options)
    readers += [with_texts(open_catalog(t, options), options) for t in tables if open_catalog]
    announce(readers)
    return readers


def open_here(inputs: Sequence[str], options: ReadOptions) -> list[Reader]:
    """Opens inputs that are to be read in this process."""
    is_texts = isinstance(options, TextOptions)
    if readers := open_readers(find_sources(inputs, takes_documents=is_texts), options):
        return readers
    raise is_empty(inputs)


def is_empty(inputs: Sequence[str]) -> StsError:
    return StsError(f"{', '.join(inputs)} is empty. Give a file of sentence pairs.")


def common_form(readers: Sequence[Reader]) -> Form | None:
    """The inputs' form, if the records of them all can stand in one file as they are."""
    first = readers[0] if readers else None
    if first and first.form:
        shapes = [(each.form and each.form[:-2], each.schema.names) for each in readers]
        is_json = all(each.form and each.form.endings == {"json", "jsonl"} for each in readers)
        return first.form if is_json or shapes.count(shapes[0]) == len(shapes) else None
    return None


def announce(readers: Sequence[Reader]) -> None:
    """Logs one line for each kind of input, and its warnings."""
    lines = [
        f"{reader.description}; sentences in {' and '.join(reader.sentences.names)}"
        for reader in readers
    ]
    for line, count in Counter(lines).items():
        more = f" and {count - 1:,} more" if count > 1 else ""
        log.info("%s%s: %s", readers[lines.index(line)].source.base_name, more, line)
    for warning in (warning for reader in readers for warning in reader.warnings):
        warn(warning)


def read_all(
    readers: Iterable[Reader], common: CommonSchema, limit: int | None
) -> Iterator[pa.RecordBatch]:
    """Reads the inputs in order, in this process."""

    def batches(reader: Reader) -> Iterator[pa.RecordBatch]:
        has_warned = False
        for batch in common.read(reader):
            if not has_warned and (found := open_quotes(batch)):
                log.warning(open_quote_warning(reader, found[reader.source.name]))
                has_warned = True
            yield batch

    return limited((batch for reader in readers for batch in batches(reader)), limit)


def open_quotes(rows: pa.RecordBatch) -> dict[str, int]:
    """The first position in each input at which a quote stays open too long."""
    if not rows["sts_open_quote"].true_count:
        return {}
    marked = rows.filter(rows["sts_open_quote"]).select(["sts_source", "sts_position"])
    return {row["sts_source"]: row["sts_position"] for row in reversed(marked.to_pylist())}


def open_quote_warning(reader: Reader, position: int) -> str:
    return (
        f"{reader.place(position)} of {reader.source.base_name} opens a quote that is not closed "
        f"within {LONGEST_SPAN >> 20} MB, so the lines after it are read as rows. "
        "If they are one field, save the file as JSON Lines or Parquet."
    )


def limited(batches: Iterable[pa.RecordBatch], limit: int | None) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch[:limit]
        if limit is not None and (limit := limit - len(batch)) <= 0:
            return


def _mismatch(reader: Reader, how: str) -> StsError:
    return StsError(
        f"{reader.source.name} does not match the other rows: {how}.\n"
        "Give it a table of its own, or give the files the same columns."
    )
