"""Finds NLTK's data, fetching it into the user's cache when it is first needed."""

import contextlib
import io
import json
import logging
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from stslib._errors import StsError
from stslib._home import cache_folder

log = logging.getLogger(__name__)

_TAGGER = "taggers/averaged_perceptron_tagger_eng"
_PICKLED_TAGGER = "taggers/averaged_perceptron_tagger"
_NEEDED = ("corpora/wordnet", "corpora/wordnet_ic", "corpora/lin_thesaurus", "corpora/stopwords")
_TAGGER_FILES = ("weights", "tagdict", "classes")


def locate(resource: str) -> Path:
    """The folder of a resource such as "corpora/wordnet", as a private copy that NLTK accepts."""
    home = cache_folder("nltk_data")
    for fetch in SOURCES:
        if not (home / resource).is_dir():
            fetch(resource, home)
    if not (home / resource).is_dir():
        raise StsError(
            f"NLTK's {resource} is not installed, and could not be downloaded.\n"
            f"Run `python -m nltk.downloader {Path(resource).name}` where there is internet, or "
            "install conda-forge's nltk_data, and point NLTK_DATA at the folder."
        )
    return home / resource


def tagger_parameters() -> tuple[dict[str, dict[str, float]], dict[str, str], list[str]]:
    """The averaged perceptron's weights, its dictionary of one-tag words, and its tags."""
    folder = locate(_TAGGER)
    weights, tag_of_word, tags = (
        json.loads(_tagger_file(folder, name).read_text()) for name in _TAGGER_FILES
    )
    return weights, tag_of_word, tags


@cache
def wordnet() -> Any:
    """NLTK's reader of WordNet 3.0."""
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishWordNet(WordNetCorpusReader):
        def map_wn(self, version: str = "wordnet") -> None:
            """Skips the slow mapping that only other languages need."""

    folder = locate("corpora/wordnet")
    nltk.data.path.append(str(folder.parent.parent))  # NLTK reads only from its own search path
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return EnglishWordNet(str(folder), None)


def stop_words() -> list[str]:
    """NLTK's English stop words."""
    return (locate("corpora/stopwords") / "english").read_text().split()


def _from_nltk_path(resource: str, home: Path) -> None:
    import nltk

    named = os.environ.get("NLTK_DATA", "").split(os.pathsep)
    for root in filter(None, [*named, *nltk.data.path]):
        _adopt(resource, Path(root), home)


def _from_downloader(resource: str, home: Path) -> None:
    import nltk

    log.info("Fetching NLTK's %s into %s", resource, home)
    with tempfile.TemporaryDirectory(dir=home) as root, contextlib.redirect_stdout(sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            nltk.downloader.Downloader().download(
                Path(resource).name, root, quiet=True, print_error_to=io.StringIO()
            )
        _adopt(resource, Path(root), home)


def _from_conda(resource: str, home: Path) -> None:
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        return
    log.info("NLTK's downloader is out of reach. Fetching conda-forge's nltk_data (500 MB)")
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        prefix = Path(scratch, "env")
        create = ["create", "-y", "-p", str(prefix), "--override-channels", "-c", "conda-forge"]
        subprocess.run([conda, *create, "--no-deps", "nltk_data"], stdout=2, check=False)
        # One large download holds them all, so keep whatever we may need later too.
        for needed in {resource, _TAGGER, *_NEEDED}:
            for root in (prefix / "lib" / "nltk_data", prefix / "nltk_data"):
                _adopt(needed, root, home)


SOURCES: tuple[Callable[[str, Path], None], ...] = _from_nltk_path, _from_downloader, _from_conda


def _adopt(resource: str, root: Path, home: Path) -> None:
    """Copies a resource from root, if it is there. NLTK refuses conda's group-writable files."""
    target = home / resource
    if target.is_dir():
        return
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        copy = Path(scratch, target.name)
        pickled = root / _PICKLED_TAGGER / "averaged_perceptron_tagger.pickle"
        if (root / resource).is_dir():
            shutil.copytree(root / resource, copy, copy_function=shutil.copyfile)
        elif (root / f"{resource}.zip").is_file():
            with zipfile.ZipFile(root / f"{resource}.zip") as archive:
                archive.extractall(scratch)
        elif resource == _TAGGER and pickled.is_file():
            _convert_tagger(pickled, copy)
        else:
            return
        target.parent.mkdir(exist_ok=True)
        for path in (home, target.parent, copy, *copy.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        with contextlib.suppress(OSError):  # another process was quicker
            copy.rename(target)


class _PlainUnpickler(pickle.Unpickler):
    """The old tagger holds only dicts, strings and a set, so nothing else may be loaded."""

    def find_class(self, module: str, name: str) -> Any:
        if name == "set" and module in ("builtins", "__builtin__"):
            return set
        raise StsError(f"NLTK's tagger file refers to {module}.{name}. Reinstall NLTK's data.")


def _convert_tagger(pickled: Path, folder: Path) -> None:
    with pickled.open("rb") as file:
        weights, tag_of_word, tags = _PlainUnpickler(file).load()
    folder.mkdir()
    for name, value in zip(_TAGGER_FILES, (weights, tag_of_word, sorted(tags)), strict=True):
        _tagger_file(folder, name).write_text(json.dumps(value))


def _tagger_file(folder: Path, name: str) -> Path:
    return folder / f"{folder.name}.{name}.json"
