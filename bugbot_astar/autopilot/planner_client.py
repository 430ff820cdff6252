"""Requests to the planner, which works beside the control loop and never holds it up."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from bugbot_astar.executor import InlineExecutor
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.status import Reason

T = TypeVar("T")

NO_MAP = "Waiting for a map on 'map'; start map_node or your SLAM."
ANSWER_TIMEOUT = 30.0
"""A worker that is this many seconds later than its searches may take has hung."""


class Stamp(NamedTuple):
    """Which map and settings a request was made for. Each number rises at each change."""

    map: int = 0
    """Counts the zones too."""
    settings: int = 0


@dataclass(frozen=True)
class Pending(Generic[T]):
    """A request that awaits its answer. To forget it is to drop that answer."""

    future: Future[T]
    stamp: Stamp
    deadline: float
    """The time in seconds, on the asker's clock, by which the answer must have come."""

    def is_answered(self, time: float) -> bool:
        """Whether the future is done. Raises a TimeoutError once it is overdue."""
        if time > self.deadline and not self.future.done():
            raise TimeoutError("The planner does not answer.")
        return self.future.done()


class PlannerClient:
    """Owns the Planner. Jobs take turns on it, and each finds the newest map and settings there."""

    def __init__(self, executor: Executor, settings: PlannerSettings) -> None:
        self.stamp = Stamp()
        """What a request that is made now is stamped with."""
        self._executor = executor
        self._lock = threading.Lock()
        self._planner: Planner | None = None
        self._wanted = _Scene(None, Zones(), _without_masks(settings))
        self._applied: _Scene | None = None
        self._preparation: Future[None] | None = None

    @property
    def grid(self) -> GridMap | None:
        """The map that the next job will plan on."""
        return self._wanted.grid

    def use(
        self, grid: GridMap | None, zones: Zones, settings: PlannerSettings | None = None
    ) -> None:
        """Plan on this map from now on, and with these settings if they are given."""
        kept = self._wanted.settings
        self._wanted = _Scene(grid, zones, _without_masks(settings) if settings else kept)
        self.stamp = Stamp(self.stamp.map + 1, self.stamp.settings + bool(settings))
        # Inflation starts now, so that no plan need wait. If it fails, so will the next request.
        queued = self._preparation
        if queued is None or queued.done() or queued.running():
            self._preparation = self.submit(lambda planner: None)

    def request(self, job: Callable[[Planner], T], time: float, searches: int = 1) -> Pending[T]:
        """Submit a job of so many `searches`, stamped with the map and settings in force."""
        allowed = ANSWER_TIMEOUT + searches * self._wanted.settings.max_planning_time
        return Pending(self.submit(job), self.stamp, time + allowed)

    def submit(self, job: Callable[[Planner], T]) -> Future[T]:
        """Run `job` in its turn. With no map, the result is a PlanningError."""
        try:
            return self._executor.submit(self._run, job)
        except RuntimeError as error:  # The executor has been shut down, or is broken.
            refused: Future[T] = Future()
            refused.set_exception(error)
            return refused

    def _run(self, job: Callable[[Planner], T]) -> T:
        with self._lock:
            wanted = grid, zones, settings = self._wanted
            if grid is None:
                raise PlanningError(Reason.NO_MAP, NO_MAP)
            planner, self._planner = self._planner, None  # One that fails is made afresh.
            if planner is None or planner.grid.resolution != grid.resolution:
                has_threads = not isinstance(self._executor, InlineExecutor)
                planner = Planner(grid, settings, background=has_threads)
            elif wanted is not self._applied:
                if settings is not planner.settings:
                    planner.configure(settings)
                planner.update(grid)
            planner.set_zones(zones)
            self._planner, self._applied = planner, wanted
            return job(planner)


class _Scene(NamedTuple):
    grid: GridMap | None
    zones: Zones
    settings: PlannerSettings


def _without_masks(settings: PlannerSettings) -> PlannerSettings:
    """The masks come as zones, so the planner must not load their files again."""
    return replace(settings, keepout_mask="", speed_mask="")
