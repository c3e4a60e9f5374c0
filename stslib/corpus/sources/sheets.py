"""Reads a worksheet as CSV, so that titles, headers and empty rows are handled as in any file.

python-calamine is faster than openpyxl, but shows neither the format that makes 7 into 007, nor a
formula that has no stored value.
"""

import contextlib
import datetime
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

_CHUNK = 1 << 20


def sheet_names(file: Any) -> list[str]:
    """The visible sheets, in order."""
    with _opened(file, values=True) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def sheet_as_csv(file: Any, name: str) -> Iterator[bytes]:
    """A formula gives its stored value, even an empty "str". With none, it gives its own text."""
    with _opened(file, values=True) as values, _opened(file, values=False) as formulas:
        for book in (values, formulas):
            book[name].reset_dimensions()  # some writers state a wrong size, which would drop rows
        text = io.StringIO()
        width = 1
        for row, twin in zip(values[name].rows, formulas[name].rows, strict=True):
            cells = [
                _field(formula if cell.value is None and cell.data_type != "str" else cell)
                for cell, formula in zip(row, twin, strict=True)
            ]
            width = max(width, len(cells))
            text.write(",".join(cells + ['""'] * (width - len(cells))) + "\r\n")
            if text.tell() > _CHUNK:
                yield text.getvalue().encode()
                text.truncate(text.seek(0))
        yield text.getvalue().encode()


@contextlib.contextmanager
def _opened(file: Any, values: bool) -> Iterator[Any]:
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """With their escapes. openpyxl would undo just the one that guards the others."""
            if part := self.package.find(SHARED_STRINGS):
                for _, node in iterparse(self.archive.open(part.PartName[1:])):
                    if node.tag.endswith("}si"):
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            (reader := Reader(file, read_only=True, data_only=values)).read()
        yield reader.wb
    except (KeyError, SyntaxError, TypeError) as error:
        raise OSError(f"not a valid workbook ({error})") from None


def _field(cell: Any) -> str:
    """A cell as CSV. Only numbers, truths and dates lack quotes, so their type is not lost."""
    text = _text(cell)
    is_code = isinstance(cell.value, int | float) and bool(re.match(r"0\d|\(|\d+[-/ ]", text))
    is_typed = isinstance(cell.value, int | float | datetime.datetime) and not is_code
    return text if is_typed else '"' + text.replace('"', '""') + '"'


def _text(cell: Any) -> str:
    value = getattr(cell.value, "text", cell.value)  # of an array formula
    if isinstance(value, str):
        return re.sub(r"_x(00[0-9A-F]{2})_", lambda escaped: chr(int(escaped[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer() and abs(value) < 1e15:
        return _as_formatted(int(value), cell.number_format or "")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _as_formatted(number: int, form: str) -> str:
    """A whole number with the zeros and the marks of a format for codes, such as 00000-0000."""
    form = re.sub(r'[\\"]', "", form)
    if not re.fullmatch(r"[-0()/ ]*0", form) or (number < 0 and set(form) != {"0"}):
        return str(number)
    places = form.count("0")
    digits = str(number).zfill(places)
    spare = len(digits) - places  # these all go to the first place
    filling = iter([digits[: spare + 1], *digits[spare + 1 :]])
    return re.sub("0", lambda _: next(filling), form)
