"""Serves one of Nav2's actions, from its row in the table. Importing this needs nav2_msgs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

import nav2_msgs.action
import nav2_msgs.msg
import rclpy.action
from geometry_msgs.msg import PoseStamped
from rclpy.action.server import ServerGoalHandle

from bugbot_astar.autopilot.task import Task
from bugbot_astar.interop.decoding import nanoseconds
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.nav2.actions import Action, error_code, patrol, poses_of
from bugbot_astar.ros.runtime.messages import to_duration, to_header, to_pose
from bugbot_astar.ros.server.navigation_server import NavigationServer
from bugbot_astar.status import Reason

RESULT_TIMEOUT = 60
"""Seconds for which a finished goal is kept for its client."""
FEEDBACK_PERIOD = 0.1
NAVIGATION_RESULTS = nav2_msgs.action.ComputePathToPose.Result, nav2_msgs.action.FollowPath.Result
"""The result types whose error codes Nav2's navigators pass on."""


class ActionServer:
    """Turns goals into tasks. Of those that move the robot the newest wins, however it came."""

    def __init__(self, server: NavigationServer, name: str, action: Action, drives: bool) -> None:
        self._server, self._name, self._action, self._drives = server, name, action, drives
        self._type = getattr(nav2_msgs.action, action.type)
        self._tasks: dict[bytes, Task] = {}
        self._feedback_time = -math.inf
        self._action_server = rclpy.action.ActionServer(
            server.node,
            self._type,
            name,
            self._execute,
            cancel_callback=self._on_cancel,
            result_timeout=RESULT_TIMEOUT,
        )

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        server, action, key = self._server, self._action, bytes(handle.goal_id.uuid)
        if handle.is_cancel_requested:
            handle.canceled()
            return self._type.Result()
        make, began = partial(action.make, server, handle.request), server.clock.now()
        if action.moves and self._drives:
            task = server.submit(make, is_planned=action.plans).task
        else:
            task = server.preview(_refuse_without_robot if action.moves else make)
        self._tasks[key] = task
        await server.outcome(task, partial(self._watch, handle, task, began))
        del self._tasks[key]
        return await self._conclude(handle, task, server.clock.now() - began)

    def _on_cancel(self, handle: ServerGoalHandle) -> Any:
        if task := self._tasks.get(bytes(handle.goal_id.uuid)):
            task.cancel("Cancelled by the action's client.")
            self._server.process.wake()
        return rclpy.action.CancelResponse.ACCEPT

    def _watch(self, handle: ServerGoalHandle, task: Task, began: float, now: float) -> None:
        """Keep the goal to its time allowance, and publish its feedback."""
        goal = handle.request
        if hasattr(goal, "time_allowance"):
            allowance = nanoseconds(goal.time_allowance) / 1e9
            if 0 < allowance < now - began:
                task.cancel(f"Its time_allowance of {allowance:g} s ran out.", Reason.TIMEOUT)
        is_due = now - self._feedback_time >= 0.9 * FEEDBACK_PERIOD or not task.status.active
        if is_due and task is self._server.pilot.task:
            self._feedback_time, feedback = now, self._type.Feedback()
            values = self._progress(goal, task, now - began)
            _fill(getattr(feedback, "tracking_feedback", feedback), values)
            handle.publish_feedback(feedback)

    def _progress(self, goal: Any, task: Task, seconds: float) -> dict[str, Any]:
        server = self._server
        here = PoseStamped(header=to_header(server.clock.ros_time(), server.frames.map_frame))
        here.pose = to_pose(*server.pilot.pose or (0.0, 0.0, 0.0))
        values = {
            **dict.fromkeys(("current_pose", "robot_pose"), here),
            **dict.fromkeys(("distance_remaining", "distance_to_goal"), float(task.remaining)),
            **dict.fromkeys(
                ("distance_traveled", "angular_distance_traveled"), float(task.travelled)
            ),
            "remaining_path_length": float(task.remaining),
            "navigation_time": to_duration(seconds),
            "estimated_time_remaining": to_duration(task.time_remaining),
            "number_of_recoveries": min(task.replans, 2**15 - 1),
            "position_tracking_error": float(task.deviation),
            "speed": math.hypot(*server.pilot.velocity[:2]),
        }
        if count := len(poses_of(getattr(goal, "poses", ()))):
            values["number_of_poses_remaining"] = max(count - task.goal_index, 0)
            values["current_waypoint"] = (getattr(goal, "goal_index", 0) + task.goal_index) % count
        return values

    async def _conclude(self, handle: ServerGoalHandle, task: Task, seconds: float) -> Any:
        server, result = self._server, self._type.Result()
        status = server.status_of(task)
        durations = "planning_time", "smoothing_duration", "total_elapsed_time"
        values: dict[str, Any] = dict.fromkeys(durations, to_duration(seconds))
        if task.missed and hasattr(result, "missed_waypoints"):
            values["missed_waypoints"] = _missed(handle.request, task)
        if status.reason in (Reason.ARRIVED, Reason.OK):
            values["was_completed"] = True
            if hasattr(result, "path"):
                values["path"] = await server.path_message(task)
            elif task.missed or (task.plan and task.plan.goal_offset):
                values["error_msg"] = status.message
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
            is_navigator = self._action.plans and not hasattr(result, "missed_waypoints")
            results = NAVIGATION_RESULTS if is_navigator else [result]
            values["error_code"] = error_code(status.reason, results)
            values["error_msg"] = f"{status.reason}: {status.message}"
            if task is not server.pilot.task and status.reason != Reason.CANCELLED:
                server.node.get_logger().warning(f"{self._name}: {values['error_msg']}")
        return _fill(result, values)


def _missed(goal: Any, task: Task) -> list[Any]:
    """The missed waypoints: Humble's indices, Jazzy's MissedWaypoint, or later WaypointStatus."""
    kind = getattr(nav2_msgs.msg, "WaypointStatus", getattr(nav2_msgs.msg, "MissedWaypoint", None))
    indices, missed = patrol(goal), []
    for number, status in task.missed:
        index = indices[number]
        values = {
            **dict.fromkeys(("index", "waypoint_index"), index),
            **dict.fromkeys(("goal", "waypoint_pose"), goal.poses[index]),
            "waypoint_status": getattr(kind, "FAILED", None),
            "error_code": error_code(status.reason, NAVIGATION_RESULTS),
            "error_msg": f"{status.reason}: {status.message}",
        }
        missed.append(_fill(kind(), values) if kind else index)
    return missed


def _fill(message: Any, values: Mapping[str, Any]) -> Any:
    for name in values.keys() & message.get_fields_and_field_types():
        setattr(message, name, values[name])
    return message


def _refuse_without_robot() -> NoReturn:
    message = "There is no robot to drive: launch with robot:=simulated, library or cmd_vel."
    raise PlanningError(Reason.NO_BASE, message)
