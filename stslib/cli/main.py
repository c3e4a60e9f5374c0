"""Runs a command, and turns its failure into a message and an exit status."""

import io
import logging
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

import typer

from stslib._errors import Stopped, StsError
from stslib._startup import start_lightly
from stslib.cli import ending

log = logging.getLogger("stslib")

# Each is a function in the module of its name.
COMMANDS = (
    "score compare mine join link dedupe decontaminate split select filter report evaluate train "
    "features forget prepare fetch"
).split()
_received: list[int] = []  # signals


def _app(wanted: str | None) -> typer.Typer:
    """The application, with just the wanted command if it is known, since each has its imports."""
    app = typer.Typer(
        help="How alike two sentences are in meaning, from 0 to 5.\n\n"
        "Example: sts score pairs.tsv -o scored",
        callback=lambda: None,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [wanted] if wanted in COMMANDS else COMMANDS:
        app.command()(getattr(import_module(f"stslib.cli.{name}"), name))
    return app


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        """Looks sys.stderr up each time, since a progress bar replaces it."""
        prefix = "warning: " if record.levelno == logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main(job: str | None = None, arguments: Sequence[str] | None = None) -> None:
    if arguments is None:  # the process is ours
        signal.signal(signal.SIGINT, _interrupt)
        signal.signal(signal.SIGTERM, _interrupt)
    log.handlers = [_ToStandardError()]
    log.propagate = False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the locale may lack a user's letters
    given = sys.argv[1:] if arguments is None else list(arguments)
    given = [job, *given] if job else given
    summary = None
    message = None
    ending.result.clear()
    try:
        if arguments is None:
            start_lightly()
        summary = ending.summary = ending.summary_file(given)
        _app(next(iter(given), None))(given, prog_name="sts")
        status = 0
    except BaseException as error:
        status, message = _ended_by(error)
    if summary:
        ending.write_summary(summary, status, message)
    sys.exit(status)


def _ended_by(error: BaseException) -> tuple[int, str | None]:
    # Typer, DuckDB and py4j each turn an interruption into something of their own.
    if _received:
        print("Interrupted. Nothing is lost: the same command carries on.", file=sys.stderr)
        return ending.SIGNALLED + _received[0], "interrupted"
    if isinstance(error, SystemExit):  # Typer has said what was wrong with the call, if anything
        said = getattr(error.__context__, "format_message", str)
        return int(error.code or 0), said() if error.code else None
    if not isinstance(error, Exception):
        raise error
    if log.isEnabledFor(logging.DEBUG) and not isinstance(error, StsError | Stopped):
        traceback.print_exception(error)
    print(f"error: {(message := ending.message_of(error))}", file=sys.stderr)
    return ending.status_of(error), message


def _interrupt(number: int, _: object) -> None:
    """A second signal must not break into the tidying up."""
    _received.append(number)
    if len(_received) == 1:
        logging.disable()
        raise KeyboardInterrupt
