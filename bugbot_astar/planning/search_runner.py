"""Chooses the grid search and heuristic that the settings ask for, and runs it to a deadline."""

from __future__ import annotations

import math
import time

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.planning.costmap.costmap import Costmap
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search import heuristics
from bugbot_astar.search.grid import layout
from bugbot_astar.search.grid.astar_kernel import GridAStar
from bugbot_astar.search.grid.coarse_kernel import refine
from bugbot_astar.search.grid.graph_kernel import GridGraph
from bugbot_astar.search.grid.heuristic_kernel import GridHeuristic
from bugbot_astar.search.grid.jump_point_kernel import JumpPointSearch
from bugbot_astar.search.grid.record_kernel import SearchRecorder
from bugbot_astar.search.grid.theta_star_kernel import LazyThetaStar
from bugbot_astar.search.record import MAX_PUSHES, SearchRecord
from bugbot_astar.search.tables.builder import TableBuilder
from bugbot_astar.search.tables.components_kernel import ConnectedComponents
from bugbot_astar.search.tables.landmarks_kernel import LandmarkTable
from bugbot_astar.status import Reason

# The clock is read after this many cells; sooner where a cell takes far longer.
SLICE = 8192
ANY_ANGLE_SLICE = 256
FUNCTION_SLICE = 16
# Finding the regions takes about as long as expanding this share of the map's cells.
COMPONENTS_WORTH = 1 / 32
# A coarse search needs a map of this many cells, and ends that are this many cells apart. Any
# smaller search is quick enough as it is.
LARGE_MAP = 150_000
FAR_APART = 32
WEIGHTS = {"dijkstra": 1.0, "greedy": math.inf, "breadth_first": 0.0}
"""The weight that selects each other algorithm in `GridAStar.configure`."""


def proven_bound(settings: PlannerSettings) -> float:
    """The worst ratio of a route's cost to the optimum that is proven for these settings."""
    if settings.uses_hybrid_astar:  # Hybrid A* keeps only one pose in each bin.
        return math.inf
    if settings.connectivity == "any" or settings.algorithm in ("greedy", "breadth_first"):
        return math.inf
    if settings.algorithm == "dijkstra":
        return 1.0
    if callable(settings.heuristic):
        return math.inf
    ratio = heuristics.overestimate(settings.heuristic, settings.connectivity)
    return max(1.0, settings.weight * ratio)


class SearchRunner:
    """Finds routes between the cells of one costmap, with whatever tables are ready."""

    def __init__(self, costmap: Costmap, tables: TableBuilder) -> None:
        self._costmap = costmap
        self._tables = tables
        self._search: GridAStar | None = None
        self._components: ConnectedComponents | None = None
        self.was_coarse = False
        """Whether the last search was over blocks of cells. `bound` does not hold for that."""
        self.recorder: SearchRecorder | None = None
        """What logs the next search, if anything."""

    def configure(self, settings: PlannerSettings, resolution: float) -> None:
        """Search as `settings` say from now on. `resolution` is in metres."""
        self._settings, self._resolution = settings, resolution
        self.bound = proven_bound(settings)
        informed = settings.algorithm in ("astar", "greedy")
        name = settings.heuristic if informed else "zero"
        self.jump_points = name == "auto" and settings.algorithm == "astar"
        self._theta_star = settings.connectivity == "any" and not self.jump_points
        self._needs_landmarks = name == "landmarks"
        self.uses_tables = self._needs_landmarks or self.jump_points
        self._form: str | heuristics.Heuristic = name
        self._slice = ANY_ANGLE_SLICE if self._theta_star else SLICE
        if callable(name):
            self._form, self._slice = heuristics.in_cells(name, resolution), FUNCTION_SLICE
        elif self.jump_points and settings.connectivity == "any":
            self._form = heuristics.TIGHTEST_FORM["eight"]
        elif name in ("auto", "landmarks"):
            self._form = heuristics.TIGHTEST_FORM[settings.connectivity]
        # With no estimate there is nothing to weigh.
        self._weight = WEIGHTS.get(settings.algorithm, 1.0 if name == "zero" else settings.weight)
        self._coarse: GridAStar | None = None
        self._is_set_up = False
        self.landmarks: LandmarkTable | None = None
        """The landmarks that the last search used."""

    def graph_changed(self) -> None:
        """Forget the costmap's connected components, which may no longer be right."""
        self._components = None

    def new_recorder(self) -> SearchRecorder:
        """Return an empty log, for `recorder`."""
        return SearchRecorder(len(self._costmap.graph.levels), MAX_PUSHES)

    def warm_up(self) -> None:
        """Do now what would slow the first searches."""
        self._ready_search().touch_memory()

    def run(self, start: int, goals: list[int], deadline: float, roughly: bool) -> GridAStar:
        """Return a search that has found a route. `deadline` is a time of `time.monotonic`.

        `roughly` allows a coarse search, where that is much quicker. It takes only one goal.
        """
        if self._needs_landmarks and self._tables.landmarks is None:
            self._wait_for_tables(deadline)
        search = self._ready_search()
        search.recorder, self.was_coarse = self.recorder, False
        if not (roughly and self._run_coarsely(search, start, goals, deadline)):
            search.begin(start, goals)
            self._finish(search, start, goals, deadline)
        return search

    def _run_coarsely(
        self, search: GridAStar, start: int, goals: list[int], deadline: float
    ) -> bool:
        """Give `search` a route by way of the blocks. False if it must search for itself."""
        costmap, side = self._costmap, layout.COARSE_SIDE
        ends = [divmod(cell, costmap.graph.stride) for cell in (start, *goals)]
        is_long = costmap.cells.size >= LARGE_MAP and math.dist(*ends) >= FAR_APART
        is_plain = self.jump_points and costmap.terrain is None
        if self.landmarks or self.recorder or not (is_long and is_plain):
            return False
        if not (coarse := self._coarse):
            coarse = costmap.coarse_search()
            heuristic = GridHeuristic(coarse.graph.stride, self._form)
            heuristic.add_inflation_bound(coarse.graph, costmap.gradient)
            coarse.configure(heuristic, max(self._weight, 1.0), self.bound)
        first, last = (coarse.graph.index((y - 1) // side, (x - 1) // side) for y, x in ends)
        self._coarse, self.was_coarse = coarse, True
        coarse.begin(first, [last])
        self._finish(coarse, start, goals, deadline)
        self.was_coarse = refine(search, coarse.route()[0], start, goals[0])
        return self.was_coarse

    def _finish(self, search: GridAStar, start: int, goals: list[int], deadline: float) -> None:
        """Go on with a search until it has found a route between these cells, or raise."""
        steps = self._slice if self.jump_points else self._slice // len(goals) + 1
        joined = False
        while not search.advance(steps):
            is_late = time.monotonic() > deadline
            # A record shows A* as it is taught, which fails only once its open list is empty.
            may_stop = is_late or not (self.recorder and self.recorder.complete)
            if may_stop and not joined and (components := self._components_if_worthwhile(search)):
                joined = components.connected(start, goals)
                if not joined:
                    break
            if is_late:
                raise self._timeout(search)
        if search.reached < 0:
            raise PlanningError(
                Reason.NO_VALID_PATH,
                "No way from the start to the goal is wide enough to keep "
                f"{self._settings.padded_radius:g} m clear of obstacles"
                f"{'' if self._settings.allow_unknown else ' and unknown space'}.",
            )

    @property
    def effort(self) -> tuple[int, int]:
        """How many cells the last search expanded, and how often it expanded one again."""
        search = self._coarse if self.was_coarse else self._search
        return (search.expanded, search.reexpanded) if search else (0, 0)

    def expansions(self) -> NDArray[np.int32]:
        """The (row, column) of the cells that the last search expanded, in order.

        A block is given as its first cell.
        """
        search, side = (self._coarse, layout.COARSE_SIDE) if self.was_coarse else (self._search, 1)
        if search is None:
            return np.empty((0, 2), np.int32)
        return side * _rows_and_columns(search.graph, np.asarray(search.order)[: search.expanded])

    def record(self) -> SearchRecord:
        """Return the record of the last search."""
        if (recorder := self.recorder) is None:
            raise ValueError("The last search was not recorded: call plan with record=True.")
        links = np.asarray(recorder.links)[: recorder.pushes]
        order = np.argsort(links[:, 2], kind="stable")  # a batch makes its steps before its jumps
        cells, parents, pushed_by = links[order].T
        cells, parents = (_rows_and_columns(self._costmap.graph, each) for each in (cells, parents))
        g, h, f = np.asarray(recorder.costs)[order].T / layout.STRAIGHT
        breadth_first, metres = self._weight == 0, self._resolution
        return SearchRecord(
            cells,
            parents,
            g * metres,
            h * metres,
            f if breadth_first else f * metres,
            pushed_by,
            np.abs(cells - parents).max(axis=1) > (1 if self.jump_points else math.inf),
            np.argsort(order).astype(np.int32)[recorder.taken[: recorder.expansions]],
            reverse=bool(self._search and self._search.reverse),
            in_order=not self.jump_points,
            complete=recorder.complete,
            oldest_first=breadth_first,
        )

    def _ready_search(self) -> GridAStar:
        """Return the search, set up again if the settings or the tables have changed."""
        landmarks = self._tables.landmarks if self.uses_tables else None
        costmap, search = self._costmap, self._search
        if search and self._is_set_up and landmarks is self.landmarks:
            return search
        if self.jump_points:
            search = search if type(search) is JumpPointSearch else costmap.jump_point_search()
        elif not self._theta_star:
            search = search if type(search) is GridAStar else GridAStar(costmap.graph)
        elif type(search) is not LazyThetaStar:
            search = LazyThetaStar(costmap.graph, costmap.sight)
        heuristic, weight = GridHeuristic(costmap.graph.stride, self._form, landmarks), self._weight
        if self.jump_points:
            heuristic.add_inflation_bound(costmap.graph, costmap.gradient)
            # Landmarks are so tight that a weight only slows the search, and 1 keeps any bound.
            weight = 1.0 if landmarks else max(weight, 1.0)
        search.configure(heuristic, weight, self.bound if weight == self._weight else 1.0)
        self._search, self._is_set_up, self.landmarks = search, True, landmarks
        return search

    def _components_if_worthwhile(self, search: GridAStar) -> ConnectedComponents | None:
        if not self._costmap.has_sensed and self._tables.components:
            return self._tables.components
        effort = search.expanded + search.reexpanded
        if self._components is None and effort >= COMPONENTS_WORTH * self._costmap.cells.size:
            self._components = ConnectedComponents(self._costmap.graph)
        return self._components

    def _wait_for_tables(self, deadline: float) -> None:
        if not self._tables.build_now(deadline):
            self._tables.build_later(settle=False)
            raise PlanningError(
                Reason.TIMEOUT,
                "The landmark tables are still being built: try again, or use heuristic auto.",
            )

    def _timeout(self, search: GridAStar) -> PlanningError:
        advice = "raise max_planning_time or the weight"
        if search.reexpanded > search.expanded:
            advice = (
                f"the heuristic is not consistent, so {search.expanded:,} cells were expanded "
                f"{search.expanded + search.reexpanded:,} times. Mend it (audit shows where it "
                "fails), or raise max_planning_time"
            )
        elif callable(self._form):
            advice = "a function is slower than a named heuristic, so raise max_planning_time"
        elif 1 < self._weight < math.inf:
            advice = "raise max_planning_time, or try weight 1, which is quicker in a dead end"
        elif self._form == "zero":
            advice = "raise max_planning_time, or use A* with a heuristic"
        seconds = self._settings.max_planning_time
        return PlanningError(Reason.TIMEOUT, f"No path was found in {seconds:g} s: {advice}.")


def _rows_and_columns(graph: GridGraph, indices: NDArray[np.int32]) -> NDArray[np.int32]:
    cells: NDArray[np.int32] = np.column_stack(np.divmod(indices - graph.stride - 1, graph.stride))
    return cells
