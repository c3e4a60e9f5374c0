"""Opens a model by its name or its folder. A kind of model is a module, imported when needed."""

from importlib import import_module
from pathlib import Path

from stslib import _files
from stslib._errors import StsError
from stslib._store import Folder
from stslib.models.model import Model
from stslib.models.names import ALIASES, PERMANENT, permanent_name, shipped_folder

# By a manifest's kind: the module whose `open_model(folder)` gives the model.
_STORED = {"lexical": "lexical.model", "cascade": "cascade.model", "contextual": "contextual.model"}
# By the prefix of PREFIX:NAME: the module whose `open_named(name)` gives the model and its hash.
_NAMED = {"st": "transformer.model"}


def load(model: str | Path = "default") -> Model:
    """Opens a shipped model by name, a model's folder or URI, or st:NAME."""
    prefix, colon, rest = str(model).partition(":")
    if isinstance(model, str) and colon and prefix in _NAMED:
        return Model(*import_module(f"stslib.models.{_NAMED[prefix]}").open_named(rest))
    name = permanent_name(model)
    if not name and not _files.exists(str(model)):
        raise StsError(
            f"there is no model {model}. Give one of {', '.join([*ALIASES, *PERMANENT])}, "
            "st:NAME, or a model's folder."
        )
    folder = shipped_folder(name) if name else Folder(model, "model")
    about = folder.manifest
    kind = about.get("kind") or ("cascade" if about["cascade"] else "lexical")  # as first released
    if kind not in _STORED:
        raise StsError(f"{model} is a kind of model that is new to this stslib. Upgrade stslib.")
    return Model(import_module(f"stslib.models.{_STORED[kind]}").open_model(folder), about["hash"])


def as_model(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load(model)
