"""A benchmark's items: the texts of its rows that a leak would repeat."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib.corpus.detection.paths import all_text, is_chat, text_at
from stslib.corpus.detection.sentences import cells_at

log = logging.getLogger(__name__)

Columns = Mapping[str, Sequence[Any]]

ITEMS = pa.schema([("text", pa.large_string()), ("source", pa.string()), ("row", pa.int64())])
MOST_ITEMS = 500_000
MOST_BYTES = 200_000_000
LONG = 20  # words. Beside a question, a shorter text is an answer, which any row may have
_SHORTEST_DESCRIPTION = 5  # words
# An item that has no other words, and is no puzzle made of them, asks nothing by itself.
_STOCK = set(
    "a above accurate all among an and answer answers apply applies are assertion assertions "
    "be below best both choice choices choose complete correct correctly describe describes "
    "do does example except explain false following for from given hold holds identify in "
    "incorrect is it least likely listed most must neither no none not of one option options or "
    "pick please question right select sentence statement statements that the these this those to "
    "true valid what which why wrong yes".split()
)
_LONGEST_STOCK = 15  # words
_DOCUMENTATION = re.compile(r'"""(.*?)"""|' + r"'''(.*?)'''|/\*+(.*?)\*/", re.DOTALL)
_EXAMPLES = re.compile(
    r"(?im)>>>|\b(for )?examples?( \d)?\s*(:|$)|\bfor example\b"
    r"|^\W*(assert )?\w+\(.*\)\s*(=|-|➞|#|$|should|returns)"
)


def items_of(
    columns: Columns, asking: Sequence[str], others: Sequence[str], source: str
) -> pa.Table:
    """Every text of the fields that ask, and the long texts of the others.

    A stock phrase counts only with the rest of its row.
    """
    name = source.rpartition("/")[2]
    found: list[tuple[str, str, int]] = []
    stock = 0
    for field in asking:
        before = len(found)
        for row, text in _texts(columns, field):
            if is_stock(text):
                rest = (all_text(columns[n][row]) for n in columns if n != field)
                text = "\n".join([text, *(each for each in rest if word_count(each) > 2)])
            if is_stock(text):
                stock += 1
            else:
                found += [(each, source, row) for each in (text, *_descriptions(text))]
        if len(found) == before and not _is_optional(field, asking):
            raise no_items(name, f" in {field}")
    for field in others:
        found += [(text, source, row) for row, text in _texts(columns, field) if _is_own(text)]
    left_out = f", leaving out {stock:,} stock phrases" * bool(stock)
    fields = " and ".join([*asking, *others])
    log.info("%s: %s items in %s%s", name, f"{len(found):,}", fields, left_out)
    return pa.Table.from_pylist([dict(zip(ITEMS.names, f, strict=True)) for f in found], ITEMS)


def no_items(benchmark: str, where: str = "") -> StsError:
    return StsError(
        f"{benchmark} has no items{where}, so no leak of it could be found.\n"
        "Check it, or name its questions with --item."
    )


def checked(tables: Sequence[pa.Table]) -> pa.Table:
    items = pa.concat_tables([ITEMS.empty_table(), *tables])
    if not len(items):
        raise no_items("the benchmark")
    check_size(len(items), items["text"].nbytes)
    return items.combine_chunks()


def check_size(count: int, size: int) -> None:
    if count > MOST_ITEMS or size > MOST_BYTES:
        raise StsError(
            f"the benchmarks pass the limit of {MOST_ITEMS:,} items or {MOST_BYTES // 10**6} MB.\n"
            "Check a few at a time. To compare two large corpora, use `sts dedupe --against`."
        )


def is_stock(text: str) -> bool:
    """Such as "Which of the following is true?". A puzzle has brackets, or repeats its words."""
    words = Counter(re.findall(r"\w+|[^\w\s.,:;!?'\"…-]", text[:999].lower().replace("(s)", "")))
    repeats = [
        word for word, count in words.items() if count > 1 and word not in ("the", "of", "is")
    ]
    return _STOCK.issuperset(words) and words.total() <= _LONGEST_STOCK and not repeats


def word_count(text: str) -> int:
    """Each Chinese or Japanese character is a word."""
    return len(re.findall(r"[\u2e80-\u9fff]|[^\s\u2e80-\u9fff]+", text))


def texts_in(cell: Any) -> list[str]:
    """Each text of a list is one, and so is each turn of the user in a chat."""
    if is_chat(cell):
        cell = [text_at([turn], [], ["user"]) for turn in cell]
    is_texts = isinstance(cell, list) and all(isinstance(each, str | None) for each in cell)
    return [text for each in (cell if is_texts else [cell]) if (text := all_text(each).strip())]


def _texts(columns: Columns, field: str) -> Iterator[tuple[int, str]]:
    cells = columns.get(field.removesuffix("[]")) or cells_at(field, columns)
    return ((row, text) for row, cell in enumerate(cells) for text in texts_in(cell))


def _is_optional(field: str, asking: Sequence[str]) -> bool:
    """Beside an instruction, the input is often empty."""
    return field == "input" and len(asking) > 1


def _is_own(answer: str) -> bool:
    """Whether it is this task's alone. Other programs may have any one line of code."""
    return word_count(answer) >= LONG and not ("\n" not in answer and answer.startswith("return "))


def _descriptions(code: str) -> Iterator[str]:
    """What a task's documentation says before its examples. It leaks without its code."""
    for found in _DOCUMENTATION.finditer(code):
        prose = _EXAMPLES.split("".join(found.groups("")), 1)[0]
        if word_count(prose) >= _SHORTEST_DESCRIPTION:
            yield " ".join(prose.split())
