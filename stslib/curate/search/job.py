"""What `mine` and `dedupe` have in common: from their inputs to the rows that match."""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from stslib._progress import Progress
from stslib.corpus.columns import Naming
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
from stslib.pipeline.summary import Summary
from stslib.text.pairs import as_texts

_INSPECTED = 1_000  # rows


@dataclass(frozen=True)
class Inputs:
    corpus: Corpus
    against: Corpus | None

    @property
    def record(self) -> dict[str, Any]:
        both = (reader for each in (self.corpus, self.against) if each for reader in each.readers)
        return {"files": {reader.source.name: {} for reader in both}}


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
        several = len(corpus.texts) > 1
        wanted = TextOptions(
            text=tuple(corpus.texts), takes_any=not several, encoding=options.encoding
        )
        yield Inputs(corpus, Corpus.open(engine, against, wanted, group, naming, scratch))


@contextlib.contextmanager
def searched(engine: Engine, inputs: Inputs, judge: Judge, target: Target) -> Iterator[Found]:
    """The work is kept beside the target until the block ends without an error."""
    corpus, against = inputs.corpus, inputs.against
    settings = corpus.identity, against and against.identity, judge.signature
    with target.workplace() as folder, engine.database() as database, Progress() as progress:
        stages, sent = Stages(engine, folder, settings), engine.send(judge, judge.signature)
        progress.begin("reading")
        rows = corpus.rows("rows", stages, database, sent)
        summary = Summary(judge.signature["model"], rows.errors(database))
        summary.check(1 - 1e-9, "the input", is_whole=True)
        summary.warnings = [text for reader in corpus.readers for text in reader.warnings]
        summary.warnings += _warn_if_foreign(database, rows, judge, summary.rows)
        texts = [f"t{n}" for n in range(len(corpus.texts))]
        key, shown = ", ".join(["g", *texts]), f"concat_ws(' | ', {', '.join(texts)})"
        query = (
            f"SELECT min(n), false, {key} FROM {rows.sql} AS r WHERE error IS NULL GROUP BY {key}"
        )
        others = f"(SELECT n, source, place, {shown} AS text FROM {rows.sql} AS r)"
        if against:
            theirs = _as_texts(against.rows("against", stages, database, sent), texts)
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


def _warn_if_foreign(database: Database, rows: Rows, judge: Judge, count: int) -> list[str]:
    some = database.rows(f"SELECT t0 FROM {rows.sql} AS r ORDER BY n % 1009, n LIMIT {_INSPECTED}")
    texts = as_texts([text for (text,) in some])
    return warn_if_foreign(foreign_counts(judge.scorer.model, texts, texts), count)
