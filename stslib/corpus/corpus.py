"""Several inputs as one stream of rows, with one schema."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.columns import Naming, kept_names
from stslib.corpus.detect import detect
from stslib.corpus.layout import NOTES, Layout, ReadOptions
from stslib.corpus.sources import find_sources
from stslib.corpus.types import common_type, converted, storable

log = logging.getLogger(__name__)

PROVENANCE = pa.schema([("sts_source", pa.string()), *NOTES])


@dataclass(frozen=True)
class Shape:
    """The columns that all inputs are brought to."""

    columns: pa.Schema
    a: str
    b: str
    naming: Naming

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*self.columns, *PROVENANCE])

    def read(
        self, layout: Layout, start: int = 0, stop: int | None = None
    ) -> Iterator[pa.RecordBatch]:
        return (self.conform(batch, layout) for batch in layout.read(start, stop))

    def conform(self, batch: pa.RecordBatch, layout: Layout) -> pa.RecordBatch:
        places = {
            name.lower(): n for n, name in enumerate(kept_names(layout.schema.names, self.naming))
        }
        columns = [
            converted(batch.column(places[field.name.lower()]), field, layout.source.name)
            if field.name.lower() in places
            else pa.nulls(len(batch), field.type)
            for field in self.columns
        ]
        source = pa.repeat(layout.source.name, len(batch))
        return pa.record_batch(
            [*columns, source, *batch.columns[-len(NOTES) :]], schema=self.schema
        )


def shape_of(layouts: Sequence[Layout], naming: Naming, fixed: Shape | None = None) -> Shape:
    """Columns are matched by name, in any order and case. `fixed` is an existing table's."""
    fields = {field.name.lower(): field for field in fixed.columns} if fixed else {}
    sentences = fixed and [fixed.a, fixed.b]
    first = "the table" if fixed else layouts[0].source.name
    renamed: dict[str, str] = {}
    for layout in layouts:
        names = dict(zip(layout.schema.names, kept_names(layout.schema.names, naming), strict=True))
        renamed |= {old: new for old, new in names.items() if old != new}
        own = [names[layout.a], names[layout.b]]
        sentences = sentences or own
        if {name.lower() for name in own} != {name.lower() for name in sentences}:
            raise _mismatch(
                layout,
                f"its sentences are in {' and '.join(own)}, "
                f"but in {first} they are in {' and '.join(sentences)}",
            )
        for name, given in zip(names.values(), layout.schema.types, strict=True):
            kind = pa.string() if name in own else storable(given)
            if fixed and name.lower() not in fields:
                raise _mismatch(layout, f"the table has no column {name}")
            known = fields.setdefault(name.lower(), pa.field(name, kind))
            common = common_type(known.type, kind)
            if common is None or (fixed and common != known.type and kind != pa.string()):
                raise _mismatch(
                    layout, f"its column {name} holds {kind}, but {known.type} in {first}"
                )
            fields[name.lower()] = known if fixed else known.with_type(common)
    if renamed:
        log.info(
            "Renaming columns: %s", ", ".join(f"{old!r} to {new}" for old, new in renamed.items())
        )
    assert sentences
    return Shape(pa.schema(fields.values()), sentences[0], sentences[1], naming)


def open_layouts(inputs: Sequence[str], options: ReadOptions) -> list[Layout]:
    layouts = detect(find_sources(inputs), options)
    if not layouts:
        raise StsError(f"{', '.join(inputs)} is empty. Give a file of sentence pairs.")
    announce(layouts)
    return layouts


def announce(layouts: Sequence[Layout]) -> None:
    """One line for each kind of input."""
    lines = [f"{layout.description}; sentences in {layout.a} and {layout.b}" for layout in layouts]
    for line, count in Counter(lines).items():
        more = f" and {count - 1:,} more" if count > 1 else ""
        log.info("%s%s: %s", layouts[lines.index(line)].source.base_name, more, line)


def read_all(
    layouts: Iterable[Layout], shape: Shape, limit: int | None
) -> Iterator[pa.RecordBatch]:
    return limited((batch for layout in layouts for batch in shape.read(layout)), limit)


def limited(batches: Iterable[pa.RecordBatch], limit: int | None) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch[:limit]
        if limit is not None and (limit := limit - len(batch)) <= 0:
            return


def _mismatch(layout: Layout, how: str) -> StsError:
    return StsError(
        f"{layout.source.name} does not match the other rows: {how}.\n"
        "Score it into a table of its own, or give the files the same columns."
    )
