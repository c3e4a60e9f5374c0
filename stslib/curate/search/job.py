"""What `mine` and `dedupe` have in common: from their inputs to the rows that match."""

import contextlib
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming
from stslib.corpus.reader import TextOptions
from stslib.curate.export import Target
from stslib.curate.search.judge import Judge
from stslib.curate.search.matches import SCHEMA, Matches
from stslib.curate.search.rows import Corpus, Rows
from stslib.curate.search.spread import Search, read_matches
from stslib.curate.search.stages import Stages
from stslib.models.foreign import foreign_counts, warn_if_foreign
from stslib.pipeline.engine import Database, Engine
from stslib.pipeline.parts import write_part
from stslib.pipeline.record import FileState, Record
from stslib.pipeline.summary import Summary
from stslib.text.pairs import as_texts

log = logging.getLogger(__name__)

_INSPECTED = 1_000  # rows


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    against: Corpus | None

    def record(self, judge: Judge, job: str, result: dict[str, Any]) -> Record:
        both = (reader for each in (self.corpus, self.against) if each for reader in each.readers)
        files = {reader.source.name: FileState() for reader in both}
        return Record(judge.signature, judge.scorer.languages, files=files, results={job: result})


@dataclass(frozen=True)
class Found:
    """The names of queries have the columns of `Rows.sql`."""

    database: Database
    stages: Stages
    rows: Rows
    numbered: str  # the rows, with `first`: the number of the first exact copy, or null
    others: str  # the rows that `earlier` refers to, with n, source, place and text
    matches: Matches
    summary: Summary

    def load(self, matches: Matches) -> str:
        """As a query with later, earlier and score."""
        part = write_part([matches.batch], SCHEMA, self.stages.prefix)
        view = self.database.parts([part] if part.rows else [], SCHEMA)
        return f"(SELECT c0 AS later, c1 AS earlier, c2 AS score FROM {view.name})"


@contextlib.contextmanager
def opened(
    engine: Engine,
    inputs: Sequence[str],
    against: Sequence[str],
    options: TextOptions,
    group: str | None,
    naming: Naming,
) -> Iterator[Inputs]:
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Corpus.open(engine, inputs, options, group, naming, scratch)
        if not against:
            yield Inputs(corpus, None)
            return
        # Its layout is its own. With one text, any column of sentences will do in place of that.
        wanted = TextOptions(
            text=tuple(corpus.texts),
            takes_any=len(corpus.texts) == 1,
            encoding=options.encoding,
            layout=options.layout if options.layout == "lines" else None,
        )
        yield Inputs(corpus, Corpus.open(engine, against, wanted, group, naming, scratch))


@contextlib.contextmanager
def searched(
    engine: Engine,
    inputs: Inputs,
    judge: Judge,
    target: Target,
    check: Callable[[Rows], None] = lambda _: None,
) -> Iterator[Found]:
    """The work is kept beside the target until the block ends. `check` may refuse the rows."""
    corpus, against = inputs.corpus, inputs.against
    settings = corpus.identity, against and against.identity, judge.signature
    with target.workplace() as folder, engine.database() as database, Progress() as progress:
        stages, sent = Stages(engine, folder, settings), engine.send(judge, judge.signature)
        progress.begin("reading")
        rows = corpus.rows("rows", stages, database, sent)
        summary = Summary(judge.signature["model"], rows.errors())
        if summary.rows and summary.rows == sum(summary.errors.values()):
            raise StsError(f"no row can be compared ({summary.listed}). Check the detected layout.")
        check(rows)
        summary.warnings = [text for reader in corpus.readers for text in reader.warnings]
        summary.warnings += _warn_if_foreign(rows, judge, summary.rows)
        texts = [f"t{n}" for n in range(len(corpus.texts))]
        key, shown = ", ".join(["g", *texts]), f"concat_ws(' | ', {', '.join(texts)})"
        query = (
            f"SELECT min(n), false, {key} FROM {rows.sql} AS r WHERE error IS NULL GROUP BY {key}"
        )
        others = f"(SELECT n, source, place, {shown} AS text FROM {rows.sql} AS r)"
        if against:
            wanted = against.rows("against", stages, database, sent)
            summary.warnings += _warn_if_unread(wanted)
            theirs = _as_texts(wanted, texts)
            query += f" UNION ALL SELECT min(n), true, {key} FROM {theirs} AS r GROUP BY {key}"
            others = f"(SELECT n, source, place, {shown} AS text FROM {theirs} AS r)"
        parts = Search(stages, database, judge, progress).matches(query, len(texts), bool(against))
        first = f"min(CASE WHEN error IS NULL THEN n END) AS first FROM {rows.sql} AS r"
        same = " AND ".join(f"r.{name} = f.{name}" for name in ["g", *texts])
        numbered = (
            f"(SELECT r.*, first FROM {rows.sql} AS r LEFT JOIN "
            f"(SELECT {key}, {first} GROUP BY {key}) AS f ON {same} AND error IS NULL)"
        )
        progress.begin("writing")
        yield Found(database, stages, rows, numbered, others, read_matches(parts), summary)


def _as_texts(rows: Rows, texts: list[str]) -> str:
    """A file of pairs gives each of its sentences as a row."""
    if len(texts) > 1:
        return f"(SELECT * FROM {rows.sql} AS r WHERE error IS NULL)"
    width = len(rows.texts)
    each = (
        f"SELECT n * {width} + {k} AS n, source, place, g, t{k} AS t0 FROM {rows.sql} AS r "
        f"WHERE trim(t{k}) <> ''"
        for k in range(width)
    )
    return f"({' UNION ALL '.join(each)})"


def _warn_if_unread(against: Rows) -> list[str]:
    """A row that is not read cannot show a leak."""
    found = Summary("", against.errors())
    if not found.rows:
        warning = "the corpus of --against is empty, so nothing can match."
    elif found.errors:
        warning = f"some rows of --against were not compared in full ({found.listed})."
    else:
        return []
    log.warning(warning)
    return [warning]


def _warn_if_foreign(rows: Rows, judge: Judge, count: int) -> list[str]:
    some = rows.database.rows(
        f"SELECT t0 FROM {rows.sql} AS r ORDER BY n % 1009, n LIMIT {_INSPECTED}"
    )
    texts = as_texts([text for (text,) in some])
    return warn_if_foreign(foreign_counts(judge.scorer.languages, texts, texts), count)
