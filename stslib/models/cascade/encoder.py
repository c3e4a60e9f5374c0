"""A cross-encoder whose weights travel with it, so that executors need no network."""

import importlib.util
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from stslib._errors import StsError

_FILES = ["*.json", "*.txt", "model.safetensors"]
# Neither loading nor the tokeniser can be shared by threads. PyTorch has threads of its own.
_one_at_a_time = threading.Lock()


class CrossEncoder:
    def __init__(self, name: str) -> None:
        if not importlib.util.find_spec("sentence_transformers"):
            raise StsError(
                "the model `accurate` needs the neural extra.\n"
                "Install it: pip install 'stslib[neural]' (in a checkout: "
                ".venv/bin/pip install -e '.[neural]')"
            )
        self._files = _fetch(name)
        self._network: Any = None

    def score(self, a: list[str], b: list[str]) -> np.ndarray:
        # The encoder is not symmetric, so it always sees a pair in the same order.
        pairs = [sorted(pair) for pair in zip(a, b, strict=True)]
        order, scores = np.argsort([len(x) + len(y) for x, y in pairs]), np.zeros(len(pairs))
        if pairs:
            with _one_at_a_time:
                self._network = self._network or self._load()
                ordered = [pairs[place] for place in order]
                scores[order] = self._network.predict(ordered, show_progress_bar=False)
        return 5 * scores

    def __getstate__(self) -> dict[str, Any]:
        return {"_files": self._files, "_network": None}

    def _load(self) -> Any:
        import sentence_transformers
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        with tempfile.TemporaryDirectory(prefix="stslib-") as folder:
            for name, content in self._files.items():
                Path(folder, name).write_bytes(content)
            return sentence_transformers.CrossEncoder(folder, device="cpu", local_files_only=True)


def _fetch(encoder: str) -> dict[str, bytes]:
    from huggingface_hub import snapshot_download

    for cached_only in (True, False):
        try:
            folder = Path(
                snapshot_download(encoder, allow_patterns=_FILES, local_files_only=cached_only)
            )
        except Exception as error:  # the hub's client raises many kinds
            failure = str(error)
            continue
        if (folder / _FILES[-1]).is_file():
            return {
                file.name: file.read_bytes() for pattern in _FILES for file in folder.glob(pattern)
            }
        failure = "it has no model.safetensors"
    raise StsError(
        f"cannot fetch {encoder} from Hugging Face: {failure}\n"
        f"Run `hf download {encoder}` where there is internet, and point HF_HOME at that cache."
    )
