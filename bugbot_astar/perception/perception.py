"""The robot's local world model, in the odometry's frame: what Nav2 keeps in its local costmap.

Each scan is split into echoes of mapped walls, of moving things and of new obstacles. Its beams
clear what they pass through, and mark the ground that they cross as seen.
"""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_astar.geometry.pose import NO_POINTS, Points, Pose, as_points
from bugbot_astar.geometry.scan import DeskewedScan
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.models.sensor import (
    HIDDEN_DEPTHS,
    LONGEST_LEAST_DEPTH,
    RELIABLE_SHARE,
    REPEATABILITY,
    SensorModel,
    must_turn_to_look,
)
from bugbot_astar.perception.beams_kernel import Beams
from bugbot_astar.perception.clearance_kernel import Clearance
from bugbot_astar.perception.cloud import FlatCloud, flatten_cloud
from bugbot_astar.perception.free_space_kernel import FreeSpaceGrid
from bugbot_astar.perception.memory import ANY_CLOUD, ANY_SCAN, Heights, ObstacleMemory
from bugbot_astar.perception.memory_kernel import TABLE_SIDE
from bugbot_astar.perception.movers import WIDEST, MoverTracker
from bugbot_astar.perception.scan_filters import Echoes, echoes_of
from bugbot_astar.perception.sensors import RayCaster, Sensors, bearings_of
from bugbot_astar.perception.settings import PerceptionSettings
from bugbot_astar.perception.walls import MappedObstacles
from bugbot_astar.perception.zone_edges import ZoneEdges
from bugbot_astar.planning.settings import PlannerSettings

# These lengths are in units of the robot's scale.
MEMORY_CELL = 0.1
GROUND_CELL = 0.125
WIDEST_GAP = 0.7
"""Beams that are further apart than this could miss a corner between them."""
RANGE = 20.0
LOOK_AHEAD = 5.0
"""Seen ground and the echoes of mapped walls are kept this far beyond the stopping distance."""

LEAST_RANGE = 2.5
"""Even the smallest robot remembers obstacles that are this many metres away."""
BEARING_ERROR = 0.04
"""Errors of the pose and of timing may turn a scan against the map by this many radians."""
MOVER_BLUR = 0.04
"""Echoes within this many metres of a mover are its own."""
LEAST_WALKER = 0.15
"""A camera sees at least this many metres of the height of anything that it tracks."""
TIDY_PERIOD = 1.0
"""Stale obstacles are forgotten once in this many seconds."""


class Sight(NamedTuple):
    """How the robot can look about."""

    is_narrow: bool
    """Whether it sees only where it faces."""
    must_look_round: bool
    """Whether it has a silent sensor that only a full turn can show to be working, or not."""
    sensor: SensorModel | None
    """Its widest sensor that is known to work."""
    scan: DeskewedScan | None
    """That sensor's newest scan."""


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
    ground: FreeSpaceGrid | None
    """The ground that was seen free, or None if all of it counts as seen, for want of a sensor."""
    is_charted: bool
    """Whether the map says anything of the ground under the robot."""
    sight: Sight


class Perception:
    """Owns the obstacle memory, the movers and the seen ground.

    `scale` is the robot's size and `stopping_distance` the most that it needs to stop, in metres.
    """

    def __init__(
        self, settings: PerceptionSettings, scale: float, stopping_distance: float
    ) -> None:
        self.walls: MappedObstacles | None = None
        self._zone_edges: list[ZoneEdges] = []
        self.memory = ObstacleMemory(scale)
        self._sensors = Sensors()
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

    def flatten(self, points: ArrayLike, mount: ArrayLike, name: str) -> FlatCloud:
        """A cloud from the sensor of this name, as a scan of what stands above the floor."""
        settings = self._settings
        limits = *settings.heights_of(name), self.range
        least_range = settings.options_of(name).obstacle_min_range
        floors = self._sensors[name].floor
        return flatten_cloud(points, mount, *limits, settings.body, least_range, floors)

    def admit(
        self, scan: DeskewedScan, name: str, cloud: FlatCloud | None
    ) -> tuple[DeskewedScan, SensorModel]:
        """A new `scan` without the robot's own parts, and its sensor's model brought up to date."""
        sensor = self._sensors[name]
        before = sensor.model
        model = SensorModel.of(scan, name, self._settings.options_of(name), cloud is not None)
        if cloud and before and not cloud.furthest.any():
            model = before._replace(options=model.options)  # An empty cloud shows no view.
        elif cloud and cloud.view:
            view = cloud.view.joined(before and before.vertical_view)
            model = model._replace(vertical_view=view, ground_from=cloud.blind_range)
        sensor.model = model
        return sensor.footprint_filter.apply(scan, model, self._settings.body), model

    def observe(
        self,
        now: float,
        scan: DeskewedScan,
        model: SensorModel,
        correction: Pose | None,
        cloud: FlatCloud | None,
    ) -> None:
        """Take what `admit` gave. `correction` places the odometry's frame on the map."""
        sensor, beams, cast = self._sensors[model.name], _beams(scan, model, scan.ranges), None
        seconds = min(max(now - sensor.received, 0.0), self._settings.scan_timeout)
        sensor.received, sensor.scan = now, scan
        if self.walls and correction:
            cast = partial(self.walls.cast, correction.compose(Pose(*scan.sensor[:2])))
        has_echo = bool(cloud.furthest.any() if cloud else scan.has_echo.any())
        if not has_echo and (
            sensor.should_have_had_points(cloud, cast)
            if cloud
            else sensor.should_have_echoed(scan, beams, cast, self._scale / 2)
        ):
            if not sensor.has_echoed:  # It never worked, so there is no hiccup to ride out.
                sensor.worked = -math.inf
            return
        sensor.worked = self._ground.now = now

        # What is further off than this is too vague to steer by.
        reach = min(self.range, max(self._near, self._scale / scan.angle_step))
        echoes = echoes_of(scan, model, reach)
        is_mapped = self._explained(echoes, scan.body, correction)
        heights = cloud.heights[echoes.beams] if cloud and cloud.view else None
        is_still = self._track(scan, model, beams, echoes, heights, is_mapped)
        if has_echo:
            is_wall = is_still & ~echoes.is_lone & (is_mapped | (self.walls is None))
            sensor.note_echoes(scan, echoes.points[is_wall], cloud)
        if cast and not (cloud and cloud.view):
            beams = self._ended_at_dark_things(now, scan, model, beams, cast)
        if sensor.has_echoed and model.options.marking:
            self._ground.look(beams, model.ground_from, min(self._near, self.range))
        if model.options.clearing:
            self.memory.clear_along(beams, cloud, sensor.number, reach, seconds, now)
        if model.options.marking:
            self._mark(now, scan, model, echoes, heights, is_mapped, is_still)

    def working_sensors(self, now: float) -> list[SensorModel]:
        """The models of the sensors that have lately given a reading that could be believed."""
        working = self._sensors.working(now, self._settings.scan_timeout)
        return [sensor.model for sensor in working if sensor.model]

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
        notes = [note for name, each in self._sensors.items() for note in each.floor.notes(name)]
        heard = {name.strip("/") for name in self._sensors}
        return notes + [
            f"sensor_options names '{name}', from which nothing has come."
            for name in self._settings.options_by_sensor
            if name not in heard
        ]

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
        if (is_under := memory.within(pose.x, pose.y, body.outer_radius - REPEATABILITY)).any():
            gaps = body.gaps(pose.inverse().transform(memory.points[is_under]))
            is_under[is_under] = gaps < -REPEATABILITY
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
            len(points),
            self.movers(now),
            None if is_trusted else self._ground,
            is_charted,
            self._sight(now),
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
        """A row for each mover at `now`, as `MoverTracker.predict` gives it."""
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

    def _sight(self, now: float) -> Sight:
        working = self._sensors.working(now, self._settings.scan_timeout)
        seeing = [(each.model, each.scan) for each in working if each.model and each.has_echoed]
        seeing = [(model, scan) for model, scan in seeing if model.options.marking]
        must_look_round = any(
            each.has_yet_to_look_round and (each.is_in_doubt or not seeing) for each in working
        )
        widest = max(seeing, key=lambda pair: pair[0].view, default=(None, None))
        return Sight(must_turn_to_look(model for model, _ in seeing), must_look_round, *widest)

    def _track(
        self,
        scan: DeskewedScan,
        model: SensorModel,
        beams: Beams,
        echoes: Echoes,
        heights: Heights | None,
        is_mapped: NDArray[np.bool_],
    ) -> NDArray[np.bool_]:
        """Update the movers, and say which echoes are not theirs."""
        if model.options.marking:
            memory, may_move = self.memory, ~is_mapped & ~echoes.is_lone & ~_is_flat(heights)
            for place in self._tracker.observe(scan, model, beams, echoes.points[may_move]):
                is_trail = memory.within(place.real, place.imag, WIDEST / 3)
                is_trail &= memory.owners == self._sensors[model.name].number
                memory.forget(is_trail & ~_is_flat(memory.heights))
        is_still = np.ones(len(echoes.points), np.bool_)
        for x, y, _, _, radius in self._tracker.predict(scan.time).tolist():
            blur = MOVER_BLUR + BEARING_ERROR * echoes.ranges
            is_still &= np.hypot(*(echoes.points - (x, y)).T) > radius + blur
        return is_still

    def _ended_at_dark_things(
        self, now: float, scan: DeskewedScan, model: SensorModel, beams: Beams, cast: RayCaster
    ) -> Beams:
        """A beam that is silent though a wall should echo from behind has met something dark."""
        silent = np.flatnonzero(np.isinf(scan.ranges))
        if not len(silent):
            return beams
        distances, walls = cast(bearings_of(scan, silent), model.range_max), np.zeros(model.beams)
        walls[silent] = np.where(model.should_echo(distances), distances, 0.0)
        ranges = self.memory.explain_silence(beams, scan.ranges, walls, now)
        return beams if ranges is None else _beams(scan, model, ranges)

    def _mark(
        self,
        now: float,
        scan: DeskewedScan,
        model: SensorModel,
        echoes: Echoes,
        heights: Heights | None,
        is_mapped: NDArray[np.bool_],
        is_still: NDArray[np.bool_],
    ) -> None:
        """Remember the echoes from what stands still, and what may be hidden behind them."""
        _, points, ranges, is_lone = echoes
        memory, owner = self.memory, self._sensors[model.name].number
        if not model.options.clearing:
            owner = ANY_SCAN if heights is None else ANY_CLOUD
        if not model.resolves_shapes:
            # So few beams seldom correct an echo that fell short, so the map gets the benefit.
            stretch = model.noise.bound(ranges) / ranges * is_mapped
            points = points + (points - scan.sensor[:2]) * stretch[:, None]
        kept = is_still & ~(is_mapped & (ranges > self._near))
        kept_heights = None if heights is None else heights[kept]
        memory.add(points[kept], kept_heights, is_lone[kept], is_mapped[kept], owner, now)
        if model.is_wide or not self._sight(now).is_narrow:
            return
        is_front = is_still & ~is_mapped & ~is_lone & (ranges < LOOK_AHEAD * self._scale)
        fronts = (points[is_front] @ (1, 1j))[:, None]
        rays = np.exp(1j * np.angle(fronts - complex(*scan.sensor[:2])))
        behind = as_points((fronts + rays * HIDDEN_DEPTHS * self._scale).ravel())
        heights = None if heights is None else heights[is_front].repeat(len(HIDDEN_DEPTHS), axis=0)
        memory.presume(behind, heights, owner, now)
        if (is_free := memory.is_presumed).any():
            is_free[is_free] = self._ground.are_seen(memory.points[is_free])
            memory.forget(is_free)

    def _stale(self, now: float) -> NDArray[np.bool_]:
        """Which points have long been out of view, though the robot is not too near to see them."""
        memory = self.memory
        is_stale = abs(now - memory.seen_at) > self._settings.obstacle_lifetime
        for sensor in self._sensors.working(now, self._settings.obstacle_lifetime):
            if sensor.model and sensor.scan and is_stale.any():
                distances = np.hypot(*(memory.points - sensor.scan.sensor[:2]).T)
                is_stale &= distances >= sensor.model.range_min
                if view := sensor.model.vertical_view:
                    blind = np.maximum(view.blind_range(*memory.heights.T), LONGEST_LEAST_DEPTH)
                    blind = np.minimum(blind, self._near) / RELIABLE_SHARE**2
                    is_own = np.isin(memory.owners, (sensor.number, ANY_CLOUD))
                    is_stale &= ~(is_own & (distances < blind))
        return is_stale

    def _explained(self, echoes: Echoes, pose: Pose, correction: Pose | None) -> NDArray[np.bool_]:
        """Which echoes are the map's own walls. With no place on the map, any may be."""
        if self.walls is None or correction is None:
            return np.full(len(echoes.points), self.walls is not None)
        self.walls.move_to(*correction.compose(pose)[:2])
        tolerances = self._settings.drift_tolerance + BEARING_ERROR * echoes.ranges
        return self.walls.explain(correction.transform(echoes.points), tolerances)


def _is_flat(heights: Heights | None) -> NDArray[np.bool_]:
    """Which echoes are too thin to be a walker's.

    The top of a box seems to move away as its front leaves a camera's view.
    """
    return np.asarray(False if heights is None else heights[:, 1] - heights[:, 0] < LEAST_WALKER)


def _beams(scan: DeskewedScan, model: SensorModel, ranges: NDArray[np.float64]) -> Beams:
    """The space that `scan` saw to be empty, if its beams ended at `ranges`."""
    x, y, yaw = scan.sensor
    limits = model.range_min, scan.range_max
    return Beams(x, y, yaw + scan.first_angle, scan.angle_step, *limits, ranges)
