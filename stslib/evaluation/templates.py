"""Offline HTML pages. Their templates extend frame.html, and escape all text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stslib import _files
from stslib._errors import StsError

_SHOWN = 600  # characters of a text


def rendered(template: Path, **values: Any) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    environment.filters["brief"] = brief
    return environment.get_template(template.name).render(values)


def brief(text: str) -> str:
    return text[:_SHOWN] + "…" * (len(text) > _SHOWN)


def check_page(page: str, others: Sequence[str | None] = ()) -> None:
    """Only a web page is ever replaced, and `others` are the command's inputs and outputs."""
    _files.check_not_in_a_table(page)
    if _files.exists(page) and not (_files.is_file(page) and page.endswith((".html", ".htm"))):
        raise StsError(f"{page} exists, and is not a web page. Give a name that ends in .html.")
    if _files.absolute(page) in (_files.absolute(name) for name in others if name):
        raise StsError(f"{page} is also an input or an output. Give the page a name of its own.")
