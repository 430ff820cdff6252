"""Serves each of Nav2's actions from its row in the table. Importing this needs nav2_msgs."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, NoReturn

import nav2_msgs.action
import nav2_msgs.msg
import rclpy.action
from geometry_msgs.msg import PoseStamped
from rclpy.action.server import ServerGoalHandle

from bugbot_astar.autopilot.task import Task
from bugbot_astar.geometry.pose import ORIGIN
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.nav2 import reports
from bugbot_astar.ros.nav2.actions import ACTIONS, UNSUPPORTED, Action, poses_of
from bugbot_astar.ros.nav2.panel_feedback import PanelFeedback
from bugbot_astar.ros.runtime.messages import move, to_duration
from bugbot_astar.ros.server.navigation_server import NavigationServer
from bugbot_astar.status import Reason

RESULT_TIMEOUT = 900
"""Seconds for which a goal is kept for its client. Humble counts them from its acceptance."""
FEEDBACK_PERIOD = 0.2
NAVIGATION_RESULTS = nav2_msgs.action.ComputePathToPose.Result, nav2_msgs.action.FollowPath.Result
"""The result types whose error codes Nav2's navigators pass on."""
NAVIGATORS = "NavigateToPose", "NavigateThroughPoses"
WAYPOINT = getattr(nav2_msgs.msg, "WaypointStatus", getattr(nav2_msgs.msg, "MissedWaypoint", None))


class ActionServer:
    """Turns goals into tasks. Of those that move the robot the newest wins, however it came."""

    def __init__(self, server: NavigationServer, name: str, action: Action, drives: bool) -> None:
        self._server, self._name, self._action, self._drives = server, name, action, drives
        self._type = getattr(nav2_msgs.action, action.type)
        self._tasks: dict[bytes, Task] = {}
        self._feedback_time, self._here = -math.inf, PoseStamped()
        self._panel = PanelFeedback(server.node) if action.type == "FollowWaypoints" else None
        self._statuses: tuple[object, list[Any]] = None, []
        """The newest `waypoint_statuses`, after what they depend on."""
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
            return reports.fill(self._type.Result(), {"success": False})
        make, began = partial(action.make, server, handle.request), server.clock.now()
        if action.moves and self._drives:
            task = server.submit(make, is_planned=action.plans).task
        else:
            task = server.preview(_refuse_without_robot if action.moves else make)
        self._tasks[key] = task
        if self._panel:
            self._panel.publish_status(handle)
        await server.outcome(task, partial(self._watch, handle, task, began))
        del self._tasks[key]
        result = await self._conclude(handle, task, server.clock.now() - began)
        if self._panel and task is server.pilot.task:  # or else a newer task has the panel
            self._panel.publish_status(handle)
        return result

    def _on_cancel(self, handle: ServerGoalHandle) -> Any:
        if task := self._tasks.get(bytes(handle.goal_id.uuid)):
            task.cancel("Cancelled by the action's client.")
            self._server.process.wake()
        return rclpy.action.CancelResponse.ACCEPT

    def _watch(self, handle: ServerGoalHandle, task: Task, began: float, now: float) -> None:
        """Keep the goal to its time allowance, and publish its feedback."""
        goal = handle.request
        field, allowance = reports.time_allowed(goal, task)
        if 0 < allowance < now - began:
            task.cancel(f"Its {field} of {allowance:g} s ran out.", Reason.TIMEOUT)
        is_due = now - self._feedback_time >= 0.9 * FEEDBACK_PERIOD or not task.status.active
        if is_due and task is self._server.pilot.task:
            self._feedback_time, feedback = now, self._type.Feedback()
            values = self._progress(goal, task, now - began)
            if hasattr(feedback, "waypoint_statuses"):
                values["waypoint_statuses"] = self._waypoint_statuses(goal, task)
            if hasattr(feedback, "tracking_feedback"):
                values["current_path_index"] = reports.path_index(task)
            reports.fill(getattr(feedback, "tracking_feedback", feedback), values)
            handle.publish_feedback(feedback)
            if self._panel:
                self._panel.publish_feedback(handle, values)

    def _waypoint_statuses(self, goal: Any, task: Task) -> list[Any]:
        if self._statuses[0] != (state := (task, task.goal_index, task.outcome)):
            statuses = reports.waypoint_statuses(WAYPOINT, goal, task, NAVIGATION_RESULTS)
            self._statuses = state, statuses
        return self._statuses[1]

    def _progress(self, goal: Any, task: Task, seconds: float) -> dict[str, Any]:
        server, here = self._server, self._here
        here.header.frame_id = server.frames.map_frame
        move(here.header, here.pose, server.clock.ros_time(), server.pilot.pose or ORIGIN)
        left, done = float(task.remaining), float(task.travelled)
        values = {
            **dict.fromkeys(("current_pose", "robot_pose"), here),
            **dict.fromkeys(
                ("distance_remaining", "distance_to_goal", "remaining_path_length"), left
            ),
            **dict.fromkeys(("distance_traveled", "angular_distance_traveled"), done),
            **dict.fromkeys(("navigation_time", "docking_time"), to_duration(seconds)),
            "state": int(task.docking_step),
            "num_retries": task.retries,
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
        status = server.readiness.status_of(task)
        durations = "planning_time", "smoothing_duration", "total_elapsed_time"
        values: dict[str, Any] = dict.fromkeys(durations, to_duration(seconds))
        has_succeeded, goal = status.reason in (Reason.ARRIVED, Reason.OK), handle.request
        # Nav2's patrol succeeds once it has tried every waypoint, however the last one went.
        has_succeeded |= reports.ended_at_miss(task) and not server.pilot.settings.stop_on_failure
        values |= {"success": has_succeeded, "num_retries": task.retries}
        if task.missed and hasattr(result, "missed_waypoints"):
            missed = reports.missed_waypoints(WAYPOINT, goal, task, NAVIGATION_RESULTS)
            values["missed_waypoints"] = missed
        if hasattr(result, "waypoint_statuses"):
            values["waypoint_statuses"] = self._waypoint_statuses(goal, task)
        if has_succeeded:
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
            results = [result, *(NAVIGATION_RESULTS if self._action.type in NAVIGATORS else ())]
            cause = reports.cause_of(task, status.reason)
            values["error_code"] = reports.error_code(status.reason, results, cause)
            values["error_msg"] = f"{status.reason}: {status.message}"
            if task is not server.pilot.task and status.reason != Reason.CANCELLED:
                server.node.get_logger().warning(f"{self._name}: {values['error_msg']}")
        return reports.fill(result, values)


def serve_actions(server: NavigationServer, drives: bool) -> None:
    """Serve each action that this ROS has. One that we can only refuse waits for a client.

    That spares half a megabyte for each.
    """
    waiting = dict(UNSUPPORTED)

    def serve(name: str, action: Action) -> None:
        if hasattr(nav2_msgs.action, action.type):
            ActionServer(server, name, action, drives)

    def serve_first_wanted() -> None:
        for name in waiting:
            if server.node.count_subscribers(f"{name}/_action/status"):
                server.process.call_soon(partial(serve, name, waiting.pop(name)))
                return

    for name, action in ACTIONS.items():
        serve(name, action)
    server.graph_checks.append(serve_first_wanted)


def _refuse_without_robot() -> NoReturn:
    message = "There is no robot to drive: launch with robot:=simulated, library or cmd_vel."
    raise PlanningError(Reason.NO_BASE, message)
