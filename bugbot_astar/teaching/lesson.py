"""The lesson's own search: `best_first` on a grid, with the lesson's ties and no reopening."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import FREE, GridMap
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search import best_first as plain
from bugbot_astar.search.heuristics import CLOSED_FORMS, in_cells
from bugbot_astar.search.record import SearchRecord

Cell = tuple[int, int]  # row, column

# A diagonal is cut to 40 binary places, so that sums are exact and equal routes tie. Keys are
# rounded for the same reason: a tie must not depend on how a heuristic's formula is written.
_ROOT_2 = round(math.sqrt(2) * 2**40) / 2**40
_KEY_DECIMALS = 6
_STRAIGHT = {(0, 1): 1.0, (1, 0): 1.0, (0, -1): 1.0, (-1, 0): 1.0}
_DIAGONAL = dict.fromkeys(((1, 1), (1, -1), (-1, 1), (-1, -1)), _ROOT_2)


@dataclass(frozen=True, eq=False)
class LessonRecord(SearchRecord):
    """The record of a search whose queue is ordered by (f, column, row)."""

    def queue_order(self) -> NDArray[np.intp]:
        order: NDArray[np.intp] = np.lexsort((*self.cells.T, self.f))
        return order


def fits_the_lesson(settings: PlannerSettings) -> bool:
    """Whether `search_lesson` can honour these settings."""
    return (
        settings.padded_radius == 0
        and settings.soft_cost == (0, 0)
        and settings.connectivity != "any"
        and settings.heuristic != "landmarks"
        and not settings.smooth_path
        and not settings.keepout_mask
    )


def search_lesson(
    grid: GridMap, settings: PlannerSettings, start: Cell, goals: Collection[Cell]
) -> tuple[list[Cell], LessonRecord]:
    """The route and the record of a search with a closed form or a user's function."""
    free = {(row, column) for row, column in np.argwhere(grid.cells == FREE).tolist()}
    moves = _STRAIGHT if settings.connectivity == "four" else _STRAIGHT | _DIAGONAL
    counts_steps = settings.algorithm == "breadth_first"
    chosen = settings.heuristic if settings.algorithm in ("astar", "greedy") else "zero"
    form = in_cells(chosen, grid.resolution) if callable(chosen) else CLOSED_FORMS[chosen]
    key = plain.greedy if settings.algorithm == "greedy" else plain.weighted_astar(settings.weight)

    def neighbours(cell: Cell) -> Iterator[tuple[Cell, float]]:
        row, column = cell
        for (up, across), length in moves.items():
            if (row + up, column + across) in free and (
                settings.cut_corners or {(row + up, column), (row, column + across)} <= free
            ):
                step = row + up, column + across
                yield step, 1.0 if counts_steps else length * _rate(grid, cell, step)

    def heuristic(cell: Cell) -> float:
        return min(form(abs(cell[1] - column), abs(cell[0] - row)) for row, column in goals)

    pushes: list[tuple[Cell, Cell, float, float, float]] = []
    search = plain.best_first(
        start,
        lambda cell: cell in goals,
        neighbours,
        heuristic,
        lambda g, h: round(key(g, h), _KEY_DECIMALS),
        reopen=False,
        tie_break=lambda cell: cell[::-1],  # by column, then by row
        on_queue=lambda *push: pushes.append(push),
    )
    return search.path, _record(pushes, search.expanded, grid, counts_steps)


def _rate(grid: GridMap, one: Cell, other: Cell) -> float:
    """How many times its length a step between two cells costs."""
    return 1.0 if grid.terrain is None else float(grid.terrain[one] + grid.terrain[other]) / 2


def _record(
    pushes: list[tuple[Cell, Cell, float, float, float]],
    expanded: list[Cell],
    grid: GridMap,
    counts_steps: bool,
) -> LessonRecord:
    cells, parents, g, h, f = zip(*pushes, strict=True)
    step_of = {cell: step for step, cell in enumerate(expanded)}
    newest = {cell: push for push, cell in enumerate(cells)}
    costs, resolution = np.array(g), grid.resolution
    if counts_steps:  # the search never added up the true lengths
        for push, (cell, parent) in enumerate(zip(cells, parents, strict=True)):
            costs[push] = costs[newest[parent]] + math.dist(cell, parent) * _rate(
                grid, cell, parent
            )
    return LessonRecord(
        cells=np.array(cells, np.int32),
        parents=np.array(parents, np.int32),
        g=costs * resolution,
        h=np.array(h) * resolution,
        f=np.array(f) * (1 if counts_steps else resolution),
        pushed_by=np.array([-1, *(step_of[parent] for parent in parents[1:])], np.int32),
        jumps=np.zeros(len(cells), bool),
        taken=np.array([newest[cell] for cell in expanded], np.int32),
        reverse=False,
        in_order=True,
        complete=True,
    )
