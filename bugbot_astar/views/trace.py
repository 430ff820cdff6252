"""A search's record, step by step, to check an example that was worked by hand."""

from __future__ import annotations

import math
import textwrap
from bisect import bisect_left, insort
from collections.abc import Iterator
from typing import Any

import numpy as np

from bugbot_astar.teaching.lesson import LessonRecord
from bugbot_astar.teaching.trial import Trial
from bugbot_astar.views.captions import CostUnit

MAX_STEPS = 100_000
LISTED = 12
"""Each step shows this many entries of the open list."""

REOPENED_KEY = "A reopened cell waits with f = bound·g + w·h, as late as the bound allows."
SHORTENED_KEY = "As a cell is expanded, a straight line from an earlier corner may lower its g."

Entry = dict[str, Any]
_FIELDS = ("cell", "g", "h", "f", "parent")


def tie_rule(trial: Trial) -> str:
    """Which of the cells with equal f the search takes."""
    if isinstance(trial.record, LessonRecord):
        return "the lowest column, then the lowest row, goes first"
    return f"the {'oldest' if trial.settings.algorithm == 'breadth_first' else 'newest'} goes first"


def waits_longer(trial: Trial) -> bool:
    """Whether `REOPENED_KEY` is needed to make sense of some of its keys."""
    return bool(trial.reexpanded) and 1 < trial.bound < math.inf


def steps(trial: Trial) -> Iterator[Entry]:
    """Each expansion, with what it `queued` and the head of the `open` list that it left.

    Cells are (column, row), and costs are in metres.
    """
    if (record := trial.record) is None:
        return
    queued_g = trial.queued_costs()
    taken = record.taken[:MAX_STEPS].tolist()
    first_pushes = np.searchsorted(record.pushed_by, np.arange(-1, len(taken) + 1)).tolist()
    kept = slice(first_pushes[-1])
    cells = [(column, row) for row, column in record.cells[kept].tolist()]
    parents = [(column, row) for row, column in record.parents[kept].tolist()]
    first_g, g, h, f = (each[kept].tolist() for each in (queued_g, record.g, record.h, record.f))
    order = record.queue_order()
    ranks, by_rank = np.argsort(order).tolist(), order.tolist()
    open_ranks: list[int] = []
    waiting: dict[tuple[int, int], int] = {}  # each open cell's rank

    def entry(push: int) -> Entry:
        parent = cells[taken[step]] if (step := record.pushed_by[push]) >= 0 else None
        return dict(
            zip(_FIELDS, (cells[push], first_g[push], h[push], f[push], parent), strict=True)
        )

    def expanded(push: int) -> Entry:
        """An any-angle search may find a shorter way to a cell as it expands it."""
        parent = parents[push] if record.pushed_by[push] >= 0 else None
        return entry(push) | {
            "g": g[push],
            "f": f[push] + (g[push] - first_g[push]),
            "parent": parent,
        }

    def remove(push: int) -> None:
        if cells[push] in waiting:
            del open_ranks[bisect_left(open_ranks, waiting.pop(cells[push]))]

    def queue(step: int) -> range:
        pushes = range(first_pushes[step + 1], first_pushes[step + 2])
        for push in pushes:
            remove(push)
            waiting[cells[push]] = ranks[push]
            insort(open_ranks, ranks[push])
        return pushes

    queue(-1)
    for step, push in enumerate(taken):
        remove(push)
        yield expanded(push) | {
            "queued": [entry(each) for each in queue(step)],
            "open": [cells[by_rank[rank]] for rank in open_ranks[:LISTED]],
            "open_count": len(open_ranks),
        }


def lines(trial: Trial, unit: CostUnit) -> Iterator[str]:
    """Yield a trial's steps as lines of text."""
    if trial.record is None:
        return
    counts_steps = trial.settings.algorithm == "breadth_first"
    wrapper = textwrap.TextWrapper(80, f"{'       open':<14}", " " * 14, break_on_hyphens=False)

    def row(label: str, entry: Entry) -> str:
        g, h, f = (f"{entry[name] * unit.per_metre:.{unit.decimals}f}" for name in "ghf")
        f = f"{entry['f']:.0f}" if counts_steps else f
        return f"{label:<14}{entry['cell']!s:<13} {g:>9} {h:>9} {f:>9}  {entry['parent'] or 'none'}"

    yield f"{trial.name}. Cells are (column, row), and costs are in {unit.name}."
    if trial.record.in_order:
        yield f"The lowest f is expanded next; in a tie, {tie_rule(trial)}."
    else:
        yield "Cells of nearly equal f are expanded in batches."
    if waits_longer(trial):
        yield REOPENED_KEY
    if trial.settings.connectivity == "any":
        yield SHORTENED_KEY
    if trial.record.reverse:
        yield "This search ran from the goal to the start."
    yield f"\n{'Step':<14}{'Cell':<13} {'g':>9} {'h':>9} {'f':>9}  Parent"
    number = 0
    for number, step in enumerate(steps(trial), start=1):
        yield row(f"{number:<6} expand", step)
        yield from (row("       queue", entry) for entry in step["queued"])
        # With no space inside a cell, a line never breaks there.
        listed = [f"({column},{row})" for column, row in step["open"]] or ["nothing"]
        if more := step["open_count"] - len(step["open"]):
            listed.append(f"and {more} more")
        yield wrapper.fill(" ".join(listed))
    if number < trial.steps:
        yield f"The trace ends here, after {number:,} steps; the search went on."
    yield ""
