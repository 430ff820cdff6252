"""The planner: one map, any number of plans."""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.costmap.costmap import Costmap, CostRules
from bugbot_astar.planning.endpoints import Endpoint, EndpointResolver
from bugbot_astar.planning.keep_out import KeepOut
from bugbot_astar.planning.polygon.footprint_checker import check_size
from bugbot_astar.planning.polygon.planner import PolygonPlanner
from bugbot_astar.planning.result import CostField, Plan
from bugbot_astar.planning.search_runner import SearchRunner
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.planning.smoothing_kernel import PathSmoother
from bugbot_astar.search.grid import layout
from bugbot_astar.search.record import SearchRecord
from bugbot_astar.search.tables.builder import TableBuilder


class Planner:
    """Inflates `grid` once, then plans on it. All points are (x, y) metres in the map's frame.

    Threads that share a planner take turns. With `background` off it never starts a thread of its
    own, so the same calls give the same answers; its tables then come only from `prepare`, or when
    `heuristic: landmarks` needs them.
    """

    _costmap: Costmap
    _runner: SearchRunner
    _intact: bool
    """False while a change is under way, and so after one was interrupted."""

    def __init__(
        self, grid: GridMap, settings: PlannerSettings | None = None, *, background: bool = True
    ) -> None:
        self.grid = grid
        self.settings = settings or PlannerSettings()
        self._masks = Zones.load(*self.settings.mask_files)
        self._other_zones = Zones()
        self._sensed: NDArray[np.float64] = np.empty((0, 2))
        self._lock = threading.RLock()
        self._tables = TableBuilder(background)
        weakref.finalize(self, self._tables.cancel)
        self._rebuild()

    def plan(self, start: Sequence[float], goal: Sequence[float], *, record: bool = False) -> Plan:
        """A path from `start` to `goal`, or a `PlanningError` that says why there is none.

        With `record`, the method of that name then tells each step of the search.
        """
        with self._lock:
            deadline = self._begin_plan(record)
            if self._polygon or self._keep_out:
                return self._plan_among_zones(deadline, start, [goal])
            return self._plan_one(deadline, start, goal)

    def plan_to_nearest(
        self, start: Sequence[float], goals: Iterable[Sequence[float]], *, record: bool = False
    ) -> Plan:
        """A path to the cheapest of `goals`, in one search; `Plan.goal_index` says which.

        Goals that `plan` would refuse are passed over, unless they all are, or are not numbers.
        """
        with self._lock:
            return self._plan_among_zones(self._begin_plan(record), start, goals)

    def prepare(self) -> None:
        """Build the tables that speed up `auto` now, and wait; else they come by themselves."""
        with self._locked():
            pass
        self._tables.build_now()  # other threads may plan meanwhile

    def close(self) -> None:
        """Stop building tables in the background. Dropping the planner does so too."""
        self._tables.cancel()

    def update(self, grid: GridMap) -> bool:
        """Take a newer map, and redo only what changed. False if nothing did."""
        with self._lock:
            check_size(self.settings, grid.resolution)
            intact, self._intact = self._intact, False
            old, self.grid, zoned = self.grid, grid, self.zones.applied_to(grid)
            if not (intact and grid.resolution == old.resolution and self._costmap.suits(zoned)):
                self._rebuild()
                return True
            with self._tables.lock:
                changed, came, went = self._costmap.update_map(zoned.cells)
                if came or went:
                    self._runner.graph_changed()
                    self._tables.invalidate(cheaper=went)
                    self._expect_tables()
            self._place()
            if grid.origin != old.origin:
                self._mark_sensed()
            self._intact = True
            return changed or grid.origin != old.origin

    def configure(self, settings: PlannerSettings) -> None:
        """Use other settings from now on. The map is inflated again only if they call for it."""
        with self._locked():
            same_costs = CostRules.of(settings, self.grid.resolution) == self._costmap.rules
            check_size(settings, self.grid.resolution)
            masks = self._masks
            if settings.mask_files != self.settings.mask_files:
                masks, same_costs = Zones.load(*settings.mask_files), False
            self._intact, self.settings, self._masks = False, settings, masks
            if same_costs:
                self._apply_settings()
                self._intact = True
            else:
                self._rebuild()

    @property
    def zones(self) -> Zones:
        """Those of the settings' masks, and those that were set."""
        return self._masks | self._other_zones

    def set_zones(self, zones: Zones) -> bool:
        """Replace the zones that are not the settings' own. False if that changes no cell."""
        with self._locked():
            if zones == self._other_zones:
                return False
            self._other_zones = zones
            return self.update(self.grid)

    def set_sensed(self, points: ArrayLike) -> bool:
        """Replace the obstacles that are not on the map, each of which occupies its cell.

        False if that changes no cell.
        """
        sensed = _checked_points(points)
        with self._lock:
            intact, self._intact = self._intact, False
            self._sensed = sensed
            if not intact:
                self._rebuild()
                return True
            changed = self._mark_sensed()
            self._intact = True
            return changed

    def is_safe(self, points: ArrayLike, headings: ArrayLike | None = None) -> bool:
        """Whether a path keeps its distance from every obstacle, as a fresh plan does."""
        with self._locked():
            if keep_out := self._keep_out:
                return keep_out.is_safe(self._is_clear, _checked_points(points), headings)
            return self._is_clear(points, headings)

    def path_cost(self, points: ArrayLike) -> float:
        """A path's cost-weighted length in metres."""
        with self._locked():
            weighted_length, legs = self._costmap.sight.weighted_length, self._legs(points)
            return self.grid.resolution * sum(weighted_length(*one, *other) for one, other in legs)

    def clearance(self, x: float, y: float, limit: float) -> float:
        """Metres to the nearest obstacle on the map, at most `limit`; 0 in one or off the map."""
        with self._locked():
            point, resolution = self.grid.to_grid(x, y), self.grid.resolution
            if self.grid.cell_at(*point) is None:
                return 0.0
            return min(self._costmap.clearance(*point, limit / resolution) * resolution, limit)

    def costmap(self) -> NDArray[np.int8]:
        """The costs as Nav2 publishes them: 100 occupied, 99 blocked, 1 to 98, 0, -1 unknown."""
        with self._locked():
            return self._costmap.published()

    def cost_field(self, goal: Sequence[float]) -> CostField:
        """The true cost from every cell to `goal`, among the mapped obstacles alone."""
        with self._locked():
            mapped = self._costmap.without_sensed() if self._costmap.has_sensed else self._costmap
            _, target, _ = EndpointResolver(self.grid, mapped, self.settings).goal(goal)
            flood = mapped.jump_point_search(keep_order=False)
            flood.begin([target], [])
            while not flood.advance(1 << 18):
                pass
            row, column = divmod(target, mapped.graph.stride)
            rates = np.take(mapped.graph.weights, mapped.levels)
            return CostField(
                (row - 1, column - 1),
                mapped.unbordered(flood.costs(self.grid.resolution / layout.STRAIGHT)),
                rates if mapped.terrain is None else rates * mapped.terrain,
                mapped.unbordered(mapped.graph.moves).copy(),
            )

    def expansions(self) -> NDArray[np.int32]:
        """The (row, column) of the cells that the last search expanded, in order."""
        with self._locked():
            return self._runner.expansions()

    def record(self) -> SearchRecord:
        """Each step of the last search, found or not. It must have been run with `record=True`."""
        with self._locked():
            return self._runner.record()

    @property
    def effort(self) -> tuple[int, int]:
        """The last search's `Plan.expanded` and `Plan.reexpanded`, even if it found no plan."""
        with self._locked():
            return self._runner.effort

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Wait for other threads, and mend whatever an interrupted change left half done."""
        with self._lock:
            if not self._intact:
                self._rebuild()
            yield

    def _begin_plan(self, record: bool) -> float:
        """Returns the plan's deadline. For speed, a plan holds the lock itself, not a `_locked`."""
        if not self._intact:
            self._rebuild()
        self._runner.start_record(record)
        return time.monotonic() + self.settings.max_planning_time

    @property
    def _keep_out(self) -> KeepOut | None:
        has_zones = self._masks.keepouts or self._other_zones.keepouts
        return KeepOut(self, self._costmap, self._sensed) if has_zones else None

    def _plan_among_zones(
        self, deadline: float, start: Sequence[float], goals: Iterable[Sequence[float]]
    ) -> Plan:
        if keep_out := self._keep_out:
            goals = list(goals)
            return keep_out.plan(partial(self._plan_for_body, deadline, goals), start, goals)
        return self._plan_for_body(deadline, goals, start)

    def _plan_for_body(
        self, deadline: float, goals: Iterable[Sequence[float]], start: Sequence[float]
    ) -> Plan:
        if self._polygon:
            return self._polygon.plan(partial(self._plan_one, deadline), start, goals)
        first = self._endpoints.start(start, deadline)
        return self._plan(start, first, self._endpoints.goals(goals, deadline), deadline)

    def _plan_one(self, deadline: float, start: Sequence[float], goal: Sequence[float]) -> Plan:
        """A plan for a disc, which may be a polygon's inner circle."""
        first, last = self._endpoints.start(start, deadline), self._endpoints.goal(goal, deadline)
        return self._plan(start, first, {last[1]: (0, goal, last)}, deadline)

    def _plan(
        self,
        start: Sequence[float],
        first: Endpoint,
        goals: dict[int, tuple[int, Sequence[float], Endpoint]],
        deadline: float,
    ) -> Plan:
        runner, metres = self._runner, self.grid.resolution
        cells, cost, expanded, reexpanded = runner.route(first[1], list(goals), deadline)
        reached = self._costmap.graph.index(cells.item(-1, 0), cells.item(-1, 1))
        index, goal, (last, _, offset) = goals[reached]
        points, length = self._smoother.to_path(*first[0], cells, *last)
        # The ends are the caller's own numbers, not their round trip through the grid's frame.
        points[0, 0], points[0, 1] = start[0], start[1]
        if not offset:
            points[-1, 0], points[-1, 1] = goal[0], goal[1]
        return Plan(
            points,
            length * metres,
            cells,
            cost * metres,
            runner.bound,
            expanded,
            offset,
            index,
            None,
            reexpanded,
            runner.landmarks is not None,
            self.grid,
        )

    def _is_clear(self, points: ArrayLike, headings: ArrayLike | None) -> bool:
        if self._polygon:
            return self._polygon.is_safe(_checked_points(points), headings)
        legs = self._legs(points)
        return all(
            self._costmap.sight.is_clear(*one, *other)
            or (index == 0 and self._endpoints.is_safe_first_leg(one, other))
            or (index == len(legs) - 1 and self._endpoints.is_safe_last_leg(one, other))
            for index, (one, other) in enumerate(legs)
        )

    def _legs(self, points: ArrayLike) -> list[tuple[tuple[float, float], tuple[float, float]]]:
        corners = [(x, y) for x, y in self.grid.points_to_grid(_checked_points(points)).tolist()]
        return list(pairwise(corners * 2 if len(corners) == 1 else corners))

    def _rebuild(self) -> None:
        """Derive everything anew from the map, the settings and the sensed points."""
        self._intact = False
        check_size(self.settings, self.grid.resolution)
        rules = CostRules.of(self.settings, self.grid.resolution)
        zoned = self.zones.applied_to(self.grid)
        costmap = self._costmap = Costmap(zoned.cells, rules, zoned.terrain)
        self._tables.use(lambda: costmap.without_sensed().graph)
        self._runner = SearchRunner(costmap, self._tables)
        self._apply_settings()
        self._mark_sensed()
        self._intact = True

    def _apply_settings(self) -> None:
        self._runner.configure(self.settings, self.grid.resolution)
        self._place()
        self._expect_tables()

    def _place(self) -> None:
        """Set up the parts that know where the map lies in the world."""
        smooth = self.settings.smooth_path and self.settings.connectivity != "four"
        self._smoother = PathSmoother(self._costmap.sight, smooth, self.grid.placement)
        self._endpoints = EndpointResolver(self.grid, self._costmap, self.settings)
        self._polygon = None
        if self.settings.footprint:
            self._polygon = PolygonPlanner(self.grid, self._costmap, self.settings)

    def _expect_tables(self) -> None:
        if self._runner.uses_tables:
            self._tables.build_later()

    def _mark_sensed(self) -> bool:
        with np.errstate(over="ignore", invalid="ignore"):
            changed = self._costmap.update_sensed(self.grid.points_to_grid(self._sensed))
        if changed:
            self._runner.graph_changed()
        return changed


def _checked_points(points: ArrayLike) -> NDArray[np.float64]:
    """A copy as an (n, 2) array. One point, or none, may be given flat."""
    try:
        array = np.array(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Points must be rows of two numbers, x and y: {error}") from None
    if array.shape in ((0,), (2,)):
        array = array.reshape(-1, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"Points must be rows of x and y, of shape (n, 2), not {array.shape}.")
    if not np.isfinite(array).all():
        index = int(np.isfinite(array).all(axis=1).argmin())
        raise ValueError(f"Points must be finite, but point {index} is {array[index].tolist()}.")
    return array
