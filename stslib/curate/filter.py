"""The job that filters scored pairs."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming, find_column
from stslib.corpus.inputs import common_schema, read_all
from stslib.corpus.others import TEXT, open_others
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.curate.export import Outputs, Rows, Selection, Writing
from stslib.curate.presets import for_model
from stslib.curate.rules.rule import Context, Settings
from stslib.curate.scored_inputs import ScoredInputs
from stslib.curate.threshold import Calibration
from stslib.curate.verdicts import Verdicts, judged
from stslib.pipeline.engine import Database, Engine
from stslib.pipeline.inputs import as_files, find_inputs, open_inputs
from stslib.pipeline.scored import Scored

REMOVED = pa.field("sts_removed", pa.string())


def filter_pairs(
    engine: Engine,
    inputs: Sequence[str],
    options: ReadOptions,
    writing: Writing,
    *,
    settings: Settings,
    preset: str | None,
    model: str | None,
    columns: list[str],
    calibration: Calibration | None,
) -> dict[str, Any]:
    """Writes the kept rows to the first output, and the removed ones to the second, if any."""
    with contextlib.ExitStack() as stack:
        sources = find_inputs(stack, inputs, options)
        listed = find_inputs(stack, settings.get("exclude", []), TextOptions())
        read = [*inputs, *([calibration.sample] if calibration else [])]
        outputs = stack.enter_context(Outputs(engine, writing, read, sources + listed))
        usual = "multi" if preset == "translations" else "default"
        pairs = ScoredInputs(stack, engine, sources, options, model, usual, outputs.has_table)
        chosen = {}
        if calibration:
            chosen = {"sample": calibration.threshold(pairs, is_input=calibration.sample in inputs)}
            settings |= {"min_score": chosen["sample"]["threshold"]}
        settings = for_model(settings, preset, pairs.record.model.name, pairs.record.languages)
        names = [find_column(name.strip(), pairs.schema.names, pairs.name) for name in columns]
        names = [
            name for name in dict.fromkeys(names or pairs.schema.names) if name != REMOVED.name
        ]
        schema = pa.schema(map(pairs.schema.field, names))
        folder = functools.partial(outputs.claim, [schema, schema.append(REMOVED)])
        excluded = excluded_texts(engine, pairs.database, listed, folder) if listed else ""
        scored, progress = pairs.open(folder), stack.enter_context(Progress())
        job = Context(
            scored,
            settings,
            excluded,
            engine.send,
            lambda: pairs.workspace(folder()),
            lambda: pairs.scorer,
        )
        verdicts = judged(job, len(outputs.targets) > 1 or bool(pairs.staged), progress)
        made_by = {"table": scored.name, "rules": settings, **verdicts.result}
        record = replace(scored.record, results={"filter": made_by})
        progress.begin("writing")
        rows = _selections(pairs, scored, verdicts, schema, has_all_columns=not columns)
        return verdicts.result | outputs.write(rows, [record] * 2, made_by) | chosen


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
    verdicts: Verdicts,
    schema: pa.Schema,
    has_all_columns: bool,
) -> list[Rows]:
    view, counts, removed = scored.view, verdicts.result, schema.append(REMOVED)
    if pairs.staged:
        numbers = f"(SELECT {view.column('sts_number')} AS number, removed FROM {verdicts.removed})"
        marked = pairs.staged.marked(numbers, pa.schema([REMOVED]))
        origin = pairs.origin if has_all_columns and schema == pairs.schema else None
        with_reason = origin and origin._replace(is_whole=False)
        return [marked.rows(False, schema, origin), marked.rows(True, removed, with_reason)]
    selected, order = ", ".join(map(view.column, schema.names)), scored.order_sql
    queries = (
        f"SELECT {selected} FROM {verdicts.kept}",
        f"SELECT {selected}, removed FROM {verdicts.removed}",
    )
    return [
        Selection(scored.database, queries[0], order, schema, counts["kept"]),
        Selection(scored.database, queries[1], order, removed, counts["rows"] - counts["kept"]),
    ]
