"""Offline HTML pages, in which all text is escaped. A job's page is a list of sections."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from stslib import _files
from stslib._errors import StsError

_SHOWN = 600  # characters of a text


class Share(NamedTuple):
    """A cell that shows a share, as a percentage and a bar."""

    share: float


class Quoted(NamedTuple):
    """A cell with a text, and where that is from."""

    text: str
    place: str

    @classmethod
    def of(cls, text: str, row: int | None, source: str = "") -> "Quoted":
        parts = source.rpartition("/")[2], "" if row is None else f"row {row}"
        return cls(text, ", ".join(filter(None, parts)))


class Section(NamedTuple):
    """A table under a title. A cell is a number, a text, a list of texts, a Share or a Quoted."""

    id: str
    title: str
    note: str  # in which `backticks` mark code
    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]


def thresholds(
    title: str, note: str, measure: str, counts: dict[float, int], cut: float, rows: int
) -> Section:
    """How many of the rows pass each threshold, of which `cut` is this run's."""
    cells = [
        (f"{each:g}{': this run' * (each == cut)}", count, Share(count / (rows or 1)))
        for each, count in sorted(counts.items())
    ]
    note = f"Choose one with `--min-{measure}`. {note}"
    return Section(
        "thresholds", title, note, (f"{measure.capitalize()} from", "Rows", "Share"), cells
    )


def rendered(template: str = "page.html", **values: Any) -> str:
    """page.html takes a title, a lead and sections."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"count": "{:,}".format, "brief": brief, "with_code": _with_code}
    return environment.get_template(template).render(values)


def _with_code(note: str) -> Markup:
    return Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(Markup.escape(note))))


def brief(text: str) -> str:
    return text[:_SHOWN] + "…" * (len(text) > _SHOWN)


def check_page(page: str, others: Sequence[str | None] = ()) -> None:
    """Refuses to replace anything but a web page, or one of the command's `others`."""
    _files.check_not_in_a_table(page)
    if _files.exists(page) and not (_files.is_file(page) and page.endswith((".html", ".htm"))):
        raise StsError(f"{page} exists, and is not a web page. Give a name that ends in .html.")
    if _files.absolute(page) in (_files.absolute(name) for name in others if name):
        raise StsError(f"{page} is also an input or an output. Give the page a name of its own.")
