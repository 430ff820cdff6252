"""The searches that `compare` runs, and what it measures of each."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.cli.lesson import search_lesson
from bugbot_astar.cli.plan import Point
from bugbot_astar.maps.grid import FREE
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.heuristics import FITTING, overestimate
from bugbot_astar.status import Reason

Result = TypeVar("Result")

TABLE_HEURISTICS = ("landmarks", "auto")


@dataclass(frozen=True, eq=False)
class Trial:
    """One search's result. The cost is infinite if it ran out of time."""

    settings: PlannerSettings
    cost: float
    """Cost-weighted metres."""
    seconds: float
    expansions: NDArray[np.int32]
    """(n, 2): row and column, in order."""
    points: NDArray[np.float64] = field(default_factory=lambda: np.empty((0, 2)))
    goal_offset: float = 0.0

    @property
    def name(self) -> str:
        """Such as "A* octile, w=1.5"."""
        settings = self.settings
        if settings.algorithm == "dijkstra":
            return "Dijkstra"
        if settings.algorithm == "greedy":
            return f"Greedy {settings.heuristic}"
        weight = "" if settings.weight == 1 else f", w={settings.weight:g}"
        return f"A* {settings.heuristic}{weight}"

    @property
    def admissible(self) -> bool:
        """Whether w·h never overestimates, on any map."""
        name = str(self.settings.heuristic)
        ratio = self.settings.weight * overestimate(name, self.settings.connectivity)
        return name == "zero" or ratio <= 1

    @property
    def consistent(self) -> bool:
        """An admissible closed form is a distance, and so consistent. The tables are rounded."""
        return self.admissible and self.settings.heuristic not in TABLE_HEURISTICS


def line_up(
    base: PlannerSettings, weights: Sequence[float], with_tables: bool
) -> Iterator[PlannerSettings]:
    """The settings of each search. `base.heuristic` guides the weighted ones and the greedy one."""
    search = partial(replace, base, algorithm="astar", weight=1.0)
    chosen = FITTING[base.connectivity] if base.heuristic == "auto" else base.heuristic
    yield search(algorithm="dijkstra", heuristic="zero")
    for name in ("chebyshev", "euclidean", "octile", "manhattan"):
        yield search(heuristic=name)
    for weight in weights:
        yield search(heuristic=chosen, weight=weight)
    yield search(algorithm="greedy", heuristic=chosen)
    if with_tables and base.connectivity != "any":
        for name in TABLE_HEURISTICS:
            yield search(heuristic=name)


def run_compiled(planner: Planner, start: Point, goals: Sequence[Point]) -> Trial:
    """Time the planner as it is configured. Any failure but a timeout is raised."""
    settings = planner.settings
    if settings.heuristic in TABLE_HEURISTICS:
        planner.prepare()
    try:
        plan, seconds = _timed(lambda: planner.plan_to_nearest(start, goals))
    except PlanningError as error:
        if error.reason is not Reason.TIMEOUT:
            raise
        return Trial(settings, math.inf, settings.max_planning_time, planner.expansions())
    return Trial(settings, plan.cost, seconds, planner.expansions(), plan.points, plan.goal_offset)


def run_plain(planner: Planner, start: Point, goals: Sequence[Point]) -> Trial:
    """The same with `best_first`. The planner only checks the ends and finds the start."""
    grid, settings = planner.grid, planner.settings
    row, column = planner.plan_to_nearest(start, goals).cells[0].tolist()
    cells = (grid.world_to_cell(*goal) for goal in goals)
    free = {cell for cell in cells if cell and grid.cells[cell] == FREE}
    search, seconds = _timed(lambda: search_lesson(grid, settings, (row, column), free))
    points = grid.points_to_world(np.fliplr(search.path) + 0.5)
    return Trial(settings, search.cost / 100, seconds, np.array(search.expanded, np.int32), points)


def _timed(search: Callable[[], Result]) -> tuple[Result, float]:
    """The best of three, since the first run also allocates; a slow search runs only once."""
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 0.5:
        began = time.perf_counter()
        result = search()
        seconds.append(time.perf_counter() - began)
    return result, min(seconds)
