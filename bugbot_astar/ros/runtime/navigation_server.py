"""One Autopilot with its inputs, its settings and its order, for the nodes to share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.autopilot.task import MAX_GOALS, Task
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.frames import FramedPose, Frames, Goal
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots.command import STOP
from bugbot_astar.robots.settings import parse_pose
from bugbot_astar.ros.inputs.driver_watch import DriverWatch
from bugbot_astar.ros.inputs.map_feed import MapFeed
from bugbot_astar.ros.inputs.pose_feed import PoseFeed
from bugbot_astar.ros.inputs.senses import Senses
from bugbot_astar.ros.runtime.goal_handle import GoalHandle
from bugbot_astar.ros.runtime.parameters import Parameters
from bugbot_astar.ros.runtime.preview import Preview, yaw_of
from bugbot_astar.ros.runtime.process import Process
from bugbot_astar.ros.runtime.settings import (
    AUTOPILOT_GROUPS,
    NO_MAP,
    FrameSettings,
    MapSettings,
    Nav2Settings,
    build,
    only_for,
)
from bugbot_astar.ros.runtime.topics import NEWEST, subscribe
from bugbot_astar.status import Reason, Status

T = TypeVar("T")
FIXED = {
    *("robot", "simulated_robot", "controller_frequency", "scan_topic", "odom_topic"),
    *(each.name for group in (FrameSettings, Nav2Settings) for each in group.describe()),
}
SURVEY_PERIOD = 0.5
"""Seconds between looks at which nodes and topics there are."""
WORKERS = 2
BUGBOTS = ("simulated", "library")
NO_SENSOR = "With no range sensor, set use_scan to false."
NO_ROBOT = "With no robot, give a start on 'initialpose'."


class NavigationServer:
    """Each tick reads the inputs, steps the Autopilot, and then calls `outputs` in their order."""

    def __init__(self, process: Process, nodes: Sequence[Node], given: dict[str, Any]) -> None:
        self.process, self.clock, self.node = process, process.clock, nodes[0]
        self.parameters = Parameters(nodes, AUTOPILOT_GROUPS, given, FIXED)
        self.parameters.on_change = self.configure
        self.order: GoalHandle | None = None
        """The newest."""
        self.command = STOP
        self.refusal = ""
        """Why no order is taken, while the lifecycle is not active."""
        self.outputs: list[Callable[[float], None]] = [self._resume_awaited]
        self.surveys: list[Callable[[], None]] = []
        self._awaited: list[tuple[GoalHandle, Callable[[float], None], Callable[[], None]]] = []

        map_settings, names = build(MapSettings, given), build(FrameSettings, given)
        has_map = map_settings.map != NO_MAP
        self._workers = _Workers(self._on_job_done)
        settings = only_for(AutopilotSettings, given)
        self.pilot = Autopilot(None, executor=self._workers, wait_for_map=has_map, **settings)
        self.frames = Frames(map_settings.frame_id, names.odom_frame, names.base_frame)
        self.poses = PoseFeed(self.pilot, self.frames)
        self.senses = Senses(self.node, self.pilot, self.poses, process.call_soon)
        self.maps = MapFeed(self.node, self.pilot, self.frames) if has_map else None
        self.driver = DriverWatch(self.node, self.poses, self.cancel)
        # A BugBot's driver says where it stands, which still holds if only this process restarts.
        if (start := parse_pose(given.get("start", ""))) and given.get("robot") not in BUGBOTS:
            self.poses.place(start)
        subscribe(self.node, PoseWithCovarianceStamped, "initialpose", self._on_pose, NEWEST)
        self.surveys.append(self.senses.survey)
        self._clock_fault, self._survey_time = "", -math.inf

    def run(self) -> None:
        """Tick until a signal comes, and stop the robot whatever happens."""
        try:
            period = 1 / self.pilot.settings.controller_frequency
            self.process.run(period, self._tick, last_word=self._stop)
        finally:
            self._workers.shutdown(wait=False, cancel_futures=True)

    def configure(self, changes: dict[str, Any]) -> None:
        self.pilot.configure(**changes)
        self.process.hurry()

    def submit(
        self, begin: Callable[[], Task | Preview], id: int = 0, is_goal: bool = True
    ) -> GoalHandle:
        """Make a new order, which takes the place of the one before."""

        def begin_when_ready() -> Task | Preview:
            if self.refusal:
                raise PlanningError(Reason.PAUSED, self.refusal)
            self.driver.require_ready()
            return begin()

        before, now = self.order, self.clock.now()
        self.order = GoalHandle(begin_when_ready, now, id or self.clock.stamp(), is_goal)
        self.order.advance(now, self.pilot.settings.input_timeout)
        if before:
            before.cancel("A newer goal took this one's place.")
        self.process.hurry()
        return self.order

    def aside(self, begin: Callable[[], Task | Preview]) -> GoalHandle:
        """Make an order that moves nothing, and so leaves the robot's own alone. It cannot wait."""
        order = GoalHandle(begin, self.clock.now())
        order.advance(order.began, timeout=0.0)
        return order

    def outcome(self, order: GoalHandle, watch: Callable[[float], None] = lambda now: None) -> Any:
        """A future that a callback can await until `order` has ended. Each tick calls `watch`."""
        future, resume = self.process.promise()
        self._awaited.append((order, watch, resume))
        self.process.hurry()
        return future

    def cancel(self, message: str, reason: Reason = Reason.CANCELLED) -> None:
        """End the order for good, if there is one."""
        if self.order and self.order.status.active:
            self.order.cancel(message, reason)
            self.process.hurry()

    def on_map(self, places: Sequence[FramedPose]) -> list[Goal]:
        """Goals in the map's frame, or a PlanningError that says what is still missing."""
        if not 0 < len(places) <= MAX_GOALS + 1:  # with a start
            raise PlanningError(Reason.INVALID_GOAL, f"Give 1 to {MAX_GOALS:,} goals.")
        if not all(math.isfinite(sum(place.goal)) for place in places):
            raise PlanningError(Reason.INVALID_GOAL, "The goal holds NaN or infinity.")
        if self.maps and self.maps.problem:
            raise PlanningError(Reason.NO_MAP, self.maps.problem)
        return self.poses.on_map(places)

    def follow(self, places: Sequence[FramedPose]) -> Task:
        """Begin to follow a path, which needs no map if the robot is known in the path's frame."""
        if not (self.is_adrift and self.poses.fix):
            self.require_pose()
        elif any(place.frame == self.frames.map for place in places):
            message = f"The path is in {self.frames.map!r}, where the robot's place is not known."
            raise PlanningError(Reason.NO_POSE, message)
        goals = self.poses.on_map(places)
        return self.pilot.follow([goal[:2] for goal in goals], yaw_of(goals[-1]) if goals else None)

    @property
    def is_adrift(self) -> bool:
        """Whether the pose is only the odometry's: no map has come, and nothing has placed it."""
        is_placed = self.poses.is_placed or self.poses.is_outside
        return bool(self.maps and self.maps.problem and not is_placed)

    def require_pose(self) -> Pose:
        """The robot's place on the map, or a PlanningError that says why it is not known."""
        if self.pilot.pose is None or not self.poses.has_pose or self.is_adrift:
            raise PlanningError(*self._why_no_pose(self.clock.now())[:2])
        return self.pilot.pose

    def readiness(self, now: float, drives: bool) -> Status | None:
        """What is missing for planning or, if it `drives`, for driving; None if nothing is."""
        if self.refusal:
            return Status(Reason.PAUSED, self.refusal)
        if self._clock_fault:
            return Status(Reason.NO_POSE, self._clock_fault)
        if self.maps and self.maps.problem and not drives:
            return Status(Reason.NO_MAP, self.maps.problem)
        if drives and (problem := self.poses.problem(now)):
            return Status(Reason.NO_POSE, problem)
        if drives and (problem := self.senses.problem):
            return Status(Reason.NO_SCAN, f"{problem} {NO_SENSOR}")
        return None if self.poses.has_pose else self._why_no_pose(now)

    def explain(self, status: Status, now: float) -> Status:
        """The Autopilot knows only that an input is missing; add why, where ROS knows."""
        cause = ""
        if status.reason == Reason.NO_POSE and (problem := self.poses.problem(now)):
            if self.pilot.pose is None:  # it says the same, with the frames' names
                return status._replace(message=problem)
            cause = problem
        elif status.reason == Reason.NO_SCAN:
            cause = self.senses.problem
        if cause and cause not in status.message:
            return status._replace(message=f"{status.message} {cause}")
        return status

    def _why_no_pose(self, now: float) -> Status:
        if problem := self.poses.problem(now):
            return Status(Reason.NO_POSE, problem if self.poses.fix else f"{problem} {NO_ROBOT}")
        if self.senses.problem:  # with scans, the robot might have found itself
            return Status(Reason.NO_SCAN, f"{self.senses.problem} {NO_SENSOR}")
        return Status(Reason.NO_POSE, self.pilot.localization.problem)

    def _tick(self, now: float) -> None:
        settings = self.pilot.settings
        self._clock_fault = self.clock.fault(settings.pose_timeout)
        if self._clock_fault:
            self.cancel(self._clock_fault, Reason.NO_POSE)
        self.driver.read(now, settings.node_timeout)
        self.senses.read(now)
        if self.order:
            self.order.advance(now, settings.input_timeout)
        self.command = self.pilot.step(now).drive
        for output in self.outputs:
            output(now)
        self.senses.read_clouds()
        if now - self._survey_time >= SURVEY_PERIOD:
            self._survey_time = now
            for survey in self.surveys:
                survey()

    def _resume_awaited(self, now: float) -> None:
        for order, watch, resume in list(self._awaited):
            has_ended = not order.status.active
            watch(now)
            if has_ended:
                self._awaited.remove((order, watch, resume))
                resume()

    def _stop(self) -> None:
        self.cancel("The autopilot was shut down.")
        self.command = STOP
        for output in self.outputs:
            output(self.clock.now())

    def _on_pose(self, message: PoseWithCovarianceStamped) -> None:
        if self.order and self.order.task and self.poses.fix:  # one that has yet to begin needs it
            self.cancel("The robot was given a new pose; send the goal again.")
        place = FramedPose.of(message.pose.pose, message.header)
        if place.yaw is None:
            place = place._replace(yaw=self.pilot.pose.yaw if self.pilot.pose else 0.0)
        try:
            pose = Pose(*self.poses.on_map([place])[0])
        except PlanningError as error:
            raise ValueError(error.message) from error
        if not math.isfinite(sum(pose)):
            raise ValueError("It holds NaN or infinity.")
        self.poses.place(pose)
        self.process.hurry()

    def _on_job_done(self, _: object) -> None:
        """On a worker's thread. A first plan should not wait for the next tick."""
        orders = [self.order, *(order for order, _, _ in self._awaited)]
        if any(order and order.is_planning for order in orders):
            self.process.hurry()


class _Workers(ThreadPoolExecutor):
    def __init__(self, on_done: Callable[[Future[Any]], None]) -> None:
        super().__init__(WORKERS)
        self._on_done = on_done

    def submit(self, job: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        future = super().submit(job, *arguments, **keywords)
        future.add_done_callback(self._on_done)
        return future
