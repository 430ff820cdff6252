"""The map with what has been sensed on it, and what that means for a path."""

from __future__ import annotations

import math

from bugbot_astar.geometry.pose import wrap_angle
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.navigation.marks import Marks
from bugbot_astar.navigation.messages import NO_POINTS, Point, Points
from bugbot_astar.navigation.senses import Sweep
from bugbot_astar.navigation.settings import NavigationSettings
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.result import Plan, PlanningError
from bugbot_astar.planning.settings import PlannerSettings
from bugbot_astar.status import Reason

HEADING_DRIFT = 0.02
"""Radians by which a scan may be turned against the map."""
CLEARLY_BETTER = 0.9
"""The share of the present path's cost that another must undercut, so that neither flips back."""


class Surroundings:
    """Keeps a Planner up to date with maps, settings and scans."""

    def __init__(self, settings: PlannerSettings, planner: Planner | None = None) -> None:
        self.settings = settings
        self.frame = "map"
        self.version = 0
        """Rises with every change."""
        self.no_map = "Waiting for a map on 'map'; start map_node or your SLAM."
        self._planner = planner
        self._marks = Marks()
        self._sweep: Sweep | None = None

    @property
    def has_map(self) -> bool:
        return self._planner is not None

    @property
    def planner(self) -> Planner:
        """Raises a PlanningError until there is a map."""
        if self._planner is None:
            raise PlanningError(Reason.NO_MAP, self.no_map)
        return self._planner

    def close(self) -> None:
        if self._planner is not None:
            self._planner.close()

    def set_map(self, grid: GridMap, frame: str) -> None:
        self.frame = frame
        if self._planner is None:
            self._planner = Planner(grid, self.settings)
            self.version += 1
        else:
            self.version += self._planner.update(grid)

    def configure(self, settings: PlannerSettings) -> None:
        if self._planner is not None:
            self._planner.configure(settings)
        self.settings = settings
        self.version += 1

    def observe(self, sweep: Sweep, settings: NavigationSettings, until: float) -> None:
        """Mark what `sweep` hit until that time, unless the map explains it."""
        # The faster the robot turns, the less sure it is of where a beam pointed.
        turn = abs(wrap_angle(sweep.sensor.yaw - (self._sweep or sweep).sensor.yaw))
        self._sweep = sweep
        hits, ranges = sweep.hits(settings.obstacle_max_range)
        slack = settings.drift_tolerance + ranges * (HEADING_DRIFT + min(turn, 0.1))
        self._mark(sweep, hits[self._unmapped(hits, slack.tolist())], until)

    def mark_all_within(self, distance: float, until: float) -> None:
        """Trust the sensor over the map nearby: the bridge has stopped for something there."""
        if self._sweep is not None:
            self._mark(self._sweep, self._sweep.hits(distance)[0], until)

    def expire(self, now: float) -> None:
        if self._marks.expire(now):
            self.version += self.planner.set_sensed(self._marks.points)

    def plan_without_marks(self, start: Point, goal: Point) -> Plan | None:
        """If sensed obstacles alone close every way, forget them and plan. Otherwise None."""
        if not self.planner.set_sensed(NO_POINTS):
            return None
        try:
            plan = self.planner.plan(start, goal)
        except PlanningError:
            self.planner.set_sensed(self._marks.points)
            return None
        self._marks.expire(math.inf)
        self.version += 1
        return plan

    def better_way(self, rest: Points, start: Point, goal: Point) -> Plan | None:
        """A plan that clearly beats the rest of the present path, or None."""
        planner = self.planner
        target = CLEARLY_BETTER * planner.path_cost(rest) - self.settings.padded_radius
        if target <= math.dist(start, goal):
            return None
        try:
            plan = planner.plan(start, goal)
        except PlanningError:
            return None
        return plan if planner.path_cost(plan.points) < target else None

    def _unmapped(self, hits: Points, slack: list[float]) -> list[int]:
        clearance = self.planner.clearance
        beams = enumerate(zip(hits.tolist(), slack, strict=True))
        return [beam for beam, ((x, y), near) in beams if clearance(x, y, 2 * near) > near]

    def _mark(self, sweep: Sweep, hits: Points, until: float) -> None:
        before = self._marks.points
        self._marks.observe(sweep, hits, until)
        if self._marks.points is not before:
            self.version += self.planner.set_sensed(self._marks.points)
