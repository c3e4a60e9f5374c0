"""All that a row says, in any of its fields, as one text."""

import ast
import contextlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stslib.corpus.detection.paths import all_text
from stslib.corpus.types import JSON, has_text, parsed, values_of
from stslib.text.pairs import as_texts
from stslib.text.patterns import has

_BETWEEN = pa.scalar("\n\n", pa.large_string())


def row_texts(rows: pa.RecordBatch | pa.Table, fields: Iterable[pa.Field]) -> pa.Array:
    texts = [pa.repeat(pa.scalar("", pa.large_string()), len(rows))]
    for field in (each for each in fields if has_text(each.type) and each.type != pa.binary()):
        if pa.types.is_nested(field.type) or field.metadata == JSON:
            texts.append(as_texts(list(map(all_text, values_of(rows[field.name], field)))))
        else:
            texts.append(with_unescaped(as_texts(rows[field.name])))
    filled = (pc.if_else(pc.equal(each, ""), None, each) for each in texts[1:])
    return pc.binary_join_element_wise(texts[0], *filled, _BETWEEN, null_handling="skip")


def with_unescaped(cells: pa.Array) -> pa.Array:
    """A chat that was saved as text has escapes for its line breaks and accents."""
    is_nested = has(cells, r"\\", has(cells, r"""^\s*[\[{][\s\[{]*["']"""))
    if not np.any(is_nested):
        return cells
    both = [f"{_strings_in(cell)}\n\n{cell}" for cell in cells.filter(is_nested).to_pylist()]
    return pc.replace_with_mask(cells, is_nested, as_texts(both))


def _strings_in(cell: str) -> str:
    if (value := parsed(cell)) is cell:
        with contextlib.suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(cell)  # as pandas writes them
    return "" if value is cell else all_text(value)
