"""planner_node: turns maps and goals into paths. Alone, it answers each goal with one plan."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

import math
import time
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from typing import Any, NoReturn

from geometry_msgs.msg import PoseArray, PoseStamped
from nav_msgs.msg import Path
from nav_msgs.srv import GetPlan
from std_msgs.msg import Header

from bugbot_astar.autopilot.machine.executor import MissionMaker
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.missions.preview import PlanPreview
from bugbot_astar.autopilot.missions.visit import Visit
from bugbot_astar.autopilot.task import MAX_GOALS, Task
from bugbot_astar.geometry.pose import NO_POINTS, Points
from bugbot_astar.interop.cdr import read_stamped_pose, write_path
from bugbot_astar.interop.decoding import decode_places, nanoseconds
from bugbot_astar.interop.frames import FramedPose, Goal
from bugbot_astar.interop.settings import WebSettings
from bugbot_astar.ros.map_node import host_map_node
from bugbot_astar.ros.nav2 import services as nav2_services
from bugbot_astar.ros.outputs.displays import Displays
from bugbot_astar.ros.outputs.map_publisher import MapPublisher
from bugbot_astar.ros.outputs.pose_publisher import PosePublisher
from bugbot_astar.ros.outputs.status import HEALTHY, StatusPublisher
from bugbot_astar.ros.runtime.messages import path_poses, to_header
from bugbot_astar.ros.runtime.parameters import take_overrides
from bugbot_astar.ros.runtime.process import ros_process
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST, advertise, serve, subscribe
from bugbot_astar.ros.server.navigation_server import GoalHandle, NavigationServer
from bugbot_astar.settings import Footprint
from bugbot_astar.status import Reason, Status

QUIET_PLANNING = 0.3
"""Seconds for which a goal's first status waits for its plan."""
PATH_HOLDS = (
    *(Reason.OK, Reason.BLOCKED, Reason.PAUSED),
    *(Reason.NO_POSE, Reason.NO_SCAN, Reason.HALTED, Reason.NO_BASE),
)
"""The reasons for which a goal may wait without losing its path."""
PLAN_FIGURES = ("length", "cost", "bound", "expanded", "goal_offset")
TELEOPERATED_BASE = {"robot": "cmd_vel", "motion_model": "diff", "robot_radius": 0.1}
"""What a robot that is not named is taken for when it maps. This node alone drives nothing."""


class PlannerNode:
    """With `drives`, a goal becomes a task for the bridge beside it; else it is only planned."""

    def __init__(self, server: NavigationServer, drives: bool) -> None:
        self.own_stamps: deque[int] = deque(maxlen=100)
        """The stamps of the paths that it sent, which a bridge in this process will hear."""
        self._server, self._drives, node = server, drives, server.node
        self._plan = advertise(node, Path, "plan", LATCHED)
        self._status = StatusPublisher(node, server.clock, "plan_status")
        self._displays = Displays(server)
        self._asked: tuple[Any, ...] = ()
        self._sent: tuple[GoalHandle | None, Points] = None, NO_POINTS
        self._goal: GoalHandle | None = None
        self._make: MissionMaker | None = None
        self._quiet_since = math.inf

        subscribe(node, PoseStamped, "goal_pose", self._on_goal, NEWEST, raw=True)
        for topic in ("through_poses", "visit_poses"):
            subscribe(node, PoseArray, topic, partial(self._on_goals, topic), NEWEST)
        subscribe(node, Header, "explore", self._on_explore, NEWEST)
        serve(node, GetPlan, "make_plan", self._on_make_plan)
        server.outputs += [self._publish, PosePublisher(server).publish]
        if server.pilot.mapper:
            server.outputs.append(MapPublisher(server).publish)
        if not drives:
            server.parameters.on_change = self._replan
        nav2_services.serve_nav2(server, drives)

    def live_page(self) -> AbstractContextManager[object]:
        """Serve the live page within this context, if `web` is set."""
        if not self._server.parameters.get(WebSettings).web:
            return nullcontext()
        from bugbot_astar.ros.outputs.live_page import LivePage  # aiohttp is slow to load

        return closing(LivePage(self._server, self, self._drives))

    def go_to(self, goal: FramedPose) -> None:
        """Take a goal, as if it had come on `goal_pose`."""
        self._take("goal_pose", [goal], 0)

    def explore(self) -> None:
        """Start exploring, as if asked to on `explore`."""
        self._on_explore(Header())

    def stop(self, message: str) -> None:
        """End the task, whichever process is driving."""
        self._server.cancel(message)
        if not self._drives:  # A bridge in another process may be following the last path.
            header = to_header(self._server.clock.stamp(), self._server.frames.map_frame)
            self._plan.publish(Path(header=header))

    def _on_goal(self, raw: bytes) -> None:
        stamp, frame, pose = read_stamped_pose(raw)
        self._take("goal_pose", [FramedPose.projected(pose, frame)], stamp)

    def _on_goals(self, topic: str, goals: PoseArray) -> None:
        places = [FramedPose.of(pose, goals.header) for pose in goals.poses[: MAX_GOALS + 2]]
        self._take(topic, places, nanoseconds(goals.header.stamp))

    def _take(self, topic: str, places: Sequence[FramedPose], stamp: int) -> None:
        if (id := self._id_for((topic, repr(places)), stamp)) is not None:  # as text, NaN is NaN
            self._make = partial(self._make_mission, topic, places, [])
            self._goal = self._server.submit(self._make, id)

    def _on_explore(self, request: Header) -> None:
        if (id := self._id_for("explore", nanoseconds(request.stamp))) is not None:
            server, self._make = self._server, None
            self._goal = (
                server.explore(id) if self._drives else server.submit(_refuse_to_explore, id)
            )

    def _id_for(self, request: object, stamp: int) -> int | None:
        """A new goal's id, which is 0 if it needs one given; or None if it is the last again."""
        is_repeated, self._asked = (request, stamp) == self._asked, (request, stamp)
        if is_repeated and (stamp or (self._goal and not self._goal.task.outcome)):
            return None
        return 0 if self._goal and self._goal.id == stamp else stamp

    def _make_mission(
        self, topic: str, places: Sequence[FramedPose], goals: list[Goal]
    ) -> Navigate | PlanPreview:
        goals[:] = goals or self._server.on_map(places)  # once, although it may be planned again
        start = self._server.readiness.require_pose()
        if self._drives:
            return Visit(goals) if topic == "visit_poses" else Navigate(goals)
        return PlanPreview([start, *goals])

    def _replan(self, changes: dict[str, Any]) -> None:
        """With no robot, each new setting shows at once what it does to the last goal's path."""
        self._server.configure(changes)
        if self._make and self._goal and not self._server.poses.odometry:
            self._goal = self._server.submit(self._make, self._goal.id)

    async def _on_make_plan(self, request: GetPlan.Request, reply: GetPlan.Response) -> Any:
        server = self._server
        places = decode_places((request.start, request.goal))
        task = server.preview(lambda: PlanPreview(server.on_map(places), request.tolerance))
        await server.outcome(task)
        if len(task.path):
            reply.plan = await server.path_message(task)
        else:  # the reply has no room for a reason
            server.node.get_logger().warning(f"make_plan: {task.status.message}")
        return reply

    def _publish(self, now: float) -> None:
        server, goal = self._server, self._server.goal_handle
        if goal is None or not goal.is_planned:
            status = server.readiness.problem(now, drives=False)
            status = status or Status(Reason.IDLE, "Waiting for a goal on 'goal_pose'.")
            self._status.publish(now, status)
        else:
            status = self._status_of(goal.task)
            if not self._awaits_first_plan(goal, status):
                self._publish_path(goal, status)
                self._status.publish(now, status, goal.id, partial(_figures, goal.task))
        self._displays.update(now, status)

    def _awaits_first_plan(self, goal: GoalHandle, status: Status) -> bool:
        """Whether to say nothing yet. A stream of slow goals prolongs the silence no further."""
        if goal.task.outcome or len(goal.task.path) or status.reason not in HEALTHY:
            self._quiet_since = math.inf
            return False
        self._quiet_since = min(self._quiet_since, time.monotonic())
        return time.monotonic() - self._quiet_since < QUIET_PLANNING

    def _status_of(self, task: Task) -> Status:
        status, plan = self._server.readiness.status_of(task), task.plan
        if task.exploration and status.reason == Reason.DRIVING:
            return status._replace(reason=Reason.OK)
        if not plan or status.reason not in (Reason.OK, Reason.DRIVING):
            return status
        message = f"Found a path of {plan.length:.2f} m."
        if plan.goal_offset:
            message += f" The goal was moved {plan.goal_offset:.2f} m away from an obstacle."
        return Status(Reason.OK, message, status.active)

    def _publish_path(self, goal: GoalHandle, status: Status) -> None:
        """Publish each new path, and an empty one, which means stop, when there is none."""
        task, server = goal.task, self._server
        holds = status.reason in ((Reason.OK, Reason.ARRIVED) if task.outcome else PATH_HOLDS)
        path = task.path if holds else NO_POINTS
        last_goal, last_path = self._sent
        if path is last_path and (goal is last_goal or not (len(path) or task.outcome)):
            return
        self._sent = goal, path
        self.own_stamps.append(stamp := server.clock.stamp())
        poses = path_poses(path, task.goal_yaw, server.car_headings(task))
        self._plan.publish(write_path(stamp, server.frames.map_frame, poses, goal.id))
        self._displays.on_search()


def _figures(task: Task) -> dict[str, object]:
    figures: dict[str, object] = {}
    if task.plan:
        figures = {name: getattr(task.plan, name) for name in PLAN_FIGURES}
        figures["replans"] = task.replans
    if task.missed:
        figures["missed"] = " ".join(str(index) for index, _ in task.missed)
    if task.exploration:
        figures |= task.exploration._asdict()
    return figures


def _refuse_to_explore() -> NoReturn:
    raise ValueError("No robot is driven, so none can explore; name one, as with robot:=cmd_vel.")


def main() -> None:
    with ros_process("planner_node") as process:
        given = take_overrides([process.node])
        if given.get("slam") and "robot" not in given:
            given = TELEOPERATED_BASE | given
        elif not given.keys() & {"robot", "footprint"}:  # then it plans as the command `plan` does
            given.setdefault("robot_radius", Footprint().robot_radius)
        server = NavigationServer(process, [process.node], given)
        planner = PlannerNode(server, drives=False)
        host_map_node(server)
        with planner.live_page():
            server.run()


if __name__ == "__main__":
    main()
