"""What an output table holds: by which job, model and options, and from which inputs."""

import base64
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pyarrow as pa

from stslib._errors import StsError, cannot_continue
from stslib.corpus.detection.columns import Naming
from stslib.corpus.detection.sentences import Sentences
from stslib.corpus.inputs import CommonSchema
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import file_source
from stslib.models.lexical.recipe import read_recipe
from stslib.models.names import ModelId
from stslib.pipeline.pieces import Piece
from stslib.tables.delta.foreign import ForeignEdits
from stslib.tables.history import Followed
from stslib.tables.input_files import FileState, InputFiles

# 1 had no languages; 2 had no judges or notes, and followed no table; 3 had no commits' digests.
VERSION = 4
# Settings that a table from before their time may take up.
_NEWER_SETTINGS = ("ignore", "min_confidence", "against_commits")
_JOBS = ("filter", "mine", "dedupe")  # whose results version 1 had under their own names


@dataclass
class Record:
    signature: dict[str, Any] = field(default_factory=dict)  # the model, and the options
    languages: list[str] = field(default_factory=list)  # the model's, if they are known
    a: str = ""  # the columns of a pair's sentences
    b: str = ""
    more: list[str] = field(default_factory=list)  # further columns of references
    columns: str = ""  # the inputs' schema, encoded. Empty until the table has had an input
    files: InputFiles = field(default_factory=InputFiles)
    # By input of an unfinished file: the byte or row to go on from, or None if that input is done.
    progress: dict[str, int | None] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)  # the inputs that are tables
    followed: dict[str, Sequence[Any]] = field(default_factory=dict)  # some, each as Followed
    key: str | None = None  # as --id and --order-by last gave them
    order_by: str | None = None
    trained: dict[str, Any] = field(default_factory=dict)  # as `ColumnMaker` has it
    results: dict[str, dict[str, Any]] = field(default_factory=dict)  # by job, but for `score`
    quoting: list[str] = field(default_factory=list)  # other outputs, which no erasure reaches

    # The rest is for tables of kept and removed rows.
    texts: list[str] = field(default_factory=list)  # the columns that were compared
    are_documents: bool = False  # each file was one row
    notes: list[str] | None = None  # the columns that look like notes, if all content counted
    index: dict[str, Any] = field(default_factory=dict)  # its files, and what they were made for
    judges: list[str] = field(default_factory=list)  # that have decided its rows, the latest last
    generation: str = ""  # the two tables have the same, until they are overwritten
    edit_id: str = ""  # they and the index have the same, unless an edit was interrupted
    outputs: list[str] = field(default_factory=list)  # where the two were, if both are tables

    @classmethod
    def parse(cls, text: bytes, table: str) -> "Record":
        stored = json.loads(text)
        if (version := stored.pop("version")) > VERSION:
            raise StsError(f"{table} was written by a newer stslib. Upgrade stslib.")
        for each in (stored, stored.get("index", {})):
            if "turn" in each:  # as version 3 called it
                each["edit_id"] = each.pop("turn")
        files = InputFiles({n: FileState(**state) for n, state in stored.pop("files", {}).items()})
        results = {job: stored.pop(job) for job in _JOBS if job in stored}
        record = cls(**{"results": results} | stored, files=files)
        if version == 1 and (name := record.model.name) and not name.startswith("st:"):
            is_multi = name.startswith("multi-1")
            record.languages = read_recipe("multi-1").languages if is_multi else ["en"]
        return record

    def to_json(self) -> bytes:
        return json.dumps({"version": VERSION, **asdict(self)}).encode()

    def after(self, earlier: "Record") -> "Record":
        """This record as it replaces another. It keeps that one's list of quoting files."""
        places = {*self.quoting, *earlier.quoting, *earlier.outputs[1:]} - set(self.outputs)
        return replace(self, quoting=sorted(places))

    def despite(self, foreign: ForeignEdits) -> "Record":
        """This record without what other writers' commits have made untrue."""
        return replace(
            self,
            index={} if foreign.has_any else self.index,
            followed={} if foreign.adds_rows else self.followed,
        )

    @property
    def job(self) -> str:
        return next(iter(self.results), "score")

    @property
    def has_index(self) -> bool:
        """Whether its job keeps an index of the rows, even if that has to be made again."""
        return self.job == "dedupe" and not self.signature.get("against")

    @property
    def model(self) -> ModelId:
        return ModelId.of(self.signature)

    @property
    def model_location(self) -> str | None:
        """What `load` takes to open the table's model, if the table knows that."""
        return self.trained.get("folder") or (self.model.hash and self.model.shipped) or None

    @property
    def sentences(self) -> Sentences:
        return Sentences(self.a, self.b, tuple(self.more))

    @property
    def common(self) -> CommonSchema | None:
        if not self.columns:
            return None
        columns = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.columns)))
        return CommonSchema(columns, self.sentences, Naming.IN_TABLE)

    def since(self, table: str) -> Followed | None:
        """How an input table stood when the output last agreed with it, if that is known."""
        return Followed(*self.followed[table]) if table in self.followed else None

    def check_resumable(self, signature: dict[str, Any], table: str, job: str = "score") -> None:
        if self.job != job:
            raise cannot_continue(table, f"it was written by `sts {self.job}`")
        before = self.signature
        if self.model.hash == ModelId.of(signature).hash:
            before = before | {"model": signature["model"]}  # one hash, under two names
        differences = [
            f"{_called(key)} was {_shown(before.get(key))}, and is now {_shown(signature.get(key))}"
            for key in before | signature
            if before.get(key) != signature.get(key)
            if key in before or key not in _NEWER_SETTINGS
        ]
        if differences:
            raise cannot_continue(table, "; ".join(differences))

    def set_columns(self, columns: pa.Schema) -> None:
        self.columns = base64.b64encode(columns.serialize()).decode()

    def add_tables(self, names: Iterable[str]) -> None:
        self.tables = list(dict.fromkeys([*self.tables, *names]))

    def advance(self, pieces: Sequence[Piece], last_of_file: dict[str, Reader]) -> None:
        """Notes that these pieces are done. A file may hold several inputs, as an archive does."""
        for piece in pieces:
            source = piece.reader.source
            if source.kind == "table":
                self.add_tables([source.name])
                continue
            self.progress[source.name] = piece.stop
            is_finished = piece.stop is None and last_of_file[source.location] is piece.reader
            for file in (source, *([file_source(source.companion)] if source.companion else [])):
                name = file.alias or file.location
                if name not in self.files:
                    self.files[name] = FileState.of(file)
                self.files[name].finished = is_finished
            if is_finished:
                del self.progress[source.name]


def _called(key: str) -> str:
    names = {"model": "the model", "against_commits": "the last commit of --against"}
    return names.get(key) or f"the option --{key.replace('_', '-')}"


def _shown(value: Any) -> str:
    return "not set" if value is None else str(value)
