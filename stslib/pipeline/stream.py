"""Scores a corpus in this process, and writes its rows in order as they are scored."""

from collections import Counter
from collections.abc import Callable, Sequence

import pyarrow as pa

from stslib._progress import Progress
from stslib.corpus.detection.columns import Naming
from stslib.corpus.inputs import common_schema, open_here, read_all
from stslib.corpus.reader import ReadOptions
from stslib.corpus.writing.writers import Writer
from stslib.models.protocol import ColumnMaker
from stslib.pipeline.checks import refuse_if_broken, warn_if_unfamiliar
from stslib.pipeline.summary import Summary, count_errors, score_total
from stslib.pipeline.task import with_added


def stream_scores(
    inputs: Sequence[str],
    options: ReadOptions,
    maker: ColumnMaker,
    open_writer: Callable[[pa.Schema], Writer],
    max_error_rate: float,
    threads: int,
    progress: Progress,
) -> Summary:
    readers = open_here(inputs, options)
    common = common_schema(readers, Naming.BESIDE_SCORES)
    maker = maker.for_references() if common.has_references else maker
    refuse_if_broken(readers, common, maker, max_error_rate)
    summary, seen = Summary(maker.signature["model"], total=0), Counter[str]()
    schema = pa.schema([*common.columns, *maker.schema, ("sts_raw", pa.string())])
    writer = open_writer(schema)
    with progress:
        for batch in read_all(readers, common, options.limit):
            scored = with_added(batch, common, maker, threads)
            summary.counts += count_errors(scored["sts_error"], scored["sts_raw"])
            summary.total += score_total(scored)
            summary.check(max_error_rate, "this run")
            seen += maker.inspect(*common.sides(batch))
            writer.write(pa.table(scored.select(schema.names)))
            progress.advance(0, len(batch))
    summary.details |= writer.close() or {}
    summary.check(max_error_rate, "this run", is_whole=True)
    summary.warnings = [text for each in readers for text in each.warnings]
    summary.warnings += warn_if_unfamiliar(seen, summary.rows)
    return summary
