"""What a rule is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib.models.scorer import Scorer
from stslib.pipeline.engine import Broadcast
from stslib.pipeline.workspace import Workspace
from stslib.tables.scored import Scored

# By option. With the preset translations, SIDES has the language of each side, and a rule
# about the texts finds the model multi-1 in MODEL, as it was sent to the workers.
Settings = dict[str, Any]
SIDES, MODEL = "sides", "model"
RECURRING = "recurring"  # patterns of the corpus's own junk, by kind
RISE = "min_score_rise"  # how fast the lowest score rises with the logarithm of a pair's length


class Option(NamedTuple):
    """`min_score` is --min-score on the command line, and a keyword in Python."""

    name: str
    kind: Any  # bool for a flag
    help: str
    least: float | None = None
    most: float | None = None
    metavar: str | None = None


class Context(NamedTuple):
    """What a rule in SQL may use. The last two cost something, so they are made on demand."""

    scored: Scored
    settings: Settings
    excluded: str  # a query of the texts of --exclude, as `text`
    broadcast: Callable[[Any, Any], Broadcast]
    workspace: Callable[[], Workspace]
    scorer: Callable[[], Scorer]


class Test(NamedTuple):
    rows: str  # what follows FROM. It must keep the columns that it was given
    failures: dict[str, str]  # by reason, in order: the condition under which a row goes


@dataclass(frozen=True)
class Rule:
    option: Option | None

    def applies(self, settings: Settings) -> bool:
        return self.option is None or self.option.name in settings


@dataclass(frozen=True)
class TextRule(Rule):
    """Marks the pairs of a batch that fail. It sees only those that earlier rules have left."""

    reason: str
    fails: Callable[[pa.Array, pa.Array, Settings], np.ndarray]
    for_translations: bool | None = None  # only with that preset, only without it, or either way

    def applies(self, settings: Settings) -> bool:
        return super().applies(settings) and self.for_translations in (None, SIDES in settings)


@dataclass(frozen=True)
class SqlRule(Rule):
    """A rule on a query of the rows. If it `compares_rows`, it sees only those still there."""

    test: Callable[[Context, str], Test]
    compares_rows: bool = False
