"""Runs the compiled search as the settings ask, with whatever tables are at hand."""

from __future__ import annotations

import math
import time

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.planning.costmap import Costmap
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search import heuristics
from bugbot_astar.search.any_angle_kernel import AnyAngleSearch
from bugbot_astar.search.astar_kernel import Search
from bugbot_astar.search.estimate_kernel import Estimate
from bugbot_astar.search.regions_kernel import Regions
from bugbot_astar.search.tables import Tables
from bugbot_astar.status import Reason

# The clock is read after this many cells; sooner where a cell takes far longer.
SLICE = 8192
SLOW_SLICE = 256
# Finding the regions takes about as long as expanding this share of the map's cells.
REGIONS_WORTH = 1 / 32


def proven_bound(settings: PlannerSettings) -> float:
    """The worst ratio of a route's cost to the optimum that is proven for these settings."""
    if settings.connectivity == "any" or settings.algorithm == "greedy":
        return math.inf
    if settings.algorithm == "dijkstra":
        return 1.0
    if callable(settings.heuristic):
        return math.inf
    ratio = heuristics.overestimate(settings.heuristic, settings.connectivity)
    return max(1.0, settings.weight * ratio)


class Router:
    """Finds routes between the cells of one costmap."""

    def __init__(self, costmap: Costmap) -> None:
        self._costmap = costmap
        self._search: Search | None = None
        self._regions: Regions | None = None
        self._in_use: tuple[object, object] | None = None

    def configure(self, settings: PlannerSettings, resolution: float) -> None:
        """Search as `settings` say from now on. `resolution` is in metres."""
        self._settings = settings
        self.bound = proven_bound(settings)
        name = "zero" if settings.algorithm == "dijkstra" else settings.heuristic
        self._quickest = name == "auto" and settings.algorithm == "astar"
        self.needs_landmarks = name == "landmarks"
        self.uses_tables = self.needs_landmarks or (
            self._quickest and settings.connectivity != "any"
        )
        self._form: str | heuristics.Heuristic = name
        if callable(name):
            self._form = heuristics.in_cells(name, resolution)
        elif name in ("auto", "landmarks"):
            self._form = heuristics.FITTING[settings.connectivity]
        self._weight = math.inf if settings.algorithm == "greedy" else settings.weight
        if name == "zero":
            self._weight = 1.0  # there is nothing to weigh
        self._slice = SLOW_SLICE if callable(name) or settings.connectivity == "any" else SLICE
        self._in_use = None

    def graph_changed(self) -> None:
        """Forget what was known of the costmap's regions."""
        self._regions = None

    def route(
        self, start: int, goals: list[int], tables: Tables, as_mapped: bool, deadline: float
    ) -> tuple[NDArray[np.int32], float, int, int]:
        """The route's cells, its cost in cells, the cells expanded, and the goal's index.

        `as_mapped` says that the costmap has no obstacle that the tables lack. `deadline` is a time
        of `time.monotonic`.
        """
        if self.needs_landmarks and tables.landmarks is None:
            self._wait_for(tables)
        search = self._configured_search(tables, as_mapped)
        reverse = (
            self._quickest and len(goals) == 1 and self._estimate.favours_reverse(start, goals[0])
        )
        search.begin(*((goals, [start]) if reverse else ([start], goals)))
        if as_mapped:
            self._regions = self._regions or tables.regions
        joined = False
        while not search.advance(self._slice):
            if not joined and (regions := self._regions_if_worthwhile(search)):
                joined = regions.joins(start, goals)
                if not joined:
                    break
            if time.monotonic() > deadline:
                raise PlanningError(
                    Reason.TIMEOUT,
                    f"No path was found in {self._settings.max_planning_time:g} s: "
                    "raise max_planning_time or the weight.",
                )
        if search.reached < 0:
            raise PlanningError(
                Reason.NO_VALID_PATH,
                "No way from the start to the goal is wide enough to keep "
                f"{self._settings.padded_radius:g} m clear of obstacles"
                f"{'' if self._settings.allow_unknown else ' and unknown space'}.",
            )
        cells, cost = search.route(reverse)
        return cells, cost, search.expanded, search.reached

    def expansions(self) -> NDArray[np.int32]:
        """The (row, column) of the cells that the last search expanded, in order."""
        if self._search is None:
            return np.empty((0, 2), np.int32)
        order = np.asarray(self._search.order)[: self._search.expanded]
        stride = self._costmap.graph.stride
        cells: NDArray[np.int32] = np.column_stack(np.divmod(order - (stride + 1), stride))
        return cells

    def _configured_search(self, tables: Tables, as_mapped: bool) -> Search:
        landmarks = tables.landmarks if self.uses_tables else None
        jumps = tables.jumps if self._quickest and as_mapped else None
        search, in_use = self._search, self._in_use
        if search and in_use and in_use[0] is landmarks and in_use[1] is jumps:
            return search
        graph, any_angle = self._costmap.graph, self._settings.connectivity == "any"
        if search is None or any_angle != isinstance(search, AnyAngleSearch):
            search = AnyAngleSearch(graph, self._costmap.sight) if any_angle else Search(graph)
        self._estimate = Estimate(graph.stride, self._form, landmarks)
        weight = self._weight
        if self._quickest:
            # Landmarks are so tight that a weight only slows the search, and 1 keeps any bound.
            weight = 1.0 if landmarks else max(weight, 1.0)
        bound = self.bound if weight == self._weight else 1.0
        search.configure(self._estimate, weight, bound, self._quickest)
        if self._quickest:
            search.jump_with(jumps)
        self._search, self._in_use = search, (landmarks, jumps)
        return search

    def _regions_if_worthwhile(self, search: Search) -> Regions | None:
        if self._regions is None and search.expanded >= REGIONS_WORTH * self._costmap.cells.size:
            self._regions = Regions(self._costmap.graph)
        return self._regions

    def _wait_for(self, tables: Tables) -> None:
        if not tables.build_now(self._settings.max_planning_time):
            raise PlanningError(
                Reason.TIMEOUT,
                "The landmark tables are still being built: try again, or use heuristic auto.",
            )
