"""A benchmark's items: the texts of its rows that a leak would repeat."""

import logging
import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.columns import plain
from stslib.corpus.detection.paths import all_text

log = logging.getLogger(__name__)

ITEMS = pa.schema([("text", pa.large_string()), ("source", pa.string()), ("row", pa.int64())])
MOST_ITEMS, MOST_BYTES = 500_000, 200_000_000
_ASKING = "question prompt problem query instruction input inputs goal stem".split()
_LONG_FIELD = 20  # words. Beside a question, a shorter field is an answer, which any text may have
# An item that has no other words asks nothing by itself.
_STOCK = set(
    "a above accurate all among an and answer answers apply applies are assertion assertions "
    "be below best both choice choices choose complete correct correctly describe describes "
    "do does example except explain false following for from given hold holds identify in "
    "incorrect is it least likely listed most must neither no none not of one option options or "
    "pick please question right select sentence statement statements that the these this those to "
    "true valid what which why wrong yes".split()
)


def items_of(
    columns: Mapping[str, Sequence[Any]], fields: Sequence[str], source: str, are_named: bool = True
) -> pa.Table:
    """Each of these fields' texts. A stock phrase counts only with the rest of its row.

    Fields that the user has not named are only those that were detected.
    """
    found, stock = [], 0
    if not are_named:
        fields = _likely_fields(columns := _flattened(columns), fields)
    for field in fields:
        for row, cell in enumerate(columns[field]):
            for text in map(all_text, cell if _is_texts(cell) else [cell]):
                if text.strip() and is_stock(text):
                    rest = (all_text(columns[name][row]) for name in columns if name != field)
                    text = "\n".join([text, *(each for each in rest if _words(each) > 2)])
                    stock += is_stock(text)
                found += [] if is_stock(text) else [(text.strip(), source, row)]
    left_out = f", leaving out {stock:,} stock phrases" * bool(stock)
    name = source.rpartition("/")[2]
    log.info("%s: %s items in %s%s", name, f"{len(found):,}", " and ".join(fields), left_out)
    return pa.Table.from_pylist([dict(zip(ITEMS.names, f, strict=True)) for f in found], ITEMS)


def _flattened(columns: Mapping[str, Sequence[Any]], depth: int = 3) -> dict[str, Sequence[Any]]:
    """With a column for each key of an object, under its path."""
    flat: dict[str, Sequence[Any]] = {}
    for name, cells in columns.items():
        if depth and any(cells) and all(isinstance(cell, dict | None) for cell in cells):
            keys = dict.fromkeys(key for cell in cells[:1000] for key in cell or ())
            inner = {f"{name}.{key}": [(cell or {}).get(key) for cell in cells] for key in keys}
            flat |= _flattened(inner, depth - 1)
        else:
            flat[name] = cells
    return flat


def _likely_fields(columns: Mapping[str, Sequence[Any]], detected: Sequence[str]) -> list[str]:
    """The question, if the rows have one, and any long field; or else all that were detected."""
    sizes = {n: median([_words(all_text(c)) for c in columns[n][:1000]] or [0]) for n in columns}
    asking = [name for name in columns if plain(name.split(".")[-1]) in _ASKING and sizes[name] > 1]
    detected = [n for n in columns if any(n == d or n.startswith(f"{d}.") for d in detected)]
    long = [n for n in detected if sizes[n] >= _LONG_FIELD and not _is_texts(columns[n][0])]
    if not asking and len(detected) > 2:  # such as a question and its choices, without a header
        longest = max(sizes[name] for name in detected)
        asking = [detected[0], *(name for name in detected if 2 * sizes[name] >= longest)]
    return list(dict.fromkeys([*asking, *long] if asking else detected))


def checked(tables: Sequence[pa.Table]) -> pa.Table:
    items = pa.concat_tables([ITEMS.empty_table(), *tables])
    if not len(items):
        raise StsError("the benchmark has no items. Check it, or name its questions with --item.")
    check_size(len(items), items["text"].nbytes)
    return items.combine_chunks()


def check_size(count: int, size: int) -> None:
    if count > MOST_ITEMS or size > MOST_BYTES:
        raise StsError(
            f"the benchmarks pass the limit of {MOST_ITEMS:,} items or {MOST_BYTES // 10**6} MB.\n"
            "Check a few at a time. To compare two large corpora, use `sts dedupe --against`."
        )


def is_stock(text: str) -> bool:
    return _STOCK.issuperset(re.findall(r"\w+|[^\w\s.,:;!?'\"()…-]", text.lower()))


def _words(text: str) -> int:
    return len(re.findall(r"[\u2e80-\u9fff]|[^\s\u2e80-\u9fff]+", text))


def _is_texts(cell: Any) -> bool:
    return isinstance(cell, list) and all(isinstance(each, str | None) for each in cell)
