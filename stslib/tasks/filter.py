"""`filter` keeps the scored pairs that pass some rules. Pairs without a score get one first."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming, find_column
from stslib.corpus.inputs import common_schema, read_all
from stslib.corpus.others import TEXT, open_others
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.filters.apply import Filtered
from stslib.filters.cut import Questions, cut
from stslib.filters.rules.rule import Context, Settings
from stslib.pipeline.engine import Database, Engine
from stslib.pipeline.inputs import as_files, find_inputs, open_inputs
from stslib.reports.drawing import drawn_for_review
from stslib.tables.listing import Listing
from stslib.tables.outputs import Outputs, Reads
from stslib.tables.scored import Scored
from stslib.tables.target import OutputOptions, QueryRows, Rows
from stslib.tasks.skeleton.scored_inputs import ScoredInputs

REMOVED = pa.field("sts_removed", pa.string())


class Review(NamedTuple):
    path: str
    seed: int


def filter_pairs(
    engine: Engine,
    inputs: Sequence[str],
    options: ReadOptions,
    writing: OutputOptions,
    *,
    settings: Settings,
    asked: Questions,
    sample: str | None,
    model: str | None,
    columns: list[str],
    review: Review | None,
) -> dict[str, Any]:
    """Writes the kept rows to the first output, and the removed ones to the second, if any.

    `sample` is where `asked` has its labelled pairs from.
    """
    with contextlib.ExitStack() as stack:
        sources = find_inputs(stack, inputs, options)
        listed = find_inputs(stack, settings.get("exclude", []), TextOptions())
        reads = Reads([*inputs, *filter(None, [sample])], sources + listed)
        listing = review and stack.enter_context(Listing(engine, review.path, writing, reads))
        outputs = stack.enter_context(Outputs(engine, writing, writing.targets(engine), reads))
        usual = "multi" if asked.preset == "translations" else "default"
        pairs = ScoredInputs(stack, engine, sources, options, model, usual, outputs.has_table)
        names = [find_column(name.strip(), pairs.schema.names, pairs.name) for name in columns]
        names = [
            name for name in dict.fromkeys(names or pairs.schema.names) if name != REMOVED.name
        ]
        schema = pa.schema(map(pairs.schema.field, names))
        folder = functools.partial(outputs.claim, [schema, schema.append(REMOVED)])
        excluded = excluded_texts(engine, pairs.database, listed, folder) if listed else ""
        scored = pairs.open(folder)
        progress = stack.enter_context(Progress())
        job = Context(
            scored,
            settings,
            excluded,
            engine.broadcast,
            lambda: pairs.workspace(folder()),
            lambda: pairs.scorer,
        )
        keeps_removed = len(outputs.targets) > 1 or bool(pairs.staged)
        verdicts, settings = cut(job, asked, keeps_removed, progress)
        if review and listing:
            drawn = drawn_for_review(scored, review.seed)
            listing.write_pairs(QueryRows.of(scored.database, drawn), scored.record.signature)
            if not writing.names[0]:
                return verdicts.result
        counts = {name: value for name, value in verdicts.result.items() if name != "by"}
        made_by = {"table": scored.name, "rules": settings, **counts}
        record = replace(scored.record, results={"filter": made_by})
        progress.begin(f"writing the {verdicts.result['kept']:,} rows that are kept")
        rows = _selections(pairs, scored, verdicts, schema, has_all_columns=not columns)
        return verdicts.result | outputs.write(rows, [record] * 2, made_by)


def excluded_texts(
    engine: Engine, database: Database, sources: list[Source], folder: Callable[[], str]
) -> str:
    """A query of them. The driver reads them, so they must fit in its memory."""
    readers = open_others(sources, functools.partial(open_inputs, engine), TextOptions(), None)
    if any(source.kind == "catalog" for source in sources):
        readers = as_files(engine, readers, folder(), None)
    batches = read_all(readers, common_schema(readers, Naming.AS_GIVEN), None) if readers else []
    texts = pa.chunked_array([batch[TEXT].drop_null() for batch in batches], pa.string())
    return database.load(pa.table({"text": texts})).named


def _selections(
    pairs: ScoredInputs,
    scored: Scored,
    verdicts: Filtered,
    schema: pa.Schema,
    has_all_columns: bool,
) -> list[Rows]:
    view = scored.view
    counts = verdicts.result
    removed = schema.append(REMOVED)
    if pairs.staged:
        numbers = f"(SELECT {view.column('sts_number')} AS number, removed FROM {verdicts.removed})"
        marked = pairs.staged.marked(numbers, pa.schema([REMOVED]))
        origin = pairs.origin if has_all_columns and schema == pairs.schema else None
        with_reason = origin and origin._replace(is_whole=False)
        return [marked.rows(False, schema, origin), marked.rows(True, removed, with_reason)]
    selected = ", ".join(map(view.column, schema.names))
    order = scored.order_sql
    queries = (
        f"SELECT {selected} FROM {verdicts.kept}",
        f"SELECT {selected}, removed FROM {verdicts.removed}",
    )
    return [
        QueryRows(scored.database, queries[0], order, schema, counts["kept"]),
        QueryRows(scored.database, queries[1], order, removed, counts["rows"] - counts["kept"]),
    ]
