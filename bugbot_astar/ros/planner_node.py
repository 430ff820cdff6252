"""planner_node: turns maps and goals into paths. Alone, it answers each goal with one plan."""

from __future__ import annotations

import bugbot_astar.ros.runtime.required  # noqa: F401

# isort: split

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseArray, PoseStamped
from nav_msgs.msg import Path
from nav_msgs.srv import GetPlan
from rclpy.callback_groups import ReentrantCallbackGroup

from bugbot_astar.autopilot.task import MAX_GOALS, Task
from bugbot_astar.geometry.pose import NO_POINTS, Points
from bugbot_astar.interop.decoding import nanoseconds
from bugbot_astar.interop.frames import FramedPose, Goal
from bugbot_astar.ros.map_node import host_map_node
from bugbot_astar.ros.nav2 import services as nav2_services
from bugbot_astar.ros.outputs.displays import Displays
from bugbot_astar.ros.outputs.pose_publisher import PosePublisher
from bugbot_astar.ros.outputs.status import StatusPublisher
from bugbot_astar.ros.runtime.messages import to_header, to_path
from bugbot_astar.ros.runtime.parameters import take_overrides
from bugbot_astar.ros.runtime.process import ros_process
from bugbot_astar.ros.runtime.topics import LATCHED, NEWEST, advertise, subscribe
from bugbot_astar.ros.server.goal_handle import GoalHandle
from bugbot_astar.ros.server.navigation_server import NavigationServer
from bugbot_astar.ros.server.planner_job import PlannerJob
from bugbot_astar.settings import Footprint
from bugbot_astar.status import Reason, Status

QUIET_PLANNING = 0.3
"""Seconds for which a goal's first status waits for its plan."""
PATH_HOLDS = (Reason.OK, Reason.BLOCKED, Reason.PAUSED, Reason.NO_POSE, Reason.NO_SCAN)
"""The reasons for which a goal may wait without losing its path."""
PLAN_FIGURES = ("length", "cost", "bound", "expanded", "goal_offset")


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
        self._begin: Callable[[], Task | PlannerJob] | None = None

        subscribe(node, PoseStamped, "goal_pose", self._on_goal, NEWEST)
        for topic in ("through_poses", "visit_poses"):
            subscribe(node, PoseArray, topic, partial(self._on_goals, topic), NEWEST)
        group = ReentrantCallbackGroup()
        node.create_service(GetPlan, "make_plan", self._on_make_plan, callback_group=group)
        server.outputs += [self._publish, PosePublisher(server).publish]
        if not drives:
            server.parameters.on_change = self._replan
        nav2_services.serve(server, drives)

    def _on_goal(self, goal: PoseStamped) -> None:
        self._take(
            "goal_pose", [FramedPose.of(goal.pose, goal.header)], nanoseconds(goal.header.stamp)
        )

    def _on_goals(self, topic: str, goals: PoseArray) -> None:
        places = [FramedPose.of(pose, goals.header) for pose in goals.poses[: MAX_GOALS + 2]]
        self._take(topic, places, nanoseconds(goals.header.stamp))

    def _take(self, topic: str, places: Sequence[FramedPose], stamp: int) -> None:
        asked = topic, repr(places), stamp  # as text, NaN equals itself
        if asked == self._asked and (stamp or (self._goal and self._goal.status.active)):
            return
        is_fresh = not (self._goal and self._goal.id == stamp)
        self._asked, self._begin = asked, partial(self._begin_goal, topic, places, [])
        self._goal = self._server.submit(self._begin, stamp if is_fresh else 0)

    def _begin_goal(
        self, topic: str, places: Sequence[FramedPose], goals: list[Goal]
    ) -> Task | PlannerJob:
        server, pilot = self._server, self._server.pilot
        goals[:] = goals or server.on_map(places)  # once, although it may be planned again
        start = server.require_pose()
        if not self._drives:
            return PlannerJob.through(pilot, [start, *goals])
        if topic == "goal_pose":
            return pilot.go_to(goals[0])
        return pilot.visit(goals) if topic == "visit_poses" else pilot.go_through(goals)

    def _replan(self, changes: dict[str, Any]) -> None:
        """With no robot, each new setting shows at once what it does to the last goal's path."""
        self._server.configure(changes)
        if self._begin and self._goal and not self._server.poses.odometry:
            self._goal = self._server.submit(self._begin, self._goal.id)

    async def _on_make_plan(self, ask: GetPlan.Request, reply: GetPlan.Response) -> Any:
        server = self._server
        places = [FramedPose.of(each.pose, each.header) for each in (ask.start, ask.goal)]
        goal_handle = server.aside(
            lambda: PlannerJob.through(server.pilot, server.on_map(places), ask.tolerance)
        )
        await server.outcome(goal_handle)
        if goal_handle.task and len(goal_handle.task.path):
            header = to_header(server.clock.stamp(), server.frames.map_frame)
            reply.plan = to_path(goal_handle.task.path, goal_handle.task.goal_yaw, header)
        else:  # the reply has no room for a reason
            server.node.get_logger().warning(f"make_plan: {goal_handle.status.message}")
        return reply

    def _publish(self, now: float) -> None:
        server, goal_handle = self._server, self._server.goal_handle
        if goal_handle is None or not goal_handle.is_goal:
            status = server.readiness(now, drives=False)
            status = status or Status(Reason.IDLE, "Waiting for a goal on 'goal_pose'.")
            self._status.publish(now, status)
        else:
            status = self._status_of(goal_handle, now)
            if not (
                status.active
                and goal_handle.is_planning
                and now - goal_handle.began < QUIET_PLANNING
            ):
                self._publish_path(goal_handle, status)
                self._status.publish(now, status, goal_handle.id, partial(_figures, goal_handle))
        self._displays.update(now, status)

    def _status_of(self, goal_handle: GoalHandle, now: float) -> Status:
        status = self._server.explain(goal_handle.status, now)
        plan = goal_handle.task and goal_handle.task.plan
        if not plan or status.reason not in (Reason.OK, Reason.DRIVING):
            return status
        message = f"Found a path of {plan.length:.2f} m."
        if plan.goal_offset:
            message += f" The goal was moved {plan.goal_offset:.2f} m away from an obstacle."
        return Status(Reason.OK, message, status.active)

    def _publish_path(self, goal_handle: GoalHandle, status: Status) -> None:
        """Publish each new path, and an empty one, which means stop, when there is none."""
        task, server = goal_handle.task, self._server
        holds = status.reason in (PATH_HOLDS if status.active else (Reason.OK, Reason.ARRIVED))
        path = task.path if task and holds else NO_POINTS
        last_handle, last_path = self._sent
        if path is last_path and (goal_handle is last_handle or (not len(path) and status.active)):
            return
        self._sent = goal_handle, path
        self.own_stamps.append(server.clock.stamp())
        header = to_header(self.own_stamps[-1], server.frames.map_frame)
        yaw = task.goal_yaw if task else None
        self._plan.publish(to_path(path, yaw, header, goal_handle.id))
        self._displays.on_search()


def _figures(goal_handle: GoalHandle) -> dict[str, object]:
    task, figures = goal_handle.task, {}
    if task and task.plan:
        figures = {name: getattr(task.plan, name) for name in PLAN_FIGURES}
        figures["replans"] = task.replans
    if isinstance(task, Task) and task.missed:
        figures["missed"] = " ".join(str(index) for index, _ in task.missed)
    return figures


def main() -> None:
    with ros_process("planner_node") as process:
        given = take_overrides([process.node])
        if not given.keys() & {"robot", "footprint"}:  # with nothing to drive, plan as `plan` does
            given.setdefault("robot_radius", Footprint().robot_radius)
        server = NavigationServer(process, [process.node], given)
        PlannerNode(server, drives=False)
        host_map_node(server)
        server.run()


if __name__ == "__main__":
    main()
