"""What a command hands back, and how that reaches the terminal."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from bugbot_astar.status import Reason

if TYPE_CHECKING:
    from rich.progress import Progress
    from rich.table import Table

DONE, NOT_DONE, BAD_INPUT = 0, 1, 2
"""The exit statuses."""

Draw = Callable[[Path], None]


class CommandReport(NamedTuple):
    """One result in three forms: `fields` for --json, `text` for people, `draw` for --picture."""

    status: int
    fields: dict[str, Any]
    text: str = ""
    draw: Draw | None = None
    table: Table | None = None
    """A table that is printed above the text."""
    error_text: str = ""
    """A line that goes to standard error, with --json too."""

    def show(self, as_json: bool) -> None:
        """Print the result."""
        if as_json:
            print(json.dumps(_strict(self.fields), allow_nan=False), flush=True)
        elif self.text:
            if self.table:
                from rich.console import Console

                # A narrow terminal wraps the lines; rich would cut the figures short instead.
                Console(width=200, markup=False, highlight=False).print(self.table)
            print(self.text, flush=True)
        if self.error_text:
            tell(self.error_text)


def failure(reason: str, message: str, draw: Draw | None = None) -> CommandReport:
    """The report of a command that has no result."""
    is_bad_input = reason in ("BAD_INPUT", Reason.INVALID_GOAL, Reason.NO_POSE)
    return CommandReport(
        BAD_INPUT if is_bad_input else NOT_DONE,
        {"reason": reason, "message": message},
        draw=draw,
        error_text=message if is_bad_input else f"{reason}: {message}",
    )


def tell(message: str) -> None:
    """Print one line on standard error, with any control characters spelt out."""
    line = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in message)
    print(line, file=sys.stderr, flush=True)


def new_table(first: str, *others: str) -> Table:
    """A table with names on the left and figures after them, tight enough for 80 columns."""
    from rich import box
    from rich.table import Column, Table

    figures = (Column(heading, justify="right") for heading in others)
    return Table(first, *figures, box=box.SIMPLE_HEAD, show_edge=False, padding=0)


def progress() -> Progress:
    """A progress bar on standard error, which shows only in a terminal and leaves no trace."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def _strict(value: Any) -> Any:
    """Replace infinity and NaN, which JSON lacks, by null."""
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_strict(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
