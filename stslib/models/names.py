"""The shipped models' names. A permanent name always means the same scores, and an alias moves."""

import json
import logging
from pathlib import Path
from typing import Any

from stslib._home import SHIPPED
from stslib._store import MANIFEST

log = logging.getLogger(__name__)

# By alias: the models that it has meant, the present one last.
ALIASES = {
    "default": ("en-1", "en-2"),
    "accurate": ("accurate-1", "accurate-2"),
    "multi": ("multi-1",),
}
PAPERS = ("sri1", "sri2", "sri3", "polyu", "sri-plus")
PERMANENT = (*ALIASES["default"], *ALIASES["accurate"], *PAPERS, *ALIASES["multi"])


def permanent_name(model: str | Path) -> str | None:
    """None for a folder."""
    name = ALIASES[model][-1] if isinstance(model, str) and model in ALIASES else model
    return name if isinstance(name, str) and name in PERMANENT else None


def recorded_model(record: dict[str, Any] | None) -> str | None:
    """The shipped model that wrote a table. It is known by its hash, whatever it was called."""
    found = (record or {}).get("signature", {}).get("model", "").rpartition(" ")[2]
    for name in PERMANENT:
        if _manifest(name)["hash"] == found:
            return name
    return None


def recorded_languages(record: dict[str, Any] | None) -> list[str]:
    """Those of the model that wrote a table, or none if they are not known."""
    name = (record or {}).get("signature", {}).get("model", "").rpartition(" ")[0]
    if name in ALIASES["multi"]:  # a model that was adapted from one keeps its name
        return list(_manifest(name)["training"]["languages"])
    return [] if not name or name.startswith("st:") else ["en"]


def _manifest(name: str) -> dict[str, Any]:
    return dict(json.loads((SHIPPED / "models" / name / MANIFEST).read_text()))


def model_to_go_on_with(given: Any, record: dict[str, Any] | None) -> Any:
    """No name, or an alias, leaves the choice to a table that is begun already."""
    began = recorded_model(record)
    is_open = given is None or (isinstance(given, str) and began in ALIASES.get(given, ()))
    if not (began and is_open):
        return given or "default"
    if began != permanent_name(given or "default"):
        log.info("Going on with %s, the model that began this table.", began)
    return began
