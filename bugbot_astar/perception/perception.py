"""The robot's local world model, in the odometry's frame: what Nav2 keeps in its local costmap.

It passes each reading that is believed to the obstacle layer, and joins what that holds with the
map's walls and zones.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose
from bugbot_astar.geometry.scan import DeskewedScan, Scan
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.models.sensor import SensorModel
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.cloud import FlatCloud, flatten_cloud
from bugbot_astar.perception.free_space_kernel import FreeSpaceGrid
from bugbot_astar.perception.obstacles.layer import (
    BEARING_ERROR,
    LOOK_AHEAD,
    Extent,
    Observation,
    SensedLayer,
)
from bugbot_astar.perception.obstacles.memory import ObstacleMemory
from bugbot_astar.perception.scan_filters import Echoes, echoes_of
from bugbot_astar.perception.sensors import Sensors, Sight, beams_of
from bugbot_astar.perception.settings import PerceptionSettings
from bugbot_astar.perception.walls import MappedObstacles
from bugbot_astar.perception.zone_edges import ZoneEdges
from bugbot_astar.planning.settings import PlannerSettings

RANGE = 20.0
"""Obstacles are remembered within this many of the robot's scales."""
LEAST_RANGE = 2.5
"""Even the smallest robot remembers obstacles that are this many metres away."""
TIDY_PERIOD = 1.0
"""Stale obstacles are forgotten once in this many seconds."""


class LocalObstacles(NamedTuple):
    """What lies near the robot at one instant."""

    obstacles: Points
    """The sensed and the mapped together, with those that are not on the map first."""
    unmapped: int
    """How many of the `obstacles` are not on the map."""
    sensed: int
    """How many were sensed. Those that only the map or a zone tells of come last."""
    movers: NDArray[np.float64]
    """A row for each mover, as `MoverTracker.predict` gives it."""
    intruders: list[complex]
    """Where a narrow sensor of few beams sees things that may be moving, as x + iy."""
    is_crowded: bool
    """Whether such a sensor has lately seen something walk."""
    ground: FreeSpaceGrid | None
    """The ground that was seen free, or None if all of it counts as seen, for want of a sensor."""
    is_charted: bool
    """Whether the map says anything of the ground under the robot."""
    sight: Sight
    is_blind: bool
    """Whether the ground is uncharted, and no sensor has ever echoed. A dead sensor before a wall
    reads just as a sound one does in the open, so the robot must not travel."""


class Perception:
    """Owns the sensors, the obstacle layer and the mapped obstacles near the robot.

    `scale` is the robot's size and `stopping_distance` the most that it needs to stop, in metres.
    """

    def __init__(
        self, settings: PerceptionSettings, scale: float, stopping_distance: float
    ) -> None:
        self.walls: MappedObstacles | None = None
        self._zone_edges: list[ZoneEdges] = []
        self._sensors = Sensors()
        self._layer = SensedLayer(_extent(settings, scale, stopping_distance))
        self._tidied, self._is_idle = -math.inf, False
        self.configure(settings, scale, stopping_distance)

    def configure(
        self, settings: PerceptionSettings, scale: float, stopping_distance: float
    ) -> None:
        """Take new settings, and forget no obstacle."""
        self._settings, self._scale = settings, scale
        self._layer.resize(_extent(settings, scale, stopping_distance))
        self._body = Clearance(NO_POINTS, settings.body.corners.copy(), settings.body.radius, 0.0)

    @property
    def memory(self) -> ObstacleMemory:
        """The sensed obstacles that stand still."""
        return self._layer.memory

    @property
    def range(self) -> float:
        """The `obstacle_max_range` in force, in metres."""
        return self._layer.extent.range

    def use_map(self, grid: GridMap | None, zones: Zones, rules: PlannerSettings) -> None:
        """Take a map, whose obstacles are those that the planner's `rules` make so."""
        extent = max(self.range, self._layer.extent.near), 1.5 * self.memory.cell
        self.walls = MappedObstacles(grid, rules.wall_rule, *extent) if grid else None
        self._zone_edges = [ZoneEdges(mask.grid, *extent) for mask in zones.keepouts]

    def flatten(self, points: ArrayLike, mount: ArrayLike, name: str) -> FlatCloud:
        """A cloud from the sensor of this name, as a scan of what stands above the floor."""
        settings = self._settings
        limits = *settings.heights_of(name), self.range
        least_range = settings.options_of(name).obstacle_min_range
        floors = self._sensors[name].floor
        return flatten_cloud(points, mount, *limits, settings.body, least_range, floors)

    def skips(self, now: float, scan: Scan, name: str, pose: Pose) -> bool:
        """Whether a scan only repeats the last, for a robot at `pose` that has no task."""
        sensor = self._sensors[name]
        is_working = sensor.model is not None and sensor.worked == sensor.received
        if not (self._is_idle and is_working and sensor.scene.is_repeat(now, scan, pose)):
            return False
        sensor.received = sensor.worked = now
        return True

    def admit(self, scan: DeskewedScan, name: str, cloud: FlatCloud | None) -> SensorModel:
        """Hide the robot's own parts in a new `scan`, and bring its sensor's model up to date."""
        model = SensorModel.of(scan, name, self._settings.options_of(name), cloud is not None)
        return self._sensors[name].admit(scan, model, cloud, self._body)

    def observe(
        self,
        now: float,
        scan: DeskewedScan,
        model: SensorModel,
        correction: Pose | None,
        cloud: FlatCloud | None,
    ) -> None:
        """Take a scan that was admitted. `correction` places the odometry's frame on the map."""
        sensor, beams, cast = self._sensors[model.name], beams_of(scan, model, scan.ranges), None
        seconds = min(max(now - sensor.received, 0.0), self._settings.scan_timeout)
        sensor.received, sensor.scan = now, scan
        if self.walls and correction:
            cast = partial(self.walls.cast, correction.compose(Pose(*scan.sensor[:2])))
        layer = self._layer
        echoes = echoes_of(scan, model, layer.extent.reach_of(model))
        has_echo = cloud.furthest.any() if cloud else len(echoes.beams) or scan.has_echo.any()
        if not has_echo and (
            sensor.should_have_had_points(cloud, cast)
            if cloud
            else sensor.should_have_echoed(scan, beams, cast, self._scale / 2)
        ):
            if not sensor.has_echoed:  # It never worked, so there is no hiccup to ride out.
                sensor.worked = -math.inf
            return
        sensor.worked = now

        is_mapped = self._explained(echoes, scan.body, correction)
        seen = Observation(
            now, seconds, scan, cloud, model, sensor.number, beams, echoes, correction, is_mapped
        )
        seen = layer.explain_silence(seen, cast) if cast else seen
        is_still = layer.track(seen)
        if has_echo:
            is_fixed = is_still & is_mapped if self.walls else is_still
            sensor.note_echoes(scan, echoes, is_fixed, cloud)
        is_marking = model.options.marking
        is_narrow = not model.is_wide and self._sensors.sight(now, self._settings).is_narrow
        if is_marking and is_narrow and not model.resolves_shapes:
            layer.track_coarsely(seen)
        layer.clear(seen, shows_ground=sensor.has_echoed and is_marking)
        if is_marking:
            layer.mark(seen, is_still, presumes=is_narrow)

    def believes(self, name: str, now: float) -> bool:
        """Whether a sensor has shown that it works, and its reading of `now` did not belie that."""
        return self._sensors[name].has_echoed and self._sensors[name].worked == now

    def working_sensors(self, now: float) -> list[SensorModel]:
        """The models of the sensors that have lately given a reading that could be believed."""
        working = self._sensors.working(now, self._settings.scan_timeout)
        return [sensor.model for sensor in working if sensor.model]

    @property
    def newest_scans(self) -> list[DeskewedScan]:
        """Each sensor's last scan, whether or not it was believed."""
        return [sensor.scan for sensor in self._sensors.values() if sensor.scan]

    def newest_echoes(self, now: float) -> Points:
        """Every echo in the newest scan of each working sensor that marks obstacles."""
        working = self._sensors.working(now, self._settings.scan_timeout)
        scans = (each.scan for each in working if each.model and each.model.options.marking)
        return np.vstack([NO_POINTS, *(scan.points[scan.has_echo] for scan in scans if scan)])

    def failed_sensor(self, now: float) -> str:
        """Why the robot cannot trust its range sensors, as a sentence, or nothing if it can."""
        return self._sensors.failure(now, self._settings) if self._settings.use_scan else ""

    @property
    def notes(self) -> list[str]:
        """Sentences for the diagnostics, on where the sensors differ from what was said of them."""
        return self._sensors.notes(self._settings)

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
        ground = self._layer.ground
        ground.now = now
        ground.stand(self._body, *pose)
        points, unmapped = self.memory.near(self._body, pose, reach)
        parts, is_charted, walls = [points], False, self.walls
        if correction:
            x, y, _ = on_map = correction.compose(pose)
            mapped = [walls.near(x, y, reach)] if walls else []
            is_charted = walls is not None and walls.is_charted(x, y)
            for zones in self._zone_edges:
                mapped.append(zones.near(on_map, reach, self._settings, walls, follows_plan))
            parts += [correction.inverse().transform(each) for each in mapped if len(each)]
        is_trusted = not self._settings.use_scan and (is_charted or self.walls is None)
        sight, coarse = self._sensors.sight(now, self._settings), self._layer.coarse_tracker
        coarse.drop_unseen(now)  # It gets no scans while a wider sensor works.
        return LocalObstacles(
            np.concatenate(parts),
            unmapped,
            len(points),
            self.movers(now),
            [intruder.place for intruder in coarse.intruders],
            coarse.is_crowded(now),
            None if is_trusted else ground,
            is_charted,
            sight,
            self._settings.use_scan and not (is_charted or sight.sensor),
        )

    def may_touch_map(
        self, pose: Pose, covariance: NDArray[np.float64], unsure_of: Callable[[Points], Points]
    ) -> bool:
        """Whether a mapped obstacle is within two standard deviations of the body.

        `pose` is on the map, and `covariance` is that of its position. It holds against those
        of the map's points that `unsure_of` picks.
        """
        walls = self.walls.points if self.walls else NO_POINTS
        gaps = self._settings.body.gaps(pose.inverse().transform(walls))
        offsets = walls - pose[:2]
        variances = (offsets @ covariance * offsets).sum(axis=1) / (offsets**2).sum(axis=1)
        near = walls[gaps < 2 * np.sqrt(variances)]
        return bool(len(near) and len(unsure_of(near)))

    def movers(self, now: float) -> NDArray[np.float64]:
        """A row for each mover at `now`, as `MoverTracker.predict` gives it."""
        return self._layer.tracker.predict(now)

    def unmapped(self) -> Points:
        """The obstacles that the planner cannot know of from its map, and should go round."""
        return self._layer.coarse_tracker.without_passing(self.memory.unmapped(with_presumed=True))

    def sensed(self) -> Points:
        """The obstacles that gave an echo, and are not on the map."""
        return self.memory.unmapped(with_presumed=False)

    def trust_over_map(self, pose: Pose) -> None:
        """Believe the sensor rather than the map near `pose`, where something is in the way."""
        self.memory.trust_over_map(self.memory.within(pose.x, pose.y, 3 * self._scale))

    def forget_presumed(self) -> None:
        """Forget what is presumed to lie behind an echo."""
        self.memory.forget(self.memory.is_presumed)

    def tidy(self, now: float, is_avoiding: bool) -> None:
        """Now and then, forget what has long been out of view.

        While `is_avoiding`, what is not on the map is kept, or the robot could shuttle for ever
        between two closed doors.
        """
        self._is_idle = not is_avoiding
        if not 0 <= now - self._tidied < TIDY_PERIOD:
            self._tidied = now
            self.memory.forget(self._stale(now) & (self.memory.is_mapped | (not is_avoiding)))

    def forget_stale(self, now: float) -> None:
        """Forget all that has long been out of view."""
        self.memory.forget(self._stale(now))

    def forget(self) -> None:
        """Forget every obstacle and mover, and all ground that was seen."""
        self._layer = SensedLayer(self._layer.extent)

    def _stale(self, now: float) -> NDArray[np.bool_]:
        return self._layer.stale(now, self._sensors.working(now, self._settings.obstacle_lifetime))

    def _explained(self, echoes: Echoes, pose: Pose, correction: Pose | None) -> NDArray[np.bool_]:
        """Which echoes are the map's own walls. With no place on the map, any may be."""
        if self.walls is None or correction is None:
            return np.full(len(echoes.points), self.walls is not None)
        self.walls.move_to(*correction.compose(pose)[:2])
        tolerances = self._settings.drift_tolerance + BEARING_ERROR * echoes.ranges
        return self.walls.explain(echoes.points, tolerances, correction)


def _extent(settings: PerceptionSettings, scale: float, stopping_distance: float) -> Extent:
    near = stopping_distance + LOOK_AHEAD * scale
    far = settings.obstacle_max_range or max(RANGE * scale, LEAST_RANGE, near)
    return Extent(scale, near, far, settings.obstacle_lifetime)
