"""The small transformer, fetched once and pinned by hash. Its weights travel with the model."""

import contextlib
import hashlib
import logging
import os
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load

from stslib import _store
from stslib._errors import StsError
from stslib._home import cache_folder
from stslib._store import Arrays, Folder
from stslib.models.contextual.conversion import CLASSIFIER, converted
from stslib.models.contextual.runtime import Runtime
from stslib.text.arrays import Ragged, offsets_of

log = logging.getLogger(__name__)

MOST_TOKENS = 256  # it learned from no longer texts
_WEIGHTS, _TOKENISER = "model.safetensors", "tokenizer.json"
# Not among a model's settings, since those make its hash, and stored models have no revision.
_REVISIONS = {
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
}


@dataclass(frozen=True)
class Published:
    name: str  # on Hugging Face
    checksums: dict[str, str]  # by file
    config: dict[str, Any]


class Encoded(NamedTuple):
    tokens: Ragged  # a row of each one's vector, times a projection
    vectors: np.ndarray  # by text, of unit length


class Encoder:
    def __init__(self, files: Arrays) -> None:
        self.files = files
        self._idle: list[Runtime] = []  # a thread takes one, or makes its own
        _encoders.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder, (self.files,)

    def tokens(self, texts: Sequence[str | tuple[str, str]]) -> list[list[int]]:
        """Tokenises one text at a time, since a batch would start a thread for each core."""
        given = ((each,) if isinstance(each, str) else each for each in texts)
        return [self._tokeniser.encode(*each).ids for each in given]

    def can_read(self, tokens: Sequence[list[int]]) -> np.ndarray:
        """Whether each text is short enough, and mostly in signs that the encoder has."""
        unknown = self._tokeniser.token_to_id("[UNK]") or self._tokeniser.token_to_id("<unk>")
        return np.array([4 * t.count(unknown) + 2 < len(t) <= MOST_TOKENS for t in tokens], bool)

    def encode(self, tokens: Sequence[list[int]], projection: np.ndarray) -> Encoded:
        offsets = offsets_of(list(map(len, tokens)))
        codes = np.empty((offsets[-1], projection.shape[1]), projection.dtype)
        vectors = np.empty((len(tokens), len(projection)), np.float32)
        with self._runtime() as runtime:
            for rows, states in runtime.states(tokens):
                codes[offsets[rows, None] + np.arange(states.shape[1])] = states @ projection
                vectors[rows] = states.mean(axis=1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return Encoded(Ragged(offsets, codes), vectors)

    def classified(self, tokens: Sequence[list[int]]) -> np.ndarray:
        """A cross-encoder's logits."""
        head = load(self.files[CLASSIFIER].tobytes())
        firsts = np.empty((len(tokens), len(head["dense.bias"])), np.float32)
        with self._runtime() as runtime:
            for rows, states in runtime.states(tokens):
                firsts[rows] = states[:, 0]
        hidden = np.tanh(firsts @ head["dense.weight"].T + head["dense.bias"])
        return np.asarray(hidden @ head["out_proj.weight"].T + head["out_proj.bias"])

    @contextlib.contextmanager
    def _runtime(self) -> Iterator[Runtime]:
        try:
            runtime = self._idle.pop()
        except IndexError:
            runtime = Runtime({name: data.tobytes() for name, data in self.files.items()})
        yield runtime
        self._idle.append(runtime)

    @cached_property
    def _tokeniser(self) -> Any:
        from tokenizers import Tokenizer

        tokeniser = Tokenizer.from_buffer(self.files[_TOKENISER].tobytes())
        tokeniser.no_padding()
        tokeniser.enable_truncation(MOST_TOKENS + 1)
        tokeniser.encode_special_tokens = True  # a user's [SEP] stays text
        return tokeniser


def _end_idle_runtimes() -> None:
    """A forked child lacks a runtime's thread, and would wait for it for ever."""
    for encoder in list(_encoders):
        encoder._idle.clear()


_encoders: weakref.WeakSet[Encoder] = weakref.WeakSet()
os.register_at_fork(before=_end_idle_runtimes)


def fetched(published: Published) -> Encoder:
    """Opens an encoder from the user's cache, or else from Hugging Face."""
    folder = cache_folder("encoders") / published.checksums[_WEIGHTS][:16]
    with contextlib.suppress(StsError):
        return Encoder(Folder(folder, "encoder")["files"])
    log.info("Fetching %s. This happens once on each machine.", published.name)
    files = converted(load(_downloaded(published, _WEIGHTS)), published.config)
    files[_TOKENISER] = _downloaded(published, _TOKENISER)
    arrays = {name: np.frombuffer(content, np.uint8) for name, content in files.items()}
    with contextlib.suppress(OSError, StsError):  # another process may be writing the same
        _store.write(folder, "encoder", {"name": published.name}, {"files": arrays})
    return Encoder(arrays)


def _downloaded(published: Published, file: str) -> bytes:
    """Downloads a file, but not into the hub's cache, where a few would pass for a whole model."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    remedy = "Run `sts fetch MODEL -o DIR` where there is internet, and give --model DIR here."
    revision = _REVISIONS[published.name]
    try:
        with tempfile.TemporaryDirectory(prefix="stslib-") as folder:
            path = try_to_load_from_cache(published.name, file, revision=revision)
            if not isinstance(path, str):
                path = hf_hub_download(published.name, file, revision=revision, cache_dir=folder)
            content = Path(path).read_bytes()
    except Exception as error:  # the hub's client raises many kinds
        cause = str(error).strip().partition("\n")[0]
        raise StsError(
            f"cannot fetch {published.name} from Hugging Face: {cause}\n{remedy}"
        ) from None
    if hashlib.sha256(content).hexdigest() != published.checksums[file]:
        raise StsError(
            f"{file} of {published.name} is not the file that this model was built on.\n"
            "Clear it from Hugging Face's cache, and try again."
        )
    return content
