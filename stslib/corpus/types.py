"""Brings Arrow's types to those that Spark and Delta have, without losing a value."""

import json
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
from pyarrow import types

from stslib._errors import StsError
from stslib.corpus.errors import DEEPEST

TEXTS = pa.list_(pa.string())  # several references
# Marks of a field. The first holds JSON as text, and the second was made from other columns.
JSON, DERIVED = {b"stslib": b"json"}, {b"stslib": b"derived"}
_WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
    pa.float16(): pa.float32(),
    pa.date64(): pa.date32(),
    pa.large_binary(): pa.binary(),
    pa.binary_view(): pa.binary(),
}


def is_list(kind: pa.DataType) -> bool:
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def storable(kind: pa.DataType, zone: str | None = None) -> pa.DataType:
    """A time without a zone gets this one, if any. A duration becomes its count of units."""
    if types.is_dictionary(kind):
        return storable(kind.value_type, zone)
    if isinstance(kind, pa.BaseExtensionType):
        return storable(kind.storage_type, zone)
    if types.is_map(kind):
        return pa.map_(storable(kind.key_type, zone), storable(kind.item_type, zone))
    if types.is_struct(kind):
        return pa.struct((field.name, storable(field.type, zone)) for field in kind)
    if types.is_nested(kind):
        return pa.list_(storable(kind.value_type, zone))
    if types.is_timestamp(kind):
        return pa.timestamp("us", "UTC" if kind.tz else zone)
    if types.is_duration(kind):
        return pa.int64()
    if types.is_decimal(kind):
        return pa.decimal128(kind.precision, kind.scale) if kind.precision <= 38 else pa.string()
    if types.is_fixed_size_binary(kind):
        return pa.binary()
    is_text = kind in (pa.large_string(), pa.string_view(), pa.null()) or types.is_time(kind)
    return pa.string() if is_text else _WIDER.get(kind, kind)


def storable_schema(schema: Iterable[pa.Field]) -> pa.Schema:
    return pa.schema(pa.field(f.name, storable(f.type), True, _mark(f)) for f in schema)


def common_type(one: pa.DataType, other: pa.DataType) -> pa.DataType | None:
    if one == other:
        return one
    if (zoned := storable(one, "UTC")) == storable(other, "UTC"):
        return zoned
    if types.is_nested(one) or types.is_nested(other):
        return None
    if all(types.is_integer(kind) or types.is_floating(kind) for kind in (one, other)):
        return pa.int64() if types.is_integer(one) and types.is_integer(other) else pa.float64()
    return pa.string()


def widens(old: pa.DataType, new: pa.DataType) -> bool:
    """Whether Delta lets a column go from the one to the other, as when a struct gains a field."""
    if types.is_struct(old) and types.is_struct(new):
        fields = {field.name: field.type for field in new}
        return all(f.name in fields and widens(f.type, fields[f.name]) for f in old)
    if types.is_nested(old) and old.id == new.id:
        return widens(old.field(0).type, new.field(0).type)
    if types.is_decimal(old) and types.is_decimal(new):
        return bool(0 <= new.scale - old.scale <= new.precision - old.precision)
    if types.is_integer(old) and types.is_integer(new):
        return bool(old.bit_width <= new.bit_width)
    is_number = types.is_integer(old) or types.is_floating(old)
    return bool(
        old == new
        or (is_number and new == pa.float64() and old.bit_width <= 32)
        or (types.is_integer(old) and types.is_decimal(new))
        or (types.is_date(old) and new == pa.timestamp("us"))
    )


def converted(values: pa.Array, field: pa.Field, source: str) -> pa.Array:
    try:
        # Spark's times end at microseconds.
        return values.cast(field.type, safe=not types.is_timestamp(values.type))
    except pa.ArrowException as error:
        raise StsError(
            f"the column {field.name} of {source} cannot be stored as {field.type}: {error}.\n"
            "Convert that column, or score the file into a table of its own."
        ) from None


def conformed(rows: pa.RecordBatch, schema: pa.Schema, source: str) -> pa.RecordBatch:
    return pa.record_batch([converted(rows[f.name], f, source) for f in schema], schema=schema)


def is_text(kind: pa.DataType) -> bool:
    """Whether a type is text, or a list of text."""
    kind = kind.value_type if types.is_dictionary(kind) or is_list(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null(), pa.binary())


def has_text(kind: pa.DataType) -> bool:
    return is_text(kind) or any(has_text(kind.field(n).type) for n in range(kind.num_fields))


def values_of(column: pa.Array, field: pa.Field) -> list[Any]:
    """A column's values, with objects and lists parsed even where it holds them as text."""
    cells = column.to_pylist(maps_as_pydicts="lossy")
    return list(map(parsed, cells)) if field.metadata == JSON else list(cells)


def parsed(text: Any) -> Any:
    """The value that a text spells in JSON, or else the text."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, TypeError, RecursionError):
        return text
    return text if is_too_deep(value, str(text)) else value


def is_too_deep(value: Any, text: str) -> bool:
    """Whether a value, which was read from this JSON, is past the limit of nesting."""
    level = [value] if text.count("[") + text.count("{") > DEEPEST else []
    for _ in range(DEEPEST if level else 0):
        nested = (each for each in level if isinstance(each, dict | list))
        level = [v for each in nested for v in (each.values() if isinstance(each, dict) else each)]
    return any(isinstance(each, dict | list) for each in level)


def _mark(field: pa.Field) -> Any:
    return field.metadata if field.metadata in (JSON, DERIVED) else None
