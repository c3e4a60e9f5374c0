"""Shows how far a job is: as a bar on a terminal, and as occasional lines in a log."""

import datetime
import logging
import sys
import time
from typing import Any

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 10
_SECONDS_FOR_A_PACE = 3


class Progress:
    """Work is measured in any unit, such as bytes or stages. `total` is 0 if it is not known."""

    def __init__(self, total: float = 0, bar: bool = True) -> None:
        self.total = total
        self._done = 0.0
        self._rows = 0
        self._started = self._last_line = time.monotonic()
        self._first: tuple[float, float, int] | None = None  # its time, and the work and rows then
        self._bar: Any = None
        if bar and sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
            from rich import console, progress

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.BarColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.description}", markup=False),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task("starting", total=None)

    def __enter__(self) -> "Progress":
        if self._bar is not None:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def begin(self, stage: str) -> None:
        """Names a stage of work that cannot be counted in rows."""
        self._show(
            stage, f"Still {stage}, {_clock(time.monotonic() - self._started)} into the job."
        )

    def advance(self, work: float, rows: int) -> None:
        """The pace counts from the first result, since starting up may take most of the time."""
        now = time.monotonic()
        self._done += work
        self._rows += rows
        self._first = self._first or (now, self._done, self._rows)
        then, done_then, rows_then = self._first
        text = f"{self._rows:,} rows"
        if (seconds := now - then) >= _SECONDS_FOR_A_PACE:
            text += f", {(self._rows - rows_then) / seconds:,.0f} a second"
            if self.total and self._done > done_then:
                left = max(0, self.total - self._done) * seconds / (self._done - done_then)
                text += f", {_clock(left)} left"
        self._show(text, text)

    def _show(self, text: str, line: str) -> None:
        now = time.monotonic()
        is_finished = 0 < self.total <= self._done
        if self._bar is not None:
            total = self.total or None
            self._bar.update(self._task, description=text, completed=self._done, total=total)
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES and not is_finished:
            self._last_line = now
            log.info(line)


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))
