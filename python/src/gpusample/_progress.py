"""Draws the binary's progress events."""

import shutil
import sys

BAR_WIDTH = 20


class ProgressBar:
    """One line on stderr, which each update overwrites."""

    def __init__(self, is_enabled: bool | None) -> None:
        is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_enabled = is_interactive if is_enabled is None else is_enabled
        self._filled_width = 0
        self._line_width = 0

    def update(self, message: str, done: int, total: int) -> None:
        if total > 0:  # an event without a count leaves the bar unchanged
            self._filled_width = BAR_WIDTH * min(done, total) // total
        if self._is_enabled:
            line = f"|{'#' * self._filled_width:{BAR_WIDTH}}| {message}"
            self._write_line(line[: shutil.get_terminal_size().columns - 1])  # a wrapped line cannot be overwritten

    def clear(self) -> None:
        if self._line_width > 0:
            self._write_line("")

    def _write_line(self, line: str) -> None:
        print(f"\r{line:{self._line_width}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._line_width = len(line)
