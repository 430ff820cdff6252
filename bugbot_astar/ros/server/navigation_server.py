"""Runs one Autopilot with its inputs, its parameters and its goal, for the nodes to share."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Path
from rclpy.node import Node

from bugbot_astar.autopilot.autopilot import Autopilot
from bugbot_astar.autopilot.machine.executor import MissionMaker
from bugbot_astar.autopilot.missions.fixed import FollowPath
from bugbot_astar.autopilot.missions.mission import Mission
from bugbot_astar.autopilot.missions.preview import Preview
from bugbot_astar.autopilot.settings import AutopilotSettings
from bugbot_astar.autopilot.task import MAX_GOALS, MissingInput, Task
from bugbot_astar.geometry.path import Floats
from bugbot_astar.geometry.pose import ORIGIN, Pose, has_stirred
from bugbot_astar.interop.frames import FramedPose, Goal, TransformTree, yaw_of
from bugbot_astar.interop.pose_input import PoseInput
from bugbot_astar.interop.settings import (
    AUTOPILOT_GROUPS,
    NO_MAP,
    FrameSettings,
    MapSettings,
    Nav2Settings,
    WebSettings,
    build,
    only_for,
)
from bugbot_astar.maps.grid import GridMap
from bugbot_astar.maps.loading import load_map
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.robots.command import STOP
from bugbot_astar.robots.settings import parse_pose
from bugbot_astar.ros.inputs.driver_monitor import DriverMonitor
from bugbot_astar.ros.inputs.map_input import MapInput
from bugbot_astar.ros.inputs.sensor_input import SensorInput
from bugbot_astar.ros.runtime.memory import release_spare_memory
from bugbot_astar.ros.runtime.messages import POSE_SPACING, path_poses, to_header, to_path
from bugbot_astar.ros.runtime.parameters import Parameters
from bugbot_astar.ros.runtime.process import RESTING_PERIOD, Process
from bugbot_astar.ros.runtime.topics import NEWEST, subscribe
from bugbot_astar.ros.server.readiness import Readiness
from bugbot_astar.status import Reason

if TYPE_CHECKING:
    from bugbot_astar.ros.server.map_saver import MapSaver

T = TypeVar("T")
FIXED = {
    *("robot", "simulated_robot", "controller_frequency", "scan_topic", "odom_topic"),
    *("slam", "map_resolution", "save_map"),
    *(
        each.name
        for group in (FrameSettings, Nav2Settings, WebSettings)
        for each in group.describe()
    ),
}
GRAPH_PERIOD = 0.5
"""Seconds between looks at which nodes and topics there are."""
TRIM_PERIOD = 5.0
"""Seconds between releases of spare memory. Much of it is needed again for each cloud."""
SETTLING_TIME = 1.0
"""Seconds for which a robot must stand with nothing to do, before the ticks slow down."""
WORKERS = 2
BUGBOTS = ("simulated", "library")
REPLY_POSES = 4000
"""The most poses that are added between a reply's corners. No tick runs while rclpy sends them."""
TF_TIMEOUT = 1.0
"""Seconds for which a goal waits for its frame, once there is a map and a pose."""
CARRYING_TIME = 0.4
"""Seconds in which the driver hears a new pose too, and carries a simulated robot there."""


class GoalHandle(NamedTuple):
    """A task, with what ROS adds to it."""

    task: Task
    id: int
    """The goal's stamp in nanoseconds."""
    is_planned: bool
    """Whether its path is ours to plan and publish, and not one that another node gave."""


class NavigationServer:
    """Each tick reads the inputs, steps the Autopilot, and then calls `outputs` in their order.

    A part that raises ends the task with FAULT, and the other parts still run.
    """

    def __init__(self, process: Process, nodes: Sequence[Node], given: dict[str, Any]) -> None:
        self.process, self.clock, self.node = process, process.clock, nodes[0]
        self.parameters = Parameters(nodes, AUTOPILOT_GROUPS, given, FIXED)
        self.parameters.on_change = self.configure
        self.goal_handle: GoalHandle | None = None
        """The newest goal's handle."""
        self.command = STOP
        self.outputs: list[Callable[[float], None]] = [self._resume_awaited]
        self.graph_checks: list[Callable[[], None]] = []
        self._awaited: list[tuple[Task, Callable[[float], None], Callable[[], None]]] = []

        map_settings, names = build(MapSettings, given), build(FrameSettings, given)
        has_map = map_settings.map != NO_MAP and not given.get("slam")
        self._workers = _Workers(self._on_job_done)
        self._message_builder = ThreadPoolExecutor(1)
        settings = only_for(AutopilotSettings, given)
        self.pilot = Autopilot(
            _map_to_extend(given), executor=self._workers, wait_for_map=has_map, **settings
        )
        self._period = 1 / self.pilot.settings.controller_frequency
        self.frames = TransformTree(map_settings.frame_id, names.odom_frame, names.base_frame)
        self.poses = PoseInput(self.pilot, self.frames)
        self.sensors = SensorInput(self.node, self.pilot, self.poses, process.call_soon)
        self.maps = MapInput(self.node, self.pilot, self.frames) if has_map else None
        self._driver = DriverMonitor(self.node, self.pilot, self.poses)
        self.readiness = Readiness(
            self.clock, self.pilot, self.poses, self.sensors, self.maps, self._driver
        )
        self.map_saver: MapSaver | None = None
        if mapper := self.pilot.mapper:
            from bugbot_astar.ros.server import map_saver  # only with slam, as it is heavy

            self.map_saver = map_saver.MapSaver(process, mapper, given.get("save_map", ""))
            self.outputs.append(self.map_saver.update)
        elif given.get("save_map"):
            raise ValueError("save_map keeps the map that the robot builds; give slam:=true too.")
        # A BugBot's driver says where it stands, which still holds if only this process restarts.
        if (start := parse_pose(given.get("start", ""))) and given.get("robot") not in BUGBOTS:
            self.poses.place(start)
        subscribe(self.node, PoseWithCovarianceStamped, "initialpose", self._on_pose, NEWEST)
        self.graph_checks.append(self.sensors.inspect_graph)
        self._graph_time, self._trim_time, self._tick_time = -math.inf, -math.inf, math.inf
        self._busy_time, self._stirred_at = -math.inf, ORIGIN
        self.pilot.require(self.readiness.missing_input)
        self.clock.on_rewind = self._on_rewind
        process.on_failure = self.pilot.halt

    def run(self) -> None:
        """Tick until a signal comes, and stop the robot whatever happens."""
        try:
            self.process.run(self._period, self._tick, on_exit=self._stop)
        finally:
            for pool in (self._workers, self._message_builder):
                pool.shutdown(wait=False, cancel_futures=True)
            if self.map_saver:
                self.map_saver.close()

    def configure(self, changes: dict[str, Any]) -> None:
        self.pilot.configure(**changes)
        self.process.wake()

    def submit(self, make: MissionMaker, id: int = 0, is_planned: bool = True) -> GoalHandle:
        """Start a task in place of the last. It waits while `make` lacks a map, pose or frame."""

        def make_or_wait() -> Mission | Preview:
            if self.readiness.refusal:
                raise PlanningError(Reason.PAUSED, self.readiness.refusal)
            try:
                return make()
            except PlanningError as error:
                if error.reason == Reason.TF_ERROR:
                    raise MissingInput(error.reason, error.message, TF_TIMEOUT) from error
                if error.reason in (Reason.NO_MAP, Reason.NO_POSE, Reason.NO_SCAN):
                    raise MissingInput(error.reason, error.message) from error
                raise

        task = self.pilot.start(make_or_wait)
        self.goal_handle = GoalHandle(task, id or self.clock.stamp(), is_planned)
        self.process.wake()
        return self.goal_handle

    def explore(self, id: int = 0) -> GoalHandle:
        """Start exploring in place of the last task. Without `slam`, the task ends at once."""
        from bugbot_astar.autopilot.missions.explore import Explore  # It needs SciPy.

        return self.submit(lambda: Explore(self.pilot.settings), id)

    def preview(self, make: MissionMaker) -> Task:
        """Start a task that moves nothing, beside the robot's own."""
        return self.pilot.start(make, aside=True)

    def outcome(self, task: Task, watch: Callable[[float], None] = lambda now: None) -> Any:
        """A future to await until `task` has ended and its zero command has been published.

        Each tick calls `watch` until then.
        """
        future, resume = self.process.promise()
        self._awaited.append((task, watch, resume))
        self.process.wake()
        return future

    def car_headings(self, task: Task) -> Floats | None:
        """The yaw at each point of a task's path, if that is a car's plan."""
        plan, is_car = task.plan, self.pilot.settings.uses_hybrid_astar
        return plan.headings if is_car and plan and plan.points is task.path else None

    async def path_message(self, task: Task) -> Path:
        """A task's path, built off the control loop: one through many goals takes seconds."""
        header = to_header(self.clock.stamp(), self.frames.map_frame)
        length = float(np.hypot(*np.diff(task.path[:, :2], axis=0).T).sum())
        spacing = max(POSE_SPACING, length / REPLY_POSES)
        poses = partial(path_poses, task.path, task.goal_yaw, self.car_headings(task), spacing)
        job = self._message_builder.submit(lambda: to_path(header, poses()))
        return await self.process.result_of(job)

    def cancel(self, message: str) -> None:
        """End the task for good, if there is one. A base brakes within its acceleration."""
        self.pilot.cancel(message)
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

    def follow(self, places: Sequence[FramedPose]) -> FollowPath:
        """A path's mission, which needs no map if the robot is known in the path's frame."""
        if not (self.readiness.is_unlocalized and self.poses.odometry):
            self.readiness.require_pose()
        elif any(place.frame == self.frames.map_frame for place in places):
            message = (
                f"The path is in {self.frames.map_frame!r}, where the robot's place is not known."
            )
            raise PlanningError(Reason.NO_POSE, message)
        goals = self.poses.on_map(places)
        return FollowPath([goal[:2] for goal in goals], yaw_of(goals[-1]) if goals else None)

    def _tick(self, now: float) -> float | None:
        last_time, self._tick_time = self._tick_time, time.monotonic()
        is_late = self._tick_time - last_time > self.pilot.settings.command_timeout
        self.readiness.has_stalled = is_late and any(self.command)
        self._call_each([self._driver.read, self.sensors.read_pose], now)
        # Scans are forgotten by their age, so at a standing clock they would pile up.
        if not self.clock.is_paused:
            self._call_each([self.sensors.read_scans])
        self.command = self.pilot.step(now).drive
        self._call_each(self.outputs, now)
        if not self.clock.is_paused:
            self._call_each([self.sensors.read_clouds])
        if self._tick_time - self._graph_time >= GRAPH_PERIOD:
            self._graph_time = self._tick_time
            self._call_each(self.graph_checks)
        if self._tick_time - self._trim_time >= TRIM_PERIOD:
            self._trim_time = self._tick_time
            release_spare_memory()
        if self._is_busy():
            self._busy_time = now
        return max(RESTING_PERIOD, self._period) if now - self._busy_time > SETTLING_TIME else None

    def _is_busy(self) -> bool:
        """Whether there is a task, or the robot is being moved or is still finding itself."""
        odometry = self.poses.odometry
        if odometry and has_stirred(self._stirred_at, odometry.pose):
            self._stirred_at = odometry.pose
            return True
        return bool(self.pilot.status.active or self._awaited or (odometry and not self.pilot.pose))

    def _call_each(self, parts: Sequence[Callable[..., None]], *arguments: float) -> None:
        for part in parts:
            self.process.guarded(part, *arguments)

    def _resume_awaited(self, now: float) -> None:
        for entry in list(self._awaited):
            task, watch, resume = entry
            if not task.status.active:
                self._awaited.remove(entry)
                resume()
            self._call_each([watch], now)

    def _stop(self) -> None:
        message = "The autopilot was shut down."
        self.pilot.halt(message, Reason.CANCELLED)
        for task, _, _ in self._awaited:
            task.cancel(message)
        self.command = STOP
        self._call_each(self.outputs, self.clock.now())
        if self.map_saver:
            self.map_saver.save_last()

    def _on_rewind(self) -> None:
        self.pilot.halt("The simulation clock was rewound; send the goal again.", Reason.NO_POSE)
        self.pilot.clear_obstacles()
        # A simulator's reset moves the robot with its odometry, so that is no leap to absorb.
        if (correction := self.pilot.correction) and not self.readiness.is_unlocalized:
            self.poses.place_odometry(correction)

    def _on_pose(self, message: PoseWithCovarianceStamped) -> None:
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
        if self.pilot.settings.robot == "simulated":  # scans of its old place are still on the way
            self.sensors.ignore_for(CARRYING_TIME)
        self.process.wake()

    def _on_job_done(self, _: object) -> None:
        """Wake the loop from a worker's thread, so that a first plan need not wait for a tick."""
        tasks = [self.pilot.task, *(task for task, _, _ in self._awaited)]
        if any(task and not (task.outcome or len(task.path)) for task in tasks):
            self.process.wake()


def _map_to_extend(given: dict[str, Any]) -> GridMap | None:
    file = given.get("map", NO_MAP)
    return load_map(file) if given.get("slam") and file != NO_MAP else None


class _Workers(ThreadPoolExecutor):
    def __init__(self, on_done: Callable[[Future[Any]], None]) -> None:
        super().__init__(WORKERS)
        self._on_done = on_done

    def submit(self, job: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        future = super().submit(job, *arguments, **keywords)
        future.add_done_callback(self._on_done)
        return future
