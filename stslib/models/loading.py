"""Opens a model by its name or its folder."""

from pathlib import Path

from stslib import _files
from stslib._errors import StsError
from stslib._home import SHIPPED
from stslib._store import Folder
from stslib.models.cascade.model import Cascade, Escalation
from stslib.models.lexical.model import LexicalModel
from stslib.models.model import Model
from stslib.models.names import ALIASES, PERMANENT, permanent_name
from stslib.models.protocol import PairModel
from stslib.models.transformer.model import PREFIX, TransformerModel


def load(model: str | Path = "default") -> Model:
    """Opens a shipped model by name, a model's folder or URI, or st:NAME."""
    if isinstance(model, str) and model.startswith(PREFIX):
        loaded = Model(transformer := TransformerModel(model))
        loaded.hash = transformer.network.hash
        return loaded
    name = permanent_name(model)
    if not name and not _files.exists(str(model)):
        raise StsError(
            f"there is no model {model}. Give one of {', '.join([*ALIASES, *PERMANENT])}, "
            "st:NAME, or a model's folder."
        )
    folder = Folder(SHIPPED / "models" / name if name else model, "model")
    inner: PairModel = LexicalModel.open(folder, is_shipped=bool(name))
    if settings := folder.manifest["cascade"]:
        inner = Cascade(inner, Escalation(**settings))
    loaded = Model(inner)
    loaded.hash = folder.manifest["hash"]
    return loaded


def as_model(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load(model)
