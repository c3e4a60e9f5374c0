"""`Model`, the public face of every kind of model, and `load`, which opens one."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from stslib import _files, _store
from stslib._errors import StsError
from stslib._store import Folder
from stslib.judge.explanation import Explanation, largest_effects
from stslib.models.documents import are_documents
from stslib.models.names import ALIASES, PERMANENT, permanent_name, shipped_folder
from stslib.models.protocol import AlignedWords, Explaining, PairModel, Request, Stored, Storing
from stslib.models.scorer import Scorer
from stslib.text.pairs import as_texts, batches

if TYPE_CHECKING:
    import pandas as pd

# By a manifest's kind: the module whose `open_model(folder)` gives the model.
_STORED = {"lexical": "lexical.model", "cascade": "cascade.model", "contextual": "contextual.model"}
# By the prefix of PREFIX:NAME: the module whose `open_named(name)` gives the model and its hash.
_NAMED = {"st": "transformer.model"}


class Model:
    """Scores how alike two sentences are in meaning. Get one from `load` or `train`.

    >>> import stslib
    >>> scores = stslib.load().score(["A man sings.", ""], ["A man sings.", "A dog barks."])
    >>> scores.tolist()
    [5.0, nan]
    """

    def __init__(self, inner: PairModel, hash: str | None = None, folder: str = "") -> None:
        self._inner = inner
        self._folder = folder  # the user's, if it was loaded from one
        if hash:
            self.hash = hash

    @property
    def name(self) -> str:
        return self._inner.traits.name

    @cached_property
    def hash(self) -> str:
        """Names the model's content: two models with one hash give the same scores."""
        stored = _stored(self)
        return _store.content_hash(stored.identity, stored.parts | stored.word_tables)

    def score(
        self,
        a: str | Iterable[str | None],
        b: Iterable[Any],
        dataset: str | None = None,
        *,
        intervals: bool = False,
    ) -> np.ndarray:
        """Each pair's score from 0 to 5, or NaN. `dataset` picks a per-set regressor.

        One text as `a` is scored against each of `b`. Lists within `b` give their best score.
        With `intervals`, there are three rows: the scores, and the 90% interval's low and high.
        """
        return scorer_of(self, dataset, intervals).scores(a, b)

    def encode(self, texts: str | Iterable[str | None], **_: Any) -> np.ndarray:
        """A unit vector of float32 for each text; zeros for one that is empty or missing.

        One text gives one vector. Options meant for sentence-transformers are taken, and ignored.

        >>> import stslib
        >>> stslib.load().encode(["A man sings.", "A dog barks."]).shape
        (2, 256)
        """
        if isinstance(texts, str):
            return np.asarray(self.encode([texts])[0])
        return scorer_of(self).vectors(as_texts(texts))

    def features(self, a: Iterable[str | None], b: Iterable[str | None]) -> pd.DataFrame:
        """The named features, one row for each pair; NaN where it cannot be scored."""
        if not isinstance(self._inner, Explaining):
            raise StsError(f"{self.name} has no named features. Use default or multi.")
        parts = [pa.table(self._inner.features(*some)) for some in batches(a, b)]
        return pa.concat_tables(parts).to_pandas()

    def explain(self, a: str, b: str, dataset: str | None = None) -> Explanation:
        """Which words aligned, which did not, and what moved the score. Passages too, if long.

        Its `verdict` says whether `dedupe` would call the texts duplicates, and why.
        """
        from stslib.judge.judge import Judge  # scoring has no need of its kernels

        scorer = scorer_of(self, dataset, self._inner.traits.has_intervals)
        sides = (as_texts([a]), as_texts([b]))
        (row,) = scorer.columns(*sides).to_pylist()
        if row["sts_error"]:
            raise StsError(f"cannot score this pair: {row['sts_error']}. Give two sentences.")
        words = AlignedWords([], [], [])
        effects = dict[str, float]()
        if isinstance(self._inner, Explaining) and self._inner.errors(*sides).null_count:
            words, effects = self._inner.explain(*sides, scorer.request)
        documents = scorer.documents if are_documents(pa.concat_arrays(sides)).any() else None
        scores = row["sts_score"], row.get("sts_low"), row.get("sts_high")
        about = largest_effects(effects), scorer.signature["model"]
        passages = documents.aligned(*sides) if documents else None
        verdict = Judge.of(scorer_of(self, dataset)).verdict(a, b)
        return Explanation(a, b, *scores, *words, *about, verdict, passages)

    def save(self, folder: str | Path) -> None:
        """Writes a folder that holds all the model needs, its word tables included."""
        write_model(self, folder)

    def __repr__(self) -> str:
        return f"<stslib.Model {self.name} {self.hash}>"


def scorer_of(
    model: Model,
    dataset: str | None = None,
    intervals: bool = False,
    threshold: float | None = None,
) -> Scorer:
    return Scorer(model._inner, model.hash, Request(dataset, intervals, threshold), model._folder)


def write_model(
    model: Model, folder: str | Path, shared: Collection[str] = (), **more: _store.Arrays
) -> None:
    """`shared` names the word tables that a shipped model finds elsewhere. `more` is unhashed."""
    about, parts, word_tables, _ = _stored(model)
    about |= {"hash": model.hash, "training": model._inner.traits.training}
    own = {name: arrays for name, arrays in word_tables.items() if name not in shared}
    _store.write(folder, "model", about, parts | own | more)


def _stored(model: Model) -> Stored:
    if not isinstance(model._inner, Storing):
        raise StsError(f"stslib cannot save {model.name}. Save it with the library that made it.")
    return model._inner.stored()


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
    inner = import_module(f"stslib.models.{_STORED[kind]}").open_model(folder)
    return Model(inner, about["hash"], "" if name else _files.absolute(str(model)))


def as_model(model: Model | str | Path) -> Model:
    return model if isinstance(model, Model) else load(model)


def as_scorer(model: Model | str | Path) -> Scorer:
    return scorer_of(as_model(model))
