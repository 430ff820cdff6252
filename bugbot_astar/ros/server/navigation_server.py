"""Runs one Autopilot with its inputs, its parameters and its goal, for the nodes to share."""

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
from bugbot_astar.interop.frames import FramedPose, Goal, TransformTree
from bugbot_astar.interop.pose_input import PoseInput
from bugbot_astar.interop.settings import (
    AUTOPILOT_GROUPS,
    NO_MAP,
    FrameSettings,
    MapSettings,
    Nav2Settings,
    build,
    only_for,
)
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots.command import STOP
from bugbot_astar.robots.settings import parse_pose
from bugbot_astar.ros.inputs.driver_monitor import DriverMonitor
from bugbot_astar.ros.inputs.map_input import MapInput
from bugbot_astar.ros.inputs.sensor_input import SensorInput
from bugbot_astar.ros.runtime.parameters import Parameters
from bugbot_astar.ros.runtime.process import Process
from bugbot_astar.ros.runtime.topics import NEWEST, subscribe
from bugbot_astar.ros.server.goal_handle import GoalHandle
from bugbot_astar.ros.server.planner_job import PlannerJob, yaw_of
from bugbot_astar.status import Reason, Status

T = TypeVar("T")
FIXED = {
    *("robot", "simulated_robot", "controller_frequency", "scan_topic", "odom_topic"),
    *(each.name for group in (FrameSettings, Nav2Settings) for each in group.describe()),
}
GRAPH_PERIOD = 0.5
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
        self.goal_handle: GoalHandle | None = None
        """The newest goal's handle."""
        self.command = STOP
        self.refusal = ""
        """Why no goal is taken, while the lifecycle is not active."""
        self.outputs: list[Callable[[float], None]] = [self._resume_awaited]
        self.graph_checks: list[Callable[[], None]] = []
        self._awaited: list[tuple[GoalHandle, Callable[[float], None], Callable[[], None]]] = []

        map_settings, names = build(MapSettings, given), build(FrameSettings, given)
        has_map = map_settings.map != NO_MAP
        self._workers = _Workers(self._on_job_done)
        settings = only_for(AutopilotSettings, given)
        self.pilot = Autopilot(None, executor=self._workers, wait_for_map=has_map, **settings)
        self.frames = TransformTree(map_settings.frame_id, names.odom_frame, names.base_frame)
        self.poses = PoseInput(self.pilot, self.frames)
        self.sensors = SensorInput(self.node, self.pilot, self.poses, process.call_soon)
        self.maps = MapInput(self.node, self.pilot, self.frames) if has_map else None
        self.driver = DriverMonitor(self.node, self.poses, self.cancel)
        # A BugBot's driver says where it stands, which still holds if only this process restarts.
        if (start := parse_pose(given.get("start", ""))) and given.get("robot") not in BUGBOTS:
            self.poses.place(start)
        subscribe(self.node, PoseWithCovarianceStamped, "initialpose", self._on_pose, NEWEST)
        self.graph_checks.append(self.sensors.inspect_graph)
        self._clock_fault, self._graph_time = "", -math.inf

    def run(self) -> None:
        """Tick until a signal comes, and stop the robot whatever happens."""
        try:
            period = 1 / self.pilot.settings.controller_frequency
            self.process.run(period, self._tick, on_exit=self._stop)
        finally:
            self._workers.shutdown(wait=False, cancel_futures=True)

    def configure(self, changes: dict[str, Any]) -> None:
        self.pilot.configure(**changes)
        self.process.wake()

    def submit(
        self, begin: Callable[[], Task | PlannerJob], id: int = 0, is_goal: bool = True
    ) -> GoalHandle:
        """Accept a new goal, which takes the place of the one before."""

        def begin_when_ready() -> Task | PlannerJob:
            if self.refusal:
                raise PlanningError(Reason.PAUSED, self.refusal)
            self.driver.require_ready()
            return begin()

        before, now = self.goal_handle, self.clock.now()
        self.goal_handle = GoalHandle(begin_when_ready, now, id or self.clock.stamp(), is_goal)
        self.goal_handle.advance(now, self.pilot.settings.input_timeout)
        if before:
            before.cancel("A newer goal took this one's place.")
        self.process.wake()
        return self.goal_handle

    def aside(self, begin: Callable[[], Task | PlannerJob]) -> GoalHandle:
        """Accept a request that moves nothing. It leaves the goal alone, and cannot wait."""
        goal_handle = GoalHandle(begin, self.clock.now())
        goal_handle.advance(goal_handle.began, timeout=0.0)
        return goal_handle

    def outcome(
        self, goal_handle: GoalHandle, watch: Callable[[float], None] = lambda now: None
    ) -> Any:
        """A future that a callback can await until the goal ends. Each tick calls `watch`."""
        future, resume = self.process.promise()
        self._awaited.append((goal_handle, watch, resume))
        self.process.wake()
        return future

    def cancel(self, message: str, reason: Reason = Reason.CANCELLED) -> None:
        """End the goal for good, if there is one."""
        if self.goal_handle and self.goal_handle.status.active:
            self.goal_handle.cancel(message, reason)
            self.process.wake()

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
        if not (self.is_unlocalized and self.poses.odometry):
            self.require_pose()
        elif any(place.frame == self.frames.map_frame for place in places):
            message = (
                f"The path is in {self.frames.map_frame!r}, where the robot's place is not known."
            )
            raise PlanningError(Reason.NO_POSE, message)
        goals = self.poses.on_map(places)
        return self.pilot.follow([goal[:2] for goal in goals], yaw_of(goals[-1]) if goals else None)

    @property
    def is_unlocalized(self) -> bool:
        """Whether the pose is only the odometry's: no map has come, and nothing has placed it."""
        is_placed = self.poses.is_placed or self.poses.has_external_correction
        return bool(self.maps and self.maps.problem and not is_placed)

    def require_pose(self) -> Pose:
        """The robot's place on the map, or a PlanningError that says why it is not known."""
        if self.pilot.pose is None or not self.poses.has_pose or self.is_unlocalized:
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
        if drives and (problem := self.sensors.problem):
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
            cause = self.sensors.problem
        if cause and cause not in status.message:
            return status._replace(message=f"{status.message} {cause}")
        return status

    def _why_no_pose(self, now: float) -> Status:
        if problem := self.poses.problem(now):
            return Status(
                Reason.NO_POSE, problem if self.poses.odometry else f"{problem} {NO_ROBOT}"
            )
        if self.sensors.problem:  # with scans, the robot might have found itself
            return Status(Reason.NO_SCAN, f"{self.sensors.problem} {NO_SENSOR}")
        return Status(Reason.NO_POSE, self.pilot.localization.problem)

    def _tick(self, now: float) -> None:
        settings = self.pilot.settings
        self._clock_fault = self.clock.fault(settings.pose_timeout)
        if self._clock_fault:
            self.cancel(self._clock_fault, Reason.NO_POSE)
        self.driver.read(now, settings.node_timeout)
        self.sensors.read(now)
        if self.goal_handle:
            self.goal_handle.advance(now, settings.input_timeout)
        self.command = self.pilot.step(now).drive
        for output in self.outputs:
            output(now)
        self.sensors.read_clouds()
        if now - self._graph_time >= GRAPH_PERIOD:
            self._graph_time = now
            for inspect_graph in self.graph_checks:
                inspect_graph()

    def _resume_awaited(self, now: float) -> None:
        for goal_handle, watch, resume in list(self._awaited):
            has_ended = not goal_handle.status.active
            watch(now)
            if has_ended:
                self._awaited.remove((goal_handle, watch, resume))
                resume()

    def _stop(self) -> None:
        self.cancel("The autopilot was shut down.")
        self.command = STOP
        for output in self.outputs:
            output(self.clock.now())

    def _on_pose(self, message: PoseWithCovarianceStamped) -> None:
        if (
            self.goal_handle and self.goal_handle.task and self.poses.odometry
        ):  # one that has yet to begin needs it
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
        self.process.wake()

    def _on_job_done(self, _: object) -> None:
        """Wake the loop from a worker's thread, so that a first plan need not wait for a tick."""
        handles = [self.goal_handle, *(goal_handle for goal_handle, _, _ in self._awaited)]
        if any(goal_handle and goal_handle.is_planning for goal_handle in handles):
            self.process.wake()


class _Workers(ThreadPoolExecutor):
    def __init__(self, on_done: Callable[[Future[Any]], None]) -> None:
        super().__init__(WORKERS)
        self._on_done = on_done

    def submit(self, job: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        future = super().submit(job, *arguments, **keywords)
        future.add_done_callback(self._on_done)
        return future
