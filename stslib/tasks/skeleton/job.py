"""What a job on texts must say for itself. `runner.run_job` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, ClassVar

from stslib._errors import StsError
from stslib.corpus.reader import Reader
from stslib.corpus.sources.locations import Source
from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Engine
from stslib.pipeline.staged import Staged
from stslib.search.criteria import Criteria
from stslib.tables.revision import Revision
from stslib.tables.target import Rows, Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape

Result = dict[str, Any]  # as --json prints it


@dataclass(frozen=True)
class Product:
    """What a job's work has made, ready to be written."""

    read: Staged
    rows: list[Rows]  # for each output
    counts: Result
    page: Callable[[Result], str] | None = None  # for --report, from the whole result
    review: Rows | None = None
    conflicts: Rows | None = None
    pair: tuple[str, str] = ("", "")  # the columns of two texts, if an output has pairs
    index: dict[str, Any] = field(default_factory=dict)  # as the record is to describe it
    revision: Revision | None = None


@dataclass(frozen=True)
class Job(ABC):
    """A job's own settings, which are checked on creation, and its own work."""

    scorer: Scorer

    name: ClassVar[str]
    # A job that divides rows into kept and removed ones can keep its tables up to date.
    follows_changes: ClassVar[bool] = False
    counts_of_nothing: ClassVar[Result] = {}  # for when they are up to date already
    logs_renames: ClassVar[bool] = True  # of the inputs' own sts_ columns

    def __post_init__(self) -> None:
        _ = self.criteria  # refuses a cut that makes no sense, or a model that cannot search

    @property
    @abstractmethod
    def criteria(self) -> Criteria:
        """What counts as a match."""

    @property
    def judge_name(self) -> str:
        return ""

    @abstractmethod
    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        """What the outputs' record notes of how they were made. `others` are those of --against."""

    def ready(self, engine: Engine, call: Call, others: Sequence[Source]) -> "Job":
        """The job with anything that it reads just once, before the plan is made."""
        return self

    def with_columns(
        self, engine: Engine, call: Call, sources: Sequence[Source], others: Sequence[Source]
    ) -> tuple["Job", Call]:
        """The job and the call, with any columns that it chooses from a look at the inputs."""
        return self, call

    def prepared(self, call: Call, reader: Reader) -> Reader:
        """An input as this job reads it."""
        return reader

    def open_others(
        self, engine: Engine, call: Call, others: Sequence[Source], corpus: Corpus
    ) -> Corpus | None:
        return corpus.others(engine, others, call.reading) if call.against else None

    @abstractmethod
    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        """The columns of each output."""

    @abstractmethod
    def work(self, run: Run) -> Product: ...


def check_seed(seed: Any) -> None:
    if not isinstance(seed, Integral):
        raise StsError(f"the seed is {seed!r}. Give a whole number.")
