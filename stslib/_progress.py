"""Shows rows, rate and time left: as a bar on a terminal, and as occasional lines in a log."""

import datetime
import logging
import sys
import time
from typing import Any

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 10


class Progress:
    """Work is measured in any unit, such as bytes. `total` may be 0 if it is not known."""

    def __init__(self, total: float, bar: bool = True) -> None:
        self.total, self.done, self._rows = total, 0.0, 0
        self._started = self._last_line = time.monotonic()
        self._bar: Any = None
        if bar and sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
            from rich import console, progress

            columns = (
                progress.SpinnerColumn(),
                progress.BarColumn(),
                progress.TextColumn("{task.description}"),
            )
            self._bar = progress.Progress(
                *columns,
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

    def advance(self, work: float, rows: int) -> None:
        self.done, self._rows, now = self.done + work, self._rows + rows, time.monotonic()
        seconds = now - self._started
        text = f"{self._rows:,} rows, {self._rows / seconds:,.0f} a second"
        if self.total and self.done:
            left = seconds * max(0, self.total / self.done - 1)
            text += f", {datetime.timedelta(seconds=round(left))} left"
        if self._bar is not None:
            self._bar.update(
                self._task, description=text, completed=self.done, total=self.total or None
            )
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES and not 0 < self.total <= self.done:
            self._last_line = now
            log.info(text)
