"""The one object that owns the pose, the obstacles and the task."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.autopilot.arguments import checked_number, checked_pose
from bugbot_astar.autopilot.continuous_odometry import ContinuousOdometry
from bugbot_astar.autopilot.docking.dock import BeginDocking, Dock
from bugbot_astar.autopilot.docking.undock import Undock
from bugbot_astar.autopilot.live_map import LiveMap
from bugbot_astar.autopilot.machine.dispatcher import Dispatcher
from bugbot_astar.autopilot.machine.executor import MissionMaker
from bugbot_astar.autopilot.missions.fixed import DriveStraight, FollowPath, Spin
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.missions.visit import Visit
from bugbot_astar.autopilot.navigation_map import NavigationMap
from bugbot_astar.autopilot.planner_client import PlannerClient
from bugbot_astar.autopilot.sensing import Sensing
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.autopilot.subsystems import Requirement, Subsystems
from bugbot_astar.autopilot.task import CANCELLED, Goal, Task
from bugbot_astar.executor import InlineExecutor
from bugbot_astar.geometry.path import FARTHEST, Floats
from bugbot_astar.geometry.pose import NO_POINTS, ORIGIN, Points, Pose, Velocity
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.localization.localization import Localization
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.planner import Planner
from bugbot_astar.planning.polygon.footprint_checker import check_size
from bugbot_astar.robots.base_drive import BaseDrive
from bugbot_astar.robots.bugbot_drive import BugBotDrive
from bugbot_astar.robots.car_drive import CarDrive
from bugbot_astar.robots.command import Command
from bugbot_astar.status import Reason, Status

if TYPE_CHECKING:
    from bugbot_astar.mapping.mapper import Mapper

T = TypeVar("T")

IDLE = Status(Reason.IDLE, "Waiting for a goal.")
SCAN_SHOWN = 2.0
"""The seconds after which a silent sensor's last scan is no longer displayed."""


class Beliefs(NamedTuple):
    """What the robot believes to be round it, for display, in metres on the map."""

    obstacles: Points
    """The obstacles that are sensed and not mapped."""
    movers: Floats
    """(n, 5): x, y, the velocity along each, and the radius."""
    trajectory: Floats
    """(n, 3): the poses that the robot expects in its next seconds."""


class Autopilot:
    """Drives a robot on `grid`, or with None for that, by its sensors alone.

    Feed it with the `on_` methods, give it a task, and send the robot what `step` returns, at
    `controller_frequency`. Times are seconds on any one clock. Use it from one thread at a time.

    `settings` are any of `AutopilotSettings`. Slow work runs on `executor` if there is one, and
    otherwise at once. With `wait_for_map`, goals wait for `on_map` instead of exploring.
    """

    def __init__(
        self,
        grid: GridMap | None,
        *,
        executor: Executor | None = None,
        wait_for_map: bool = False,
        **settings: Any,
    ) -> None:
        self._given, chosen = settings, AutopilotSettings.for_robot(**settings)
        executor = executor or InlineExecutor()
        self._sensing = Sensing(chosen, executor, self._on_carried)
        self._systems = Subsystems(
            chosen,
            NavigationMap(Zones.load(*chosen.mask_files), is_expected=wait_for_map),
            self._sensing.localization,
            self._sensing.perception,
            PlannerClient(executor, chosen),
            _kind_of_drive(chosen)(chosen),
        )
        self._tasks = Dispatcher(self._systems)
        self._live_map = self.mapper and LiveMap(self.mapper)
        self._odometry = ContinuousOdometry()
        self._fresh_correction: Pose | None = None
        """The outside correction that was given since the last odometry, if one was."""
        self._odometry_is_new = False
        self._now = -math.inf
        if grid is not None:
            self.on_map(grid)

    # What it knows

    @property
    def settings(self) -> AutopilotSettings:
        """The settings in force."""
        return self._systems.settings

    @property
    def grid(self) -> GridMap | None:
        """The map, if there is one. With `slam`, it is the map so far."""
        if self.mapper:
            self.mapper.draw()
            return self.mapper.drawn
        return self._systems.map.grid

    @property
    def mapper(self) -> Mapper | None:
        """With `slam`, the `localization`, which is then also what builds the map."""
        return self._sensing.mapper

    @property
    def zones(self) -> Zones:
        """Where the robot may not go, and where it must be slow."""
        return self._systems.map.zones

    @property
    def localization(self) -> Localization:
        """The pose, how sure it is, and where it comes from."""
        return self._systems.localization

    @property
    def pose(self) -> Pose | None:
        """Where the robot is on the map, or None while that is not known."""
        return self.localization.pose

    @property
    def velocity(self) -> Velocity:
        """The velocity that the robot will have once its last command has acted."""
        return self._systems.drive.velocity

    @property
    def correction(self) -> Pose | None:
        """The odometry's frame on the map, or None while that is not known."""
        map_from_inner = self.localization.correction
        return map_from_inner and map_from_inner.compose(self._odometry.inner_from_raw)

    @property
    def task(self) -> Task | None:
        """The newest task, if there has been one."""
        return self._tasks.task

    @property
    def status(self) -> Status:
        """The newest task's status."""
        return self.task.status if self.task else IDLE

    @property
    def sensor_notes(self) -> list[str]:
        """Sentences on what was learned of the sensors, where that differs from what was said."""
        return self._sensing.notes

    @property
    def sensing_range(self) -> float:
        """The `obstacle_max_range` in force, in metres."""
        return self._systems.perception.range

    @property
    def map_version(self) -> int:
        """Rises whenever the planner's map or settings change."""
        return self._systems.planner.stamp.map

    def beliefs(self) -> Beliefs:
        """What the robot believes to be round it, and where it is about to go."""
        to_map, perception = self.localization.correction or ORIGIN, self._systems.perception
        if len(movers := perception.movers(self._now)):
            movers[:, :2] = to_map.transform(movers[:, :2])
            movers[:, 2:4] = Pose(0.0, 0.0, to_map.yaw).transform(movers[:, 2:4])
        poses = self._tasks.trajectory.copy()
        poses[:, :2] = to_map.transform(poses[:, :2])
        poses[:, 2] += to_map.yaw
        return Beliefs(to_map.transform(perception.sensed()), movers, poses)

    def echoes(self) -> Points:
        """Where the beams of each sensor's newest scan ended, in metres on the map, for display."""
        scans = self._systems.perception.newest_scans
        ends = [scan.points[scan.has_echo] for scan in scans if self._now - scan.time < SCAN_SHOWN]
        return (self.localization.correction or ORIGIN).transform(np.vstack([NO_POINTS, *ends]))

    def trajectory(self) -> Floats:
        """With `slam`: (stamp, x, y, yaw) of each scan that the map is made of, as it now lies."""
        return self._need_mapper().trajectory

    def save_map(self, file: str | os.PathLike[str]) -> Path:
        """With `slam`: refine the map, and write it as a Nav2 YAML file with its image beside it.

        A map that was there before this run is kept under another name.
        """
        return self._need_mapper().save(file)

    def with_planner(self, job: Callable[[Planner], T]) -> Future[T]:
        """Run `job` on the planner, in its turn. With no map the result is a PlanningError."""
        self._follow_mapper(self._now, self._tasks.goals or [])
        return self._systems.planner.submit(job)

    # Inputs

    def on_odometry(
        self, now: float, pose: Sequence[float], stamp: float | None = None, is_on_map: bool = False
    ) -> None:
        """Take (x, y, yaw) in the odometry's own frame, as measured at `stamp`.

        A leap is taken for a fault of the odometry and is absorbed, unless the pose `is_on_map`.
        """
        if not math.hypot(*pose) < FARTHEST:
            self.halt("The odometry holds NaN or infinity; check the driver.", Reason.NO_POSE)
            return
        inner, stamp = checked_pose(pose, "pose"), now if stamp is None else stamp
        if is_on_map:
            self._odometry = ContinuousOdometry()
        else:
            inner = self._odometry.update(inner, now, stamp, self.settings, self._tasks.is_active)
        if self._fresh_correction:  # It may already allow for a leap that has only now been seen.
            self.on_correction(now, self._fresh_correction)
        self.localization.on_odometry(now, inner, stamp)
        self._odometry_is_new, self._fresh_correction = True, None

    def on_scan(
        self,
        now: float,
        scan: Scan,
        stamp: float | None = None,
        mount: Sequence[float] = ORIGIN,
        sensor: str = "scan",
    ) -> None:
        """Take a scan that was made at `stamp` by a sensor at `mount` on the body."""
        stamp, mount = now if stamp is None else stamp, checked_pose(mount, "mount")
        with self._tasks.faults_end_task(refusal=ValueError):
            self._sensing.on_scan(now, scan, stamp, mount, sensor)

    def on_points(
        self,
        now: float,
        points: ArrayLike,
        stamp: float | None = None,
        mount: ArrayLike = ORIGIN,
        sensor: str = "points",
    ) -> None:
        """Take a cloud of (x, y, z) or (x, y) rows in the frame of a sensor at `mount`.

        That is (x, y, yaw), (x, y, z, roll, pitch, yaw) or a 4 x 4 matrix.
        """
        with self._tasks.faults_end_task(refusal=ValueError):
            self._sensing.on_points(now, points, now if stamp is None else stamp, mount, sensor)

    def on_correction(self, now: float, map_from_odom: Sequence[float] | None) -> None:
        """Take the odometry's frame on the map from an outside localizer; None if it is stale."""
        given = None if map_from_odom is None else checked_pose(map_from_odom, "correction")
        self._fresh_correction = given
        raw_from_inner = self._odometry.inner_from_raw.inverse()
        self.localization.on_correction(given and given.compose(raw_from_inner))

    def on_dock_pose(self, now: float, pose: Sequence[float], stamp: float | None = None) -> None:
        """Take where the robot would stand if docked, as seen from the body at `stamp`."""
        docked = checked_pose(pose, "dock's pose")
        if body := self.localization.odometry.pose_at(stamp):
            self._systems.docks.detections.append((now, body.compose(docked)))

    def on_battery(self, is_charging: bool) -> None:
        """Take the battery's word on whether it is charging. If it is, the robot is docked."""
        self._systems.docks.on_battery(bool(is_charging))

    def on_map(self, grid: GridMap) -> None:
        """Take a new or changed map. A task goes on if it can.

        Raises a ValueError, and keeps the old map, if the footprint is too large for its cells.
        """
        check_size(self.settings, grid.resolution)
        self._systems.map.grid = grid
        self.localization.on_map(grid, self.settings.wall_rule)
        self._systems.use_map()

    def on_zones(self, zones: Zones) -> None:
        """Take keep-out and speed zones, in place of the last call's. The settings' masks stay."""
        self._systems.map.given_zones = zones
        self._systems.use_map()

    def set_pose(self, pose: Sequence[float]) -> None:
        """Say roughly where the robot is on the map. That ends a task which is under way."""
        before, given = self.pose, checked_pose(pose, "pose")
        self._sensing.set_pose(given)
        if before and math.dist(before[:2], given[:2]) > self.settings.scale:
            self._systems.docks.berth = None  # It was lifted out, which no odometry shows.
        if self._tasks.has_set_off:  # One that waits for its pose goes on.
            self.cancel("The robot was given a new pose; send the goal again.")

    def relocalize(self) -> None:
        """Forget the pose, and search the whole map for it."""
        self.localization.forget()

    def clear_obstacles(self) -> None:
        """Forget all that was sensed."""
        self._systems.perception.forget()

    def set_speed_limit(self, speed: float | None) -> None:
        """Go no faster than this many m/s; None lifts the limit."""
        if speed is not None and not speed > 0:
            raise ValueError(f"A speed limit must be above 0 m/s, or None, not {speed}.")
        self._systems.map.speed_limit = speed or math.inf

    def require(self, requirement: Requirement) -> None:
        """Add an input that only the caller knows of, such as a driver that must be alive.

        `requirement(now)` returns a Status while it is missing. The robot then stops and waits.
        """
        self._systems.requirements.append(requirement)

    def configure(self, **settings: Any) -> None:
        """Change some settings. A task goes on, and nothing that was learned is lost.

        Raises a ValueError, and changes nothing, if they cannot work.
        """
        given = self._given | settings
        if "robot_radius" in settings and "footprint" not in settings:
            given.pop("footprint", None)
        systems, old, chosen = self._systems, self.settings, AutopilotSettings.for_robot(**given)
        if _kind_of_drive(chosen) is not _kind_of_drive(old):
            name = "motion_model" if "motion_model" in settings else "robot"
            raise ValueError(f"{name} cannot be changed to another kind of drive; start again.")
        if (chosen.slam, chosen.map_resolution) != (old.slam, old.map_resolution):
            raise ValueError("slam and map_resolution cannot be changed; start again.")
        if systems.map.grid is not None:
            check_size(chosen, systems.map.grid.resolution)
        is_same = chosen.mask_files == old.mask_files
        masks = systems.map.masks if is_same else Zones.load(*chosen.mask_files)
        systems.drive.configure(chosen)
        self._given, systems.map.masks = given, masks
        self._sensing.configure(chosen)
        systems.configure(chosen)

    # Tasks

    def go_to(self, goal: Sequence[float]) -> Task:
        """Go to (x, y), or to (x, y, yaw)."""
        return self.go_through([goal])

    def go_through(self, goals: Iterable[Sequence[float]]) -> Task:
        """Pass each goal in turn, and stop only at the last."""
        return self.start(lambda: Navigate(goals))

    def visit(self, goals: Iterable[Sequence[float]]) -> Task:
        """Stop at each goal in turn. One that cannot be reached goes into `Task.missed`."""
        return self.start(lambda: Visit(goals))

    def follow(self, points: ArrayLike, yaw: float | None = None) -> Task:
        """Drive along (x, y) points, joining them where the robot is, and end facing `yaw`."""
        return self.start(lambda: FollowPath(points, yaw))

    def spin(self, angle: float) -> Task:
        """Turn on the spot by `angle` radians, anticlockwise."""
        return self.start(lambda: Spin(angle))

    def drive_straight(self, distance: float, speed: float | None = None) -> Task:
        """Go `distance` metres ahead, or back if it is negative, at no more than `speed` m/s."""
        return self.start(lambda: DriveStraight(distance, speed))

    def dock(self, pose: Sequence[float] | str, backwards: bool = False, **options: Any) -> Task:
        """Dock, so as to stand at about (x, y, yaw) on the map, or in the listed dock of that name.

        `options` are any others of a `DockType`, in place of those in the settings.
        """
        is_listed = isinstance(pose, str) and not backwards  # Its type then says which way round.
        changes = options if is_listed else options | {"backwards": backwards}
        return self.start(lambda: BeginDocking(Dock.of(pose, self.settings, changes)))

    def undock(self) -> Task:
        """Drive straight out to the dock's staging pose, whether or not the robot seems docked."""
        return self.start(Undock)

    def explore(self) -> Task:
        """With `slam`, see all that the robot can reach, and come back."""
        from bugbot_astar.autopilot.missions.explore import Explore  # It needs SciPy.

        return self.start(lambda: Explore(self.settings))

    def start(self, make_mission: MissionMaker, aside: bool = False) -> Task:
        """Start a task in place of the last or, if it only makes a preview, `aside` from that."""
        return (self._tasks.start_preview if aside else self._tasks.start)(make_mission)

    def cancel(self, message: str = CANCELLED, reason: Reason = Reason.CANCELLED) -> None:
        """End the task, if there is one. It stays active while a base brakes to rest."""
        if self.task:
            self.task.cancel(message, reason)

    def halt(self, message: str, reason: Reason = Reason.FAULT) -> None:
        """End the task, if there is one, with no braking ramp. The next command is a stop."""
        if self.task:
            self.task.halt(message, reason)

    def pause(self) -> None:
        """Brake to rest, but keep the task."""
        self._tasks.is_paused = True

    def resume(self) -> None:
        """Go on after `pause`."""
        self._tasks.is_paused = False

    def step(self, now: float) -> Command:
        """The command for this instant. It never raises: a failure ends the task with FAULT."""
        tasks = self._tasks
        if self._live_map:
            with tasks.faults_end_task():
                self._follow_mapper(now, tasks.goals)
        tasks.step_previews(now)
        with tasks.faults_end_task():
            return self._command(now)
        return self._systems.drive.command(Velocity())

    def _command(self, now: float) -> Command:
        systems, tasks, odometry = self._systems, self._tasks, self.localization.odometry
        seconds, self._now = checked_number(now, "The time", math.inf) - self._now, now
        if seconds < 0:  # Nothing that is remembered has an age any more.
            systems.perception.forget()
            systems.docks.detections.clear()
        if not 0 <= seconds < math.inf:
            seconds = 1 / self.settings.controller_frequency
        if odometry.pose is not None:
            systems.drive.observe(odometry.pose, now, self._odometry_is_new)
        self._odometry_is_new = False
        systems.perception.tidy(now, is_avoiding=tasks.is_active)
        if (fence := tasks.fence) != systems.map.fence:
            systems.map.fence = fence
            systems.use_map()
        velocity = tasks.step(now, seconds)
        if not math.isfinite(sum(velocity)):
            raise FloatingPointError(f"The command came out as {velocity}.")
        command = systems.drive.command(velocity)
        if task := tasks.task:
            task.is_moving = any(command.twist)
        return command

    def _need_mapper(self) -> Mapper:
        if self.mapper is None:
            raise ValueError("The robot is making no map; start it with slam set to true.")
        return self.mapper

    def _follow_mapper(self, now: float, goals: Sequence[Goal] | None) -> None:
        if self._live_map and (grid := self._live_map.update(now, goals)):
            self._systems.map.grid = grid
            self._systems.use_map()

    def _on_carried(self) -> None:
        self._systems.docks.berth = None
        if self._tasks.has_set_off:
            self.halt("The robot has been carried; send the goal again.", Reason.NO_POSE)


def _kind_of_drive(settings: AutopilotSettings) -> type[BugBotDrive | BaseDrive]:
    if settings.is_bugbot:
        return BugBotDrive
    return BaseDrive if settings.motion.turns_on_spot else CarDrive
