"""The table that maps each of Nav2's actions to one of the Autopilot's missions.

Goals, feedback and results differ between distros, so each field is used only where it exists.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from bugbot_astar.autopilot.docking.dock import BeginDocking, Dock
from bugbot_astar.autopilot.docking.undock import Undock
from bugbot_astar.autopilot.missions.fixed import DriveStraight, Spin
from bugbot_astar.autopilot.missions.mission import Mission
from bugbot_astar.autopilot.missions.navigate import Navigate
from bugbot_astar.autopilot.missions.preview import PlanPreview, Preview, SmoothPreview
from bugbot_astar.autopilot.missions.visit import Visit
from bugbot_astar.autopilot.task import MAX_GOALS
from bugbot_astar.geometry.path import MAX_PATH_POINTS
from bugbot_astar.geometry.pose import Pose
from bugbot_astar.interop.decoding import decode_places, frame_of
from bugbot_astar.interop.frames import FramedPose, Goal, yaw_of
from bugbot_astar.planning.result import PlanningError
from bugbot_astar.status import Reason

if TYPE_CHECKING:
    from bugbot_astar.ros.server.navigation_server import NavigationServer


class Action(NamedTuple):
    """An action's type in nav2_msgs, and how to `make` the mission for one of its goals."""

    type: str
    make: Callable[[NavigationServer, Any], Mission | Preview]
    moves: bool = True
    plans: bool = False
    """Whether it finds its own way, which is then published."""


def poses_of(poses: Any) -> list[Any]:
    """A goal's list of poses, which from Kilted on is wrapped in nav_msgs/Goals."""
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


def _goals(server: NavigationServer, poses: Any) -> list[Goal]:
    """`poses` as goals on the map. Raises a PlanningError until the robot has a pose."""
    frame = frame_of(poses.header) if hasattr(poses, "header") else ""
    goals = server.on_map(decode_places(poses_of(poses), frame))
    server.readiness.require_pose()
    return goals


def _path(goal: Any) -> list[FramedPose]:
    if not 0 < len(goal.path.poses) <= MAX_PATH_POINTS:
        raise PlanningError(
            Reason.INVALID_PATH, f"A path must have 1 to {MAX_PATH_POINTS:,} poses."
        )
    return decode_places(goal.path.poses, frame_of(goal.path.header))


def _visit(server: NavigationServer, goal: Any) -> Visit:
    indices, goals = patrol(goal), _goals(server, goal.poses)
    return Visit([goals[index] for index in indices])


def _drive(sign: float | None, server: NavigationServer, goal: Any) -> DriveStraight:
    if goal.target.y or goal.target.z:
        raise PlanningError(Reason.INVALID_GOAL, "The target must lie straight ahead or behind.")
    metres = goal.target.x if sign is None else sign * abs(goal.target.x)
    return DriveStraight(metres, abs(goal.speed) or None)


def _compute(server: NavigationServer, goal: Any, poses: list[Any]) -> PlanPreview:
    goals = server.on_map(decode_places([goal.start] * goal.use_start + poses))
    return PlanPreview(goals if goal.use_start else [server.readiness.require_pose(), *goals])


def _smooth(server: NavigationServer, goal: Any) -> SmoothPreview:
    goals = server.poses.on_map(_path(goal))
    return SmoothPreview([each[:2] for each in goals], goal.check_for_collisions, yaw_of(goals[-1]))


def _dock(server: NavigationServer, goal: Any) -> BeginDocking:
    settings = server.pilot.settings
    if goal.use_dock_id:
        dock = Dock(*settings.dock_named(goal.dock_id))
    else:
        kind, (place,) = settings.dock_type(goal.dock_type), _goals(server, [goal.dock_pose])
        if yaw_of(place) is None:
            raise PlanningError(Reason.DOCK_NOT_VALID, "The dock's pose needs an orientation.")
        dock = Dock(Pose(*place).compose(kind.facing), kind)  # Nav2's pose points into the dock.
    server.readiness.require_pose()
    return BeginDocking(dock, goal.navigate_to_staging_pose)


def _undock(server: NavigationServer, goal: Any) -> Undock:
    settings, name = server.pilot.settings, goal.dock_type
    return Undock(settings.dock_type(name) if name and settings.listed_types else None)


def _unsupported(what: str, type: str) -> Action:
    def refuse(server: NavigationServer, goal: Any) -> NoReturn:
        raise PlanningError(Reason.INVALID_GOAL, f"bugbot_astar does not do {what}.")

    return Action(type, refuse, moves=False)


ACTIONS = {
    "navigate_to_pose": Action(
        "NavigateToPose",
        lambda server, goal: Navigate(_goals(server, [goal.pose])),
        plans=True,
    ),
    "navigate_through_poses": Action(
        "NavigateThroughPoses",
        lambda server, goal: Navigate(_goals(server, goal.poses)),
        plans=True,
    ),
    "follow_waypoints": Action("FollowWaypoints", _visit, plans=True),
    "follow_path": Action("FollowPath", lambda server, goal: server.follow(_path(goal))),
    "spin": Action("Spin", lambda server, goal: Spin(goal.target_yaw)),
    "backup": Action("BackUp", partial(_drive, -1.0)),
    "drive_on_heading": Action("DriveOnHeading", partial(_drive, None)),
    "compute_path_to_pose": Action(
        "ComputePathToPose",
        lambda server, goal: _compute(server, goal, [*getattr(goal, "viapoints", ()), goal.goal]),
        moves=False,
    ),
    "compute_path_through_poses": Action(
        "ComputePathThroughPoses",
        lambda server, goal: _compute(server, goal, poses_of(goal.goals)),
        moves=False,
    ),
    "smooth_path": Action("SmoothPath", _smooth, moves=False),
    "dock_robot": Action("DockRobot", _dock, plans=True),
    "undock_robot": Action("UndockRobot", _undock),
}
UNSUPPORTED = {
    "assisted_teleop": _unsupported("assisted teleoperation", "AssistedTeleop"),
    "follow_gps_waypoints": _unsupported("GPS waypoints", "FollowGPSWaypoints"),
    "compute_route": _unsupported("route graphs", "ComputeRoute"),
    "compute_and_track_route": _unsupported("route graphs", "ComputeAndTrackRoute"),
    "follow_object": _unsupported("following", "FollowObject"),
}
