"""The one object that owns the pose, the obstacles and the task."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from bugbot_astar.autopilot.fixed_journeys import Following, Spin, Straight
from bugbot_astar.autopilot.journey import Journey, Parts
from bugbot_astar.autopilot.planned_journey import PlannedJourney
from bugbot_astar.autopilot.planning import Planning
from bugbot_astar.autopilot.sensing import Sensing
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.autopilot.task import CANCELLED, Task, checked_goals
from bugbot_astar.executor import InlineExecutor
from bugbot_astar.geometry.path import FARTHEST, Floats, checked_path
from bugbot_astar.geometry.pose import ORIGIN, Points, Pose, Velocity
from bugbot_astar.geometry.scan import Scan
from bugbot_astar.localization.localization import Localization
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.zones import Zones
from bugbot_astar.planning.planner import Planner
from bugbot_astar.robots.base_drive import BaseDrive
from bugbot_astar.robots.bugbot_drive import BugBotDrive
from bugbot_astar.robots.command import Command
from bugbot_astar.status import Reason, Status

T = TypeVar("T")

IDLE = Status(Reason.IDLE, "Waiting for a goal.")


class Beliefs(NamedTuple):
    """For display, in metres on the map."""

    obstacles: Points
    """Those that are sensed and not mapped."""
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
        self._parts = Parts(
            chosen,
            self._sensing.localization,
            self._sensing.perception,
            Planning(executor, chosen),
            BugBotDrive(chosen) if chosen.is_bugbot else BaseDrive(chosen),
            waits_for_map=wait_for_map,
            masks=Zones.load(*chosen.mask_files),
        )
        self.task: Task | None = None
        """The newest."""
        self._journey: Journey | None = None
        self._is_paused = False
        self._now = -math.inf
        self._odometry_is_new = False
        if grid is not None:
            self.on_map(grid)

    # What it knows

    @property
    def settings(self) -> AutopilotSettings:
        """Those in force."""
        return self._parts.settings

    @property
    def grid(self) -> GridMap | None:
        """The map."""
        return self._parts.grid

    @property
    def zones(self) -> Zones:
        """Where the robot may not go, and where it must be slow."""
        return self._parts.zones

    @property
    def localization(self) -> Localization:
        """The pose, how sure it is, and where it comes from."""
        return self._parts.localization

    @property
    def pose(self) -> Pose | None:
        """Where the robot is on the map, or None while that is not known."""
        return self.localization.pose

    @property
    def velocity(self) -> Velocity:
        """As last commanded."""
        return self._parts.drive.velocity

    @property
    def status(self) -> Status:
        """The newest task's."""
        return self.task.status if self.task else IDLE

    @property
    def sensing_range(self) -> float:
        """The `obstacle_max_range` in force, in metres."""
        return self._parts.perception.range

    @property
    def map_version(self) -> int:
        """Rises whenever the planner's map or settings change."""
        return self._parts.planning.version

    def beliefs(self) -> Beliefs:
        """What the robot believes to be round it, and where it is about to go."""
        to_map, perception = self.localization.correction or ORIGIN, self._parts.perception
        movers = perception.movers(self._now)
        movers[:, :2] = to_map.transform(movers[:, :2])
        movers[:, 2:4] = Pose(0.0, 0.0, to_map.yaw).transform(movers[:, 2:4])
        poses = np.empty((0, 3))
        if self._journey and self.status.active:
            poses = self._journey.controller.trajectory
        trajectory = np.column_stack((to_map.transform(poses[:, :2]), poses[:, 2] + to_map.yaw))
        return Beliefs(to_map.transform(perception.sensed()), movers, trajectory)

    def with_planner(self, job: Callable[[Planner], T]) -> Future[T]:
        """Run `job` on the planner, in its turn. With no map the result is a PlanningError."""
        return self._parts.planning.submit(job)

    # Inputs

    def on_odometry(self, now: float, pose: Sequence[float], stamp: float | None = None) -> None:
        """Take (x, y, yaw) in the odometry's own frame, which drifts and never jumps."""
        if not math.hypot(*pose) < FARTHEST:
            self.cancel("The odometry holds NaN or infinity; check the driver.", Reason.NO_POSE)
            return
        self.localization.on_odometry(now, _pose(pose, "pose"), now if stamp is None else stamp)
        self._odometry_is_new = True

    def on_scan(
        self,
        now: float,
        scan: Scan,
        stamp: float | None = None,
        mount: Sequence[float] = ORIGIN,
        sensor: str = "scan",
    ) -> None:
        """Take a scan that was made at `stamp` by a sensor at `mount` on the body."""
        stamp = now if stamp is None else stamp
        self._sensing.on_scan(now, scan, stamp, _pose(mount, "mount"), sensor)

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
        self._sensing.on_points(now, points, now if stamp is None else stamp, mount, sensor)

    def on_correction(self, now: float, map_from_odom: Sequence[float] | None) -> None:
        """Take the odometry's frame on the map from an outside localizer; None if it is stale."""
        is_stale = map_from_odom is None
        self.localization.on_correction(None if is_stale else _pose(map_from_odom, "correction"))

    def on_map(self, grid: GridMap) -> None:
        """Take a new or changed map. A task goes on if it can."""
        self._parts.grid = grid
        self.localization.on_map(grid)
        self._use_map()

    def on_zones(self, zones: Zones) -> None:
        """Take keep-out and speed zones, in place of the last call's. The settings' masks stay."""
        self._parts.given_zones = zones
        self._use_map()

    def set_pose(self, pose: Sequence[float]) -> None:
        """Say roughly where the robot is on the map. That ends a task which is under way."""
        self._sensing.set_pose(_pose(pose, "pose"))
        self._interrupt(Reason.CANCELLED, "The robot was given a new pose; send the goal again.")

    def relocalize(self) -> None:
        """Forget the pose, and search the whole map for it."""
        self.localization.forget()

    def clear_obstacles(self) -> None:
        """Forget all that was sensed."""
        self._parts.perception.forget()

    def set_speed_limit(self, speed: float | None) -> None:
        """Go no faster than this many m/s; None lifts the limit."""
        if speed is not None and not speed > 0:
            raise ValueError(f"A speed limit must be above 0 m/s, or None, not {speed}.")
        self._parts.speed_limit = speed or math.inf

    def configure(self, **settings: Any) -> None:
        """Change some settings. A task goes on, and nothing that was learned is lost."""
        given = self._given | settings
        if "robot_radius" in settings and "footprint" not in settings:
            given.pop("footprint", None)
        parts, chosen = self._parts, AutopilotSettings.for_robot(**given)
        if chosen.is_bugbot != self.settings.is_bugbot:
            raise ValueError("robot cannot be changed to another kind of drive; start again.")
        is_same = chosen.mask_files == self.settings.mask_files
        masks = parts.masks if is_same else Zones.load(*chosen.mask_files)
        parts.drive.configure(chosen)
        parts.masks = masks
        self._given, parts.settings = given, chosen
        self._sensing.configure(chosen)
        self._use_map()
        if self._journey:
            self._journey.configure()

    # Tasks

    def go_to(self, goal: Sequence[float]) -> Task:
        """Go to (x, y), or to (x, y, yaw)."""
        return self.go_through([goal])

    def go_through(self, goals: Iterable[Sequence[float]]) -> Task:
        """Pass each goal in turn, and stop only at the last."""
        return self._go(goals, stops=False)

    def visit(self, goals: Iterable[Sequence[float]]) -> Task:
        """Stop at each goal in turn. One that cannot be reached goes into `Task.missed`."""
        return self._go(goals, stops=True)

    def follow(self, points: ArrayLike, yaw: float | None = None) -> Task:
        """Drive along (x, y) points, joining them where the robot is, and end facing `yaw`."""

        def journey(task: Task) -> Journey:
            task.path = checked_path(points)
            task.goal_yaw = None if yaw is None else _finite(yaw, "The path's last heading")
            following, before = Following(self._parts, task), self._journey
            is_resent = self.task and self.status.active and self.task.goal_yaw == task.goal_yaw
            if is_resent and before and np.array_equal(before.task.path, task.path):
                following.route = before.route  # or a path that doubles back would begin again
            return following

        return self._start(journey, Reason.INVALID_PATH)

    def spin(self, angle: float) -> Task:
        """Turn on the spot by `angle` radians, anticlockwise."""
        return self._start(lambda task: Spin(self._parts, task, _finite(angle, "The angle")))

    def drive_straight(self, distance: float, speed: float | None = None) -> Task:
        """Go `distance` metres ahead, or back if it is negative, at no more than `speed` m/s."""

        def journey(task: Task) -> Journey:
            limit = abs(_finite(speed or 0.0, "The speed")) or math.inf
            return Straight(self._parts, task, _finite(distance, "The distance"), limit)

        return self._start(journey)

    def cancel(self, message: str = CANCELLED, reason: Reason = Reason.CANCELLED) -> None:
        """End the task, if one is active. The next command is a stop."""
        if self.task:
            self.task.cancel(message, reason)

    def pause(self) -> None:
        """Stop, but keep the task."""
        self._is_paused = True

    def resume(self) -> None:
        """Go on after `pause`."""
        self._is_paused = False

    def step(self, now: float) -> Command:
        """The command for this instant."""
        parts, odometry = self._parts, self.localization.odometry
        if now < self._now:  # Nothing that is remembered has an age any more.
            parts.perception.forget()
        self._now = now
        if odometry.pose is not None:
            parts.drive.observe(odometry.pose, now, self._odometry_is_new)
        self._odometry_is_new = False
        parts.perception.tidy(now, is_avoiding=self.status.active)
        if self._journey is None or not self.status.active:
            return parts.drive.command(Velocity())
        return parts.drive.command(self._journey.step(now, self._is_paused))

    def _on_carried(self) -> None:
        self._interrupt(Reason.NO_POSE, "The robot has been carried; send the goal again.")

    def _interrupt(self, reason: Reason, message: str) -> None:
        """End a task that has set off. One that still waits for its pose may go on."""
        if self._journey and self._journey.route:
            self.cancel(message, reason)

    def _go(self, goals: Iterable[Sequence[float]], stops: bool) -> Task:
        def journey(task: Task) -> Journey:
            task.goals = checked_goals(goals)
            return PlannedJourney(self._parts, task, stops)

        return self._start(journey)

    def _start(
        self, make_journey: Callable[[Task], Journey], refusal: Reason = Reason.INVALID_GOAL
    ) -> Task:
        task, journey = Task(), None
        try:
            journey = make_journey(task)
        except ValueError as error:
            task.cancel(str(error), refusal)
        self.cancel("A newer task replaced this one.")
        self.task, self._journey = task, journey
        return task

    def _use_map(self) -> None:
        parts = self._parts
        parts.perception.use_map(parts.grid, parts.zones, parts.settings)
        parts.planning.use(parts.grid or parts.planning.grid, parts.settings, parts.given_zones)


def _finite(value: Any, name: str) -> float:
    try:
        if abs(value) < FARTHEST:
            return float(value)
    except TypeError:
        pass
    raise ValueError(f"{name} must be a finite number, not {value!r}.")


def _pose(values: Any, name: str) -> Pose:
    if len(values) not in (2, 3):
        raise ValueError(f"The {name} must be (x, y, yaw), not {values!r}.")
    return Pose(*(_finite(value, f"Each part of the {name}") for value in values))
