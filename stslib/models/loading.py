"""Opens a model by its name or its folder."""

from pathlib import Path

from stslib import _files
from stslib._errors import StsError
from stslib._home import SHIPPED
from stslib._store import Folder
from stslib.lexicon.lexicon import lexicon_folder
from stslib.models.cascade.model import Cascade, Escalation
from stslib.models.lexical.model import LexicalModel
from stslib.models.lexical.recipe import RECIPES
from stslib.models.model import Model
from stslib.models.protocol import PairModel

SHIPPED_MODELS = (*RECIPES, "accurate")


def load(model: str | Path = "default") -> Model:
    """Opens a shipped model by name, or a model's folder or URI."""
    is_shipped = isinstance(model, str) and model in SHIPPED_MODELS
    if not is_shipped and not _files.exists(str(model)):
        raise StsError(
            f"there is no model {model}. Give one of {', '.join(SHIPPED_MODELS)}, "
            "or a model's folder."
        )
    folder = Folder(SHIPPED / "models" / model if is_shipped else model, "model")
    # The shipped models share one lexicon. Any other carries its own.
    inner: PairModel = LexicalModel.open(folder, lexicon_folder() if is_shipped else folder)
    if settings := folder.manifest["cascade"]:
        inner = Cascade(inner, Escalation(**settings))
    loaded = Model(inner)
    loaded.hash = folder.manifest["hash"]
    return loaded


def as_model(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load(model)
