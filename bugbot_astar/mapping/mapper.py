"""The mapper: the pose source of a robot that builds its map as it goes."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from concurrent.futures import Executor
from functools import lru_cache
from pathlib import Path

import numpy as np

from bugbot_astar.geometry.pose import Pose
from bugbot_astar.geometry.scan import DeskewedScan, Scan
from bugbot_astar.localization.beams import FAR
from bugbot_astar.localization.drift import OdometryModel
from bugbot_astar.localization.localization import Localization
from bugbot_astar.localization.localizer import MAP_WARP
from bugbot_astar.localization.pose_filter import Array, doubt_of
from bugbot_astar.mapping.back_end import BackEnd
from bugbot_astar.mapping.graph.dead_reckoning import (
    DeadReckoning,
    Motion,
    continued,
    levered,
    rotation,
)
from bugbot_astar.mapping.graph.drift import anchor_of, drift_between
from bugbot_astar.mapping.graph.given_map import GivenMap
from bugbot_astar.mapping.graph.keyframe import Gathering, Keyframe, keyframe_of
from bugbot_astar.mapping.graph.loops import LoopCloser
from bugbot_astar.mapping.graph.pose_graph import GROUND, PoseGraph
from bugbot_astar.mapping.graph.refinement import refine
from bugbot_astar.mapping.graph.tracker import SPACING, Tracker, turn_spacing
from bugbot_astar.mapping.map_files import MapWriter, checked_map_file
from bugbot_astar.mapping.occupancy import Glimpse, OccupancyPainter
from bugbot_astar.mapping.settings import MappingSettings
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.occupancy import WallRule
from bugbot_astar.models.sensor import SensorModel

MATCH_PERIOD = 1.0
"""A lidar's scan is matched after this many seconds, however little the robot has moved."""
OUTAGE = 2.0
"""After so many seconds with no scan, each turn of the way is followed by the odometry alone."""
LOOK_SPACING = 2.0
"""A few beams should look all round each time they have come this many metres in a building."""
SETTLING_SCANS = 5
"""The localizer gets so many scans to settle on a pose, before mapping goes on from that."""
CARRIED_FIT, CARRIED_SCANS = 0.25, 4
"""After a break between two scans, so many that fit less than this show another place."""


class Mapper(Localization):
    """Graph-based SLAM. Slow work goes to `executor`.

    While it has a map but no pose on it, it is the localizer that it extends. `grid` is the map
    that this was last done on, and `drawn` is the map so far.
    """

    settings: MappingSettings

    def __init__(self, settings: MappingSettings, executor: Executor, drift: OdometryModel) -> None:
        super().__init__(settings, executor, drift)
        self._writer, self._saves = MapWriter(), 0
        self._drift_between = lru_cache(1)(drift_between)  # Each job gives a new graph.
        self._stamp, self._is_placed, self._has_few_beams = math.nan, False, False
        self._restart(None)

    # What it knows

    @property
    def drawn(self) -> GridMap | None:
        """The newest grid that has been finished. See `draw`."""
        return self._back_end.grid

    @property
    def has_news(self) -> bool:
        """Whether `draw` would show anything new."""
        return not self._back_end.is_drawn

    @property
    def trajectory(self) -> Array:
        """A row of its stamp, x, y and yaw for each keyframe, as it now lies on the map."""
        graph = self._back_end.graph
        rows = np.column_stack(([each.stamp for each in graph.keyframes], graph.poses))[1:]
        rows[:, 3] = np.angle(np.exp(1j * rows[:, 3]))
        return rows

    @property
    def is_mapping(self) -> bool:
        """Whether scans go into the map, and not to the search for a first pose."""
        return self._reckoning is not None

    @property
    def loops(self) -> int:
        """How many loops have been closed that needed a correction, and not taken back."""
        return len(self._back_end.closer.closed)

    @property
    def wants_look_round(self) -> bool:
        """Whether the sensor has few beams, and has not been turned all round near here."""
        graph, pose = self._back_end.graph, self.pose
        if not (pose and self._has_few_beams):
            return False
        near = np.flatnonzero(abs(graph.places - complex(*pose[:2])) < LOOK_SPACING * graph.scale)
        return not any(graph.keyframes[node].view > 1.5 * math.pi for node in near.tolist())

    @property
    def covariance(self) -> Array:
        """3 x 3, of `pose` against the walls round it."""
        if self._reckoning is None:
            return super().covariance
        graph, tracker = self._back_end.graph, self._tracker
        motion = self._reckoning.motion
        biased = motion.slopes @ graph.bias_covariance @ motion.slopes.T
        motion = motion._replace(covariance=motion.covariance + biased)
        turn = rotation(graph.pose(tracker.reference).yaw)
        covariance: Array = (
            turn @ continued(tracker.offset, tracker.covariance, motion).covariance @ turn.T
        )
        floor = (MAP_WARP * FAR * graph.scale) ** 2
        return covariance + np.diag((floor, floor, 0.0))

    @property
    def doubt(self) -> float:
        """That by the `covariance`, or else what a loop that is about to close would correct."""
        return max(super().doubt, self._back_end.closer.suspected_error(self._back_end.graph))

    @property
    def scans_kept(self) -> int:
        return len(self._back_end.graph) - 1

    def doubt_against(self, scans_kept: int) -> float:
        """The `doubt`, with all that may have drifted on the way from the map as it then was."""
        graph, node, pose = self._back_end.graph, self._tracker.reference, self.pose
        if not (self._reckoning and pose and self.scans_kept):
            return self.doubt
        drift = self._drift_between(graph, anchor_of(graph, pose, scans_kept), node)
        return max(self.doubt, doubt_of(self.covariance + levered(drift, graph.pose(node), pose)))

    # Inputs

    def on_map(self, grid: GridMap | None, rule: WallRule = WallRule()) -> None:  # noqa: B008
        """Take a map to extend, in place of all that has been built."""
        if grid is not self.grid:
            if not (self._back_end.graph.given or self._is_placed):
                self._held = None
            self._restart(grid)
        super().on_map(grid, rule)

    def on_odometry(self, now: float, pose: Pose, stamp: float) -> None:
        if self.odometry.pose is None and self.grid is None and self._first_pose is None:
            self._held = pose.inverse()
        super().on_odometry(now, pose, stamp)
        if self._reckoning and abs(now - self._scanned) > OUTAGE:
            self._reckoning.follow(pose)
            self._correct()

    def on_correction(self, correction: Pose | None) -> None:
        """No outside localizer knows of a map that is made here."""

    def set_pose(self, pose: Pose) -> None:
        """Before the robot has gone anywhere, this sets the frame of a new map."""
        graph, self._is_placed = self._back_end.graph, True
        travel = abs(graph.places[1:] - graph.places[-1]).max(initial=0)
        if graph.given is None and travel < SPACING * graph.scale:
            self._restart(None)
            super().on_map(None)
        else:
            self._seek()
        super().set_pose(pose)

    def forget(self) -> None:
        if self._back_end.graph.given or len(self._back_end.graph) > 1:
            self._seek()
            self._is_placed = False
            super().forget()

    def place(self, now: float, scan: Scan, stamp: float, mount: Pose, name: str) -> DeskewedScan:
        self._stamp = stamp
        return super().place(now, scan, stamp, mount, name)

    def on_scan(self, scan: DeskewedScan, sensor: SensorModel) -> None:
        self._has_few_beams = not (sensor.fixes_pose and sensor.resolves_shapes)
        self._scanned = self.odometry.time
        self._collect()
        if self._reckoning is None and not self._find_pose(scan, sensor):
            return
        if self._has_few_beams:
            self._gather(scan, sensor)
        else:
            self._match(scan, sensor)
        self._work(draws=False)

    # Outputs

    def draw(self) -> None:
        """Have `drawn` brought up to date: at once, or else when the executor gets to it."""
        self._collect()
        self._work(draws=True)

    def save(self, file: str | os.PathLike[str]) -> Path:
        """Refine the map, go on with that, and write it."""
        path, graph, turn = self._begin_save(file)
        graph, closer = _finished(graph, self._back_end.closer.copy())
        painter = self._painter(graph)
        grid = painter.paint_fair_copy(graph, self._back_end.glimpses)
        self._back_end.replace(graph, closer, painter, grid)
        self._correct()
        return self._write(grid, path, turn)

    def saver(self, file: str | os.PathLike[str], refines: bool) -> Callable[[], Path]:
        """A job that writes the map as it is now. It may run on any thread, and changes nothing."""
        path, graph, turn = self._begin_save(file)
        painter, glimpses = self._painter(graph), self._back_end.glimpses
        closer = self._back_end.closer.copy()

        def job() -> Path:
            drawn = _finished(graph, closer)[0] if refines else graph
            return self._write(painter.paint_fair_copy(drawn, glimpses), path, turn)

        return job

    def _write(self, grid: GridMap, path: Path, turn: int) -> Path:
        if self.settings.world_scale < 1:  # Its beams pass over a table's edge as over floor.
            grid = self.settings.without_floor_beyond_bounds(grid)
        return self._writer.write(grid, path, turn)

    def _begin_save(self, file: str | os.PathLike[str]) -> tuple[Path, PoseGraph, int]:
        """The checked path, a copy of the graph, and this save's turn among all of them."""
        path = checked_map_file(file)
        self._collect()
        graph = self._back_end.graph.copy()
        if len(graph) == 1 and not graph.given:
            raise ValueError("There is no map to save yet: no scan has come with odometry.")
        self._saves += 1
        return path, graph, self._saves

    # Starting, and starting again

    def _restart(self, given: GridMap | None) -> None:
        scale = self.settings.world_scale
        graph = PoseGraph(self._drift, scale, GivenMap(given, scale) if given else None)
        self._back_end = BackEnd(self._executor, graph, self._painter(graph))
        self._back_end.grid, self._tracker = given, Tracker()
        self._seek()

    def _painter(self, graph: PoseGraph) -> OccupancyPainter:
        settings, given = self.settings, graph.given.grid if graph.given else None
        return OccupancyPainter(settings.map_cell, settings.body, given)

    def _seek(self) -> None:
        """Stop mapping until the pose is known again."""
        self._reckoning: DeadReckoning | None = None
        """The odometry since the last keyframe that was matched, while the robot is mapping."""
        self._gathering: tuple[Motion, Gathering] | None = None
        self._matched, self._settled, self._misfits = -math.inf, 0, 0

    def _find_pose(self, scan: DeskewedScan, sensor: SensorModel) -> bool:
        """Let the localizer place the robot on the map, and say whether mapping may start."""
        graph = self._back_end.graph
        if graph.given or len(graph) > 1:
            self.draw()
            if self.drawn is not self.grid:
                super().on_map(self.drawn, self._rule)
            super().on_scan(scan, sensor)
            self._settled = self._settled + 1 if self.correction else 0
            if self._settled < SETTLING_SCANS:
                return False
        if not (correction := self.correction):
            return False
        graph = self._back_end.graph  # Drawing may have brought a newer one.
        pose, covariance = correction.compose(scan.body), self.covariance
        gaps = abs(graph.places - complex(*pose[:2]))
        gaps[GROUND] = 0.0 if graph.given else np.inf
        node = int(gaps.argmin())
        back = rotation(-graph.pose(node).yaw)
        self._tracker.restart(
            node, graph.pose(node).inverse().compose(pose), back @ covariance @ back.T
        )
        self._back_end.forget_reference()
        self._stop_localizer()
        self._reckoning = DeadReckoning(self._drift, scan.body, graph.biases)
        return True

    # Mapping

    def _match(self, scan: DeskewedScan, sensor: SensorModel) -> None:
        """Take a lidar's scan."""
        assert self._reckoning
        graph, (slip, is_broken) = self._back_end.graph, self._deskewers[sensor.name].continuity
        self._reckoning.follow(scan.body, slip)
        x, y, yaw = self._reckoning.pose
        is_due = (
            abs(scan.time - self._matched) >= MATCH_PERIOD
            or math.hypot(x, y) > SPACING * graph.scale
        )
        is_doubted = is_broken or self._misfits > 0
        if not (is_due or is_doubted or any(slip) or abs(yaw) > turn_spacing(scan.view)):
            return
        keyframe = keyframe_of(scan, sensor, self._stamp, graph.biases, graph.scale)
        if self._track(keyframe, self._reckoning.motion, CARRIED_FIT * is_doubted):
            self._reckoning = DeadReckoning(self._drift, scan.body, graph.biases)
            self._matched, self._misfits = scan.time, 0
        elif (misfits := self._misfits + 1) < CARRIED_SCANS:
            self._misfits = misfits
        else:
            self.forget()

    def _gather(self, scan: DeskewedScan, sensor: SensorModel) -> None:
        """Take a scan of a few beams."""
        assert self._reckoning
        graph = self._back_end.graph
        self._reckoning.follow(scan.body)
        if self._gathering is None:
            reckoning = DeadReckoning(self._drift, scan.body, graph.biases)
            self._gathering = self._reckoning.motion, Gathering(reckoning, self._stamp, graph.scale)
        since, gathering = self._gathering
        gathering.add(scan, sensor)
        if gathering.is_complete:
            self._track(gathering.keyframe(sensor), since, 0.0)
            self._reckoning, self._gathering = gathering.reckoning, None

    def _track(self, keyframe: Keyframe, since: Motion, least_fit: float) -> bool:
        back_end, tracker = self._back_end, self._tracker
        if not tracker.track(back_end.graph, keyframe, since, least_fit):
            return False
        if back_end.graph.keyframes[-1] is not keyframe:
            back_end.keep(Glimpse(keyframe, tracker.reference, tracker.offset))
        back_end.is_drawn = False
        return True

    def _work(self, draws: bool) -> None:
        self._back_end.work(self._tracker.reference, draws)
        self._collect()

    def _collect(self) -> None:
        if neighbourhood := self._back_end.collect():
            self._tracker.adopt(neighbourhood)
        self._correct()

    def _correct(self) -> None:
        if reckoning := self._reckoning:
            pose = self._tracker.pose(self._back_end.graph).compose(reckoning.pose)
            self._held = pose.compose(reckoning.odometry.inverse())


def _finished(graph: PoseGraph, closer: LoopCloser) -> tuple[PoseGraph, LoopCloser]:
    """Close the last loops and refine the graph, as for a save. Give it copies."""
    graph, closer, _ = closer.finish(graph)
    refine(graph)
    return graph, closer
