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
        self._recorder: SearchRecorder | None = None
        self._reverse = False

    def configure(self, settings: PlannerSettings, resolution: float) -> None:
        """Search as `settings` say from now on. `resolution` is in metres."""
        self._settings, self._resolution = settings, resolution
        self.bound = proven_bound(settings)
        informed = settings.algorithm in ("astar", "greedy")
        name = settings.heuristic if informed else "zero"
        self._auto = name == "auto" and settings.algorithm == "astar"
        self._jump_points = self._auto and settings.connectivity != "any"
        self._needs_landmarks = name == "landmarks"
        self.uses_tables = self._needs_landmarks or self._jump_points
        self._form: str | heuristics.Heuristic = name
        self._slice = ANY_ANGLE_SLICE if settings.connectivity == "any" else SLICE
        if callable(name):
            self._form, self._slice = heuristics.in_cells(name, resolution), FUNCTION_SLICE
        elif name in ("auto", "landmarks"):
            self._form = heuristics.TIGHTEST_FORM[settings.connectivity]
        # With no estimate there is nothing to weigh.
        self._weight = WEIGHTS.get(settings.algorithm, 1.0 if name == "zero" else settings.weight)
        self._heuristic: GridHeuristic | None = None
        self.landmarks: LandmarkTable | None = None
        """The landmarks that the last search used."""

    def graph_changed(self) -> None:
        """Forget the costmap's connected components, which may no longer be right."""
        self._components = None

    def start_record(self, wanted: bool) -> None:
        """Forget the last record, and keep one of the next search if it is `wanted`."""
        self._recorder = (
            SearchRecorder(len(self._costmap.graph.levels), MAX_PUSHES) if wanted else None
        )

    def route(
        self, start: int, goals: list[int], deadline: float
    ) -> tuple[NDArray[np.int32], float, int, int]:
        """Return the route's cells, its cost in cells, and the counts of expansions and
        re-expansions.

        `deadline` is a time of `time.monotonic`.
        """
        if self._needs_landmarks and self._tables.landmarks is None:
            self._wait_for_tables(deadline)
        landmarks = self._tables.landmarks if self.uses_tables else None
        search, heuristic = self._search, self._heuristic
        if search is None or heuristic is None or landmarks is not self.landmarks:
            search, heuristic = self._set_up(landmarks)
        # From many goals to the one start, the estimate costs no more than for one goal.
        reverse = self._jump_points and (
            len(goals) > 1 or heuristic.favours_reverse(start, goals[0])
        )
        self._reverse, search.recorder = reverse, self._recorder
        if reverse:
            search.begin(goals, [start])
        else:
            search.begin([start], goals)
        steps = self._slice if reverse else self._slice // len(goals) + 1
        joined = False
        while not search.advance(steps):
            if not joined and (components := self._components_if_worthwhile(search)):
                joined = components.connected(start, goals)
                if not joined:
                    break
            if time.monotonic() > deadline:
                raise self._timeout(search)
        if search.reached < 0:
            raise PlanningError(
                Reason.NO_VALID_PATH,
                "No way from the start to the goal is wide enough to keep "
                f"{self._settings.padded_radius:g} m clear of obstacles"
                f"{'' if self._settings.allow_unknown else ' and unknown space'}.",
            )
        cells, cost = search.route(reverse)
        return cells, cost, search.expanded, search.reexpanded

    @property
    def effort(self) -> tuple[int, int]:
        """How many cells the last search expanded, and how often it expanded one again."""
        return (self._search.expanded, self._search.reexpanded) if self._search else (0, 0)

    def expansions(self) -> NDArray[np.int32]:
        """The (row, column) of the cells that the last search expanded, in order."""
        if self._search is None:
            return np.empty((0, 2), np.int32)
        return self._rows_and_columns(np.asarray(self._search.order)[: self._search.expanded])

    def record(self) -> SearchRecord:
        """Return the record of the last search."""
        if (recorder := self._recorder) is None:
            raise ValueError("The last search was not recorded: call plan with record=True.")
        cells, parents, pushed_by = np.array(recorder.links[: recorder.pushes]).T
        cells, parents = self._rows_and_columns(cells), self._rows_and_columns(parents)
        g, h, f = np.asarray(recorder.costs)[: recorder.pushes].T / layout.STRAIGHT
        breadth_first, metres = self._weight == 0, self._resolution
        return SearchRecord(
            cells,
            parents,
            g * metres,
            h * metres,
            f if breadth_first else f * metres,
            pushed_by,
            np.abs(cells - parents).max(axis=1) > (1 if self._jump_points else math.inf),
            np.array(recorder.taken[: recorder.expansions]),
            reverse=self._reverse,
            in_order=not self._jump_points,
            complete=recorder.complete,
            oldest_first=breadth_first,
        )

    def _rows_and_columns(self, indices: NDArray[np.int32]) -> NDArray[np.int32]:
        stride = self._costmap.graph.stride
        cells: NDArray[np.int32] = np.column_stack(np.divmod(indices - (stride + 1), stride))
        return cells

    def _set_up(self, landmarks: LandmarkTable | None) -> tuple[GridAStar, GridHeuristic]:
        costmap, search = self._costmap, self._search
        if self._jump_points:
            search = search if type(search) is JumpPointSearch else costmap.jump_point_search()
        elif self._settings.connectivity != "any":
            search = search if type(search) is GridAStar else GridAStar(costmap.graph)
        elif type(search) is not LazyThetaStar:
            search = LazyThetaStar(costmap.graph, costmap.sight)
        heuristic, weight = GridHeuristic(costmap.graph.stride, self._form, landmarks), self._weight
        if self._auto:
            heuristic.add_inflation_bound(costmap.graph, costmap.gradient)
            # Landmarks are so tight that a weight only slows the search, and 1 keeps any bound.
            weight = 1.0 if landmarks else max(weight, 1.0)
        search.configure(heuristic, weight, self.bound if weight == self._weight else 1.0)
        self._search, self._heuristic, self.landmarks = search, heuristic, landmarks
        return search, heuristic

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
        elif self._form == "zero":
            advice = "raise max_planning_time, or use A* with a heuristic"
        elif callable(self._form):
            advice = "a function is slower than a named heuristic, so raise max_planning_time"
        seconds = self._settings.max_planning_time
        return PlanningError(Reason.TIMEOUT, f"No path was found in {seconds:g} s: {advice}.")
