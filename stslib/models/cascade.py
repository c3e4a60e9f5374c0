"""The model `accurate`: a cross-encoder takes a second look at the least certain pairs."""

import importlib.util
import tempfile
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stslib._errors import StsError

_FILES = ["*.json", "*.txt", "model.safetensors"]


@dataclass
class Cascade:
    encoder: str  # its name on Hugging Face
    widest_kept: float  # a pair goes to the encoder if half its interval is wider than this
    trust: float  # the encoder's share of such a pair's score
    narrowing: float  # what that does to its interval

    def __post_init__(self) -> None:
        if not importlib.util.find_spec("sentence_transformers"):
            raise StsError(
                "the model `accurate` needs the neural extra.\n"
                "Install it: pip install 'stslib[neural]' (in a checkout: "
                "pip install -e '.[neural]')"
            )
        self._files = _fetch(self.encoder)

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self)

    def is_unsure(
        self, scores: np.ndarray, half_widths: np.ndarray, threshold: float | None
    ) -> np.ndarray:
        """Decided pair by pair, so that a score never depends on the rest of the corpus."""
        return (
            half_widths > self.widest_kept
            if threshold is None
            else abs(scores - threshold) <= half_widths
        )

    def rescore(self, a: pa.Array, b: pa.Array, scores: np.ndarray) -> np.ndarray:
        return self.trust * self.encode(a.to_pylist(), b.to_pylist()) + (1 - self.trust) * scores

    def encode(self, a: list[str], b: list[str]) -> np.ndarray:
        # The encoder is not symmetric, so it always sees a pair in the same order.
        pairs = [sorted(pair) for pair in zip(a, b, strict=True)]
        order, scores = np.argsort([len(x) + len(y) for x, y in pairs]), np.zeros(len(pairs))
        if pairs:
            scores[order] = self._model.predict([pairs[i] for i in order], show_progress_bar=False)
        return 5 * scores

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import CrossEncoder
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._folder = tempfile.TemporaryDirectory(prefix="stslib-")
        for name, content in self._files.items():
            Path(self._folder.name, name).write_bytes(content)
        return CrossEncoder(self._folder.name, device="cpu", local_files_only=True)

    def __getstate__(self) -> dict[str, Any]:
        """The weights travel with the model, so executors need no network."""
        return self.settings | {"_files": self._files}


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
