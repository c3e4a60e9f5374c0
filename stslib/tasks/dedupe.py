"""`dedupe` keeps one of each set of rows that are the same item, or removes what another corpus
has.

The search gives each row its matches among the earlier rows, and among those that a table has kept
already, through its index. A row that matches a kept row is removed. When a kept row leaves the
table, the rows that were removed for it are judged again.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from stslib._errors import StsError
from stslib._warnings import warn
from stslib.corpus.sources.locations import Source
from stslib.pipeline.checks import warn_if_longer
from stslib.pipeline.sql import DOUBLE, LONG, STRING, where
from stslib.pipeline.staged import NUMBER, Staged
from stslib.reports.dedupe_page import dedupe_page
from stslib.reports.hints import kept_apart, log_likely
from stslib.reports.review import duplicates_to_review, listed_conflicts, widened
from stslib.search.criteria import SURVIVORS, Criteria, Cuts
from stslib.search.index import Index
from stslib.search.ranks import KEEP
from stslib.search.removals import LOSSES, likely_duplicates, losses_in, removed_rows, with_matches
from stslib.search.rows import ColumnOptions
from stslib.search.search import Search, SearchResult
from stslib.search.stored_index import StoredIndex
from stslib.tables.index import IndexFiles
from stslib.tables.receipt import last_commit, version_of
from stslib.tables.revision import Revision
from stslib.tables.target import QueryRows, Target
from stslib.tasks.skeleton.call import Call
from stslib.tasks.skeleton.corpus import Corpus
from stslib.tasks.skeleton.job import Job, Product
from stslib.tasks.skeleton.run import Run
from stslib.tasks.skeleton.shapes import Shape, divided, kept_and_removed

log = logging.getLogger(__name__)

_MATCH = pa.schema(
    {"sts_match": STRING, "sts_match_source": STRING, "sts_match_position": LONG}
    | {"sts_score": DOUBLE, "sts_confidence": DOUBLE, "sts_match_row": LONG}
)
_MOST_GROUPS = 1_000  # whose losses are listed


@dataclass(frozen=True)
class Dedupe(Job):
    cuts: Cuts

    name = "dedupe"
    goal = SURVIVORS  # which tells the search how widely to look
    follows_changes = True
    counts_of_nothing = {"kept": 0, "removed": 0, "copies": 0, "set_aside": []}

    @cached_property
    def criteria(self) -> Criteria:
        return Criteria.of(self.scorer, self.cuts)

    @property
    def judge_name(self) -> str:
        return self.criteria.judge_name

    def settings(self, call: Call, others: Sequence[Source]) -> dict[str, Any]:
        return {
            "min_score": self.cuts.min_score,
            "min_confidence": self.cuts.min_confidence,
            "ignore": sorted(call.columns.ignore) or None,
            "label": call.columns.label,
            "keep": None if call.columns.keep == "first" else call.columns.keep,
            "against": [str(version_of(source)) for source in others] or None,
            "against_commits": list(filter(None, map(last_commit, others))) or None,
        }

    def shapes(
        self, corpus: Corpus, others: Corpus | None, targets: Sequence[Target]
    ) -> list[Shape]:
        return kept_and_removed(corpus, targets, _MATCH)

    def work(self, run: Run) -> Product:
        call = run.call
        compared = run.corpus.compared
        database = run.work.database
        log.info("%s", compared)

        # The rows to judge: the new and the changed ones, and those whose match has gone.
        revision = run.revision([*compared.texts, *compared.columns])
        stored = index = None
        if (table := run.shapes[0].target.table) and not call.against:
            stored = StoredIndex(IndexFiles(table), run.work, self.criteria, compared, revision)
        if stored and run.update.has_earlier_rows:
            index = stored.opened(run.corpus.columns, run.corpus.are_documents)
            revision = revision and _with_orphans(revision, index, run.corpus)
        search, staged, _ = run.read(self.criteria, self.goal, run.readers(revision, in_order=True))

        found = self.duplicates(replace(search, index=index))
        removed = removed_rows(found)
        matches = with_matches(found, removed)
        marked = staged.marked(matches, _MATCH)

        # The rest is for people to read. `likely` rows stay, but would go at a lower cut.
        likely = likely_duplicates(found, removed)
        counts = {
            "kept": staged.counts.total() - marked.size,
            "removed": marked.size,
            "copies": database.count(where(removed, "is_copy")),
            "set_aside": found.shared,
            "compared": [*compared.texts, *(compared.exact or ())],
            "likely": log_likely(database.count(likely), "--review FILE"),
            **kept_apart(found, removed, compared),
        }
        if conflicts := listed_conflicts(found) if compared.label else None:
            counts["conflicts"] = conflicts.size
        if compared.by:
            counts["by"] = _losses(staged, run.corpus.common.columns.field(compared.by), matches)
        # A page and a review also show near misses, which take a second and wider search.
        wide = widened(found.search) if call.report or call.review else found
        return Product(
            staged,
            divided(run.shapes, marked),
            counts,
            page=partial(dedupe_page, call.inputs, found, wide, removed, conflicts),
            review=QueryRows.of(database, duplicates_to_review(found, wide, likely))
            if call.review
            else None,
            conflicts=conflicts,
            pair=(run.corpus.common.sentences.a, "sts_match"),
            index=stored.saved(found, removed) if stored else {},
            revision=revision,
        )

    def duplicates(self, search: Search) -> SearchResult:
        """Runs the search, with a warning if whole rows are too long to match the others."""
        if search.others:
            sizes = (
                f"(SELECT length({s.shown}) AS size FROM {s.query})"
                for s in (search.rows, search.others)
            )
            warn_if_longer(search.work.database, *sizes)
        return search.run()


def check_options(options: ColumnOptions, is_against: bool, takes_content: bool) -> None:
    """Refuses options that are misspelt, or do not go together."""
    if not KEEP.fullmatch(str(options.keep)):
        raise StsError(
            f"cannot keep {options.keep!r}. Choose from: first, longest, max:COL, min:COL."
        )
    if options.ignore and not takes_content:
        raise StsError(
            "with --text, --role or --against only the texts are compared. Leave out --ignore."
        )
    if is_against and (options.label is not None or options.keep != "first"):
        raise StsError(
            "--against removes every row that matches the other corpus, so it has no --keep or "
            "--label. To match only rows with the same label, use --group."
        )


def _with_orphans(revision: Revision, index: Index, corpus: Corpus) -> Revision:
    """Adds, to the rows that are judged, the removed ones whose match is no longer kept."""
    if index.has_lost and len(revision.outputs) < 2:
        warn(
            "kept rows have gone, and any duplicates of them were not stored, so they cannot come "
            "back. To store them from now on, add --removed TABLE."
        )
    kept = f"(SELECT source, in_file, {index.rows.shown} AS text FROM {index.rows.query})"
    return revision.with_orphans(kept, [column.name for column in corpus.columns])


def _losses(staged: Staged, by: pa.Field, removed: str) -> list[dict[str, Any]]:
    view = staged.view(pa.schema([by, NUMBER]))
    rows = (
        f"(SELECT c0 AS name, number IS NOT NULL AS is_removed FROM {view.name} LEFT "
        f"JOIN {removed} ON c1 = number)"
    )
    losses = staged.work.database.rows(f"{losses_in(rows)} LIMIT {_MOST_GROUPS}")
    return [dict(zip(LOSSES.names, row, strict=True)) for row in losses]
