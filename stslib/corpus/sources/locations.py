"""Turns paths, folders, globs and URIs into a list of single inputs."""

import fnmatch
import glob
import hashlib
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import BinaryIO

from pyarrow import fs

from stslib import _files
from stslib._errors import StsError

log = logging.getLogger(__name__)

STDIN = "-"
CATALOG = "table:"
_HIDDEN = r"(^|/)(\.|~\$|_[^/]*/|_(?![^/]*\.(jsonl|csv|tsv|parquet)\b)|thumbs\.db$|desktop\.ini$)"
# Only whole names: notice-2024.jsonl is data, and so is license.csv.
_ABOUT_THE_DATA = (
    r"(^|/)(\d+-)?((readme|licen[cs]e|notice|copying|citation)(\.[a-z]{2})?"
    r"|(?-i:README|LICEN[CS]E|COPYING)(?-i:[-_][\w-]+|\.[A-Z]+|\.\d)*)(\.(txt|rst|cff|bib))?$"
    r"|(^|/)dataset_(infos?|dict)\.json$"
)
_NOT_DATA = re.compile(rf"(?i){_HIDDEN}|{_ABOUT_THE_DATA}|\.(md|html?|pdf|py|pl|sh)$")
_BOOKKEEPING = re.compile(r"(^|/)(\.git/|_SUCCESS$|\.[^/]*\.(crc$|stslib$|search/))")
_MOST_NAMED = 10
_BESIDE_ARROW = re.compile(r"(^|/)(state\.json|cache-\w+\.arrow)$")


@dataclass(frozen=True)
class Source:
    location: str
    kind: str = "file"  # or xlsx, pipe, delta or catalog; or table or sorted, for staged rows
    size: int = 0
    modified: int = 0
    member: str = ""  # of a zip file
    alias: str = ""  # what it stands for, if it is a temporary copy
    companion: str = ""  # the other file of an aligned pair
    partitions: tuple[tuple[str, str], ...] = ()  # from key=value folders above it

    @property
    def name(self) -> str:
        return (self.alias or self.location) + (f"!{self.member}" if self.member else "")

    @property
    def base_name(self) -> str:
        if self.location == STDIN:
            return "standard input"
        return PurePath(self.member or self.alias or self.location).name

    @property
    def is_piped(self) -> bool:
        """A copy of what came through a pipe."""
        return self.alias.startswith("pipe:")

    @property
    def dataset(self) -> str:
        """MSRpar for STS.input.MSRpar.txt, and pairs for pairs.tsv.gz."""
        name = re.sub(r"^STS\w*\.input\.(surprise\.)?|\.(gz|bz2|xz|zst|zstd)$", "", self.base_name)
        return re.sub(r"\.[a-zA-Z]\w{1,6}$", "", name)


def is_data(relative_path: str) -> bool:
    return not _NOT_DATA.search(relative_path)


def note_skipped(paths: Iterable[str], place: str) -> None:
    names = sorted(path for path in paths if not _BOOKKEEPING.search(path))
    if names:
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        log.info("Skipped in %s, as not data: %s%s.", place, ", ".join(names[:_MOST_NAMED]), more)


def as_inputs(inputs: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> list[str]:
    return [
        os.fspath(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]


def find_sources(
    inputs: Sequence[str],
    may_be_gone: Callable[[str], bool] = lambda _: False,
    skip: str = "",
    takes_documents: bool = False,
) -> list[Source]:
    """The files and tables that names mean, in order, each once. `skip` is the output."""
    found: dict[str, Source] = {}
    for given in inputs:
        listed = _expand(given, takes_documents)
        sources = [s for s in listed if not (skip and s.location.startswith(f"{skip}/"))]
        if not sources and not may_be_gone(_files.absolute(given)):
            problem = "holds no data files" if _files.exists(given) else "does not exist"
            raise StsError(f"{given} {problem}. Check the path.")
        found |= {source.location: source for source in sources}
    return _with_gold(list(found.values()))


def is_gold(name: str) -> bool:
    return bool(re.match(r"STS\w*\.gs\.", PurePath(name).name))


def _with_gold(sources: list[Source]) -> list[Source]:
    """Gives each SemEval input its gold file: the one beside it, or else one among the inputs."""
    golds = [source.location for source in sources if is_gold(source.location)]
    spare = [gold for gold in golds if not _files.exists(".input.".join(gold.rsplit(".gs.", 1)))]
    joined = []
    for source in (source for source in sources if source.location not in golds):
        folder, _, name = source.location.rpartition("/")
        if re.match(r"STS\w*\.input\.", name):
            gold = name.replace(".input.", ".gs.", 1)
            beside = [f"{folder}/{gold}"] if _files.is_file(f"{folder}/{gold}") else []
            found = beside or [other for other in spare if other.endswith(f"/{gold}")]
            if len(found) > 1:
                raise StsError(f"{name} has two gold files, {' and '.join(found[:2])}. Give one.")
            source = replace(source, companion=next(iter(found), ""))
        joined.append(source)
    return joined


def file_source(location: str) -> Source:
    return _source(_files.absolute(location), _files.info(location))


def spooled(source: Source, folder: str) -> Source:
    """A pipe as a file in this folder, named by its content so that a repeat can be told."""
    descriptor, path = tempfile.mkstemp(dir=folder)
    with open(descriptor, "w+b") as copy, open_pipe(source) as pipe:
        shutil.copyfileobj(pipe, copy)
        copy.seek(0)
        alias = f"pipe:{hashlib.file_digest(copy, 'sha1').hexdigest()[:12]}"
    return replace(file_source(path), alias=alias)


def open_pipe(source: Source) -> AbstractContextManager[BinaryIO]:
    return (
        nullcontext(sys.stdin.buffer) if source.location == STDIN else open(source.location, "rb")
    )


def _expand(given: str, takes_documents: bool) -> list[Source]:
    if given.startswith(CATALOG):
        return [Source(given, "catalog")]
    is_special = os.path.exists(given) and not (os.path.isfile(given) or os.path.isdir(given))
    if given == STDIN or is_special:
        return [Source(given, "pipe")]
    if _files.is_file(given):
        return [file_source(given)]
    location = _files.absolute(given)
    if _files.exists(f"{location}/_delta_log"):
        return [Source(location, "delta")]
    if _files.exists(location):
        return _in_folder(location, takes_documents)
    if not re.search(r"[*?[]", given):
        return []
    if _files.is_uri(location):
        root = re.split(r"[*?[]", location)[0].rpartition("/")[0]
        return [
            source
            for source in _in_folder(root, takes_documents)
            if fnmatch.fnmatch(source.location, location)
        ]
    matches = sorted(glob.glob(given, recursive=True))
    ending = ".md" * given.endswith(".md")
    wanted = [match for match in matches if is_data(os.path.basename(match).removesuffix(ending))]
    note_skipped(set(matches).difference(wanted), given)
    return [source for match in wanted for source in _expand(match, takes_documents)]


def _in_folder(location: str, takes_documents: bool) -> list[Source]:
    prefix = len(_files.filesystem(location)[1]) + 1
    files = {
        child.path[prefix:]: child
        for child in _files.children(location, recursive=True)
        if child.is_file
    }
    tables = sorted({path.partition("_delta_log/")[0] for path in files if "/_delta_log/" in path})
    files = {path: child for path, child in files.items() if not path.startswith(tuple(tables))}
    wanted = set(filter(is_data, files))
    if any(path.endswith(".arrow") for path in wanted):
        wanted = {path for path in wanted if not _BESIDE_ARROW.search(path)}
    if takes_documents and all(path.lower().endswith(".txt") for path in wanted):
        wanted |= {path for path in files if path.endswith(".md") and is_data(path[:-3])}
    sources = []
    for path, child in files.items():
        if path in wanted:
            partitions = tuple(re.findall(r"(?:^|/)([^/=]+)=([^/]*)(?=/)", path))
            sources.append(replace(_source(f"{location}/{path}", child), partitions=partitions))
    note_skipped(files.keys() - wanted, location)
    for table in tables:
        log.info(
            "Skipping the Delta table in %s/%s. Name it as an input to read it.", location, table
        )
    return sources


def _source(location: str, found: fs.FileInfo) -> Source:
    return Source(location, "file", found.size, found.mtime_ns or 0)
