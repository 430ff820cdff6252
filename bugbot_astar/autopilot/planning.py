"""The autopilot's planner, which works beside the control loop and never holds it up."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import TypeVar

from bugbot_astar.executor import InlineExecutor
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.status import Reason

T = TypeVar("T")

NO_MAP = "Waiting for a map on 'map'; start map_node or your SLAM."


class Planning:
    """Owns the Planner. Jobs take turns on it, and each finds the newest map and settings there."""

    def __init__(self, executor: Executor, settings: PlannerSettings) -> None:
        self.version = 0
        """Rises whenever the map or the settings may have changed."""
        self._executor = executor
        self._lock = threading.Lock()
        self._planner: Planner | None = None
        self._wanted: tuple[GridMap | None, PlannerSettings, Zones] = None, settings, Zones()
        self._applied: object = None

    @property
    def grid(self) -> GridMap | None:
        """The one that the next job will plan on."""
        return self._wanted[0]

    def use(self, grid: GridMap | None, settings: PlannerSettings, zones: Zones) -> None:
        """`zones` add to the settings' masks. The work starts now, so that no plan need wait."""
        self._wanted = grid, settings, zones
        self.version += 1
        self.submit(lambda planner: None)

    def submit(self, job: Callable[[Planner], T]) -> Future[T]:
        """Run `job` in its turn. With no map, the result is a PlanningError."""
        return self._executor.submit(self._follow, job)

    def _follow(self, job: Callable[[Planner], T]) -> T:
        with self._lock:
            wanted = grid, settings, zones = self._wanted
            if grid is None:
                raise PlanningError(Reason.NO_MAP, NO_MAP)
            if self._planner is None:
                has_threads = not isinstance(self._executor, InlineExecutor)
                self._planner = Planner(grid, settings, background=has_threads)
            elif wanted is not self._applied:
                if settings is not self._planner.settings:
                    self._planner.configure(settings)
                self._planner.update(grid)
            self._planner.set_zones(zones)
            self._applied = wanted
            return job(self._planner)
