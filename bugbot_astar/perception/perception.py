"""The robot's local world model, in the odometry's frame: what Nav2 keeps in its local costmap.

Each scan is split into echoes of mapped walls, of moving things and of new obstacles. Its beams
clear what they pass through, and mark the ground that they cross as seen.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.free_space_kernel import FreeSpaceGrid
from bugbot_astar.perception.memory import ObstacleMemory
from bugbot_astar.perception.memory_kernel import TABLE_SIDE
from bugbot_astar.perception.movers import WIDEST, MoverTracker
from bugbot_astar.perception.sensor import (
    COARSEST_STEP,
    RANGE_NOISE,
    Sensor,
    beams_of,
    echoes_of,
    is_narrow,
)
from bugbot_astar.perception.settings import PerceptionSettings
from bugbot_astar.perception.walls import MappedObstacles
from bugbot_astar.perception.zone_edges import ZoneEdges
from bugbot_astar.planning.settings import PlannerSettings

# In units of the robot's scale.
MEMORY_CELL = 0.1
GROUND_CELL = 0.125
WIDEST_GAP = 0.7
"""Beams that are further apart could miss a corner between them."""
RANGE = 20.0
LOOK_AHEAD = 5.0
"""Beyond the stopping distance, for which seen ground and mapped echoes are kept."""
SHADOW = np.linspace(0.3, 1.5, 5)
"""The depths behind an echo at which a robot with a narrow sensor presumes more of the thing."""

LEAST_RANGE = 2.5
"""Metres."""
BEARING_ERROR = 0.04
"""Radians by which a sweep may be turned against the map."""
RANGE_ERROR = 0.05
"""The share of its range by which a sparse sensor's echo may fall short."""
MOVER_BLUR = 0.04
"""Metres round a mover within which echoes are its own."""
TIDY_PERIOD = 1.0
"""Seconds."""


class LocalObstacles(NamedTuple):
    """What lies near the robot at one instant."""

    obstacles: Points
    """Sensed and mapped together, with those that are not on the map first."""
    unmapped: int
    """How many those are."""
    movers: NDArray[np.float64]
    """See `MoverTracker.predict`."""
    ground: FreeSpaceGrid | None
    """None when, for want of a sensor, all of it counts as seen."""
    is_charted: bool
    """The map calls the ground here free."""
    sweeps: list[DeskewedScan]
    """The newest of each sensor that has ever seen anything."""


class Perception:
    """Owns the obstacle memory, the movers and the seen ground.

    `scale` is the robot's size, and `stopping_distance` the furthest that it needs to stop. Metres.
    """

    def __init__(
        self, settings: PerceptionSettings, scale: float, stopping_distance: float
    ) -> None:
        self.walls: MappedObstacles | None = None
        self._zone_edges: list[ZoneEdges] = []
        self.memory = ObstacleMemory(scale)
        self._sensors: dict[str, Sensor] = {}
        self._tracker = MoverTracker()
        self._tidied = -math.inf
        self._ground_plan = 0.0, 0.0, 0.0
        self.configure(settings, scale, stopping_distance)

    def configure(
        self, settings: PerceptionSettings, scale: float, stopping_distance: float
    ) -> None:
        """Take new settings, and forget no obstacle."""
        self._settings, self._scale = settings, scale
        self._near = stopping_distance + LOOK_AHEAD * scale
        self.range = settings.obstacle_max_range or max(RANGE * scale, LEAST_RANGE, self._near)
        """The `obstacle_max_range` in force, in metres."""
        self.memory.cell = max(MEMORY_CELL * scale, 2 * self.range / TABLE_SIDE)
        self._body = Clearance(NO_POINTS, settings.body.corners.copy(), settings.body.radius, 0.0)
        cell = max(GROUND_CELL * scale, self._near / 100)
        # Ground must stay seen for as long as a slow robot takes to reach it.
        plan = cell, max(settings.obstacle_lifetime, 15.0), WIDEST_GAP * scale
        if plan != self._ground_plan:
            self._ground_plan, self._ground = plan, FreeSpaceGrid(*plan)

    def use_map(self, grid: GridMap | None, zones: Zones, rules: PlannerSettings) -> None:
        """Take a map, whose obstacles are those that the planner's `rules` make so."""
        extent = max(self.range, self._near), 1.5 * self.memory.cell
        self.walls = MappedObstacles(grid, rules.wall_rule, *extent) if grid else None
        self._zone_edges = [ZoneEdges(mask.grid, *extent) for mask in zones.keepouts]

    def without_own_parts(self, sweep: DeskewedScan, name: str) -> DeskewedScan:
        """`sweep` with the beams that end on the robot itself marked as hidden."""
        if name not in self._sensors:
            self._sensors[name] = Sensor(len(self._sensors))
        return self._sensors[name].without_own_parts(sweep, self._settings.body)

    def observe(
        self, now: float, sweep: DeskewedScan, name: str, correction: Pose | None, sees_floor: bool
    ) -> None:
        """Take a sweep from `without_own_parts`. `correction` places the odometry on the map.

        A sensor that `sees_floor` is working, even if it has no echo from an obstacle.
        """
        sensor, beams = self._sensors[name], beams_of(sweep)
        seconds = min(max(now - sensor.received, 0.0), self._settings.scan_timeout)
        sensor.received, sensor.sweep = now, sweep
        if not sees_floor and sensor.has_gone_blind(sweep, beams):
            return
        sensor.worked = self._ground.now = now
        # What is further off than this is too vague to steer by.
        reach = min(self.range, max(self._near, self._scale / sweep.angle_step))
        points, ranges, is_lone = echoes_of(sweep, reach)
        is_mapped = self._explained(points, ranges, sweep.body, correction)

        left = self._tracker.observe(sweep, beams, points[~is_mapped & ~is_lone], sensor.number)
        for place in left:
            self.memory.forget(self.memory.within(place.real, place.imag, WIDEST / 3))
        is_still = np.ones(len(points), np.bool_)
        for x, y, _, _, radius in self._tracker.predict(sweep.time).tolist():
            is_still &= (
                np.hypot(*(points - (x, y)).T) > radius + MOVER_BLUR + BEARING_ERROR * ranges
            )

        if sees_floor or sweep.has_echo.any():
            sensor.expect(sweep, points[is_still & ~is_lone & (is_mapped | (self.walls is None))])
        if sensor.has_echoed:
            self._ground.look(beams, min(self._near, self.range))
        self.memory.clear_along(beams, sensor.number, seconds, now)
        kept = is_still & ~(is_mapped & (ranges > self._near))
        if sweep.angle_step > COARSEST_STEP:
            # So few beams seldom correct an echo that fell short, so the map gets the benefit.
            points = points + (points - sweep.sensor[:2]) * RANGE_ERROR * is_mapped[:, None]
        self.memory.add(points[kept], is_lone[kept], is_mapped[kept], sensor.number, now)
        if is_narrow(self._sweeps):
            is_near = ranges < LOOK_AHEAD * self._scale
            self._presume_depth(sensor, sweep, points[is_still & is_near & ~is_mapped & ~is_lone])

    def failed_sensor(self, now: float) -> str:
        """Why the robot cannot trust its range sensors, as a sentence; empty if it can."""
        settings = self._settings
        advice = "or set use_scan to false to drive by the map alone."
        if not settings.use_scan:
            return ""
        if len(self._sensors) < max(len(topics := settings.scan_topic.split()), 1):
            silent = "' or '".join(topic for topic in topics if topic not in self._sensors)
            return f"No scan has come on '{silent}': check scan_topic, {advice}"
        for name, sensor in self._sensors.items():
            if now - sensor.received > settings.scan_timeout:
                return f"Scans have stopped coming on '{name}': check the sensor, {advice}"
            if now - sensor.worked > settings.scan_timeout:
                return f"The sensor on '{name}' sees nothing where it saw walls: mend it, {advice}"
        return ""

    def around(
        self,
        now: float,
        pose: Pose,
        correction: Pose | None,
        reach: float,
        follows_plan: bool = False,
    ) -> LocalObstacles:
        """What lies within `reach` metres of the robot, which stands at `pose`.

        If it `follows_plan`, the planner is trusted to lead it out of a keep-out zone.
        """
        self._ground.now = now
        self._ground.stand(self._body, *pose)
        memory, body = self.memory, self._settings.body
        if (is_under := memory.within(pose.x, pose.y, body.outer_radius - RANGE_NOISE)).any():
            gaps = body.gaps(pose.inverse().transform(memory.points[is_under]))
            is_under[is_under] = gaps < -RANGE_NOISE
            memory.forget(is_under)  # Nothing can be where the robot is.
        is_near = memory.within(pose.x, pose.y, reach) & memory.is_confirmed
        points, is_mapped = memory.points[is_near], memory.is_mapped[is_near]
        parts, is_charted = [points[~is_mapped], points[is_mapped]], False
        if correction:
            x, y, _ = on_map = correction.compose(pose)
            mapped = [self.walls.near(x, y, reach)] if self.walls else []
            is_charted = self.walls is not None and self.walls.is_charted(x, y)
            for zones in self._zone_edges:
                mapped.append(zones.near(on_map, reach, self._settings, self.walls, follows_plan))
            parts += map(correction.inverse().transform, mapped)
        is_trusted = not self._settings.use_scan and (is_charted or self.walls is None)
        return LocalObstacles(
            np.concatenate(parts),
            len(parts[0]),
            self.movers(now),
            None if is_trusted else self._ground,
            is_charted,
            self._sweeps,
        )

    def may_touch_map(self, pose: Pose, covariance: NDArray[np.float64]) -> bool:
        """Whether a mapped obstacle is within two standard deviations of the body.

        `pose` is on the map, and `covariance` is that of its position.
        """
        walls = self.walls.points if self.walls else NO_POINTS
        gaps = self._settings.body.gaps(pose.inverse().transform(walls))
        offsets = walls - pose[:2]
        variances = (offsets @ covariance * offsets).sum(axis=1) / (offsets**2).sum(axis=1)
        return bool((gaps < 2 * np.sqrt(variances)).any())

    def movers(self, now: float) -> NDArray[np.float64]:
        """See `MoverTracker.predict`."""
        return self._tracker.predict(now)

    def unmapped(self) -> Points:
        """The obstacles that the planner cannot know of from its map."""
        return self.memory.points[self.memory.is_confirmed & ~self.memory.is_mapped]

    def sensed(self) -> Points:
        """Those of the `unmapped` that gave an echo."""
        memory = self.memory
        return memory.points[memory.is_confirmed & ~memory.is_mapped & ~memory.is_presumed]

    def trust_over_map(self, pose: Pose) -> None:
        """Believe the sensor rather than the map near `pose`, where something is in the way."""
        self.memory.trust_over_map(self.memory.within(pose.x, pose.y, 3 * self._scale))

    def forget_presumed(self) -> None:
        """Forget the obstacles that were never seen, but presumed to lie behind an echo."""
        self.memory.forget(self.memory.is_presumed)

    def tidy(self, now: float, is_avoiding: bool) -> None:
        """Now and then, forget what has long been out of view.

        While `is_avoiding`, what is not on the map is kept, or the robot could shuttle for ever
        between two closed doors.
        """
        if not 0 <= now - self._tidied < TIDY_PERIOD:
            self._tidied = now
            self.memory.forget(self._stale(now) & (self.memory.is_mapped | (not is_avoiding)))

    def forget_stale(self, now: float) -> None:
        """Forget all that has long been out of view."""
        self.memory.forget(self._stale(now))

    def forget(self) -> None:
        """Forget every obstacle and mover, and all ground that was seen."""
        self._ground = FreeSpaceGrid(*self._ground_plan)
        self.memory, self._tracker = ObstacleMemory(self.memory.cell), MoverTracker()

    @property
    def _sweeps(self) -> list[DeskewedScan]:
        return [each.sweep for each in self._sensors.values() if each.sweep and each.has_echoed]

    def _presume_depth(self, sensor: Sensor, sweep: DeskewedScan, echoes: Points) -> None:
        """A narrow sensor does not see the sides of a thing that the robot passes.

        So the ground behind its echoes counts as taken, until it is seen to be free.
        """
        fronts = (echoes @ (1, 1j))[:, None]
        rays = np.exp(1j * np.angle(fronts - complex(*sweep.sensor[:2])))
        behind = as_points((fronts + rays * SHADOW * self._scale).ravel())
        memory = self.memory
        memory.presume(behind, sensor.number, sensor.received)
        if (is_free := memory.is_presumed).any():
            is_free[is_free] = self._ground.are_seen(memory.points[is_free])
            memory.forget(is_free)

    def _stale(self, now: float) -> NDArray[np.bool_]:
        is_stale = abs(now - self.memory.seen_at) > self._settings.obstacle_lifetime
        for sensor in self._sensors.values():
            if sweep := sensor.sweep:  # it cannot have seen anything leave its dead zone
                is_stale &= ~self.memory.within(*sweep.sensor[:2], sweep.range_min)
        return is_stale

    def _explained(
        self, points: Points, ranges: NDArray[np.float64], pose: Pose, correction: Pose | None
    ) -> NDArray[np.bool_]:
        """Which echoes are the map's own walls. With no place on the map, any may be."""
        if self.walls is None or correction is None:
            return np.full(len(points), self.walls is not None)
        self.walls.move_to(*correction.compose(pose)[:2])
        tolerances = self._settings.drift_tolerance + BEARING_ERROR * ranges
        return self.walls.explain(correction.transform(points), tolerances)
