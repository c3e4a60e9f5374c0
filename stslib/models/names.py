"""The shipped models' names. A permanent name always means the same scores, and an alias moves."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from stslib._home import SHIPPED
from stslib._store import Folder

log = logging.getLogger(__name__)

# By alias: the models that it has meant, the present one last.
ALIASES = {
    "default": ("en-1", "en-2"),
    "accurate": ("accurate-1", "accurate-2", "accurate-3"),
    "multi": ("multi-1",),
    "accurate-multi": ("accurate-multi-1",),
}
PAPERS = ("sri1", "sri2", "sri3", "polyu", "sri-plus")
PERMANENT = (*(name for names in ALIASES.values() for name in names), *PAPERS)


def permanent_name(model: str | Path) -> str | None:
    """The permanent name that a name or an alias means. None for a folder."""
    name = ALIASES[model][-1] if isinstance(model, str) and model in ALIASES else model
    return name if isinstance(name, str) and name in PERMANENT else None


def shipped_folder(name: str) -> Folder:
    return Folder(SHIPPED / "models" / name, "model")


class ModelId(NamedTuple):
    """A model's name and hash, which a signature gives with a space between."""

    name: str = ""
    hash: str = ""

    @classmethod
    def of(cls, signature: dict[str, Any]) -> "ModelId":
        return cls(*signature.get("model", "").rpartition(" ")[::2])

    @property
    def shipped(self) -> str | None:
        """Its permanent name. It is known by its hash, whatever it was called."""
        return next((n for n in PERMANENT if shipped_folder(n).manifest["hash"] == self.hash), None)


def model_to_go_on_with(given: Any, began: ModelId) -> Any:
    """No name, or an alias, leaves the choice to a table that is begun already."""
    name = began.hash and began.shipped
    is_open = given is None or (isinstance(given, str) and name in ALIASES.get(given, ()))
    if not (name and is_open):
        return given or "default"
    if name != permanent_name(given or "default"):
        log.info("Going on with %s, the model that began this table.", name)
    return name
