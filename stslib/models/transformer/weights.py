"""A transformer whose weights travel with it, so that executors need no network."""

import hashlib
import importlib.util
import json
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from stslib._errors import StsError
from stslib.models.transformer.cross_encoding import cross_encoded, skip_unread_tokens

_SETTINGS = ["*.json", "*.txt", "*.model"]
_WEIGHTS = (["*.safetensors", "*/pytorch_model.bin"], ["*pytorch_model*.bin"])  # by preference
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
# Neither loading nor the tokeniser can be shared by threads. PyTorch has threads of its own.
_one_at_a_time = threading.Lock()


class Transformer:
    def __init__(self, name: str) -> None:
        """A name on Hugging Face, or a folder."""
        if not importlib.util.find_spec("sentence_transformers"):
            raise StsError(
                "this model needs the neural extra.\n"
                "Install it: pip install 'stslib[neural]' (in a checkout: "
                ".venv/bin/pip install -e '.[neural]')"
            )
        self._files = _read(Path(name)) if Path(name).is_dir() else _fetch(name)
        self._network: Any = None
        if not self._files:
            raise StsError(f"{name} holds no weights. Give the folder that the model was saved to.")
        if self.is_cross_encoder and (labels := len(self._config.get("id2label", "01"))) != 1:
            raise StsError(f"{name} gives {labels} labels, not one score. Choose another model.")

    @property
    def hash(self) -> str:
        each = {name: hashlib.sha256(data).hexdigest() for name, data in self._files.items()}
        return hashlib.sha256(json.dumps(each, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def is_cross_encoder(self) -> bool:
        kinds = self._config.get("architectures") or []
        return any(kind.endswith("ForSequenceClassification") for kind in kinds)

    def score(self, a: list[str], b: list[str]) -> np.ndarray:
        """Scores from 0 to 5. A bi-encoder's is five times the cosine."""
        if not a:
            return np.zeros(0)
        if not self.is_cross_encoder:
            return 5 * np.einsum("ij,ij->i", *np.split(self.encode(a + b), 2), dtype=float).clip(
                0, 1
            )
        # The encoder is not symmetric, so it always sees a pair in the same order.
        pairs = [sorted(pair) for pair in zip(a, b, strict=True)]
        with _one_at_a_time:
            return 5 * cross_encoded(self._loaded(), pairs)

    def encode(self, texts: list[str]) -> np.ndarray:
        distinct = {text: place for place, text in enumerate(dict.fromkeys(["", *texts]))}
        with _one_at_a_time:
            vectors = self._loaded().encode(
                list(distinct), normalize_embeddings=True, show_progress_bar=False
            )
        vectors[0] = 0
        return np.asarray(vectors[[distinct[text] for text in texts]], np.float32)

    def __getstate__(self) -> dict[str, Any]:
        return {"_files": self._files, "_network": None}

    @property
    def _config(self) -> dict[str, Any]:
        return dict(json.loads(self._files.get("config.json", b"{}")))

    def _loaded(self) -> Any:
        if self._network is None:
            from sentence_transformers import CrossEncoder, SentenceTransformer
            from transformers.utils import logging

            logging.set_verbosity_error()
            logging.disable_progress_bar()
            with tempfile.TemporaryDirectory(prefix="stslib-") as folder:
                for name, content in self._files.items():
                    Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(folder, name).write_bytes(content)
                kind = CrossEncoder if self.is_cross_encoder else SentenceTransformer
                self._network = kind(folder, device="cpu", local_files_only=True)
            if self.is_cross_encoder:
                skip_unread_tokens(self._network)
        return self._network


def _read(folder: Path) -> dict[str, bytes]:
    """Nothing, if it has no weights."""
    files = (p.relative_to(folder) for p in (*folder.glob("*"), *folder.glob("[0-9]*_*/*")))
    names = sorted(name for name in files if (folder / name).is_file())
    for weights in _WEIGHTS:
        if any(name.match(weights[0]) and _is_main(name) for name in names):
            wanted = (name for name in names if any(map(name.match, [*_SETTINGS, *weights])))
            return {name.as_posix(): (folder / name).read_bytes() for name in wanted}
    return {}


def _is_main(weights: Path) -> bool:
    """Whether weights are the transformer's own, and not a later module's, such as 2_Dense."""
    return len(weights.parts) == 1 or weights.parts[0].startswith("0_")


def _fetch(name: str) -> dict[str, bytes]:
    from huggingface_hub import snapshot_download

    failure = "it has no weights"
    for cached_only, weights in ((only, each) for only in (True, False) for each in _WEIGHTS):
        try:
            folder = snapshot_download(
                name,
                allow_patterns=[*_SETTINGS, *weights],
                ignore_patterns=_OTHER_RUNTIMES,
                local_files_only=cached_only,
            )
        except Exception as error:  # the hub's client raises many kinds
            failure = str(error).strip().partition("\n")[0]
            continue
        files = _read(Path(folder))
        if files and (not cached_only or {"config.json", "modules.json"} & files.keys()):
            return files  # a cache with neither has only the weights that another program fetched
    raise StsError(
        f"cannot fetch {name} from Hugging Face: {failure}\n"
        f"Run `hf download {name}` where there is internet, and point HF_HOME at that cache."
    )
