"""What Nav2's feedback and results say of a task, beyond its plain figures.

The messages differ between distros, so each field and constant is used only where it exists.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bugbot_astar.autopilot.task import DockingStep, Task
from bugbot_astar.interop.decoding import nanoseconds
from bugbot_astar.ros.nav2.actions import patrol, poses_of
from bugbot_astar.status import Reason, Status

NAV2_NAMES = {
    Reason.NO_POSE: ("TF_ERROR",),
    Reason.GOAL_UNKNOWN: ("GOAL_OCCUPIED",),
    Reason.INVALID_GOAL: ("INVALID_INPUT", "NO_VALID_WAYPOINTS", "DOCK_NOT_VALID"),
    Reason.OFF_PATH: ("PATIENCE_EXCEEDED",),
    Reason.BLOCKED: (
        *("NO_VALID_CONTROL", "COLLISION_AHEAD", "SMOOTHED_PATH_IN_COLLISION"),
        "FAILED_TO_CONTROL",
    ),
    Reason.FAILED_TO_MAKE_PROGRESS: ("FAILED_TO_CONTROL",),
    Reason.TIMEOUT: ("FAILED_TO_CONTROL",),
}
"""What Nav2's results call a reason, where that is not our name for it."""


def error_code(reason: Reason, results: Sequence[Any], cause: str = "") -> int:
    """The result types' first constant for `cause` or `reason`, or else the first UNKNOWN."""
    for names in (cause, str(reason), *NAV2_NAMES.get(reason, ())), ("UNKNOWN",):
        codes = (getattr(result, name, None) for result in results for name in names)
        if code := next(filter(None, codes), None):
            return int(code)
    return 0


def cause_of(task: Task, reason: Reason) -> str:
    """Nav2's name for a failure that it names by when it came, and not by why; else nothing."""
    if reason == Reason.CANCELLED:
        return ""
    if task.docking_step == DockingStep.NAV_TO_STAGING_POSE:
        return "FAILED_TO_STAGE"
    return "STOP_ON_MISSED_WAYPOINT" if ended_at_miss(task) else ""


def ended_at_miss(task: Task) -> bool:
    """Whether a patrol has ended because a waypoint, perhaps its last, could not be reached."""
    return bool(task.missed) and task.missed[-1][0] == task.goal_index


def time_allowed(goal: Any, task: Task) -> tuple[str, float]:
    """The goal's field that limits the task's time just now, and its seconds; 0 is no limit."""
    if hasattr(goal, "time_allowance"):
        return "time_allowance", nanoseconds(goal.time_allowance) / 1e9
    if task.docking_step == DockingStep.NAV_TO_STAGING_POSE and not task.retries:
        return "max_staging_time", goal.max_staging_time
    return "max_undocking_time", getattr(goal, "max_undocking_time", 0.0)


def missed_waypoints(kind: Any, goal: Any, task: Task, results: Sequence[Any]) -> list[Any]:
    """Humble's indices if `kind` is None, or else Jazzy's MissedWaypoint or a WaypointStatus."""
    indices = patrol(goal)
    missed = [(indices[number], status) for number, status in task.missed]
    if kind is None:
        return [index for index, _ in missed]
    return [
        _waypoint(kind, index, goal.poses[index], "FAILED", why, results) for index, why in missed
    ]


def waypoint_statuses(kind: Any, goal: Any, task: Task, results: Sequence[Any]) -> list[Any]:
    """A WaypointStatus for each through-pose. Those that were not passed share the task's end."""
    outcome = task.outcome
    failure = outcome if outcome and outcome.reason != Reason.ARRIVED else None
    rest = "FAILED" if failure else "COMPLETED" if outcome else "PENDING"
    return [
        _waypoint(kind, index, pose, "COMPLETED", None, results)
        if index < task.goal_index
        else _waypoint(kind, index, pose, rest, failure, results)
        for index, pose in enumerate(poses_of(goal.poses))
    ]


def path_index(task: Task) -> int:
    """The index of the pose that begins the part of its path that the robot is on."""
    stations = np.cumsum(np.hypot(*np.diff(task.path[:, :2], axis=0).T))
    if not (len(stations) and (task.remaining or task.travelled)):
        return 0
    return min(int(stations.searchsorted(stations[-1] - task.remaining)), len(stations) - 1)


def fill(message: Any, values: Mapping[str, Any]) -> Any:
    """Set those of the `values` that `message` has fields for, and return it."""
    for name in values.keys() & message.get_fields_and_field_types():
        setattr(message, name, values[name])
    return message


def _waypoint(
    kind: Any, index: int, pose: Any, state: str, failure: Status | None, results: Sequence[Any]
) -> Any:
    values = {
        **dict.fromkeys(("index", "waypoint_index"), index),
        **dict.fromkeys(("goal", "waypoint_pose"), pose),
        "waypoint_status": getattr(kind, state, None),
    }
    if failure:
        values["error_code"] = error_code(failure.reason, results)
        values["error_msg"] = f"{failure.reason}: {failure.message}"
    return fill(kind(), values)
