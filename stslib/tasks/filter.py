"""`filter` keeps the scored pairs that pass some rules. Pairs without a score get one first."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stslib._errors import StsError
from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming, find_column
from stslib.corpus.inputs import common_schema, read_all
from stslib.corpus.others import TEXT, open_others
from stslib.corpus.reader import ReadOptions, TextOptions
from stslib.corpus.sources.locations import Source
from stslib.filters.apply import Filtered, judged
from stslib.filters.presets import for_model
from stslib.filters.rules.rule import Context, Settings
from stslib.models.training.labelled import read_labelled
from stslib.models.training.labels import lowest_good
from stslib.pipeline.engine import Database, Engine
from stslib.pipeline.inputs import as_files, find_inputs, open_inputs
from stslib.reports.measures import threshold_for
from stslib.tables.outputs import Outputs, Reads
from stslib.tables.scored import Scored
from stslib.tables.target import OutputOptions, QueryRows, Rows
from stslib.tasks.skeleton.scored_inputs import ScoredInputs

REMOVED = pa.field("sts_removed", pa.string())


class Calibration(NamedTuple):
    """Chooses the score to cut at, from a labelled sample."""

    precision: float
    sample: str
    label: str | None
    good_from: float | None

    def threshold(self, inputs: ScoredInputs, is_input: bool) -> dict[str, float]:
        pairs = read_labelled([self.sample], label=self.label)
        if is_input and inputs.is_scored:
            scores = read_labelled([self.sample], label="sts_score").labels
        else:
            scores = inputs.scorer.scores(pairs.a, pairs.b)
        usable = pairs.usable(~np.isnan(scores))
        if not len(labels := pairs.labels[usable]):
            raise StsError(f"no pair of {self.sample} has both a score and a label. Check --label.")
        good_from = lowest_good(labels) if self.good_from is None else self.good_from
        if found := threshold_for(self.precision, scores[usable], labels >= good_from):
            return found
        raise StsError(
            f"no cut reaches a precision of {self.precision:g} on {self.sample}, "
            f"taking labels from {good_from:g} as good.\n"
            "Ask for less, or set --good-from."
        )


def filter_pairs(
    engine: Engine,
    inputs: Sequence[str],
    options: ReadOptions,
    writing: OutputOptions,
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
        outputs = stack.enter_context(
            Outputs(engine, writing, writing.targets(engine), Reads(read, sources + listed))
        )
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
