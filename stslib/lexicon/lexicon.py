"""A lexicon: named parts, each a set of flat arrays."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from stslib._errors import StsError
from stslib._home import SHIPPED
from stslib._store import Arrays, Folder
from stslib.text.arrays import restored
from stslib.text.phrases import PhraseTokeniser
from stslib.text.pieces import PieceSplitter
from stslib.text.tokens import Tokeniser

View = TypeVar("View")

# NLTK's tagger is someone else's model, so it is fetched when needed, and never stored.
TAGGER = "tagger"
# A model's head, and its phrases or pieces. With it, the tokeniser and `learned` are its too.
CONTEXT = "context"


class Lexicon:
    """Keeps each part's indexes, and the words met so far. Only the arrays travel to executors."""

    def __init__(self, parts: Mapping[str, Arrays]) -> None:
        self.parts = dict(parts)
        self.tokeniser = tokeniser_for(parts.get(CONTEXT, {}))
        self._views: dict[str, Any] = {}

    def open(self, part: str, view: Callable[[Arrays], View]) -> View:
        if part not in self._views:
            self._views[part] = view(self.parts[part])
        opened: View = self._views[part]
        return opened

    @property
    def stored_parts(self) -> dict[str, Arrays]:
        return {name: arrays for name, arrays in self.parts.items() if name != TAGGER}

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.parts,)


def tokeniser_for(context: Arrays) -> Tokeniser:
    if "pieces" in context:
        return Tokeniser(PieceSplitter(restored(context, "pieces"), context["piece_scores"]))
    return PhraseTokeniser(restored(context, "phrases")) if context else Tokeniser()


def lexicon_folder(location: str | Path | None = None) -> Folder:
    return Folder(location or SHIPPED / "lexicon", "lexicon")


def word_tables(
    names: Collection[str], location: str | Path | None = None, owner: str = "en-2"
) -> Lexicon:
    """Opens a lexicon's folder. The learned table there is en-1's; a later `owner` has its own."""
    source: Any = lexicon_folder(location)
    if CONTEXT in names:
        source = ChainMap(_own_tables(owner), source)
    return load_parts(names, source)


@cache
def _own_tables(model: str) -> dict[str, Arrays]:
    """Read once, so that a model and its judge hold and send the same arrays."""
    folder = Folder(SHIPPED / "models" / model, "model")
    return {name: folder[name] for name in ("learned", CONTEXT)}


def load_parts(names: Iterable[str], source: Mapping[str, Arrays]) -> Lexicon:
    """Reads the named parts from a stored lexicon or model."""
    wanted = set(names)
    if missing := sorted(wanted - {TAGGER, *source}):
        raise StsError(
            f"the lexicon has no {' or '.join(missing)} table.\n"
            "Build it again with `sts prepare`, or leave out --lexicon to use the shipped one."
        )
    parts = {name: source[name] for name in sorted(wanted - {TAGGER})}
    if TAGGER in wanted:
        from stslib.text.tagger import fetch_tagger

        parts[TAGGER] = fetch_tagger()
    return Lexicon(parts)
