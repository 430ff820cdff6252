"""Nav2's actions as a table over the Autopilot's tasks. It needs no ROS.

Goals, feedback and results differ between distros, so each field is used only where it exists.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bugbot_astar.autopilot.task import MAX_GOALS, Task
from bugbot_astar.geometry.path import MAX_PATH_POINTS
from bugbot_astar.interop.frames import FramedPose, Goal
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.ros.runtime.preview import Preview, straighten, yaw_of
from bugbot_astar.status import Reason

if TYPE_CHECKING:
    from bugbot_astar.ros.runtime.navigation_server import NavigationServer

NAV2_NAMES = {
    Reason.NO_POSE: ("TF_ERROR",),
    Reason.GOAL_UNKNOWN: ("GOAL_OCCUPIED",),
    Reason.INVALID_GOAL: ("INVALID_INPUT",),
    Reason.OFF_PATH: ("PATIENCE_EXCEEDED",),
    Reason.BLOCKED: ("NO_VALID_CONTROL", "COLLISION_AHEAD", "SMOOTHED_PATH_IN_COLLISION"),
}
"""What Nav2's results call a reason, where that is not our name for it."""


class Action(NamedTuple):
    """`begin` starts it for a goal message, or raises a PlanningError."""

    type: str
    begin: Callable[[NavigationServer, Any], Task | Preview]
    moves: bool = True
    plans: bool = False
    """Whether it finds its own way, and so fails with the codes of planning and following."""


def error_code(reason: Reason, results: Sequence[Any]) -> int:
    """The first of the result types' constants for `reason`, or else the first's UNKNOWN."""
    names = str(reason), *NAV2_NAMES.get(reason, ())
    codes = (getattr(result, name, None) for result in results for name in names)
    return int(next(filter(None, codes), getattr(results[0], "UNKNOWN", 0)))


def poses_of(poses: Any) -> list[Any]:
    """From Kilted on, a list of goals is wrapped in nav_msgs/Goals."""
    return list(getattr(poses, "goals", poses))


def patrol(goal: Any) -> list[int]:
    """The index of each waypoint that FollowWaypoints is to visit, in order."""
    count, loops = len(goal.poses), getattr(goal, "number_of_loops", 0)
    first = getattr(goal, "goal_index", 0)
    if first >= count or count * (loops + 1) - first > MAX_GOALS:
        raise PlanningError(
            Reason.INVALID_GOAL,
            f"Give 1 to {MAX_GOALS:,} waypoints, loops included, and a goal_index among them.",
        )
    return [*range(first, count), *list(range(count)) * loops]


def _places(poses: Iterable[Any], frame: str = "") -> list[FramedPose]:
    places = (FramedPose.of(each.pose, each.header) for each in poses)
    return [place._replace(frame=place.frame or frame.lstrip("/")) for place in places]


def _goals(stack: NavigationServer, poses: Any) -> list[Goal]:
    """Once the robot can set off for them."""
    frame = poses.header.frame_id if hasattr(poses, "header") else ""
    goals = stack.on_map(_places(poses_of(poses), frame))
    stack.require_pose()
    return goals


def _path(goal: Any) -> list[FramedPose]:
    if not 0 < len(goal.path.poses) <= MAX_PATH_POINTS:
        raise PlanningError(
            Reason.INVALID_PATH, f"A path must have 1 to {MAX_PATH_POINTS:,} poses."
        )
    return _places(goal.path.poses, goal.path.header.frame_id)


def _visit(stack: NavigationServer, goal: Any) -> Task:
    indices, goals = patrol(goal), _goals(stack, goal.poses)
    return stack.pilot.visit([goals[index] for index in indices])


def _drive(sign: float | None, stack: NavigationServer, goal: Any) -> Task:
    if goal.target.y or goal.target.z:
        raise PlanningError(Reason.INVALID_GOAL, "The target must lie straight ahead or behind.")
    metres = goal.target.x if sign is None else sign * abs(goal.target.x)
    return stack.pilot.drive_straight(metres, abs(goal.speed) or None)


def _compute(stack: NavigationServer, goal: Any, poses: list[Any]) -> Preview:
    goals = stack.on_map(_places([goal.start] * goal.use_start + poses))
    return Preview.through(stack.pilot, goals if goal.use_start else [stack.require_pose(), *goals])


def _smooth(stack: NavigationServer, goal: Any) -> Preview:
    goals = stack.poses.on_map(_path(goal))
    job = partial(straighten, np.array([each[:2] for each in goals]), goal.check_for_collisions)
    return Preview(stack.pilot, job, yaw_of(goals[-1]))


def _lacking(what: str, type: str) -> Action:
    def refuse(stack: NavigationServer, goal: Any) -> Task:
        raise PlanningError(Reason.INVALID_GOAL, f"bugbot_astar does not do {what}.")

    return Action(type, refuse, moves=False)


ACTIONS = {
    "navigate_to_pose": Action(
        "NavigateToPose",
        lambda stack, goal: stack.pilot.go_to(_goals(stack, [goal.pose])[0]),
        plans=True,
    ),
    "navigate_through_poses": Action(
        "NavigateThroughPoses",
        lambda stack, goal: stack.pilot.go_through(_goals(stack, goal.poses)),
        plans=True,
    ),
    "follow_waypoints": Action("FollowWaypoints", _visit, plans=True),
    "follow_path": Action("FollowPath", lambda stack, goal: stack.follow(_path(goal))),
    "spin": Action("Spin", lambda stack, goal: stack.pilot.spin(goal.target_yaw)),
    "backup": Action("BackUp", partial(_drive, -1.0)),
    "drive_on_heading": Action("DriveOnHeading", partial(_drive, None)),
    "compute_path_to_pose": Action(
        "ComputePathToPose",
        lambda stack, goal: _compute(stack, goal, [*getattr(goal, "viapoints", ()), goal.goal]),
        moves=False,
    ),
    "compute_path_through_poses": Action(
        "ComputePathThroughPoses",
        lambda stack, goal: _compute(stack, goal, poses_of(goal.goals)),
        moves=False,
    ),
    "smooth_path": Action("SmoothPath", _smooth, moves=False),
    "dock_robot": _lacking("docking", "DockRobot"),
    "undock_robot": _lacking("docking", "UndockRobot"),
    "assisted_teleop": _lacking("assisted teleoperation", "AssistedTeleop"),
    "follow_gps_waypoints": _lacking("GPS waypoints", "FollowGPSWaypoints"),
    "compute_route": _lacking("route graphs", "ComputeRoute"),
    "compute_and_track_route": _lacking("route graphs", "ComputeAndTrackRoute"),
    "follow_object": _lacking("following", "FollowObject"),
}
