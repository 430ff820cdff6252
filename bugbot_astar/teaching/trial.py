"""One search, run to be looked at: its figures, its cells and its record, even if it failed."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.maps.grid import FREE
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.search_runner import proven_bound
from bugbot_astar.planning.settings import HEURISTICS, PlannerSettings
from bugbot_astar.search.record import SearchRecord
from bugbot_astar.status import Reason
from bugbot_astar.teaching.lesson import search_lesson

Point = Sequence[float]

KEPT_PUSHES = 600_000
"""A longer record is cut short: a comparison holds a dozen, and no page could show more."""


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """A search's `plan`, or else the `error` that ended it."""

    settings: PlannerSettings
    plan: Plan | None
    error: PlanningError | None = None
    seconds: float = 0.0
    expanded: int = 0
    """The number of distinct cells that the search expanded."""
    reexpanded: int = 0
    """The number of expansions beyond each cell's first."""
    expansions: NDArray[np.int32] = field(default_factory=lambda: np.empty((0, 2), np.int32))
    """(n, 2): the row and column of each expanded cell, in order, if the search was recorded."""
    record: SearchRecord | None = None
    admissible: bool | None = None
    """Whether the weighted heuristic is admissible, or None where that was not checked."""
    consistent: bool | None = None

    def __repr__(self) -> str:
        outcome = self.error.reason if self.error else f"cost {self.cost:.3f}"
        return f"Trial({self.name}: {outcome}, {self.expanded:,} cells)"

    @property
    def heuristic(self) -> str:
        """The heuristic's name. A function's cannot be mistaken for a built-in one."""
        chosen = self.settings.heuristic
        name = chosen if isinstance(chosen, str) else getattr(chosen, "__name__", "function")
        return f"{name}()" if callable(chosen) and name in HEURISTICS else name

    @property
    def name(self) -> str:
        """The search's name for people, such as "A* octile, w=1.5"."""
        algorithm, weight = self.settings.algorithm, self.settings.weight
        if algorithm == "greedy":
            return f"Greedy {self.heuristic}"
        if algorithm != "astar":
            return "Dijkstra" if algorithm == "dijkstra" else "Breadth-first"
        tables = " + tables" if self.is_auto and self.plan and self.plan.used_tables else ""
        return f"A* {self.heuristic}{tables}" + ("" if weight == 1 else f", w={weight:g}")

    @property
    def cost(self) -> float:
        """The plan's cost in cost-weighted metres, or infinity if there is no plan."""
        return self.plan.cost if self.plan else math.inf

    @property
    def length(self) -> float:
        """The plan's length in metres, or infinity if there is no plan."""
        return self.plan.length if self.plan else math.inf

    @property
    def steps(self) -> int:
        """The expansions on the grid, repeats included. A footprint's poses are not among them."""
        if self.record and self.record.complete:
            return len(self.record.taken)
        return self.expanded + self.reexpanded

    @property
    def bound(self) -> float:
        """The worst ratio of `cost` to the optimum that is proven."""
        return self.plan.bound if self.plan else proven_bound(self.settings)

    @property
    def is_auto(self) -> bool:
        """Whether it may jump over cells, take them in batches, or begin at the goal."""
        return (self.settings.algorithm, self.settings.heuristic) == ("astar", "auto")

    @property
    def jumps(self) -> bool:
        """Whether its record shows that it jumped. The cells in between were not expanded."""
        return bool(self.record and self.record.jumps.any())

    def queued_costs(self) -> NDArray[np.float64]:
        """Each recorded push's g as it waited in the queue, in cost-weighted metres.

        An any-angle search lowers g as it expands a cell, and its record keeps the lower one.
        """
        assert self.record
        g, settings = self.record.g, self.settings
        if settings.connectivity != "any" or settings.algorithm not in ("astar", "dijkstra"):
            return g
        return np.maximum(g, self.record.f - settings.weight * self.record.h)


def run_compiled(planner: Planner, start: Point, goals: Sequence[Point], record: bool) -> Trial:
    """Search with the planner as it is configured."""
    plan = error = None
    began = time.perf_counter()
    try:
        plan = planner.plan_to_nearest(start, goals, record=record)
    except PlanningError as raised:
        error = raised
    trial = Trial(planner.settings, plan, error, time.perf_counter() - began)
    if error and error.reason not in (Reason.TIMEOUT, Reason.NO_VALID_PATH):
        return trial  # no search began
    expanded, reexpanded = (plan.expanded, plan.reexpanded) if plan else planner.effort
    trial = replace(trial, expanded=expanded, reexpanded=reexpanded)
    if record:  # a huge map has millions of cells, which only a picture needs
        return replace(trial, expansions=planner.expansions(), record=_head(planner.record()))
    return trial


def _head(record: SearchRecord) -> SearchRecord:
    """Cut a record down to the whole steps that fit in `KEPT_PUSHES`."""
    if len(record.f) <= KEPT_PUSHES:
        return record
    steps = max(0, int(record.pushed_by[KEPT_PUSHES]))
    kept = record.pushed_by < steps
    columns = ("cells", "parents", "g", "h", "f", "pushed_by", "jumps")
    pushes = {name: getattr(record, name)[kept] for name in columns}
    return replace(record, **pushes, taken=record.taken[:steps].copy(), complete=False)


def run_lesson(planner: Planner, start: Point, goals: Sequence[Point], record: bool) -> Trial:
    """Search with the lesson's own algorithm. The planner only checks the ends."""
    checked = run_compiled(planner, start, goals, record)
    if checked.plan is None:
        return checked
    grid = planner.grid
    row, column = checked.plan.cells[0].tolist()
    cells = [grid.world_to_cell(*goal) for goal in goals]
    free = {cell for cell in cells if cell and grid.cells[cell] == FREE}
    began = time.perf_counter()
    route, recorded = search_lesson(grid, planner.settings, (row, column), free)
    seconds = time.perf_counter() - began

    reached = cells.index(route[-1])
    centres = grid.points_to_world(np.fliplr(route) + 0.5)
    points = _corners(np.vstack([start, centres, goals[reached]]))
    plan = replace(
        checked.plan,
        points=points,
        length=float(np.hypot(*np.diff(points, axis=0).T).sum()),
        cells=np.array(route, np.int32),
        cost=float(recorded.g[recorded.taken[-1]]),
        expanded=len(recorded.taken),
        reexpanded=0,
        goal_index=reached,
    )
    expansions = recorded.cells[recorded.taken]
    return Trial(planner.settings, plan, None, seconds, plan.expanded, 0, expansions, recorded)


def _corners(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """A path's ends, and the points between them at which it turns."""
    legs = np.diff(points, axis=0)
    (moving,) = np.nonzero(np.hypot(*legs.T) > 1e-9)
    headings = np.arctan2(legs[moving, 1], legs[moving, 0])
    turns = moving[1:][abs(np.diff(headings)) > 1e-6]
    return points[[0, *turns, -1]]
