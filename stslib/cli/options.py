"""The options that several commands share."""

import functools
import inspect
import json
import logging
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args

from typer import Argument, Option

from stslib._errors import Finished
from stslib.cli import ending

Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT...", help="Files, folders, globs, URIs, table:NAME, or - for standard input."
    ),
]
ModelName = Annotated[
    str | None,
    Option(
        "--model",
        "-m",
        help="default, multi, accurate, accurate-multi, a permanent name such as en-2, sri1, "
        "sri2, sri3, polyu, sri-plus, st:NAME for sentence-transformers, or a folder or URI.",
    ),
]
System = Annotated[
    str,
    Option(help="default, multi, en-1, en-2, sri1, sri2, sri3, polyu, sri-plus, or a recipe file."),
]
LexiconFolder = Annotated[
    str | None, Option("--lexicon", help="From `sts prepare`. [default: the shipped one]")
]
Dataset = Annotated[
    str | None, Option(help="Use this training set's own regressor, such as MSRvid.")
]
Label = Annotated[str | None, Option(help="The column of labels. [default: detected]")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace what is there. A table keeps its old version.")
]
Guard = Annotated[
    bool,
    Option("--guard/--no-guard", help="In CSV, put ' before cells that a spreadsheet would run."),
]
Key = Annotated[
    str | None,
    Option("--id", metavar="COL", help="An input table's key, to follow its updates and deletes."),
]
PartitionBy = Annotated[
    list[str] | None, Option(metavar="COL", help="Partition a new table by this. Repeatable.")
]
DiscardArchived = Annotated[
    bool,
    Option("--discard-archived", help="Let --overwrite drop the rows of files that are gone."),
]
OutputTable = Annotated[
    str | None, Option("--output", "-o", metavar="TABLE", help="A path, a URI, or table:NAME.")
]
Summary = Annotated[
    bool,
    Option("--json", help="Print the summary as JSON; without -o, as standard error's last line."),
]
Roles = Annotated[
    list[str] | None,
    Option("--role", help="Of a chat, compare only these turns, such as user. Repeatable."),
]
MaxErrorRate = Annotated[
    float,
    Option(min=0, max=1, help="Stop if a larger share of 1,000 or more rows cannot be scored."),
]

_READING = {
    "a": Annotated[
        str | None,
        Option("--a", help="The first sentence's column, by name or number, or a path into it."),
    ],
    "b": Annotated[
        list[str] | None,
        Option("--b", help="The second sentence's column. Repeat it for several references."),
    ],
    "layout": Annotated[
        str | None,
        Option(help="delimited, jsonl, json, aligned, lines, documents, parabank, ppdb or stsb."),
    ],
    "delimiter": Annotated[str | None, Option(help="Between fields. Write a tab as \\t.")],
    "quoting": Annotated[str | None, Option(help="none, minimal, spreadsheet or csv.")],
    "header": Annotated[
        bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
    ],
    "skip_rows": Annotated[
        int | None, Option(min=0, help="Title rows to skip, not counting empty ones.")
    ],
    "encoding": Annotated[str | None, Option(help="Such as utf-8, utf-16 or cp1251.")],
    "sheet": Annotated[str | None, Option(help="Of an xlsx workbook.")],
    "limit": Annotated[int | None, Option(min=1, help="Read only this many rows, for a trial.")],
}
_AGAINST = {
    f"against_{name}": Annotated[
        get_args(_READING[name])[0],
        Option(
            f"--against-{flag}" + f"/--against-no-{flag}" * (name == "header"),
            help=f"As --{flag}, for the corpus of --against.",
        ),
    ]
    for name in ("layout", "delimiter", "quoting", "header", "skip_rows", "encoding", "sheet")
    for flag in [name.replace("_", "-")]
}
_WRITING = {
    "output": Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            help="A Delta table, or a file: .tsv, .csv, .jsonl, .json, .txt (each also .gz), "
            ".parquet or .xlsx. [default: standard output]",
        ),
    ],
    "form": Annotated[
        str | None,
        Option(
            "--format",
            help="delta, parquet, tsv, csv, jsonl, json, xlsx or txt. [default: by the ending]",
        ),
    ],
    "overwrite": Overwrite,
    "guard": Guard,
    "partition_by": PartitionBy,
    "discard_archived": DiscardArchived,
}
_RUNNING = {
    "engine": Annotated[
        str | None, Option(help="local or spark. [default: local, unless the call needs Spark]")
    ],
    "cores": Annotated[int | None, Option(min=1, help="How many to use here. [default: all]")],
    "committer": Annotated[
        str | None,
        Option(help="delta-spark or deltalake. [default: deltalake, unless the table needs more]"),
    ],
}
_VERBOSE = Annotated[bool, Option("--verbose", "-v", help="Show Spark's log, and tracebacks.")]
_SUMMARY = Annotated[
    str | None, Option(metavar="FILE", help="Write the result here as JSON, also on failure.")
]
_UNDECIDING = {*_RUNNING, "as_json", "overwrite", "discard_archived"}  # for what is written


def command(function: Callable[..., None], **more: dict[str, Any]) -> Callable[..., None]:
    """Adds the options of every command, and groups for `reading`, `writing` and the others."""
    own = inspect.signature(function).parameters
    groups = {
        **more,
        "reading": _READING,
        "reading_against": _AGAINST,
        "writing": _WRITING,
        "running": _RUNNING,
    }
    added: dict[str, Any] = {
        name: kind for group in groups if group in own for name, kind in groups[group].items()
    }
    added |= {"summary": _SUMMARY, "verbose": _VERBOSE}

    @functools.wraps(function)
    def run(verbose: bool, summary: str | None, **given: Any) -> None:
        """`main` has seen to the summary."""
        spelt = _spelt(function.__name__, given) if "writing" in own else ""
        if verbose:
            logging.getLogger("stslib").setLevel(logging.DEBUG)
        for group in own.keys() & {"reading", "reading_against"}:
            given[group] = _read_options({name: given.pop(name) for name in groups[group]})
        if "writing" in own:
            from stslib.tables.target import OutputOptions

            output, form, overwrite, guard, partition_by, discards = map(given.pop, _WRITING)
            settings = form, overwrite, guard, partition_by or (), discards
            given["writing"] = OutputOptions([output], *settings, spelt)
        if "running" in own:
            from stslib.cli.engine_choice import EngineOptions

            given["running"] = EngineOptions(**{name: given.pop(name) for name in _RUNNING})
        given |= {group: {name: given.pop(name) for name in more[group]} for group in more}
        try:
            function(**given)
        except Finished as finished:
            result = {"is_up_to_date": True}
            announce(result, f"Nothing to do: {finished} is up to date.", "", given["as_json"])

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [found.replace(kind=keyword) for name, found in own.items() if name not in groups]
    parameters += [
        inspect.Parameter(name, keyword, default=_default(kind), annotation=kind)
        for name, kind in added.items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _read_options(given: dict[str, Any]) -> Any:
    from stslib.corpus.reader import read_options

    given = {name.removeprefix("against_"): value for name, value in given.items()}
    if given["delimiter"] in ("\\t", "tab"):
        given["delimiter"] = "\t"
    return read_options(given)


def _spelt(name: str, given: dict[str, Any]) -> str:
    """A call, with the times of the files that it names besides its inputs."""
    from stslib import _files

    unset = {option for option in _AGAINST if given.get(option) is None}
    deciding = {option: given[option] for option in sorted(given.keys() - _UNDECIDING - unset)}
    others = ((given.get(option) or "").removeprefix("st:") for option in ("model", "sample"))
    return repr((name, deciding, [_files.info(place).mtime_ns for place in others if place]))


def _default(kind: Any) -> bool | None:
    return kind is Guard if get_args(kind)[0] is bool else None


def show(result: Mapping[str, Any] | list[dict[str, Any]], text: str, as_json: bool) -> None:
    ending.result.update({"rows": result} if isinstance(result, list) else result)
    print(json.dumps(result, indent=2, ensure_ascii=False) if as_json else text)


def announce(result: Mapping[str, Any], text: str, output: str | None, as_json: bool) -> None:
    """Reports a result on standard error, since the rows may be on standard output."""
    ending.result.update(result)
    log = logging.getLogger("stslib")
    log.info(text + (f" Wrote {output}." if output else ""))
    if as_json:
        (log.info if output is None else print)(json.dumps(result))
