"""The planner: it owns one map's costmap, zones and tables, and makes any number of plans.

Each plan is `path_finder`'s work, or `keep_out`'s where there are keep-out zones.
"""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.car.departure import Departure
from bugbot_astar.planning.car.search_record import expanded_cells, record_of
from bugbot_astar.planning.costmap.costmap import Costmap, CostRules
from bugbot_astar.planning.endpoints import EndpointResolver
from bugbot_astar.planning.keep_out import KeepOutPlanner
from bugbot_astar.planning.path_finder import PathFinder
from bugbot_astar.planning.polygon.footprint_checker import check_size
from bugbot_astar.planning.result import CostField, Plan
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.search.grid import layout
from bugbot_astar.search.record import SearchRecord
from bugbot_astar.search.tables.builder import TableBuilder


class Planner:
    """Inflates `grid` once, then plans on it. All points are (x, y) metres in the map's frame.

    Threads that share a planner take turns. With `background` off it never starts a thread of its
    own, so the same calls give the same answers; its tables then come only from `prepare`, or when
    `heuristic: landmarks` needs them.
    """

    _finder: PathFinder
    _intact: bool
    """This is False while a change is under way, and so after one was interrupted."""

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
            if self._finder.body or self._has_keepouts():
                return self._zoned_finder.plan(deadline, start, [goal])
            return self._finder.plan_for_disc(deadline, start, goal)

    def plan_to_nearest(
        self, start: Sequence[float], goals: Iterable[Sequence[float]], *, record: bool = False
    ) -> Plan:
        """A path to the cheapest of `goals`, in one search; `Plan.goal_index` says which.

        Goals that `plan` would refuse are passed over, unless they all are, or are not numbers.
        """
        with self._lock:
            deadline = self._begin_plan(record)
            return self._zoned_finder.plan(deadline, start, goals)

    def prepare(self) -> None:
        """Build the tables that speed up `auto`, and wait. Otherwise smaller ones come later."""
        with self._locked():
            self._tables.raise_budget()
        self._tables.build_now()  # other threads may plan meanwhile
        with self._locked():
            if not self._finder.car:
                self._finder.runner.warm_up()

    def close(self) -> None:
        """Stop building tables in the background. Dropping the planner does so too."""
        self._tables.cancel()

    def update(self, grid: GridMap) -> bool:
        """Take a newer map, and redo only what changed. Return False if nothing did."""
        with self._lock:
            check_size(self.settings, grid.resolution)
            intact, self._intact = self._intact, False
            old, self.grid = self.grid, grid
            zoned = self.zones.applied_to(self.grid)
            if not (
                intact and grid.resolution == old.resolution and self._finder.costmap.suits(zoned)
            ):
                self._rebuild()
                return True
            with self._tables.lock:
                changed, came, went = self._finder.costmap.update_map(zoned.cells)
                if came or went:
                    self._finder.runner.graph_changed()
                    self._tables.invalidate(cheaper=went)
                    self._expect_tables()
            self._finder.place(grid)
            if grid.origin != old.origin:
                self._finder.mark_sensed(self._sensed)
            self._intact = True
            return changed or grid.origin != old.origin

    def configure(self, settings: PlannerSettings) -> None:
        """Use other settings from now on. The map is inflated again only if they call for it."""
        with self._locked():
            same_costs = CostRules.of(settings, self.grid.resolution) == self._finder.costmap.rules
            check_size(settings, self.grid.resolution)
            masks = self._masks
            if settings.mask_files != self.settings.mask_files:
                masks, same_costs = Zones.load(*settings.mask_files), False
            self._intact, self.settings, self._masks = False, settings, masks
            if same_costs:
                self._finder.configure(settings)
                self._expect_tables()
                self._intact = True
            else:
                self._rebuild()

    @property
    def zones(self) -> Zones:
        """The zones of the settings' masks, together with those given to `set_zones`."""
        return self._masks | self._other_zones

    def set_zones(self, zones: Zones) -> bool:
        """Replace the zones that are not the settings' own. Return False if no cell changes."""
        with self._locked():
            if zones == self._other_zones:
                return False
            self._other_zones = zones
            return self.update(self.grid)

    def set_sensed(self, points: ArrayLike) -> bool:
        """Replace the obstacles that are not on the map. Each point occupies its cell.

        Return False if that changes no cell.
        """
        sensed = _checked_points(points)
        with self._lock:
            if self._intact and not (len(sensed) or len(self._sensed)):
                return False  # NumPy would take as long over no points as a plan takes
            intact, self._intact = self._intact, False
            self._sensed = sensed
            if not intact:
                self._rebuild()
                return True
            changed = self._finder.mark_sensed(self._sensed)
            self._intact = True
            return changed

    def set_departure(self, departure: Departure) -> None:
        """Say how a car is moving, so that its next plans do not change gear without need."""
        with self._locked():
            self._finder.departure = departure

    def is_safe(self, points: ArrayLike, headings: ArrayLike | None = None) -> bool:
        """Whether a path keeps its distance from every obstacle, as a fresh plan does."""
        with self._locked():
            return self._zoned_finder.is_clear(_checked_points(points), headings)

    def path_cost(self, points: ArrayLike, headings: ArrayLike | None = None) -> float:
        """A path's cost-weighted length in metres. With `headings`, a car's gears count too."""
        with self._locked():
            cost = self._finder.path_cost(path := _checked_points(points))
            if headings is None or not (car := self._finder.car):
                return cost
            return cost + car.manoeuvre_cost(path, np.asarray(headings, dtype=np.float64))

    def clearance(self, x: float, y: float, limit: float) -> float:
        """Metres to the nearest obstacle on the map, at most `limit`; 0 in one or off the map."""
        with self._locked():
            point, resolution = self.grid.to_grid(x, y), self.grid.resolution
            if self.grid.cell_at(*point) is None:
                return 0.0
            return min(
                self._finder.costmap.clearance(*point, limit / resolution) * resolution, limit
            )

    def costmap(self) -> NDArray[np.int8]:
        """The costs as Nav2 publishes them: 100 occupied, 99 blocked, 1 to 98, 0, -1 unknown."""
        with self._locked():
            return self._finder.costmap.published()

    def cost_field(self, goal: Sequence[float]) -> CostField:
        """The true cost from every cell to `goal`, among the mapped obstacles alone."""
        with self._locked():
            costmap = self._finder.costmap
            mapped = costmap.without_sensed() if costmap.has_sensed else costmap
            _, target, _ = EndpointResolver(self.grid, mapped, self.settings).goal(goal)
            flood = mapped.jump_point_search(keep_order=False)
            flood.begin(target, [])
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
            if car := self._finder.car:
                return expanded_cells(car.search.table)
            return self._finder.runner.expansions()

    def record(self) -> SearchRecord:
        """Each step of the last search, found or not. It must have been run with `record=True`."""
        with self._locked():
            if car := self._finder.car:
                return record_of(car.search.table, self.grid.resolution)
            return self._finder.runner.record()

    @property
    def effort(self) -> tuple[int, int]:
        """The last search's `Plan.expanded` and `Plan.reexpanded`, even if it found no plan."""
        with self._locked():
            car = self._finder.car
            return (car.search.expanded, 0) if car else self._finder.runner.effort

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Wait for other threads, and mend whatever an interrupted change left half done."""
        with self._lock:
            if not self._intact:
                self._rebuild()
            yield

    def _begin_plan(self, record: bool) -> float:
        """Return the plan's deadline. For speed, the caller holds the lock without `_locked`."""
        if not self._intact:
            self._rebuild()
        self._finder.runner.recorder = self._finder.runner.new_recorder() if record else None
        return time.monotonic() + self.settings.max_planning_time

    @property
    def _zoned_finder(self) -> KeepOutPlanner | PathFinder:
        return KeepOutPlanner(self._finder, self._sensed) if self._has_keepouts() else self._finder

    def _has_keepouts(self) -> bool:
        return bool(self._masks.keepouts or self._other_zones.keepouts)

    def _rebuild(self) -> None:
        """Derive everything anew from the map, the settings and the sensed points."""
        self._intact = False
        check_size(self.settings, self.grid.resolution)
        rules = CostRules.of(self.settings, self.grid.resolution)
        zoned = self.zones.applied_to(self.grid)
        costmap = Costmap(zoned.cells, rules, zoned.terrain)
        self._tables.use(lambda: costmap.without_sensed().graph)
        self._finder = PathFinder(self.grid, costmap, self.settings, self._tables)
        self._expect_tables()
        self._finder.mark_sensed(self._sensed)
        self._intact = True

    def _expect_tables(self) -> None:
        if self._finder.runner.uses_tables and not self._finder.car:
            self._tables.build_later()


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
    if len(array) and not np.isfinite(array).all():
        index = int(np.isfinite(array).all(axis=1).argmin())
        raise ValueError(f"Points must be finite, but point {index} is {array[index].tolist()}.")
    return array
